"""The paper's nine claims, and which data may decide each."""

import math
from collections.abc import Mapping

import pandas as pd

from reprolib.papers.health.experiments import SWEEPS
from reprolib.study import across
from reprolib.study.claims import Arm, Claim, Comparison
from reprolib.study.results import Results
from reprolib.tasks.adoptions.evaluation import DIVERSITY
from reprolib.tasks.adoptions.success import MEASURED, TRUE_GAIN
from reprolib.tasks.adoptions.task import ADOPTION, HISTORIES, OUTCOMES, UNBIASED, VARIETY

PAPER_GAIN = 0.5426 - 0.4392
NO_GAIN = PAPER_GAIN / 2  # the paper calls the others' rates "close to" 43.92% and gives no margin
BASELINES = ("wdl", "deepfm", "nfm", "dcn", "fibinet")
RIVALS = (*BASELINES, "health-no-efficacy")


def _over(first: str, second: str, metric: str = "auc") -> Comparison:
    return Comparison(f"{metric} of {first} over {second}", metric, Arm(first), Arm(second))


def _within(first: str, second: str, metric: str = "auc") -> Comparison:
    return Comparison(f"{metric} at {first} over {second}", metric, Arm("health", first), Arm("health", second))


def _best(name: str, value: int) -> tuple[Comparison, ...]:
    return tuple(_within(f"{name}={value}", f"{name}={other}") for other in SWEEPS[name] if other != value)


def _needs(*needs: str) -> frozenset[str]:
    return frozenset({ADOPTION, *needs})


CLAIMS = (
    Claim("H1", "Embedding size 64 is best", _best("size", 64), _needs()),
    Claim("H2", "Two hidden layers are best in the adoption tower", _best("layers", 2), _needs()),
    Claim(
        "H3",
        "The efficacy tower raises AUC a little, and lowers recall",
        (_over("health", "health-no-efficacy"), _over("health-no-efficacy", "health", "recall")),
        _needs(OUTCOMES),
    ),
    Claim("H4", "Removing SENet hurts", (_over("health", "health-no-senet"),), _needs()),
    Claim(
        "H5",
        "Removing history attention hurts, and removing both hurts most",
        (
            _over("health", "health-no-attention"),
            _over("health-no-senet", "health-no-both"),
            _over("health-no-attention", "health-no-both"),
        ),
        _needs(HISTORIES),
    ),
    Claim(
        "H6",
        "It beats all five baselines in AUC and recall",
        tuple(_over("health", name, metric) for metric in ("auc", "recall") for name in BASELINES),
        _needs(),
    ),
    # §5.4 puts the two middle layers between the first and the last, and does not rank them.
    Claim(
        "H7",
        "The classes separate more, layer by layer",
        tuple(
            _within(f"layer={later}", f"layer={earlier}", "probe-auc")
            for middle in ("needs", "interest")
            for later, earlier in ((middle, "embeddings"), ("decision", middle))
        ),
        _needs(),
        our_reading=True,
    ),
    Claim(
        "H8",
        "Its recommendations raise the success rate, and those of the baselines and of health-no-efficacy do not",
        (
            Comparison("success of health over a random choice", TRUE_GAIN, Arm("health"), 0.0, paper_value=PAPER_GAIN),
            *(Comparison(f"success of health over {name}", MEASURED, Arm("health"), Arm(name)) for name in RIVALS),
            *(
                Comparison(f"gain of {name} under half the paper's", TRUE_GAIN, Arm(name), 0.0, -math.inf, NO_GAIN)
                for name in RIVALS
            ),
        ),
        frozenset({OUTCOMES, UNBIASED}),
    ),
    Claim(
        "H9",
        "History attention makes the recommendations more diverse",
        (_over("health", "health-no-attention", DIVERSITY),),
        _needs(HISTORIES, VARIETY),
        our_reading=True,
    ),
)
DECIDED_BY = {
    "ml-1m": {"H1", "H2", "H3", "H4", "H5", "H6", "H7", "H9"},
    "oulad": {"H1", "H2", "H3", "H4", "H6", "H7"},
    "coat": {"H8"},
}


def judge_runs(runs: Mapping[str, Results]) -> pd.DataFrame:
    """The simulator is no real data, so it is shown beside these verdicts and decides none."""
    return across.judge_runs(
        CLAIMS,
        runs,
        lambda claim, manifest: claim.id in DECIDED_BY.get(manifest["dataset"], ()),
        lambda claim: f"There is no standard or full run on data with {' and '.join(sorted(claim.needs))}.",
    )
