"""A paper as data: its task, the models that it compares, and its claims."""

from collections.abc import Callable, Collection, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any, NamedTuple

import pandas as pd

from reprolib.models.base import Model
from reprolib.study.across import Gather
from reprolib.study.claims import Claim
from reprolib.study.task import Task

if TYPE_CHECKING:
    from reprolib.study.study import Study

PUBLISHED_ROLES = ("paper", "baseline", "ablation")


@dataclass(frozen=True, eq=False)
class Entry:
    """A model as a study runs it, as in ``Entry("svd", Svd, "baseline")``.

    Its ``role`` is ``paper``, ``baseline`` (one of the paper's), ``ablation``, ``ours``, ``recommended`` or ``own``
    (the user's). Two entries may share a name if their models have different goals.
    """

    name: str
    model: type[Model]
    role: str = "ours"
    needs: Collection[str] = frozenset()  # it is left out where the data lacks these
    inherits: str = ""  # it takes this entry's tuned settings, and has no search of its own
    overrides: Mapping[str, Any] = field(default_factory=dict)  # settings that no search changes
    probe: Callable[[Any, Any], pd.DataFrame] | None = None  # more figures, of the fitted model and the test stage

    def ablation(
        self,
        name: str,
        model: type[Model] | None = None,
        needs: Collection[str] = (),
        probe: Any = None,
        **overrides: Any,
    ) -> "Entry":
        """This model with its tuned settings but for the ``overrides``, as in ``dae.ablation("quiet", noise=0.0)``."""
        return Entry(name, model or self.model, "ablation", needs, self.name, overrides, probe)

    def searched(self) -> "Entry":
        """This ablation with a search of its own, in place of the full model's settings."""
        return replace(self, inherits="")

    def overridden(self, settings: Mapping[str, Any]) -> "Entry":
        return replace(self, overrides={**self.overrides, **settings})


class Recipe(NamedTuple):
    """How a paper trains a model: with its default settings, unless validation data chooses among a ``grid``."""

    picks: Mapping[str, Any]  # what the paper fixes of the things that validation would pick, such as the epochs
    grid: Sequence[Mapping[str, Any]] = ()
    grid_epochs: int = 1
    fallback: Sequence[Mapping[str, Any]] = ()  # tried as well, if fewer than two points of the grid train at all


@dataclass(frozen=True)
class Paper:
    """All that a ``Study`` needs to test a paper."""

    name: str
    title: str
    task: type[Task]
    entries: Sequence[Entry]
    claims: Sequence[Claim]
    recipe: Callable[[Entry, Any], Recipe] | None = None  # of an entry and the task; None runs no `as-published`
    limits: Mapping[str, Mapping[str, Any]] = field(default_factory=dict)  # the recipe's caps, by profile
    experiments: Sequence[Callable[["Study"], Any]] = ()  # sweeps and the like, which follow the comparison
    tables: Mapping[str, Callable[["Study"], pd.DataFrame]] = field(default_factory=dict)  # more result files
    gather: Gather | None = None  # which of several data sets decide a claim
    value_format: str = "{:.2%}"  # of the values that its claims quote
    seconds_per_row: float = 0.0  # of CPU time, for one repeat of one protocol with all entries; 0 gives no forecast

    @property
    def roles(self) -> dict[str, str]:
        return {entry.name: entry.role for entry in self.entries}
