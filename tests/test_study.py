"""The Python interface, and chapters in which only some models or protocols run."""

import sys
from pathlib import Path

import nbformat
import numpy as np
import pandas as pd
import pytest
from typer.testing import CliRunner

import reprolib
from reprolib import InputError, Results, Run, Study, report
from reprolib.cli import app
from reprolib.cli.notebooks import NOTEBOOKS
from reprolib.registry import CHAPTERS, find_paper
from reprolib.report.display import NOT_RUN

AUTOREC = Path(__file__).parents[1] / "examples/autorec"
SMALL = {"data": "demo", "repeats": 2, "trials": 2, "jobs": 1}


@pytest.fixture
def small(text_encoder):
    caps = {"cprfa": {"text_encoder": text_encoder}, "dae": {"max_ratings": 4_000}, "word2vec": {"max_plays": 3_000}}
    return lambda chapter, **more: SMALL | caps.get(chapter, {}) | more


def test_a_model_is_fitted_scored_and_asked_in_the_users_own_ids():
    rng = np.random.default_rng(0)
    rows = pd.DataFrame(
        [(f"{user:03}", f"i{item}") for user in range(40) for item in rng.permutation(20)[:9]],
        columns=["user_id", "item_id"],
    )
    rows.assign(rating=rng.integers(1, 6, len(rows))).to_csv("ratings.csv", index=False)
    study = Study("dae", data="ratings.csv")
    split, curves = study.split("paper", held_out="test"), []
    assert sorted(map(tuple, pd.concat([split.train, split.held_out])[list(rows)].to_numpy())) == sorted(
        map(tuple, rows.to_numpy())
    )

    model = study.build("svd", rank=2).fit(split, epochs=3, watch=lambda curve, _: curves.append(curve))
    predicted = [model.score(user, item).item() for user, item in split.held_out[list(rows)].to_numpy()]
    rmse = np.sqrt(np.mean((np.clip(predicted, 1, 5) - split.held_out["rating"]) ** 2))
    assert model.evaluate()["rmse"] == pytest.approx(rmse, rel=1e-5) == curves[-1]["test rmse"].iloc[-1]
    assert [len(curve) for curve in curves] == [1, 2, 3, 3]
    unseen = set(rows["item_id"]) - set(split.train.query("user_id == '007'")["item_id"])
    assert set(model.recommend("007", k=99)["item_id"]) == unseen
    assert len(study.build("ease").fit().recommend("007", k=99)) == 20 - 9
    with pytest.raises(InputError, match="Did you mean 'rank'"):
        study.build("svd", rnak=2)


@pytest.mark.parametrize("chapter", CHAPTERS)
def test_every_task_recommends_from_a_split_and_from_tuned_settings(chapter, small):
    study = Study(chapter, **small(chapter, models="popularity"))
    split = study.split()
    model, query = study.build("popularity").fit(split), split.train.iloc[0, 0]
    assert np.isfinite(model.evaluate()).all() and len(model.evaluate()) > 2
    seen = set(split.train.loc[split.train.iloc[:, 0] == query].get("item_id", []))
    listed = model.recommend(query, k=5, seen="drop")
    assert len(listed) == 5 and (chapter == "health" or not seen & set(listed["item_id"]))
    assert study.fit("popularity").recommend(query, k=5)["score"].is_monotonic_decreasing


def test_live_and_saved_results_give_the_same_tables(small):
    study = Study("dae", **small("dae", models="bias,item-knn,svd", results_dir="out"))
    live = study.run()
    study.save()
    saved, first, second = Results.read("out"), Run("paper", "tuned", "svd"), Run("paper", "tuned", "bias")
    for table in ("metrics", "intervals", "curves"):
        pd.testing.assert_frame_equal(saved.table(table), live.table(table), check_dtype=False, rtol=1e-4)
    assert saved.difference(first, second, "rmse") == pytest.approx(live.difference(first, second, "rmse"))
    assert report.costs(saved, "paper", {"rating": "rmse"}).equals(report.costs(live, "paper", {"rating": "rmse"}))
    assert report.advice(saved, ("paper", "rmse")).data == report.advice(live, ("paper", "rmse")).data


def test_a_second_run_trains_nothing_and_another_seed_does(small, monkeypatch):
    def metrics(seed):
        return Study("dae", **small("dae", models="svd", protocols="cold", seed=seed)).run().table("metrics")

    first = metrics(0)
    monkeypatch.setattr("torch.linalg.cholesky", lambda *_: 1 / 0)
    pd.testing.assert_frame_equal(metrics(0), first)
    with pytest.raises(ZeroDivisionError):
        metrics(1)


