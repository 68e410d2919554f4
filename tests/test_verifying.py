"""`reprolib study --verify`, on small runs of the chapters. CPRFA's is beside its own study."""

import json
import re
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
from reprolib.data.csv_output import csv_bytes
from reprolib.study.folder import Folder
from reprolib.tasks.ratings.knn import Bias

MODELS = {"dae": "svd,bias,ease,dae-item-only", "health": "health,gbdt", "word2vec": "word2vec-joined,item-knn"}
RESULTS = Path("results/dae/shop")


def shorten(patch):
    patch.setattr("reprolib.papers.health.paper.PUBLISHED_EPOCHS", dict.fromkeys(["quick", "standard"], 1))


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
    given = {
        "data": table,
        "profile": "quick",
        "jobs": 1,
        "save_models": False,
        "trials": 2,
        "repeats": 2,
        "models": MODELS[chapter],
        "extras": "none" if chapter == "health" else "all",
    }
    Path("study.yml").write_text(yaml.dump([{"chapter": chapter, "name": "shop", "parameters": given}]))
    study = Study(chapter, **given, results_dir=f"results/{chapter}/shop")
    study.run()
    study.save()
    for name, rows in judged_across(Path("study.yml"), chapter).items():
        Path(f"results/{chapter}/{name}.csv").write_bytes(csv_bytes(rows))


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


def counts(outcome):
    return re.search(r"All (\S+) refitted figures are within 0.002, and (\S+) are", outcome.stdout).groups()


def test_a_refit_from_another_folder_is_identical_and_changes_no_file(study, monkeypatch):
    shutil.rmtree("cache")
    before = {file.resolve(): file.read_bytes() for file in RESULTS.iterdir()}
    monkeypatch.chdir("results")
    outcome = verify(file="../study.yml")
    assert outcome.exit_code == 0 and len(set(counts(outcome))) == 1
    assert {file.resolve(): file.read_bytes() for file in Path("dae/shop").iterdir()} == before


@pytest.mark.parametrize(("chapter", "table"), [("health", "adoptions.csv"), ("word2vec", "events.csv")])
def test_the_other_chapters_take_their_published_settings(chapter, table, monkeypatch):
    shorten(monkeypatch)
    publish(chapter, table)
    outcome = verify()
    assert outcome.exit_code == 0 and len(set(counts(outcome))) == 1, outcome.output


def test_verdicts_are_checked_with_no_data(study):
    Path("ratings.csv").unlink()
    outcome = verify("--record")
    assert outcome.exit_code == 0 and "Nothing was refitted, as ratings.csv is not here" in outcome.stdout
    assert Folder(RESULTS).verification() is None


@pytest.mark.parametrize(
    ("file", "old", "new"),
    [
        ("shop/metrics.csv", r"(svd,,,1,rmse,\d\.\d{3})\d", r"\g<1>00"),
        ("shop/intervals.csv", r"(svd,,,rmse,.*),[^,]*\n", r"\1,9\n"),
        ("shop/claims.csv", "untestable", "reproduced"),
        ("shop/parts.csv", "untestable", "no-gain"),
        ("shop/comparisons.csv", "This run", "That run"),
        ("claims.csv", "untestable", "mixed"),
    ],
)
def test_any_edit_to_a_figure_or_verdict_fails(study, file, old, new):
    path = RESULTS.parent / file
    path.write_text(re.sub(old, new, path.read_text(), count=1))
    outcome = verify("--no-refit")
    assert outcome.exit_code == 1 and f"{file}, line" in outcome.stdout and "Not verified: dae/shop" in outcome.stderr


def test_changed_settings_fail(study):
    manifest = Results.read(RESULTS).manifest
    next(model for model in manifest["models"] if model["model"] == "bias")["settings"]["item_damping"] = 1e6
    (RESULTS / "manifest.json").write_text(json.dumps(manifest))
    assert "bias task=rating: the manifest gives other settings" in verify().stdout


def test_a_model_that_has_moved_a_little_fails(study, monkeypatch):
    score = Bias.score
    monkeypatch.setattr(Bias, "score", lambda *given: score(*given) + 0.1)
    assert "paper tuned bias rmse: " in verify().stdout
    assert verify("--tolerance", "0.05").exit_code == verify("--no-refit").exit_code == 0


def test_other_data_or_parameters_or_no_run_are_named(study):
    assert "seed is 1 now, and was 0" in verify("-p", "seed", "1").stdout
    pd.read_csv("ratings.csv")[1:].to_csv("ratings.csv", index=False)
    assert "the data's digest is" in verify().stdout
    (RESULTS / "blocks.parquet").write_text("<<<<<<< HEAD\n")
    assert "missing or damaged" in verify().stdout
    shutil.rmtree("results")
    outcome = verify()
    assert outcome.exit_code == 1 and "no published run" in outcome.stdout
    Path("study.yml").write_text("[]")
    assert "lists no run" in verify().stderr


def test_a_record_holds_until_the_results_change(study):
    assert verify("--record").exit_code == 0
    assert Folder(RESULTS).verification()["faults"] == []
    (RESULTS / "metrics.csv").write_text("")
    assert Folder(RESULTS).verification() is None


def test_format_1_passes_only_while_its_files_are_those_that_were_verified():
    shutil.copytree(Path(__file__).parent / "study/released/format-1", "results/health")
    Path("study.yml").write_text("[{chapter: health, name: coat}]")
    outcome = verify()
    assert outcome.exit_code == 0 and "not checked again, as format 1 has no blocks" in outcome.stdout
    claims = Path("results/health/coat/claims.csv")
    claims.write_text(claims.read_text().replace("inconclusive", "reproduced"))
    assert verify().exit_code == 1
