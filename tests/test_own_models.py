"""A researcher's model, from their file to a table and to lists."""

import io
import json
import shutil
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.stats import ttest_1samp
from typer.testing import CliRunner

import reprolib
from reprolib import InputError, Results, Study
from reprolib.cli import app
from reprolib.models.user_code import import_class
from reprolib.study.engine import Subject
from reprolib.tasks.ratings import Ease, Ranker, Ratings
from reprolib.tasks.ratings.side_features import Side
from reprolib.tasks.ratings.splits import random_split
from reprolib.testing import check_model

EXAMPLES = Path(__file__).parents[1] / "examples"
SMALL = {"data": "demo", "max_ratings": 4_000, "repeats": 2, "trials": 2, "jobs": 1}
LOGGED = """
import numpy as np
from pathlib import Path
from reprolib.tasks.ratings import Ranker

Path("imported").touch()
SIGN = 1

class Mine(Ranker):
    def learn(self, data):
        with open("fits", "a") as log:
            log.write("x")
        self.counts = SIGN * data.item_counts

    def score_all(self, users):
        return np.tile(self.counts, (len(users), 1))
"""


def command(*arguments):
    return CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


def finished(folder, **parameters):
    study = Study("dae", **SMALL | parameters, results_dir=folder)
    study.run()
    study.save()
    return study


@pytest.fixture(autouse=True)
def own_imports(monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))


@pytest.fixture(scope="module")
def out(tmp_path_factory):
    """The command's run of two of our models and the example's, in two processes."""
    folder = tmp_path_factory.mktemp("own")
    shutil.copy(EXAMPLES / "rp3beta.py", folder / "mine.py")
    given = SMALL | {"jobs": 2, "models": f"ease,popularity,{folder}/mine.py:Rp3beta", "settings": "rp3beta.alpha=0.8"}
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("REPROLIB_CACHE", str(folder / "cache"))
        pairs = (word for pair in (given | {"results_dir": folder / "out"}).items() for word in ("-p", *pair))
        outcome = command("run", "dae", *pairs)
    assert outcome.exit_code == 0 and "can test none of the paper's claims" in outcome.stdout, outcome.output
    return folder / "out"


def test_only_the_named_models_are_trained_and_the_manifest_says_how(out):
    results = Results.read(out)
    for table in ("metrics", "trials"):
        assert set(results.table(table)["model"]) == {"ease", "popularity", "rp3beta"}
    assert set(results.table("claims")["verdict"]) == {"untestable"} and set(results.table("metrics")["repeat"]) == {
        0,
        1,
    }
    tried = (
        results.select("trials", model="rp3beta", setting=None, protocol="paper")["settings"].map(json.loads).tolist()
    )
    assert [one["alpha"] for one in tried] == [0.8] * 4 and "beta" in tried[1]
    assert results.manifest["parameters"]["models"] == "ease,popularity,mine.py:Rp3beta"
    page = (out / "report.html").read_text(encoding="utf-8")
    assert "<h2>Ablations</h2>" in page and "dae-no-noise</code> sets" not in page
    assert "Only these models run: popularity, ease, rp3beta" in page and "nan" not in page.split("base64")[0].lower()


def test_compare_gives_the_paired_difference_of_the_units(out):
    table = pd.read_csv(io.StringIO(command("compare", out, "--format", "csv", "--against", "popularity").stdout))
    row = table.set_index("model").loc["rp3beta"]
    units = pd.read_parquet(out / "units.parquet").query(
        "protocol == 'strict' and metric == 'recall@50' and slice == ''"
    )
    by_user = units.pivot(index=["repeat", "unit"], columns="model", values="value")
    by_repeat = (by_user["rp3beta"] - by_user["popularity"]).groupby("repeat").mean()
    low, high = ttest_1samp(by_repeat, 0).confidence_interval()  # which the blocks' own noise can only widen
    assert row["difference"] == pytest.approx(by_repeat.mean(), rel=1e-4)
    assert row["difference_low"] <= low + 1e-6 and high - 1e-6 <= row["difference_high"] < high + 0.05
    assert table["mean"].is_monotonic_decreasing and row["paired"]


def test_compare_joins_folders_and_writes_each_format(out):
    finished("a_b", models="ials", save_models=False)
    text, markdown, latex = (
        command("compare", out, "a_b", "--format", form).stdout for form in ("text", "markdown", "latex")
    )
    assert (
        all(name in text for name in ("ials", "ease", "rp3beta", "recall@50 under strict")) and "unpaired" not in text
    )
    assert markdown.count("\n| ") == 4 and "\\toprule" in latex and latex.count("\\\\\n") == 5
    Path("a_b/units.parquet").unlink()
    assert "unpaired" not in command("compare", out, "a_b", "--against", "ease").stdout
    finished("c_d", models="ease", settings="ease.penalty=1", save_models=False)
    assert "ease (c\\_d)" in command("compare", out, "c_d", "--format", "latex").stdout


