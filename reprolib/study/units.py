"""The value of each test unit, for readers who want more than the blocks."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from reprolib.study.blocks import Blocks, Run, block_of, figures_under, repeated, rows_of_figures, summed

FIGURE, VALUES = [*Run._fields, "slice", "repeat", "metric"], ["unit", "value", "weight"]


class Units:
    def __init__(self, ids: Callable[[], pd.Series]) -> None:
        self._ids = ids
        self._values: dict[tuple[Any, ...], list[np.ndarray]] = {}  # by FIGURE

    def add(self, run: Run, repeat: int, units: pd.DataFrame) -> None:
        places, columns = rows_of_figures(units), [units[name].to_numpy() for name in VALUES]
        for (labels, slice_name, metric), figure in figures_under(run, places):
            self._values[*labels, slice_name, repeat, metric] = [column[places[figure]] for column in columns]

    def table(self, metrics: pd.DataFrame, earlier: Path | None) -> pd.DataFrame:
        """The units of the figures in ``metrics``: as measured now, or else as an ``earlier`` file has them."""
        wanted = dict(zip(metrics[FIGURE].itertuples(index=False, name=None), metrics["value"], strict=True))
        values = {figure: self._values[figure] for figure in wanted if figure in self._values}
        ids = pd.Index(self._ids())
        if earlier and earlier.exists() and len(values) < len(wanted):
            rows = pd.read_parquet(earlier)
            places, names = rows.groupby(FIGURE, observed=True).indices, rows["unit"].astype("category").cat
            columns = [len(ids) + names.codes.to_numpy(int), *(rows[name].to_numpy() for name in VALUES[1:])]
            for figure in wanted.keys() & places.keys() - values.keys():
                unit, value, weight = (column[places[figure]] for column in columns)
                # The file is not committed, so it may be older than the folder's other files.
                if np.isclose(np.average(value.astype(float), weights=weight), wanted[figure], rtol=1e-5, atol=1e-7):
                    values[figure] = [unit, value, weight]
            values = {figure: values[figure] for figure in wanted if figure in values}
            ids = ids.append(names.categories)
        if not values:
            return pd.DataFrame(columns=[*FIGURE, *VALUES])
        unit, value, weight = map(np.concatenate, zip(*values.values(), strict=True))
        labels = repeated(pd.DataFrame(list(values), columns=FIGURE), [len(one) for one, *_ in values.values()])
        return labels.assign(unit=pd.Categorical(ids).take(unit), value=value, weight=weight)


def blocks_of(units: pd.DataFrame) -> Blocks:
    """The blocks of a table of units."""
    blocks, ids = Blocks(), units["unit"].astype("category")
    block = block_of(ids.cat.categories.to_series())[ids.cat.codes]
    values, weights = (units[name].to_numpy(float) for name in ("value", "weight"))
    for (*run, slice_name, repeat, metric), rows in units.groupby(FIGURE, observed=True).indices.items():
        blocks.add(Run(*run), int(repeat), {("", slice_name, metric): summed(block[rows], values[rows], weights[rows])})
    return blocks
