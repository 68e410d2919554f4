"""The paper's four claims."""

import math
from collections.abc import Mapping

import pandas as pd

from reprolib.study import across
from reprolib.study.claims import Arm, Claim, Comparison
from reprolib.study.results import Results
from reprolib.tasks.ratings.evaluation import CUTOFFS, ITERATIONS
from reprolib.tasks.ratings.task import ANY_SIDE, SIDE

BASELINES = ("user-knn", "item-knn", "svd", "ae")


def _lower(name: str, metric: str, first: Arm, second: Arm, slice_name: str = "", *needs: str) -> Comparison:
    return Comparison(name, metric, first, second, -math.inf, 0.0, needs=frozenset(needs), slice=slice_name)


def _after(model: str, iterations: int) -> Arm:
    """The kNNs have no iterations, so they stand as they are."""
    return Arm(model, "" if model.endswith("knn") else f"iterations={iterations}")


CLAIMS = (
    Claim(
        "D1",
        "It has the lowest RMSE of the five methods, from 10 to 50 iterations",
        tuple(
            _lower(f"rmse below {name} at {count} iterations", "rmse", _after("dae", count), _after(name, count))
            for name in BASELINES
            for count in ITERATIONS
        ),
    ),
    Claim(
        "D2",
        "It has the highest recall of the five at every K",
        tuple(
            Comparison(
                f"recall@{k} over {name}", f"recall@{k}", Arm("dae"), Arm(name), needs=frozenset({f"over {k} items"})
            )
            for name in BASELINES
            for k in CUTOFFS
        ),
    ),
    Claim(
        "D3",
        "Adding noise lowers the error",
        tuple(
            _lower(f"{metric} below dae-no-noise", metric, Arm("dae"), Arm("dae-no-noise"))
            for metric in ("rmse", "reconstruction-rmse")
        ),
        our_reading=True,
    ),
    # The paper speaks of recommending from a newcomer's features, so the claim is judged before any rating.
    Claim(
        "D4",
        "Side features help new users and new items",
        tuple(
            _lower(
                f"{group} rmse below dae-no-side",
                "rmse",
                Arm("dae", "revealed=0"),
                Arm("dae-no-side", "revealed=0"),
                group,
                features,
            )
            for group, features in SIDE.items()
        ),
        needs=frozenset({ANY_SIDE}),
        conditions=(("cold", "tuned"),),
        our_reading=True,
    ),
)


def judge_runs(runs: Mapping[str, Results]) -> pd.DataFrame:
    """The paper's own data decides every claim. Other sets are shown beside it."""
    missing = "There is no standard or full run on MovieLens 1M."
    return across.judge_runs(CLAIMS, runs, lambda _, manifest: manifest["evidence"] != "stand-in", lambda _: missing)
