import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from reprolib import Results, Study, report
from reprolib.data import movielens
from reprolib.errors import InputError
from reprolib.papers.dae.claims import gather
from reprolib.study.across import judge_runs
from reprolib.study.result_files import read_csv
from reprolib.tasks.ratings import datasets, demo
from reprolib.tasks.ratings.parameters import RatingParameters


def chapter(**values):
    return Study("dae", jobs=1, **values)


def own_ratings(rows):
    Path("shop").mkdir()
    Path("shop/ratings.csv").write_text("\n".join(["user_id,item_id,rating", *rows]))
    return "shop"


def test_a_small_bare_table_on_its_own_scale_runs_to_the_end(run_notebook):
    """No times, no side features, few items and one user with one rating."""
    rng = np.random.default_rng(0)
    rows = [f"={user},<i>{item},{rng.integers(-10, 11)}" for user in range(30) for item in rng.permutation(24)[:10]]
    run, page = run_notebook("dae", data=own_ratings([*rows, "loner,<i>0,3"]), repeats=2, trials=1)
    assert "strict is not run" in page and "&lt;i&gt;" in page and "<i>" not in page
    claims = read_csv(run.folder / "claims.csv").query("comparison == 'all'")
    untestable = ((claims["protocol"] != "paper") | (claims["claim"] == "D2")).tolist()  # whose lists hold every item
    assert (claims["verdict"] == "untestable").tolist() == untestable and set(claims["evidence"]) == {"own"}
    assert "=0" in set(pd.read_parquet(run.folder / "units.parquet")["unit"])
    manifest = json.loads((run.folder / "manifest.json").read_text())
    assert manifest["data"]["relevant_from"] == 5 and manifest["data"]["read"]["ratings"] == 301

    def across():
        return judge_runs(run.paper.claims, gather, {"shop": Results.read(run.folder)})["claims"]

    assert set(across()["verdict"]) == {"untestable"}
    (run.folder / "manifest.json").write_text(json.dumps(manifest | {"evidence": "original"}))
    assert across().query("comparison == 'all'")["verdict"].tolist() == claims["verdict"].tolist()


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"data": "ml1m"}, "Did you mean 'ml-1m'"),
        ({"max_rating": 5}, "Did you mean 'max_ratings'"),
        ({"relevant_from": "high"}, "relevant_from cannot be 'high'"),
        ({"relevant_from": 6}, "the highest rating is 5"),
        ({"max_ratings": 100}, "too few to split"),
        ({"max_ratings": 1}, "too few to split"),
    ],
)
def test_a_wrong_parameter_names_its_cause(values, message):
    with pytest.raises(InputError, match=message):
        chapter(**values)


@pytest.mark.parametrize(
    ("rows", "message"),
    [
        (["a,x,1", "a,y,2", "b,x,3"], "3 ratings by 2 users are too few to split"),
        ([f"{user},{item},0" for user in range(30) for item in range(30)], "Every rating is 0"),
    ],
)
def test_data_that_cannot_be_learned_from_is_refused_and_leaves_no_folder(rows, message):
    with pytest.raises(InputError, match=message):
        chapter(data=own_ratings(rows))
    assert not Path("results").exists()


def test_a_capped_run_keeps_whole_users_and_says_so():
    run = chapter(max_ratings=3000)
    whole, used = (
        data.users["user_id"][data.ratings["user"]].value_counts() for data in (run.task.dataset.content, run.task.used)
    )
    assert 2800 < used.sum() <= 3000 and used.equals(whole[used.index])
    assert f"{len(used)} of the 250 users" in report.banner(run).data


def test_auto_takes_the_papers_data_where_there_is_some(tmp_path, monkeypatch):
    assert datasets.load(RatingParameters()).evidence == "synthetic"
    demo.write(tmp_path / "ml-1m", 1, 20, 40)
    monkeypatch.setenv("REPROLIB_DATA", str(tmp_path))
    found = datasets.load(RatingParameters())
    assert (found.name, found.evidence, len(found.content.users)) == ("ml-1m", "own", 20)


def test_an_official_name_downloads_and_checks(tmp_path, monkeypatch):
    asked = []
    demo.write(tmp_path / "ml-1m", 1, 20, 40)
    archive = Path(shutil.make_archive(tmp_path / "ml-1m", "zip", tmp_path, "ml-1m"))
    monkeypatch.setattr(movielens, "download", lambda url, _, checksum: asked.append((url, checksum)) or archive)
    assert len(datasets.load(RatingParameters(data="ml-1m")).content.users) == 20
    assert asked == [(f"{movielens.DOWNLOADS}ml-1m.zip", movielens.CHECKSUMS["ml-1m"])]


@pytest.mark.parametrize(("name", "evidence", "no_region"), [("ml-1m", "original", 15), ("ml-100k", "stand-in", 18)])
def test_the_published_sets_are_recognised(real_data, name, evidence, no_region):
    run = chapter(data=str(real_data / f"{name}.zip"))
    assert (run.task.dataset.name, run.task.evidence, run.protocols) == (name, evidence, ["paper", "strict", "cold"])
    assert f"no region</td>\n      <td>{no_region}<" in report.data_summary(run)._repr_html_()
