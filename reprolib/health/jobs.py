"""The chapter's jobs: a stage brings its own fields, and a GPU trains a network's repeats at once."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, NamedTuple

import pandas as pd

from reprolib.health.base import Model
from reprolib.health.protocol import Stage
from reprolib.health.together import fit_together
from reprolib.study import jobs
from reprolib.study.cache import Finished, cached
from reprolib.study.fingerprint import fingerprint
from reprolib.study.tuning import Settings

Measure = Callable[[Any, Stage], pd.DataFrame]  # of a fitted model


class Choice(NamedTuple):
    settings: Settings
    epochs: int


class Job(jobs.Job):
    """``stage`` may be a function that makes it, which is called only for work that is not cached."""

    def prepared(self, settings: Settings) -> tuple[Model, Stage]:
        stage = self.stage if isinstance(self.stage, Stage) else self.stage()
        return self._replace(side=stage.fields).build(settings), stage

    def measure(self, work: Measure, choice: Choice) -> Finished:
        return cached(self.key_for(work, *choice), partial(self._fit_and_measure, work, choice))

    def measure_repeats(self, work: Measure, choice: Choice, seeds: Sequence[int]) -> list[Finished]:
        """Of a network, all trained at once. They share the cost equally."""

        def compute() -> pd.DataFrame:
            models: list[Any] = [self._replace(seed=seed).prepared(choice.settings)[0] for seed in seeds]
            fit_together(models, self.stage.training, choice.epochs)
            return pd.concat(work(model, self.stage).assign(seed=model.seed) for model in models)

        table, seconds = cached([*self.key_for(work, *choice), fingerprint(fit_together), seeds], compute)
        return [Finished(table[table["seed"] == seed].drop(columns="seed"), seconds / len(seeds)) for seed in seeds]

    def _fit_and_measure(self, work: Measure, choice: Choice) -> pd.DataFrame:
        model, stage = self.prepared(choice.settings)
        return work(model.fit(stage.training, choice.epochs), stage)
