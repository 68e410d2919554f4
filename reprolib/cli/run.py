"""One chapter from its notebook to a report, and a study of several."""

from pathlib import Path

import pandas as pd

from reprolib import registry
from reprolib.cli import notebooks
from reprolib.cli.options import typed_parameters
from reprolib.data.csv_output import csv_bytes
from reprolib.errors import InputError, choices
from reprolib.progress import terminal
from reprolib.registry import CHAPTERS
from reprolib.report import tables
from reprolib.storage import write_files
from reprolib.study import across, result_files
from reprolib.study.parameters import Parameters
from reprolib.study.plan import Listed, Plan
from reprolib.study.results import Results, saved_runs


def run_chapter(chapter: str, parameters: Parameters) -> Path:
    """Returns the folder of its results."""
    given, file = parameters.model_dump(exclude_unset=True), notebooks.notebook_of(chapter)
    # The automatic folder is named after the data.
    folder = parameters.folder(
        file.stem, registry.read_data(chapter, parameters).name if parameters.results_dir == "auto" else ""
    )
    result_files.check_folder(folder, result_files.REPORTS)
    # The copy that was saved with the results lacks the output of the cell that saved them.
    notebooks.save(notebooks.execute(file, given, Path(), report=True), folder / result_files.NOTEBOOK)
    return folder


def chosen_entries(file: Path, only: list[str], pairs: list[tuple[str, str]]) -> list[Listed]:
    """With the plan's seed, and the parameters of the command line."""
    plan = Plan.read(file)
    entries = plan.runs
    names = dict.fromkeys(name for entry in entries for name in entry.names)
    for kind, given, allowed in (("entry", only, names), ("chapter", [entry.chapter for entry in entries], CHAPTERS)):
        if unknown := [name for name in given if name not in allowed]:
            raise InputError(f"There is no {kind} {unknown[0]!r}. {choices(unknown[0], allowed)}")
    chosen = [entry for entry in entries if not only or set(entry.names) & set(only)]
    for entry in chosen:
        entry.parameters |= {"plan": file.name} if plan.status else {}
        entry.parameters |= {} if plan.seed is None else {"seed": plan.seed}
        entry.parameters |= typed_parameters(entry.chapter, pairs).model_dump(exclude_unset=True)
        plan.check_seed(entry.parameters.get("seed"))
    return chosen


def run_study(file: Path, only: list[str], pairs: list[tuple[str, str]]) -> list[Path]:
    """Returns the folders that it wrote."""
    written = []
    for entry in chosen_entries(file, only, pairs):
        notebooks.run_entry(entry, file.parent)
        folder = file.parent / "results" / entry.chapter
        if judged := judged_across(file, entry.chapter):
            write_files(folder, {f"{name}.csv": csv_bytes(table) for name, table in judged.items()})
        else:
            print(f"{folder} has runs of format 1, so its verdicts across runs stay as they are.", file=terminal())
        written.append(folder / entry.name)
    return written


def judged_across(file: Path, chapter: str) -> dict[str, pd.DataFrame]:
    """A chapter's `claims` and `parts` over the study's finished runs, or nothing while one of those has no blocks."""
    plan, paper = Plan.read(file), registry.find_paper(chapter)
    listed = {run.name: run for run in plan.runs if run.chapter == chapter}
    runs = {name: run for name, run in saved_runs(file.parent / "results" / chapter).items() if name in listed}
    if any(run.manifest["format"] == 1 for run in runs.values()):
        return {}
    runs = {name: run for name, run in runs.items() if plan.admits(listed[name], run.manifest["parameters"])}
    assert paper.gather is not None
    planned = {claim: entry.get("decided_by", []) for claim, entry in plan.claims.items()}
    return across.judge_runs(paper.claims, paper.gather, runs, planned)


def closing_words(chapter: str, folder: Path) -> str:
    """The answer, where the report is, the verdicts, and the best test figure."""
    results = Results.read(folder)
    manifest, verdicts = results.manifest, tables.verdicts_that_apply(results, registry.find_paper(chapter).claims)
    judged = verdicts.drop(columns="statement").fillna("")
    cells = [["", *judged.columns[1:]], *judged.itertuples(name=None, index=False)]
    rows = [f"{claim.rstrip('†'):4}" + "".join(f"{cell:21}" for cell in row) for claim, *row in cells]
    rows = [f"{row}{statement}".rstrip() for row, statement in zip(rows, ["", *verdicts["statement"]], strict=True)]
    if judged.iloc[:, 1:].isin(["untestable", ""]).all(axis=None):
        rows = ["This run can test none of the paper's claims. Its claims.csv says what each lacks."]
    return "\n".join(
        [
            *(f"{paragraph}\n" for paragraph in manifest.get("answer", [])),
            f"Report: {folder / result_files.PAGE}",
            *([f"Saved models: {', '.join(saved)}"] if (saved := manifest.get("saved_models")) else []),
            f"\nVerdicts on {manifest['dataset']} (evidence: {manifest['evidence']}).",
            *rows,
            "",
            *map(_lead, manifest.get("best", [])),
        ]
    )


def _lead(best: dict) -> str:
    start = f"Best model in {best['metric']} under {best['protocol']}: {best['model']}, at {best['mean']:.4f}."
    if best["margin"] is None:
        return start
    if best["model"] == best["baseline"]:
        return f"{start} No model beats this simplest baseline."
    interval = "" if best["low"] is None else f" (95% interval {best['low']:+.4f} to {best['high']:+.4f})"
    return f"{start} Its margin over the simplest baseline, {best['baseline']}, is {best['margin']:+.4f}{interval}."
