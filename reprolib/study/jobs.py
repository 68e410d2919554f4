"""One model on one stage of a split, cached. A job is all that a worker needs."""

from collections.abc import Callable, Iterator, Sequence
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
    suggest: Any = None  # in place of the model's own


class Job(NamedTuple):
    model: type[Learner]
    side: Any
    stage: Any
    key: list[Any]  # of those two
    seed: int
    device: str = "cpu"

    def build(self, settings: Settings) -> Any:
        return self.model(self.side, settings, self.seed, self.device)

    def prepared(self, settings: Settings) -> tuple[Any, Any]:
        return self.build(settings), self.stage

    def tune(self, validate: Callable[..., Iterator[dict[str, float]]], search: Search, *arguments: Any) -> Tuned:
        """Each trial is ``validate(model, stage, *arguments)``."""

        def attempt(settings: Settings) -> Iterator[dict[str, float]]:
            return validate(*self.prepared(settings), *arguments)

        (fixed, trials, epochs, seed, suggest), key = search, [*self._key_of(validate), arguments]
        suggest = (suggest or self.model.suggest) if trials else None
        return tune(attempt, fixed, suggest, trials=trials or 0, epochs=epochs, seed=seed, key=key)

    def run(self, work: Callable[..., pd.DataFrame], settings: Settings, *arguments: Any) -> Finished:
        """``work(model, stage, *arguments)``."""
        return cached(self.key_for(work, settings, *arguments), lambda: work(*self.prepared(settings), *arguments))

    def key_for(self, work: Callable[..., Any], settings: Settings, *arguments: Any) -> list[Any]:
        return [*self._key_of(work), self.model.Config(**settings).model_dump(), arguments]

    def _key_of(self, work: Callable[..., Any]) -> list[Any]:
        code = [work.__name__, fingerprint(work), self.model.__name__, fingerprint(self.model)]
        return [self.key, code, self.seed, self.device]
