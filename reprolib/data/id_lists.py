"""A file that lists item ids."""

import csv
from pathlib import Path

from reprolib.data.delimited import read_text
from reprolib.data.header_rows import LayoutError
from reprolib.data.reading import Reading
from reprolib.data.tables import Wanted, read_table
from reprolib.errors import InputError


def read_ids(file: Path) -> list[str]:
    """A table with a column of item ids, or one id on each line."""
    if not file.is_file():
        raise InputError(f"There is no file at {file}. Give one that has an item's id on each line.")
    try:
        return read_table(file, Wanted(["item_id"]), Reading(decimal="point", named=file))["item_id"].tolist()
    except LayoutError:
        if file.suffix.lower() in (".xlsx", ".parquet"):
            raise
    lines = filter(None, map(str.strip, read_text(file, "auto")[0].decode().splitlines()))
    return [next(csv.reader([line]))[0] if line.startswith('"') else line for line in lines]
