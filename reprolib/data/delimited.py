"""The rows of CSV and TSV files."""

import codecs
import csv
import io
import math
import re
import unicodedata
from collections.abc import Iterator
from itertools import islice

import charset_normalizer

from reprolib.data.files import Location, line_error, read_whole
from reprolib.data.sheets import Row

DELIMITERS = {",": "commas", ";": "semicolons", "\t": "tabs", "|": "bars", " ": "spaces"}
ENCODINGS = {"utf_8": "UTF-8", "utf_16": "UTF-16", "cp1252": "Windows-1252"}
ODDEST = 0.5  # nearly any bytes decode as Windows-1252, so odder text than this is taken for another encoding
# A word with no ASCII, or with a sign such as ³ or ¿ where another code page has a letter.
NOT_WESTERN = rb"[\x80-\xff]{4}|[\xa3\xa5\xaf\xb3\xb9\xbe][a-z\xe0-\xff]|[a-z][\xb9\xbf\x9f]"
SAMPLED_CELLS = 200
NAME_IT = "Correct the line, or name the file's encoding, as in -p encoding cp1251 or -p encoding gbk"
LONGEST_HEADER = 100_000  # characters


def read_text(file: Location, encoding: str) -> tuple[bytes, str]:
    """The content as UTF-8, which takes the least memory, and the encoding that it was read in.

    A given ``encoding`` is for the tables that are not UTF-8, since a folder may have both kinds.
    """
    content = read_whole(file)
    cells, line = _telling_cells(content)
    sample = b" ".join(cells)
    # In our order: left to choose by how odd the text looks, it can take valid UTF-8 for Windows-1252.
    matches = charset_normalizer.from_bytes(sample, cp_isolation=list(ENCODINGS), threshold=math.inf)
    fits = {match.encoding: match.chaos for match in matches}
    if encoding == "auto" or (sample and "utf_8" in fits):
        encoding = next((name for name in ENCODINGS if name in fits), "cp1252")
        is_other = 2 * sum(bool(re.search(NOT_WESTERN, cell)) or _is_utf8(cell) for cell in cells) >= len(cells)
        if encoding == "cp1252" and (is_other or fits.get(encoding, math.inf) > ODDEST):
            raise line_error(file, line, f"it is not text in UTF-8, UTF-16 or Windows-1252. {NAME_IT}")
    try:
        text = content.decode(encoding)
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
        raise line_error(file, line, f"it is not text in {ENCODINGS.get(encoding, encoding)}. {NAME_IT}") from error
    del content
    # Files that were joined end to end have a byte order mark each.
    return unicodedata.normalize("NFC", text.replace("\ufeff", "")).encode(), ENCODINGS.get(encoding, encoding)


def _telling_cells(content: bytes) -> tuple[list[bytes], int]:
    """A sample of the cells that are not ASCII, and the line of the first of them that is not UTF-8."""
    if content.startswith((codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE)):
        return [content[:2]], 1
    found = [] if content.isascii() else list(islice(re.finditer(rb"[\x80-\xff][^,;\t\r\n]*", content), SAMPLED_CELLS))
    cells = [re.split(rb"[,;\t\r\n]", content[max(cell.start() - 40, 0) : cell.end()])[-1] for cell in found]
    odd = (cell.start() for cell in found if not _is_utf8(cell[0]))
    return cells, content.count(b"\n", 0, next(odd, 0)) + 1


def _is_utf8(cell: bytes) -> bool:
    return "\ufffd" not in cell.decode(errors="replace")


def possible_headers(text: bytes, count: int) -> Iterator[tuple[str, Row]]:
    """Each of the first lines, split by each delimiter."""
    for number, line in enumerate(islice(_lines(text), count), 1):
        for delimiter in [mark for mark in DELIMITERS if mark != " " or not re.search(r"[,;\t|]", line)]:
            yield (
                delimiter,
                (number, next(csv.reader([line[:LONGEST_HEADER]], delimiter=delimiter, skipinitialspace=True))),
            )


def text_rows(file: Location, text: bytes, delimiter: str, skipped: int) -> Iterator[Row]:
    if re.search(rb'\\"[^",;|\r\n]', text) and delimiter != "\t":  # as MySQL writes a quote inside a cell
        text = text.replace(b'\\"', b'""')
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
