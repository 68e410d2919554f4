"""The interface of every model. Each task adds its own way to score, and chooses the candidates itself."""

import math
from abc import ABC
from collections.abc import Callable, Collection, Iterator, Mapping
from typing import Any, ClassVar, Generic, Self, TypeVar

from pydantic import BaseModel, ConfigDict, ValidationError

from reprolib.errors import InputError, choices
from reprolib.models.state import State, is_storable

Side = TypeVar("Side")
Data = TypeVar("Data")
BASE_ATTRIBUTES = ("side", "settings", "seed", "device", "epochs")


def name_of_model(model: type) -> str:
    """The name that a user's class has in results and saved files."""
    return model.__name__.lower()


def no_such_setting(model: str, name: str, allowed: Collection[str]) -> InputError:
    return InputError(f"{model} has no setting {name!r}. {choices(name, allowed) if allowed else 'It has none.'}")


class Settings(BaseModel):
    """A model's settings. The defaults are its paper's, and the first trial of its tuning."""

    model_config = ConfigDict(extra="forbid", frozen=True)


class Model(ABC, Generic[Side, Data]):
    """A model defines ``learn`` if it trains in one step, or ``train`` if it has epochs.

    ``Side`` is what is known of users or items beforehand, and ``Data`` is the training data.
    """

    task: ClassVar[str]
    Config: ClassVar[type[Settings]] = Settings
    # A static method from an Optuna trial to settings; None where there is nothing to tune.
    suggest: ClassVar[Any] = None
    is_seeded: ClassVar[bool] = True  # else no seed changes it, and no other seed can mend a failed fit
    goal: ClassVar[str] = ""  # what it is tuned for, in a task that has several goals
    first_trial: ClassVar[Mapping[str, Any]] = {}  # where the tuning starts, if not at the defaults
    protocol_settings: ClassVar[Mapping[str, Mapping[str, Any]]] = {}  # what a protocol changes after the tuning

    def __init__(self, side: Side, *, seed: int = 0, device: str = "cpu", **settings: Any) -> None:
        self.side, self.seed, self.device, self.epochs = side, seed, device, 1
        self.settings: Any = self.checked_settings(settings)

    @classmethod
    def checked_settings(cls, settings: Mapping[str, Any]) -> Settings:
        """The defaults with these changes. A wrong name or value raises ``InputError``."""
        if unknown := [name for name in settings if name not in cls.Config.model_fields]:
            raise no_such_setting(cls.__name__, unknown[0], cls.Config.model_fields)
        try:
            return cls.Config(**settings)
        except ValidationError as error:
            fault = error.errors()[0]
            name = ".".join(map(str, fault["loc"]))
            raise InputError(f"The setting {name} of {cls.__name__} is wrong: {fault['msg']}.") from None

    @classmethod
    def needs(cls) -> set[str]:
        """What the data must have, of the task's features. The model is left out where it lacks one."""
        return set()

    @classmethod
    def has_epochs(cls) -> bool:
        return cls.train is not Model.train

    def learn(self, data: Data) -> None:
        """Learn from the data in one step."""
        raise NotImplementedError

    def train(self, data: Data, epochs: int) -> Iterator[float]:
        """Yield the loss after each epoch, ready to score. A model without epochs yields NaN once."""
        self.learn(data)
        yield math.nan

    def fit(self, data: Data, epochs: int = 1, on_epoch: Callable[[float], None] | None = None) -> Self:
        """Train to the end, and call ``on_epoch`` with the loss after each epoch."""
        self.epochs = epochs
        for loss in self.train(data, epochs):
            if on_epoch:
                on_epoch(loss)
        return self

    def state(self) -> State | None:
        """What it has learned: its attributes, if all are plain values. None means that loading trains it again."""
        learned = {name: value for name, value in vars(self).items() if name not in BASE_ATTRIBUTES}
        return learned if is_storable(learned) else None

    def load_state(self, state: State, data: Data) -> None:
        """Take up what ``state`` returned. ``data`` is what the model was trained on."""
        vars(self).update(state)

    def saved(self) -> State:
        """All that ``from_state`` needs besides the data."""
        settings = self.settings.model_dump(mode="json")
        return {"settings": settings, "seed": self.seed, "epochs": self.epochs, "learned": self.state()}

    @classmethod
    def from_state(cls, state: State, side: Side, data: Data) -> Self:
        """The fitted model that ``saved`` described, on the CPU."""
        model = cls(side, seed=state["seed"], **state["settings"])
        if state["learned"] is None:
            return model.fit(data, state["epochs"])
        model.epochs = state["epochs"]
        model.load_state(state["learned"], data)
        return model
