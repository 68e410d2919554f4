"""Peak memory of one iteration of `dae`, and of a top-K list for every user, on ten times MovieLens 1M.

Run as: python benchmarks/dae_memory.py
"""

import resource
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
import pandas as pd

from reprolib.data.csv_output import csv_bytes
from reprolib.data.movielens import read_ratings
from reprolib.nn.sparse import blocks
from reprolib.papers.dae.model import Dae
from reprolib.storage import write_files
from reprolib.tasks.ratings.evaluation import candidate_scores
from reprolib.tasks.ratings.side_features import side_features
from reprolib.tasks.ratings.splits import all_ratings

USERS, ITEMS, RATINGS, TIMES, K = 6_040, 3_706, 1_000_209, 10, 300
RESULTS = Path(__file__).parents[1] / "book/results/benchmarks"


def write_ratings(file: Path) -> None:
    """Long-tailed counts for users and items, and no pair twice."""
    rng = np.random.default_rng(0)
    weights = rng.lognormal(0, 0.9, USERS * TIMES).clip(max=15)
    counts, popularity = np.ceil(weights / weights.sum() * RATINGS * TIMES).astype(int), rng.normal(0, 1.4, ITEMS)
    with file.open("w") as stream:
        stream.write("user_id,item_id,rating,timestamp\n")
        for users in blocks(np.arange(len(counts)), ITEMS):
            order = np.argsort(-popularity - rng.gumbel(size=(len(users), ITEMS)))
            item = order[np.arange(ITEMS) < counts[users, None]]
            rows = [users.repeat(counts[users]), item, *rng.integers([[1], [9e8]], [[6], [1e9]], (2, len(item)))]
            pd.DataFrame(np.column_stack(rows)).to_csv(stream, header=False, index=False)


def measured(step: str, started: float) -> dict[str, object]:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (2**30 if sys.platform == "darwin" else 2**20)
    return {"step": step, "CPU seconds": round(time.process_time() - started), "peak GiB so far": round(peak, 2)}


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        write_ratings(Path(folder, "ratings.csv"))
        started = time.process_time()
        data = read_ratings(Path(folder))
    ratings = all_ratings(data)
    rows = [measured(f"Read {len(ratings):,} ratings by {len(data.users):,} users", started)]
    started = time.process_time()
    model = Dae(side_features(data), seed=0).fit(ratings, 1)
    rows.append(measured("Pretrain, and train one iteration", started))
    started = time.process_time()
    top = np.empty((len(data.users), K), dtype=np.int32)
    for users in blocks(np.arange(len(data.users)), ITEMS):
        top[users] = candidate_scores(model.rank, ratings, users).argpartition(-K)[:, -K:]
    rows.append(measured(f"List the top {K} for every user", started))
    write_files(RESULTS, {"dae_memory.csv": csv_bytes(pd.DataFrame(rows))})
    print(pd.DataFrame(rows))


if __name__ == "__main__":
    main()
