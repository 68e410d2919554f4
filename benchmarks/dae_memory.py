"""Peak memory of one iteration of `dae`, and of a top-K list for every user, on ten times MovieLens 1M.

Run as: python benchmarks/dae_memory.py [TIMES]
"""

import resource
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from reprolib.dae.cells import blocks
from reprolib.dae.method import Dae
from reprolib.dae.protocol import all_ratings, candidate_scores
from reprolib.dae.side import side_features
from reprolib.data.movielens import read_ratings

USERS, ITEMS, RATINGS, K = 6_040, 3_706, 1_000_209, 300


def write_ratings(file: Path, times: int) -> None:
    """Long-tailed counts for users and items, and no pair twice."""
    rng = np.random.default_rng(0)
    weights = rng.lognormal(0, 0.9, USERS * times).clip(max=15)
    counts, popularity = np.ceil(weights / weights.sum() * RATINGS * times).astype(int), rng.normal(0, 1.4, ITEMS)
    with file.open("w") as stream:
        stream.write("user_id,item_id,rating,timestamp\n")
        for users in blocks(np.arange(len(counts)), ITEMS):
            order = np.argsort(-popularity - rng.gumbel(size=(len(users), ITEMS)))
            item = order[np.arange(ITEMS) < counts[users, None]]
            rows = [users.repeat(counts[users]), item, *rng.integers([[1], [9e8]], [[6], [1e9]], (2, len(item)))]
            pd.DataFrame(np.column_stack(rows)).to_csv(stream, header=False, index=False)


def report(step: str, started: float) -> float:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**30 if sys.platform == "darwin" else 2**20)
    print(f"{step}: {time.process_time() - started:.0f} CPU seconds; peak so far {peak:.2f} GiB", flush=True)
    return time.process_time()


def main(times: int) -> None:
    with tempfile.TemporaryDirectory() as folder:
        write_ratings(Path(folder, "ratings.csv"), times)
        started = time.process_time()
        data = read_ratings(Path(folder))
    ratings = all_ratings(data)
    started = report(f"Read {len(ratings):,} ratings by {len(data.users):,} users", started)
    model = Dae(side_features(data), {}, seed=0).fit(ratings, 1)
    started = report("Pretraining and one iteration", started)
    top = np.empty((len(data.users), K), dtype=np.int32)
    for users in blocks(np.arange(len(data.users)), ITEMS):
        top[users] = candidate_scores(model.rank, ratings, users).argpartition(-K)[:, -K:]
    report(f"Top {K} by distance for every user", started)


if __name__ == "__main__":
    main(int(sys.argv[1]) if len(sys.argv) > 1 else 10)
