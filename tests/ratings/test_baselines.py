from dataclasses import replace

import numpy as np
import pytest
import torch
from scipy import sparse
from sklearn.linear_model import Ridge
from sklearn.metrics.pairwise import cosine_similarity

from reprolib.models.state import pack, unpack
from reprolib.nn.sparse import SparsePattern
from reprolib.tasks.ratings import item_weights, rankers
from reprolib.tasks.ratings.bayesian import BayesianFactorisation, Prior, draw_prior, posterior
from reprolib.tasks.ratings.factorisation import BIAS_PENALTY, Svd, solve
from reprolib.tasks.ratings.features import positions, stretches
from reprolib.tasks.ratings.knn import Bias, ItemKnn, UserKnn
from reprolib.tasks.ratings.reranker import Reranker
from reprolib.tasks.ratings.tastes import DAY, Tastes

ROWS = [[5, 4, 0, 1], [4, 5, 1, 0], [1, 0, 5, 4], [0, 2, 4, 5], [5, 0, 0, 2]]


def test_biases_are_a_ridge_regression(from_dense):
    side, data = from_dense(ROWS)
    design = np.hstack([np.eye(5)[data.user], np.eye(4)[data.item]])
    expected = Ridge(5, fit_intercept=False).fit(design, data.rating - data.rating.mean()).predict(design)
    assert Bias(side).fit(data, 1).score(data.user, data.item) == pytest.approx(expected + data.rating.mean())


@pytest.mark.parametrize("scorer", [ItemKnn, UserKnn])
def test_knn_equals_a_literal_loop(scorer, side, stage):
    data, k = stage.training, 7
    bias = Bias(side).fit(data, 1).score_all(np.arange(data.shape[0]))
    rated = data.matrix().toarray()
    residuals = (data.matrix(data.rating).toarray() - bias) * rated
    ours = scorer(side, neighbours=k, damping=1e-9).fit(data, 1).score_all(np.arange(data.shape[0])) - bias
    if scorer is ItemKnn:
        rated, residuals, ours = rated.T, residuals.T, ours.T
    cosines = cosine_similarity(residuals) - 2 * np.eye(len(rated))
    for row in np.flatnonzero(rated.sum(axis=1) > 10)[:5]:
        for column in range(0, rated.shape[1], 7):
            near = [other for other in np.argsort(-cosines[row])[:k] if rated[other, column]]
            expected = np.average(residuals[near, column], weights=cosines[row, near]) if near else 0
            assert ours[row, column] == pytest.approx(expected, abs=1e-4)


@pytest.mark.parametrize("unrated", [0.0, 0.4])
def test_a_step_of_svd_is_a_weighted_ridge_regression(unrated, from_dense):
    side, data = from_dense(ROWS)
    model = Svd(side, rank=2, penalty=BIAS_PENALTY, penalty_per_rating=0, unrated=unrated).fit(data, 2)
    users, items = (vectors.numpy() for vectors in model.vectors)
    targets, weights = data.matrix(model.targets(data)).toarray(), np.where(np.array(ROWS) > 0, 1, unrated)
    for item in range(4):
        ridge = Ridge(BIAS_PENALTY, fit_intercept=False)
        ridge.fit(np.column_stack([np.ones(5), users[:, 1:]]), targets[:, item] - users[:, 0], weights[:, item])
        assert items[item] == pytest.approx(ridge.coef_, abs=1e-5)


def test_ease_regresses_each_item_on_the_others(from_dense):
    side, data = from_dense(ROWS)
    rated, scores = np.sign(ROWS), rankers.Ease(side, penalty=2).fit(data, 1).score_all(np.arange(5))
    for item in range(4):
        others = np.delete(rated, item, axis=1)
        assert scores[:, item] == pytest.approx(
            Ridge(2, fit_intercept=False).fit(others, rated[:, item]).predict(others), abs=1e-5
        )


@pytest.mark.parametrize("scorer", [rankers.Ease, Reranker])
def test_past_the_limit_the_least_rated_items_come_last(scorer, side, stage, monkeypatch):
    monkeypatch.setattr(rankers, "MAX_DENSE_ITEMS", 40)
    scores = scorer(side, seed=7).fit(stage.training, 1).rank(np.arange(3))
    by_count = np.argsort(-stage.training.item_counts, kind="stable")
    assert (scores[:, by_count[:40]].min(axis=1) > scores[:, by_count[40:]].max(axis=1)).all()


def test_popularity_counts_relevant_ratings(from_dense):
    side, data = from_dense(ROWS)
    assert rankers.Popularity(side).fit(data, 1).score_all(np.array([0])).tolist() == [[4, 3, 3, 4]]
    liked = replace(data, relevant_from=4)
    assert rankers.Popularity(side).fit(liked, 1).score_all(np.array([0])).tolist() == [[3, 2, 2, 2]]


