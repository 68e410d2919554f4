"""A run's results as tables, the same whether its study is still running or was read from a folder."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any, Protocol

import numpy as np
import pandas as pd

from reprolib.errors import InputError
from reprolib.storage import user_path
from reprolib.study.blocks import Run
from reprolib.study.folder import Folder
from reprolib.study.intervals import Estimate, Repeats, estimate, weighted_sum
from reprolib.study.result_files import FORMAT, holds_a_run


class Source(Protocol):
    def manifest(self) -> dict[str, Any]: ...

    def table(self, name: str) -> pd.DataFrame: ...

    def roles(self) -> dict[str, str]: ...

    def scope(self) -> dict[str, Any]: ...

    def estimate(self, run: Run, metric: str, slice_name: str) -> Estimate | None: ...

    def repeats(self, run: Run, metric: str, slice_name: str) -> Repeats: ...


class Results:
    """Get one as ``study.results``, or as ``Results.read("out")``."""

    def __init__(self, source: Source) -> None:
        self.source = source

    @classmethod
    def read(cls, folder: str | Path) -> "Results":
        if not holds_a_run(path := user_path(folder)):
            raise InputError(f"{folder} holds no results. Give the folder that a run wrote its manifest.json to.")
        results = cls(Folder(path))
        if (stored := results.manifest["format"]) not in (1, FORMAT):
            raise InputError(f"{folder} has results of format {stored}, and this reprolib reads {FORMAT}. Upgrade it.")
        return results

    @property
    def manifest(self) -> dict[str, Any]:
        return self.source.manifest()

    @property
    def models(self) -> pd.DataFrame:
        """Each model's settings in the first repeat, its trials and CPU seconds in one, and its failed fits in all."""
        columns = [*Run._fields, "settings", "trials", "tuning_seconds", "seconds_per_repeat", "repeats", "failures"]
        return pd.DataFrame([{"setting": ""} | record for record in self.manifest["models"]], columns=columns)

    @property
    def roles(self) -> dict[str, str]:
        """The models that were tested, in the paper's order. Their roles are blank if the manifest has none."""
        return self.source.roles()

    @property
    def scope(self) -> dict[str, Any]:
        """All that the judge needs besides the blocks: what the data has, which protocols ran, and planned margins."""
        return self.source.scope()

    def table(self, name: str) -> pd.DataFrame:
        """The table of the result file ``NAME.csv``, such as `intervals`, `metrics`, `claims` or `trials`."""
        return self.source.table(name)

    def select(self, table: str = "intervals", /, **allowed: Any) -> pd.DataFrame:
        """The rows whose columns take the allowed values, in that order, as in ``select(metric="rmse")``.

        They are headline rows, unless ``setting`` or ``slice`` says otherwise. None allows any value.
        """
        rows = self.table(table)
        for column, values in {"setting": "", "slice": "", **allowed}.items():
            if values is not None and column in rows:
                order = {value: number for number, value in enumerate([values] if np.isscalar(values) else values)}
                rows = rows.loc[rows[column].map(order).dropna().sort_values(kind="stable").index]
        return rows

    def swept(self, name: str, **allowed: str | Iterable[str]) -> pd.DataFrame:
        """The intervals of a sweep, with the value of its setting as a numeric column."""
        rows = self.select(setting=None, **allowed)
        values = rows["setting"].str.extract(rf"^{name}=([\d.]+)$", expand=False).astype(float)
        return rows.assign(**{name: values}).dropna(subset=name).sort_values(name, kind="stable")

    def swept_from(self, name: str, base: Run, metric: str, slice_name: str = "") -> pd.DataFrame:
        """Each point of a sweep minus its ``base`` point. Such differences are paired, which the levels are not."""
        rows = self.swept(
            name, protocol=base.protocol, recipe=base.recipe, model=base.model, metric=metric, slice=slice_name
        )
        for label, setting in rows["setting"].items():
            gap = self.difference(base._replace(setting=setting), base, metric, slice_name)
            rows.loc[label, ["mean", "low", "high"]] = (gap.mean, *gap.interval()) if gap else None
        return rows[[*Run._fields, "slice", "metric", name, "mean", "low", "high"]]

    def repeats(self, run: Run, metric: str, slice_name: str = "") -> Repeats:
        """A figure's blocks in each repeat, or nothing if it was not measured."""
        return self.source.repeats(run, metric, slice_name)

    def estimate(self, run: Run, metric: str, slice_name: str = "") -> Estimate | None:
        """A figure with its errors, or None if it was not measured."""
        return self.source.estimate(run, metric, slice_name)

    def difference(
        self, first: Run, second: Run, metric: str, slice_name: str = "", other: "Results | None" = None
    ) -> Estimate | None:
        """``first`` minus ``second``, which may be of an ``other`` run on the same units; None if one is missing.

        It is paired, over the repeats that both have. Without blocks, as in format 1, it is unpaired and so wider.
        """
        sides = (self, first), (other or self, second)
        ours, theirs = (results.repeats(run, metric, slice_name) for results, run in sides)
        if ours.keys() & theirs.keys():
            return estimate(ours, theirs)
        levels = [level for results, run in sides if (level := results.estimate(run, metric, slice_name))]
        return weighted_sum(levels, [1, -1]) if len(levels) == 2 else None


def saved_runs(folder: Path) -> dict[str, Results]:
    """The runs in a chapter's results folder, by name."""
    return {file.parent.name: Results.read(file.parent) for file in sorted(folder.glob("*/manifest.json"))}
