"""What a study has measured so far, down to each test unit."""

from collections import defaultdict
from collections.abc import Iterator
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
        self._units: dict[tuple[Run, str, str], dict[int, pd.DataFrame]] = defaultdict(dict)

    def add(self, run: Run, repeat: int, units: pd.DataFrame) -> None:
        """``units`` has the columns slice, metric, unit, value and weight."""
        for (slice_name, metric), rows in units.groupby(["slice", "metric"], observed=True, sort=False):
            self._units[run, slice_name, metric][repeat] = rows[["unit", "value", "weight"]].reset_index(drop=True)

    def has(self, run: Run, metric: str) -> bool:
        return (run, "", metric) in self._units

    def estimate(self, run: Run, metric: str, slice_name: str = "") -> Estimate:
        return estimate(self._repeats(run, metric, slice_name))

    def difference(self, first: Run, second: Run, metric: str, slice_name: str = "") -> Estimate:
        return paired_difference(self._repeats(first, metric, slice_name), self._repeats(second, metric, slice_name))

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
        rows = []
        for run, slice_name, metric in self._units:
            figure = self.estimate(run, metric, slice_name)
            low, high = figure.interval()
            labels = {**run._asdict(), "slice": slice_name, "metric": metric}
            rows.append({**labels, **figure._asdict(), "low": low, "high": high})
        return pd.DataFrame(rows)

    def _repeats(self, run: Run, metric: str, slice_name: str) -> list[pd.DataFrame]:
        if (run, slice_name, metric) not in self._units:
            raise KeyError(f"{metric} was not measured for {run}")
        return [units for _, units in sorted(self._units[run, slice_name, metric].items())]
