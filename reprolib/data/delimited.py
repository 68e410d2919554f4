"""The rows of CSV and TSV files."""

import csv
import io
import math
import unicodedata
from collections.abc import Iterator
from itertools import islice

import charset_normalizer

from reprolib.data.files import Location, line_error, read_whole
from reprolib.data.sheets import Row
from reprolib.errors import InputError

DELIMITERS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars"}
ENCODINGS = {"utf_8": "UTF-8", "utf_16": "UTF-16", "cp1252": "Windows-1252"}
ODDEST = 0.5  # nearly any bytes decode as Windows-1252, so odder text than this is taken for another encoding
LONGEST_HEADER = 100_000  # characters


def read_text(file: Location, encoding: str) -> tuple[bytes, str]:
    """The content as UTF-8, which takes the least memory, and the encoding that it was read in."""
    if encoding == "auto":
        # In our order: left to choose by how odd the text looks, it can take valid UTF-8 for Windows-1252.
        matches = charset_normalizer.from_bytes(read_whole(file), cp_isolation=list(ENCODINGS), threshold=math.inf)
        match = min(matches, key=lambda found: list(ENCODINGS).index(found.encoding), default=None)
        if match is None or (match.encoding == "cp1252" and match.chaos > ODDEST):
            raise InputError(
                f"{file.name} is not text in UTF-8, UTF-16 or Windows-1252. Name its own, as in -p encoding cp1251."
            )
        text, encoding = str(match), ENCODINGS[match.encoding]
        del match, matches  # they hold the bytes
    else:
        try:
            text = read_whole(file).decode(encoding).removeprefix("\ufeff")
        except UnicodeError as error:
            raise InputError(f"{file.name} is not text in {encoding}: {error}.") from error
    return unicodedata.normalize("NFC", text).encode(), encoding


def possible_headers(text: bytes, count: int) -> Iterator[tuple[str, Row]]:
    """Each of the first lines, split by each delimiter."""
    for number, line in enumerate(islice(_lines(text), count), 1):
        for delimiter in DELIMITERS:
            yield (
                delimiter,
                (number, next(csv.reader([line[:LONGEST_HEADER]], delimiter=delimiter, skipinitialspace=True))),
            )


def text_rows(file: Location, text: bytes, delimiter: str, skipped: int) -> Iterator[Row]:
    # In a TSV file a quote is an ordinary character, unless a spreadsheet has wrapped a whole cell in them.
    quote = None if delimiter == "\t" else '"'
    lines, number = islice(_lines(text), skipped, None), skipped + 1
    reader = csv.reader(lines, delimiter=delimiter, quotechar=quote, skipinitialspace=True, strict=True)
    try:
        for fields in reader:
            yield number, fields
            number = skipped + reader.line_num + 1
    except csv.Error as error:
        cause = f"a quote is misplaced or never closed, or a cell is too long ({error})"
        raise line_error(file, number, cause) from error


def _lines(text: bytes) -> Iterator[str]:
    return io.TextIOWrapper(io.BytesIO(text), encoding="utf-8", errors="replace")
