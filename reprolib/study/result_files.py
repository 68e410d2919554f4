"""Writing and reading a run's folder of result files."""

import hashlib
import io
import json
import os
import platform
import subprocess
from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from reprolib.errors import InputError
from reprolib.models.state import SUFFIXES
from reprolib.storage import MODELS_FOLDER, write_files
from reprolib.study.cache import VERSIONS
from reprolib.study.csv_output import csv_bytes
from reprolib.study.results import Results, Run

FORMAT = 1
STANDARD_FILES = ("manifest.json", "metrics.csv", "intervals.csv", "trials.csv", "curves.csv", "units.parquet")
VERIFICATION = "verification.json"
TEXT_COLUMNS = ("dataset", "setting", "slice", "note", "missing")


def check_folder(folder: Path, others: Iterable[str]) -> None:
    """Refuse a folder in which the standard files, or the ``others``, would replace files that no run wrote."""
    names = [*STANDARD_FILES, *others]
    for place in {(folder / name).parent for name in names}:
        nearest = next(path for path in (place, *place.absolute().parents) if os.path.lexists(path))
        if not (nearest.is_dir() and os.access(nearest, os.W_OK)):
            raise InputError(f"results_dir cannot be {folder}: {nearest} is not a folder that can be written to.")
    foreign = [name for name in names if os.path.lexists(folder / name)]
    if foreign and not holds_a_run(folder):
        raise InputError(f"{folder} holds {min(foreign)}, which no run wrote. Choose another results_dir.")


def write_run(
    folder: Path,
    results: Results,
    manifest: Mapping[str, Any],
    tables: Mapping[str, pd.DataFrame],
    unit_ids: pd.Series,
    models: Mapping[str, bytes],
) -> list[str]:
    """Write the files that every chapter has, its own ``tables`` and its ``models``. Returns their names."""
    standard = {"metrics": results.metrics(), "intervals": results.intervals(), **_tuning_tables(results)}
    named = {name: table.assign(dataset=manifest["dataset"])[["dataset", *table]] for name, table in standard.items()}
    record = {"format": FORMAT, **manifest, "models": _models(results), **environment()}
    files = {"manifest.json": (json.dumps(record, indent=1) + "\n").encode()}
    files |= {f"{name}.csv": csv_bytes(table) for name, table in {**named, **tables}.items()}
    files["units.parquet"] = _units(results, unit_ids)
    files |= models
    check_folder(folder, files)
    earlier = SavedRun(folder).manifest.get("saved_models", []) if holds_a_run(folder) else []
    write_files(folder, files)
    stale = {f"{model}{suffix}" for model in earlier if model not in manifest["saved_models"] for suffix in SUFFIXES}
    for file in (folder / MODELS_FOLDER).glob("*"):
        if file.name in stale:  # or it would pass for this run's
            file.unlink()
    return sorted(files)


def read_csv(file: Path) -> pd.DataFrame:
    table = pd.read_csv(file, keep_default_na=False, na_values=[""], dtype=dict.fromkeys(TEXT_COLUMNS, str))
    return table.fillna(dict.fromkeys(TEXT_COLUMNS, ""))


@dataclass(frozen=True)
class SavedRun:
    folder: Path

    @property
    def manifest(self) -> dict[str, Any]:
        return json.loads((self.folder / "manifest.json").read_text(encoding="utf-8"))

    @property
    def models(self) -> pd.DataFrame:
        """The manifest's record of each model. Format 1 may leave out a blank `setting`."""
        return pd.DataFrame({"setting": ""} | record for record in self.manifest["models"])

    @property
    def digest(self) -> str:
        """Of its settings, figures and verdicts, whatever a checkout has done to the line ends."""
        names = ("manifest.json", "metrics.csv", "intervals.csv", "comparisons.csv", "claims.csv")
        texts = ((self.folder / name).read_text(encoding="utf-8") for name in names)
        return hashlib.sha256("".join(texts).encode()).hexdigest()

    @property
    def verification(self) -> dict[str, Any] | None:
        """What ``--verify --record`` found, unless the run has been rewritten since."""
        file = self.folder / VERIFICATION
        record = json.loads(file.read_text(encoding="utf-8")) if file.exists() else None
        return record if record and record["of"] == self.digest else None

    def table(self, name: str) -> pd.DataFrame:
        return read_csv(self.folder / f"{name}.csv")


def saved_runs(folder: Path) -> dict[str, SavedRun]:
    """The runs in a chapter's results folder, by name."""
    return {file.parent.name: SavedRun(file.parent) for file in sorted(folder.glob("*/manifest.json"))}


def holds_a_run(folder: Path) -> bool:
    try:
        manifest = SavedRun(folder).manifest
    except (OSError, ValueError):
        return False
    return isinstance(manifest, dict) and {"format", "chapter", "models"} <= manifest.keys()


def _tuning_tables(results: Results) -> dict[str, pd.DataFrame]:
    def stacked(tables: dict[Any, pd.DataFrame]) -> pd.DataFrame:
        return pd.concat(tables, names=[*Run._fields, None]).reset_index(level=Run._fields)

    trials = stacked({run: tuned.trials for run, tuned in results.tuning.items()})
    curves = stacked({run: tuned.curve for run, tuned in results.tuning.items()})
    return {"trials": trials.assign(settings=trials["settings"].map(json.dumps)), "curves": curves}


def _models(results: Results) -> list[dict[str, Any]]:
    records = []
    for run, settings in results.settings.items():
        tuned = results.tuning.get(run)
        costs = {
            "trials": len(tuned.trials) if tuned else 0,
            "tuning_seconds": round(tuned.seconds, 1) if tuned else 0,
            "seconds_per_repeat": round(float(np.mean(list(results.seconds[run].values()))), 1),
        }
        records.append(run._asdict() | {"settings": settings} | costs)
    return records


def _units(results: Results, unit_ids: pd.Series) -> bytes:
    labels, tables = zip(*results.unit_tables(), strict=True)
    rows = np.repeat(np.arange(len(tables)), [len(table) for table in tables])
    described = pd.DataFrame(labels).astype("category").astype({"repeat": "int16"}).take(rows).reset_index(drop=True)
    units = pd.concat(tables, ignore_index=True)
    units["unit"] = pd.Categorical(unit_ids).take(units["unit"].to_numpy())
    buffer = io.BytesIO()
    pd.concat([described, units], axis=1).to_parquet(buffer, index=False)
    return buffer.getvalue()


def environment() -> dict[str, Any]:
    versions = {"python": platform.python_version(), **VERSIONS}
    return {
        "versions": versions | {name: version(name) for name in ("gensim", "implicit", "transformers", "reprolib")},
        "commit": _commit(),
    }


def _commit() -> str | None:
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
