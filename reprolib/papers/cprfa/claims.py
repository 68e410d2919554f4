"""The paper's eight claims, and how runs on several catalogues decide them together."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from reprolib.study import across
from reprolib.study.claims import Arm, Claim, Comparison, Finding, claims_table, judge
from reprolib.study.intervals import weighted_sum
from reprolib.study.results import Results
from reprolib.study.units import Run
from reprolib.tasks.links.products import BOTH

SEVERAL = frozenset({"several Amazon categories with the same kinds of features"})
AMAZON = ("clothing", "cell_phones", "electronics", "movies", "music")
CPRFA = Arm("cprfa")


def _beats_baselines(metric: str, over_encore: float) -> tuple[Comparison, ...]:
    def over(name: str, **details: Any) -> Comparison:
        return Comparison(f"{metric} over {name}", metric, CPRFA, Arm(name), **details)

    return (
        *(over(name) for name in ("wnn", "lmt", "monomer", "bilstm")),
        over("encore", paper_value=over_encore),
        *(over(f"{name}-image", needs=BOTH) for name in ("wnn", "lmt", "monomer")),
    )


def _more_accurate(first: str, second: str, **details: Any) -> Comparison:
    return Comparison(f"acc of {first} over {second}", "acc", Arm(first), Arm(second), **details)


AT_30, AT_60 = Arm("cprfa", "epochs=30"), Arm("cprfa", "epochs=60")
CLAIMS = (
    Claim("C1", "CPRFA has the highest accuracy of the six methods", _beats_baselines("acc", 0.0576)),
    Claim(
        "C2",
        "It has the highest precision@5 and precision@10",
        _beats_baselines("precision@5", 0.045) + _beats_baselines("precision@10", 0.0506),
    ),
    Claim("C3", "Text alone beats images alone", (_more_accurate("cprfa-ta", "cprfa-ma"),), needs=BOTH),
    Claim("C4", "Attention helps", (_more_accurate("cprfa", "cprfa-mt", paper_value=0.033),)),
    Claim(
        "C5",
        "Both modalities beat either one",
        (_more_accurate("cprfa", "cprfa-ta"), _more_accurate("cprfa", "cprfa-ma")),
        needs=BOTH,
    ),
    Claim(
        "C6",
        "Clothing has the highest accuracy and the lowest precision of the categories",
        needs=SEVERAL,
        of_data=True,
    ),
    Claim(
        "C7", "Music has a lower accuracy than Clothing and Electronics", needs=SEVERAL, of_data=True, our_reading=True
    ),
    Claim(
        "C8",
        "Training as described converges within 30 epochs",
        (
            Comparison("30 more epochs gain under 0.005", "validation-acc", AT_60, AT_30, -float("inf"), 0.005),
            Comparison("above chance after 30 epochs", "validation-acc", AT_30, 0.5),
        ),
        conditions=(("paper", "as-published"),),
    ),
)
# (metric, the category that is said to be higher, the lower one). The paper also calls Music's precision poor, but
# C6 puts Clothing's lowest, so C7 is read as accuracy alone.
BETWEEN_CATEGORIES = {
    "C6": [("acc", "clothing", other) for other in AMAZON[1:]]
    + [(metric, other, "clothing") for metric in ("precision@5", "precision@10") for other in AMAZON[1:]],
    "C7": [("acc", "clothing", "music"), ("acc", "electronics", "music")],
}


def judge_runs(runs: Mapping[str, Results]) -> pd.DataFrame:
    """Verdicts across catalogues. Amazon's decide every claim that they can; stand-ins only those that need images."""
    counted, rows = across.counted(runs), []
    for claim in CLAIMS:
        for condition in claim.conditions:
            if claim.id in BETWEEN_CATEGORIES:
                found, deciding = _between_categories(claim, counted, *condition)
                rows += across.labelled(judge(found, len(CLAIMS)), condition, deciding)
            else:
                deciding = {name: run for name, run in counted.items() if _decides(run.manifest, claim)}
                with_what = "with both images and text" if claim.needs == BOTH else "from Amazon"
                missing = f"There is no standard or full run on real data {with_what}."
                rows += across.verdicts(claim, condition, deciding, len(CLAIMS), missing)
    with_images = {name for name, run in counted.items() if "image" in run.manifest["data"]["has"]}
    for row in rows:
        if row["dataset"] and with_images.isdisjoint(row["dataset"].split("+")):
            row["note"] += " Text only: these copies have no images."
    return claims_table(rows)


def _decides(manifest: Mapping[str, Any], claim: Claim) -> bool:
    return claim.needs <= set(manifest["data"]["has"]) and (manifest["evidence"] != "stand-in" or claim.needs == BOTH)


def _between_categories(
    claim: Claim, runs: Mapping[str, Results], protocol: str, recipe: str
) -> tuple[list[Finding], dict[str, Results]]:
    orderings = BETWEEN_CATEGORIES[claim.id]
    needed = [name for name in AMAZON if any(name in ordering for ordering in orderings)]
    # Of two runs on one category, the one with more kinds of features is nearer to the paper's.
    by_features = sorted(runs.values(), key=lambda run: len(run.manifest["data"]["has"]))
    present = {name: run for run in by_features if (name := run.manifest["dataset"]) in needed}
    faults = []
    if absent := [name for name in needed if name not in present]:
        faults.append(f"There is no run on {' or '.join(absent)}.")
    if len({frozenset(run.manifest["data"]["has"]) for run in present.values()}) > 1:
        faults.append("The categories do not have the same kinds of features.")
    if faults:
        return [Finding(claim.id, missing=" ".join(faults))], {}

    found = []
    for metric, high, low in orderings:
        levels = [
            level for name in (high, low) if (level := present[name].estimate(Run(protocol, recipe, "cprfa"), metric))
        ]
        if len(levels) < 2:
            return [Finding(claim.id, missing=f"The run on {high} or on {low} lacks cprfa under {protocol}.")], {}
        found.append(Finding(claim.id, f"{metric} on {high} over {low}", weighted_sum(levels, [1, -1])))
    return found, present
