from dataclasses import replace
from itertools import pairwise
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from reprolib.tasks.adoptions.datasets import read
from reprolib.tasks.adoptions.sampling import Offers
from reprolib.tasks.adoptions.splits import BesideAssigned, ByTime, ByUser, Shuffled, Trial
from reprolib.tasks.adoptions.timeline import Timeline

BOTH = pytest.mark.parametrize("protocol", [Shuffled, ByTime])


def pairs_of(pairs, chosen=slice(None)):
    return set(zip(pairs.user[chosen], pairs.item[chosen], strict=True))


def adopted_in(table):
    return set(zip(table["user"], table["item"], strict=True))


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 5)), min_size=1), st.integers(0, 3), st.integers(-1, 6))
def test_a_timeline_knows_only_what_came_strictly_before(events, user, time):
    timeline = Timeline(pd.DataFrame(events, columns=["user", "time"]), "user")
    earlier = sorted((when for who, when in events if who == user and when < time), reverse=True)
    asked = np.array([user]), np.array([time])
    assert timeline.count(*asked).tolist() == [len(earlier)]
    assert timeline.latest("time", *asked, 3, -1).tolist() == [[*earlier, -1, -1, -1][:3]]


@BOTH
def test_rows_are_adoptions_against_three_others_of_its_term(protocol, community):
    data, rows = community[0], protocol(*community, None, 0).rows
    positives, negatives = rows.query("adopted == 1"), rows.query("adopted == 0")
    latest = data.adoptions.drop_duplicates("user", keep="last")
    assert adopted_in(positives) == adopted_in(latest if protocol is Shuffled else data.adoptions)
    assert (negatives.groupby("group")["item"].nunique() == 3).all()
    assert not adopted_in(negatives) & adopted_in(data.adoptions)
    assert (data.items["offered_in"].take(rows["item"]).groupby(rows["group"].to_numpy()).nunique() == 1).all()


@BOTH
@pytest.mark.parametrize("part", ["validation", "test"])
def test_held_out_adoptions_reach_no_input(protocol, part, community):
    stage = protocol(*community, None, 0).stage(part)
    held, log = stage.held, stage.training.log
    assert not pairs_of(held.pairs) & (pairs_of(stage.training.examples.pairs) | adopted_in(log))
    for pairs in (held.pairs, stage.training.examples.pairs):
        earlier = (log["item"].to_numpy() == pairs.item[:, None]) & (log["time"].to_numpy() < pairs.time[:, None])
        assert np.array_equal(pairs.participants, earlier.sum(axis=1))
        assert not (pairs.history == pairs.item[:, None]).any()


@BOTH
def test_changing_test_outcomes_changes_nothing_that_a_model_is_given(protocol, community):
    data, usual = community[0], protocol(community[0], None, None, 0)
    tested = pairs_of(usual.stage("test").held.pairs)
    flips = [pair in tested for pair in zip(data.adoptions["user"], data.adoptions["item"], strict=True)]
    outcome = data.adoptions["outcome"].mask(flips, 1 - data.adoptions["outcome"])
    changed = protocol(replace(data, adoptions=data.adoptions.assign(outcome=outcome)), None, None, 0)
    for part in ("validation", "test"):
        ours, theirs = usual.stage(part), changed.stage(part)
        np.testing.assert_equal(ours.training.examples, theirs.training.examples)
        np.testing.assert_equal(ours.training.item_rates, theirs.training.item_rates)
        if part == "validation" or protocol is Shuffled:  # in a window of time, a row may follow a tested outcome
            np.testing.assert_equal(ours.held.pairs, theirs.held.pairs)
        assert ours.training.log.equals(theirs.training.log)
        assert np.array_equal(ours.held.outcome, theirs.held.outcome, equal_nan=True) == (part == "validation")


