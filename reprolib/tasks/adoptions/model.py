"""What a model of adoptions is given, and what it returns."""

from abc import abstractmethod
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd

from reprolib.models.base import Model
from reprolib.tasks.adoptions.fields import Fields


class Pairs(NamedTuple):
    """Users and candidates, with what was known at the time. They carry no label."""

    user: np.ndarray
    item: np.ndarray
    time: np.ndarray
    participants: np.ndarray  # the item's earlier adoptions in the training data
    codes: np.ndarray  # (pairs, fields)
    history: np.ndarray  # (pairs, width): the user's earlier items, the latest first, padded with -1

    def take(self, rows: Any) -> "Pairs":
        return Pairs(*(column[rows] for column in self))


class Examples(NamedTuple):
    """Pairs with their labels."""

    pairs: Pairs
    adopted: np.ndarray  # 1 or 0
    outcome: np.ndarray  # 1, 0, or NaN where none was reported


class Training(NamedTuple):
    examples: Examples
    log: pd.DataFrame  # every adoption that may be learned from, with `is_example` where it is a positive row
    item_rates: np.ndarray  # (items, 2): the share of participants who report, and of those who did well; or NaN

    @property
    def has_outcomes(self) -> bool:
        return bool(np.isfinite(self.examples.outcome).any())


class Scores(NamedTuple):
    """Logits. A model without an efficacy output has no ``success``."""

    adoption: np.ndarray
    success: np.ndarray | None = None


class AdoptionModel(Model[Fields, Training]):
    """Predicts adoption, and perhaps success. ``self.side`` has the codes of the users' and the items' attributes."""

    task = "adoptions"
    # The search for a run whose goal is success, where it differs from `suggest`.
    suggest_for_success: ClassVar[Any] = None

    @abstractmethod
    def score(self, pairs: Pairs) -> Scores:
        """The logits of each pair, whatever the other pairs are."""
