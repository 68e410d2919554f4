import math
from types import SimpleNamespace

import numpy as np
import pytest
from judge_errors import NOISES, SHAPES, verdict_shares

from reprolib import Arm, Claim, Comparison, Results, Run
from reprolib.study import across
from reprolib.study.blocks import Blocks, summed
from reprolib.study.findings import Finding, findings
from reprolib.study.intervals import Estimate, estimate
from reprolib.study.judge import ALPHA, judge, verdict_of_claim

UNDER = ("paper", "tuned")


def finding(mean, part="", margin=3.0, **claimed):
    """Its standard error is 1, so a plain interval reaches 1.96, and one shared by two comparisons 2.24."""
    return Finding("X1", f"gap of {mean}", Estimate(mean, 0, 2, 1, 1e6), part=part, margin=margin, **claimed)


def run_with(levels, metric="auc", margins=None, has=(), dataset="shop"):
    """Results in which each model scores its level, give or take a little."""
    blocks, rng = Blocks(), np.random.default_rng(0)
    for model, level in levels.items():
        for repeat in range(3):
            sums = summed(np.arange(32), level + rng.normal(0, 1e-5, 32), np.ones(32))
            blocks.add(Run(*UNDER, model), repeat, {("", "", metric): sums})
    scope = {"has": has, "lacks": {"paper": []}, "not_run": {"strict": "No times."}, "margins": margins or {}}
    manifest = {"dataset": dataset, "evidence": "subset", "parameters": {"profile": "standard"}}
    source = SimpleNamespace(
        repeats=blocks.repeats,
        estimate=lambda *label: estimate(found) if (found := blocks.repeats(*label)) else None,
        roles=lambda: levels,
        scope=lambda: scope,
        manifest=lambda: manifest,
    )
    return Results(source)


@pytest.mark.parametrize("noise", ["77 uneven units", "all together"])
@pytest.mark.parametrize("gain", [0, 1])
def test_a_claim_gets_a_false_verdict_at_most_once_in_twenty(noise, gain):
    assert verdict_shares(gain, NOISES[noise], (1, 1), 500)["false"] <= ALPHA


def test_several_parts_and_rivals_do_not_add_up_to_more_false_verdicts():
    assert verdict_shares(0, NOISES["all together"], SHAPES["3 parts of 3 rivals"], 200)["false"] <= ALPHA


def test_a_planted_gain_of_twice_the_margin_is_found_and_so_is_the_lack_of_one():
    assert verdict_shares(2, NOISES["all together"], (1, 1), 200)["reproduced"] >= 0.8
    assert verdict_shares(0, NOISES["all together"], (1, 1), 200)["no-gain"] >= 0.7


@pytest.mark.parametrize(
    ("mean", "margin", "verdict"),
    [
        (2.0, 9, "reproduced"),  # also where it is surely under the margin
        (1.9, 3, "inconclusive"),
        (1.0, 3, "no-gain"),
        (-2.0, 3, "contradicted"),
        (-2.0, 4, "no-gain"),  # worse, but by less than the margin
        (-1.9, 0, "inconclusive"),
    ],
)
def test_one_comparison_in_either_direction(mean, margin, verdict):
    assert verdict_of_claim([finding(mean, margin=margin)]) == verdict
    assert verdict_of_claim([finding(-mean, margin=margin, above=-math.inf, below=0)]) == verdict


@pytest.mark.parametrize(
    ("parts", "verdict"),
    [
        ([[2.0, 9]], "reproduced"),  # lower bounds are not corrected
        ([[1.0, 9]], "inconclusive"),  # upper bounds are
        ([[0.7, 9]], "no-gain"),
        ([[-2.3, 9]], "contradicted"),
        ([[2.0], [2.0]], "reproduced"),
        ([[2.3], [0]], "mixed"),
        ([[2.3], [-9]], "mixed"),
        ([[2.0], [-9]], "inconclusive"),  # one of two parts is enough for `mixed`, so its bound is corrected
        ([[9], [1.5]], "inconclusive"),
        ([[0], [0]], "no-gain"),
        ([[0], [1.5]], "inconclusive"),
        ([[1.5], [-9]], "contradicted"),
    ],
)
def test_parts_and_rivals(parts, verdict):
    assert verdict_of_claim([finding(mean, str(n)) for n, means in enumerate(parts) for mean in means]) == verdict


@pytest.mark.parametrize(("mean", "verdict"), [(1, "reproduced"), (2, "inconclusive"), (-5, "contradicted")])
def test_equality_within_a_margin(mean, verdict):
    assert verdict_of_claim([finding(mean, above=-3, below=3)]) == verdict


def test_a_gain_that_is_sure_but_small_leaves_no_gain_beside_an_open_one():
    small = finding(2)._replace(gap=Estimate(2, 0, 2, 0.1, 1e6))
    row = judge([small, finding(1.5)]).whole
    assert (row["verdict"], row["estimate"]) == ("no-gain", 2) and verdict_of_claim([small, finding(9)]) == "reproduced"


