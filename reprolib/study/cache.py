"""Finished work, kept under a key of its inputs and code."""

import hashlib
import io
import json
import time
from collections.abc import Callable
from importlib.metadata import version
from typing import Any, NamedTuple

import pandas as pd

from reprolib.storage import cache_dir, write_files

NUMERICAL_PACKAGES = ("numpy", "optuna", "pandas", "scikit-learn", "scipy", "torch")
VERSIONS = {package: version(package) for package in NUMERICAL_PACKAGES}


class Finished(NamedTuple):
    table: pd.DataFrame
    seconds: float  # of CPU time that the work took when it was done


def key_name(key: Any) -> str:
    return hashlib.sha256(json.dumps([key, VERSIONS], sort_keys=True).encode()).hexdigest()


def cached(key: Any, compute: Callable[[], pd.DataFrame]) -> Finished:
    """Return the table stored under ``key``, any JSON value, computing it first if need be."""
    folder, name = cache_dir("runs"), f"{key_name(key)}.parquet"
    if not (folder / name).exists():
        start = time.process_time()
        table = compute()
        table.attrs["seconds"] = time.process_time() - start
        buffer = io.BytesIO()
        table.to_parquet(buffer)
        write_files(folder, {name: buffer.getvalue()})
    table = pd.read_parquet(folder / name)
    return Finished(table, table.attrs.pop("seconds"))
