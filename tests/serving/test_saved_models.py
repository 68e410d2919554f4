"""What every saved model must do."""

import io
import json
import shutil
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.special import expit
from sklearn.ensemble import HistGradientBoostingClassifier

import reprolib
from reprolib.errors import InputError
from reprolib.models.recommender import newcomer_row
from reprolib.registry import CHAPTERS
from reprolib.tasks.adoptions.forest import exported
from reprolib.tasks.adoptions.model import Pairs
from reprolib.tasks.sessions.data import Prefixes

RELEASED = Path(__file__).parent / "released"
SHIRTS, BOOTS = ["000", "002", "004"], ["001", "003", "005"]


def loaded(saved):
    return reprolib.load(saved.folder, saved.name)


def known(saved):
    return saved.rows["user_id"].iloc[0]


def share_of_shirts(listed):
    return (listed["item_id"].astype(int) % 2 == 0).mean()


def scores_before_saving(saved, query):
    """Of the model itself, for all 24 items."""
    model, items = saved.fitted, np.arange(24)
    own = saved.rows[saved.rows["user_id"] == query]
    backward = own["item_id"].to_numpy(int)[::-1]
    if saved.chapter == "cprfa":
        return model.score(np.full(24, int(query)), items)
    if saved.chapter == "dae":
        return model.rank(np.array([0]))[0]
    if saved.chapter == "word2vec":
        return model.score_all(Prefixes(np.array([0]), backward[None]))[0]
    user, joined = np.zeros(24, int), np.bincount(saved.rows["item_id"].astype(int))
    codes = model.side.codes(user, items, np.full(24, float(own["outcome"].iloc[-1])), joined)
    history = np.tile(backward[: saved.training.examples.pairs.history.shape[1]], (24, 1))
    return np.prod(expit(model.score(Pairs(user, items, np.full(24, np.inf), joined, codes, history))), axis=0)


def test_it_scores_as_it_did_before_saving_and_leaves_out_what_was_seen(saved):
    query, rows = known(saved), saved.rows
    listed = loaded(saved).recommend(query, k=100)
    seen = set(rows.loc[rows["user_id"] == query, "item_id"])
    seen |= {query, *rows.loc[rows["item_id"] == query, "user_id"]} if saved.chapter == "cprfa" else set()
    assert set(listed["item_id"]) == {f"{n:03}" for n in range(24)} - seen
    assert listed["rank"].tolist() == list(range(1, len(listed) + 1)) and listed["score"].is_monotonic_decreasing
    expected = scores_before_saving(saved, query)[listed["item_id"].astype(int)]
    np.testing.assert_allclose(listed["score"], expected, rtol=1e-5, atol=1e-6)


def test_a_new_process_gives_the_same_lists(all_saved):
    asked = [[str(saved.folder), saved.name, known(saved)] for saved in all_saved.values()]
    script = (
        "import json, sys; from reprolib.cli import app\n"
        "for folder, name, query in json.loads(sys.argv[1]):\n"
        "    app(['recommend', folder, '--model', name, '--for', query, '-k', '5'], standalone_mode=False)"
    )
    printed = subprocess.check_output([sys.executable, "-c", script, json.dumps(asked)], text=True)
    for saved, lines in zip(all_saved.values(), printed.split("query,rank,item_id,title,score\n")[1:], strict=True):
        expected = loaded(saved).recommend(known(saved), k=5)
        fresh = pd.read_csv(io.StringIO(lines), names=list(expected), dtype={"query": str, "item_id": str})
        pd.testing.assert_frame_equal(fresh, expected.assign(title="'" + expected["title"]), rtol=1e-6)


def test_a_newcomer_is_served_from_their_history_and_changes_no_one_else(saved):
    model = loaded(saved)
    before = model.recommend(known(saved))
    # Three products together are linked to nearly all of their kind, which leaves none to list.
    shirts, boots = (history[: 1 if saved.chapter == "cprfa" else 3] for history in (SHIRTS, BOOTS))
    of_shirts, of_boots = (model.recommend(history=history, k=6) for history in (shirts, boots))
    assert set(of_shirts["query"]) == {"new"} and not set(of_shirts["item_id"]) & set(shirts)
    if saved.name == "health":  # its users' own field says what they like, so it need not learn that from a history
        assert of_shirts["score"].tolist() != of_boots["score"].tolist()
    else:
        assert share_of_shirts(of_shirts) > share_of_shirts(of_boots)
    pd.testing.assert_frame_equal(model.recommend(known(saved)), before)
    pd.testing.assert_frame_equal(model.recommend(history=shirts, k=6), of_shirts)


def test_a_newcomer_is_served_from_their_features(saved):
    model = loaded(saved)
    with pytest.raises(InputError, match="no feature 'colour'"):
        model.recommend(features={"colour": "red"})
    if saved.chapter != "word2vec":
        described = [
            {"title": f"=<b> slim wool {kind}", "category": kind} if saved.chapter == "cprfa" else {"Likes": kind}
            for kind in ("shirt", "boots", "kite")
        ]
        of_shirts, of_boots, of_unheard = (model.recommend(features=features, k=8) for features in described)
        assert of_shirts["score"].tolist() != of_boots["score"].tolist()
        assert saved.chapter != "cprfa" or share_of_shirts(of_shirts) > share_of_shirts(of_boots)
        assert len(of_unheard) == 8 and np.isfinite(of_unheard["score"]).all()


