"""From the ``data`` parameter to a set of plays."""

from pathlib import Path

import numpy as np

from reprolib.data import lastfm
from reprolib.data.downloads import download
from reprolib.data.files import name_of
from reprolib.data.plays import PlaySet
from reprolib.seeds import generator
from reprolib.storage import cache_dir
from reprolib.study.dataset import Dataset
from reprolib.study.parameters import Parameters, existing_path, under_data_root
from reprolib.word2vec import demo

PUBLISHED_SUBSET = "1253b9b1a3deba5a"  # the start of its digest


def load(parameters: Parameters) -> Dataset[PlaySet]:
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


def whole_listeners(data: PlaySet, max_plays: int | None, seed: int) -> PlaySet:
    """Random listeners, each with all their plays, up to the limit; one at least."""
    if not max_plays or len(data.plays) <= max_plays or len(data.users) == 1:
        return data
    order = generator(seed, "subset").permutation(len(data.users))
    fits = np.bincount(data.plays["user"])[order].cumsum() <= max_plays
    return data.of_users(order[: max(fits.sum(), 1)])


def _paper_data() -> str:
    if found := under_data_root(lastfm.ARCHIVE, "lastfm-dataset-1K", "lastfm"):
        return found
    return "lastfm" if (_downloads() / lastfm.ARCHIVE).exists() else "demo"


def _downloads() -> Path:
    return cache_dir("downloads", "lastfm")
