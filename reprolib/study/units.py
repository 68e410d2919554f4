"""The value of each test unit, for readers who want more than the blocks."""

from pathlib import Path

import numpy as np
import pandas as pd

from reprolib.study.blocks import LABELS, Blocks, Run, block_of, summed

FIGURE = [*Run._fields, "slice", "repeat", "metric"]


def labelled(run: Run, repeat: int, units: pd.DataFrame, ids: pd.Series) -> pd.DataFrame:
    """A fit's units under the labels of its figures, in the user's ids."""
    rows = units.reindex(columns=["setting", "slice", "metric", "value", "weight"], fill_value="")
    rows = rows.assign(unit=pd.Categorical(ids).take(units["unit"].to_numpy()))
    if run.setting:
        rows = rows[rows["setting"] == ""].assign(setting=run.setting)
    rows = rows.assign(protocol=run.protocol, recipe=run.recipe, model=run.model, repeat=np.int16(repeat))
    return rows[[*FIGURE, "unit", "value", "weight"]].astype(dict.fromkeys(LABELS, "category"))


def units_table(new: list[pd.DataFrame], earlier: Path | None, metrics: pd.DataFrame) -> pd.DataFrame:
    """The units of the figures in ``metrics``: the latest of the ``new`` ones, or else those of an earlier file."""
    wanted, kept = set(metrics[FIGURE].itertuples(index=False, name=None)), []
    for rows in [*reversed(new), *([pd.read_parquet(earlier)] if earlier and earlier.exists() else [])]:
        groups = rows.groupby(FIGURE, observed=True).indices
        if found := [places for figure, places in groups.items() if figure in wanted]:
            kept.append(rows.take(np.sort(np.concatenate(found))))
        wanted -= groups.keys()
    if not kept:
        return pd.DataFrame(columns=[*FIGURE, "unit", "value", "weight"])
    # Categories that differ would turn into a string for each row.
    names = {name: sorted({*(value for rows in kept for value in rows[name].cat.categories)}) for name in LABELS}
    kinds = {name: pd.CategoricalDtype(values) for name, values in names.items()}
    return pd.concat([rows.astype(kinds) for rows in reversed(kept)], ignore_index=True).astype({"unit": "category"})


def blocks_of(units: pd.DataFrame) -> Blocks:
    """The blocks of a table of units."""
    blocks, ids = Blocks(), units["unit"].astype("category")
    block = block_of(ids.cat.categories.to_series())[ids.cat.codes]
    values, weights = (units[name].to_numpy(float) for name in ("value", "weight"))
    for (*run, slice_name, repeat, metric), rows in units.groupby(FIGURE, observed=True).indices.items():
        blocks.add(Run(*run), int(repeat), {("", slice_name, metric): summed(block[rows], values[rows], weights[rows])})
    return blocks
