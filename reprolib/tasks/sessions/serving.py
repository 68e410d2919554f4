"""A saved model of sessions: what is saved with it, and serving next tracks."""

from collections.abc import Iterator
from functools import cache, partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from reprolib.data.plays import PlaySet
from reprolib.errors import InputError
from reprolib.models.recommender import Past, Recommender, Scored, check_features, check_size, row_of, unrated
from reprolib.models.state import State
from reprolib.study.task import Servable
from reprolib.tasks.sessions.counting import counted
from reprolib.tasks.sessions.data import NOTHING, Catalogue, Prefixes, Training, catalogue_of
from reprolib.tasks.sessions.model import SessionModel
from reprolib.tasks.sessions.ranking import block_size
from reprolib.tasks.sessions.sessions import Rules, Sessions, preprocess


class Listening(NamedTuple):
    """One query."""

    user: int
    session: np.ndarray
    played: np.ndarray


def servable(data: PlaySet, training: Training, rules: Rules) -> Servable:
    sessions, history, catalogue = training.sessions, training.history, catalogue_of(data)
    unfiltered = next(iter(preprocess(history, rules).values()))
    latest = unfiltered.where(np.append(history.opens[unfiltered.starts[1:]], True))
    state = {
        "users": data.users,
        "items": data.items,
        "catalogue": [catalogue.artist, catalogue.n_artists, catalogue.n_users],
        "sessions": [sessions.user, sessions.track, sessions.time, sessions.opens],
        "played": counted(history.user, history.track, (catalogue.n_users, catalogue.n_tracks)),
        "latest_sessions": [latest.user, latest.track],
        "anonymous": data.is_anonymous,
        "longest_prefix": rules.part_length - 1,
    }
    return Servable(catalogue, training, state, {"history": [history.user, history.track, history.time, history.opens]})


class SessionRecommender(Recommender):
    _kind: type[SessionModel]

    def restore(self, state: State) -> None:
        catalogue, sessions = Catalogue(*state["catalogue"]), Sessions(*state["sessions"])
        training = Training(
            sessions, Sessions(*state["history" if "history" in state else "sessions"]), catalogue.n_tracks
        )
        check_size(self.users, catalogue.n_users)
        check_size(self.items, catalogue.n_tracks)
        self._untrained = np.flatnonzero(training.counts == 0)
        self._ranker = self._kind.from_state(state, catalogue, training)

    @property
    def everyone(self) -> pd.Index:
        """Anonymous sessions are over, so the lists are of what follows each item."""
        return (
            self._item_ids
            if self._state.get("anonymous")
            else self._user_ids[np.unique(self._state["latest_sessions"][0])]
        )

    def score_many(self, queries: list[str]) -> Iterator[Scored]:
        size = block_size(len(self.items))
        for start in range(0, len(queries), size):
            yield from self._scores(list(map(self._known, queries[start : start + size])))

    def score_new(self, history: list[Past], features: dict[str, str]) -> Scored:
        check_features(features, [])
        return next(self._scores([self._stranger(unrated(history))]))

    def _known(self, query: str) -> Listening:
        """A listener goes on from their latest session, and a track stands for a session that has only it."""
        if query in self._item_ids and (query not in self._user_ids or self._state.get("anonymous")):
            return self._stranger([self.item_row(query)])
        user = row_of(self._user_ids, query, "user or item", " For a new user, give --history.")
        (listeners, tracks), played = self._state["latest_sessions"], self._state["played"]
        if not len(session := tracks[listeners == user]):
            raise InputError(f"The user {self._user_ids[user]!r} has no row among the training data.")
        return Listening(user, session, played.indices[slice(*played.indptr[user : user + 2])])

    def _stranger(self, tracks: list[int]) -> Listening:
        return Listening(len(self.users), np.array(tracks, np.int32), np.array(tracks, np.int32))

    def _scores(self, block: list[Listening]) -> Iterator[Scored]:
        longest, ranker = self._state["longest_prefix"], self._ranker
        backward = [one.session[np.diff(one.session, prepend=-1) != 0][::-1][:longest] for one in block]
        tracks = np.full((len(block), max(map(len, backward))), NOTHING, np.int32)
        for padded, prefix in zip(tracks, backward, strict=True):
            padded[: len(prefix)] = prefix
        prefixes = Prefixes(np.array([one.user for one in block]), tracks)
        together = cache(lambda: ranker.score_all(prefixes))
        heeds_allowed = type(ranker).score_among is not SessionModel.score_among

        def scores(row: int, allowed: np.ndarray | None) -> np.ndarray:
            if allowed is not None and heeds_allowed:
                return ranker.score_among(prefixes[row : row + 1], allowed)[0]
            return together()[row]

        replays = self._state.get("picks", {}).get("replays")
        for row, (one, prefix) in enumerate(zip(block, backward, strict=True)):
            yield Scored(
                partial(scores, row), one.played, () if replays else prefix, np.append(self._untrained, prefix[0])
            )
