"""The ``reprolib`` command. Each imports what it needs itself, so that --help does not wait for torch."""

import json
import sys
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from pathlib import Path
from typing import Annotated, Any, Literal

import typer

from reprolib.errors import InputError
from reprolib.registry import CHAPTERS

EXAMPLES = """Examples:

  reprolib check dae ratings.xlsx

  reprolib run dae -p data ratings.xlsx -p profile quick -p results_dir out

  reprolib compare out

  reprolib recommend out --for 42"""

Chapter = Annotated[
    str,
    typer.Argument(
        metavar="CHAPTER",
        help=f"One of {', '.join(CHAPTERS)}, or the folder of a paper of your own.",
        show_default=False,
    ),
]
Pairs = Annotated[
    list[tuple[str, str]] | None,
    typer.Option("-p", "--parameter", metavar="NAME VALUE", help="Set a parameter. Can be repeated."),
]

app = typer.Typer(
    help="Test a recommender paper's claims on your data, and take recommendations from the best model.",
    epilog=EXAMPLES,
    add_completion=False,
    no_args_is_help=True,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)


@app.command(epilog="Example:\n\n  reprolib check dae export.csv -p columns user_id=Customer -p dates day-first")
def check(
    chapter: Chapter,
    path: Annotated[str, typer.Argument(metavar="PATH", help="A table, a workbook, or a folder or zip of tables.")],
    pairs: Pairs = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print the counts and the digest as JSON.")] = False,
) -> None:
    """Read data and say what it holds, without training.

    The parameters encoding, columns, dates, decimal and not_rated settle how it is read.
    """
    with _plain_errors():
        from reprolib.cli.check import as_text, check_data
        from reprolib.cli.options import typed_parameters

        data = f"./{path}" if path.replace("-", "").isalnum() and Path(path).exists() else path  # not an official set
        facts = check_data(chapter, typed_parameters(chapter, [("data", data), *(pairs or [])]))
        _print(json.dumps(facts, indent=1) if as_json else as_text(facts))
        for warning in facts["warnings"]:
            typer.echo(f"Warning: {warning}", err=True)


@app.command(
    epilog="Examples:\n\n  reprolib run health\n\n  reprolib run cprfa -p data shop.zip -p profile quick\n\n"
    "  reprolib run dae -p data ml-100k -p models ease,popularity,mine.py:Rp3beta"
)
def run(chapter: Chapter, pairs: Pairs = None) -> None:
    """Tune and test the models, and save their results, a report and the models to serve.

    The main parameters are data (a path, or demo), profile (quick, standard or full), results_dir and seed. quick takes
    minutes; standard, the default on real data, can take hours. A run that is stopped resumes where it was.
    models, protocols, repeats, trials and settings narrow a run or add to it.
    """
    with _plain_errors():
        from reprolib.cli.options import typed_parameters

        parameters = typed_parameters(chapter, pairs or [])
        from reprolib.cli.run import closing_words, run_chapter

        _print(closing_words(chapter, run_chapter(chapter, parameters)))


@app.command(
    epilog="Examples:\n\n  reprolib recommend out --for 42 --for 43 -k 5\n\n"
    "  reprolib recommend out --all --only in-stock.txt --output lists.csv\n\n"
    "  reprolib recommend out --history 260=5 --history 1196=4 --feature gender=F"
)
def recommend(
    results_dir: Annotated[Path, typer.Argument(metavar="RESULTS_DIR", help="The folder that a run wrote.")],
    ids: Annotated[list[str] | None, typer.Option("--for", metavar="ID", help="A known user or product.")] = None,
    history: Annotated[
        list[str] | None, typer.Option(metavar="ID[=RATING]", help="An item of a new user or session, oldest first.")
    ] = None,
    feature: Annotated[list[str] | None, typer.Option(metavar="NAME=VALUE", help="Of a new user or product.")] = None,
    everyone: Annotated[bool, typer.Option("--all", help="A list for every known user or product.")] = False,
    only: Annotated[Path | None, typer.Option(metavar="FILE", help="List no items but those whose ids it has.")] = None,
    exclude: Annotated[
        Path | None, typer.Option(metavar="FILE", help="List none of the items whose ids it has.")
    ] = None,
    seen: Annotated[
        Literal["keep", "drop"] | None,
        typer.Option(help="What was rated, bought, played or linked before. [default: as when the model was tested]"),
    ] = None,
    output: Annotated[Path | None, typer.Option(metavar="FILE", help="Write the CSV here.")] = None,
    k: Annotated[int, typer.Option("-k", metavar="N", help="The length of each list.")] = 10,
    model: Annotated[
        str | None,
        typer.Option(
            metavar="NAME",
            help="A saved model, or FILE.py:Class for your own. [default: the best on validation data]",
        ),
    ] = None,
) -> None:
    """Print recommendations as CSV, in your own ids.

    A list follows the rules under which its model was tested. --for, --history and --feature can each be repeated.
    """
    with _plain_errors():
        from reprolib.data.csv_output import csv_bytes
        from reprolib.study.saved_models import load

        features: dict[str, str] = {}
        for name, equals, value in (pair.partition("=") for pair in feature or []):
            if not equals:
                raise InputError(f"Write the feature {name!r} as NAME=VALUE.")
            features[name] = f"{features[name]}|{value}" if name in features else value
        options: dict[str, Any] = {"only": only, "exclude": exclude or (), "seen": seen or "auto", "output": output}
        # What a user's model prints is no part of the CSV.
        with redirect_stdout(sys.stderr), warnings.catch_warnings(record=True) as caught:
            served = load(results_dir, model)
            lists = served.recommend(ids or [], history=history or [], features=features, k=k, all=everyone, **options)
        if not model:
            typer.echo(f"These lists are from {served.model}. Choose another saved model with --model.", err=True)
        if served.remark and not seen:
            typer.echo(served.remark, err=True)
        for warning in caught:
            typer.echo(warning.message, err=True)
        if not output:
            typer.echo(csv_bytes(lists, digits=9), nl=False)


