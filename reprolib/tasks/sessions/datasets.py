"""From the ``data`` parameter to a set of plays."""

from pathlib import Path

from reprolib.data import lastfm
from reprolib.data.downloads import download
from reprolib.data.files import name_of
from reprolib.data.plays import PlaySet
from reprolib.storage import cache_dir
from reprolib.study.dataset import Dataset, existing_path, under_data_root
from reprolib.tasks.sessions import demo
from reprolib.tasks.sessions.parameters import SessionParameters

PUBLISHED_SUBSET = "1253b9b1a3deba5a"  # the start of its digest


def load(parameters: SessionParameters) -> Dataset[PlaySet]:
    data, reading = parameters.asked_data, parameters.reading()
    if data == "auto":
        data = _paper_data()
    if data == "demo":
        folder = cache_dir("demo", f"word2vec-{parameters.seed}")
        demo.write(folder, parameters.seed)
        return Dataset("demo", "synthetic", data, lastfm.read_plays(folder))
    if data == "lastfm":
        path = download(lastfm.DOWNLOAD, _downloads(), lastfm.ARCHIVE_CHECKSUM)
    else:
        path = existing_path(data, ["lastfm"])
    plays = lastfm.read_plays(path, reading)
    if plays.lastfm_md5 == lastfm.FILE_MD5:
        return Dataset("lastfm-1k", "original", data, plays, reading)
    if plays.digest.startswith(PUBLISHED_SUBSET):
        return Dataset("lastfm", "subset", data, plays, reading)
    return Dataset(name_of(path, "events", Path(lastfm.FILE).stem), "own", data, plays, reading)


def _paper_data() -> str:
    if found := under_data_root(lastfm.ARCHIVE, "lastfm-dataset-1K", "lastfm"):
        return found
    return "lastfm" if (_downloads() / lastfm.ARCHIVE).exists() else "demo"


def _downloads() -> Path:
    return cache_dir("downloads", "lastfm")
