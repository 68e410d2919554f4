"""The ``reprolib`` command."""

from importlib import import_module
from pathlib import Path
from typing import Annotated

import typer

from reprolib.errors import InputError

CHAPTERS = ("cprfa", "dae", "health", "word2vec")

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)


@app.callback()
def main() -> None:
    """A reproducibility study of recommender papers."""


@app.command()
def study(
    file: Annotated[Path, typer.Argument(help="A list of runs, such as book/study.yml.")],
    only: Annotated[list[str] | None, typer.Option(help="Run just this NAME or CHAPTER/NAME. Can be repeated.")] = None,
) -> None:
    """Run each entry of FILE, then judge the claims across them. Notebooks and results go beside FILE."""
    try:
        _run_study(file, only or [])
    except InputError as error:
        typer.echo(f"Error: {error}", err=True)
        raise typer.Exit(1) from None


def _run_study(file: Path, only: list[str]) -> None:
    # Imported here so that --help does not wait for torch.
    from reprolib.storage import write_files
    from reprolib.study.batch import read_study, run_entry
    from reprolib.study.parameters import choices
    from reprolib.study.result_files import csv_bytes, saved_runs

    entries = read_study(file)
    names = dict.fromkeys(name for entry in entries for name in entry.names)
    for kind, given, allowed in (("entry", only, names), ("chapter", [entry.chapter for entry in entries], CHAPTERS)):
        if unknown := [name for name in given if name not in allowed]:
            raise InputError(f"There is no {kind} {unknown[0]!r}. {choices(unknown[0], allowed)}")
    for entry in (entry for entry in entries if not only or set(entry.names) & set(only)):
        run_entry(entry, file.parent)
        folder = file.parent / "results" / entry.chapter
        listed = {other.name for other in entries if other.chapter == entry.chapter}
        runs = {name: run for name, run in saved_runs(folder).items() if name in listed}
        verdicts = import_module(f"reprolib.{entry.chapter}.claims").judge_study(runs)
        write_files(folder, {"claims.csv": csv_bytes(verdicts)})
        typer.echo(f"Wrote {folder / entry.name}")
