"""The plan agrees with the claims that the code declares."""

import pytest
from typer.testing import CliRunner

from reprolib.cli import app
from reprolib.registry import CHAPTERS, find_paper, parameters_of
from reprolib.study.plan import Plan


@pytest.fixture(scope="module")
def plan(book):
    return Plan.read(book / "plan.yml")


@pytest.mark.parametrize("chapter", CHAPTERS)
def test_every_claim_has_its_parts_and_deciding_runs_with_five_repeats_or_more(plan, chapter):
    runs = {run.name: run for run in plan.runs if run.chapter == chapter}
    for claim in find_paper(chapter).claims:
        entry = plan.claims[claim.id]
        parts = {one.part for one in claim.comparisons if one.decides and one.part}
        assert entry["statement"] == claim.statement and set(entry["parts_on_each"]) == (parts or {"one"})
        assert min(parameters_of(chapter).checked(runs[name].parameters).repeats for name in entry["decided_by"]) >= 5
        assert entry.get("power") or entry["untestable_as_a_whole"]


@pytest.mark.parametrize("chapter", CHAPTERS)
def test_a_deciding_run_has_a_margin_for_each_comparison_that_decides(plan, chapter):
    """One that the plan lacked would be taken from the run's test figures."""
    runs = {run.name: run for run in plan.runs if run.chapter == chapter}
    for claim in find_paper(chapter).claims:
        entry, known = plan.claims[claim.id], {one.name for one in claim.comparisons}
        needed = {one.name for one in claim.comparisons if one.decides and not one.needs}
        for name in entry["decided_by"]:
            for under, margins in runs[name].margins.get(claim.id, {}).items():
                assert margins.keys() <= known
                assert under not in entry.get("power", {}) or needed <= margins.keys()


def test_a_draft_is_not_run_with_its_seed(plan, book):
    if plan.status != "draft":
        pytest.skip("the plan is frozen")
    outcome = CliRunner().invoke(app, ["study", str(book / "plan.yml")])
    assert outcome.exit_code == 1 and "its seed is kept" in outcome.stderr
