"""The tables that the benchmarks write, a few rows at a time."""

from pathlib import Path

import pandas as pd
from filelock import FileLock

from reprolib.data.csv_output import csv_bytes
from reprolib.storage import cache_dir, write_files

RESULTS = Path(__file__).parents[1] / "book/results"


def replace_rows(name: str | Path, rows: pd.DataFrame, key: list[str]) -> None:
    """Put these rows in the place of those with their ``key``, or else at the end. Two scripts may do so at once."""
    file = RESULTS / name
    with FileLock(cache_dir() / "tables.lock"):
        table = pd.concat([pd.read_csv(file), rows], ignore_index=True) if file.exists() else rows
        order = table.groupby(key, sort=False).ngroup()
        table = table.iloc[order.argsort(kind="stable")].drop_duplicates(key, keep="last")
        write_files(file.parent, {file.name: csv_bytes(table)})
    print(rows.to_string(index=False), flush=True)
