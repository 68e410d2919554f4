"""Official data sets, downloaded once. A download that breaks off goes on from where it was, also in a later run."""

import hashlib
import time
from http import HTTPStatus
from importlib.metadata import version
from pathlib import Path

import requests
from filelock import FileLock

from reprolib.errors import InputError
from reprolib.progress import progress
from reprolib.storage import cache_dir

PAUSES = (1, 2, 4, 8, 16)  # seconds before each new try. A try that gets further starts them again.
TIMEOUT, CHUNK = 60, 2**16
# Zenodo has refused the default agent of requests, and a range counts the bytes as they are stored.
HEADERS = {"User-Agent": f"reprolib/{version('reprolib')}", "Accept-Encoding": "identity"}
PASSING = (HTTPStatus.REQUEST_TIMEOUT, HTTPStatus.TOO_MANY_REQUESTS, *range(500, 600))


def download(url: str, folder: Path, checksum: str | None = None) -> Path:
    """Fetch ``url`` unless the folder has its file. ``checksum`` is as in `md5:...`, and a file that fails it goes."""
    file, stem = folder / url.rsplit("/", 1)[-1], _short_hash(url)
    try:
        with FileLock(cache_dir("unfinished") / f"{stem}.lock"):
            if not (file.exists() and _matches(file, checksum)):
                whole = _with_retries(url, stem)
                if not _matches(whole, checksum):
                    whole.unlink()
                    raise OSError(f"what came does not have the checksum {checksum}")
                folder.mkdir(parents=True, exist_ok=True)
                whole.replace(file)
    except OSError as error:
        raise InputError(
            f"Could not download {url}: {error}. Run this again to go on, or put a copy in {folder} yourself."
        ) from error
    return file


def _with_retries(url: str, stem: str) -> Path:
    pauses, most = iter(PAUSES), 0
    while True:
        try:
            return _fetch_rest(url, stem)
        except requests.RequestException as error:
            if (size := sum(part.stat().st_size for part in _parts(stem))) > most:
                pauses, most = iter(PAUSES), size
            is_final = error.response is not None and error.response.status_code not in PASSING
            if is_final or (pause := next(pauses, None)) is None:
                raise
            time.sleep(pause)


def _fetch_rest(url: str, stem: str) -> Path:
    with _get(url) as reply:
        size, edition = int(reply.headers.get("Content-Length", 0)), reply.headers.get("ETag")
        edition = edition or reply.headers.get("Last-Modified")
        # The name says which edition of the file this is the start of, so that two are never joined.
        part = cache_dir("unfinished") / f"{stem}-{_short_hash(f'{edition} {size}')}.part"
        for stale in set(_parts(stem)) - {part}:
            stale.unlink()
        if not (edition and part.exists() and 0 < (had := part.stat().st_size) < size):
            return _written(reply, part, 0, size)
    with _get(url, {"Range": f"bytes={had}-"}) as reply:
        return _written(reply, part, had if reply.status_code == HTTPStatus.PARTIAL_CONTENT else 0, size)


def _get(url: str, headers: dict[str, str] | None = None) -> requests.Response:
    reply = requests.get(url, headers=HEADERS | (headers or {}), stream=True, timeout=TIMEOUT)
    reply.raise_for_status()
    return reply


def _written(reply: requests.Response, part: Path, start: int, size: int) -> Path:
    name = reply.url.partition("?")[0].rsplit("/", 1)[-1]
    with (
        part.open("ab" if start else "wb") as stream,
        progress(None, f"Downloading {name}", initial=start, total=size, unit="B", unit_scale=True) as bar,
    ):
        for chunk in reply.iter_content(CHUNK):
            bar.update(stream.write(chunk))
    if part.stat().st_size < size:
        raise requests.ConnectionError("the reply was cut short")
    return part


def _parts(stem: str) -> list[Path]:
    return list(cache_dir("unfinished").glob(f"{stem}-*.part"))


def _matches(file: Path, checksum: str | None) -> bool:
    if checksum is None:
        return True
    algorithm, _, digest = checksum.partition(":")
    with file.open("rb") as stream:
        return hashlib.file_digest(stream, algorithm).hexdigest() == digest


def _short_hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:16]