@pytest.mark.parametrize("chapter", CHAPTERS)
def test_the_papers_model_cannot_tell_a_newcomer_from_their_known_twin(all_saved, chapter):
    saved = all_saved[chapter, chapter]
    model, own = loaded(saved), saved.rows[saved.rows["user_id"] == known(saved)]
    twin = {"history": own["item_id"]}
    if chapter == "cprfa":
        twin = {"features": {"title": model.items["title"][int(known(saved))]}}
    elif chapter != "word2vec":
        marks = own["rating" if chapter == "dae" else "outcome"]
        twin = {"history": dict(zip(own["item_id"], marks, strict=True)), "features": {"likes": "shirt"}}
    old, new = (model.recommend(**query, k=100).set_index("item_id") for query in ({"ids": known(saved)}, twin))
    np.testing.assert_allclose(new["score"][old.index], old["score"], rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize(
    ("query", "message"),
    [
        ({"ids": ["nobody"]}, "'nobody'"),
        ({"history": [7]}, "'7'.* look like '000'"),
        ({"history": ["000=many"]}, "'many'"),
        ({"ids": ["000"], "history": ["001"]}, "either"),
        ({}, "either"),
        ({"history": ["000"], "k": 0}, "k cannot be 0"),
    ],
)
def test_a_mistake_is_named(saved, query, message):
    with pytest.raises(InputError, match=message):
        loaded(saved).recommend(**query)


@pytest.mark.parametrize(("chapter", "good", "bad"), [("dae", 5, 3), ("health", True, False)])
def test_ratings_and_outcomes_count_however_they_are_written(all_saved, chapter, good, bad):
    model = loaded(all_saved[chapter, chapter])
    forms = [{"000": good}, [("000", good)], f"000={good}", {"000": bad}]
    scores = [model.recommend(history=history)["score"].tolist() for history in forms]
    assert scores[0] == scores[1] == scores[2] != scores[3]


def test_features_are_spelt_as_the_table_is():
    users = pd.DataFrame({"user_id": ["a"], "member": ["true"], "height": ["1.5"], "version": ["1.10"]})
    row = newcomer_row(users, {"member": "TRUE", "height": "1,50", "version": "1.10"})
    assert row.values.tolist() == [["", "true", "1.5", "1.10"]]
    with pytest.raises(InputError, match="decimal point"):
        newcomer_row(users, {"height": "1,500"})


@pytest.mark.parametrize(
    ("suffix", "damage", "message"),
    [
        (".safetensors", lambda content: content[:-4], "damaged"),
        (".json", lambda content: content[:-4], "damaged"),
        (".json", lambda content: content.replace(b'"settings"', b'"other"'), "damaged"),
        (".json", lambda content: content.replace(b'"format": 2', b'"format": 3'), "format 3"),
        (".json", lambda content: content.replace(b'"task": "ratings"', b'"task": "os"'), "damaged"),
    ],
)
def test_a_damaged_or_newer_model_is_refused(all_saved, suffix, damage, message):
    file = shutil.copytree(all_saved["dae", "dae"].folder, Path("copy")) / f"models/dae{suffix}"
    file.write_bytes(damage(file.read_bytes()))
    with pytest.raises(InputError, match=message):
        reprolib.load("copy", "dae")


@pytest.mark.parametrize(
    "expected", sorted(RELEASED.glob("*/*/*.csv")), ids=lambda file: str(file.relative_to(RELEASED))
)
def test_models_of_every_released_format_give_the_scores_that_they_gave(expected):
    """These files stand for what users have stored. They are never written again."""
    lists, model = (
        pd.read_csv(expected, dtype={"query": str, "item_id": str}),
        reprolib.load(expected.parent, expected.stem),
    )
    fresh = pd.concat([model.recommend(lists["query"][0], k=100), model.recommend(history=SHIRTS, k=100)])
    old, new = (rows.set_index(["query", "item_id"])["score"].sort_index() for rows in (lists, fresh))
    pd.testing.assert_series_equal(new, old, rtol=1e-3, atol=1e-3)


@pytest.mark.parametrize("categorical", [None, [1, 3]])
def test_exported_trees_equal_scikit_learns_also_on_unseen_categories(categorical):
    rng = np.random.default_rng(0)
    features = np.column_stack([rng.random(900), rng.integers(5, 50, 900), rng.random(900), rng.integers(50, 55, 900)])
    labels = (features[:, 1] % 3 == 0) ^ (features[:, 3] % 2 == 0) ^ (features[:, 2] > 0.8)
    trees = HistGradientBoostingClassifier(max_iter=10, categorical_features=categorical).fit(features, labels)
    forest, unseen = exported(trees, 60, features[:1]), features + np.array([0, 4, 0, 2])
    np.testing.assert_allclose(forest.decision_function(unseen), trees.decision_function(unseen))
