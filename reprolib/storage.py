"""Where the cache lives, and writing files whole or not at all."""

import os
import tempfile
from collections.abc import Mapping
from pathlib import Path

import platformdirs

from reprolib.errors import InputError

MODELS_FOLDER = "models"  # of a run's results


def model_files(model: str) -> tuple[str, str]:
    """A saved model's weights and record, by their paths in a results folder."""
    return f"{MODELS_FOLDER}/{model}.safetensors", f"{MODELS_FOLDER}/{model}.json"


def user_path(text: str | Path) -> Path:
    """Unlike Path.expanduser, this takes ~draft.csv for a file's name where there is no such user."""
    return Path(os.path.expanduser(text))  # noqa: PTH111


def cache_dir(*parts: str) -> Path:
    """A folder of the cache, which ``REPROLIB_CACHE`` moves."""
    folder = user_path(os.environ.get("REPROLIB_CACHE") or platformdirs.user_cache_dir("reprolib")).joinpath(*parts)
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def write_files(folder: Path, contents: Mapping[str, bytes]) -> None:
    """Put the files in place, in the order given, only once all of them are safely on disk."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder, prefix=".partial-") as staging:
            for number, content in enumerate(contents.values()):
                with Path(staging, str(number)).open("wb") as file:
                    file.write(content)
                    file.flush()
                    os.fsync(file.fileno())
            for number, name in enumerate(contents):
                (folder / name).parent.mkdir(exist_ok=True)
                Path(staging, str(number)).replace(folder / name)
    except OSError as error:
        raise InputError(f"Could not write to {folder}: {error.strerror or error}.") from error
