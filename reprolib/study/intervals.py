"""Intervals that cover both the repeats and the test units."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats


class Estimate(NamedTuple):
    mean: float
    error: float  # standard error
    freedom: float  # degrees of freedom

    def interval(self, alpha: float = 0.05) -> tuple[float, float]:
        reach = float(stats.t.ppf(1 - alpha / 2, self.freedom)) * self.error
        return self.mean - reach, self.mean + reach

    def minus_independent(self, other: "Estimate") -> "Estimate":
        return _combine(self.mean - other.mean, [(self.error**2, self.freedom), (other.error**2, other.freedom)])

    @staticmethod
    def mean_of_independent(parts: Sequence["Estimate"]) -> "Estimate":
        variances = [((part.error / len(parts)) ** 2, part.freedom) for part in parts]
        return _combine(sum(part.mean for part in parts) / len(parts), variances)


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
        return Estimate(mean, np.inf, 1)
    by_unit = np.bincount(unit_of, weights=np.concatenate(influence)) / n_repeats
    between_units = float((by_unit**2).sum()) * n_units / (n_units - 1)
    between_repeats = float(np.var(means, ddof=1)) / n_repeats
    return _combine(mean, [(between_units, n_units - 1), (between_repeats, n_repeats - 1)])


def paired_difference(first: Sequence[pd.DataFrame], second: Sequence[pd.DataFrame]) -> Estimate:
    """``first`` minus ``second``, which were measured on the same units in each repeat."""
    differences = []
    for ours, theirs in zip(first, second, strict=True):
        if not np.array_equal(ours[["unit", "weight"]], theirs[["unit", "weight"]]):
            raise ValueError("Paired models must be measured on the same units.")
        differences.append(ours.assign(value=ours["value"].to_numpy(float) - theirs["value"].to_numpy(float)))
    return estimate(differences)


def _combine(mean: float, parts: list[tuple[float, float]]) -> Estimate:
    """Add (variance, degrees of freedom) parts by the Welch-Satterthwaite rule."""
    variance = sum(part for part, _ in parts)
    spread = sum(part**2 / freedom for part, freedom in parts)
    return Estimate(mean, variance**0.5, variance**2 / spread if spread else 1.0)
