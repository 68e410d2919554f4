"""One model on one stage of a split, cached. A job is all that a worker needs."""

from collections.abc import Callable, Iterator, Mapping
from functools import partial
from typing import Any, NamedTuple

import pandas as pd

from reprolib.models.base import Model
from reprolib.models.user_code import blamed
from reprolib.study.cache import Finished, cached
from reprolib.study.failures import Check, until_sound
from reprolib.study.tuning import Search, Settings, Tuned, tune

# From a model, a stage, the epoch and its loss to a row of the learning curve.
Validate = Callable[..., dict[str, float]]


class Problem(NamedTuple):
    side: Any
    stage: Any  # its `training` is what the model learns from


class Choice(NamedTuple):
    """What validation data, or the paper, chose for a model."""

    settings: Settings
    picks: Mapping[str, Any]

    @property
    def epochs(self) -> int:
        return self.picks.get("epochs", self.picks.get("iterations", 1))


class Measure(NamedTuple):
    work: Callable[..., pd.DataFrame]  # of the model and the stage
    trains: bool = False  # whether it trains the model itself, to watch that; else it is given a fitted one
    probe: Callable[..., pd.DataFrame] | None = None  # more rows, measured afterwards

    @property
    def name(self) -> str:
        function = self.work.func if isinstance(self.work, partial) else self.work
        return getattr(function, "__name__", type(function).__name__)


class Job(NamedTuple):
    model: type[Model]
    problem: Problem | Callable[[], Problem]  # a function is called only for work that is not cached
    seed: int
    device: str
    key: str  # covers all of these, and the work that is asked of the job

    def tune(self, validate: Validate, search: Search, epochs: int, every: int) -> Tuned:
        return tune(partial(self._curve, validate, epochs, every), search, epochs // every, self.key)

    def run(self, measure: Measure, choice: Choice, check: Check | None = None) -> Finished:
        return cached(self.key, partial(self._fitted_and_measured, measure, choice, check))

    def _fitted_and_measured(self, measure: Measure, choice: Choice, check: Check | None) -> pd.DataFrame:
        side, stage = self._problem()
        watched = []

        def trained(seed: int) -> Model:
            model = self.model(side, seed=seed, device=self.device, **choice.settings)
            if not measure.trains:
                return model.fit(stage.training, choice.epochs)
            watched.append(measure.work(model, stage))
            return model

        with blamed(self.model):
            model, failures = until_sound(trained, self.seed, stage.training, check)
            tables = [watched[-1] if watched else measure.work(model, stage)]
            tables += [measure.probe(model, stage)] if measure.probe else []
        table = pd.concat([rows for rows in tables if len(rows)] or tables[:1], ignore_index=True)
        # The settings are read after training, since a model may adapt them to the data.
        table.attrs = {"settings": model.settings.model_dump(mode="json"), "failures": failures}
        return table

    def _problem(self) -> Problem:
        return self.problem() if callable(self.problem) else self.problem

    def _curve(self, validate: Validate, epochs: int, every: int, settings: Settings) -> Iterator[dict[str, float]]:
        """A row after ``every`` few epochs, and after the last."""
        side, stage = self._problem()
        with blamed(self.model):
            model = self.model(side, seed=self.seed, device=self.device, **settings)
            for epoch, loss in enumerate(model.train(stage.training, epochs), 1):
                if epoch % every == 0:
                    yield validate(model, stage, epoch, loss)
            if epoch % every:
                yield validate(model, stage, epoch, loss)
