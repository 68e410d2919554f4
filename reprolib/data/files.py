"""Opening files in a folder or zip, plain or compressed."""

import bz2
import gzip
import io
import lzma
import zipfile
import zlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any, Protocol

from reprolib.errors import InputError

Location = Path | zipfile.Path

MAX_LINE_BYTES = 16 * 2**20
MAX_TABLE_BYTES = 8 * 2**30  # of a file that is read whole
MAX_ARCHIVE_BYTES = 64 * 2**30
# Real tables shrink up to some 30 times, and a bomb 1,000 times or more. What unpacks to little is harmless.
MAX_EXPANSION, HARMLESS_BYTES = 200, 64 * 2**20
LONG_LINE = f"the line is longer than the limit of {MAX_LINE_BYTES >> 20} MiB"
DECOMPRESSORS: dict[str, Callable[[Any], Any]] = {
    ".gz": gzip.open,
    ".tgz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
}


class Named(Protocol):
    @property
    def name(self) -> str: ...


def is_container(path: Path) -> bool:
    return path.is_dir() or path.suffix.lower() == ".zip"


def open_folder(path: Path) -> Location:
    """The folder that holds the data: ``path``, a file's folder, or a zip's content without its wrapping folder."""
    if path.is_dir():
        return path
    if path.suffix.lower() != ".zip":
        return path.parent
    try:
        archive = zipfile.ZipFile(path)
    except zipfile.BadZipFile as error:
        raise InputError(f"{path.name} is not a whole zip archive.") from error
    check_archive(archive, path.name)
    root = zipfile.Path(archive)
    inside = [entry for entry in root.iterdir() if not entry.name.startswith(("__MACOSX", "."))]
    return inside[0] if len(inside) == 1 and inside[0].is_dir() else root


def check_archive(archive: zipfile.ZipFile, name: str) -> None:
    """By the sizes that it declares, past which zipfile reads nothing."""
    members = archive.infolist()
    if (unpacked := sum(member.file_size for member in members)) > MAX_ARCHIVE_BYTES:
        raise InputError(f"{name} unpacks to {unpacked >> 30} GiB; the limit is {MAX_ARCHIVE_BYTES >> 30} GiB.")
    for member in members:
        _check_expansion(name, member.compress_size, member.file_size)
        if member.flag_bits & 1:
            raise InputError(f"{name} has a password. Unpack it first.")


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
            yield io.BufferedReader(_Unpacking(decompress(raw), file), 2**20) if decompress else raw
    except (OSError, EOFError, NotImplementedError, zlib.error, lzma.LZMAError, zipfile.BadZipFile) as error:
        raise InputError(f"{file.name} is damaged or cannot be read: {error}") from error


def read_whole(file: Location, is_text: bool = True) -> bytes:
    content, open_line = io.BytesIO(), 0
    too_large = InputError(f"{file.name} is larger than the limit of {MAX_TABLE_BYTES >> 30} GiB for one table.")
    with open_binary(file) as stream:
        if _sizes(file)[1] > MAX_TABLE_BYTES:
            raise too_large
        while block := stream.read(2**20):
            content.write(block)
            line_end = max(block.rfind(b"\n"), block.rfind(b"\r"))
            open_line = open_line + len(block) if line_end < 0 else len(block) - line_end - 1
            if is_text and open_line > MAX_LINE_BYTES:
                number = content.getvalue().count(b"\n") + 1
                raise line_error(file, number, LONG_LINE)
            if content.tell() > MAX_TABLE_BYTES:
                raise too_large
    return content.getvalue()


def numbered_lines(file: Location) -> Iterator[tuple[int, str]]:
    """Stream the lines of a UTF-8 file that are not blank, numbered from 1."""
    with open_binary(file) as stream:
        for number, line in enumerate(iter(lambda: stream.readline(MAX_LINE_BYTES + 1), b""), 1):
            if len(line) > MAX_LINE_BYTES:
                raise line_error(file, number, LONG_LINE)
            try:
                text = line.decode("utf-8-sig").strip()
            except UnicodeDecodeError as error:
                raise line_error(file, number, "the line is not UTF-8 text; save the file as UTF-8") from error
            if text:
                yield number, text


def line_error(file: Named, number: int, cause: str) -> InputError:
    return InputError(f"{file.name}, line {number}: {cause}.")


class _Unpacking(io.RawIOBase):
    """A compressed stream does not declare its size, so it is counted as it is read."""

    def __init__(self, stream: Any, file: Location) -> None:
        self.stream, self.name, self.packed = stream, file.name, _sizes(file)[0]

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        count = self.stream.readinto(buffer)
        _check_expansion(self.name, self.packed, self.stream.tell())
        return count


def _sizes(file: Location) -> tuple[int, int]:
    """On disk, and once out of its zip."""
    if isinstance(file, Path):
        return (file.stat().st_size,) * 2
    member = file.root.getinfo(file.at)
    return member.compress_size, member.file_size


def _check_expansion(name: str, packed: int, unpacked: int) -> None:
    if unpacked > max(HARMLESS_BYTES, MAX_EXPANSION * packed):
        raise InputError(
            f"{name} unpacks to over {MAX_EXPANSION} times its size, which is the limit. If you trust it, unpack it "
            "yourself."
        )
