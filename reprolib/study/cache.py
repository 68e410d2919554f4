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


def sealed(content: bytes) -> bytes:
    """An entry: the content, after a hash by which damage shows."""
    return hashlib.sha256(content).digest() + content


def unsealed(entry: bytes) -> bytes:
    return entry[hashlib.sha256().digest_size :]


def read_entry(file: Path) -> bytes | None:
    """None if it is missing or damaged, and so has to be computed."""
    entry = file.read_bytes() if file.exists() else b""
    return entry if sealed(unsealed(entry)) == entry else None


def cached(key: Any, compute: Callable[[], pd.DataFrame]) -> Finished:
    """Return the table stored under ``key``, any JSON value, computing it first if need be."""
    shelf, name = _SHELF.get() or Shelf(cache_dir("runs")), f"{key_name(key)}.entry"
    if shelf.folder and (stored := read_entry(shelf.folder / name)):
        shelf.entries[name] = stored
    elif name not in shelf.entries:
        if not shelf.may_compute:
            raise NotCachedError
        start = time.process_time()
        table = compute()
        table.attrs["seconds"] = time.process_time() - start
        shelf.entries[name] = sealed(table.to_parquet())
        if shelf.folder:
            write_files(shelf.folder, {name: shelf.entries[name]})
    table = pd.read_parquet(io.BytesIO(unsealed(shelf.entries[name])))
    return Finished(table, table.attrs.pop("seconds"))
