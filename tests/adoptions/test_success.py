import numpy as np
import pytest
from scipy import stats

from reprolib.tasks.adoptions import evaluation, success
from reprolib.tasks.adoptions.datasets import SIZES, Community
from reprolib.tasks.adoptions.model import Pairs, Scores
from reprolib.tasks.adoptions.simulator import SLATE, SUCCESS_RATE, Dials, Size, oracle_gain
from reprolib.tasks.adoptions.stages import Slates

SIZE = Size(6_000, 480, 10_000, regulars=280, public=3_300, months=12)


def pairs(user, item):
    user, item = np.array(user), np.array(item)
    return Pairs(user, item, 0 * user, 0 * user, np.column_stack([user, item]), user[:, None])


def test_the_three_rates_by_hand():
    slate = pairs(np.repeat([0, 1], 16), np.tile(np.arange(16), 2))
    outcome = np.zeros(32)
    outcome[[0, 14, 15, 31]] = 1
    rates = success.success_rates(Slates(slate, outcome), 1.0 * slate.item, slate.item / 20)
    expected = {"efficacy-self-graded": 0.7, "efficacy-measured": 0.5, "efficacy-random": 0.125}
    expected |= {"gain-claimed": 0.575, "gain-measured": 0.375, "overstatement": 0.2}
    assert {name: values.mean() for name, values in rates.items()} == pytest.approx(expected)
    assert rates["efficacy-measured"].tolist() == pytest.approx([2 / 3, 1 / 3])


def test_only_picks_with_a_known_outcome_are_measured():
    values, chosen = np.array([1, np.nan, 0, 1, 0, 1]), np.array([1, 1, 1, 1, 0, 0], bool)
    assert success.rate(np.array([0, 0, 1, 2, 2, 3]), values, chosen).mean() == pytest.approx(2 / 3)


def test_a_trials_rates_by_hand():
    # Four people were given the arms 0, 1, 1 and 0. Arm 0 had a chance of 0.2, and is the pick for the first two.
    slate, gone = pairs(np.repeat(np.arange(4), 2), np.tile([0, 1], 4)), np.nan
    outcome = np.array([1, gone, gone, 1, gone, 0, 0, gone])
    slates = Slates(slate, outcome, 0, np.where(np.isnan(outcome), gone, np.tile([5, 1.25], 4)), 1.0 * slate.item)
    rates = success.success_rates(slates, np.array([1.0, 0, 1, 0, 0, 1, 0, 1]), np.full(8, 0.9))
    assert rates["efficacy-measured"].mean() == pytest.approx(5 / (5 + 1.25))
    assert rates["efficacy-random"].mean() == pytest.approx((5 + 1.25) / 12.5)
    assert rates["efficacy-best-arm"].mean() == pytest.approx(0.5)
    assert rates["overstatement"].mean() == pytest.approx(0.1)


def test_a_baseline_is_graded_by_the_items_training_rate(stage):
    log, asked = stage.training.log, stage.slates.pairs
    grade = success.own_grade(Scores(np.zeros(len(asked.item))), asked, stage.training)
    by_item = log.groupby("item")["outcome"].mean().reindex(asked.item).fillna(log["outcome"].mean())
    np.testing.assert_allclose(grade, by_item)


def test_a_constant_score_picks_no_better_than_chance(stage):
    flat = np.zeros(len(stage.slates.outcome))
    assert abs(success.success_rates(stage.slates, flat, flat)["gain-measured"].mean()) < 0.02


def test_a_stranger_gets_the_same_candidates():
    swapped = success.for_someone_else(pairs([4, 7, 4, 7], [1, 2, 3, 5]), n_user_fields=1)
    assert swapped.codes.tolist() == [[7, 1], [4, 2], [7, 3], [4, 5]]
    assert swapped.history.ravel().tolist() == swapped.user.tolist() == [7, 4, 7, 4]


def test_diversity_by_hand():
    codes = np.array([[1, 2, -1], [3, 1, -1], [4, 5, -1]])  # -1 is unknown
    scores = np.array([3.0, 2, 1, 3, 1, 2])
    found = evaluation.diversity(pairs([0, 0, 0, 1, 1, 1], [0, 1, 2, 0, 1, 2]), scores, codes)
    assert found.tolist() == pytest.approx([2 / 3, 1])


def test_the_simulator_has_the_papers_counts():
    data, _ = Community(SIZES["simulated"], Dials(), 0).build()
    by_user = data.adoptions.groupby("user")["outcome"]
    assert (len(data.users), len(data.items), len(data.adoptions)) == (124_269, 7_606, 204_978)
    assert ((by_user.size() <= 5).sum(), (by_user.count() > 0).sum()) == (118_523, 67_771)
    assert data.adoptions["outcome"].mean() == pytest.approx(SUCCESS_RATE, abs=0.005)


@pytest.mark.parametrize("effect", [0.0, 0.1])
def test_the_oracle_gains_what_the_dial_says_on_fresh_slates(effect):
    data, truth = Community(SIZE, Dials(effect), 1).build()
    slates = np.random.default_rng(5).integers(SIZE.challenges, size=(SIZE.users, SLATE))
    assert oracle_gain(truth, np.arange(SIZE.users), slates) == pytest.approx(effect, abs=0.005 if effect else 1e-12)
    reported = data.adoptions.dropna()
    chance = truth.chance(reported["user"].to_numpy(), reported["item"].to_numpy())
    assert stats.linregress(chance, reported["outcome"]).slope == pytest.approx(1, abs=0.12)


def test_self_selection_makes_choices_fit_and_the_personal_effect_leaves_them_alone():
    worlds = [Community(SIZE, dials, 1).build() for dials in (Dials(0.1, 0), Dials(0.1, 2), Dials(0, 2))]
    fits = [truth.fit(*data.adoptions[["user", "item"]].to_numpy().T).mean() for data, truth in worlds]
    assert abs(fits[0]) < 0.05 and fits[1] > 0.3
    assert worlds[1][0].adoptions["item"].equals(worlds[2][0].adoptions["item"])
