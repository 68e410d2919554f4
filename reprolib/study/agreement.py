"""Whether refitted figures agree with the published ones, given how much those vary from seed to seed."""

import numpy as np
import pandas as pd

LABELS = ["protocol", "recipe", "model", "setting", "slice", "metric"]
SPREADS = 5  # a run has hundreds of figures, and each spread is estimated from a few repeats
ROUNDING = 5e-4  # absolute, or relative above 1: all that a model without randomness is allowed
STORED_DIGITS = 1e-5


def compare(refitted: pd.DataFrame, published: pd.DataFrame) -> pd.DataFrame:
    """Of two tables of metrics: a row for each refitted figure and each published headline figure.

    A few repeats can agree by chance, so a spread that is not zero is at least the median of the other models'.
    """
    repeats = published.sort_values("repeat").groupby(LABELS)["value"]
    rows = repeats.agg(published="mean", first="first", spread="std")
    varying = rows["spread"].where(rows["spread"] > 1e-9)
    usual = varying.groupby(["protocol", "recipe", "slice", "metric"]).transform("median")
    rows["allowed"] = SPREADS * np.maximum(varying, usual).fillna(0) + ROUNDING * rows["published"].abs().clip(lower=1)
    rows = rows.join(refitted.set_index(LABELS)["value"].rename("refitted"), how="outer").reset_index()
    rows = rows[rows["refitted"].notna() | (rows["setting"] == "")]
    return rows.assign(
        agrees=(rows["refitted"] - rows["published"]).abs() <= rows["allowed"],
        is_identical=np.isclose(rows["refitted"], rows["first"], rtol=STORED_DIGITS, atol=1e-9),
    )


def miscomputed(metrics: pd.DataFrame, intervals: pd.DataFrame) -> pd.DataFrame:
    """The labels of the figures in ``intervals`` that are not the mean of their repeats."""
    rows = pd.concat([metrics.groupby(LABELS)["value"].mean(), intervals.set_index(LABELS)["mean"]], axis=1)
    return rows[~np.isclose(rows["value"], rows["mean"], rtol=STORED_DIGITS, atol=STORED_DIGITS)].reset_index()[LABELS]
