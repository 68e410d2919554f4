"""Tune, refit and test every model on one set of ratings."""

from collections.abc import Callable, Sequence
from functools import partial
from importlib.metadata import version
from itertools import product
from typing import Any, ClassVar

import pandas as pd

from reprolib.dae import jobs, protocol
from reprolib.dae.base import Model
from reprolib.dae.lineup import MODELS, ROLES, TASKS, Task, models_for
from reprolib.dae.method import FOR_NEWCOMERS, Dae
from reprolib.dae.side import side_features
from reprolib.data.ratings import RatingSet
from reprolib.seeds import derive_seed
from reprolib.study.cache import Finished
from reprolib.study.experiment import BaseExperiment
from reprolib.study.fingerprint import fingerprint
from reprolib.study.jobs import Job, Search
from reprolib.study.parallel import SERIAL, Workers, alone, in_parallel
from reprolib.study.parameters import Budget
from reprolib.study.results import Run
from reprolib.study.tuning import Settings, Tuned

PREPARATION = (protocol.all_ratings, protocol.paper_split, protocol.strict_split, protocol.cold_split, side_features)

Work = tuple[Run, Task]


def for_task(run: Run, task: Task) -> Run:
    """Under which a task's settings, trials and costs are recorded."""
    return run._replace(setting=f"task={task}")


class Experiment(BaseExperiment):
    """Each protocol has one split, and repeats differ in their seed."""

    roles = ROLES
    picks: ClassVar = {"iterations": "iterations"}

    def __init__(
        self, data: RatingSet, relevant_from: float, budget: Budget, seed: int, device: str, workers: Workers = SERIAL
    ) -> None:
        super().__init__(budget, seed, device, workers)
        ratings = protocol.all_ratings(data)
        self.splits = {"paper": protocol.paper_split(ratings, seed)}
        if strict := protocol.strict_split(ratings, relevant_from):
            self.splits["strict"] = strict
        self.cold = protocol.cold_split(self.splits["paper"].test, seed)
        self.protocols = [*self.splits, *(["cold"] if self.cold else [])]
        self.side = side_features(data)
        self.has_side = bool(self.side.users.size or self.side.items.size)
        self._key = [data.digest, [fingerprint(step) for step in PREPARATION], version("implicit"), seed]
        self._relevant_from = relevant_from

    def run(self, protocol: str, recipe: str) -> None:
        if protocol in self.protocols:
            names = [(name, task) for task in TASKS for name in models_for(task, recipe, self.has_side)]
            self.test([(Run(protocol, recipe, name), task) for name, task in names])

    def test(self, work: Sequence[Work]) -> None:
        self.tune(for_task(_tuned_as(run), task) for run, task in work if run.recipe == "tuned")
        tasks, served = {}, {}
        for run, task in work:
            (settings, iterations), scorer = self.chosen(run, task), self._scorer(run, task)
            described = self._job(run, task, "test").build(settings).settings.model_dump()
            self.results.settings[for_task(run, task)] = described | {"iterations": iterations}
            measure: Callable[..., pd.DataFrame] = jobs.measure_rating if task == "rating" else jobs.measure_ranking
            measure, arguments = (jobs.measure_cold, [task]) if run.protocol == "cold" else (measure, [])
            for repeat in range(self.budget.repeats_for(run.protocol, run.recipe)):
                served[run, task, repeat] = fit = run, task, repeat * scorer.is_seeded
                tasks[fit] = self._task(measure, *fit, *arguments)
        done = in_parallel(tasks, self.workers, f"{run.protocol}, {run.recipe}: testing")
        for (run, task, repeat), fit in served.items():
            units, self.results.seconds[for_task(run, task)][fit[-1]] = done[fit]
            # A model that is not tuned for ranking ranks by its ratings. An ablation's would pass for its effect.
            ranks_by_rating = MODELS[run.model].ranking is None and ROLES[run.model] != "ablation"
            for setting, rows in units.groupby("setting", observed=True):
                self.results.add(run._replace(setting=setting), repeat, rows)
                if setting == jobs.BY_RATING and ranks_by_rating:
                    self.results.add(run, repeat, rows)

    def sweep(self, name: str, values: Sequence[float]) -> None:
        """The errors of tuned `dae` under `paper`, with only this setting changed."""
        run, tasks = Run("paper", "tuned", "dae"), {}
        for value, repeat in product(values, range(self.budget.side_repeats)):
            point = run._replace(setting=f"{name}={value:g}")
            tasks[point, repeat] = self._task(jobs.measure_errors, run, "rating", repeat, **{name: value})
        for (point, repeat), (units, seconds) in in_parallel(tasks, self.workers, name).items():
            self.results.seconds[point][repeat] = seconds
            self.results.add(point, repeat, units[units["setting"] == ""])

    def chosen(self, run: Run, task: Task) -> tuple[Settings, int]:
        """The settings and iterations that validation data chose."""
        if run.recipe == "as-published":
            return {}, jobs.ITERATIONS[-1] if self._scorer(run, task).is_iterative else 1
        tuned = self.tuned(for_task(_tuned_as(run), task))
        is_for_newcomers = (run.protocol, task) == ("cold", "rating") and issubclass(self._scorer(run, task), Dae)
        return tuned.settings | (FOR_NEWCOMERS if is_for_newcomers else {}), int(tuned.best["iterations"])

    def search(self, run: Run) -> Callable[[], Tuned]:
        """An ablation keeps the full model's settings, and picks only its iterations."""
        task = next(task for task in TASKS if for_task(run, task) == run)
        checks, seed = jobs.ITERATIONS[-1] // jobs.CHECK_EVERY, derive_seed(self.seed, "tuning")
        search = Search([{}], self.budget.trials, checks, seed)
        if ROLES[run.model] == "ablation":
            search = search._replace(fixed=[self.tuned(run._replace(model="dae")).settings], trials=None)
        return partial(self._job(run, task, "validation").tune, jobs.validate, search, task)

    def once(self, work: Callable[..., pd.DataFrame], run: Run, task: Task, *arguments: Any) -> pd.DataFrame:
        """Of the first repeat, for a picture."""
        return alone(self._task(work, run, task, 0, *arguments), work.__name__).table

    def _task(
        self, work: Callable[..., pd.DataFrame], run: Run, task: Task, repeat: int, *arguments: Any, **changes: Any
    ) -> Callable[[], Finished]:
        """``work(model, test data, iterations, *arguments)``, with the chosen settings and any ``changes``."""
        settings, iterations = self.chosen(run, task)
        return partial(self._job(run, task, "test", repeat).run, work, settings | changes, iterations, *arguments)

    def _job(self, run: Run, task: Task, stage: str, repeat: int = 0) -> Job:
        data = self.cold if run.protocol == "cold" else getattr(self.splits[run.protocol], stage)
        key = [*self._key, run.protocol, stage, self._relevant_from if run.protocol == "strict" else None]
        return Job(self._scorer(run, task), self.side, data, key, derive_seed(self.seed, "model", repeat), self.device)

    def _scorer(self, run: Run, task: Task) -> type[Model]:
        return getattr(MODELS[run.model], task)


def _tuned_as(run: Run) -> Run:
    """``cold`` inherits the settings of ``paper``."""
    return run._replace(protocol="paper") if run.protocol == "cold" else run
