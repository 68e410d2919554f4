"""The Last.fm-1K file, and the user's own events."""

import codecs
import hashlib
import tarfile
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path, PurePosixPath
from typing import IO

import numpy as np
import pandas as pd
import pyarrow as pa
from pyarrow import compute

from reprolib.data.bad_rows import WRONG_WIDTH, BadRows
from reprolib.data.cells import unwrapped
from reprolib.data.files import MAX_LINE_BYTES, Location, find, line_error, open_binary, open_folder, plain_name
from reprolib.data.finding import main_table, only_table
from reprolib.data.interactions import described
from reprolib.data.numbers import parse_numbers
from reprolib.data.plays import PlaySet, play_set
from reprolib.data.reading import Reading
from reprolib.data.sheets import Sheet, is_parquet, is_workbook, tidy_cells
from reprolib.data.tables import Wanted, has_header, read_attributes, read_table
from reprolib.errors import InputError

ARCHIVE = "lastfm-dataset-1K.tar.gz"
DOWNLOAD = f"https://zenodo.org/records/6090214/files/{ARCHIVE}"
ARCHIVE_CHECKSUM = "md5:a79a6808f54f73354789a9fb02cb1e41"
FILE = "userid-timestamp-artid-artname-traid-traname.tsv"
FILE_MD5 = "64747b21563e3d2aa95751e0ddc46b68"  # from the archive's README
EVENTS = Wanted(["item_id"], ("timestamp", "user_id", "session_id", "position", "title", "artist"), is_log=True)
ONLY_USER = "all"  # the id of the one user of a file that names none
DATES = "A timestamp is a date such as 2024-01-31 14:00, or the time since 1970."
LAYOUT = f"A row of Last.fm has six fields between tabs: user, timestamp, artist id, artist, track id, title. {DATES}"
BLOCK_BYTES = 8 * 2**20


def read_plays(path: Path, reading: Reading | None = None) -> PlaySet:
    """``path`` is a folder, a zip, Last.fm's archive, or the file itself under any name."""
    reading = reading or Reading()
    reading.named = path
    file = main_table(path, "events") or find(open_folder(path), FILE, ARCHIVE.removesuffix(".gz")) or only_table(path)
    if file is None:
        raise InputError(f"{path.name} has no events.csv, {FILE} or {ARCHIVE}.")
    if not isinstance(file, Sheet) and _is_lastfm(file, reading):
        reading.files[file.name] = "UTF-8 in Last.fm's layout"
        return _read_lastfm(file)
    bad_rows = BadRows()
    expected = f"Each row needs a field for every column of the header. {DATES}"
    table = _with_artists(read_table(file, EVENTS, reading, bad_rows))
    if "session_id" in table and (blank := table["session_id"] == "").any():
        bad_rows.add("blank session_id", [] if blank.all() else table.index[blank])
        table = table.drop(columns="session_id") if blank.all() else table[~blank]
    if not {"timestamp", "session_id"} & {*table}:
        raise InputError(
            f"{file.name} has no column timestamp or session_id. Its other columns are "
            f"{', '.join(reading.unread.get(file.name, ['none']))}. Name one as in -p columns timestamp=NAME."
        )
    if {"session_id", "position"} <= {*table}:  # it takes the place of the file's order
        table = table.take(
            np.lexsort((parse_numbers(table["position"], file, "position"), pd.factorize(table["session_id"])[0]))
        )
    is_anonymous = "user_id" not in table and "session_id" in table
    if "user_id" not in table:
        table["user_id"] = table.get("session_id", ONLY_USER)
    data = play_set(file, table, bad_rows, expected, reading.dates)
    items, dropped = read_attributes(path, "item_id", reading, "items"), data.dropped + reading.dropped
    attributes = described(pd.Index(data.items["item_id"]), items, "item", "play", dropped, table)
    return replace(data, items=attributes, dropped=+dropped, is_anonymous=is_anonymous)


def _with_artists(table: pd.DataFrame) -> pd.DataFrame:
    """Where a track goes by its name and two artists share one, a track is its artist and its name."""
    if "artist" not in table or table.attrs["item_id"].endswith("id"):
        return table
    if not table[table["artist"] != ""].drop_duplicates(["item_id", "artist"])["item_id"].duplicated().any():
        return table
    return table.assign(
        item_id=_track_ids(table["artist"], table["item_id"]), title=table.get("title", table["item_id"])
    )


def _track_ids(artist: pd.Series, title: pd.Series) -> pd.Series:
    """A bar in an artist's name is doubled, so that no two tracks share an id."""
    return artist.str.replace("|", "||") + " | " + title


