"""Where the cache lives, and writing files whole or not at all."""

import os
import tempfile
from collections.abc import Mapping
from pathlib import Path

import pooch


def cache_dir(*parts: str) -> Path:
    """A folder of the cache, which ``REPROLIB_CACHE`` moves."""
    folder = Path(os.environ.get("REPROLIB_CACHE") or pooch.os_cache("reprolib")).expanduser().joinpath(*parts)
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def write_files(folder: Path, contents: Mapping[str, bytes]) -> None:
    """Put the files in place, in the order given, only once all of them are safely on disk."""
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder, prefix=".partial-") as staging:
        for name, content in contents.items():
            with Path(staging, name).open("wb") as file:
                file.write(content)
                file.flush()
                os.fsync(file.fileno())
        for name in contents:
            Path(staging, name).replace(folder / name)
