"""A repeat is a whole experiment, a failed fit is restarted, and a result folder is enough to go on from."""

import json
import os
import shutil
import subprocess
import sys
from dataclasses import replace
from pathlib import Path
from typing import ClassVar

import numpy as np
import pandas as pd
import pytest
import yaml

import reprolib
from reprolib import Entry, InputError, Recipe, Results, Run, Settings, Study
from reprolib.registry import find_paper
from reprolib.study.failures import RESTARTS, Check, Learning, until_sound
from reprolib.study.plan import Plan
from reprolib.tasks.adoptions import AdoptionModel, Scores
from reprolib.tasks.ratings.knn import Bias

SMALL = {"data": "demo", "max_ratings": 4_000, "trials": 2, "jobs": 1, "save_models": False, "results_dir": "out"}
FIGURES = ("metrics.csv", "intervals.csv", "claims.csv", "trials.csv", "curves.csv", "blocks.parquet")


def saved(**given):
    study = Study("dae", **SMALL | {"models": "svd,bias", "protocols": "paper", "repeats": 2} | given)
    study.run()
    study.save()
    return study


def files(folder="out"):
    return {name: Path(folder, name).read_bytes() for name in FIGURES}


@pytest.fixture
def work(monkeypatch, tmp_path):
    """From its call on, there is no cache, and each search and fit is listed as the name of its model."""

    def watch():
        done = []
        shutil.rmtree(tmp_path / "cache", ignore_errors=True)
        monkeypatch.setenv("REPROLIB_CACHE", str(tmp_path / "cache"))
        real = reprolib.study.engine.in_parallel

        def listing(tasks, *rest):
            done.extend((task.func.__self__.model.__name__, task.func.__self__.seed) for task in tasks.values())
            return real(tasks, *rest)

        monkeypatch.setattr("reprolib.study.engine.in_parallel", listing)
        return done

    return watch


@pytest.mark.parametrize(
    ("chapter", "protocol"),
    [("dae", "paper"), ("dae", "strict"), ("health", "paper"), ("health", "strict"), ("word2vec", "strict")],
)
def test_each_repeat_has_its_own_split_whatever_their_number(chapter, protocol):
    few, many = (Study(chapter, data="demo", repeats=count) for count in (2, 7))
    tested = [many.split(protocol, "test", repeat).held_out for repeat in range(2)]
    assert not tested[0].equals(tested[1]) and few.split(protocol, "test", 1).held_out.equals(tested[1])


def test_each_repeat_has_its_own_search_and_an_ablation_takes_that_repeats_settings():
    study = Study("dae", **SMALL | {"models": "svd", "protocols": "paper", "repeats": 3, "trials": 3})
    study.add(study.entry("svd").ablation("small", rank=1))
    trials = study.run("paper", "tuned").select("trials", setting="task=rating")
    drawn = trials.query("model == 'svd' and trial > 0")["settings"]
    assert drawn.nunique() == len(drawn) == 6
    winners = trials.loc[trials.groupby(["model", "repeat"])["validation"].idxmax()].set_index(["model", "repeat"])
    for repeat in range(3):
        full, ablation = (json.loads(winners.loc[(name, repeat), "settings"]) for name in ("svd", "small"))
        assert ablation == full | {"rank": 1}


@pytest.mark.parametrize(("figures", "failures"), [([0.7], 0), ([0.59, 0.5, 0.61], 2), ([0.5] * 4, 4)])
def test_a_fit_that_keeps_under_half_of_the_winners_lead_takes_the_next_seed(figures, failures):
    check = Check.of(Learning(lambda seed, _: figures[seed - 10], 0.5), pd.Series({"validation": 0.7}), True)
    assert until_sound(lambda seed: seed, 10, None, check) == (10 + min(failures, RESTARTS), failures)


class Fickle(AdoptionModel):
    """It learns the items' odds, except that its first seed learns nothing once the validation rows are added."""

    Config = Settings
    first_seeds: ClassVar = ()

    def train(self, data, epochs):
        item, adopted = data.examples.pairs.item, data.examples.adopted
        self.odds = np.bincount(item, adopted - adopted.mean(), len(self.side.item_codes))
        self.odds *= not (self.seed in self.first_seeds and len(item) > 1_100)
        yield 0.0

    def score(self, pairs):
        return Scores(self.odds[pairs.item])


def test_a_failed_fit_enters_no_tuned_figure_but_counts_as_published(monkeypatch):
    paper = replace(find_paper("health"), entries=[Entry("fickle", Fickle, "paper")], experiments=(), tables={})
    study = Study(replace(paper, recipe=lambda *_: Recipe({"epochs": 1, "threshold": 0})), data="demo", jobs=1)
    monkeypatch.setattr(Fickle, "first_seeds", [study.task.model_seed(repeat) for repeat in range(3)])
    monkeypatch.setattr(Study, "_checked", lambda _, subject: subject)
    results = study.run("paper")
    assert results.models.set_index("recipe")["failures"].to_dict() == {"as-published": 2, "tuned": 3}
    figures = results.select("metrics", metric="auc").groupby("recipe")["value"]
    assert (figures.get_group("as-published") == 0.5).all() and (figures.get_group("tuned") != 0.5).all()
    assert "fickle had 3 failed fits in 3 repeats" in reprolib.report.failures(results).data