def test_strict_keeps_a_positive_with_its_negatives_and_hides_outcomes_that_came_after_the_cut(community):
    paper, strict = (protocol(*community, None, 0).stage("test") for protocol in (Shuffled, ByTime))
    assert set(paper.held.pairs.user) & set(paper.training.examples.pairs.user)
    assert strict.held.adopted.mean() == strict.training.examples.adopted.mean() == 0.25
    cut, log = strict.held.pairs.time.min(), strict.training.log
    assert max(strict.training.examples.pairs.time.max(), log["time"].max()) < cut
    pending = log[log["known"] >= cut]
    assert len(pending) and pending["outcome"].isna().all()
    examples = strict.training.examples
    assert not pairs_of(examples.pairs, np.isfinite(examples.outcome)) & adopted_in(pending)


@pytest.mark.parametrize(
    ("literal", "codes"), [(False, {"early": 2, "late": 0, "new": 0}), (True, {"early": 1, "late": 1, "new": 1})]
)
def test_the_last_outcome_is_that_of_the_challenge_before_if_it_was_known(literal, codes, write_tables):
    lines = ["user_id,item_id,timestamp,outcome,outcome_timestamp"]
    for n in range(30):
        lines += [f"early{n},a,1,true,5", f"late{n},a,1,true,15"]
        lines += [f"{kind}{n},item{n % 6},10,false," for kind in codes]
    data = read(write_tables(adoptions=lines))
    stage = Shuffled(data, None, None, 0, literal=literal).stage("test")
    kinds = data.users["user_id"].str.rstrip("0123456789").take(stage.held.pairs.user)
    assert (stage.held.pairs.codes[:, 0] - stage.fields.last_outcome).tolist() == kinds.map(codes).tolist()


def test_strict_negatives_follow_popularity_so_far_among_open_items(write_tables):
    counts = {"common": 29, "rare": 9, "taken": 1}
    lines = [f"{item}{n},{item},1" for item, count in counts.items() for n in range(count)]
    lines += ["me,taken,5", *(f"later{n},{item},9" for n, item in enumerate(["future", *["rare"] * 50]))]
    data = read(write_tables(adoptions=["user_id,item_id,timestamp", *lines]))
    asked = pd.concat([data.adoptions.query("time == 5").assign(group=0)] * 2000)
    drawn = Offers(data, data.adoptions).draw(asked, 1, np.random.default_rng(0), True, "lately")
    shares = data.items["item_id"].take(drawn["item"]).value_counts(normalize=True)
    assert shares.to_dict() == pytest.approx({"common": 0.76, "rare": 0.24}, abs=0.03)


def test_an_old_hit_is_no_negative_once_its_time_has_passed(write_tables):
    lines = [f"u{n},{'old' if n < 900 else ('new', 'newer')[n % 2]},{n + 1}" for n in range(1_500)]
    data = read(write_tables(adoptions=["user_id,item_id,timestamp", *lines]))
    asked = data.adoptions.query("time > 1450").assign(group=0)
    drawn = Offers(data, data.adoptions).draw(asked, 1, np.random.default_rng(0), True, "lately")
    assert set(data.items["item_id"].take(drawn["item"])) == {"new", "newer"}


def test_windows_in_time_do_not_overlap_and_come_round_again(community):
    held = [ByTime(*community, None, 0, repeat).divide("test").held["time"] for repeat in range(6)]
    assert all(later.min() > earlier.max() for later, earlier in pairwise(held[:5]))
    assert set(held[5]) == set(held[0]) and sum(map(len, held[:5])) == 4 * int(0.4 * len(community[0].adoptions) + 1)


@pytest.fixture(scope="module")
def untimed(community):
    return replace(community[0], adoptions=community[0].adoptions.assign(time=np.nan, known=np.nan))


def test_without_times_five_folds_test_every_user_once_and_never_train_on_them(untimed):
    tested = []
    for repeat in range(5):
        validation, test = (ByUser(untimed, None, None, 0, repeat).stage(part) for part in ("validation", "test"))
        assert not set(test.held.pairs.user) & {*test.training.log["user"], *validation.held.pairs.user}
        assert not set(validation.held.pairs.user) & set(validation.training.log["user"])
        tested += list(np.unique(test.held.pairs.user))
    assert sorted(tested) == list(range(len(untimed.users)))


