"""The plan agrees with the claims that the code declares."""

from itertools import product

import pandas as pd
import pytest
import yaml
from typer.testing import CliRunner

from reprolib.cli import app
from reprolib.registry import CHAPTERS, find_paper, parameters_of
from reprolib.study.blocks import Run
from reprolib.study.claims import Arm
from reprolib.study.extras import Extras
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


@pytest.mark.parametrize("chapter", CHAPTERS)
def test_a_run_has_the_extras_of_the_claims_that_it_decides(plan, chapter):
    paper = find_paper(chapter)
    for run in (run for run in plan.runs if run.chapter == chapter):
        extras = Extras(paper.claims, run.parameters.get("extras", "all"))
        for claim in (claim for claim in paper.claims if run.name in plan.claims[claim.id]["decided_by"]):
            arms = [arm for one in claim.comparisons if one.decides for arm in (one.first, one.second)]
            for under, arm in product(claim.deciding_conditions, (arm for arm in arms if isinstance(arm, Arm))):
                is_swept = arm.setting.startswith(("size=", "layers=", "window=", "dimensions=", "epochs="))
                if is_swept or under[1] == "as-published" or paper.roles.get(arm.model) == "ablation":
                    assert extras.include(Run(*under, *arm)), (run.name, claim.id)


def test_every_run_has_a_cost_and_all_fit_the_budget(plan, book):
    costs = pd.read_csv(book / "results/benchmarks/plan_cost.csv")
    assert costs.groupby("run")["repeats"].max().to_dict() == {
        run.names[1]: run.parameters["repeats"] for run in plan.runs
    }
    assert costs["CPU hours"].sum() <= 30


def test_a_draft_is_not_run_with_its_seed(plan, tmp_path):
    (tmp_path / "plan.yml").write_text(yaml.dump(plan.model_dump() | {"status": "draft"}))
    outcome = CliRunner().invoke(app, ["study", str(tmp_path / "plan.yml")])
    assert outcome.exit_code == 1 and "its seed is kept" in outcome.stderr
