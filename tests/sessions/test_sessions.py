import itertools

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from reprolib.tasks.sessions.sessions import Rules, histories, preprocess
from reprolib.tasks.sessions.splits import cuts_in_time, paper_split, strict_split

plays = st.lists(
    st.tuples(st.integers(0, 1), st.integers(0, 3), st.sampled_from([1, 200, 200, 200, 200, 600, 601, 1800, 1801])),
    min_size=30,
    max_size=120,
)
rules = st.builds(
    Rules, st.sampled_from([10, 30]), st.integers(2, 4), st.integers(4, 12), st.integers(2, 5), st.integers(1, 3)
)


def history_of(rows):
    """From (user, track, seconds since the row before)."""
    table = pd.DataFrame(rows, columns=["user", "item", "time"])
    return histories(table.assign(time=table["time"].cumsum()).sort_values(["user", "time"]))


def lists(sessions, field="track"):
    return [part.tolist() for part in np.split(getattr(sessions, field), sessions.starts)[1:]]


def final(history, rules):
    return list(preprocess(history, rules).values())[-1]


@pytest.mark.parametrize(
    ("length", "min_part", "parts"),
    [(4, 1, []), (5, 1, [5]), (20, 1, [20]), (21, 1, [20, 1]), (24, 5, [20]), (40, 1, [20, 20]), (41, 1, [])],
)
def test_the_papers_thresholds(length, min_part, parts):
    history = history_of([(0, track, 1800) for track in range(length)])
    assert final(history, Rules(min_part=min_part)).lengths.tolist() == parts


def test_a_track_on_repeat_counts_once_and_keeps_its_session_open():
    rows = [(0, track, 1000) for track in (1, 2, 2, 2, 1)] + [(0, 1, 1801), (0, 3, 1), (1, 3, 1), (1, 4, 1)]
    assert lists(final(history_of(rows), Rules(min_length=2))) == [[1, 2, 1], [1, 3], [3, 4]]


@given(plays, rules)
def test_no_session_holds_a_gap_above_the_limit_or_two_listeners(rows, rules):
    history = history_of(rows)
    sessions = final(history, rules)
    for users, times in zip(lists(sessions, "user"), lists(sessions, "time"), strict=True):
        heard = history.time[(history.user == users[0]) & (times[0] <= history.time) & (history.time <= times[-1])]
        assert len(set(users)) == 1 and (np.diff(heard) <= 60 * rules.gap_minutes).all()


@given(plays, rules)
def test_every_play_is_kept_or_counted_as_a_plain_loop_has_it(rows, rules):
    history, raw, latest = history_of(rows), [], (None, 0)
    for user, track, time in zip(history.user, history.track, history.time, strict=True):
        if user != latest[0] or time - latest[1] > 60 * rules.gap_minutes:
            raw.append([])
        raw[-1].append(track)
        latest = user, time
    removed, kept = [0] * 5, []
    for session in raw:
        varied = [track for track, _ in itertools.groupby(session)]
        removed[1] += len(session) - len(varied)
        if not rules.min_length <= len(varied) <= rules.max_length:
            removed[2 + (len(varied) > rules.max_length)] += len(varied)
            continue
        for start in range(0, len(varied), rules.part_length):
            if len(part := varied[start : start + rules.part_length]) >= rules.min_part or not start:
                kept.append(part)
            else:
                removed[4] += len(part)
    steps = list(preprocess(history, rules).values())
    assert lists(steps[-1]) == kept and sum(removed) + sum(map(len, kept)) == len(rows)
    assert (-np.diff([len(rows), *(len(step.track) for step in steps)])).tolist() == removed


def ten_sessions_each():
    """Every play is of a new track. One listener comes wholly before the other."""
    history = history_of([(play // 30, play, 1 if play % 3 else 9000) for play in range(60)])
    return history, final(history, Rules(min_length=2))


def test_paper_splits_each_listener_7_1_2_and_asks_for_the_last_track():
    validation, test = paper_split(*ten_sessions_each(), 60, (None, None), 0)
    assert (validation.targets.tolist(), test.targets.tolist()) == ([23, 53], [26, 29, 56, 59])
    assert test.prefixes.tracks.tolist() == [[25, 24], [28, 27], [55, 54], [58, 57]]
    for stage, end in ((validation, 21), (test, 24)):
        known = [*range(end), *range(30, 30 + end)]
        assert stage.training.sessions.track.tolist() == stage.training.history.track.tolist() == known


def test_strict_cuts_everyone_at_once_and_asks_for_every_later_track():
    (moments,) = cuts_in_time(ten_sessions_each()[1])
    validation, test = strict_split(*ten_sessions_each(), 60, (None, None), 0, moments)
    assert validation.targets.tolist() == [43, 44, 46, 47] and test.targets.tolist()[:2] == [49, 50]
    assert test.prefixes.tracks[:2].tolist() == [[48, -1], [49, 48]]
    assert test.training.history.track.tolist() == list(range(48))
    sample = strict_split(*ten_sessions_each(), 60, (3, 3), 0, moments).test
    assert len(sample.targets) == 4 and len(set(sample.targets // 3)) == 2 and sample.n_sessions == 4


def test_many_sessions_give_five_windows_that_follow_each_other():
    history = history_of([(0, play, 1 if play % 2 else 9000) for play in range(4_000)])
    sessions = final(history, Rules(min_length=2))
    tested = [
        strict_split(history, sessions, 4_000, (None, None), 0, cut).test.targets for cut in cuts_in_time(sessions)
    ]
    assert len(tested) == 5 and np.concatenate(tested[::-1]).tolist() == list(range(3_201, 4_000, 2))


@given(plays)
def test_under_strict_all_that_is_learned_precedes_all_that_is_asked(rows):
    history = history_of([(user, play, gap) for play, (user, _, gap) in enumerate([(0, 0, 1), (0, 0, 1), *rows])])
    sessions = final(history, Rules(10, 2, 200))
    validation, test = strict_split(history, sessions, len(history.track), (None, None), 0, cuts_in_time(sessions)[-1])
    for stage in (validation, test):  # a track's number is its place in time
        learned = np.concatenate([stage.training.sessions.track, stage.training.history.track])
        assert (stage.prefixes.tracks[stage.prefixes.tracks >= 0] > learned.max(initial=-1)).all()
    assert (test.targets > validation.targets.max(initial=-1)).all()


@pytest.mark.parametrize("count", range(3, 13))
def test_three_sessions_are_enough_for_all_three_parts(count):
    history = history_of([(0, play, 1 if play % 2 else 9000) for play in range(2 * count)])
    validation, test = paper_split(history, final(history, Rules(min_length=2)), 2 * count, (None, None), 0)
    sizes = len(validation.training.sessions), len(validation.targets), len(test.targets)
    assert min(sizes) > 0 and sum(sizes) == count
