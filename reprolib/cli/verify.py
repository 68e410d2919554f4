"""Check a study's published figures without tuning: one refit of each model, with its published settings."""

import json
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import chdir
from itertools import product
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from reprolib.cli import notebooks
from reprolib.cli.run import judged_across
from reprolib.errors import InputError
from reprolib.registry import find_paper
from reprolib.storage import write_files
from reprolib.study import agreement, consistency, result_files
from reprolib.study.engine import Subject
from reprolib.study.jobs import Choice
from reprolib.study.result_files import Folder
from reprolib.study.results import Results
from reprolib.study.saved_models import renamed
from reprolib.study.study import Study
from reprolib.study.units import Run

# These say where and how fast a run goes, or where its data is. The data itself is compared by its digest.
FREE = {"data", "device", "jobs", "scheduler", "results_dir", "save_models"}
MOST_SHOWN = 10


class Outcome(NamedTuple):
    name: str
    faults: list[str]
    figures: int = 0
    identical: int = 0  # to the published first repeat, whose seed the refit has
    loose: int = 0  # whose repeats vary so much that nearly any value would agree

    def in_words(self) -> str:
        if not self.faults:
            agreed = f"All {self.figures:,} figures agree, {self.identical:,} of them exactly"
            loose = f" For {self.loose:,}, the seeds allow more than {agreement.LOOSE}." if self.loose else ""
            return f"{self.name}: verified. {agreed}.{loose}"
        more = [f"and {len(self.faults) - MOST_SHOWN:,} more"] if len(self.faults) > MOST_SHOWN else []
        return "\n  ".join([f"{self.name}: FAILED", *self.faults[:MOST_SHOWN], *more])


def verify_study(entries: Sequence[notebooks.Listed], file: Path, record: bool) -> Iterator[Outcome]:
    """An entry that cannot be checked, as for want of its data, fails and leaves the others to run."""
    if not entries:
        raise InputError("The study lists no run to verify.")
    notebooks.anchor_folders()
    file = file.absolute()
    for entry in entries:
        folder, started = file.parent / "results" / entry.chapter / entry.name, time.perf_counter()
        try:
            with chdir(file.parent):
                outcome = _verify(entry, folder, file)
        except InputError as error:
            yield Outcome(entry.names[1], [str(error)])
            continue
        if record:
            kept = outcome._asdict() | {"seconds": round(time.perf_counter() - started), "of": Folder(folder).digest()}
            text = json.dumps(kept | result_files.environment(), indent=1) + "\n"
            write_files(folder, {result_files.VERIFICATION: text.encode()})
        yield outcome


def _verify(entry: notebooks.Listed, folder: Path, file: Path) -> Outcome:
    if not result_files.holds_a_run(folder):
        raise InputError(f"There is no published run in {folder}.")
    published = Results.read(folder)
    try:
        faults = list(consistency.faults(published, find_paper(entry.chapter).claims))
        across = result_files.read_csv(folder.parent / "claims.csv")
        faults += consistency.misjudged(judged_across(file, entry.chapter), across, f"{entry.chapter}/claims.csv")
    except (OSError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"The result files in {folder.parent} are damaged: {error!r}") from error
    if faults:
        return Outcome(entry.names[1], faults)
    with tempfile.TemporaryDirectory() as unused:
        study = Study(entry.chapter, **entry.parameters | {"results_dir": unused})
    _check_same_experiment(study, published.manifest)
    _repeat_once(study, published)
    rows = agreement.compare(study.results.table("metrics"), published.table("metrics"))
    faults = [_fault(row) for _, row in rows[~rows["agrees"]].iterrows()]
    return Outcome(entry.names[1], faults, len(rows), int(rows["is_identical"].sum()), int(rows["is_loose"].sum()))


def _repeat_once(study: Study, published: Results) -> None:
    """Test the first repeat of every model with the settings of a saved run, in place of tuning."""
    records = published.models.set_index(list(Run._fields))["settings"]
    conditions = list(dict.fromkeys(label[:2] for label in records.index))
    for (protocol, recipe), entry in product(conditions, study.lineup.entries):
        if record := records.get(label := Subject(protocol, recipe, entry).label):
            fields, stored = entry.model.Config.model_fields, renamed(record, entry.model)
            settings = {name: value for name, value in stored.items() if name in fields}
            study.engine.given[label] = Choice(settings, {name: record[name] for name in study.task.picks})
    study.task.budget = study.task.budget._replace(repeats=1, side_repeats=1)
    for condition in conditions:
        study.run(*condition)


def _check_same_experiment(study: Study, manifest: dict) -> None:
    for name, value in study.record.parameters().items():
        if name not in FREE and value != (used := manifest["parameters"].get(name, value)):
            raise InputError(f"The parameter {name} is {value!r}, but the published run had {used!r}.")
    if study.task.dataset.content.digest != manifest["data"]["digest"]:
        raise InputError("The data is not that of the published run: their digests differ.")


def _fault(row: pd.Series) -> str:
    name = agreement.name_of(row)
    if pd.isna(row["published"]) or pd.isna(row["refitted"]):
        return f"{name}: {'not published' if pd.isna(row['published']) else 'published, but no longer measured'}"
    return f"{name}: {row['refitted']:.4f}, against a published {row['published']:.4f} ± {row['allowed']:.4f}"