def test_a_rows_posterior_has_the_textbook_mean_and_covariance(from_dense):
    torch.manual_seed(0)
    matrix, other = from_dense(ROWS)[1].matrix(np.arange(14) / 7), torch.randn(4, 2)
    prior = Prior(torch.tensor([[0.5, -1.0]]), torch.tensor([[2.0, 0.3], [0.3, 1.0]]), 1.0)
    root, pull = posterior(
        SparsePattern.of(matrix).by_row, torch.tensor(matrix.data), other, torch.ones(5, 1), prior, 1.5
    )
    design = torch.stack([torch.ones(3), other[[0, 1, 3], 1]], dim=1)
    covariance = (prior.precision + 1.5 * design.T @ design).inverse()
    targets = torch.arange(3) / 7 - other[[0, 1, 3], 0]
    mean = covariance @ (prior.precision @ prior.weights[0] + 1.5 * design.T @ targets)
    torch.testing.assert_close(solve(root, pull)[0], mean)
    draws = solve(root[0].expand(20_000, 2, 2), pull[0].expand(20_000, 2), torch.randn(20_000, 2))
    torch.testing.assert_close(draws.T.cov(), covariance, atol=0.01, rtol=0.05)


def test_the_prior_recovers_a_planted_regression():
    torch.manual_seed(0)
    features, weights = torch.randn(4000, 3), torch.randn(3, 2)
    vectors = features @ weights + torch.randn(4000, 2) * torch.tensor([0.5, 1.0])
    prior = draw_prior(vectors, features, 1.0, np.random.default_rng(0))
    torch.testing.assert_close(prior.weights, weights, atol=0.08, rtol=0)
    torch.testing.assert_close(prior.precision, torch.diag(torch.tensor([4.0, 1.0])), atol=0.15, rtol=0.08)


def test_stretches_follow_time_within_each_user(from_dense):
    data = replace(from_dense([[1, 1, 1, 1], [1, 1, 0, 0]])[1], time=np.array([30, 10, 40, 20, 2, 1]))
    assert positions(data).tolist() == [1, 3, 0, 2, 0, 1]
    runs = [np.flatnonzero(row).tolist() for row in stretches(data, 2).toarray()]
    assert runs == [[0, 2], [1, 3], [0, 1], [2], [0, 3], [1], [0], [1]]


def test_a_row_that_is_trusted_twice_counts_as_two(from_dense):
    other, prior = torch.tensor([[0.1, 1.0], [0.3, -2.0], [0.3, -2.0]]), Prior(torch.zeros(1, 2), torch.eye(2), 1.0)

    def given(ratings, trust):
        layout = SparsePattern.of(from_dense([ratings])[1].matrix()).by_row
        return posterior(layout, torch.tensor(ratings), other[: len(ratings)], torch.ones(1, 1), prior, 1.5, trust)

    torch.testing.assert_close(given([1.0, 2.0], torch.tensor([[1.0], [2.0]])), given([1.0, 2.0, 2.0], 1.0))


def test_tastes_tell_what_people_rate_when_they_come_back(from_dense):
    side, data = from_dense([[5, 4, 0], [3, 5, 4], [0, 0, 0]])
    tastes = Tastes(side).fit(replace(data, time=DAY * np.array([0, 0.5, 1, 1.5, 3])))
    assert all(popularity[2] > popularity[0] == popularity[1] for popularity in tastes.of_items[1:])
    np.testing.assert_allclose(np.expm1(tastes.of_users[1:]), [[60, 0, 0], [0, 1, 0]])  # hours idle; later ratings


def test_a_new_item_is_not_taken_for_one_that_nobody_wants(from_dense):
    rng = np.random.default_rng(0)
    share_who_rate = np.append(np.geomspace(0.02, 0.9, 80), 0)
    quality = np.linspace(1.5, 4.5, 81) + rng.normal(0, 0.3, (200, 81))
    side, ratings = from_dense(quality * (rng.random((200, 81)) < share_who_rate))
    model = BayesianFactorisation(side, seed=0, rank=3, patterns=4, draws=20).fit(ratings, 1)
    assert model.score_all(np.arange(200))[:, -1].mean() == pytest.approx(ratings.rating.mean(), abs=0.15)


def test_ease_with_a_small_core_stays_close_to_the_exact_solution(monkeypatch):
    rng = np.random.default_rng(0)
    rows = sparse.csr_array((rng.random((300, 200)) < 0.6 / np.arange(1, 201) ** 0.7).astype(np.float32))
    counts = rows.sum(axis=0)
    inverse = np.linalg.inv((rows.T @ rows).toarray() + 100 * np.eye(200))
    exact = rows @ (np.eye(200) - inverse / inverse.diagonal())
    monkeypatch.setattr(item_weights, "SMALLEST_CORE", 50)
    monkeypatch.setattr(item_weights, "CELLS_PER_RATING", 0)
    weights = item_weights.ItemWeights.learned(rows, 100, counts)
    scores, in_tail = weights.scores(rows), ~weights.tail.is_core
    assert weights.core.shape == (50, 50) and counts[in_tail].max() <= counts[~in_tail].min()
    for part in (in_tail, ~in_tail):
        assert np.linalg.norm((scores - exact)[:, part]) < 0.1 * np.linalg.norm(exact[:, part])
    restored = item_weights.ItemWeights.restored(unpack(*pack({"weights": weights}))["weights"])
    assert np.array_equal(restored.scores(rows), scores)
