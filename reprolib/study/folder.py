"""Reading a run's folder. One of format 1 is shown as format 2 would have it, and its files stay as they are."""

import hashlib
import json
from functools import cached_property
from pathlib import Path
from typing import Any

import pandas as pd

from reprolib.errors import InputError
from reprolib.study.blocks import Blocks, Run
from reprolib.study.intervals import Estimate, Repeats, estimate
from reprolib.study.ledger import Name, Work, works_of
from reprolib.study.result_files import BLOCKS, UNITS, VERIFICATION, WORK, read_csv, read_manifest
from reprolib.study.units import blocks_of

# The columns that format 2 added. Format 1 had one search for all repeats, no parts and no margins.
ADDED: dict[str, dict[str, Any]] = {
    "trials": {"repeat": 0},
    "curves": {"repeat": 0},
    "claims": {"part": "", "margin": 0.0, "size": "", "if_margin_halved": "", "if_margin_doubled": ""},
    "comparisons": {"part": "", "margin": 0.0, "decides": True},
}


class Folder:
    """The files that a run wrote."""

    def __init__(self, path: Path) -> None:
        self.path, self.format = path, read_manifest(path)["format"]
        self._tables: dict[str, pd.DataFrame] = {}

    def manifest(self) -> dict[str, Any]:
        return read_manifest(self.path)

    def roles(self) -> dict[str, str]:
        return self._roles

    def scope(self) -> dict[str, Any]:
        if self.format == 1:
            raise InputError(f"{self.path} is of format 1, which has no blocks to judge again. Run it again.")
        return self._scope

    def table(self, name: str) -> pd.DataFrame:
        if (self.format, name) == (1, "parts"):
            return self.table("claims")[:0]
        if name not in self._tables:
            added = ADDED.get(name, {}) if self.format == 1 else {}
            self._tables[name] = read_csv(self.path / f"{name}.csv").assign(**added)
        return self._tables[name].copy()

    @cached_property
    def blocks(self) -> Blocks:
        try:
            return Blocks.of_table(pd.read_parquet(self.path / BLOCKS))
        except (OSError, ValueError, KeyError) as error:
            raise InputError(f"{self.path / BLOCKS} is missing or damaged. Restore it, or run again.") from error

    def works(self) -> dict[Name, Work]:
        """Its searches and fits. Format 1 kept none, and those of a damaged folder are done again."""
        try:
            return works_of(pd.read_parquet(self.path / WORK), self.blocks)
        except (OSError, ValueError, KeyError, InputError):
            return {}

    def estimate(self, run: Run, metric: str, slice_name: str) -> Estimate | None:
        if self.format > 1:
            return estimate(repeats) if (repeats := self.repeats(run, metric, slice_name)) else None
        rows, labels = self.table("intervals"), run._asdict() | {"metric": metric, "slice": slice_name}
        rows = rows[(rows[list(labels)] == pd.Series(labels)).all(axis=1)]
        return Estimate(*rows[list(Estimate._fields)].iloc[0]) if len(rows) else None

    def repeats(self, run: Run, metric: str, slice_name: str) -> Repeats:
        """Format 1 has no blocks, but they follow from its units where those were kept."""
        if self.format > 1:
            return self.blocks.repeats(run, metric, slice_name)
        if not (self.path / UNITS).exists():
            return {}
        labels = run._asdict() | {"metric": metric, "slice": slice_name}
        rows = pd.read_parquet(self.path / UNITS, filters=[(name, "==", value) for name, value in labels.items()])
        return blocks_of(rows).repeats(run, metric, slice_name)

    def digest(self) -> str:
        """A hash of its settings, figures and verdicts, whatever a checkout has done to the line ends."""
        names = ("manifest.json", "metrics.csv", "intervals.csv", "comparisons.csv", "claims.csv")
        texts = ((self.path / name).read_text(encoding="utf-8") for name in names)
        return hashlib.sha256("".join(texts).encode()).hexdigest()

    def verification(self) -> dict[str, Any] | None:
        """What ``--verify --record`` found, unless the run has been rewritten since."""
        file = self.path / VERIFICATION
        record = json.loads(file.read_text(encoding="utf-8")) if file.exists() else None
        return record if record and record["of"] == self.digest() else None

    @cached_property
    def _roles(self) -> dict[str, str]:
        manifest = self.manifest()
        return manifest.get("roles") or {record["model"]: "" for record in manifest["models"]}

    @cached_property
    def _scope(self) -> dict[str, Any]:
        return self.manifest()["scope"]