@pytest.mark.parametrize(
    ("other", "options", "message"),
    [
        ({"seed": 1}, [], "do not share their data and splits"),
        ({"max_ratings": 3_000}, [], "part of the data"),
        ({"relevant_from": 3}, [], "relevant_from is 4.0 in one and 3.0 in the other"),
        ({}, ["--metric", "recall@51"], "Did you mean 'recall@50'"),
        ({}, ["--against", "svd"], "No model 'svd' has recall@50"),
        ({}, ["nowhere"], "nowhere holds no results"),
    ],
)
def test_compare_refuses_what_it_cannot_pair(out, other, options, message):
    finished("other", models="popularity", save_models=False, **other)
    outcome = command("compare", out, "other", *options)
    assert outcome.exit_code == 1 and message in outcome.stderr


def test_compare_reads_published_results_of_format_1():
    table = reprolib.compare(str(EXAMPLES.parent / "book/results/dae/ml-100k"), protocol="paper", against="svd")
    assert table["model"][0] == "recommended" and table["difference"][0] < 0 and not table["paired"][0]


def test_every_named_model_is_served(out):
    outcome = command("recommend", out, "--for", "1", "-k", 3)
    assert len(outcome.stdout.splitlines()) == 4 and "These lists are from" in outcome.stderr
    for model in ("ease", "popularity", f"{out.parent}/mine.py:Rp3beta"):
        assert len(command("recommend", out, "--history", "1", "--model", model).stdout.splitlines()) == 11


def test_a_file_is_cached_until_it_changes_and_runs_only_when_it_is_given():
    def recall():
        return (
            finished("out", models="mine.py:Mine", protocols="paper").results.select(metric="recall@50")["mean"].item()
        )

    Path("mine.py").write_text(LOGGED)
    first, fits = recall(), Path("fits").read_text()
    Path("mine.py").write_text(LOGGED + "# a remark\n")
    assert recall() == first and Path("fits").read_text() == fits
    Path("mine.py").write_text(LOGGED.replace("SIGN = 1", "SIGN =-1"))
    assert recall() < first - 0.1

    Path("imported").unlink()
    fits = Path("fits").read_text()
    for model in (None, "mine"):
        with pytest.raises(InputError, match=r"Give its file again, as in --model FILE\.py:Mine"):
            reprolib.load("out", model)
    assert not Path("imported").exists()
    assert (reprolib.load("out", "mine.py:Mine").recommend("1")["score"] < 0).all()
    assert Path("fits").read_text() == fits  # loading did not train it


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_cell_s_model_follows_the_cells_that_it_reads(jobs):
    cells, study, found = {"__name__": "__main__"}, Study("dae", **SMALL | {"jobs": jobs}, models="popularity"), []
    exec(LOGGED, cells)
    study.add(cells["Mine"])
    for sign in (1, -1):
        cells["SIGN"] = sign
        found.append(study.run("paper").select(metric="recall@50").set_index("model")["mean"])
    assert found[0]["mine"] == found[0]["popularity"] > found[1]["mine"] + 0.1


@pytest.mark.parametrize(
    ("parameters", "message"),
    [
        ({"models": "eese"}, "Did you mean 'ease'"),
        ({"models": "gone.py:Mine"}, "no file at gone.py"),
        ({"models": "mine.py:Min"}, "no class 'Min'. Did you mean 'Mine'"),
        ({"models": "bad.py:Mine"}, r"bad.py could not be imported in <module> \(bad.py, line 2\): NameError"),
        ({"models": "no_such_module:Mine"}, "could not be imported: ModuleNotFoundError"),
        ({"models": "pathlib:Path"}, "must be a subclass of"),
        ({"models": ["all", Ease]}, "already a model named ease"),
        ({"protocols": "strikt"}, "Did you mean 'strict'"),
        ({"settings": "eas.penalty=1"}, "Did you mean 'ease'"),
        ({"settings": "ease.penalti=1"}, "Did you mean 'penalty'"),
        ({"settings": "ease.penalty=high"}, "penalty of Ease is wrong"),
        ({"settings": "ease.penalty=1", "models": "svd"}, "which models leaves out"),
    ],
)
def test_a_mistake_is_named_before_any_training(parameters, message):
    Path("mine.py").write_text(LOGGED)
    Path("bad.py").write_text("x = 1\nundefined\n")
    with pytest.raises(InputError, match=message):
        Study("dae", **SMALL | parameters)


def test_a_model_that_breaks_the_contract_stops_the_run_before_the_others_train():
    class Flat(Ranker):
        def learn(self, data):
            pass

        def score_all(self, users):
            return np.zeros(len(users))

    study = Study("dae", **SMALL, models=["ease", Flat])
    with pytest.raises(InputError, match="Flat breaks the contract: score_all must return a row for each user"):
        study.run()
    assert study.results.table("trials").empty