@pytest.mark.parametrize("protocol", [Shuffled, ByUser])
def test_without_times_a_row_knows_the_users_other_adoptions_and_not_its_own(protocol, untimed):
    stage = protocol(untimed, None, None, 0).stage("test")
    pairs, adopted, _ = stage.held
    rates, by_user = stage.fields.rate_class_in(pairs.codes), untimed.adoptions.groupby("user")
    for row in np.flatnonzero(adopted):
        others = by_user.get_group(pairs.user[row]).query(f"item != {pairs.item[row]}")
        history = pairs.history[row][pairs.history[row] >= 0]
        assert set(history) <= set(others["item"]) and len(history) == min(len(others), pairs.history.shape[1])
        assert rates[row] == int(10 * (others["outcome"].sum() + 1) / (others["outcome"].count() + 2))


def test_a_trial_asks_every_arm_of_each_held_out_person_and_weighs_the_one_they_got(write_tables):
    lines = [f"{n},{'ab'[n % 4 > 0]},{n % 3 > 0},{0.75 if n % 4 else 0.25}" for n in range(200)]
    data = read(write_tables(adoptions=["user_id,item_id,outcome,propensity", *lines]))
    stage = Trial(data, None, None, 0).stage("test")
    slates, given = stage.slates, data.adoptions.set_index("user")
    assert len(pairs_of(slates.pairs)) == 2 * 40 and not set(slates.pairs.user) & set(stage.training.log["user"])
    was_given = given["item"].to_numpy()[slates.pairs.user] == slates.pairs.item
    assert np.array_equal(np.isfinite(slates.outcome), was_given)
    np.testing.assert_allclose(slates.weight[was_given], np.where(slates.pairs.item[was_given], 4 / 3, 4))
    assert (slates.pairs.history == -1).all()


def test_coat_never_trains_on_a_randomised_pair_and_invents_no_time(coat_folder):
    data = read(coat_folder)
    protocol, trial = BesideAssigned(data, None, None, 0), adopted_in(data.assigned)
    validation, test = protocol.stage("validation"), protocol.stage("test")
    assert trial & adopted_in(data.adoptions)
    assert adopted_in(test.training.log) == adopted_in(data.adoptions) - trial
    assert not trial & (pairs_of(test.training.examples.pairs) | pairs_of(validation.held.pairs))
    assert pairs_of(test.slates.pairs) == trial
    assert not (test.slates.pairs.history == test.slates.pairs.item[:, None]).any()
    assert (test.fields.last_outcome, test.fields.participants) == (None, None)


def test_coats_propensities_are_no_feature(coat_folder):
    before = read(coat_folder).digest
    Path(coat_folder, "propensities.ascii").write_text("0.5 0.25")
    assert read(coat_folder).digest == before


def test_a_cap_limits_the_rows_and_keeps_everyones_counts(community):
    stage = Shuffled(*community, 100, 0).stage("test")
    assert len(stage.training.examples.adopted) + len(stage.held.adopted) == 400
    assert len(stage.training.log) == len(community[0].adoptions) - stage.held.adopted.sum()


@BOTH
def test_a_return_to_the_same_item_does_not_give_a_row_away(protocol, community):
    data = community[0]
    twice = pd.concat([data.adoptions, data.adoptions.assign(time=data.adoptions["time"] + 1)])
    repeated = replace(data, adoptions=twice.sort_values(["user", "time"], ignore_index=True))
    stage = protocol(repeated, None, None, 0).stage("test")
    rows = pairs_of(stage.held.pairs) | pairs_of(stage.training.examples.pairs)
    assert not rows & adopted_in(stage.training.log.query("not is_example"))
