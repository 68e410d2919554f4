"""`reprolib study --verify`, on small runs of the chapters. CPRFA's is beside its own study."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import yaml
from typer.testing import CliRunner

from reprolib import Results, Study
from reprolib.cli import app
from reprolib.cli.run import judged_across
from reprolib.study import agreement
from reprolib.study.result_files import Folder
from reprolib.tasks.ratings.knn import Bias

MODELS = {"dae": "svd,bias,ease,dae-item-only", "health": "health,gbdt", "word2vec": "word2vec-joined,item-knn"}
RESULTS = Path("results/dae/shop")


def shorten(patch):
    patch.setattr("reprolib.papers.health.paper.PUBLISHED_EPOCHS", 1)


def publish(chapter, table):
    """Test some models in the working folder, and write the result files."""
    rng = np.random.default_rng(0)
    user = np.repeat(np.arange(120), 12)
    item = np.concatenate([(first + np.arange(12)) % 30 for first in rng.integers(30, size=120)])
    rows = pd.DataFrame({"user_id": user, "item_id": item, "timestamp": 1_700_000_000 + 60 * np.arange(len(user))})
    columns = {
        "dae": rows.drop(columns="timestamp").assign(rating=1 + (item + rng.integers(2, size=len(user))) % 5),
        "health": rows.assign(timestamp=1_700_000_000 + rows.index % 12, outcome=item % 2),
        "word2vec": rows.assign(user_id=user % 6),
    }
    columns[chapter].to_csv(table, index=False)
    given = {"data": table, "profile": "quick", "jobs": 1, "save_models": False, "trials": 2, "models": MODELS[chapter]}
    Path("study.yml").write_text(yaml.dump([{"chapter": chapter, "name": "shop", "parameters": given}]))
    study = Study(chapter, **given, results_dir=f"results/{chapter}/shop")
    study.run()
    study.save()
    judged_across(Path("study.yml"), chapter).to_csv(f"results/{chapter}/claims.csv", index=False)


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(folder := tmp_path_factory.mktemp("published"))
        patch.setenv("REPROLIB_CACHE", str(folder / "cache"))
        shorten(patch)
        publish("dae", "ratings.csv")
    return folder


@pytest.fixture
def study(published, monkeypatch):
    """A copy in the working folder, with the cache of its run."""
    shutil.copytree(published, ".", dirs_exist_ok=True)
    monkeypatch.setenv("REPROLIB_CACHE", str(Path("cache").resolve()))
    shorten(monkeypatch)


def verify(*more, file="study.yml"):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("reprolib.study.jobs.tune", lambda *_, **__: pytest.fail("It tuned."))
        return CliRunner().invoke(app, ["study", file, "--verify", *more], catch_exceptions=False)


def shift(name, column):
    rows = Results.read(RESULTS).table(name)
    rows.loc[(rows["model"] == "svd") & (rows["metric"] == "rmse") & (rows["setting"] == ""), column] += 1
    rows.to_csv(RESULTS / f"{name}.csv", index=False)


def test_a_refit_from_another_folder_agrees_and_changes_no_file(study, monkeypatch):
    shutil.rmtree("cache")
    before = {file.resolve(): file.read_bytes() for file in RESULTS.iterdir()}
    monkeypatch.chdir("results")
    outcome = verify(file="../study.yml")
    words = outcome.stdout.split()
    assert outcome.exit_code == 0 and words[:3] == ["dae/shop:", "verified.", "All"] and words[3] == words[6]
    assert {file.resolve(): file.read_bytes() for file in Path("dae/shop").iterdir()} == before


@pytest.mark.parametrize(("chapter", "table"), [("health", "adoptions.csv"), ("word2vec", "events.csv")])
def test_the_other_chapters_take_their_published_settings(chapter, table, monkeypatch):
    shorten(monkeypatch)
    publish(chapter, table)
    outcome = verify()
    words = outcome.stdout.split()
    assert outcome.exit_code == 0 and words[3] == words[6], outcome.output


def test_a_changed_figure_fails(study):
    shift("intervals", ["mean", "low", "high"])
    assert "paper tuned svd rmse: intervals.csv does not follow" in verify().stdout
    shift("metrics", "value")
    outcome = verify()
    assert outcome.exit_code == 1 and "paper tuned svd rmse: " in outcome.stdout and "against a" in outcome.stdout
    assert "Not verified: dae/shop" in outcome.stderr


def test_changed_settings_fail(study):
    manifest = Results.read(RESULTS).manifest
    next(model for model in manifest["models"] if model["model"] == "bias")["settings"]["item_damping"] = 1e6
    (RESULTS / "manifest.json").write_text(json.dumps(manifest))
    assert "paper tuned bias rmse: " in verify().stdout


def test_a_broken_model_fails(study, monkeypatch):
    shutil.rmtree("cache")
    monkeypatch.setattr(Bias, "score", lambda self, query, _: np.full(len(query), self.mean))
    assert "paper tuned bias rmse: " in verify().stdout


def test_other_data_or_parameters_or_no_run_are_named(study):
    assert "seed is 1, but the published run had 0" in verify("-p", "seed", "1").stdout
    pd.read_csv("ratings.csv")[1:].to_csv("ratings.csv", index=False)
    assert "digests differ" in verify().stdout
    (RESULTS / "metrics.csv").write_text("<<<<<<< HEAD\n")
    assert "are damaged" in verify().stdout
    shutil.rmtree("results")
    outcome = verify()
    assert outcome.exit_code == 1 and "no published run" in outcome.stdout
    Path("study.yml").write_text("[]")
    assert "lists no run" in verify().stderr


def test_a_record_holds_until_the_results_change(study):
    assert verify("--record").exit_code == 0
    assert Folder(RESULTS).verification()["faults"] == []
    shift("metrics", "value")
    assert Folder(RESULTS).verification() is None


def test_what_the_seeds_explain():
    def metrics(**models):
        rows = [(name, repeat, value) for name, values in models.items() for repeat, value in enumerate(values)]
        labels = {"protocol": "paper", "recipe": "tuned", "setting": "", "slice": "", "metric": "auc"}
        return pd.DataFrame(rows, columns=["model", "repeat", "value"]).assign(**labels)

    wide, lucky = [0.79, 0.80, 0.81], [0.699, 0.700, 0.701]
    published = metrics(a=wide, b=wide, c=lucky, d=[0.6] * 3, e=[0.6] * 3, gone=[0.5] * 3)
    refitted = metrics(a=[0.85], b=[0.851], c=[0.74], d=[0.6], e=[0.601], new=[0.5])
    rows = agreement.compare(refitted, published).set_index("model")
    assert rows["allowed"][:5].tolist() == pytest.approx([0.0505, 0.0505, 0.0505, 0.0005, 0.0005])
    assert list(rows.index[rows["agrees"]]) == ["a", "c", "d"] and list(rows.index[rows["is_identical"]]) == ["d"]
    assert list(rows.index[rows["is_loose"]]) == ["a", "b", "c"]
    assert {"gone", "new"} <= set(rows.index)
