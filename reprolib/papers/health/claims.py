"""The paper's nine claims, and which data may decide each."""

import math
from typing import Any

from reprolib.papers.health.experiments import SWEEPS
from reprolib.study import across
from reprolib.study.claims import Arm, Claim, Comparison, Condition
from reprolib.study.findings import Finding, findings
from reprolib.study.intervals import weighted_sum
from reprolib.tasks.adoptions.evaluation import DIVERSITY, RECALL_AT_THRESHOLD
from reprolib.tasks.adoptions.sampling import NEGATIVES
from reprolib.tasks.adoptions.success import MEASURED, OVERSTATED, TRUE_GAIN
from reprolib.tasks.adoptions.task import ADOPTION, HISTORIES, OUTCOMES, UNBIASED, VARIETY

PAPER_GAIN = 0.5426 - 0.4392
MARGIN = PAPER_GAIN / 2  # of every success rate, since a random choice is its level of chance
BASELINES = ("wdl", "deepfm", "nfm", "dcn", "fibinet")
RIVALS = (*BASELINES, "health-no-efficacy")


def _over(first: str, second: str, metric: str = "auc", **details: Any) -> Comparison:
    return Comparison(f"{metric} of {first} over {second}", metric, Arm(first), Arm(second), **details)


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
        # §5.3 contradicts itself on recall.
        (_over("health", "health-no-efficacy"), _over("health-no-efficacy", "health", "recall", decides=False)),
        _needs(OUTCOMES),
    ),
    Claim("H4", "Removing SENet hurts", (_over("health", "health-no-senet"),), _needs()),
    Claim(
        "H5",
        "Removing history attention hurts, and removing both hurts most",
        (
            _over("health", "health-no-attention", part="without attention"),
            _over("health-no-senet", "health-no-both", part="without both"),
            _over("health-no-attention", "health-no-both", part="without both"),
        ),
        _needs(HISTORIES),
    ),
    Claim(
        "H6",
        "It beats all five baselines in AUC and recall",
        (
            *(_over("health", name, part="AUC") for name in BASELINES),
            *(
                _over("health", name, RECALL_AT_THRESHOLD, part="recall", chance=1 / (1 + NEGATIVES))
                for name in BASELINES
            ),
            # At a chance of 0.5, recall measures calibration more than order.
            *(_over("health", name, "recall", part="recall", decides=False) for name in BASELINES),
        ),
        _needs(),
    ),
    # §5.4's strongest statement decides: the last layer separates better than the others.
    Claim(
        "H7",
        "The classes separate more, layer by layer",
        tuple(
            _within("layer=decision", f"layer={earlier}", "probe-auc")
            for earlier in ("embeddings", "needs", "interest")
        ),
        _needs(),
        our_reading=True,
    ),
    Claim(
        "H8",
        "Its recommendations raise the success rate, and those of the baselines and of health-no-efficacy do not",
        (
            Comparison(
                "success of health over a random choice",
                TRUE_GAIN,
                Arm("health"),
                0.0,
                paper_value=PAPER_GAIN,
                part="over a random choice",
            ),
            *(
                Comparison(
                    f"success of health over {name}",
                    MEASURED,
                    Arm("health"),
                    Arm(name),
                    part="over the baselines",
                    margin=MARGIN,
                )
                for name in RIVALS
            ),
            Comparison(
                "self-graded minus measured success",
                OVERSTATED,
                Arm("health"),
                0.0,
                above=-MARGIN,
                below=MARGIN,
                part="its own estimate",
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
TRIALS = ("vaccine-nudges", "mindfulness", "stroke-trial")
DECIDED_BY = {
    "nootroflix": {"H1", "H2", "H3", "H4", "H5", "H6", "H7", "H9"},
    "oulad": {"H1", "H2", "H3", "H4", "H6", "H7"},
    **{name: {"H8"} for name in (*TRIALS, "coat")},
}
POOLED = "the three trials"


def gather(claim: Claim, under: Condition, runs: across.Runs) -> across.Evidence:
    """MovieLens and the simulator are shown beside these verdicts, and decide none. The trials also count pooled."""
    deciding = {name: run for name, run in runs.items() if claim.id in DECIDED_BY.get(run.manifest["dataset"], ())}
    missing = f"No run under {', '.join(under)} has real data with {' and '.join(sorted(claim.needs))}."
    evidence = across.from_each(claim, under, deciding, missing)
    trials = [run for run in evidence.runs.values() if run.manifest["dataset"] in TRIALS]
    each = [findings(claim, run, under) for run in trials]
    if len(trials) < len(TRIALS) or any(finding.missing for found in each for finding in found):
        return evidence
    people = [run.manifest["data"]["used"]["users"] for run in trials]
    return evidence._replace(found=[*evidence.found, *across.on(POOLED, pooled(each, people))])


def pooled(each: list[list[Finding]], people: list[int]) -> list[Finding]:
    """The same comparisons in several trials, each as its mean over all their people."""
    shares = [count / sum(people) for count in people]
    return [
        same[0]._replace(gap=weighted_sum([finding.gap for finding in same], shares), reference=math.nan)
        for same in zip(*each, strict=True)
    ]
