"""A saved model of sessions: what is saved with it, and serving next tracks."""

import numpy as np
import pandas as pd

from reprolib.data.plays import PlaySet
from reprolib.errors import InputError
from reprolib.models.recommender import Past, Recommender, Scored, check_features, check_size, row_of, unrated
from reprolib.models.state import State
from reprolib.study.task import Servable
from reprolib.tasks.sessions.counting import counted
from reprolib.tasks.sessions.data import Catalogue, Prefixes, Training, catalogue_of
from reprolib.tasks.sessions.model import SessionModel
from reprolib.tasks.sessions.sessions import Rules, Sessions, preprocess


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

    def score_known(self, query: str) -> Scored:
        """A listener goes on from their latest session, and a track stands for a session that has only it."""
        if query in self._item_ids and (query not in self._user_ids or self._state.get("anonymous")):
            return self.score_new([Past(self.item_row(query), None)], {})
        user = row_of(self._user_ids, query, "user or item", " For a new user, give --history.")
        listeners, tracks = self._state["latest_sessions"]
        return self._scores(user, tracks[listeners == user], self._state["played"][[user]].indices)

    def score_new(self, history: list[Past], features: dict[str, str]) -> Scored:
        check_features(features, [])
        tracks = np.array(unrated(history), np.int32)
        return self._scores(len(self.users), tracks, tracks)

    def _scores(self, user: int, session: np.ndarray, played: np.ndarray) -> Scored:
        backward = session[np.diff(session, prepend=-1) != 0][::-1][: self._state["longest_prefix"]]
        if not len(backward):
            raise InputError(f"The user {self._user_ids[user]!r} has no row among the training data.")
        prefixes, ranker = Prefixes(np.array([user]), backward[None]), self._ranker

        def scores(allowed: np.ndarray | None) -> np.ndarray:
            return (ranker.score_all(prefixes) if allowed is None else ranker.score_among(prefixes, allowed))[0]

        replays = self._state.get("picks", {}).get("replays")
        return Scored(scores, played, () if replays else backward, np.append(self._untrained, backward[0]))