def _is_archive(file: Location) -> bool:
    return plain_name(file).lower().endswith(".tar") or file.suffix.lower() == ".tgz"


def _is_lastfm(file: Location, reading: Reading) -> bool:
    """Under another name, it is known by its tabs and by having no header of events."""
    if _is_archive(file) or plain_name(file).lower() == FILE:
        return True
    if reading.columns or is_workbook(file) or is_parquet(file) or plain_name(file).lower().startswith("events."):
        return False
    with open_binary(file) as stream:
        start = stream.read(4096).replace(b"\0", b"")
    layouts = [Wanted(("item_id", name)) for name in ("user_id", "timestamp", "session_id")]
    has_its_width = any(line.count(b"\t") == 5 for line in start.splitlines())
    return has_its_width and not any(has_header(start, wanted, file, reading) for wanted in layouts)


@contextmanager
def _open(file: Location) -> Iterator[IO[bytes]]:
    """Nothing of an archive is written to disk."""
    with open_binary(file) as stream:
        if not _is_archive(file):
            yield stream
            return
        try:
            with tarfile.open(fileobj=stream, mode="r|", bufsize=2**20) as archive:
                member = next((entry for entry in archive if PurePosixPath(entry.name).name == FILE), None)
                if not (member and member.isfile() and (content := archive.extractfile(member))):
                    raise InputError(f"{file.name} has no {FILE}.")
                yield content
        except tarfile.TarError as error:
            raise InputError(f"{file.name} is damaged or cannot be read: {error}") from error


def _read_lastfm(file: Location) -> PlaySet:
    """A track is its artist and title, since many have no MBID. Its id is ``artist | title``."""
    bad_rows, md5, tables, n_lines = BadRows(), hashlib.md5(usedforsecurity=False), [], 0
    with _open(file) as stream:
        while block := stream.read(BLOCK_BYTES) + stream.readline(MAX_LINE_BYTES + 1):
            md5.update(block)
            lines = block.removeprefix(codecs.BOM_UTF8).splitlines()
            if lines and len(lines[-1]) > MAX_LINE_BYTES:
                raise line_error(file, n_lines + len(lines), f"it is longer than {MAX_LINE_BYTES >> 20} MiB, the limit")
            tables.append(_rows(file, lines, n_lines + 1, bad_rows))
            n_lines += len(lines)
    if not tables:
        raise InputError(f"{file.name} has no plays.")
    data = play_set(file, pd.concat(tables), bad_rows, LAYOUT)
    names = compute.extract_regex(pa.array(data.items["item_id"]), r"^(?P<artist>(?:[^|]|\|\|)*) \| (?P<title>.*)$")
    artist, title = (compute.struct_field(names, part).to_pandas() for part in ("artist", "title"))
    items = data.items.assign(artist=artist.str.replace("||", "|"), title=title)
    return replace(data, items=items, lastfm_md5=md5.hexdigest())


def _rows(file: Location, lines: list[bytes], first_line: int, bad_rows: BadRows) -> pd.DataFrame:
    """A quote is an ordinary character here, and no name stands for a missing value."""
    try:
        text = pa.array(lines, pa.large_binary()).cast(pa.large_string())
    except pa.ArrowInvalid as error:
        raise InputError(f"{file.name} is not UTF-8 text, as Last.fm's file is; save it as UTF-8.") from error
    fields, numbers = compute.split_pattern(text, "\t", max_splits=5), first_line + np.arange(len(lines))
    has_text = compute.utf8_trim_whitespace(text).to_pandas().ne("").to_numpy()
    is_whole = has_text & (compute.list_value_length(fields).to_numpy() == 6)
    fields = fields.filter(is_whole)
    user, timestamp, artist, title = (
        pd.Series(pd.array(tidy_cells(compute.list_element(fields, column)), dtype="str"), numbers[is_whole])
        for column in (0, 1, 3, 5)
    )
    if user.str.startswith('"').all():  # saved again by a program that quotes every field
        user, timestamp, artist, title = map(unwrapped, (user, timestamp, artist, title))
    # Further fields have stayed in the title, unless they were empty.
    is_long, is_blank = title.str.contains("\t", regex=False), (user == "") | (artist == "") | (title == "")
    bad_rows.add(WRONG_WIDTH, np.union1d(numbers[has_text & ~is_whole], user.index[is_long]))
    bad_rows.add("blank user, artist or title", user.index[is_blank & ~is_long])
    item = _track_ids(artist, title)
    return pd.DataFrame({"user_id": user, "item_id": item, "timestamp": timestamp})[~is_long & ~is_blank]
