"""Check a study's published results: its verdicts from its blocks, and its first repeat by a refit."""

import json
import tempfile
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import chdir
from itertools import zip_longest
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd

from reprolib.cli import notebooks
from reprolib.cli.run import judged_across
from reprolib.data.csv_output import csv_bytes
from reprolib.errors import InputError
from reprolib.registry import find_paper
from reprolib.storage import write_files
from reprolib.study import result_files
from reprolib.study.blocks import LABELS
from reprolib.study.dataset import data_path
from reprolib.study.folder import Folder
from reprolib.study.judge import judge_run
from reprolib.study.ledger import Ledger
from reprolib.study.plan import Listed
from reprolib.study.results import Results
from reprolib.study.resuming import how_it_differs
from reprolib.study.study import Study

MOST_SHOWN = 10


class Outcome(NamedTuple):
    name: str
    faults: list[str]
    figures: int = 0  # that were refitted
    identical: int = 0  # of those, to five digits
    tolerance: float | None = None
    remark: str = ""

    def in_words(self) -> str:
        if not self.faults:
            return f"{self.name}: {self.remark}"
        more = [f"and {len(self.faults) - MOST_SHOWN:,} more"] if len(self.faults) > MOST_SHOWN else []
        return "\n  ".join([f"{self.name}: FAILED", *self.faults[:MOST_SHOWN], *more])


def verify_study(entries: Sequence[Listed], file: Path, record: bool, tolerance: float | None) -> Iterator[Outcome]:
    """With no ``tolerance``, nothing is refitted. An entry that fails leaves the others to run."""
    if not entries:
        raise InputError("The study lists no run to verify.")
    notebooks.anchor_folders()
    file = file.absolute()
    across: dict[str, list[str]] = {}
    for entry in entries:
        folder, started = file.parent / "results" / entry.chapter / entry.name, time.perf_counter()
        try:
            if not result_files.holds_a_run(folder):
                raise InputError(f"There is no published run in {folder}.")
            if entry.chapter not in across:
                across[entry.chapter] = list(_unlike(judged_across(file, entry.chapter), folder.parent))
            with chdir(file.parent):
                outcome = _verify(entry, Folder(folder), across[entry.chapter], tolerance)
        except InputError as error:
            yield Outcome(entry.names[1], [str(error)])
            continue
        if record and outcome.figures:
            kept = outcome._asdict() | {"seconds": round(time.perf_counter() - started), "of": Folder(folder).digest()}
            text = json.dumps(kept | result_files.environment(), indent=1) + "\n"
            write_files(folder, {result_files.VERIFICATION: text.encode()})
        yield outcome


def faults_of_files(folder: Folder) -> list[str]:
    """Where the figures, intervals and verdicts of a run are not exactly those that its blocks give."""
    manifest, blocks = folder.manifest(), folder.blocks
    tables = {"metrics": blocks.metrics(), "intervals": blocks.intervals()}
    tables = {name: table.assign(dataset=manifest["dataset"])[["dataset", *table]] for name, table in tables.items()}
    return list(_unlike(tables | judge_run(find_paper(manifest["chapter"]).claims, Results(folder)), folder.path))


def _verify(entry: Listed, folder: Folder, across: list[str], tolerance: float | None) -> Outcome:
    name = entry.names[1]
    if folder.format == 1:
        if not (record := folder.verification()) or record["faults"]:
            raise InputError("It is of format 1, which has no blocks, and no record says that it was verified.")
        since = f"Its files are unchanged since they were verified at commit {(record['commit'] or 'unknown')[:7]}."
        return Outcome(name, [], remark=f"not checked again, as format 1 has no blocks. {since}")
    if faults := [*faults_of_files(folder), *across]:
        return Outcome(name, faults)
    remark = "every verdict follows from the blocks."
    if tolerance is None:
        return Outcome(name, [], remark=remark)
    if not _has_data(entry):
        return Outcome(name, [], remark=f"{remark} Nothing was refitted, as {entry.parameters['data']} is not here.")
    study = _first_repeat(entry, folder)
    rows = _side_by_side(study.results.table("metrics"), folder.blocks.metrics())
    moved = (rows["refitted"] - rows["published"]).abs() / rows["published"].abs().clip(lower=1)
    faults = [_fault(row) for _, row in rows[~(moved <= tolerance)].iterrows()] + list(_other_settings(study, folder))
    identical = int(np.isclose(rows["refitted"], rows["published"], rtol=1e-5, atol=1e-9).sum())
    remark += f" All {len(rows):,} refitted figures are within {tolerance:g}, and {identical:,} are identical."
    return Outcome(name, faults, len(rows), identical, tolerance, remark)


def _unlike(tables: Mapping[str, pd.DataFrame], folder: Path) -> Iterator[str]:
    for name, table in tables.items():
        file = folder / f"{name}.csv"
        stored = file.read_text(encoding="utf-8", errors="replace").splitlines() if file.exists() else []
        for number, (ours, theirs) in enumerate(zip_longest(csv_bytes(table).decode().splitlines(), stored), 1):
            if ours != theirs:
                yield f"{folder.name}/{file.name}, line {number}, does not follow from the blocks, which give: {ours}"
                break


def _has_data(entry: Listed) -> bool:
    """Data that is made up, or downloaded by name, counts as here. A name has neither a dot nor a slash."""
    data = str(entry.parameters.get("data", "auto"))
    return data_path(data).exists() or not {".", "/"} & set(data)


def _first_repeat(entry: Listed, folder: Folder) -> Study:
    """It takes what validation chose from the folder, and makes every recorded figure again."""
    manifest = folder.manifest()
    with tempfile.TemporaryDirectory() as unused:
        study = Study(entry.chapter, **entry.parameters | {"results_dir": unused, "repeats": 1, "resume": "auto"})
    if cause := how_it_differs(manifest, study.record, with_splits=True):
        raise InputError(f"This is not the published experiment: {cause}.")
    if not (choices := {name: work for name, work in folder.works().items() if not work.run}):
        raise InputError(f"{folder.path / result_files.WORK} is missing or damaged.")
    study.engine.ledger = Ledger(choices, trusts=True)
    study.run()
    return study


def _side_by_side(refitted: pd.DataFrame, published: pd.DataFrame) -> pd.DataFrame:
    first = (table[table["repeat"] == 0].set_index(LABELS)["value"] for table in (refitted, published))
    return pd.concat(dict(zip(("refitted", "published"), first, strict=True)), axis=1).reset_index()


def _other_settings(study: Study, folder: Folder) -> Iterator[str]:
    for record in folder.manifest()["models"]:
        label = tuple(record[name] for name in LABELS[:4])
        if study.engine.settings.get(label, record["settings"]) != record["settings"]:  # type: ignore[call-overload]
            yield f"{' '.join(filter(None, label))}: the manifest gives other settings than its search chose"


def _fault(row: pd.Series) -> str:
    name = " ".join(filter(None, row[LABELS]))
    if pd.isna(row["published"]) or pd.isna(row["refitted"]):
        return f"{name}: {'not published' if pd.isna(row['published']) else 'published, but no longer measured'}"
    return f"{name}: {row['refitted']:.4f}, against a published {row['published']:.4f}"
