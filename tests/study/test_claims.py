from collections import Counter
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from reprolib.study.claims import ALPHA, Arm, Claim, Comparison, Finding, findings, joint_verdict, judge, judge_across
from reprolib.study.intervals import Estimate, paired_difference
from reprolib.study.results import Results
from reprolib.study.blocks import Run, Units


def finding(mean, **claimed):
    return Finding("X1", f"gap of {mean}", Estimate(mean, 0, 2, 1, 1e6), **claimed)


def simulated_verdicts(true_gap, seed_noise, unit_noise, n_studies):
    """Two models on 40 queries in three repeats. Each query favours one model in every repeat."""
    rng, verdicts = np.random.default_rng(0), Counter()
    frame = pd.DataFrame({"unit": range(40), "value": 0.0, "weight": rng.integers(1, 6, 40)})
    for _ in range(n_studies):
        lasting = rng.normal(0, unit_noise, 40)
        noise = rng.normal(0, seed_noise, (3, 1)) + rng.normal(0, 0.02, (3, 40))
        gap = paired_difference([frame.assign(value=true_gap + lasting + row) for row in noise], [frame] * 3)
        verdicts[judge([Finding("X1", "gap", gap)], n_claims=1)[-1]["verdict"]] += 1
    return {verdict: count / n_studies for verdict, count in verdicts.items()}


@pytest.mark.parametrize(("seed_noise", "unit_noise"), [(0, 0.2), (0.05, 0), (0.03, 0.2), (0.1, 0.2)])
def test_with_no_true_difference_false_verdicts_stay_within_the_level(seed_noise, unit_noise):
    n_studies = 1000
    false_share = 1 - simulated_verdicts(0, seed_noise, unit_noise, n_studies)["inconclusive"]
    # Where all noise is the seeds', the level is exact, so allow for the simulation's own error.
    assert false_share <= ALPHA + 2 * (ALPHA * (1 - ALPHA) / n_studies) ** 0.5


@pytest.mark.parametrize(("true_gap", "verdict"), [(0.3, "reproduced"), (-0.3, "contradicted")])
def test_a_planted_difference_is_found(true_gap, verdict):
    assert simulated_verdicts(true_gap, 0.02, 0.2, 100)[verdict] >= 0.9


def test_the_level_is_widened_for_the_number_of_claims():
    assert judge([finding(2.5)], n_claims=1)[-1]["verdict"] == "reproduced"
    row = judge([finding(2.5)], n_claims=8)[-1]
    assert (row["verdict"], row["low"]) == ("inconclusive", pytest.approx(2.5 - 2.734, abs=1e-3))


@pytest.mark.parametrize(
    ("means", "verdict"),
    [([2.1, 9], "reproduced"), ([1, 9], "inconclusive"), ([-2.1, 9], "inconclusive"), ([-2.3, 9], "contradicted")],
)
def test_several_comparisons(means, verdict):
    assert joint_verdict([finding(mean) for mean in means], ALPHA) == verdict


@pytest.mark.parametrize(("mean", "verdict"), [(0, "reproduced"), (2, "inconclusive"), (-6, "contradicted")])
def test_equality_within_a_margin(mean, verdict):
    assert finding(mean, above=-3, below=3).verdict(ALPHA) == verdict


def test_the_overall_row_shows_the_least_favourable_comparison():
    rows = judge([finding(9), finding(-5, reference=50), finding(1)], n_claims=1)
    assert [row["comparison"] for row in rows] == ["gap of 9", "gap of -5", "gap of 1", "all"]
    assert rows[-1]["estimate"] == -5 and "-10.00%" in rows[-1]["note"]


def test_data_sets_count_as_comparisons():
    rows = judge_across({"a": [finding(-2.1)], "b": [finding(5)]}, n_claims=1)
    expected = [("a", "contradicted"), ("b", "reproduced"), ("all", "inconclusive")]
    assert [(row["comparison"], row["verdict"]) for row in rows] == expected


def test_findings_come_from_results_and_say_what_is_missing():
    units, under = Units(), ("paper", "tuned")
    results = Results(SimpleNamespace(repeats=units.repeats, estimate=units.estimate))
    for repeat in range(2):
        for model, value in (("new", 0.75), ("old", 0.5)):
            rows = pd.DataFrame({"slice": "", "metric": "acc", "unit": [0, 1], "value": value, "weight": 1})
            units.add(Run("paper", "tuned", model), repeat, rows)
    comparisons = (Comparison("a", "acc", Arm("new"), Arm("old")), Comparison("b", "acc", Arm("old"), 0.625))
    claim = Claim("X1", "New is better", comparisons, needs=frozenset({"image"}))
    assert [one.gap.mean for one in findings(claim, results, under, {"image"}, {"new", "old"})] == [0.25, -0.125]
    rows = judge(findings(claim, results, under, {"image"}, {"old"}), n_claims=1)
    assert [(row["comparison"], row["verdict"]) for row in rows] == [("b", "contradicted"), ("all", "untestable")]
    assert rows[-1]["note"] == "This run lacks: new."
