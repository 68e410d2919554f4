"""What the chapter's models share: given the start of a session, they score every track."""

from abc import abstractmethod
from collections.abc import Iterator
from typing import ClassVar

import numpy as np
from scipy import sparse

from reprolib.models.scorer import Learner
from reprolib.word2vec.queries import Catalogue, Prefixes, Training


class Model(Learner[Catalogue, Training]):
    """Trains in one step. gensim's rate falls over a whole run, so epochs are a setting like any other."""

    is_seeded: ClassVar[bool] = False  # else one fit serves every repeat
    reads_listener: ClassVar[bool] = False

    @abstractmethod
    def learn(self, data: Training) -> None: ...

    @abstractmethod
    def fill(self, prefixes: Prefixes) -> np.ndarray:
        """(queries, tracks) in float32, for the caller to overwrite."""

    def train(self, data: Training, epochs: int) -> Iterator[float]:
        # Between 0 and 1, for ordering the tracks that a model has no view of.
        self.popularity = (data.counts / (data.counts.max() + 1)).astype(np.float32)
        self.learn(data)
        yield np.nan

    def then_popular(self, votes: sparse.csr_array) -> np.ndarray:
        """Tracks with a positive vote in its order, then the others by popularity."""
        scores = np.tile(self.popularity - 1, (votes.shape[0], 1))
        cells = votes.tocoo()
        row, track, vote = (values[cells.data > 0] for values in (*cells.coords, cells.data))
        scores[row, track] = vote * (1 + 1e-4 * self.popularity[track])
        return scores


class Voter(Model):
    """A model whose scores are zero for most tracks."""

    @abstractmethod
    def votes(self, prefixes: Prefixes) -> sparse.csr_array: ...

    def fill(self, prefixes: Prefixes) -> np.ndarray:
        return self.then_popular(self.votes(prefixes))
