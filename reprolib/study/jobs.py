"""One model on one stage of a split, cached. A job is all that a worker needs."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import pandas as pd

from reprolib.models.base import Model
from reprolib.models.user_code import blamed
from reprolib.study.cache import Finished, cached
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


class Job(NamedTuple):
    model: type[Model]
    problem: Problem | Callable[[], Problem]  # a function is called only for work that is not cached
    seed: int
    device: str
    key: str  # covers all of these, and the work that is asked of the job

    def tune(self, validate: Validate, search: Search, epochs: int, every: int) -> Tuned:
        return tune(partial(self._curve, validate, epochs, every), search, epochs // every, self.key)

    def run(self, measure: Measure, choice: Choice) -> Finished:
        def compute() -> pd.DataFrame:
            with blamed(self.model):
                model, stage = self._built(choice.settings)
                return _measured(model if measure.trains else model.fit(stage.training, choice.epochs), stage, measure)

        return cached(self.key, compute)

    def run_together(self, measure: Measure, choice: Choice, seeds: Sequence[int]) -> list[Finished]:
        """The repeats with these seeds, trained at once. They share the cost equally."""

        def compute() -> pd.DataFrame:
            models, (stage, *_) = zip(
                *(self._replace(seed=seed)._built(choice.settings) for seed in seeds), strict=True
            )
            self.model.fit_together(models, stage.training, choice.epochs)
            return pd.concat(_measured(model, stage, measure).assign(seed=model.seed) for model in models)

        table, seconds = cached([self.key, seeds], compute)
        return [Finished(table[table["seed"] == seed].drop(columns="seed"), seconds / len(seeds)) for seed in seeds]

    def _built(self, settings: Settings) -> tuple[Model, Any]:
        side, stage = self.problem() if callable(self.problem) else self.problem
        return self.model(side, seed=self.seed, device=self.device, **settings), stage

    def _curve(self, validate: Validate, epochs: int, every: int, settings: Settings) -> Iterator[dict[str, float]]:
        """A row after ``every`` few epochs, and after the last."""
        with blamed(self.model):
            model, stage = self._built(settings)
            for epoch, loss in enumerate(model.train(stage.training, epochs), 1):
                if epoch % every == 0:
                    yield validate(model, stage, epoch, loss)
            if epoch % every:
                yield validate(model, stage, epoch, loss)


def _measured(model: Model, stage: Any, measure: Measure) -> pd.DataFrame:
    tables = [work(model, stage) for work in (measure.work, measure.probe) if work]
    table = pd.concat([rows for rows in tables if len(rows)] or tables[:1], ignore_index=True)
    # Read after training, since a model may adapt its settings to the data.
    table.attrs["settings"] = model.settings.model_dump(mode="json")
    return table
