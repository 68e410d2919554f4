"""The paper's four claims."""

import math
from typing import Any

from reprolib.study import across
from reprolib.study.claims import Arm, Claim, Comparison, Condition
from reprolib.tasks.ratings.evaluation import CUTOFFS, ITERATIONS
from reprolib.tasks.ratings.task import ANY_SIDE, SIDE

BASELINES = ("user-knn", "item-knn", "svd", "ae")


def _lower(name: str, metric: str, first: Arm, second: Arm, **details: Any) -> Comparison:
    return Comparison(name, metric, first, second, -math.inf, 0.0, chance=Arm("bias"), **details)


def _after(model: str, iterations: int) -> Arm:
    """The kNNs have no iterations, so they stand as they are."""
    return Arm(model, "" if model.endswith("knn") else f"iterations={iterations}")


CLAIMS = (
    Claim(
        "D1",
        "It has the lowest RMSE of the five methods, from 10 to 50 iterations",
        tuple(
            _lower(
                f"rmse below {name} at {count} iterations",
                "rmse",
                _after("dae", count),
                _after(name, count),
                part=f"{count} iterations",
            )
            for name in BASELINES
            for count in ITERATIONS
        ),
    ),
    Claim(
        "D2",
        "It has the highest recall of the five at every K",
        tuple(
            Comparison(
                f"recall@{k} over {name}",
                f"recall@{k}",
                Arm("dae"),
                Arm(name),
                needs=frozenset({f"over {k} items"}),
                part=f"K = {k}",
            )
            for name in BASELINES
            for k in CUTOFFS
        ),
    ),
    Claim(
        "D3",
        "Adding noise lowers the error",
        tuple(
            # The paper claims only the lower error of reconstruction.
            _lower(f"{metric} below dae-no-noise", metric, Arm("dae"), Arm("dae-no-noise"), decides=metric != "rmse")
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
                slice=group,
                needs=frozenset({features}),
                part=f"{group.replace('-', ' ')}s",
            )
            for group, features in SIDE.items()
        ),
        needs=frozenset({ANY_SIDE}),
        conditions=(("cold", "tuned"),),
        our_reading=True,
    ),
)


def gather(claim: Claim, under: Condition, runs: across.Runs) -> across.Evidence:
    """The paper's own data decides every claim. Other sets are shown beside it."""
    deciding = {name: run for name, run in runs.items() if run.manifest["evidence"] != "stand-in"}
    return across.from_each(claim, under, deciding, "There is no standard or full run on MovieLens 1M that tests it.")
