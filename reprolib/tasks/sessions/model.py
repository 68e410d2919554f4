"""The interface of a model of sessions: given the start of a session, it scores every track."""

from abc import abstractmethod
from collections.abc import Iterator
from typing import ClassVar

import numpy as np
from scipy import sparse

from reprolib.models.base import Model
from reprolib.tasks.sessions.data import Catalogue, Prefixes, Training


class SessionModel(Model[Catalogue, Training]):
    """Trains in one step; if it has epochs, they are a setting. ``self.side`` has the tracks' artists."""

    task = "sessions"
    reads_listener: ClassVar[bool] = False  # if so, it is also tested without being told who is listening

    @abstractmethod
    def score_all(self, prefixes: Prefixes) -> np.ndarray:
        """Every track's score after each prefix, of shape (prefixes, tracks)."""

    def score_among(self, prefixes: Prefixes, allowed: np.ndarray) -> np.ndarray:
        """Every track's score after each prefix, for a list that may hold only the ``allowed`` tracks."""
        return self.score_all(prefixes)

    def train(self, data: Training, epochs: int) -> Iterator[float]:
        self.popularity = data.popularity
        return super().train(data, epochs)

    def then_popular(self, votes: sparse.csr_array) -> np.ndarray:
        """Tracks with a positive vote in its order, then the others by popularity."""
        scores = np.tile(self.popularity - 1, (votes.shape[0], 1))
        cells = votes.tocoo()
        row, track, vote = (values[cells.data > 0] for values in (*cells.coords, cells.data))
        scores[row, track] = vote * (1 + 1e-4 * self.popularity[track])
        return scores


class Voter(SessionModel):
    """A model whose scores are zero for most tracks."""

    is_seeded = False

    @abstractmethod
    def votes(self, prefixes: Prefixes) -> sparse.csr_array: ...

    def score_all(self, prefixes: Prefixes) -> np.ndarray:
        return self.then_popular(self.votes(prefixes))
