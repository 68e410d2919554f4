"""The paper's four claims."""

import math
from collections.abc import Mapping

import pandas as pd

from reprolib.dae.jobs import ITERATIONS
from reprolib.dae.lineup import MODELS, ROLES
from reprolib.dae.protocol import CUTOFFS
from reprolib.study import across
from reprolib.study.claims import Arm, Claim, Comparison, claims_table
from reprolib.study.result_files import SavedRun

BASELINES = [name for name, role in ROLES.items() if role == "baseline"]
SIDE = {"new-user": "features of users", "new-item": "features of items"}
ANY_SIDE = "side features"
# What a protocol needs of the data.
PROTOCOL_NEEDS = {
    "strict": "timestamps with users who rate on both sides of a cut",
    "cold": "enough users and items to hold some out",
}


def _lower(name: str, metric: str, first: Arm, second: Arm, slice_name: str = "", *needs: str) -> Comparison:
    return Comparison(name, metric, first, second, -math.inf, 0.0, needs=frozenset(needs), slice=slice_name)


def _after(model: str, iterations: int) -> Arm:
    scorer = MODELS[model].rating
    return Arm(model, f"iterations={iterations}" if scorer and scorer.is_iterative else "")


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
            Comparison(f"recall@{k} over {name}", f"recall@{k}", Arm("dae"), Arm(name))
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


def judge_study(runs: Mapping[str, SavedRun]) -> pd.DataFrame:
    """The paper's own data decides every claim. Other sets are shown beside it."""
    deciding = {name: run for name, run in across.counted(runs).items() if run.manifest["evidence"] != "stand-in"}
    missing = "There is no standard or full run on MovieLens 1M."
    return claims_table(
        [
            row
            for claim in CLAIMS
            for condition in claim.conditions
            for row in across.verdicts(claim, condition, deciding, len(CLAIMS), missing)
        ]
    )