def test_a_saved_model_is_refused_to_code_that_has_changed():
    Path("mine.py").write_text(
        LOGGED.replace("        self.counts =", "        print('learning')\n        self.counts =")
    )
    finished("out", models="mine.py:Mine", protocols="paper")
    arguments, text = ("recommend", "out", "--history", "1", "--model", "mine.py:Mine"), Path("mine.py").read_text()
    Path("mine.py").write_text(text.replace("users):", 'users):  # a remark\n        "A docstring."'))
    assert command(*arguments).stdout.count("\n") == 11
    Path("mine.py").write_text(text.replace("return np", "return -np"))
    assert "Mine.score_all has changed since the model mine was saved" in command(*arguments).stderr


def test_ordinary_python_reaches_the_workers_and_the_saved_model():
    Path("mine.py").write_text("""
import functools
import numpy as np
from reprolib import Settings
from reprolib.tasks.ratings import Ranker

@functools.cache
def one(n):
    return one(n - 1) if n else 1

class Mine(Ranker):
    class Config(Settings):
        cap: float = float("inf")

    @functools.cached_property
    def sign(self):
        return one(3)

    def learn(self, data):
        self.cells, self.shape = (data.user, data.item), data.shape

    def score_all(self, users):
        seen = np.zeros(self.shape)
        seen[self.cells] = self.sign
        return np.tile(seen.sum(axis=0).clip(max=self.settings.cap), (len(users), 1))
""")
    study = finished("out", models="popularity,mine.py:Mine", protocols="paper", jobs=2)
    assert study.results.select(metric="recall@50")["mean"].nunique() == 1
    assert len(reprolib.load("out", "mine.py:Mine").recommend("1")) == 10


def test_nothing_of_a_replaced_model_stays_in_the_results():
    class Config(reprolib.Settings):
        unused: int = 0

    def defined(sign):
        exec(LOGGED.replace("SIGN = 1", f"SIGN = {sign}"), cells := {"__name__": "__main__"})
        cells["Mine"].Config = Config
        return cells

    study = Study("dae", **SMALL, models="popularity", protocols="paper")
    study.add(defined(1)["Mine"])
    study.set_ablations(study.entry("mine").ablation("twin", unused=1))
    study.run()
    study.add((cells := defined(-1))["Mine"])
    recall = study.run().select(metric="recall@50", recipe="tuned").set_index("model")["mean"]
    assert recall["twin"] == recall["mine"] < recall["popularity"]

    study.sweep("mine", {"unused": [2]})
    assert len(study.run().select(setting="unused=2"))
    cells["SIGN"] = 1
    assert study.run().select(setting="unused=2").empty


def test_compare_refuses_a_task_that_splits_in_its_own_way():
    paper = Study("dae", **SMALL).paper

    class Other(paper.task):
        def make_split(self, protocol, repeat):
            return random_split(self.ratings, self.seed + 1) if protocol == "paper" else None

    papers = paper, replace(paper, task=Other)
    runs = [Study(one, **SMALL, models="popularity").run("paper") for one in papers]
    with pytest.raises(InputError, match="digest of the test rows of paper"):
        reprolib.compare(*runs)


def test_compare_says_what_it_does_not_know():
    finished("one", models="bias,ease,popularity", repeats=1, protocols="paper", save_models=False)
    text = command("compare", "one", "--metric", "recall@50").stdout
    assert (
        "unknown" in text
        and " level\n" not in text
        and "inf" not in command("compare", "one", "--format", "csv").stdout
    )
    assert "for want of this figure: ease, popularity" in command("compare", "one").stdout


def test_cold_keeps_fixed_settings_in_ablations_and_refuses_a_sweep():
    settings = "dae.newcomers=0,dae.size=4,dae.pretraining=1"
    study = Study("dae", **SMALL | {"trials": 1}, models="dae,dae-no-noise", settings=settings, protocols="cold")
    subject = Subject("cold", "tuned", study.entry("dae-no-noise"))
    study.engine.tune([subject])
    assert study.engine.choice(subject).settings["newcomers"] == 0
    with pytest.raises(InputError, match="cold is itself a sweep"):
        study.sweep("dae", {"noise": [0]}, "cold")


def test_a_fixed_setting_that_cannot_train_is_named():
    with pytest.raises(InputError, match=r"With ease\.penalty=-5, the run failed"):
        Study("dae", **SMALL, models="ease", settings="ease.penalty=-5").run("paper")


def test_the_example_keeps_the_contract_and_equals_its_walk_by_hand():
    model = import_class(f"{EXAMPLES}/rp3beta.py:Rp3beta")
    check_model(model)
    # User 0 rated items 0 and 1, and user 1 items 1 and 2. From user 0, a walk ends at item 2 with chance 1/8.
    data = Ratings(np.array([0, 0, 1, 1]), np.array([0, 1, 1, 2], np.int32), np.ones(4), None, (2, 3))
    fitted = model(Side(np.zeros((2, 0)), np.zeros((3, 0))), beta=1).fit(data)
    assert fitted.score_all(np.array([0]))[0].tolist() == [3 / 8, 1 / 2 / 2, 1 / 8]
