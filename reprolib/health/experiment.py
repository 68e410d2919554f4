"""Tune, refit and test every model on one set of adoptions."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from functools import partial
from typing import Any

import pandas as pd

from reprolib.health import measures
from reprolib.health.jobs import Choice, Job
from reprolib.health.lineup import MODELS, ROLES, models_for
from reprolib.health.neural import PUBLISHED_EPOCHS, TUNED_BATCH, Neural
from reprolib.health.protocol import Stage
from reprolib.seeds import derive_seed
from reprolib.study.cache import Finished
from reprolib.study.parallel import SERIAL, Workers, in_parallel
from reprolib.study.parameters import Budget
from reprolib.study.results import Results, Run
from reprolib.study.tuning import Settings

# Our copy of the paper lacks its two tables, so the points around its best are ours.
SWEEPS = {"size": (16, 32, 64, 128), "layers": (1, 2, 3, 4)}


@dataclass
class Experiment:
    """Each protocol has one split, and repeats differ in their seed."""

    stages: Mapping[str, Mapping[str, Stage]]  # by protocol, then `validation` or `test`
    key: list[Any]  # of the data and its preparation
    budget: Budget
    epochs: int
    for_success: bool  # whether validation looks at success, in the models that predict it
    seed: int
    device: str
    workers: Workers
    results: Results = field(default_factory=Results)
    tested: dict[tuple[Run, int], Finished] = field(default_factory=dict)

    @property
    def stacks_repeats(self) -> bool:
        """A GPU spends these small steps on launching kernels. A CPU does better with a process for each repeat."""
        return self.device != "cpu"

    def run(self, protocol: str, recipe: str) -> None:
        """Test every model, if the data allows the protocol."""
        if protocol not in self.stages:
            return
        runs = [Run(protocol, recipe, name) for name in models_for(recipe)]
        if recipe == "tuned":
            searched = [run for run in runs if ROLES[run.model] != "ablation"]
            self._tune({run: _first_trial(run.model) for run in searched}, self.budget.trials)
            inherited = self.chosen(Run(protocol, recipe, "health")).settings
            self._tune({run: inherited for run in runs if run not in searched}, trials=1)
        self._test(runs, measures.measure)

    def sweep(self, protocol: str, recipe: str) -> None:
        """The AUC of `health` at each point, with its other settings as chosen."""
        if protocol not in self.stages:
            return
        run = Run(protocol, recipe, "health")
        settings = self.chosen(run).settings
        points = {
            run._replace(setting=f"{name}={value}"): settings | {name: value}
            for name, values in SWEEPS.items()
            for value in values
        }
        if recipe == "tuned":
            self._tune(points, trials=1)
        self._test(list(points), measures.measure_auc, points)

    def chosen(self, run: Run) -> Choice:
        if run.recipe == "as-published":
            return Choice({}, PUBLISHED_EPOCHS)
        tuned = self.results.tuning[run]
        return Choice(tuned.settings, int(tuned.best["epoch"]))

    def job(self, run: Run, stage: str = "test", repeat: int = 0) -> Job:
        key, seed = [*self.key, run.protocol, stage], derive_seed(self.seed, "model", repeat)
        return Job(MODELS[run.model].model, self.stages[run.protocol][stage], key, seed, self.device)

    def once(self, run: Run, work: Callable[..., pd.DataFrame], stage: str = "test") -> pd.DataFrame:
        """Of the first repeat, for a picture."""
        task = partial(self.job(run, stage).run, work, self.chosen(run))
        return in_parallel({run: task}, SERIAL, work.__name__)[run].table

    def repeats(self, run: Run) -> range:
        """As published, batches are small and slow; it gets every repeat only where it can decide a claim."""
        is_side = self.for_success and run.recipe == "as-published"
        return range(self.budget.side_repeats if is_side else self.budget.repeats)

    def record(self, run: Run, repeat: int, finished: Finished) -> None:
        self.results.seconds[run][repeat] = finished.seconds
        for setting, rows in finished.table.groupby("setting"):
            self.results.add(run._replace(setting=setting or run.setting), repeat, rows)

    def _tune(self, first_trials: Mapping[Run, Settings], trials: int) -> None:
        tasks = {
            run: partial(self.job(run, "validation").tune, first, trials, self.epochs, self.for_success)
            for run, first in first_trials.items()
        }
        self.results.tuning |= in_parallel(tasks, self.workers, f"{next(iter(tasks)).protocol}: tuning")

    def _test(
        self, runs: list[Run], work: Callable[..., pd.DataFrame], settings: Mapping[Run, Settings] | None = None
    ) -> None:
        tasks: dict[Any, Callable[[], Any]] = {}
        served: dict[tuple[Run, int], Any] = {}
        for run in runs:
            model, choice = MODELS[run.model].model, self.chosen(run)
            choice = choice._replace(settings=settings[run]) if settings else choice
            self.results.settings[run] = model.Config(**choice.settings).model_dump() | {"epochs": choice.epochs}
            # Equal work, such as the point that the two sweeps share, is done once.
            name = run.model, repr(self.results.settings[run])
            jobs = [self.job(run, "test", repeat * model.is_seeded) for repeat in self.repeats(run)]
            for repeat, job in enumerate(jobs):
                if self.stacks_repeats and issubclass(model, Neural):
                    tasks[name] = partial(jobs[0].run_repeats, work, choice, [one.seed for one in jobs])
                    served[run, repeat] = name
                else:
                    tasks[name, job.seed] = partial(job.run, work, choice)
                    served[run, repeat] = name, job.seed
        done = in_parallel(tasks, self.workers, f"{runs[0].protocol}, {runs[0].recipe}: testing")
        for (run, repeat), task in served.items():
            self.tested[run, repeat] = done[task] if isinstance(done[task], Finished) else done[task][repeat]
            self.record(run, repeat, self.tested[run, repeat])


def _first_trial(name: str) -> Settings:
    return {"batch": TUNED_BATCH} if issubclass(MODELS[name].model, Neural) else {}
