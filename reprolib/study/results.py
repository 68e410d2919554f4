"""What a study has measured so far, down to each test unit."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from reprolib.study.intervals import Estimate, estimate, paired_difference
from reprolib.study.tuning import Tuned


class Run(NamedTuple):
    protocol: str
    recipe: str
    model: str
    setting: str = ""


class Results:
    def __init__(self) -> None:
        self.tuning: dict[Run, Tuned] = {}
        self.settings: dict[Run, dict[str, Any]] = {}
        self.seconds: dict[Run, dict[int, float]] = defaultdict(dict)
        self._intervals: dict[tuple[Run, str, str], dict[str, Any]] = {}
        self._units: dict[tuple[Run, str, str], dict[int, pd.DataFrame]] = defaultdict(dict)

    def add(self, run: Run, repeat: int, units: pd.DataFrame) -> None:
        """``units`` has the columns slice, metric, unit, value and weight."""
        for (slice_name, metric), rows in units.groupby(["slice", "metric"], observed=True, sort=False):
            self._units[run, slice_name, metric][repeat] = rows[["unit", "value", "weight"]].reset_index(drop=True)
            self._intervals.pop((run, slice_name, metric), None)

    def has(self, run: Run, metric: str, slice_name: str = "") -> bool:
        return (run, slice_name, metric) in self._units

    def estimate(self, run: Run, metric: str, slice_name: str = "") -> Estimate:
        return estimate(self._repeats(run, metric, slice_name))

    def difference(self, first: Run, second: Run, metric: str, slice_name: str = "") -> Estimate:
        """Over the repeats that both have."""
        ours, theirs = (self._repeats(run, metric, slice_name) for run in (first, second))
        return paired_difference(ours[: len(theirs)], theirs[: len(ours)])

    def unit_tables(self) -> Iterator[tuple[dict[str, Any], pd.DataFrame]]:
        for (run, slice_name, metric), repeats in self._units.items():
            for repeat, units in repeats.items():
                yield {**run._asdict(), "slice": slice_name, "repeat": repeat, "metric": metric}, units

    def metrics(self) -> pd.DataFrame:
        """One row for each repeat."""
        return pd.DataFrame(
            {**labels, "value": np.average(units["value"].to_numpy(float), weights=units["weight"])}
            for labels, units in self.unit_tables()
        )

    def intervals(self) -> pd.DataFrame:
        """One row for each figure: its mean over repeats, with a 95% interval."""
        for run, slice_name, metric in self._units.keys() - self._intervals.keys():
            figure = self.estimate(run, metric, slice_name)
            low, high = figure.interval()
            labels = {**run._asdict(), "slice": slice_name, "metric": metric}
            self._intervals[run, slice_name, metric] = {**labels, **figure._asdict(), "low": low, "high": high}
        return pd.DataFrame(self._intervals[key] for key in self._units)

    def select(self, **allowed: Sequence[str]) -> pd.DataFrame:
        """The intervals whose columns take the allowed values, in that order; headline rows unless told otherwise."""
        rows = self.intervals()
        for column, values in {"setting": [""], "slice": [""], **allowed}.items():
            position = rows[column].map({value: number for number, value in enumerate(values)}).dropna()
            rows = rows.loc[position.sort_values(kind="stable").index]
        return rows

    def _repeats(self, run: Run, metric: str, slice_name: str) -> list[pd.DataFrame]:
        if not self.has(run, metric, slice_name):
            raise KeyError(f"{metric} was not measured for {run}")
        return [units for _, units in sorted(self._units[run, slice_name, metric].items())]