@app.command(
    epilog="Examples:\n\n  reprolib compare out --against ease\n\n  reprolib compare mine theirs --format latex"
)
def compare(
    folders: Annotated[list[str], typer.Argument(metavar="FOLDER...", help="Results on the same data and splits.")],
    metric: Annotated[str | None, typer.Option(metavar="M", help="[default: the chapter's headline metric]")] = None,
    protocol: Annotated[str | None, typer.Option(metavar="P", help="[default: the strictest that all have]")] = None,
    against: Annotated[str | None, typer.Option(metavar="MODEL", help="[default: the best model]")] = None,
    form: Annotated[Literal["text", "markdown", "latex", "csv"], typer.Option("--format")] = "text",
) -> None:
    """Print the models of one or several runs, with paired differences."""
    with _plain_errors():
        from reprolib.cli.compare import written
        from reprolib.study import comparing

        _print(written(comparing.compare(*folders, metric=metric, protocol=protocol, against=against), form))


@app.command(
    epilog="Examples:\n\n  reprolib study book/study.yml --verify\n\n  reprolib study book/study.yml --only dae/ml-100k"
)
def study(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A list of runs or a plan, such as book/study.yml.")],
    only: Annotated[list[str] | None, typer.Option(help="Run just this NAME or CHAPTER/NAME. Can be repeated.")] = None,
    pairs: Pairs = None,
    verify: Annotated[
        bool, typer.Option("--verify", help="Check the published verdicts and figures instead of running.")
    ] = False,
    refit: Annotated[bool, typer.Option(help="With --verify, refit the first repeat where the data is here.")] = True,
    tolerance: Annotated[float, typer.Option(min=0, metavar="X", help="How far a refitted figure may move.")] = 0.002,
    record: Annotated[bool, typer.Option("--record", help="With --verify, keep the outcome beside them.")] = False,
) -> None:
    """Run each entry of FILE, then judge the claims across them.

    Notebooks and results go beside FILE. A parameter, such as -p profile full, is set for every entry.

    --verify changes no result. It computes every verdict again from the stored blocks, which needs no data. Where the
    data is here, it also refits the first repeat with its own settings.
    """
    with _plain_errors():
        if record and not verify:
            raise InputError("--record needs --verify.")
        from reprolib.cli.run import chosen_entries, run_study
        from reprolib.cli.verify import verify_study

        if not verify:
            for folder in run_study(file, only or [], pairs or []):
                _print(f"Wrote {folder}")
            return
        failed = []
        for outcome in verify_study(
            chosen_entries(file, only or [], pairs or []), file, record, tolerance if refit else None
        ):
            _print(outcome.in_words())
            if outcome.faults:
                failed.append(outcome.name)
        if failed:
            raise InputError(f"Not verified: {', '.join(failed)}.")


def _print(text: str) -> None:
    typer.echo(text.encode(errors="backslashreplace"))  # UTF-8, whatever the locale


@contextmanager
def _plain_errors() -> Iterator[None]:
    try:
        yield
    except KeyboardInterrupt:
        typer.echo("Stopped. Finished work is kept, and the same command goes on from there.", err=True)
        raise typer.Exit(130) from None
    except BrokenPipeError:
        raise  # Typer ends quietly, as after `| head`
    except (InputError, OSError) as error:
        typer.echo(f"Error: {error}", err=True)
        raise typer.Exit(1) from None
