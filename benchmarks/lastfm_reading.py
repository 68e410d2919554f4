"""Time and peak memory to read a file of Last.fm-1K's size and cut it into sessions, and a tenth of that.

Run as: python benchmarks/lastfm_reading.py    (it needs 3 GB of free disk)
"""

import resource
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from multiprocessing import get_context
from pathlib import Path

import numpy as np
import pandas as pd

from reprolib.data.lastfm import FILE, read_plays
from reprolib.storage import write_files
from reprolib.tasks.sessions.sessions import Rules, histories, preprocess

PLAYS, USERS, TRACKS, ARTISTS = 19_150_868, 992, 1_500_000, 175_000
MBID = "f1b1cf71-bd35-4e99-8624-24a6e15f133a"
RESULTS = Path(__file__).parents[1] / "book/results/benchmarks"


def write_plays(file: Path, share: float) -> None:
    """Rows as long as the real ones and in random order, with every track played and a long tail."""
    rng, (n_plays, n_users, n_tracks) = np.random.default_rng(0), (round(n * share) for n in (PLAYS, USERS, TRACKS))
    user = np.sort(rng.integers(n_users, size=n_plays))
    track = rng.permutation(np.append(np.arange(n_tracks), n_tracks * rng.random(n_plays - n_tracks) ** 4)).astype(int)
    elapsed = np.where(rng.random(n_plays) < 1 / 15, 50_000, rng.integers(100, 400, n_plays)).cumsum()
    moment = np.datetime64("2005-02-14T00:00:00") + elapsed - elapsed[np.searchsorted(user, user)]
    with file.open("w", encoding="utf-8") as stream:
        for rows in np.array_split(rng.permutation(n_plays), 100):
            stream.writelines(
                f"user_{who:06d}\t{when}Z\t{MBID}\t{'Artist' if what % 20 else '芸術家'} {what % ARTISTS}"
                f"\t{MBID}\tThe Title {what}\n"
                for who, when, what in zip(
                    user[rows].tolist(), moment[rows].astype(str), track[rows].tolist(), strict=True
                )
            )


def measure(file: Path) -> dict[str, float]:
    started = time.perf_counter()
    data = read_plays(file)
    *_, sessions = preprocess(histories(data.plays), Rules()).values()
    seconds = time.perf_counter() - started
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**30 if sys.platform == "darwin" else 2**20)
    sizes = {"plays": len(data.plays), "users": len(data.users), "tracks": len(data.items), "sessions": len(sessions)}
    costs = {"seconds": seconds, "seconds a million plays": seconds / len(data.plays) * 1e6, "peak GiB": peak}
    return sizes | {name: round(cost, 2) for name, cost in ({"file GiB": file.stat().st_size / 2**30} | costs).items()}


def main() -> None:
    # Imported here, and each step given a process of its own, so that the peak is the reader's alone.
    from reprolib.data.csv_output import csv_bytes

    rows = []
    with (
        tempfile.TemporaryDirectory() as folder,
        ProcessPoolExecutor(1, get_context("spawn"), max_tasks_per_child=1) as fresh,
    ):
        for share in (0.1, 1.0):
            fresh.submit(write_plays, Path(folder, FILE), share).result()
            rows.append(fresh.submit(measure, Path(folder, FILE)).result())
    write_files(RESULTS, {"lastfm_reading.csv": csv_bytes(pd.DataFrame(rows))})
    print(pd.DataFrame(rows).to_string())


if __name__ == "__main__":
    main()
