from itertools import permutations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse
from sklearn.metrics import ndcg_score, precision_score, recall_score

from reprolib.metrics import ranking

lists = st.lists(st.tuples(st.booleans(), st.integers(0, 3)), min_size=1, max_size=5).map(
    lambda rows: [np.array(column) for column in zip((True, 1), *rows, strict=True)]
)


def places(relevant, scores):
    return ranking.ranks_in_lists(np.zeros(len(scores), int), np.array(relevant, bool), np.array(scores))


def test_hand_worked_values_for_two_queries():
    query, relevant = np.array([7, 7, 7, 2, 2, 2]), np.array([0, 1, 0, 1, 0, 1], bool)
    found = ranking.ranks_in_lists(query, relevant, np.array([3, 2, 1, 3, 2, 1]))
    assert ranking.precision(found, 2).tolist() == [0.5, 0.5]
    assert ranking.precision(found, 5).tolist() == [0.4, 0.2]
    assert ranking.recall(found, 1).tolist() == [0.5, 0]
    assert ranking.ndcg(found, 10) == pytest.approx([0.9197, 0.6309], abs=1e-4)


@given(lists, st.integers(1, 7))
def test_agrees_with_scikit_learn(rows, k):
    relevant, scores = rows
    assert ranking.ndcg(places(relevant, scores), k)[0] == pytest.approx(ndcg_score([relevant], [scores], k=k))
    untied, k = scores + np.arange(len(scores)) / 10, min(k, len(scores))
    top = untied >= np.sort(untied)[-k]
    assert ranking.precision(places(relevant, untied), k)[0] == pytest.approx(precision_score(relevant, top))
    assert ranking.recall(places(relevant, untied), k)[0] == pytest.approx(recall_score(relevant, top))


@given(lists, st.integers(1, 4))
def test_ties_count_as_the_mean_over_all_orders(rows, k):
    relevant, scores = rows
    hits = [relevant[np.lexsort((order, -scores))[:k]].sum() for order in permutations(range(len(scores)))]
    assert ranking.precision(places(relevant, scores), k)[0] == pytest.approx(np.mean(hits) / k)


@pytest.mark.parametrize("position", [0, 50, 99])
def test_a_tied_positive_earns_nothing_from_its_position(position):
    assert ranking.recall(places(np.arange(100) == position, np.ones(100)), 10)[0] == pytest.approx(0.1)


def test_seen_items_do_not_take_up_places():
    found = ranking.ranks_in_catalogue(0, np.array([2]), np.array([4, 3, 2, 1]), np.array([0, 0, 1, 1], bool))
    assert ranking.precision(found, 1).tolist() == [1]


@given(lists)
def test_a_catalogue_and_a_list_give_the_same_places(rows):
    relevant, scores = rows
    whole = ranking.ranks_in_catalogue(0, np.flatnonzero(relevant), scores, np.ones(len(scores), bool))
    assert np.array_equal(whole, places(relevant, scores))


def test_nan_scores_raise():
    with pytest.raises(ValueError, match="NaN"):
        places([1, 0], [np.nan, 1])


@given(st.integers(0, 2**31))
def test_places_in_rows_equal_those_found_one_query_at_a_time(seed):
    rng = np.random.default_rng(seed)
    scores, relevant = rng.integers(5, size=(4, 9)).astype(float), rng.random((4, 9)) < 0.4
    rows = [ranking.ranks_in_catalogue(q, np.flatnonzero(relevant[q]), scores[q], np.ones(9, bool)) for q in range(4)]
    together = ranking.ranks_in_rows(np.arange(4), sparse.csr_array(relevant), scores, scores)
    np.testing.assert_array_equal(together, np.hstack(rows))


@given(st.integers(0, 2**31), st.sampled_from([2, 30, 10**6]), st.integers(1, 70), st.integers(1, 12))
def test_a_shortlist_changes_no_metric_up_to_its_length(seed, distinct, width, k):
    rng = np.random.default_rng(seed)
    scores = np.where(rng.random((5, width)) < 0.3, -np.inf, rng.integers(distinct, size=(5, width)))
    relevant = sparse.csr_array((rng.random(scores.shape) < 0.3) | (np.arange(width) == 0))
    best, columns = ranking.shortlist(scores, k)
    np.testing.assert_array_equal(np.sort(best)[:, -k:], np.sort(scores)[:, -k:])
    np.testing.assert_array_equal(np.take_along_axis(scores, columns, 1)[best > -np.inf], best[best > -np.inf])
    short, whole = (ranking.ranks_in_rows(np.arange(5), relevant, scores, listed) for listed in (best, scores))
    np.testing.assert_array_equal(ranking.ndcg(short, k), ranking.ndcg(whole, k))


@pytest.mark.parametrize(("width", "k"), [(1, 3), (7, 7), (50, 3), (5_000, 10)])
def test_the_top_is_the_start_of_a_stable_sort_without_minus_infinity(width, k):
    rng = np.random.default_rng(width)
    scores = np.where(rng.random(width) < 0.3, -np.inf, rng.integers(width // 5 + 2, size=width))
    order = np.argsort(-scores, kind="stable")[:k]
    assert ranking.top(scores, k).tolist() == order[np.isfinite(scores[order])].tolist()
