"""Whether refitted figures agree with the published ones, given how much those vary from seed to seed."""

import numpy as np
import pandas as pd

LABELS = ["protocol", "recipe", "model", "setting", "slice", "metric"]
SPREADS = 5  # a run has hundreds of figures, and each spread is estimated from a few repeats
ROUNDING = 5e-4  # absolute, or relative above 1: all that a model without randomness is allowed
LOOSE = 0.05  # absolute, or relative above 1: a figure that is allowed more is hardly checked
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
        is_loose=rows["allowed"] > LOOSE * rows["published"].abs().clip(lower=1),
        is_identical=np.isclose(rows["refitted"], rows["first"], rtol=STORED_DIGITS, atol=1e-9),
    )


def name_of(figure: pd.Series) -> str:
    return " ".join(filter(None, figure[LABELS]))
