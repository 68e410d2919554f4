"""Time our code and a peer's, each in a fresh process with one thread.

Run on Linux as: make bench [ARGS="BENCHMARK..."]    (it replaces those rows of the table)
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
from reprolib.study.dataset import under_data_root

sys.path.append(str(Path(__file__).parents[1]))
from tables import replace_rows

HERE = Path(__file__).resolve().parent
PEERS, RELEASED = HERE.parents[1] / ".venv/peers/bin/python", HERE.parents[1] / ".venv/released"
THREADS = ("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS", "RAYON_NUM_THREADS", "LK_NUM_THREADS")
COMMIT = "reprolib at 10a8d1a"


class Benchmark(NamedTuple):
    peer: str
    unit: str
    quality: str
    tolerance: float  # of that quality between the two sides, though we may beat our first release by more
    device: str = "cpu"


class Side(NamedTuple):
    python: str | Path
    script: str
    benchmark: str
    path: str = ""  # from which it imports


BENCHMARKS = {
    "deepfm-32": Benchmark("deepctr-torch", "rows/s", "AUC", 0.01),
    "deepfm-1024": Benchmark("deepctr-torch", "rows/s", "AUC", 0.01),
    "ranking": Benchmark("implicit", "s", "precision@50", 0.001),
    "item-knn": Benchmark("lenskit", "s", "RMSE", 0.02),
    "gpu-repeats": Benchmark("eager loop", "s", "AUC", 0.01, "cuda"),
    # The two commits draw other splits, so these tolerances are about two errors of a validation figure.
    "repeat-cprfa": Benchmark(COMMIT, "s", "validation accuracy", 0.03),
    "repeat-dae": Benchmark(COMMIT, "s", "validation recall and minus RMSE", 0.01),
    "repeat-health": Benchmark(COMMIT, "s", "validation AUC", 0.04),
    "repeat-word2vec": Benchmark(COMMIT, "s", "validation MRR@20", 0.02),
}


def measure(side: Side, folder: Path) -> dict[str, float]:
    environment = os.environ | dict.fromkeys(THREADS, "1") | {"PYTHONPATH": side.path}
    command = [side.python, HERE / side.script, side.benchmark, folder]
    subprocess.run(command, env=environment, stdout=subprocess.DEVNULL, check=True)
    return json.loads((folder / "measured.json").read_text())


def sides_of(name: str) -> tuple[Side, Side]:
    ours = Side(sys.executable, "repeats.py" if BENCHMARKS[name].peer == COMMIT else "ours.py", name)
    if BENCHMARKS[name].peer == COMMIT:
        return ours, ours._replace(path=str(RELEASED))
    return ours, ours._replace(benchmark="eager-repeats") if name == "gpu-repeats" else Side(PEERS, "theirs.py", name)


def compare(name: str, folder: Path) -> None:
    peer, unit, quality, tolerance, device = BENCHMARKS[name]
    row = {"benchmark": name, "peer": peer, "ours": None, "theirs": None, "unit": unit, "ratio": None, "device": device}
    if device == "cpu" or torch.cuda.is_available():
        sides = list(enumerate(sides_of(name))) * (1 if peer == COMMIT else 3)
        runs = pd.DataFrame({"side": number} | measure(side, folder) for number, side in sides)
        (_, ours), (_, theirs) = runs.groupby("side").median().iterrows()
        shortfall = theirs["quality"] - ours["quality"]
        if not (shortfall if peer == COMMIT else abs(shortfall)) <= tolerance:
            sys.exit(
                f"{name}: our {quality} is {ours['quality']:.4f} and theirs {theirs['quality']:.4f}. It is not kept."
            )
        ratio = theirs["speed"] / ours["speed"] if unit == "s" else ours["speed"] / theirs["speed"]
        row |= {
            "ours": float(f"{ours['speed']:.3g}"),
            "theirs": float(f"{theirs['speed']:.3g}"),
            "ratio": round(ratio, 2),
        }
        row["device"] = device if device == "cpu" else torch.cuda.get_device_name()
        details = {"benchmark": name, "quality": quality, "ours": ours["quality"], "theirs": theirs["quality"]}
        details |= {"our peak GB": ours["peak GB"], "their peak GB": theirs["peak GB"]}
        replace_rows("benchmarks/quality.csv", pd.DataFrame([details]).round(4), ["benchmark"])
    replace_rows("benchmarks.csv", pd.DataFrame([row]), ["benchmark"])


def main(*names: str) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        folder, data = Path(scratch), Path(under_data_root("ml-1m.zip", "ml-1m") or movielens.fetch("ml-1m"))
        (folder / f"data{data.suffix}").symlink_to(data)
        if any(BENCHMARKS[name].peer != COMMIT for name in names or BENCHMARKS):
            measure(Side(sys.executable, "ours.py", "export"), folder)
        for name in names or BENCHMARKS:
            compare(name, folder)


if __name__ == "__main__":
    main(*sys.argv[1:])
