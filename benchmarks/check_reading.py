"""Time and peak memory of ``reprolib check`` on a million ratings and on ten million, from the start of its process.

Run as: python benchmarks/check_reading.py
"""

import json
import os
import subprocess
import sys
import tempfile
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd

from reprolib.data.csv_output import csv_bytes
from reprolib.storage import write_files

RUNS = 3
USERS_A_MILLION, ITEMS = 6_040, 20_000
RESULTS = Path(__file__).parents[1] / "book/results/benchmarks"


def write_ratings(file: Path, millions: int, with_dates: bool) -> None:
    """In random order, with half stars and a long tail of items."""
    rng, size = np.random.default_rng(0), 1_000_000
    for part in range(millions):
        seconds = rng.integers(10**9, 17 * 10**8, size)
        rows = {
            "userId": rng.integers(USERS_A_MILLION * millions, size=size),
            "movieId": (ITEMS * rng.random(size) ** 2).astype(int),
            "rating": rng.integers(1, 11, size) / 2,
            "timestamp": seconds.astype("datetime64[s]") if with_dates else seconds,
        }
        pd.DataFrame(rows).to_csv(file, mode="a" if part else "w", header=not part, index=False)


def measure(file: Path) -> dict[str, float]:
    started, command = time.perf_counter(), Path(sys.executable).with_name("reprolib")
    with subprocess.Popen([command, "check", "dae", file, "--json"], stdout=subprocess.PIPE) as process:
        facts, usage = json.load(process.stdout), os.wait4(process.pid, 0)[2]
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    lines = facts["rows"] + sum(facts["dropped"].values())
    return {"ratings": lines, "seconds": time.perf_counter() - started, "peak GB": peak / 1e9}


if __name__ == "__main__":
    table = []
    with tempfile.TemporaryDirectory() as folder:
        for times in ("seconds", "dates"):
            for millions in (1, 10):
                with ProcessPoolExecutor(1) as apart:  # a child's peak memory starts at its parent's
                    apart.submit(
                        write_ratings, file := Path(folder, "ratings.csv"), millions, times == "dates"
                    ).result()
                runs = pd.DataFrame(measure(file) for _ in range(RUNS))
                figures = runs.median().round(2).to_dict() | {"ratings": runs["ratings"][0]}
                table.append({"timestamps": times, "file MB": round(file.stat().st_size / 1e6), **figures})
                print(table[-1], flush=True)
    write_files(RESULTS, {"check_reading.csv": csv_bytes(pd.DataFrame(table))})
