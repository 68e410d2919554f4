import hashlib
import json
import shutil
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest

from reprolib import Results, Run, Study, report
from reprolib.data import lastfm
from reprolib.errors import InputError
from reprolib.papers.word2vec.claims import COUNTS, counts, gather
from reprolib.study.across import judge_runs
from reprolib.study.blocks import block_of, figures_of
from reprolib.study.findings import findings
from reprolib.study.judge import judge
from reprolib.study.result_files import read_csv
from reprolib.tasks.sessions import datasets, demo
from reprolib.tasks.sessions.parameters import SessionParameters
from reprolib.tasks.sessions.sessions import Sessions
from reprolib.tasks.sessions.task import WHOLE_FILE


def chapter(**values):
    return Study("word2vec", **{"jobs": 1} | values)


def own_events(rows):
    Path("shop").mkdir()
    Path("shop/events.csv").write_text("\n".join(["user_id,item_id,timestamp", *rows]))
    return "shop"


def test_a_small_bare_table_runs_to_the_end(run_notebook):
    """No artists, fewer tracks than a list holds, and too few moments for the strict cuts."""
    rng = np.random.default_rng(0)
    sessions = [(user, 1_700_000_000 + 9000 * day * (user == 0)) for user in range(30) for day in range(10)]
    rows = [
        f"={user},<i>{item},{start + step}"
        for user, start in sessions[:10] + sessions[10::10]
        for step, item in enumerate(rng.permutation(9)[:6])
    ]
    run, page = run_notebook("word2vec", data=own_events([*rows, "=0,<i>1,never"]), repeats=2, trials=2)
    assert "strict is not run" in page and "&lt;i&gt;" in page and "<i>" not in page and "line 236" in page
    claims = read_csv(run.folder / "claims.csv").query("comparison == 'all'")
    untestable = (claims["protocol"] == "strict") | claims["claim"].isin(["W1", "W4"])
    assert (claims["verdict"] == "untestable").equals(untestable) and set(claims["evidence"]) == {"own"}
    assert "=0" in set(pd.read_parquet(run.folder / "units.parquet")["unit"])
    manifest = json.loads((run.folder / "manifest.json").read_text())
    assert manifest["data"]["first_bad_lines"] == {"bad date": [236]}

    def across():
        return judge_runs(run.paper.claims, gather, {"shop": Results.read(run.folder)})["claims"]

    assert set(across()["verdict"]) == {"untestable"}
    (run.folder / "manifest.json").write_text(json.dumps(manifest | {"evidence": "subset"}))
    assert across().query("comparison == 'all'")["verdict"].tolist() == claims["verdict"].tolist()


def test_test_sessions_choose_nothing_and_jobs_change_nothing(tmp_path, monkeypatch):
    demo.write(tmp_path, 0, n_users=5, sessions_each=30)
    runs = [
        chapter(data=str(tmp_path), profile="quick", jobs=jobs, repeats=1, models="word2vec,word2vec-joined")
        for jobs in (1, 2, 1)
    ]
    np.random.default_rng(0).shuffle(runs[2].task.split("paper").test.targets)
    for number, run in enumerate(runs):
        monkeypatch.setenv("REPROLIB_CACHE", str(tmp_path / f"cache{number}"))
        run.run("paper", "tuned")
    assert runs[0].results.table("metrics").equals(runs[1].results.table("metrics"))
    assert runs[0].engine.settings == runs[2].engine.settings
    true, shuffled = (run.results.estimate(Run("paper", "tuned", "word2vec"), "hr@20").mean for run in runs[::2])
    assert true > shuffled + 0.2


