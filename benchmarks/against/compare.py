"""Time our code and a peer's in turn, each in a fresh process with one thread, on MovieLens 1M.

Run on Linux as: make bench [ARGS="BENCHMARK..."]    (with names, it prints those and writes nothing)
"""

import json
import os
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

import pandas as pd
import torch

from reprolib.data import movielens
from reprolib.data.csv_output import csv_bytes
from reprolib.storage import write_files
from reprolib.study.dataset import under_data_root

HERE = Path(__file__).resolve().parent
RESULTS = HERE.parents[1] / "book/results"
RUNS = 3
THREADS = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "RAYON_NUM_THREADS", "LK_NUM_THREADS")


class Benchmark(NamedTuple):
    peer: str
    unit: str
    quality: str
    tolerance: float  # of that quality, between the two sides
    device: str = "cpu"


BENCHMARKS = {
    "deepfm-32": Benchmark("deepctr-torch", "rows/s", "AUC", 0.01),
    "deepfm-1024": Benchmark("deepctr-torch", "rows/s", "AUC", 0.01),
    "ranking": Benchmark("implicit", "s", "precision@50", 0.001),
    "item-knn": Benchmark("lenskit", "s", "RMSE", 0.02),
    "gpu-repeats": Benchmark("eager loop", "s", "AUC", 0.01, "cuda"),
}


def measure(python: str, script: str, name: str, folder: Path) -> dict[str, float]:
    environment = os.environ | dict.fromkeys(THREADS, "1")
    subprocess.run([python, HERE / script, name, folder], env=environment, stdout=subprocess.DEVNULL, check=True)
    return json.loads((folder / "measured.json").read_text())


def compare(name: str, peers_python: str, folder: Path) -> tuple[dict, dict | None]:
    """Its row of the table, and what stands behind it."""
    peer, unit, quality, tolerance, device = BENCHMARKS[name]
    row = {"benchmark": name, "peer": peer, "ours": None, "theirs": None, "unit": unit, "ratio": None, "device": device}
    if device == "cuda" and not torch.cuda.is_available():
        return row, None
    sides = {"ours": (sys.executable, "ours.py", name), "theirs": (peers_python, "theirs.py", name)}
    if device == "cuda":
        sides["theirs"], row["device"] = (sys.executable, "ours.py", "eager-repeats"), torch.cuda.get_device_name()
    runs = pd.DataFrame({"side": side} | measure(*call, folder) for _ in range(RUNS) for side, call in sides.items())
    (_, ours), (_, theirs) = runs.groupby("side").median().iterrows()
    if not abs(ours["quality"] - theirs["quality"]) <= tolerance:
        sys.exit(
            f"{name}: our {quality} is {ours['quality']:.4f} and theirs {theirs['quality']:.4f}. Nothing was written."
        )
    ratio = theirs["speed"] / ours["speed"] if unit == "s" else ours["speed"] / theirs["speed"]
    row |= {"ours": float(f"{ours['speed']:.3g}"), "theirs": float(f"{theirs['speed']:.3g}"), "ratio": round(ratio, 2)}
    details = {"benchmark": name, "quality": quality, "ours": ours["quality"], "theirs": theirs["quality"]}
    return row, details | {"our peak GB": ours["peak GB"], "their peak GB": theirs["peak GB"]}


def main(peers_python: str, *names: str) -> None:
    rows, details = [], []
    with tempfile.TemporaryDirectory() as scratch:
        folder, data = Path(scratch), Path(under_data_root("ml-1m.zip", "ml-1m") or movielens.fetch("ml-1m"))
        (folder / f"data{data.suffix}").symlink_to(data)
        measure(sys.executable, "ours.py", "export", folder)
        for name in names or BENCHMARKS:
            row, detail = compare(name, peers_python, folder)
            print(row, detail, flush=True)
            rows.append(row)
            details += [detail] if detail else []
    if not names:
        tables = {"benchmarks.csv": pd.DataFrame(rows), "benchmarks/quality.csv": pd.DataFrame(details).round(4)}
        write_files(RESULTS, {name: csv_bytes(table) for name, table in tables.items()})


if __name__ == "__main__":
    main(*sys.argv[1:])
