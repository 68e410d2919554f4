"""What a run says first, which model it serves, and what it leaves when something goes wrong."""

import json
import os
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import reprolib
from reprolib import InputError, Study
from reprolib.data.catalogue import Catalogue, links_within
from reprolib.metrics import within_range
from reprolib.storage import cache_dir
from reprolib.study import saved_models
from reprolib.study.dataset import whole_users
from reprolib.tasks.links.datasets import dense_subset

FEW = {"profile": "quick", "repeats": 2, "trials": 1, "jobs": 1, "results_dir": "out"}


def finished(chapter, **parameters):
    study = Study(chapter, **FEW | parameters)
    study.run()
    study.save()
    return study


def contents(folder):
    return {file: file.read_bytes() for file in Path(folder).rglob("*.*") if "unfinished" not in file.parts}


def write_ratings():
    """Each user keeps to one half of 24 items."""
    rng = np.random.default_rng(0)
    rows = [(f"u{user}", user % 2 * 12 + n, 1 + n % 5) for user in range(80) for n in rng.permutation(12)[:8]]
    pd.DataFrame(rows, columns=["user_id", "item_id", "rating"]).assign(Note="x").to_csv("ratings.csv", index=False)
    people = {"user_id": [f"u{n}" for n in range(80)], "email": [f"p{n}@example.invalid" for n in range(80)]}
    pd.DataFrame(people).assign(plan=["free", "paid"] * 40).to_csv("users.csv", index=False)


def write_plays(**columns):
    """Each session goes round a loop of three tracks."""
    rows = [
        (f"u{n % 8}", n, f"t{n % 10 * 3 + step % 3}", 10**9 + 9000 * n + step) for n in range(160) for step in range(7)
    ]
    table = pd.DataFrame(rows, columns=["user_id", "session_id", "item_id", "timestamp"])
    table.assign(Description=table["item_id"].str.upper()).drop(**columns).to_csv("events.csv", index=False)


def test_the_answer_names_the_model_the_margin_and_what_was_left_unread():
    write_ratings()
    study = finished("dae", data=".", models="ease,popularity,dae,bias", protocols="paper")
    lists, ratings, data = json.loads(Path("out/manifest.json").read_text())["answer"]
    best, table = study.by_validation()[0], study.results.select(recipe="tuned", metric="recall@5").set_index("model")
    assert (
        lists.startswith(f'For lists, use the model "{best}":')
        and f"its recall@5 is {table['mean'][best]:.3f}" in lists
    )
    assert (
        f'better than the simplest baseline, "popularity", by {table["mean"][best] - table["mean"]["popularity"]:.3f}'
        in lists
    )
    assert "paper's" in lists and ratings.startswith("To predict ratings") and "unread in ratings.csv: Note" in data
    assert "recall@50" not in set(study.results.table("intervals")["metric"])
    recalls = study.results.select(metric="recall@5", setting=None)
    assert recalls[["low", "high"]].stack().between(0, 1).all()


def test_an_interval_stays_inside_its_metric_s_range():
    assert within_range("recall@50", -0.2, 1.3) == (0, 1) and within_range("rmse", -0.2, 1.3) == (0, 1.3)
    assert within_range("auc", -1.2, 0.3, is_difference=True) == (-1, 0.3)
    assert within_range("gain-measured", -0.2, 0.1) == within_range("rmse", -0.2, 0.1, True) == (-0.2, 0.1)


def test_the_best_on_validation_data_is_saved_and_served_though_nobody_named_it():
    write_plays(columns="session_id")
    study = Study("word2vec", data="events.csv", **FEW)
    study.lineup.entries = [one for one in study.entries if one.name in ("word2vec", "popularity", "sequential-rules")]
    study.run("strict")
    study.save()
    trials = study.results.select("trials", protocol="strict").groupby("model")["validation"].max()
    served = reprolib.load("out")
    assert served.model == trials.idxmax() == "sequential-rules"
    # Every session ends on the first track of its loop, and the next is one that it has played.
    lists = served.recommend(all=True, k=1)
    assert lists["item_id"].tolist() == [f"t{(152 + user) % 10 * 3 + 1}" for user in range(8)]
    assert lists["title"].tolist() == lists["item_id"].str.upper().tolist()
    assert not set(served.recommend("u0", seen="drop")["item_id"]) & {"t6", "t7", "t8"}


@pytest.mark.parametrize("columns", [["user_id"], ["user_id", "timestamp"]], ids=["anonymous", "untimed"])
def test_sessions_with_no_listener_run(columns):
    write_plays(columns=columns)
    study = finished("word2vec", data="events.csv", models="recommended")
    assert study.protocols == ["paper", "strict"][: 3 - len(columns)]
    assert study.results.select(metric="mrr@20")["mean"].min() > 0.9
    assert reprolib.load("out").recommend(all=True, k=1).iloc[0].tolist()[:3] == ["t0", 1, "t1"]


def test_a_saved_model_has_no_column_that_gives_no_feature_and_is_refused_once_edited():
    write_ratings()
    finished("dae", data=".", models="ease", protocols="paper")
    text = (file := Path("out/models/ease.json")).read_text()
    assert "example.invalid" not in text and "paid" in text
    for edited in (text.replace('"u1", ', ""), text.replace('"u9"', '"u99"')):
        file.write_text(edited)
        with pytest.raises(InputError, match="damaged"):
            reprolib.load("out")


