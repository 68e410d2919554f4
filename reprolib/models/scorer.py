"""The interface of every model: it learns and it scores. Candidates and masks are the protocol's business."""

from abc import ABC, abstractmethod
from collections.abc import Iterator
from typing import Any, ClassVar, Generic, Self, TypeVar

import numpy as np
from pydantic import BaseModel, ConfigDict

Side = TypeVar("Side")
Data = TypeVar("Data")


class Settings(BaseModel):
    """A model's settings. The defaults are its paper's, and the first trial of its tuning."""

    model_config = ConfigDict(extra="forbid", frozen=True)


class Learner(ABC, Generic[Side, Data]):
    """``Side`` is what is known of users or items beforehand, and ``Data`` is the training data."""

    Config: ClassVar[type[Settings]] = Settings
    # A static method from an Optuna trial to settings; None where there is nothing to tune.
    suggest: ClassVar[Any] = None

    def __init__(self, side: Side, settings: dict[str, Any], seed: int, device: str = "cpu") -> None:
        self.side = side
        self.settings: Any = self.Config(**settings)
        self.seed = seed
        self.device = device

    @abstractmethod
    def train(self, data: Data, epochs: int) -> Iterator[float]:
        """Yield the loss after each epoch, ready to score. A model without epochs yields NaN once."""

    def fit(self, data: Data, epochs: int) -> Self:
        for _ in self.train(data, epochs):
            pass
        return self


class Scorer(Learner[Side, Data]):
    @abstractmethod
    def score(self, query: np.ndarray, candidate: np.ndarray) -> np.ndarray:
        """A score for each (query, candidate) row, higher being better, whatever the other rows are."""
