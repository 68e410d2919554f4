"""What the engine asks of a kind of problem: its data, its splits, its measures and how it is served."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping, Sequence
from functools import cached_property
from typing import Any, ClassVar, Generic, NamedTuple

import numpy as np
import pandas as pd

from reprolib import registry
from reprolib.models.base import Model
from reprolib.models.recommender import Recommender
from reprolib.models.state import State
from reprolib.seeds import derive_seed
from reprolib.study.dataset import Content, Dataset
from reprolib.study.failures import Learning
from reprolib.study.jobs import Choice, Measure, Problem, Validate
from reprolib.study.parameters import Parameters

PROTOCOLS = ("strict", "paper", "cold")  # the one most like real use first


class Headline(NamedTuple):
    """A metric by which the best model is named."""

    metric: str
    baseline: str  # the simplest
    goal: str = ""  # of the models that it measures


class Servable(NamedTuple):
    """What a model is fitted on for serving, and what is saved with it."""

    side: Any
    training: Any
    state: State  # from which the task's `Recommender` rebuilds those two
    for_retraining: State | None = None  # the rest of them, for a model that has no state


class Task(ABC, Generic[Content]):
    """Reads, checks and splits the data as it is built, so that a mistake shows before any training."""

    name: ClassVar[str]
    parameters_class: ClassVar[type[Parameters]]
    model_class: ClassVar[type[Model]]  # that every model of the task derives from
    recommender_class: ClassVar[type[Recommender]]
    headlines: Sequence[Headline]  # the last is that of the lists. The data may change them.
    protocol_needs: ClassVar[Mapping[str, str]]  # every protocol, with what it needs of the data
    real_data: ClassVar[str]  # the parameters that download some
    # What validation picks besides a model's settings, each with its value where nothing has picked it.
    picks: ClassVar[Mapping[str, Any]]
    # Protocols that take the settings of another, whose search sees none of their test rows.
    tuned_under: ClassVar[Mapping[str, str]] = {}
    stepwise: ClassVar[Sequence[str]] = ()  # protocols that test at several steps, so that no setting can be swept too
    # A saved model takes the settings of the first of these that ran.
    served_under: ClassVar[Sequence[str]] = ("strict", "paper")
    served_goal: ClassVar[str] = ""
    split_parameters: ClassVar[Sequence[str]] = ()  # the manifest's entries that change the test units
    check_every: ClassVar[int] = 1  # epochs between two looks at the validation data

    used: Content  # the data, within the caps
    protocols: list[str]  # that the data allows
    epochs: int  # of a tuned model, at most
    limits: dict[str, Any]  # the caps, for the manifest

    def __init__(self, parameters: Any) -> None:
        self.parameters, self.dataset, self.seed = parameters, self.read(parameters), parameters.seed
        self.profile, self.device = parameters.profile_for(self.dataset.evidence), parameters.torch_device
        self.budget = parameters.budget(self.profile)

    @abstractmethod
    def read(self, parameters: Any) -> Dataset[Content]:
        """The data that the parameters name."""

    @abstractmethod
    def problem(self, protocol: str, part: str, repeat: int = 0) -> Problem:
        """The side data and the stage that holds out this ``part``, `validation` or `test`, in one repeat."""

    @abstractmethod
    def validation(self, model: type[Model]) -> Validate:
        """The function that gives a row of a learning curve, with the `validation` figure that tuning raises."""

    @abstractmethod
    def validation_metric(self, model: Any, stage: Any) -> str:
        """The name of the metric that tuning raises."""

    @abstractmethod
    def evaluation(self, model: type[Model], picks: Mapping[str, Any], repeat: int) -> Callable[..., pd.DataFrame]:
        """The function that measures a fitted model on a stage, unit by unit."""

    @staticmethod
    @abstractmethod
    def score_rows(model: Any, stage: Any, rows: np.ndarray) -> np.ndarray:
        """The model's scores for some held-out rows, checked for their shape."""

    @abstractmethod
    def servable(self, protocol: str, stage: Any = None) -> Servable:
        """All the data as the protocol prepares it, or the training part of a ``stage``."""

    @abstractmethod
    def features(self) -> Mapping[str, Any]:
        """Whether the data has each of the things that claims and entries may need."""

    @abstractmethod
    def counts(self, content: Content) -> dict[str, int]:
        """The sizes of the data, by name."""

    @abstractmethod
    def unit_ids(self) -> pd.Series:
        """The user's id for each test unit."""

    @abstractmethod
    def rows(self) -> pd.DataFrame:
        """The data that is used, in the user's ids."""

    @abstractmethod
    def split_rows(self, stage: Any) -> tuple[pd.DataFrame, pd.DataFrame]:
        """A stage's training and held-out rows, in the user's ids."""

    @abstractmethod
    def data_facts(self) -> dict[str, Any]:
        """What a reader should know of the data, besides its counts."""

    @abstractmethod
    def split_facts(self, protocol: str) -> dict[str, Any]:
        """The sizes of a protocol's parts in its first repeat, or nothing where it has no parts of its own."""

    def measure(self, protocol: str, model: type[Model], choice: Choice, repeat: int, is_alone: bool) -> Measure:
        """How a model is tested. It ``is_alone`` if no other entry reports figures under its name."""
        return Measure(self.evaluation(model, choice.picks, repeat))

    def learning(self, model: type[Model]) -> Learning | None:
        """How to tell a failed fit of this model, or None where that cannot be told."""
        return None

    def merit(self, best_trial: pd.Series) -> float:
        """The validation figure by which the model to serve is chosen."""
        return best_trial["validation"]

    def merit_measure(self) -> Measure | None:
        """How to measure models on validation data to choose the one to serve, if ``merit`` will not do."""
        return None

    @cached_property
    def ruled_out(self) -> dict[str, str]:
        """The protocols that the data's columns do not allow, each with the reason."""
        return registry.datasets_of(self.name).ruled_out(self.dataset.content)

    def why_not(self, protocol: str) -> str:
        """Why the data does not allow this protocol, or nothing if it does."""
        if protocol in self.protocols:
            return ""
        return self.ruled_out.get(protocol) or f"the data lacks {self.protocol_needs[protocol]}"

    def tuning_protocol(self, protocol: str) -> str:
        """The protocol on whose validation data a model is tuned, to be tested under this one."""
        return self.tuned_under.get(protocol, protocol)

    def served_protocol(self, protocols: Sequence[str]) -> str:
        """The protocol whose tuned settings a saved model takes, in a run of these protocols."""
        tuned = list(map(self.tuning_protocol, protocols))
        return next((name for name in self.served_under if name in tuned), tuned[0])

    def search_space(self, model: type[Model]) -> Any:
        return model.suggest

    def model_seed(self, repeat: int) -> int:
        return derive_seed(self.seed, "model", repeat)

    def tuning_seed(self, repeat: int) -> int:
        return derive_seed(self.seed, "tuning", repeat)

    def split_seed(self, repeat: int) -> int:
        return derive_seed(self.seed, "split", repeat)

    def repeats(self, protocol: str, recipe: str) -> int:
        return self.budget.side_repeats if recipe == "as-published" else self.budget.repeats

    def available(self) -> set[str]:
        """What the data has, of the things that claims, entries and protocols need."""
        allowed = {self.protocol_needs[name] for name in self.protocols} - {""}
        return allowed | {name for name, present in self.features().items() if present}

    def lacks(self, protocol: str) -> set[str]:
        """What this protocol does without, whatever the others have."""
        return set()

    def details(self) -> dict[str, Any]:
        """More for the manifest's record of the data."""
        return {}

    def remarks(self) -> list[str]:
        """Sentences for the note of each verdict."""
        return []

    def cautions(self) -> list[str]:
        """Sentences for the opening of the report."""
        return []

    @property
    def words(self) -> Mapping[str, str]:
        """Replacements for the task's usual words where they do not fit the data, such as users for listeners."""
        return {}

    def worded(self, label: str) -> str:
        return re.sub(r"\w+", lambda word: self.words.get(word[0], word[0]), label)

    @property
    def size(self) -> float:
        """The number of rows that the cost of training follows."""
        return max(self.counts(self.used).values())

    @property
    def is_capped(self) -> bool:
        return self.used is not self.dataset.content

    @property
    def cap_in_words(self) -> str:
        used, read = self.counts(self.used), self.counts(self.dataset.content)
        return ", ".join(
            f"{used[kind]:,} of the {total:,} {self.worded(kind)}" for kind, total in read.items() if total
        )

    @property
    def evidence(self) -> str:
        return "subset" if self.is_capped and self.dataset.evidence == "original" else self.dataset.evidence

    def titles(self) -> pd.Series:
        """Each item's title, or its id where it has none."""
        items = self.used.items
        return items.get("title", items["item_id"]).replace("", None).fillna(items["item_id"])

    def with_ids(self, user: Any, item: Any, **columns: Any) -> pd.DataFrame:
        """Rows of users and items as a table in the user's ids."""
        users, items = self.used.users["user_id"], self.used.items
        named = {name: items[name].array.take(item) for name in ("item_id", "title") if name in items}
        return pd.DataFrame({"user_id": users.array.take(user), **named, **columns})
