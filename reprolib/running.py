"""One chapter from its notebook to a report, and a study of several."""

from pathlib import Path

import pandas as pd

from reprolib.chapters import CHAPTERS, part_of, typed_parameters
from reprolib.errors import InputError, choices
from reprolib.storage import write_files
from reprolib.study import batch, html_report, result_files
from reprolib.study.csv_output import csv_bytes
from reprolib.study.parameters import Parameters
from reprolib.study.result_files import SavedRun

NOTEBOOK, PAGE = "report.ipynb", "report.html"


def run_chapter(chapter: str, parameters: Parameters) -> SavedRun:
    given = parameters.model_dump(exclude_unset=True)
    # The automatic folder is named after the data.
    dataset = part_of(chapter, "datasets").load(parameters).name if parameters.results_dir == "auto" else ""
    folder = parameters.folder(chapter, dataset)
    result_files.check_folder(folder, [NOTEBOOK, PAGE])
    notebook = batch.execute(batch.NOTEBOOKS / f"{chapter}.ipynb", given, Path())
    write_files(folder, {NOTEBOOK: batch.notebook_bytes(notebook), PAGE: html_report.page(notebook).encode()})
    return SavedRun(folder)


def chosen_entries(file: Path, only: list[str], pairs: list[tuple[str, str]]) -> list[batch.Entry]:
    """With the parameters of the command line."""
    entries = batch.read_study(file)
    names = dict.fromkeys(name for entry in entries for name in entry.names)
    for kind, given, allowed in (("entry", only, names), ("chapter", [entry.chapter for entry in entries], CHAPTERS)):
        if unknown := [name for name in given if name not in allowed]:
            raise InputError(f"There is no {kind} {unknown[0]!r}. {choices(unknown[0], allowed)}")
    chosen = [entry for entry in entries if not only or set(entry.names) & set(only)]
    for entry in chosen:
        entry.parameters |= typed_parameters(entry.chapter, pairs).model_dump(exclude_unset=True)
    return chosen


def run_study(file: Path, only: list[str], pairs: list[tuple[str, str]]) -> list[Path]:
    """Returns the folders that it wrote."""
    written = []
    for entry in chosen_entries(file, only, pairs):
        batch.run_entry(entry, file.parent)
        folder = file.parent / "results" / entry.chapter
        write_files(folder, {"claims.csv": csv_bytes(judged_across(file, entry.chapter))})
        written.append(folder / entry.name)
    return written


def judged_across(file: Path, chapter: str) -> pd.DataFrame:
    """A chapter's verdicts over those of the study's runs that have finished."""
    listed = {entry.name for entry in batch.read_study(file) if entry.chapter == chapter}
    runs = result_files.saved_runs(file.parent / "results" / chapter)
    return part_of(chapter, "claims").judge_study({name: run for name, run in runs.items() if name in listed})


def closing_words(run: SavedRun) -> str:
    """The verdicts, the best model, and what to do next."""
    manifest, judged = run.manifest, run.table("claims").query("comparison == 'all'")
    statements = {claim.id: claim.statement for claim in part_of(manifest["chapter"], "claims").CLAIMS}
    under = judged["protocol"] + ", " + judged["recipe"]
    verdicts = judged.assign(under=under).pivot(index="claim", columns="under", values="verdict").fillna("")
    cells = [["", *verdicts.columns], *verdicts.itertuples()]
    rows = [f"{claim:4}" + "".join(f"{cell:21}" for cell in row) + statements.get(claim, "") for claim, *row in cells]
    preview = " A quick run is a preview." * (manifest["parameters"]["profile"] == "quick")
    return "\n".join(
        [
            f"Report: {run.folder / PAGE}",
            *([f"Saved models: {', '.join(manifest['saved_models'])}"] if manifest["saved_models"] else []),
            f"\nVerdicts on {manifest['dataset']} (evidence: {manifest['evidence']}).{preview}",
            *map(str.rstrip, rows),
            "",
            *map(_lead, manifest["best"]),
        ]
    )


def _lead(best: dict) -> str:
    start = f"Best model in {best['metric']} under {best['protocol']}: {best['model']}, at {best['mean']:.4f}"
    if best["model"] == best["baseline"]:
        return f"{start}. No model beats this simplest baseline."
    interval = f"95% interval {best['low']:+.4f} to {best['high']:+.4f}"
    return f"{start}. Its margin over the simplest baseline, {best['baseline']}, is {best['margin']:+.4f} ({interval})."
