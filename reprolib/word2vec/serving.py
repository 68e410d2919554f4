"""The paper's model and ours: refitted on all the plays, saved, and serving next tracks."""

from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse
from sklearn.preprocessing import normalize

from reprolib.data.plays import PlaySet
from reprolib.models import ranking_network
from reprolib.models.recommender import Past, Recommender, check_features, row_of, unrated
from reprolib.models.state import State
from reprolib.word2vec.base import Model
from reprolib.word2vec.counting import counted
from reprolib.word2vec.evidence import Evidence
from reprolib.word2vec.model import Cbow
from reprolib.word2vec.queries import Catalogue, Prefixes, Training, catalogue_of
from reprolib.word2vec.recommended import Reranker
from reprolib.word2vec.sessions import Rules, Sessions, histories, preprocess


def refit(name: str, data: PlaySet, rules: Rules, settings: dict[str, Any], seed: int) -> State:
    history, catalogue = histories(data.plays), catalogue_of(data)
    unfiltered, *_, sessions = preprocess(history, rules).values()
    training = Training(sessions, history, catalogue.n_tracks)
    latest = unfiltered.where(np.append(history.opens[unfiltered.starts[1:]], True))
    model = (Cbow if name == "word2vec" else Reranker)(catalogue, settings, seed).fit(training, 1)
    state = {
        "users": data.users,
        "items": data.items,
        "catalogue": [catalogue.artist, catalogue.n_artists, catalogue.n_users],
        "sessions": [sessions.user, sessions.track, sessions.time, sessions.opens],
        "played": counted(history.user, history.track, (catalogue.n_users, catalogue.n_tracks)),
        "latest_sessions": [latest.user, latest.track],
        "longest_prefix": rules.part_length - 1,
        "popularity": model.popularity,
        "settings": model.settings.model_dump(),
    }
    if isinstance(model, Cbow):
        return state | {"vectors": model.vectors}
    assert isinstance(model, Reranker)
    return state | {"network": model.network and ranking_network.state_of(model.network)}


class Unheard(Evidence):
    """Spends its candidates on the tracks that may be listed. A listener's own would otherwise fill them."""

    allowed: np.ndarray

    def _fused(self, sources: dict[float, list[sparse.csr_array]], current: np.ndarray) -> np.ndarray:
        mask = sparse.diags_array(self.allowed.astype(np.float32))
        return super()._fused({weight: [rows @ mask for rows in group] for weight, group in sources.items()}, current)


class Served(Recommender):
    def __init__(self, model: str, state: State) -> None:
        super().__init__(model, state)
        self.users, self._state = state["users"], state
        self._user_ids, catalogue = pd.Index(self.users["user_id"]), Catalogue(*state["catalogue"])
        sessions = Sessions(*state["sessions"])
        training = Training(sessions, sessions, catalogue.n_tracks)
        self._is_candidate, self._evidence = training.counts > 0, None
        self._ranker: Model
        if model == "word2vec":
            self._ranker = Cbow(catalogue, state["settings"], 0)
            self._ranker.vectors, self._ranker.directions = state["vectors"], normalize(state["vectors"])
        else:
            self._ranker = Reranker(catalogue, state["settings"], 0)
            self._ranker.network = state["network"] and ranking_network.from_state(state["network"])
            # Exact counts, which are as quick to make again as to read.
            self._ranker.evidence = self._evidence = Unheard(catalogue, training)
        self._ranker.popularity = state["popularity"]

    def score_known(self, query: str) -> np.ndarray:
        """A listener goes on from their latest session, and a track stands for a session that has only it."""
        if query not in self._user_ids and query in self._item_ids:
            return self.score_new([Past(self.item_row(query), None)], {})
        user = row_of(self._user_ids, query, "listener or track", " For a new listener, give --history.")
        listeners, tracks = self._state["latest_sessions"]
        return self._scores(user, tracks[listeners == user], self._state["played"][[user]].indices)

    def score_new(self, history: list[Past], features: dict[str, str]) -> np.ndarray:
        check_features(features, [])
        tracks = np.array(unrated(history), np.int32)
        return self._scores(len(self.users), tracks, tracks)

    def _scores(self, user: int, session: np.ndarray, played: np.ndarray) -> np.ndarray:
        allowed = self._is_candidate.copy()
        allowed[played] = False
        if self._evidence:
            self._evidence.allowed = allowed
        backward = session[np.diff(session, prepend=-1) != 0][::-1][: self._state["longest_prefix"]]
        return np.where(allowed, self._ranker.fill(Prefixes(np.array([user]), backward[None]))[0], -np.inf)