def test_a_run_adds_the_missing_repeats_and_equals_one_that_did_all_at_once(work):
    saved(repeats=3, results_dir="whole")
    saved(repeats=2)
    done = work()
    third = saved(repeats=3).task.model_seed(2)
    assert {seed for _, seed in done} == {third} and files() == files("whole")
    units = (pd.read_parquet(f"{folder}/units.parquet").astype(str) for folder in ("out", "whole"))
    assert len({frozenset(table.itertuples(index=False)) for table in units}) == 1


def test_what_a_smaller_run_leaves_out_is_kept_for_later(work):
    saved()
    before, done = files(), work()
    assert set(saved(repeats=1, models="bias").results.table("metrics")["model"]) == {"bias"}
    saved()
    assert not done and files() == before


def test_a_chapter_is_executed_again_with_no_cache_and_no_training(run_notebook, work):
    given = {"data": "demo", "max_plays": 3_000, "models": "word2vec,popularity", "protocols": "paper"}
    given |= {"repeats": 2, "trials": 1, "save_models": False, "results_dir": "out"}
    _, first = run_notebook("word2vec", **given)
    before, done = files(), work()
    Path("out/units.parquet").unlink()  # as in a clone
    assert run_notebook("word2vec", **given)[1] == first and not done and files() == before


def test_a_clone_in_another_place_goes_on_from_the_folder(tmp_path):
    saved(models="bias")
    shutil.copytree(Path(reprolib.__file__).parent, tmp_path / "clone/reprolib")
    given = SMALL | {"models": "bias", "protocols": "paper", "repeats": 2}
    script = f"import reprolib; reprolib.Study('dae', **{given}).run(); print(reprolib.__file__)"
    elsewhere = os.environ | {"PYTHONPATH": str(tmp_path / "clone"), "REPROLIB_CACHE": str(tmp_path / "cache")}
    assert "clone" in subprocess.check_output([sys.executable, "-c", script], env=elsewhere, text=True)
    assert not list(tmp_path.glob("cache/runs/*"))


def test_changed_code_is_run_again_unless_the_user_trusts_the_folder(work, monkeypatch):
    saved()
    before, done = files(), work()
    monkeypatch.setattr(Bias, "score", lambda self, query, _: np.full(len(query), self.mean))
    assert saved(resume="trust").results.manifest["trusted_work"] == 4 and not done and files() == before
    assert saved().results.manifest["trusted_work"] == 0
    assert {name for name, _ in done} == {"Bias"} and files() != before


def test_trust_takes_no_work_that_was_asked_otherwise_and_refuses_another_experiment(work):
    saved()
    before, done = files(), work()
    with pytest.raises(InputError, match="seed is 1 now, and was 0"):
        saved(resume="trust", seed=1)
    assert files() == before
    saved(resume="trust", settings="bias.user_damping=99")
    assert {name for name, _ in done} == {"Bias"}


def test_a_damaged_folder_is_computed_again(work):
    saved()
    before, done = files(), work()
    Path("out/blocks.parquet").write_bytes(b"version https://git-lfs")
    with pytest.raises(InputError, match=r"blocks\.parquet is missing or damaged"):
        Results.read("out").estimate(Run("paper", "tuned", "svd"), "rmse")
    saved()
    assert done and files() == before


def test_a_users_model_is_paired_with_published_blocks_alone():
    together = reprolib.compare(saved(results_dir="both", repeats=3).results, metric="rmse", against="bias")
    saved(models="bias", repeats=3, results_dir="published")
    Path("published/units.parquet").unlink()
    saved(models="svd", repeats=3, results_dir="mine")
    apart = reprolib.compare("mine", "published", metric="rmse", against="bias")
    pd.testing.assert_frame_equal(apart, together, rtol=1e-4)
    assert apart.set_index("model").loc["svd", "paired"]


def test_a_frozen_plan_admits_only_its_own_seed_and_repeats():
    plan = Plan(status="frozen", seed=7, runs=[{"chapter": "dae", "name": "a", "parameters": {"repeats": 5}}])
    used = [{"seed": 7, "repeats": 5}, {"seed": 0, "repeats": 5}, {"seed": 7, "repeats": 2}]
    assert [plan.admits(plan.runs[0], parameters) for parameters in used] == [True, False, False]


def test_units_of_other_results_are_not_carried_over():
    saved(seed=1, results_dir="other")
    saved()
    shutil.copy("other/units.parquet", "out")  # as when new results are pulled over an old checkout
    saved()
    assert pd.read_parquet("out/units.parquet").query("metric == 'rmse'").empty


def test_a_plan_gives_the_margins_and_keeps_a_drafts_seed():
    margins = {"D2": {"paper, tuned": {"recall@50 over svd": 0.5}}}
    plan = {"status": "draft", "seed": 7, "runs": [{"chapter": "dae", "name": "demo", "margins": margins}]}
    Path("plan.yml").write_text(yaml.dump(plan))
    with pytest.raises(InputError, match="its seed is kept"):
        saved(plan="plan.yml", seed=7)
    manifest = saved(plan="plan.yml").results.manifest
    assert manifest["scope"]["margins"] == margins
    assert manifest["plan"] == {"status": "draft", "digest": Plan.read(Path("plan.yml")).digest}
    with pytest.raises(InputError, match="no run of health named demo"):
        Study("health", data="demo", plan="plan.yml")
