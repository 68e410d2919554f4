"""One model on one stage, cached. A job is all that a worker needs."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, NamedTuple

import pandas as pd

from reprolib.health import measures
from reprolib.health.base import Model
from reprolib.health.protocol import Stage
from reprolib.health.together import fit_together
from reprolib.seeds import derive_seed
from reprolib.study.cache import Finished, cached
from reprolib.study.fingerprint import fingerprint
from reprolib.study.tuning import Settings, Tuned, tune


class Choice(NamedTuple):
    settings: Settings
    epochs: int


class Job(NamedTuple):
    model: type[Model]
    stage: Stage | Callable[[], Stage]  # one that is costly to make is made only for work that is not cached
    key: list[Any]  # of the stage
    seed: int
    device: str

    def tune(self, first: Settings, trials: int, epochs: int, for_success: bool) -> Tuned:
        """A single trial chooses only the number of epochs."""

        def attempt(settings: Settings) -> Iterator[dict[str, float]]:
            return measures.validate(*self._made(settings), epochs, for_success)

        suggest = (for_success and self.model.suggest_for_success) or self.model.suggest
        key, seed = [*self._key_of(measures.validate), for_success], derive_seed(self.seed, "tuning")
        return tune(attempt, [first], suggest, trials=trials, epochs=epochs, seed=seed, key=key)

    def run(self, work: Callable[..., pd.DataFrame], choice: Choice) -> Finished:
        return cached(self._key_for(work, choice), lambda: work(*self._made(choice.settings), choice.epochs))

    def run_repeats(self, work: Callable[..., pd.DataFrame], choice: Choice, seeds: Sequence[int]) -> list[Finished]:
        """Of a network, all trained at once. They share the cost equally."""

        def compute() -> pd.DataFrame:
            stage = self._stage()
            models: list[Any] = [self.model(stage.fields, choice.settings, seed, self.device) for seed in seeds]
            fit_together(models, stage.training, choice.epochs)
            return pd.concat(work(model, stage, choice.epochs).assign(seed=model.seed) for model in models)

        table, seconds = cached([*self._key_for(work, choice), fingerprint(fit_together), seeds], compute)
        return [Finished(table[table["seed"] == seed].drop(columns="seed"), seconds / len(seeds)) for seed in seeds]

    def _stage(self) -> Stage:
        return self.stage if isinstance(self.stage, Stage) else self.stage()

    def _made(self, settings: Settings) -> tuple[Model, Stage]:
        stage = self._stage()
        return self.model(stage.fields, settings, self.seed, self.device), stage

    def _key_for(self, work: Callable[..., Any], choice: Choice) -> list[Any]:
        return [*self._key_of(work), self.model.Config(**choice.settings).model_dump(), choice.epochs]

    def _key_of(self, work: Callable[..., Any]) -> list[Any]:
        code = [work.__name__, fingerprint(work), self.model.__name__, fingerprint(self.model)]
        return [self.key, code, self.seed, self.device]