@pytest.mark.parametrize(
    ("n_sessions", "length", "whole", "expected"),
    [
        (849_302, 12, True, ["reproduced"] * 3),
        (780_000, 12, True, ["contradicted", "reproduced", "mixed"]),
        (50_000, 12, False, ["reproduced", "untestable", "untestable"]),
        (50_000, 8, False, ["contradicted", "untestable", "untestable"]),
    ],
)
def test_totals_are_judged_only_on_the_whole_file(n_sessions, length, whole, expected):
    plays, study, under = np.arange(n_sessions * length, dtype=np.int32), chapter(), ("paper", "tuned")
    sessions = Sessions(plays // (length * 900), plays, plays, plays % length == 0)
    content = SimpleNamespace(users=pd.DataFrame({"user_id": range(992)}))
    units = counts(SimpleNamespace(sessions=sessions, dataset=SimpleNamespace(content=content)))
    for repeat in range(2):
        study.engine.blocks.add(Run(*under, "data"), repeat, figures_of(units, block_of(units["unit"])))
    if whole:
        study.results.scope.update(evidence="original", has=[*study.results.scope["has"], WHOLE_FILE])
    judged = judge(findings(COUNTS, study.results, under))
    assert [row["verdict"] for row in (*judged.parts, judged.whole)] == expected


def test_other_thresholds_say_nothing_of_the_papers_counts():
    assert "the paper's thresholds" in findings(COUNTS, chapter(gap_minutes=20).results, ("paper", "tuned"))[0].missing


def test_anonymous_playlists_are_split_at_random_and_their_tags_are_judged():
    """Tracks of one genre share playlists and a tag, and every tenth playlist is long enough to be cut in two."""
    rng, folder = np.random.default_rng(0), Path("radio")
    lists = [30 * rng.integers(4) + rng.permutation(30)[: 8 if n % 10 else 28] for n in range(600)]
    folder.mkdir()
    pd.Series(lists, name="item_id").explode().to_csv(folder / "events.csv", index_label="session_id")
    items = pd.DataFrame({"item_id": range(120), "artist": np.arange(120) // 3, "tags": np.arange(120) // 30})
    items.assign(tags="genre " + items["tags"].astype(str) + "|loud").to_csv(folder / "items.csv", index=False)
    study = chapter(data=folder, profile="quick", models="word2vec", repeats=2)
    tested = [study.split("paper", "test", repeat) for repeat in range(2)]
    first, second = (set(split.held_out["user_id"]) for split in tested)
    assert len(first) == 120 and len(first & second) < 50 and not first & set(tested[0].train["user_id"])
    results = study.run("paper", "as-published")
    true, shuffled = results.select(metric="shared-tags@10", setting=["", "tags=shuffled"])["mean"]
    assert (true, shuffled) == pytest.approx((1, 1 / 4 + 3 / 4 / 3), abs=0.05)
    assert results.select("parts", claim="W4", recipe="as-published", part="tags")["verdict"].item() == "reproduced"


@pytest.mark.parametrize(
    ("values", "message"),
    [
        ({"data": "last.fm"}, "Did you mean 'lastfm'"),
        ({"gap_minute": 5}, "Did you mean 'gap_minutes'"),
        ({"gap_minutes": 0}, "gap_minutes cannot be 0"),
        ({"min_length": 50}, "max_length cannot be 40: it is below min_length"),
        ({"gap_minutes": 0.5}, "Nothing is left to train on: .* 'drop sessions under 5 tracks'"),
    ],
)
def test_a_wrong_parameter_names_its_cause(values, message):
    with pytest.raises(InputError, match=message):
        chapter(**values)


def test_too_few_sessions_are_refused_and_leave_no_folder():
    with pytest.raises(InputError, match="Too little is left to train on: 2 sessions"):
        chapter(data=own_events([f"{user},{item},{item}" for user in "ab" for item in range(6)]))
    assert not Path("results").exists()


def test_a_capped_run_keeps_the_latest_period_of_every_listener_and_counts_all():
    run = chapter(max_plays=3000)
    whole, used = (
        data.users["user_id"][data.plays["user"]].value_counts() for data in (run.task.dataset.content, run.task.used)
    )
    assert used.sum() == 3000 and len(used) == len(whole)
    assert run.task.used.plays["time"].min() == np.sort(run.task.dataset.content.plays["time"])[-3000]
    assert f"{len(used)} of the 30 users" in report.banner(run).data
    assert run.results.table("preprocessing")["plays_removed"].sum() + len(run.task.sessions.track) == whole.sum()


def test_the_official_archive_is_downloaded_checked_and_recognised(tmp_path, monkeypatch):
    asked, folder = [], tmp_path / "lastfm-dataset-1K"
    demo.write(folder, 1, n_users=3)
    archive = Path(shutil.make_archive(folder, "gztar", tmp_path, folder.name))
    monkeypatch.setattr(datasets, "download", lambda url, _, checksum: asked.append((url, checksum)) or archive)
    assert datasets.load(SessionParameters(data="lastfm")).evidence == "own"
    assert asked == [(lastfm.DOWNLOAD, lastfm.ARCHIVE_CHECKSUM)]
    assert datasets.load(SessionParameters()).evidence == "synthetic"
    monkeypatch.setattr(lastfm, "FILE_MD5", hashlib.md5((folder / lastfm.FILE).read_bytes()).hexdigest())
    monkeypatch.setenv("REPROLIB_DATA", str(tmp_path))
    assert datasets.load(SessionParameters()).evidence == "original"


def test_the_published_subset_is_recognised(real_data):
    run = chapter(data=str(real_data / "lastfm"))
    assert (run.task.dataset.name, run.task.evidence, run.task.counts(run.task.used)["plays"]) == (
        "lastfm",
        "subset",
        858_357,
    )
    assert run.results.table("preprocessing")["sessions"].iloc[[0, -1]].tolist() == [55_325, 39_367]


def test_the_published_recipe_does_not_collapse_on_a_small_catalogue():
    rng = np.random.default_rng(0)
    sessions = [rng.integers(6) * 10 + rng.permutation(10)[:8] for _ in range(800)]
    rows = [f"{n % 20},{item},{n * 9000 + step}" for n, items in enumerate(sessions) for step, item in enumerate(items)]
    run = chapter(data=own_events(rows), profile="quick", models="word2vec")
    run.run("paper", "as-published")
    assert run.results.estimate(Run("paper", "as-published", "word2vec"), "mrr@20").mean > 0.5