def test_an_untestable_part_leaves_the_others_judged_and_a_shown_comparison_decides_nothing():
    judged = judge([finding(9, "a"), finding(-9, "a", decides=False), Finding("X1", part="b", missing="No b.")])
    assert [row["verdict"] for row in judged.comparisons] == ["reproduced", "contradicted"]
    assert {row["part"]: row["verdict"] for row in judged.parts} == {"a": "reproduced", "b": "untestable"}
    assert (judged.whole["verdict"], judged.whole["note"]) == ("untestable", "No b.")


def test_a_row_has_the_bounds_that_decide_and_what_other_margins_would_give():
    row = judge([finding(9), finding(0.5, reference=50, paper_value=4)]).whole
    assert (row["estimate"], row["low"], row["high"]) == pytest.approx((0.5, 0.5 - 1.96, 0.5 + 2.241), abs=1e-3)
    assert [row[name] for name in ("verdict", "if_margin_halved", "size")] == ["no-gain", "inconclusive", "smaller"]
    assert "+1.00%" in row["note"]
    assert "About 1.7 times the evidence" in judge([finding(1.5)]).whole["note"]  # (1.96 / 1.5)²


@pytest.mark.parametrize(
    ("metric", "levels", "details", "margin"),
    [
        ("auc", {"old": 0.7}, {}, 0.01),
        ("auc", {"old": 0.7}, {"paper_value": 0.01}, 0.005),
        ("auc", {"old": 0.45}, {}, 0.05 * 0.45),
        ("auc", {"old": 0.45}, {"paper_value": 0.2}, 0.1),
        ("mrr@20", {"old": 0.2}, {}, 0.01),
        ("precision@5", {"old": 0.4, "random": 0.3}, {"chance": Arm("random")}, 0.005),
        ("rmse", {"old": 0.5, "bias": 0.9}, {"chance": Arm("bias")}, 0.005),
        ("rmse", {"old": 0.5}, {"chance": Arm("bias")}, 0),
        ("auc", {"old": 0.7}, {"margin": 0.3}, 0.3),
    ],
)
def test_a_margin_is_a_twentieth_of_a_lead_or_half_the_papers_gain(metric, levels, details, margin):
    claim = Claim("X1", "", (Comparison("gain", metric, Arm("new"), Arm("old"), **details),))
    assert findings(claim, run_with({"new": 0.8, **levels}, metric), UNDER)[0].margin == pytest.approx(margin, abs=1e-6)
    planned = run_with({"new": 0.8, **levels}, metric, {"X1": {"paper, tuned": {"gain": 0.123}}})
    assert findings(claim, planned, UNDER)[0].margin == 0.123


def test_findings_say_what_is_missing():
    comparisons = (Comparison("a", "auc", Arm("new"), Arm("old")), Comparison("b", "auc", Arm("old"), 0.625, part="b"))
    claim = Claim("X1", "New is better", comparisons, needs=frozenset({"image"}))
    whole = run_with({"new": 0.75, "old": 0.5}, has=["image"])
    assert [one.gap.mean for one in findings(claim, whole, UNDER)] == pytest.approx([0.25, -0.125], abs=1e-4)
    judged = judge(findings(claim, run_with({"old": 0.5}, has=["image"]), UNDER))
    assert [row["verdict"] for row in judged.parts] == ["contradicted", "untestable"]
    assert judged.whole["note"] == "This run lacks: new."
    assert findings(claim, run_with({"old": 0.5}), UNDER)[0].missing == "This run lacks: image."
    assert findings(claim, whole, ("strict", "tuned"))[0].missing == "No times."


def test_data_sets_are_parts_and_one_that_cannot_test_a_claim_is_left_out():
    claim = Claim("X1", "", (Comparison("a", "auc", Arm("new"), Arm("old")),), frozenset({"text"}), (UNDER,))
    runs = {name: run_with({"new": level, "old": 0.7}, has=["text"]) for name, level in (("a", 0.8), ("b", 0.7))}
    tables = across.judge_runs([claim], lambda *given: across.from_each(*given, ""), runs | {"c": run_with({})})
    verdicts = tables["claims"].set_index("comparison")
    assert verdicts["verdict"].to_dict() == {"a": "reproduced", "b": "no-gain", "all": "mixed"}
    assert verdicts.loc["all", "dataset"] == "a+b" and tables["parts"]["part"].tolist() == ["a", "b"]
    planned = across.judge_runs([claim], lambda *given: across.from_each(*given, ""), runs, {"X1": ["a", "z"]})
    assert planned["claims"].iloc[-1][["verdict", "note"]].tolist() == [
        "untestable",
        "The planned run on z is missing.",
    ]
