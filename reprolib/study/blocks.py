"""What has been measured, as sums over 32 fixed blocks of test units. Every interval follows from these alone."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from reprolib.metrics import within_range
from reprolib.study.intervals import Estimate, Repeats, estimate, mean_of_blocks

BLOCKS = 32
GOAL = "task="  # in trials and costs, a `setting` that starts with this names what the model was tuned for
Figure = tuple[str, str, str]  # a setting, a slice and a metric
Figures = dict[Figure, np.ndarray]  # the blocks of all that one fit measured


class Run(NamedTuple):
    """Whose figures these are. ``setting`` is a point of a sweep, and blank for the headline figures."""

    protocol: str
    recipe: str
    model: str
    setting: str = ""


LABELS = [*Run._fields, "slice", "metric"]


def block_of(ids: pd.Series) -> np.ndarray:
    """A unit's block follows from its id alone, so it is the same in every repeat, run and machine."""
    return (pd.util.hash_array(ids.astype(str).to_numpy(object)) % BLOCKS).astype(int)


def summed(block: Any, values: Any, weights: Any) -> np.ndarray:
    """Of shape (2, BLOCKS), in the single precision that is stored, so that a folder gives the run's own verdicts."""
    weights = np.asarray(weights, float)
    return np.array([np.bincount(block, column, BLOCKS) for column in (weights * values, weights)], np.float32)


def rows_of_figures(units: pd.DataFrame) -> dict[Figure, np.ndarray]:
    """Where each figure stands in a table of units, which has a metric and perhaps a setting and a slice."""
    labels = units.reindex(columns=["setting", "slice", "metric"], fill_value="")
    groups = labels.groupby(list(labels), observed=True).indices
    return dict(sorted(groups.items(), key=lambda group: group[1][0]))


def figures_of(units: pd.DataFrame, block: np.ndarray) -> Figures:
    """From a table of units with a `value` and a `weight`, and the block of each row."""
    values, weights = (units[name].to_numpy(float) for name in ("value", "weight"))
    return {figure: summed(block[rows], values[rows], weights[rows]) for figure, rows in rows_of_figures(units).items()}


def figures_under(run: Run, figures: Iterable[Figure]) -> Iterator[tuple[tuple[Run, str, str], Figure]]:
    """The full label of each figure that a fit gives this run, with its label in ``figures``.

    Figures with a setting of their own are left out of a point of a sweep, or they would pass for the model's.
    """
    for setting, slice_name, metric in figures:
        if not (setting and run.setting):
            yield (run._replace(setting=setting or run.setting), slice_name, metric), (setting, slice_name, metric)


def repeated(labels: pd.DataFrame, times: Any) -> pd.DataFrame:
    """Each row of labels so many times, in a form that takes little memory."""
    rows = labels.astype("category").astype({"repeat": "int16"})
    return rows.take(np.repeat(np.arange(len(rows)), times)).reset_index(drop=True)


class Blocks:
    """The blocks of every repeat of every figure of a run."""

    def __init__(self) -> None:
        self._repeats: dict[tuple[Run, str, str], dict[int, np.ndarray]] = {}
        self._intervals: dict[tuple[Run, str, str], dict[str, Any]] = {}

    @classmethod
    def of_table(cls, table: pd.DataFrame) -> "Blocks":
        """From what ``table`` returned."""
        blocks, values = cls(), table[["sum", "weight"]].to_numpy().reshape(-1, BLOCKS, 2)
        labels = table[[*LABELS, "repeat"]][::BLOCKS].itertuples(index=False)
        for (*run, slice_name, metric, repeat), one in zip(labels, values, strict=True):
            blocks._repeats.setdefault((Run(*run), slice_name, metric), {})[repeat] = one.T
        return blocks

    def add(self, run: Run, repeat: int, figures: Figures) -> None:
        for label, figure in figures_under(run, figures):
            self._repeats.setdefault(label, {})[repeat] = figures[figure]
            self._intervals.pop(label, None)

    def copy(self, source: Run, target: Run) -> None:
        """Record one run's figures under another's name as well."""
        for _, slice_name, metric in [label for label in self._repeats if label[0] == source]:
            self._repeats[target, slice_name, metric] = dict(self._repeats[source, slice_name, metric])
            self._intervals.pop((target, slice_name, metric), None)

    def drop(self, is_stale: Callable[[Run], bool]) -> None:
        self._repeats = {label: repeats for label, repeats in self._repeats.items() if not is_stale(label[0])}

    def repeats(self, run: Run, metric: str, slice_name: str = "") -> Repeats:
        """Nothing, if the figure was not measured."""
        return self._repeats.get((run, slice_name, metric), {})

    def metrics(self) -> pd.DataFrame:
        """One row for each repeat of each figure."""
        rows = ({**labels, "value": mean_of_blocks(blocks)} for labels, blocks in self._each())
        return pd.DataFrame(rows, columns=[*Run._fields, "slice", "repeat", "metric", "value"])

    def intervals(self) -> pd.DataFrame:
        """One row for each figure: its mean over repeats, with a 95% interval."""
        for run, slice_name, metric in self._repeats.keys() - self._intervals.keys():
            figure = estimate(self.repeats(run, metric, slice_name))
            low, high = within_range(metric, *figure.interval())
            labels = {**run._asdict(), "slice": slice_name, "metric": metric}
            self._intervals[run, slice_name, metric] = {**labels, **figure._asdict(), "low": low, "high": high}
        rows = pd.DataFrame(
            [self._intervals[label] for label in self._repeats], columns=[*LABELS, *Estimate._fields, "low", "high"]
        )
        return rows if len(rows) else rows.astype(float).astype(dict.fromkeys(LABELS, str))

    def table(self) -> pd.DataFrame:
        """One row for each block of each repeat of each figure."""
        labels, blocks = zip(*self._each(), strict=True)
        rows = repeated(pd.DataFrame(labels), BLOCKS)
        sums, weights = np.concatenate(blocks, axis=1)
        return rows.assign(block=np.tile(np.arange(BLOCKS, dtype=np.int8), len(blocks)), sum=sums, weight=weights)

    def _each(self) -> Iterator[tuple[Mapping[str, Any], np.ndarray]]:
        for (run, slice_name, metric), repeats in self._repeats.items():
            for repeat in sorted(repeats):
                yield {**run._asdict(), "slice": slice_name, "repeat": repeat, "metric": metric}, repeats[repeat]
