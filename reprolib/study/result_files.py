"""The names of a run's result files, and writing them safely."""

import json
import os
import platform
import shutil
import subprocess
from collections.abc import Callable, Collection, Iterable, Mapping
from importlib.metadata import version
from pathlib import Path
from typing import Any

import pandas as pd

from reprolib.errors import InputError
from reprolib.progress import terminal
from reprolib.storage import model_files, write_files
from reprolib.study.cache import VERSIONS

FORMAT = 2
TABLES = ("metrics", "intervals", "trials", "curves", "claims", "parts", "comparisons")
BLOCKS, UNITS, WORK = "blocks.parquet", "units.parquet", "work.parquet"
VERIFICATION = "verification.json"
REPORTS = PAGE, CHAPTER, NOTEBOOK = ("report.html", "chapter.html", "report.ipynb")
UNFINISHED = "unfinished"  # the folder of a run that will replace the one around it
TEXT_COLUMNS = ("dataset", "model", "setting", "slice", "note", "missing", "part", "size")


def read_manifest(folder: Path) -> dict[str, Any]:
    return json.loads((folder / "manifest.json").read_text(encoding="utf-8"))


def parquet_bytes(table: pd.DataFrame) -> bytes:
    return table.to_parquet(index=False, compression="zstd")


def check_folder(folder: Path, others: Iterable[str]) -> None:
    """Refuse a folder in which the standard files, or the ``others``, would replace files that no run wrote."""
    names = ["manifest.json", BLOCKS, UNITS, WORK, *(f"{name}.csv" for name in TABLES), *others]
    for place in {(folder / name).parent for name in names}:
        nearest = next(path for path in (place, *place.absolute().parents) if os.path.lexists(path))
        if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
            raise InputError(f"results_dir cannot be {folder}: {nearest} is not a folder that can be written to.")
    foreign = [name for name in names if os.path.lexists(folder / name)]
    if foreign and not holds_a_run(folder):
        raise InputError(f"{folder} holds {min(foreign)}, which no run wrote. Choose another results_dir.")


def write_run(
    folder: Path, manifest: Mapping[str, Any], files: Mapping[str, bytes], refit: Callable[[], dict[str, bytes]]
) -> list[str]:
    """Write a run's files, and then its models, which ``refit`` may take long to make. Returns their names.

    An earlier run stays whole until this one can replace all of it. Meanwhile these results are in a folder inside.
    """
    record, is_first = {**manifest, **environment()}, not holds_a_run(folder)
    check_folder(folder, [*files, *(file for model in record["saved_models"] for file in model_files(model))])
    if record["saved_models"]:
        early = folder if is_first else folder / UNFINISHED
        _replace(early, record | {"saved_models": []}, files, [*files])
        print(f"The results are in {early}. The models to serve follow.", file=terminal(), flush=True)
    models = refit()
    _replace(folder, record, models if is_first and models else {**files, **models}, [*files, *models])
    if holds_a_run(folder / UNFINISHED):
        shutil.rmtree(folder / UNFINISHED)
    return sorted(["manifest.json", *files, *models])


def _replace(folder: Path, manifest: Mapping[str, Any], files: Mapping[str, bytes], kept: Collection[str]) -> None:
    """What an earlier run left, and is not ``kept``, would pass for this run's."""
    check_folder(folder, files)
    earlier = read_manifest(folder) if holds_a_run(folder) else None
    write_files(folder, {**files, "manifest.json": (json.dumps(manifest, indent=1) + "\n").encode()})
    if earlier:
        theirs = [*REPORTS, *(name for model in earlier.get("saved_models", []) for name in model_files(model))]
        for file in {folder / name for name in theirs if name not in kept} & {*folder.glob("*"), *folder.glob("*/*")}:
            file.unlink()


def read_csv(file: Path) -> pd.DataFrame:
    table = pd.read_csv(file, keep_default_na=False, na_values=[""], dtype=dict.fromkeys(TEXT_COLUMNS, str))
    return table.fillna(dict.fromkeys(TEXT_COLUMNS, ""))


def holds_a_run(folder: Path) -> bool:
    try:
        manifest = read_manifest(folder)
    except (OSError, ValueError):
        return False
    return isinstance(manifest, dict) and {"format", "chapter", "models"} <= manifest.keys()


def environment() -> dict[str, Any]:
    others = {name: version(name) for name in ("transformers", "reprolib")}
    return {"versions": {"python": platform.python_version(), **VERSIONS, **others}, "commit": current_commit()}


def current_commit() -> str | None:
    """The checkout's commit, marked if the package has changed since. An installed package has none."""
    root = Path(__file__).parents[2]
    if not (root / ".git").exists():
        return None
    try:
        commit, changes = (
            subprocess.run(["git", *command], cwd=root, capture_output=True, text=True, check=True).stdout.strip()
            for command in (["rev-parse", "HEAD"], ["status", "--porcelain", "reprolib"])
        )
    except (OSError, subprocess.CalledProcessError):
        return None
    return commit + ("-modified" if changes else "")
