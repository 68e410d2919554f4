"""Intervals that cover both the repeats and the test units."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats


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
        quantiles = stats.t.ppf(1 - alpha / 2, [self.repeat_freedom, self.unit_freedom])
        reach = float(np.hypot(*(quantiles * [self.repeat_error, self.unit_error])))
        return self.mean - reach, self.mean + reach


def weighted_sum(parts: Sequence[Estimate], weights: Sequence[float]) -> Estimate:
    """Combine estimates from separate data sets."""
    means, repeat_errors, repeat_freedoms, unit_errors, unit_freedoms = np.array(parts, dtype=float).T
    repeat_error, unit_error = (float(np.linalg.norm(errors * weights)) for errors in (repeat_errors, unit_errors))
    return Estimate(float(means @ weights), repeat_error, repeat_freedoms.min(), unit_error, unit_freedoms.min())


def estimate(repeats: Sequence[pd.DataFrame]) -> Estimate:
    """The mean over repeats of a weighted mean over units. Each table has ``unit``, ``value`` and ``weight``.

    The variance is that between repeats plus that between units, a unit being one cluster across all repeats.
    Where folds have different test rows the two overlap, which errs on the wide side.
    """
    means = [float(np.average(table["value"].to_numpy(float), weights=table["weight"])) for table in repeats]
    influence = [
        (table["value"].to_numpy(float) - mean) * table["weight"].to_numpy(float) / table["weight"].sum()
        for table, mean in zip(repeats, means, strict=True)
    ]
    units, unit_of = np.unique(np.concatenate([table["unit"] for table in repeats]), return_inverse=True)
    mean, n_repeats, n_units = float(np.mean(means)), len(repeats), len(units)
    if min(n_repeats, n_units) < 2:
        return Estimate(mean, np.inf, 1, np.inf, 1)
    by_unit = np.bincount(unit_of, weights=np.concatenate(influence)) / n_repeats
    between_units = float((by_unit**2).sum()) * n_units / (n_units - 1)
    between_repeats = float(np.var(means, ddof=1)) / n_repeats
    return Estimate(mean, between_repeats**0.5, n_repeats - 1, between_units**0.5, n_units - 1)


def paired_difference(first: Sequence[pd.DataFrame], second: Sequence[pd.DataFrame]) -> Estimate:
    """``first`` minus ``second``, which were measured on the same units in each repeat."""
    differences = []
    for ours, theirs in zip(first, second, strict=True):
        if not np.array_equal(ours[["unit", "weight"]], theirs[["unit", "weight"]]):
            raise ValueError("Paired models must be measured on the same units.")
        differences.append(ours.assign(value=ours["value"].to_numpy(float) - theirs["value"].to_numpy(float)))
    return estimate(differences)