def test_a_changed_ablation_runs_with_the_settings_that_the_manifest_records(small):
    study = Study("dae", **small("dae", models="dae", protocols="paper", trials=1, repeats=1, settings="dae.size=8"))
    for noise in (0.0, 0.6):
        study.set_ablations(study.entry("dae").ablation("mine", noise=noise, pretraining=1))
        settings = study.run("paper", "tuned").models.set_index("model")["settings"]["mine"]
        assert (settings["noise"], settings["size"]) == (noise, 8)
    assert report.ablations(study.results, "dae", "rmse").iloc[:, 0].tolist() == ["mine"]


@pytest.mark.parametrize("chapter", CHAPTERS)
def test_a_notebook_declares_the_ablations_that_its_paper_has(chapter):
    """`Study.run` and `--verify` do without the notebook, so the two must agree."""
    cells = [cell.source for cell in nbformat.read(NOTEBOOKS / f"{chapter}.ipynb", 4).cells if cell.cell_type == "code"]
    paper, declared = find_paper(chapter), []
    study = type(
        "Stub", (), {"entry": lambda name: paper.entries[0], "set_ablations": lambda *given: declared.extend(given)}
    )
    imports = [line for line in cells[1].splitlines() if line.startswith("from reprolib.papers")]
    exec("\n".join([*imports, next(cell for cell in cells if "set_ablations" in cell)]), {"study": study})
    assert [vars(entry) for entry in declared] == [vars(entry) for entry in paper.entries if entry.role == "ablation"]


@pytest.mark.parametrize(
    ("chapter", "models", "protocols"),
    [
        ("cprfa", "tfidf", "all"),
        ("cprfa", "cprfa,popularity", "cold"),
        ("dae", "bias", "cold"),
        ("dae", "svd,popularity", "strict"),
        ("health", "popularity", "all"),
        ("health", "health-no-senet,item-rate", "strict"),
        ("word2vec", "session-pop", "all"),
        ("word2vec", "word2vec-joined,popularity", "strict"),
    ],
)
def test_a_chapter_reads_sensibly_when_only_some_of_it_runs(chapter, models, protocols, small, run_notebook):
    study, page = run_notebook(chapter, **small(chapter, models=models, protocols=protocols, repeats=1, trials=1))
    saved = Results.read(study.folder)
    assert set(saved.roles) == set(models.split(",")) == set(saved.manifest["saved_models"])
    assert protocols in ("all", *set(saved.table("metrics")["protocol"])) and len(saved.table("claims"))
    assert NOT_RUN in page and not [
        word for word in ("nan", "NaN", "inf", "None") if f">{word}<" in page or f" {word} " in page
    ]
    assert set(study.verdicts().query("claim != 'W1'")["verdict"]) == {"untestable"}


def test_a_paper_from_outside_runs_by_its_folder_and_is_served(monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))
    monkeypatch.setenv("PYTHONPATH", "")
    given = SMALL | {"max_ratings": 4_000, "settings": "i-autorec.hidden=16,u-autorec.hidden=16"}
    outcome = CliRunner().invoke(
        app, ["run", str(AUTOREC), *(str(word) for pair in given.items() for word in ("-p", *pair))]
    )
    assert outcome.exit_code == 0 and "A1  untestable" in outcome.stdout, outcome.output
    units = pd.read_parquet("results/autorec/demo/units.parquet").query(
        "model == 'svd' and metric == 'rmse' and setting == ''"
    )
    first, second = (rows["weight"].tolist() for _, rows in units.groupby("repeat"))
    assert first != second and sum(first) == pytest.approx(400, abs=15)  # each repeat has another tenth
    for model in (None, f"{AUTOREC}/model.py:ItemAutorec"):
        assert reprolib.load("results/autorec/demo", model).recommend("1")["score"].between(2, 7).all()
    assert set(reprolib.compare("results/autorec/demo")["model"]) == {"i-autorec", "u-autorec", "svd", "recommended"}


def test_a_sweep_is_paired_with_its_model_and_leaves_its_figures_alone(small):
    study = Study("word2vec", **small("word2vec", models="item-knn", protocols="paper", trials=1))
    before, run = study.run().table("intervals"), Run("paper", "tuned", "item-knn")
    study.sweep("item-knn", {"decay": [0.1, 1.0]})
    pd.testing.assert_frame_equal(study.results.table("intervals")[: len(before)], before)
    same, other = (
        study.results.difference(run._replace(setting=f"decay={value}"), run, "mrr@20") for value in (1, 0.1)
    )
    assert same.mean == 0 != other.mean
