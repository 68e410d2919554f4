"""Our kNN and SVD baselines beside Surprise's, on the `paper` test split of a published run.

Needs: pip install scikit-surprise. Run as: python benchmarks/dae_peers.py ml-1m.zip book/results/dae/ml-1m
"""

import sys
from pathlib import Path

import numpy as np
import pandas as pd
import surprise

from reprolib.data.csv_output import csv_bytes
from reprolib.data.movielens import read_ratings
from reprolib.storage import write_files
from reprolib.study.results import Results
from reprolib.tasks.ratings.splits import all_ratings, random_split

RESULTS = Path(__file__).parents[1] / "book/results/benchmarks"


def peers() -> dict[str, surprise.AlgoBase]:
    """Fixed settings, not tuned here: kNN on baseline residuals, and an SVD trained for longer than by default."""
    similarity = {"name": "pearson_baseline"}
    return {
        "user-knn": surprise.KNNBaseline(40, sim_options=similarity | {"user_based": True}, verbose=False),
        "item-knn": surprise.KNNBaseline(40, sim_options=similarity | {"user_based": False}, verbose=False),
        "svd": surprise.SVD(n_factors=100, n_epochs=40, lr_all=0.01, reg_all=0.08, random_state=0),
    }


def main(data_file: Path, run: Results) -> None:
    data, manifest = read_ratings(data_file), run.manifest
    if data.digest != manifest["data"]["digest"] or manifest["data"]["read"] != manifest["data"]["used"]:
        sys.exit(f"This is not a run on all of {data_file}.")
    training, test = random_split(all_ratings(data), manifest["parameters"]["seed"]).test
    table = pd.DataFrame({"user": training.user, "item": training.item, "rating": training.rating})
    reader = surprise.Reader(rating_scale=(training.rating.min(), training.rating.max()))
    trainset = surprise.Dataset.load_from_df(table, reader).build_full_trainset()
    headlines = run.table("intervals").query("protocol == 'paper' and recipe == 'tuned' and setting == slice == ''")
    ours, rows = headlines.query("metric == 'rmse'").set_index("model")["mean"], []
    for name, peer in peers().items():
        peer.fit(trainset)
        predicted = [peer.predict(*pair).est for pair in zip(test.user.tolist(), test.item.tolist(), strict=True)]
        theirs = np.sqrt(np.mean((predicted - test.rating) ** 2))
        rows.append(
            {"data": manifest["dataset"], "model": name, "ours": ours[name], f"Surprise {surprise.__version__}": theirs}
        )
    write_files(RESULTS, {"dae_peers.csv": csv_bytes(pd.DataFrame(rows))})
    print(pd.DataFrame(rows))


if __name__ == "__main__":
    main(Path(sys.argv[1]), Results.read(sys.argv[2]))
