"""Tune, refit and test every model on one set of adoptions."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, ClassVar

import pandas as pd

from reprolib.health import measures
from reprolib.health.jobs import Choice, Job, Measure
from reprolib.health.lineup import MODELS, ROLES, models_for
from reprolib.health.neural import PUBLISHED_EPOCHS, TUNED_BATCH, Neural
from reprolib.health.protocol import Stage
from reprolib.seeds import derive_seed
from reprolib.study.cache import Finished
from reprolib.study.experiment import BaseExperiment
from reprolib.study.jobs import Search
from reprolib.study.parallel import Workers, alone, in_parallel
from reprolib.study.parameters import Budget
from reprolib.study.results import Run
from reprolib.study.tuning import Settings, Tuned

# Our copy of the paper lacks its two tables, so the points around its best are ours.
SWEEPS = {"size": (16, 32, 64, 128), "layers": (1, 2, 3, 4)}
POINTS: dict[str, Settings] = {f"{name}={value}": {name: value} for name, values in SWEEPS.items() for value in values}


class Experiment(BaseExperiment):
    """Each protocol has one split, and repeats differ in their seed."""

    roles = ROLES
    picks: ClassVar = {"epochs": "epoch"}

    def __init__(
        self,
        stages: Mapping[str, Mapping[str, Stage]],  # by protocol, then `validation` or `test`
        key: list[Any],  # of the data and its preparation
        budget: Budget,
        epochs: int,
        for_success: bool,  # whether validation looks at success, in the models that predict it
        seed: int,
        device: str,
        workers: Workers,
    ) -> None:
        super().__init__(budget, seed, device, workers)
        self.stages, self.key, self.epochs, self.for_success = stages, key, epochs, for_success
        self.tested: dict[tuple[Run, int], Finished] = {}

    @property
    def stacks_repeats(self) -> bool:
        """A GPU spends these small steps on launching kernels. A CPU does better with a process for each repeat."""
        return self.device != "cpu"

    def run(self, protocol: str, recipe: str) -> None:
        if protocol not in self.stages:
            return
        runs = [Run(protocol, recipe, name) for name in models_for(recipe)]
        if recipe == "tuned":
            self.tune(runs)
        self._test(runs, measures.measure)

    def sweep(self, protocol: str, recipe: str) -> None:
        """The AUC of `health` at each point, with its other settings as chosen."""
        if protocol not in self.stages:
            return
        run = Run(protocol, recipe, "health")
        points = [run._replace(setting=point) for point in POINTS]
        if recipe == "tuned":
            self.tune(points)
        self._test(points, measures.measure_auc)

    def chosen(self, run: Run) -> Choice:
        if run.recipe == "as-published":
            return Choice(POINTS.get(run.setting, {}), PUBLISHED_EPOCHS)
        tuned = self.tuned(run)
        return Choice(tuned.settings, int(tuned.best["epoch"]))

    def job(self, run: Run, stage: str = "test", repeat: int = 0) -> Job:
        key, seed = [*self.key, run.protocol, stage], derive_seed(self.seed, "model", repeat)
        return Job(MODELS[run.model].model, None, self.stages[run.protocol][stage], key, seed, self.device)

    def once(self, run: Run, work: Measure) -> pd.DataFrame:
        """Of the first repeat, for a picture."""
        return alone(partial(self.job(run).measure, work, self.chosen(run)), work.__name__).table

    def learning_curve(self, run: Run) -> pd.DataFrame:
        task = partial(self.job(run, "validation").run, measures.learning_curve, *self.chosen(run))
        return alone(task, "learning curve").table

    def repeats(self, run: Run) -> range:
        """As published, batches are small and slow; it gets every repeat only where it can decide a claim."""
        is_side = self.for_success and run.recipe == "as-published"
        return range(self.budget.side_repeats if is_side else self.budget.repeats)

    def record(self, run: Run, repeat: int, finished: Finished) -> None:
        self.results.seconds[run][repeat] = finished.seconds
        for setting, rows in finished.table.groupby("setting"):
            self.results.add(run._replace(setting=setting or run.setting), repeat, rows)

    def search(self, run: Run) -> Callable[[], Tuned]:
        """An ablation, or a point of a sweep, keeps the full model's settings and picks only its epochs."""
        job, model = self.job(run, "validation"), MODELS[run.model].model
        first: Settings = {"batch": TUNED_BATCH} if issubclass(model, Neural) else {}
        suggest = model.suggest_for_success if self.for_success else None
        search = Search([first], self.budget.trials, self.epochs, derive_seed(job.seed, "tuning"), suggest)
        if run.setting or ROLES[run.model] == "ablation":
            inherited = self.chosen(Run(run.protocol, run.recipe, "health")).settings
            search = search._replace(fixed=[inherited | POINTS.get(run.setting, {})], trials=None)
        return partial(job.tune, measures.validate, search, self.epochs, self.for_success)

    def _test(self, runs: list[Run], work: Measure) -> None:
        tasks: dict[Any, Callable[[], Any]] = {}
        served: dict[tuple[Run, int], Any] = {}
        for run in runs:
            model, choice = MODELS[run.model].model, self.chosen(run)
            self.results.settings[run] = model.Config(**choice.settings).model_dump() | {"epochs": choice.epochs}
            # Equal work, such as the point that the two sweeps share, is done once.
            name = run.model, repr(self.results.settings[run])
            jobs = [self.job(run, "test", repeat * model.is_seeded) for repeat in self.repeats(run)]
            for repeat, job in enumerate(jobs):
                if self.stacks_repeats and issubclass(model, Neural):
                    tasks[name] = partial(jobs[0].measure_repeats, work, choice, [one.seed for one in jobs])
                    served[run, repeat] = name
                else:
                    tasks[name, job.seed] = partial(job.measure, work, choice)
                    served[run, repeat] = name, job.seed
        done = in_parallel(tasks, self.workers, f"{runs[0].protocol}, {runs[0].recipe}: testing")
        for (run, repeat), task in served.items():
            self.tested[run, repeat] = done[task] if isinstance(done[task], Finished) else done[task][repeat]
            self.record(run, repeat, self.tested[run, repeat])
