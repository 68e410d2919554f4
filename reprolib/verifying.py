"""Check a study's published figures without tuning: one refit of each model, with its published settings."""

import json
import tempfile
import time
from collections.abc import Iterator, Sequence
from contextlib import chdir
from pathlib import Path
from typing import NamedTuple

import pandas as pd

from reprolib.chapters import parameters_class, part_of
from reprolib.errors import InputError
from reprolib.running import judged_across
from reprolib.storage import write_files
from reprolib.study import agreement, batch, consistency, result_files
from reprolib.study.chapter import BaseChapter
from reprolib.study.result_files import SavedRun
from reprolib.study.results import Run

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
            loose = f" For {self.loose:,}, the seeds allow more than {agreement.LOOSE}." * bool(self.loose)
            return f"{self.name}: verified. {agreed}.{loose}"
        more = [f"and {len(self.faults) - MOST_SHOWN:,} more"] if len(self.faults) > MOST_SHOWN else []
        return "\n  ".join([f"{self.name}: FAILED", *self.faults[:MOST_SHOWN], *more])


def verify_study(entries: Sequence[batch.Entry], file: Path, record: bool) -> Iterator[Outcome]:
    """An entry that cannot be checked, as for want of its data, fails and leaves the others to run."""
    if not entries:
        raise InputError("The study lists no run to verify.")
    batch.anchor_folders()
    file = file.absolute()
    for entry in entries:
        published, started = SavedRun(file.parent / "results" / entry.chapter / entry.name), time.perf_counter()
        try:
            with chdir(file.parent):
                outcome = _verify(entry, published, file)
        except InputError as error:
            yield Outcome(entry.names[1], [str(error)])
            continue
        if record:
            kept = outcome._asdict() | {"seconds": round(time.perf_counter() - started), "of": published.digest}
            text = json.dumps(kept | result_files.environment(), indent=1) + "\n"
            write_files(published.folder, {result_files.VERIFICATION: text.encode()})
        yield outcome


def _verify(entry: batch.Entry, published: SavedRun, file: Path) -> Outcome:
    if not result_files.holds_a_run(published.folder):
        raise InputError(f"There is no published run in {published.folder}.")
    try:
        faults = list(_inconsistencies(entry, published, file))
        settings = published.models.set_index(list(Run._fields))["settings"]
    except (OSError, KeyError, TypeError, ValueError) as error:
        raise InputError(f"The result files in {published.folder.parent} are damaged: {error!r}") from error
    if faults:
        return Outcome(entry.names[1], faults)
    with tempfile.TemporaryDirectory() as unused:
        parameters = parameters_class(entry.chapter).checked(entry.parameters | {"results_dir": unused})
        chapter = part_of(entry.chapter, "chapter").Chapter(parameters)
    _check_same_experiment(chapter, published.manifest)
    chapter.experiment.repeat_once({Run(*labels): chosen for labels, chosen in settings.items()})
    rows = agreement.compare(chapter.results.metrics(), published.table("metrics"))
    faults = [_fault(row) for _, row in rows[~rows["agrees"]].iterrows()]
    return Outcome(entry.names[1], faults, len(rows), int(rows["is_identical"].sum()), int(rows["is_loose"].sum()))


def _inconsistencies(entry: batch.Entry, published: SavedRun, file: Path) -> Iterator[str]:
    claims, folder = part_of(entry.chapter, "claims"), published.folder.parent
    yield from consistency.faults(published, claims.CLAIMS)
    across = result_files.read_csv(folder / "claims.csv")
    yield from consistency.misjudged(judged_across(file, entry.chapter), across, f"{entry.chapter}/claims.csv")


def _check_same_experiment(chapter: BaseChapter, manifest: dict) -> None:
    for name, value in chapter.recorded_parameters().items():
        if name not in FREE and value != (used := manifest["parameters"].get(name, value)):
            raise InputError(f"The parameter {name} is {value!r}, but the published run had {used!r}.")
    if chapter.details()["data"]["digest"] != manifest["data"]["digest"]:
        raise InputError("The data is not that of the published run: their digests differ.")


def _fault(row: pd.Series) -> str:
    name = agreement.name_of(row)
    if pd.isna(row["published"]) or pd.isna(row["refitted"]):
        return f"{name}: {'not published' if pd.isna(row['published']) else 'published, but no longer measured'}"
    return f"{name}: {row['refitted']:.4f}, against a published {row['published']:.4f} ± {row['allowed']:.4f}"
