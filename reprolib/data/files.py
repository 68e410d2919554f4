"""Opening files in a folder or zip, plain or compressed."""

import bz2
import gzip
import lzma
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from reprolib.errors import InputError

Location = Path | zipfile.Path

MAX_LINE_BYTES = 16 * 2**20
DECOMPRESSORS: dict[str, Callable[[Any], Any]] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open}


def open_folder(path: Path) -> Location:
    """The folder that holds the data: ``path``, a file's folder, or a zip's content without its wrapping folder."""
    if path.is_dir():
        return path
    if path.suffix.lower() != ".zip":
        return path.parent
    try:
        root = zipfile.Path(path)
    except zipfile.BadZipFile as error:
        raise InputError(f"{path.name} is not a whole zip archive.") from error
    inside = [entry for entry in root.iterdir() if not entry.name.startswith(("__MACOSX", "."))]
    return inside[0] if len(inside) == 1 and inside[0].is_dir() else root


def plain_name(file: Location) -> str:
    """The file's name without a compression suffix."""
    return file.stem if file.suffix.lower() in DECOMPRESSORS else file.name


def name_of(path: Path, *usual_names: str) -> str:
    """What to call the data at ``path``. A file with one of the usual names goes by its folder's."""
    stem = path.resolve().name if path.is_dir() else path.name.split(".")[0]
    return (path.resolve().parent.name if path.is_file() and stem.lower() in usual_names else stem) or usual_names[0]


def entries(folder: Location) -> list[Location]:
    found: list[Location] = list(folder.iterdir())
    return sorted(found, key=str)


def find(folder: Location, *names: str) -> Location | None:
    """The first of ``names`` that the folder holds, in any letter case, compressed or not."""
    present = {plain_name(entry).lower(): entry for entry in reversed(entries(folder))}
    return next((present[name.lower()] for name in names if name.lower() in present), None)


def find_required(folder: Location, name: str) -> Location:
    if (found := find(folder, name)) is None:
        raise InputError(f"{folder.name} has no {name}.")
    return found


@contextmanager
def open_binary(file: Location) -> Iterator[IO[bytes]]:
    try:
        with file.open("rb") as raw:
            decompress = DECOMPRESSORS.get(file.suffix.lower())
            yield decompress(raw) if decompress else raw
    except (OSError, EOFError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
        raise InputError(f"{file.name} is damaged or cannot be read: {error}") from error


def numbered_lines(file: Location) -> Iterator[tuple[int, str]]:
    """Stream the lines of a UTF-8 file that are not blank, numbered from 1."""
    with open_binary(file) as stream:
        for number, line in enumerate(iter(lambda: stream.readline(MAX_LINE_BYTES + 1), b""), 1):
            if len(line) > MAX_LINE_BYTES:
                raise line_error(file, number, f"the line is longer than the limit of {MAX_LINE_BYTES >> 20} MiB")
            try:
                text = line.decode("utf-8-sig").strip()
            except UnicodeDecodeError as error:
                raise line_error(file, number, "the line is not UTF-8 text; save the file as UTF-8") from error
            if text:
                yield number, text


def line_error(file: Location, number: int, cause: str) -> InputError:
    return InputError(f"{file.name}, line {number}: {cause}.")
