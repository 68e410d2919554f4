"""Tune, refit and test every model on one set of ratings."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from importlib.metadata import version
from typing import Any

import pandas as pd

from reprolib.dae import jobs, protocol
from reprolib.dae.base import Model
from reprolib.dae.lineup import MODELS, ROLES, TASKS, Task, models_for
from reprolib.dae.side import side_features
from reprolib.data.ratings import RatingSet
from reprolib.progress import progress
from reprolib.seeds import derive_seed
from reprolib.study.cache import Finished, cached
from reprolib.study.fingerprint import fingerprint
from reprolib.study.parameters import Budget
from reprolib.study.results import Results, Run
from reprolib.study.tuning import Settings, Tuned, tune

PREPARATION = (protocol.all_ratings, protocol.paper_split, protocol.strict_split, protocol.cold_split, side_features)


def for_task(run: Run, task: Task) -> Run:
    """Under which a task's settings, trials and costs are recorded."""
    return run._replace(setting=f"task={task}")


class Experiment:
    """Each protocol has one split, and repeats differ in their seed."""

    def __init__(self, data: RatingSet, relevant_from: float, budget: Budget, seed: int, device: str) -> None:
        self.budget, self.seed, self.device, self.results = budget, seed, device, Results()
        ratings = protocol.all_ratings(data)
        self.splits = {"paper": protocol.paper_split(ratings, seed)}
        if strict := protocol.strict_split(ratings, relevant_from):
            self.splits["strict"] = strict
        self.cold = protocol.cold_split(self.splits["paper"].test, seed)
        self.protocols = [*self.splits, *(["cold"] if self.cold else [])]
        self.side = side_features(data)
        self.has_side = bool(self.side.users.size or self.side.items.size)
        self._key = [data.digest, [fingerprint(step) for step in PREPARATION], version("implicit"), seed, device]
        self._relevant_from = relevant_from

    def run(self, protocol: str, recipe: str) -> None:
        """Test every model on each of its tasks, if the data allows the protocol."""
        work = [(name, task) for task in TASKS for name in models_for(task, recipe, self.has_side)]
        for name, task in progress(work * (protocol in self.protocols), f"{protocol}, {recipe}", unit=" models"):
            self.test(Run(protocol, recipe, name), task)

    def test(self, run: Run, task: Task) -> None:
        settings, iterations = self.chosen(run, task)
        record = for_task(run, task)
        self.results.settings[record] = self.build(run, task, settings).settings.model_dump()
        self.results.settings[record]["iterations"] = iterations
        work: Callable[..., pd.DataFrame] = jobs.measure_rating if task == "rating" else jobs.measure_ranking
        if run.protocol == "cold":
            work = jobs.measure_cold
        # A model that is not tuned for ranking ranks by its predicted ratings. An ablation's would pass for its effect.
        ranks_by_rating = MODELS[run.model].ranking is None and ROLES[run.model] != "ablation"
        for repeat in range(self.budget.repeats_for(run.protocol, run.recipe)):
            units, seconds = self.job(work, run, task, repeat, *[task] * (run.protocol == "cold"))
            if repeat == 0 or self._scorer(run, task).is_seeded:
                self.results.seconds[record][repeat] = seconds
            for setting, rows in units.groupby("setting", observed=True):
                self.results.add(run._replace(setting=setting), repeat, rows)
                if setting == jobs.BY_RATING and ranks_by_rating:
                    self.results.add(run, repeat, rows)

    def sweep(self, name: str, values: Sequence[float]) -> None:
        """The errors of tuned `dae` under `paper`, with only this setting changed."""
        run = Run("paper", "tuned", "dae")
        for value in progress(values, name, unit=" values"):
            point = run._replace(setting=f"{name}={value:g}")
            for repeat in range(self.budget.side_repeats):
                units, self.results.seconds[point][repeat] = self.job(
                    jobs.measure_errors, run, "rating", repeat, **{name: value}
                )
                self.results.add(point, repeat, units[units["setting"] == ""])

    def chosen(self, run: Run, task: Task) -> tuple[Settings, int]:
        """The settings and iterations that validation data chose. ``cold`` inherits those of ``paper``."""
        if run.recipe == "as-published":
            return {}, jobs.ITERATIONS[-1] if self._scorer(run, task).is_iterative else 1
        tuned = self.tuned(run._replace(protocol="paper") if run.protocol == "cold" else run, task)
        return tuned.settings, int(tuned.best["iterations"])

    def tuned(self, run: Run, task: Task) -> Tuned:
        if (record := for_task(run, task)) not in self.results.tuning:
            self.results.tuning[record] = self._tune(run, task)
        return self.results.tuning[record]

    def build(self, run: Run, task: Task, settings: Settings, repeat: int = 0) -> Model:
        return self._scorer(run, task)(self.side, settings, derive_seed(self.seed, "model", repeat), self.device)

    def job(
        self, work: Callable[..., pd.DataFrame], run: Run, task: Task, repeat: int, *arguments: Any, **changes: Any
    ) -> Finished:
        """Cached ``work(model, test data, iterations, *arguments)``, with the chosen settings and any ``changes``."""
        settings, iterations = self.chosen(run, task)
        settings, repeat = settings | changes, repeat * self._scorer(run, task).is_seeded
        data = self.cold if run.protocol == "cold" else self.splits[run.protocol].test
        key = [*self._key_of(work, run, task), settings, iterations, repeat, arguments]
        return cached(key, partial(work, self.build(run, task, settings, repeat), data, iterations, *arguments))

    def _scorer(self, run: Run, task: Task) -> type[Model]:
        return getattr(MODELS[run.model], task)

    def _key_of(self, work: Callable[..., Any], run: Run, task: Task) -> list[Any]:
        scorer, relevance = self._scorer(run, task), self._relevant_from if run.protocol == "strict" else None
        return [*self._key, fingerprint(work), scorer.__name__, fingerprint(scorer), run.protocol, relevance, task]

    def _tune(self, run: Run, task: Task) -> Tuned:
        fixed: Settings = {}
        suggest = self._scorer(run, task).suggest
        if ROLES[run.model] == "ablation":  # it keeps the full model's settings, and picks only its iterations
            fixed, suggest = self.tuned(run._replace(model="dae"), task).settings, None

        def attempt(settings: Settings) -> Iterator[dict[str, float]]:
            return jobs.validate(self.build(run, task, settings), self.splits[run.protocol].validation, task)

        checks, key = jobs.ITERATIONS[-1] // jobs.CHECK_EVERY, self._key_of(jobs.validate, run, task)
        seed = derive_seed(self.seed, "tuning")
        return tune(attempt, [fixed], suggest, trials=self.budget.trials, epochs=checks, seed=seed, key=key)
