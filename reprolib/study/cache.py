"""Finished work, kept under a key of its inputs and code."""

import hashlib
import io
import json
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from reprolib.storage import cache_dir, write_files

NUMERICAL_PACKAGES = ("gensim", "implicit", "numpy", "optuna", "pandas", "scikit-learn", "scipy", "torch")
VERSIONS = {package: version(package) for package in NUMERICAL_PACKAGES}


class Finished(NamedTuple):
    table: pd.DataFrame
    seconds: float  # of CPU time that the work took when it was done


class NotCachedError(Exception):
    pass


@dataclass
class Shelf:
    """Where one task finds its entries and puts new ones."""

    folder: Path | None  # None on another machine
    entries: dict[str, bytes] = field(default_factory=dict)  # those that it has used so far
    may_compute: bool = True


_SHELF: ContextVar[Shelf | None] = ContextVar("shelf", default=None)


@contextmanager
def using(shelf: Shelf) -> Iterator[None]:
    token = _SHELF.set(shelf)
    try:
        yield
    finally:
        _SHELF.reset(token)


def key_name(key: Any) -> str:
    return hashlib.sha256(json.dumps([key, VERSIONS], sort_keys=True).encode()).hexdigest()


def cached(key: Any, compute: Callable[[], pd.DataFrame]) -> Finished:
    """Return the table stored under ``key``, any JSON value, computing it first if need be."""
    shelf, name = _SHELF.get() or Shelf(cache_dir("runs")), f"{key_name(key)}.parquet"
    if shelf.folder and (shelf.folder / name).exists():
        shelf.entries[name] = (shelf.folder / name).read_bytes()
    elif name not in shelf.entries:
        if not shelf.may_compute:
            raise NotCachedError
        start = time.process_time()
        table = compute()
        table.attrs["seconds"] = time.process_time() - start
        shelf.entries[name] = table.to_parquet()
        if shelf.folder:
            write_files(shelf.folder, {name: shelf.entries[name]})
    table = pd.read_parquet(io.BytesIO(shelf.entries[name]))
    return Finished(table, table.attrs.pop("seconds"))
