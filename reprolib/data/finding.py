"""Finding the user's tables in a folder, a zip or a workbook."""

from pathlib import Path
from typing import Any

from reprolib.data.files import Location, entries, find, is_container, open_folder, plain_name
from reprolib.data.headers import tidy
from reprolib.data.sheets import Sheet, is_workbook, sheets_of

Table = Location | Sheet

SUFFIXES = (".csv", ".tsv", ".parquet", ".xlsx", ".xlsm", ".txt", ".csv.zip", ".tsv.zip", ".pq", ".xls", ".ods")
MAIN_TABLES = ("ratings", "events", "adoptions", "orders", "items")


def find_table(path: Path, *names: str) -> Table | None:
    """The first of these tables: among the sheets of ``path``, in its folder, or in that folder's main workbook."""
    file = _find_file(path, *names)
    fallback = _find_file(path, *MAIN_TABLES) or only_table(path) if is_container(path) else None
    for workbook in filter(is_workbook, filter(None, [path if path.is_file() else None, file or fallback])):
        named = {tidy(sheet.title): sheet for sheet in sheets_of(workbook)}
        if sheet := next((named[name] for name in names if name in named), None):
            return sheet
    return file


def main_table(path: Path, *names: str) -> Table | None:
    """A chapter's one required table: the first of these names at ``path``, or ``path`` itself under any name."""
    if is_container(path):
        return find_table(path, *names)
    return next((sheet for sheet in sheets_of(path) if tidy(sheet.title) in names), path) if is_workbook(path) else path


def only_table(path: Path) -> Location | None:
    """The table of a folder or zip that holds just one, in one form or several."""
    files = [file for file in entries(open_folder(path)) if not file.name.startswith((".", "~$"))]
    tables = [file for file in files if plain_name(file).lower().endswith((*SUFFIXES, ".dat", ".inter"))]
    return tables[0] if len(set(map(_stem, tables))) == 1 else None


def twins(file: Location) -> list[Location]:
    """The files beside it that have its name in another format."""
    folder: Any = file.parent
    others = [other for other in entries(folder) if other.name != file.name and _stem(other) == _stem(file)]
    return [other for other in others if plain_name(other).lower().endswith(SUFFIXES)]


def _stem(file: Location) -> str:
    return plain_name(file).lower().removesuffix(".zip").rpartition(".")[0]


def _find_file(path: Path, *names: str) -> Location | None:
    file = find(open_folder(path), *(name + suffix for name in names for suffix in SUFFIXES))
    return only_table(file) if isinstance(file, Path) and file.suffix.lower() == ".zip" else file
