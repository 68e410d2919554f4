from dataclasses import replace
from itertools import chain, pairwise

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from reprolib import Study
from reprolib.nn import sparse
from reprolib.study.dataset import Dataset
from reprolib.tasks.ratings import datasets, evaluation
from reprolib.tasks.ratings.data import Ratings
from reprolib.tasks.ratings.evaluation import recall_units, rmse_units
from reprolib.tasks.ratings.factorisation import Svd
from reprolib.tasks.ratings.splits import (
    Stage,
    all_ratings,
    cold_split,
    random_split,
    returning,
    strict_splits,
)


def pairs(ratings):
    return set(zip(ratings.user.tolist(), ratings.item.tolist(), strict=True))


@given(seed=st.integers(0, 2**31))
def test_the_random_split_is_a_partition_of_70_to_30(data, seed):
    ratings = all_ratings(data)
    validation, test = random_split(ratings, seed)
    assert sum(map(len, [*validation, test.held_out])) == len(ratings)
    assert pairs(validation.training) | pairs(validation.held_out) == pairs(test.training)
    assert pairs(test.training) | pairs(test.held_out) == pairs(ratings)
    assert len(test.held_out) == round(0.3 * len(ratings))


def test_strict_never_trains_on_the_future_even_where_times_tie(data):
    ratings = all_ratings(data)
    for stage in chain(*strict_splits(replace(ratings, time=ratings.time // 1e6), 4)):
        assert stage.training.time.max() < stage.held_out.time.min()
        counted, new = returning(stage)
        assert set(counted.user) <= set(stage.training.user) and set(new.user).isdisjoint(stage.training.user)
        assert len(counted) + len(new) == len(stage.held_out)


def test_strict_windows_share_out_the_last_30_percent_and_are_fewer_on_less_data():
    def windows(n_users):
        user, item = np.indices((n_users, 100), dtype=np.int32).reshape(2, -1)
        ratings = Ratings(user, item, np.full(len(user), 5.0), 1.0 * item, (n_users, 100))
        return [split.test.held_out.time for split in strict_splits(ratings, 4)]

    five = windows(40)
    assert [len(times) for times in five] == [6 * 40] * 5 and five[0].max() == 99
    assert all(later.min() == earlier.max() + 1 for later, earlier in pairwise(five))
    assert [len(times) for times in windows(10)] == [30 * 10]


def test_strict_needs_times_that_differ(data):
    ratings = all_ratings(data)
    assert strict_splits(replace(ratings, time=None), 4) == []
    assert strict_splits(replace(ratings, time=np.zeros(len(ratings))), 4) == []


@given(seed=st.integers(0, 2**31))
def test_cold_reveals_exactly_so_many_ratings_and_no_test_rating(stage, seed):
    cold = cold_split(stage, seed)
    users, items = np.unique(cold.new_users.user), np.unique(cold.new_items.item)
    assert pairs(cold.revealed[0]) == pairs(cold.training)
    for count, known in cold.revealed.items():
        assert set(known.user_counts[users]) == set(known.item_counts[items]) == {count}
        assert pairs(known) <= pairs(cold.revealed[max(cold.revealed)]) <= pairs(stage.training)
    assert pairs(cold.new_users) | pairs(cold.new_items) <= pairs(stage.held_out)


def test_seen_items_are_left_out_and_an_unknown_item_is_a_miss(from_dense, monkeypatch):
    monkeypatch.setattr("reprolib.tasks.ratings.evaluation.CUTOFFS", (1, 4))
    training, test = from_dense([[5, 5, 0, 0, 0], [1, 1, 1, 1, 0]])[1], from_dense([[0, 0, 5, 2, 4], [0] * 5])[1]

    def recalls(held_out):
        units = recall_units(lambda users: np.tile([5, 4, 3, 2, 9], (len(users), 1)), Stage(training, held_out))
        return units.set_index("metric")["value"][["recall@1", "recall@4"]].tolist()

    assert recalls(test) == pytest.approx([1 / 3, 2 / 3])
    assert recalls(replace(test, relevant_from=4)) == pytest.approx([1 / 2, 1 / 2])


def test_recall_does_not_depend_on_the_block_size(stage, monkeypatch):
    scores = np.random.default_rng(0).integers(9, size=stage.training.shape)
    whole = recall_units(scores.__getitem__, stage)
    monkeypatch.setattr(sparse, "BLOCK_CELLS", 1000)
    pd.testing.assert_frame_equal(recall_units(scores.__getitem__, stage), whole)


def test_ranking_20_000_users_by_50_000_items_asks_for_bounded_blocks():
    users, shape, sizes = np.arange(20_000, dtype=np.int32), (20_000, 50_000), []
    training, held_out = (Ratings(users, users + shift, np.ones(20_000), None, shape) for shift in (0, 1))

    def rank(block):
        sizes.append(len(block))
        if len(sizes) == 3:
            raise StopIteration  # the other blocks are alike
        return np.zeros((len(block), shape[1]))

    with pytest.raises(StopIteration):
        recall_units(rank, Stage(training, held_out))
    assert max(sizes) * shape[1] * 8 < 32 * 2**20


def test_predictions_are_clipped_to_the_training_scale(from_dense):
    stage = Stage(from_dense([[1, 5, 0, 0]])[1], from_dense([[0, 0, 5, 3]])[1])
    assert rmse_units(np.array([9.0, -4.0]), stage)["value"].item() == pytest.approx(2**0.5)


def test_each_mark_measures_that_iteration_or_the_last_one_trained(side, stage, monkeypatch):
    monkeypatch.setattr("reprolib.tasks.ratings.factorisation.CONVERGED", 0)

    def errors(iterations):
        units = evaluation.follow_ratings(Svd(side, penalty=0.3), stage, iterations, is_alone=False)
        return {name: np.average(rows["value"], weights=rows["weight"]) for name, rows in units.groupby("setting")}

    long = errors(25)
    assert long["iterations=10"] == errors(10)[""] != long["iterations=20"] == errors(20)[""]
    assert long["iterations=20"] != long["iterations=30"] == long["iterations=50"] == long[""]


@pytest.mark.parametrize("protocol", ["paper", "strict"])
@pytest.mark.parametrize("model", ["autorec", "ease", "recommended"])
def test_other_test_ratings_change_no_choice(data, protocol, model, monkeypatch):
    def study_of(content):
        monkeypatch.setattr(datasets, "load", lambda _: Dataset("shop", "synthetic", "demo", content))
        return Study("dae", models=model, protocols=protocol, repeats=1, jobs=1)

    first = study_of(data)
    tested, rows = pairs(first.task.split(protocol).test.held_out), data.ratings
    is_test = [pair in tested for pair in zip(rows["user"], rows["item"], strict=True)]
    second = study_of(replace(data, ratings=rows.assign(rating=rows["rating"].mask(is_test, 6 - rows["rating"]))))
    first, second = first.run(protocol), second.run(protocol)
    assert first.manifest["data"]["digest"] != second.manifest["data"]["digest"]
    assert first.models["settings"].equals(second.models["settings"])
    pd.testing.assert_frame_equal(first.table("trials"), second.table("trials"))