def test_a_model_of_format_1_that_has_lost_an_id_is_refused():
    released = sorted((Path(__file__).parent / "serving/released").glob("**/models/recommended.json"))
    assert len(released) >= 4
    for number, source in enumerate(released):
        file = shutil.copytree(source.parents[1], Path(str(number))) / "models/recommended.json"
        record = json.loads(file.read_text(encoding="utf-8"))
        for column in record["state"]["items"]["$table"].values():
            del column[1]
        file.write_text(json.dumps(record))
        with pytest.raises(InputError, match="damaged"):
            reprolib.load(str(number))


def test_a_cache_entry_that_was_cut_short_is_computed_again():
    write_ratings()
    finished("dae", data=".", models="ease", protocols="paper")
    whole = {name: Path("out", name).read_bytes() for name in ("metrics.csv", "models/ease.safetensors")}
    for file in [*cache_dir("runs").iterdir(), *cache_dir("models").iterdir()]:
        file.write_bytes(file.read_bytes()[:-9])
    finished("dae", data=".", models="ease", protocols="paper")
    assert {name: Path("out", name).read_bytes() for name in whole} == whole


def test_results_come_before_the_refits_and_replace_an_earlier_run_only_whole(monkeypatch):
    write_ratings()

    def interrupted(models):
        with monkeypatch.context() as patch, pytest.raises(MemoryError):
            patch.setattr(saved_models, "refit", lambda *_: (_ for _ in ()).throw(MemoryError))
            finished("dae", data=".", models=models, protocols="paper")

    interrupted("ease")
    assert list(reprolib.Results.read("out").roles) == ["ease"]
    finished("dae", data=".", models="ease", protocols="paper")
    Path("out/report.html").write_text("of the earlier run")
    earlier = contents("out")
    interrupted("popularity")
    assert contents("out") == earlier and list(reprolib.Results.read("out/unfinished").roles) == ["popularity"]
    finished("dae", data=".", models="popularity", protocols="paper")
    assert not [name for name in ("unfinished", "report.html", "models/ease.json") if Path("out", name).exists()]


@pytest.mark.parametrize("room", [3, 12, 17])
def test_a_disk_that_fills_leaves_the_earlier_run_whole(monkeypatch, room):
    write_ratings()
    finished("dae", data=".", models="popularity", protocols="paper", results_dir="warm")
    finished("dae", data=".", models="ease", protocols="paper")
    earlier, written = contents("out"), iter(range(room))

    def fill_up(_):
        if next(written, None) is None:
            raise OSError("No space left on device")

    monkeypatch.setattr(os, "fsync", fill_up)
    with pytest.raises(InputError, match="No space"):
        finished("dae", data=".", models="popularity", protocols="paper")
    assert contents("out") == earlier


def test_a_number_is_no_results_folder():
    with pytest.raises(InputError, match="-r in place of -p"):
        Study("dae", data="demo", results_dir=202701)


def test_a_column_that_gives_the_outcome_away_is_named():
    rng = np.random.default_rng(0)
    worked, user = rng.random(300) < 0.5, np.arange(900) % 300
    rows = {
        "user_id": user,
        "item_id": rng.integers(15, size=900),
        "timestamp": np.arange(900),
        "outcome": worked[user],
    }
    pd.DataFrame(rows).to_csv("adoptions.csv", index=False)
    columns = {
        "weight_today": rng.normal(80 - 9 * worked, 4),
        "height": rng.normal(170, 9, 300),
        "name": rng.permutation(300).astype(str),
    }
    pd.DataFrame({"user_id": range(300), **columns}).to_csv("users.csv", index=False)
    (caution,) = Study("health", data=".", **FEW).task.cautions()
    assert "weight_today alone predicts" in caution


def test_one_heavy_user_does_not_crowd_the_others_out_of_a_sample():
    sizes = np.array([50] * 20 + [5000] + [50] * 20)
    assert all(whole_users(sizes, 3000, seed).tolist() == (sizes < 5000).tolist() for seed in range(5))
    user = np.repeat(np.arange(41), sizes)
    rows = {
        "user_id": user,
        "item_id": np.arange(7000) % 31,
        "timestamp": 10**9 + 200 * np.arange(7000) + 9000 * (np.arange(7000) // 10),
    }
    pd.DataFrame(rows).to_csv("events.csv", index=False)
    used = Study("word2vec", data="events.csv", max_plays=3000, **FEW).rows()["user_id"].value_counts()
    assert used.drop("20").eq(50).sum() == 40 and used["20"] == 1000


def test_a_sample_of_dense_sets_keeps_many_products():
    rng = np.random.default_rng(0)
    sets = np.array([(n, product) for n in range(600) for product in np.sort(rng.permutation(800)[:20])])
    whole = Catalogue(pd.DataFrame({"item_id": map(str, range(800))}), links_within(sets), sets)
    sample = dense_subset(whole, 5000, 1000, 0)
    assert len(sample.items) == 500 and 4000 < len(sample.links) <= 5000
