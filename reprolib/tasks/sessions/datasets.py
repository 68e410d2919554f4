"""From the ``data`` parameter to a set of plays."""

from pathlib import Path

import numpy as np

from reprolib.data import lastfm
from reprolib.data.downloads import download
from reprolib.data.files import name_of
from reprolib.data.plays import PlaySet
from reprolib.storage import cache_dir
from reprolib.study.dataset import Dataset, existing_path, under_data_root, whole_users
from reprolib.tasks.sessions import demo
from reprolib.tasks.sessions.parameters import SessionParameters

# The sets of the study, by the start of their digest.
KNOWN = {"1253b9b1a3deba5a": ("lastfm", "subset"), "494addd258002089": ("radio-playlists", "stand-in")}

PROTOCOL_NEEDS = {"paper": "", "strict": "sessions on each side of two cuts in time"}
PERIODS = 8  # a sample has at least the latest eighth of its listeners' plays


def ruled_out(data: PlaySet) -> dict[str, str]:
    """The protocols that its columns do not allow, each with the reason."""
    return {} if data.is_timed else {"strict": "the data lacks timestamps"}


def sample(data: PlaySet, limit: int | None, seed: int) -> PlaySet:
    """The latest period, for everyone. A few whole listeners would say little of the others.

    One who would fill the sample alone keeps only their latest plays. Of a very large log, listeners are drawn first.
    """
    user, time = (data.plays[name].to_numpy() for name in ("user", "time"))
    if not limit or len(user) <= limit:
        return data
    sizes = np.bincount(user)
    is_heavy = sizes > limit / 2
    room = max(limit - sizes[~is_heavy].sum(), limit // 10) // max(is_heavy.sum(), 1)
    allowed = np.where(is_heavy, room, sizes) if is_heavy.mean() < 0.5 or len(sizes) <= 2 else sizes
    later = sizes.cumsum()[user] - np.arange(len(user)) - 1
    rows = np.flatnonzero(whole_users(allowed, limit * PERIODS, seed)[user] & (later < allowed[user]))
    return data.of_rows(np.isin(np.arange(len(user)), rows[np.argsort(time[rows], kind="stable")[-limit:]]))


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
    name, evidence = KNOWN.get(plays.digest[:16], (name_of(path, "events", Path(lastfm.FILE).stem), "own"))
    return Dataset(name, evidence, data, plays, reading)


def _paper_data() -> str:
    if found := under_data_root(lastfm.ARCHIVE, "lastfm-dataset-1K", "lastfm"):
        return found
    return "lastfm" if (_downloads() / lastfm.ARCHIVE).exists() else "demo"


def _downloads() -> Path:
    return cache_dir("downloads", "lastfm")
