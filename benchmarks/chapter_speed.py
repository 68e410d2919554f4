"""Time a whole chapter with one job on one core and with two on two, each from a cold cache, and then once more.

Run on Linux as: python benchmarks/chapter_speed.py CHAPTER DATA PROFILE    (it replaces that row of the table)
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import pandas as pd

from reprolib.data.csv_output import csv_bytes
from reprolib.storage import write_files
from reprolib.study.result_files import read_csv

TABLE = Path(__file__).parents[1] / "book/results/benchmarks/chapter_speed.csv"
CORES = sorted(os.sched_getaffinity(0))


def run(chapter: str, parameters: dict[str, str], jobs: int, folder: Path) -> float:
    pairs = parameters | {"jobs": str(jobs), "results_dir": str(folder / "results")}
    command = [Path(sys.executable).with_name("reprolib"), "run", chapter]
    command += [word for pair in pairs.items() for word in ("-p", *pair)]
    os.sched_setaffinity(0, CORES[:jobs])  # which the run inherits
    started = time.perf_counter()
    subprocess.run(command, env=os.environ | {"REPROLIB_CACHE": str(folder / "cache")}, check=True)
    return time.perf_counter() - started


def main(chapter: str, data: str, profile: str) -> None:
    parameters = {"data": data, "profile": profile}
    with tempfile.TemporaryDirectory() as scratch:
        one, two = Path(scratch, "one"), Path(scratch, "two")
        alone, together = run(chapter, parameters, 1, one), run(chapter, parameters, 2, two)
        cached = set(two.glob("cache/*/*"))
        again = run(chapter, parameters, 2, two)
        if set(two.glob("cache/*/*")) != cached:
            sys.exit("The rerun computed something.")
        if (one / "results/metrics.csv").read_bytes() != (two / "results/metrics.csv").read_bytes():
            sys.exit("The number of jobs changed a result.")
    seconds = {"one job, s": round(alone), "two jobs, s": round(together), "ratio": round(alone / together, 2)}
    row = pd.DataFrame([{"chapter": chapter, **parameters, **seconds, "rerun, s": round(again)}])
    table = pd.concat([read_csv(TABLE), row]) if TABLE.exists() else row
    write_files(TABLE.parent, {TABLE.name: csv_bytes(table.drop_duplicates(["chapter", *parameters], keep="last"))})
    print(row)


if __name__ == "__main__":
    main(*sys.argv[1:])
