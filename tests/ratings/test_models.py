"""What every model of ratings must learn, and must not."""

from dataclasses import replace

import numpy as np
import pytest

from reprolib.nn import sparse
from reprolib.papers.dae.paper import PAPER
from reprolib.tasks.ratings.evaluation import recall_units, rmse_units
from reprolib.tasks.ratings.splits import cold_split

ITERATIONS = 10
EVERY = {(entry.name, entry.model.goal): entry for entry in PAPER.entries}
RATERS = [name for name, task in EVERY if task == "rating"]
FOR_RANKING = {"unrated": 0.3, "ranking": "rating", "rows": "user"}


def build(name, task, side, seed=0):
    scorer = EVERY[name, task].model
    settings = EVERY[name, task].overrides
    if task == "ranking" and name in ("dae", "svd", "ae"):
        settings = {key: value for key, value in FOR_RANKING.items() if key in scorer.Config.model_fields}
    elif task == "ranking" and name.endswith("knn"):
        settings = {"ranking": "votes"}
    return scorer(side, seed=seed, **settings)


def rmse(model, stage):
    units = rmse_units(model.score(stage.held_out.user, stage.held_out.item), stage)
    return np.average(units["value"], weights=units["weight"])


@pytest.fixture(scope="module", params=list(EVERY), ids="-".join)
def fitted(request, side, stage):
    return *request.param, build(*request.param, side).fit(stage.training, ITERATIONS)


def test_it_learns_the_planted_structure(fitted, stage):
    _, task, model = fitted
    if task == "rating":
        assert rmse(model, stage) < stage.held_out.rating.std() - 0.01
    else:  # a random list of 50 among some 120 candidates finds about 0.42
        assert recall_units(model.rank, stage).query("metric == 'recall@50'")["value"].mean() > 0.55


def test_a_score_does_not_depend_on_the_other_rows_or_on_the_block(fitted, stage, monkeypatch):
    model, user, item = fitted[2], stage.held_out.user[::-9], stage.held_out.item[::-9]
    together = model.score(user, item)
    assert together == pytest.approx(model.score_all(np.arange(stage.training.shape[0]))[user, item], abs=1e-4)
    assert together[:1] == pytest.approx(model.score(user[:1], item[:1]), abs=1e-4)
    monkeypatch.setattr(sparse, "BLOCK_CELLS", 1000)
    assert together == pytest.approx(model.score(user, item), abs=1e-4)
    assert model.score(user[:0], item[:0]).shape == (0,)


@pytest.mark.parametrize(("name", "task"), list(EVERY))
def test_newcomers_get_finite_scores_and_revealing_forgets_earlier_levels(name, task, side, stage):
    cold, users = cold_split(stage, 0), np.arange(stage.training.shape[0])
    model = build(name, task, side).fit(cold.training, 3)
    assert np.isfinite(model.rank(users)).all()
    model.fold_in(cold.revealed[1])
    first = model.rank(users)
    model.fold_in(cold.revealed[5])
    assert np.isfinite(model.rank(users)).all()
    assert name == "popularity" or not np.allclose(first, model.rank(users), atol=1e-4)
    model.fold_in(cold.revealed[1])
    np.testing.assert_allclose(model.rank(users), first, atol=1e-4)


@pytest.mark.parametrize("name", RATERS)
def test_another_rating_scale_gives_the_same_predictions_on_that_scale(name, side, stage):
    training, users = stage.training, np.arange(10)
    stars = build(name, "rating", side).fit(training, 2).score_all(users)
    points = build(name, "rating", side).fit(replace(training, rating=training.rating * 16 - 48), 2).score_all(users)
    np.testing.assert_allclose((points + 48) / 16, stars, atol=0.02)


@pytest.mark.parametrize("name", ["dae", "item-knn", "svd", "recommended"])
def test_shuffled_ratings_cannot_be_predicted(name, side, stage):
    rng = np.random.default_rng(0)
    shuffled = type(stage)(*(replace(part, rating=rng.permutation(part.rating)) for part in stage))
    model = build(name, "rating", side).fit(shuffled.training, ITERATIONS)
    assert rmse(model, shuffled) > shuffled.held_out.rating.std() - 0.005
