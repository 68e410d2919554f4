"""The two splits, and which plays of a held-out session are targets."""

from typing import NamedTuple

import numpy as np

from reprolib.tasks.sessions.data import Prefixes, Training
from reprolib.tasks.sessions.sessions import Sessions

TRAINING, VALIDATION, TEST = range(3)
CUTS = (0.7, 0.8)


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

    Where nobody has two sessions, as in anonymous data, it is the share of all.
    """
    user = sessions.user[sessions.starts]
    if np.diff(user).all():
        return (np.argsort(np.argsort(sessions.time[sessions.starts], kind="stable")) + 0.5) / len(user)
    return (np.arange(len(user)) - np.searchsorted(user, user) + 0.5) / np.bincount(user)[user]


def paper_split(history: Sessions, sessions: Sessions, n_tracks: int, limit: int | None, seed: int) -> Split:
    """Each listener's sessions 7:1:2 in time order. The last track is the target."""
    part, is_last = np.searchsorted(CUTS, share_before(sessions), "right"), np.append(sessions.opens[1:], True)
    # Rounding would leave a listener who has 3, 4 or 8 sessions without one for validation.
    part[:-1][(np.diff(part) == TEST - TRAINING) & (np.diff(sessions.user[sessions.starts]) == 0)] = VALIDATION
    stages = []
    for held_out in (VALIDATION, TEST):
        later = sessions.where(part >= held_out)
        cut = np.full(history.user.max() + 1, np.inf)
        np.minimum.at(cut, later.user, later.time)
        training = Training(
            sessions.where(part < held_out), history.of_plays(history.time < cut[history.user]), n_tracks
        )
        stages.append(_stage(training, sessions, part == held_out, is_last, limit, seed))
    return Split(*stages)


def strict_split(history: Sessions, sessions: Sessions, n_tracks: int, limit: int | None, seed: int) -> Split:
    """One cut in time for everyone. Every track but the first is a target. A session across a cut is left out."""
    start, end = sessions.time[sessions.starts], sessions.time[sessions.ends]
    first, second = np.quantile(start, CUTS, method="higher")
    stages = []
    for cut, until in ((first, second), (second, np.inf)):
        training = Training(sessions.where(end < cut), history.of_plays(history.time < cut), n_tracks)
        held_out, every_play = (cut <= start) & (end < until), np.ones(len(sessions.track), bool)
        stages.append(_stage(training, sessions, held_out, every_play, limit, seed))
    return Split(*stages)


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
