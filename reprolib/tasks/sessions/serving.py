"""A saved model of sessions: what is saved with it, and serving next tracks."""

import numpy as np

from reprolib.data.plays import PlaySet
from reprolib.errors import InputError
from reprolib.models.recommender import Past, Recommender, Scored, check_features, row_of, unrated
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
        self._is_candidate, self._ranker = training.counts > 0, self._kind.from_state(state, catalogue, training)

    def score_known(self, query: str) -> Scored:
        """A listener goes on from their latest session, and a track stands for a session that has only it."""
        if query not in self._user_ids and query in self._item_ids:
            return self.score_new([Past(self.item_row(query), None)], {})
        user = row_of(self._user_ids, query, "listener or track", " For a new listener, give --history.")
        listeners, tracks = self._state["latest_sessions"]
        return self._scores(user, tracks[listeners == user], self._state["played"][[user]].indices)

    def score_new(self, history: list[Past], features: dict[str, str]) -> Scored:
        check_features(features, [])
        tracks = np.array(unrated(history), np.int32)
        return self._scores(len(self.users), tracks, tracks)

    def _scores(self, user: int, session: np.ndarray, played: np.ndarray) -> Scored:
        allowed = self._is_candidate.copy()
        allowed[played] = False
        backward = session[np.diff(session, prepend=-1) != 0][::-1][: self._state["longest_prefix"]]
        if not len(backward):
            raise InputError(f"The listener {self._user_ids[user]!r} has no play among the training data.")
        return Scored(self._ranker.score_among(Prefixes(np.array([user]), backward[None]), allowed)[0], ~allowed)
