from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from reprolib.tasks.adoptions.datasets import read
from reprolib.tasks.adoptions.sampling import Offers
from reprolib.tasks.adoptions.splits import Protocol
from reprolib.tasks.adoptions.timeline import Timeline

BOTH = pytest.mark.parametrize("name", ["paper", "strict"])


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
def test_rows_are_the_latest_adoption_against_three_others_of_its_term(name, community):
    data, rows = community[0], Protocol(name, *community, None, 0).rows
    positives, negatives = rows.query("adopted == 1"), rows.query("adopted == 0")
    assert adopted_in(positives) == adopted_in(data.adoptions.drop_duplicates("user", keep="last"))
    assert (negatives.groupby("user")["item"].nunique() == 3).all()
    assert not adopted_in(negatives) & adopted_in(data.adoptions)
    assert (data.items["offered_in"].take(rows["item"]).groupby(rows["user"].to_numpy()).nunique() == 1).all()


@BOTH
@pytest.mark.parametrize("part", ["validation", "test"])
def test_held_out_adoptions_reach_no_input(name, part, community):
    stage = Protocol(name, *community, None, 0).stage(part)
    held, log = stage.held, stage.training.log
    assert not pairs_of(held.pairs) & (pairs_of(stage.training.examples.pairs) | adopted_in(log))
    for pairs in (held.pairs, stage.training.examples.pairs):
        earlier = (log["item"].to_numpy() == pairs.item[:, None]) & (log["time"].to_numpy() < pairs.time[:, None])
        assert np.array_equal(pairs.participants, earlier.sum(axis=1))
        assert not (pairs.history == pairs.item[:, None]).any()


@BOTH
def test_changing_test_outcomes_changes_nothing_that_a_model_is_given(name, community):
    data, usual = community[0], Protocol(name, community[0], None, None, 0)
    tested = pairs_of(usual.stage("test").held.pairs)
    flips = [pair in tested for pair in zip(data.adoptions["user"], data.adoptions["item"], strict=True)]
    outcome = data.adoptions["outcome"].mask(flips, 1 - data.adoptions["outcome"])
    changed = Protocol(name, replace(data, adoptions=data.adoptions.assign(outcome=outcome)), None, None, 0)
    for part in ("validation", "test"):
        ours, theirs = usual.stage(part), changed.stage(part)
        np.testing.assert_equal(ours.training.examples, theirs.training.examples)
        np.testing.assert_equal(ours.training.item_rates, theirs.training.item_rates)
        np.testing.assert_equal(ours.held.pairs, theirs.held.pairs)
        assert ours.training.log.equals(theirs.training.log)
        assert np.array_equal(ours.held.outcome, theirs.held.outcome, equal_nan=True) == (part == "validation")


def test_strict_keeps_users_whole_and_hides_outcomes_that_came_after_the_cut(community):
    paper, strict = (Protocol(name, *community, None, 0).stage("test") for name in ("paper", "strict"))
    assert set(paper.held.pairs.user) & set(paper.training.examples.pairs.user)
    assert not set(strict.held.pairs.user) & set(strict.training.examples.pairs.user)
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
    stage = Protocol("paper", data, None, None, 0, literal).stage("test")
    kinds = data.users["user_id"].str.rstrip("0123456789").take(stage.held.pairs.user)
    assert (stage.held.pairs.codes[:, 0] - stage.fields.last_outcome).tolist() == kinds.map(codes).tolist()


def test_strict_negatives_follow_popularity_so_far_among_open_items(write_tables):
    counts = {"common": 29, "rare": 9, "taken": 1}
    lines = [f"{item}{n},{item},1" for item, count in counts.items() for n in range(count)]
    lines += ["me,taken,5", *(f"later{n},{item},9" for n, item in enumerate(["future", *["rare"] * 50]))]
    data = read(write_tables(adoptions=["user_id,item_id,timestamp", *lines]))
    asked = pd.concat([data.adoptions.query("time == 5").assign(group=0)] * 2000)
    drawn = Offers(data, data.adoptions).draw(asked, 1, np.random.default_rng(0), True, True)
    shares = data.items["item_id"].take(drawn["item"]).value_counts(normalize=True)
    assert shares.to_dict() == pytest.approx({"common": 0.75, "rare": 0.25}, abs=0.03)


def test_coat_never_trains_on_a_randomised_pair_and_invents_no_time(coat_folder):
    data = read(coat_folder)
    protocol, trial = Protocol("strict", data, None, None, 0), adopted_in(data.trial)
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
    stage = Protocol("paper", *community, 100, 0).stage("test")
    assert len(stage.training.examples.adopted) + len(stage.held.adopted) == 400
    assert len(stage.training.log) == len(community[0].adoptions) - stage.held.adopted.sum()


@BOTH
def test_a_return_to_the_same_item_does_not_give_a_row_away(name, community):
    data = community[0]
    twice = pd.concat([data.adoptions, data.adoptions.assign(time=data.adoptions["time"] + 1)])
    repeated = replace(data, adoptions=twice.sort_values(["user", "time"], ignore_index=True))
    stage = Protocol(name, repeated, None, None, 0).stage("test")
    rows = pairs_of(stage.held.pairs) | pairs_of(stage.training.examples.pairs)
    assert not rows & adopted_in(stage.training.log.query("not is_example"))
