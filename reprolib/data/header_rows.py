"""Which row of a file is its header, and what to say if none is."""

import textwrap
from collections.abc import Iterable
from itertools import chain, islice, zip_longest
from typing import NamedTuple

from reprolib.data import headers, sheets
from reprolib.data.files import Named, line_error
from reprolib.data.finding import Table
from reprolib.data.headers import Wanted
from reprolib.data.reading import Reading
from reprolib.data.sheets import Row, Sheet
from reprolib.errors import InputError

HEADER_SEARCH_ROWS = 20


class LayoutError(InputError):
    """The file is not the table that was looked for."""


class Header(NamedTuple):
    line: int
    written: list[str]
    names: list[str]  # ours
    delimiter: str
    fields: list[str]  # as they stand, with the unnamed columns at the end


def find_header(file: Named, rows: Iterable[tuple[str, Row]], wanted: Wanted, reading: Reading) -> Header | None:
    """A title can pass for one, so of the rows with the required names, take the most exact, widest and first."""
    found: list[tuple[tuple[bool, bool, int], Header | InputError]] = []
    for delimiter, (line, fields) in rows:
        written, given = headers.written_names(fields), reading.columns
        # pandas numbers its columns from 0, and then those numbers are their names.
        if not wanted.is_keyed and written[:2] != ["0", "1"] and any(name.isdigit() for name in chain(*given.values())):
            if line > 1:
                break
            places = [str(place) for place in range(1, len(fields) + 1)]
            if any(map(headers.is_known, written)):
                written = [name or place for name, place in zip_longest(written, places)]
            else:
                written, line = places, 0
            at = dict(zip(places, written, strict=True))
            given = {ours: [at.get(name, name) for name in names] for ours, names in given.items()}
        merit = delimiter != " ", headers.is_exact(written, wanted.required, given), len(written)
        try:
            names = headers.our_names(written, wanted, given)
        except InputError as error:
            found.append((merit, line_error(file, line, str(error))))
        else:
            if set(wanted.required) <= set(names) and (len(names) > 1 or not wanted.is_log):
                found.append((merit, Header(line, written, names, delimiter, fields if line else written)))
    best = max(found, key=lambda candidate: candidate[0])[1] if found else None
    if isinstance(best, InputError):
        raise best
    return best


def no_header(
    file: Named, wanted: Wanted, reading: Reading, rows: Iterable[tuple[str, Row]], remark: str = ""
) -> InputError:
    """The error for a file with no header of the wanted columns. It describes the row that is most like one."""
    candidates = [headers.written_names(fields) for delimiter, (_, fields) in rows if delimiter != " " and any(fields)]
    if not candidates:
        return LayoutError(f"{file.name} needs a header with {', '.join(wanted.required)}, but it is empty.")
    written = max(candidates, key=lambda names: (sum(map(headers.is_known, names)), len(names)))
    shown = textwrap.shorten(", ".join(written), 300)
    if not any(map(headers.is_known, written)) and any(name[:1].isdigit() for name in written):
        names = [*wanted.required, *wanted.optional][: len(written)][:3]
        places = ",".join(f"{name}={place}" for place, name in enumerate(names, 1))
        remedy = "Add one" if wanted.is_keyed else f"Add one, or give the positions, as in -p columns {places}"
        return LayoutError(f"{file.name} has no header: it starts with {shown}. {remedy}.")
    missing = [name for name in wanted.required if name not in headers.our_names(written, wanted, reading.columns)]
    missing = missing or ["timestamp"]
    return LayoutError(
        f"{file.name} has no column {' or '.join(missing)}. Its columns are {shown}{remark}. Name the right one as in "
        f"-p columns {missing[0]}=NAME."
    )


def find_sheet(file: Table, wanted: Wanted, reading: Reading) -> tuple[Sheet, Header]:
    found, starts = [], []
    for sheet in [file] if isinstance(file, Sheet) else sheets.sheets_of(file):
        rows = list(islice(sheets.sheet_rows(sheet), HEADER_SEARCH_ROWS))
        starts += [("", row) for row in rows]
        if header := find_header(sheet, (("", row) for row in rows), wanted, reading):
            found.append((sheet, header))
    if not found:
        raise no_header(file, wanted, reading, starts)
    if len(found) > 1:
        titles = " and ".join(sheet.title for sheet, _ in found[:2])
        raise InputError(
            f"{file.name}: the sheets {titles} both have the columns {', '.join(wanted.required)}. Join them, or name "
            "the one to read after its table, such as ratings or items."
        )
    return found[0]
