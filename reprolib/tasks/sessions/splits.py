"""The two splits, and which plays of a held-out session are targets."""

from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

from reprolib.data.periods import most_cuts, window, with_validation
from reprolib.tasks.sessions.data import Prefixes, Training
from reprolib.tasks.sessions.sessions import Sessions

TRAINING, VALIDATION, TEST = range(3)
CUTS = (0.7, 0.8)
TEST_SHARE, VALIDATION_SHARE = 0.2, 0.1
MIN_SESSIONS_OF_WINDOW = 50  # with fewer, there are fewer and longer windows
Limits = tuple[int | None, int | None]  # on the targets of validation, and of the test


class Stage(NamedTuple):
    training: Training
    prefixes: Prefixes
    targets: np.ndarray
    n_sessions: int  # that were held out, sampled or not


class Split(NamedTuple):
    validation: Stage
    test: Stage  # trains on the validation sessions too


def share_before(sessions: Sessions) -> np.ndarray:
    """The share of its listener's sessions that lies before each session's middle.

    Where nobody has two sessions, as in anonymous data, it is the share of all. A long one's parts stay together.
    """
    user = sessions.user[sessions.starts]
    listeners, first, listener = np.unique(user, return_index=True, return_inverse=True)
    if len(listeners) == len(user if sessions.given is None else np.unique(sessions.given)):
        place = np.argsort(np.argsort(sessions.time[sessions.starts[first]], kind="stable"))
        return (place[listener] + 0.5) / len(listeners)
    return (np.arange(len(user)) - np.searchsorted(user, user) + 0.5) / np.bincount(user)[user]


def in_random_order(sessions: Sessions, seed: int) -> Sessions:
    """For anonymous sessions with no times, whose order in a file means nothing. Each keeps the order of its plays."""
    offsets = pd.util.hash_array(sessions.user.astype(np.uint64) ^ np.uint64(seed << 32)) % 2**24
    return replace(sessions, time=sessions.time + 2.0**28 * offsets)


def paper_split(history: Sessions, sessions: Sessions, n_tracks: int, limits: Limits, seed: int) -> Split:
    """Each listener's sessions 7:1:2 in time order. The last track is the target."""
    part, is_last = np.searchsorted(CUTS, share_before(sessions), "right"), np.append(sessions.opens[1:], True)
    # Rounding would leave a listener who has 3, 4 or 8 sessions without one for validation.
    part[:-1][(np.diff(part) == TEST - TRAINING) & (np.diff(sessions.user[sessions.starts]) == 0)] = VALIDATION
    stages = []
    for held_out, limit in zip((VALIDATION, TEST), limits, strict=True):
        later = sessions.where(part >= held_out)
        cut = np.full(history.user.max() + 1, np.inf)
        np.minimum.at(cut, later.user, later.time)
        training = Training(
            sessions.where(part < held_out), history.of_plays(history.time < cut[history.user]), n_tracks
        )
        stages.append(_stage(training, sessions, part == held_out, is_last, limit, seed))
    return Split(*stages)


def cuts_in_time(sessions: Sessions) -> list[tuple[float, float, float]]:
    """For each window of the last fifth, the latest first: when validation starts, when the test does, and its end."""
    start, end = sessions.time[sessions.starts], sessions.time[sessions.ends]

    def moments(cut: int, n_cuts: int) -> tuple[float, float, float]:
        return with_validation(start, window(start, TEST_SHARE, cut, n_cuts), VALIDATION_SHARE)

    def is_usable(cut: int, n_cuts: int) -> bool:
        spans = pairwise((-np.inf, *moments(cut, n_cuts)))
        return all(((opens <= start) & (end < closes)).sum() >= MIN_SESSIONS_OF_WINDOW for opens, closes in spans)

    n_cuts = most_cuts(is_usable)
    return [moments(cut, n_cuts) for cut in range(n_cuts)]


def strict_split(
    history: Sessions, sessions: Sessions, n_tracks: int, limits: Limits, seed: int, moments: Sequence[float]
) -> Split:
    """The same cuts in time for everyone. Every track but the first is a target. A session across a cut is left out."""
    start, end, stages = sessions.time[sessions.starts], sessions.time[sessions.ends], []
    for (cut, until), limit in zip(pairwise(moments), limits, strict=True):
        training = Training(sessions.where(end < cut), history.of_plays(history.time < cut), n_tracks)
        held_out, every_play = (cut <= start) & (end < until), np.ones(len(sessions.track), bool)
        stages.append(_stage(training, sessions, held_out, every_play, limit, seed))
    return Split(*stages)


def on_training_sessions(training: Training, count: int) -> Stage:
    """Some of its own plays as targets, as if they were held out."""
    sessions = training.sessions
    return _stage(training, sessions, np.ones(len(sessions), bool), np.ones(len(sessions.track), bool), count, 0)


def _stage(
    training: Training, sessions: Sessions, held_out: np.ndarray, is_target: np.ndarray, limit: int | None, seed: int
) -> Stage:
    """Past ``limit`` targets, whole sessions are drawn at random."""
    session, is_target = sessions.session, is_target & ~sessions.opens
    order = np.random.default_rng(seed).permutation(np.flatnonzero(held_out))
    sizes = np.bincount(session, is_target)[order]
    drawn = order[sizes.cumsum() - sizes < (limit or np.inf)]
    plays = np.flatnonzero(is_target & np.isin(session, drawn))
    return Stage(training, Prefixes.before(sessions, plays), sessions.track[plays], len(order))
