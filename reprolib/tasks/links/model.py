"""The interface of a model of links."""

from abc import abstractmethod
from typing import ClassVar

import numpy as np

from reprolib.models.base import Model
from reprolib.tasks.links.graph import Graph
from reprolib.tasks.links.products import Products


class LinkModel(Model[Products, Graph]):
    """Scores pairs of products. ``self.side`` describes the products, and the training data is their graph."""

    task = "links"
    # Whether its saved state also serves a catalogue with one more product. Else it is trained again for that.
    is_inductive: ClassVar[bool] = False
    reads_words: ClassVar[bool] = True  # of the items themselves, and not just through the encoder

    @abstractmethod
    def score(self, query: np.ndarray, candidate: np.ndarray) -> np.ndarray:
        """A score for each (query, candidate) row, higher being better, whatever the other rows are."""
