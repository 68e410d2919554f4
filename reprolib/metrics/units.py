"""From a metric's value for each row to its value for each test unit, such as a user or a query."""

from collections.abc import Mapping

import numpy as np
import pandas as pd


def by_unit(
    figures: Mapping[str, pd.Series | np.ndarray], unit: np.ndarray | None = None, *, slice: str = "", setting: str = ""
) -> pd.DataFrame:
    """Each unit's mean value of each metric, weighted by its number of rows.

    A metric's values are either indexed by their unit, or in the order of ``unit``.
    """
    groups = {metric: pd.Series(values, unit).dropna().groupby(level=0) for metric, values in figures.items()}
    means = {metric: pd.DataFrame({"value": rows.mean(), "weight": rows.size()}) for metric, rows in groups.items()}
    return pd.concat(means, names=["metric", "unit"]).reset_index().assign(slice=slice, setting=setting)


def mean_of_units(units: pd.DataFrame) -> float:
    """A metric's figure: the mean of its units' values, by their weights."""
    return np.average(units["value"].to_numpy(float), weights=units["weight"])
