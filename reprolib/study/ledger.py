"""Each search and fit that a result folder holds, so that a later run can go on from it with no cache."""

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from reprolib.study.blocks import Blocks, Figures, Run, figures_under

SEARCH = "search"


class Name(NamedTuple):
    """Which piece of a study this is, whatever code does it."""

    label: Run
    repeat: int
    purpose: str


@dataclass
class Work:
    """A finished search or fit."""

    asked: str  # a hash of the settings that it was given
    key: str  # a hash of those, its data, its seed, all the code that it can reach and the libraries' versions
    seconds: float
    commit: str | None
    content: dict[str, Any]  # what it found, as plain values
    figures: Figures = field(default_factory=dict)
    run: Run | None = None  # under which its figures are recorded, if they are

    @property
    def table(self) -> pd.DataFrame:
        """What it made, if that is no figure."""
        return pd.DataFrame(self.content["table"])


def plain(table: pd.DataFrame) -> dict[str, list[Any]]:
    """The columns as JSON gives them back, so that stored work and new work are alike to the last bit."""
    return json.loads(json.dumps(table.to_dict("list"), default=lambda value: value.tolist()))


class Ledger:
    """Stored work is used only if its key is the one that it would have now, unless the user ``trusts`` it."""

    def __init__(self, works: Mapping[Name, Work] | None = None, trusts: bool = False) -> None:
        self.works, self.trusts = dict(works or {}), trusts
        self._stored, self.has_stored = set(self.works), bool(works)
        self.used: dict[Name, Work] = {}
        self.trusted: set[Name] = set()  # used although their keys differ

    def find(self, name: Name, asked: str, key: str) -> Work | None:
        work = self.works.get(name)
        if not (work and work.asked == asked and (work.key == key or (self.trusts and name in self._stored))):
            return None
        if work.key != key:
            self.trusted.add(name)
        self.used[name] = work
        return work

    def put(self, name: Name, work: Work) -> Work:
        self.works[name] = self.used[name] = work
        self._stored.discard(name)
        self.trusted.discard(name)
        return work

    def table(self, blocks: Blocks) -> pd.DataFrame:
        """A row for each piece, also for those that this run did not ask for. It leaves out what ``blocks`` holds."""
        rows = []
        for (label, repeat, purpose), work in self.works.items():
            values = {figure: sums.tolist() for figure, sums in work.figures.items()}
            for (run, slice_name, metric), figure in figures_under(work.run, work.figures) if work.run else ():
                if np.array_equal(blocks.repeats(run, metric, slice_name).get(repeat, ()), work.figures[figure]):
                    values[figure] = None
            found = json.dumps({"content": work.content, "run": work.run, "figures": list(values.items())})
            rows.append((*label, repeat, purpose, work.asked, work.key, work.seconds, work.commit or "", found))
        return pd.DataFrame(
            rows, columns=[*Run._fields, "repeat", "purpose", "asked", "key", "seconds", "commit", "found"]
        )


def works_of(table: pd.DataFrame, blocks: Blocks) -> dict[Name, Work]:
    """From what ``Ledger.table`` returned, and the blocks that it was given."""
    works = {}
    for *label, repeat, purpose, asked, key, seconds, commit, text in table.itertuples(index=False):
        found = json.loads(text)
        run, figures = Run(*found["run"]) if found["run"] else None, {}
        for (setting, slice_name, metric), values in found["figures"]:
            if run and values is None:
                values = blocks.repeats(run._replace(setting=setting or run.setting), metric, slice_name)[repeat]
            figures[setting, slice_name, metric] = np.array(values, np.float32)
        works[Name(Run(*label), repeat, purpose)] = Work(
            asked, key, seconds, commit or None, found["content"], figures, run
        )
    return works
