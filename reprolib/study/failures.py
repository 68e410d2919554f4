"""The rule that spots a failed fit without test data, and restarts it."""

from collections.abc import Callable
from typing import Any, NamedTuple

import pandas as pd

from reprolib.models.base import Model

RESTARTS = 3
LEAST_LEAD = 0.01  # over chance, in the units of the validation figure
KEPT_SHARE = 0.5  # of the lead that the search's winner had on validation rows


class Learning(NamedTuple):
    """How a task tells that a model has learned."""

    figure: Callable[[Any, Any], float]  # of a model and its training data: the validation figure on some of those rows
    chance: float  # that figure for a model that has learned nothing
    column: str = "validation"  # of a learning curve, that holds the same figure for validation rows


class Check(NamedTuple):
    """A fit has failed if its figure on its own training rows is under ``least``."""

    figure: Callable[[Any, Any], float]
    least: float
    restarts: int

    @classmethod
    def of(cls, learning: Learning, winner: pd.Series | None, may_restart: bool) -> "Check | None":
        """A restart is for a bad seed, so there is no check where even the ``winner`` of a search was at chance."""
        lead = 0.0 if winner is None else float(winner.get(learning.column, learning.chance)) - learning.chance
        if may_restart and lead <= LEAST_LEAD:
            return None
        return cls(
            learning.figure, learning.chance + max(KEPT_SHARE * lead, LEAST_LEAD), RESTARTS if may_restart else 0
        )


def until_sound(trained: Callable[[int], Model], seed: int, training: Any, check: Check | None) -> tuple[Model, int]:
    """The first model from this seed on that has not failed, or else the last allowed; and how many failed."""
    for failures in range(1 + (check.restarts if check else 0)):
        model = trained((seed + failures) % 2**32)
        if not (check and check.figure(model, training) < check.least):
            return model, failures
    return model, failures + 1
