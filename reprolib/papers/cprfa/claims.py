"""The paper's eight claims, and how runs on several catalogues decide them together."""

import math
from typing import Any

from reprolib.metrics import chance_of
from reprolib.papers.cprfa.experiments import THINNED
from reprolib.study import across
from reprolib.study.blocks import Run
from reprolib.study.claims import Arm, Claim, Comparison, Condition
from reprolib.study.findings import MARGIN_SHARE, Finding, findings
from reprolib.study.intervals import weighted_sum
from reprolib.tasks.links.products import BOTH

SEVERAL = frozenset({"several Amazon categories"})
AMAZON = ("clothing", "cell_phones", "electronics", "movies", "music")
CPRFA = Arm("cprfa")


def _beats_baselines(metric: str, over_encore: float) -> tuple[Comparison, ...]:
    def over(name: str, **details: Any) -> Comparison:
        chance = None if chance_of(metric) else Arm("random")
        return Comparison(f"{metric} over {name}", metric, CPRFA, Arm(name), chance=chance, **details)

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
        "C7",
        "Music has a lower accuracy than Clothing and Electronics",
        (
            Comparison(
                "acc over that with links as sparse as Music's",
                "acc",
                CPRFA,
                Arm("cprfa", THINNED),
                part="sparse links are a cause",
            ),
            # No single run can make this one. `gather` does, from the runs on several categories.
            Comparison("acc over Music", "acc", CPRFA, 0.0, part="other categories", requires=SEVERAL),
        ),
        of_data=True,
        our_reading=True,
    ),
    Claim(
        "C8",
        "Training as described converges within 30 epochs",
        (
            Comparison("30 more epochs gain under 0.005", "validation-acc", AT_60, AT_30, -math.inf, 0.005, margin=0),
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


def gather(claim: Claim, under: Condition, runs: across.Runs) -> across.Evidence:
    """Amazon's catalogues decide every claim that they can, and stand-ins only those that need images."""
    if claim.id in BETWEEN_CATEGORIES:
        evidence = _between_categories(claim, under, runs)
    else:
        needs_images = claim.needs == BOTH
        deciding = {name: run for name, run in runs.items() if needs_images or run.manifest["evidence"] != "stand-in"}
        with_what = "with both images and text" if needs_images else "from Amazon"
        evidence = across.from_each(
            claim, under, deciding, f"There is no standard or full run on real data {with_what}."
        )
    has_images = any("image" in run.scope["has"] for run in evidence.runs.values())
    return evidence._replace(remark="" if has_images else "Text only: these copies have no images.")


def _between_categories(claim: Claim, under: Condition, runs: across.Runs) -> across.Evidence:
    """Each ordering of two categories is a part. The whole needs them all, with the same kinds of features."""
    orderings = BETWEEN_CATEGORIES[claim.id]
    # Of two runs on one category, the one with more kinds of features is nearer to the paper's.
    by_features = sorted(runs.values(), key=lambda run: len(run.scope["has"]))
    needed = {name for _, *names in orderings for name in names}
    present = {name: run for run in by_features if (name := run.manifest["dataset"]) in needed}
    found = []
    for metric, high, low in orderings:
        name = f"{metric} on {high} over {low}"
        levels = {one: present[one].estimate(Run(*under, "cprfa"), metric) for one in (high, low) if one in present}
        if (first := levels.get(high)) and (second := levels.get(low)):
            margin = MARGIN_SHARE * abs(second.mean - chance_of(metric))
            found.append(Finding(claim.id, name, weighted_sum([first, second], [1, -1]), part=name, margin=margin))
        else:
            absent = " or ".join(one for one in (high, low) if not levels.get(one))
            found.append(Finding(claim.id, part=name, missing=f"There is no run of cprfa on {absent}."))
    if claim.comparisons and "clothing" in present:
        cause = [one for one in findings(claim, present["clothing"], under) if one.part == claim.comparisons[0].part]
        found += across.on("clothing", cause)
    if len({frozenset(run.scope["has"]) for run in present.values()}) > 1:
        found.append(Finding(claim.id, missing="The categories do not have the same kinds of features."))
    return across.Evidence(found, present)
