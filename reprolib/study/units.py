"""What has been measured, down to each test unit."""

from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from reprolib.metrics import within_range
from reprolib.metrics.units import mean_of_units
from reprolib.study.intervals import Estimate, estimate

GOAL = "task="  # in trials and costs, a `setting` that starts with this names what the model was tuned for


class Run(NamedTuple):
    """Whose figures these are. ``setting`` is a point of a sweep, and blank for the headline figures."""

    protocol: str
    recipe: str
    model: str
    setting: str = ""


class Units:
    def __init__(self) -> None:
        self._repeats: dict[tuple[Run, str, str], dict[int, pd.DataFrame]] = defaultdict(dict)
        self._intervals: dict[tuple[Run, str, str], dict[str, Any]] = {}

    def add(self, run: Run, repeat: int, units: pd.DataFrame) -> None:
        """``units`` has the columns metric, unit, value and weight, and may have a slice and a setting.

        Rows with a setting of their own are left out of a point of a sweep, or they would pass for the model's.
        """
        labels = units.reindex(columns=["setting", "slice", "metric"], fill_value="")
        groups = units[["unit", "value", "weight"]].groupby(
            [labels[name] for name in labels], sort=False, observed=True
        )
        for (setting, slice_name, metric), rows in groups:
            if not (setting and run.setting):
                key = run._replace(setting=setting or run.setting), slice_name, metric
                self._repeats[key][repeat] = rows.reset_index(drop=True)
                self._intervals.pop(key, None)

    def copy(self, source: Run, target: Run) -> None:
        """Record one run's figures under another's name as well."""
        for _, slice_name, metric in [key for key in self._repeats if key[0] == source]:
            self._repeats[target, slice_name, metric] = dict(self._repeats[source, slice_name, metric])
            self._intervals.pop((target, slice_name, metric), None)

    def drop(self, is_stale: Callable[[Run], bool]) -> None:
        for key in [key for key in self._repeats if is_stale(key[0])]:
            del self._repeats[key]

    def repeats(self, run: Run, metric: str, slice_name: str = "") -> list[pd.DataFrame]:
        """A table of units for each repeat, or none if the figure was not measured."""
        return [units for _, units in sorted(self._repeats.get((run, slice_name, metric), {}).items())]

    def estimate(self, run: Run, metric: str, slice_name: str = "") -> Estimate | None:
        return estimate(repeats) if (repeats := self.repeats(run, metric, slice_name)) else None

    def metrics(self) -> pd.DataFrame:
        """One row for each repeat of each figure."""
        rows = ({**labels, "value": mean_of_units(units)} for labels, units in self._tables())
        return pd.DataFrame(rows, columns=[*Run._fields, "slice", "repeat", "metric", "value"])

    def intervals(self) -> pd.DataFrame:
        """One row for each figure: its mean over repeats, with a 95% interval."""
        for run, slice_name, metric in self._repeats.keys() - self._intervals.keys():
            figure = estimate(self.repeats(run, metric, slice_name))
            low, high = within_range(metric, *figure.interval())
            labels = {**run._asdict(), "slice": slice_name, "metric": metric}
            self._intervals[run, slice_name, metric] = {**labels, **figure._asdict(), "low": low, "high": high}
        rows = pd.DataFrame(
            [self._intervals[key] for key in self._repeats],
            columns=[*Run._fields, "slice", "metric", *Estimate._fields, "low", "high"],
        )
        return rows if len(rows) else rows.astype(float).astype(dict.fromkeys(rows.columns[:6], str))

    def table(self, unit_ids: pd.Series) -> pd.DataFrame:
        """One row for each unit of each repeat of each figure."""
        labels, tables = zip(*self._tables(), strict=True)
        rows = np.repeat(np.arange(len(tables)), [len(table) for table in tables])
        described = pd.DataFrame(labels).astype("category").astype({"repeat": "int16"}).take(rows)
        units = pd.concat(tables, ignore_index=True)
        units["unit"] = pd.Categorical(unit_ids).take(units["unit"].to_numpy())
        return pd.concat([described.reset_index(drop=True), units], axis=1)

    def _tables(self) -> Iterator[tuple[dict[str, Any], pd.DataFrame]]:
        for (run, slice_name, metric), repeats in self._repeats.items():
            for repeat, units in repeats.items():
                yield {**run._asdict(), "slice": slice_name, "repeat": repeat, "metric": metric}, units
