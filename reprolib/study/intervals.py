"""Intervals that cover both the repeats and the test units."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy import special

# One figure: for each repeat, an array of shape (2, blocks) with the blocks' weighted sums and their weights.
Repeats = Mapping[int, np.ndarray]
EVEN_SHARE = 0.75  # blocks count as even if their effective number (Kish's) is this share of their number


class Estimate(NamedTuple):
    """A mean with its two standard errors, each with its degrees of freedom."""

    mean: float
    repeat_error: float
    repeat_freedom: float
    unit_error: float
    unit_freedom: float

    def interval(self, alpha: float = 0.05) -> tuple[float, float]:
        """Each error gets its own t quantile.

        Pooled degrees of freedom (Welch's) would be narrower, but give too many false verdicts when a few repeats
        happen to agree.
        """
        quantiles = special.stdtrit([self.repeat_freedom, self.unit_freedom], 1 - alpha / 2)
        reach = float(np.hypot(*(quantiles * [self.repeat_error, self.unit_error])))
        return self.mean - reach, self.mean + reach


def weighted_sum(parts: Sequence[Estimate], weights: Sequence[float]) -> Estimate:
    """Combine estimates from separate data sets."""
    means, repeat_errors, repeat_freedoms, unit_errors, unit_freedoms = np.array(parts, dtype=float).T
    repeat_error, unit_error = (float(np.linalg.norm(errors * weights)) for errors in (repeat_errors, unit_errors))
    return Estimate(float(means @ weights), repeat_error, repeat_freedoms.min(), unit_error, unit_freedoms.min())


def mean_of_blocks(blocks: np.ndarray) -> float:
    """One repeat's figure."""
    total, weight = blocks.sum(axis=1, dtype=float)
    return float(total / weight)


def estimate(first: Repeats, second: Repeats | None = None) -> Estimate:
    """The mean of a figure over its repeats, or its paired difference from a ``second`` in the repeats that both have.

    The repeats' means carry the noise of the split, the search and the seed. What a block adds in every repeat alike
    is the noise of having these test units and not others.
    """
    sides = [first] if second is None else [first, second]
    repeats = sorted(set.intersection(*map(set, sides)))
    blocks = np.array([[side[repeat] for repeat in repeats] for side in sides], dtype=float)
    # A block that never has a unit is no observation, and would overstate the degrees of freedom.
    blocks = blocks[..., blocks[:, :, 1].any(axis=(0, 1))]
    cells = _cells(blocks[0]) if second is None else _cells(blocks[0]) - _cells(blocks[1])
    (n_repeats, n_blocks), mean = cells.shape, float(cells.mean())
    if n_repeats < 2:
        return Estimate(mean, np.inf, 1, np.inf, 1)
    of_repeats, of_blocks = cells.mean(axis=1), cells.mean(axis=0)
    repeat_error = float(np.sqrt(of_repeats.var(ddof=1) / n_repeats))
    if n_blocks < 2:
        return Estimate(mean, repeat_error, n_repeats - 1, np.inf, 1)
    residual = ((cells - of_repeats[:, None] - of_blocks + mean) ** 2).sum() / (n_repeats - 1) / (n_blocks - 1)
    unit_error = float(np.sqrt(max(of_blocks.var(ddof=1) - residual / n_repeats, 0) / n_blocks))
    return Estimate(mean, repeat_error, n_repeats - 1, unit_error, _freedom(blocks[0, :, 1].sum(axis=0)))


def _freedom(weights: np.ndarray) -> float:
    """One less than the number of blocks; or where a few heavy ones outweigh the rest, than Satterthwaite's number.

    Without that, 77 listeners of uneven weight got false verdicts more than 5% of the time in simulation.
    """
    shares = weights / weights.sum()
    if 1 / (shares**2).sum() >= EVEN_SHARE * len(shares):
        return len(shares) - 1
    return max(float((shares**2).sum() ** 2 / (shares**4).sum()) - 1, 1)


def _cells(blocks: np.ndarray) -> np.ndarray:
    """Of shape (repeats, blocks). A row's plain mean is its repeat's figure, however uneven the blocks are."""
    sums, weights = blocks[:, 0], blocks[:, 1]
    whole = weights.sum(axis=1, keepdims=True)
    means = sums.sum(axis=1, keepdims=True) / whole
    return means + sums.shape[1] * (sums - means * weights) / whole
