"""A paper's claims, declared as data."""

import math
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, NamedTuple

import pandas as pd

Condition = tuple[str, str]  # a protocol and a recipe
CONDITIONS = (("paper", "as-published"), ("paper", "tuned"), ("strict", "tuned"))
DATA = "data"  # stands for the model, in figures that describe the data itself


class Arm(NamedTuple):
    """One side of a comparison: a model, perhaps at a point of a sweep."""

    model: str
    setting: str = ""


@dataclass(frozen=True)
class Comparison:
    """Says that ``first`` minus ``second`` lies between ``above`` and ``below``. A claim of equality sets both."""

    name: str
    metric: str
    first: Arm
    second: Arm | float
    above: float = 0.0
    below: float = math.inf
    paper_value: float = math.nan  # the gain that the paper claims, or for an equality its own figure
    needs: frozenset[str] = frozenset()  # left out where the data lacks these
    slice: str = ""
    same_data: bool = False  # on the paper's original data, only the error between repeats counts
    part: str = ""  # of its claim. A part could stand alone, and holds if all its comparisons do.
    requires: frozenset[str] = frozenset()  # its part is untestable where the data lacks these
    decides: bool = True  # else it is only shown beside those that do
    margin: float = math.nan  # the least gain that matters, where the usual rule does not fit
    chance: Arm | float | None = None  # its level, or a model that stands for it, where the metric has none of its own


@dataclass(frozen=True)
class Claim:
    """A sentence of the paper, as comparisons in one or more parts. It is judged under each of its ``conditions``."""

    id: str
    statement: str
    comparisons: tuple[Comparison, ...] = ()
    needs: frozenset[str] = frozenset()  # untestable where the data lacks these
    conditions: tuple[Condition, ...] = CONDITIONS
    our_reading: bool = False  # the paper says it only loosely, which tables mark with †
    of_data: bool = False  # it is about the paper's own data, so a report on the user's leaves it out
    # From the task to a table of `metric`, `unit` (an id), `value` and `weight`, which becomes the figures of DATA.
    measure: Callable[[Any], pd.DataFrame] | None = None

    @property
    def deciding_conditions(self) -> list[Condition]:
        """A claim is decided with tuned models, unless it is about the paper's own recipe."""
        return [under for under in self.conditions if under[1] == "tuned"] or list(self.conditions)
