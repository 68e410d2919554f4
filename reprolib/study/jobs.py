"""One model on one stage of a split, cached. A job is all that a worker needs."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import Any, NamedTuple

import pandas as pd

from reprolib.models.scorer import Learner
from reprolib.study.cache import Finished, cached
from reprolib.study.fingerprint import fingerprint
from reprolib.study.tuning import Settings, Tuned, tune


class Search(NamedTuple):
    fixed: Sequence[Settings]  # tried first
    trials: int | None  # in all; None tries only the fixed settings
    epochs: int
    seed: int


class Job(NamedTuple):
    model: type[Learner]
    side: Any
    stage: Any
    key: list[Any]  # of those two
    seed: int
    device: str = "cpu"

    def build(self, settings: Settings) -> Any:
        return self.model(self.side, settings, self.seed, self.device)

    def tune(self, validate: Callable[..., Iterator[dict[str, float]]], search: Search, *arguments: Any) -> Tuned:
        """Each trial is ``validate(model, stage, *arguments)``."""

        def attempt(settings: Settings) -> Iterator[dict[str, float]]:
            return validate(self.build(settings), self.stage, *arguments)

        (fixed, trials, epochs, seed), key = search, [*self._key_of(validate), arguments]
        suggest = self.model.suggest if trials else None
        return tune(attempt, fixed, suggest, trials=trials or 0, epochs=epochs, seed=seed, key=key)

    def run(self, work: Callable[..., pd.DataFrame], settings: Settings, *arguments: Any) -> Finished:
        """``work(model, stage, *arguments)``."""
        model = self.build(settings)
        key = [*self._key_of(work), model.settings.model_dump(), arguments]
        return cached(key, partial(work, model, self.stage, *arguments))

    def _key_of(self, work: Callable[..., Any]) -> list[Any]:
        code = [work.__name__, fingerprint(work), self.model.__name__, fingerprint(self.model)]
        return [self.key, code, self.seed, self.device]
