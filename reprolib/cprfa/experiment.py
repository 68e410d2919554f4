"""Tune, refit and test every model on one catalogue."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any, ClassVar

import pandas as pd

from reprolib.cprfa import jobs
from reprolib.cprfa.lineup import MODELS, ROLES, models_for
from reprolib.cprfa.parameters import LIMITS
from reprolib.cprfa.products import Products
from reprolib.cprfa.protocol import Splits
from reprolib.seeds import derive_seed
from reprolib.study.cache import Finished
from reprolib.study.experiment import BaseExperiment
from reprolib.study.fingerprint import fingerprint
from reprolib.study.jobs import Job, Search
from reprolib.study.parallel import SERIAL, Workers, alone, in_parallel
from reprolib.study.parameters import BUDGETS, Profile
from reprolib.study.results import Run
from reprolib.study.tuning import Settings, Tuned

PAPER_EPOCHS = 30
# §3.4's grid as (rate, deviation). The points that work most often come first: smaller profiles try only the first few.
LIKELY = [(5e-3, 0.1), (1e-5, 0.01), (1e-3, 0.1), (1e-2, 0.1), (5e-4, 0.1), (1e-4, 0.1)]
LIKELY += [(rate, 0.01) for rate in (1e-2, 5e-3, 1e-3, 5e-4, 1e-4, 5e-5)]
RATES = (0.1, 0.05, 0.01, 5e-3, 1e-3, 5e-4, 1e-4, 5e-5, 1e-5, 5e-6, 1e-6)
GRID = list(dict.fromkeys(LIKELY + [(rate, deviation) for rate in RATES for deviation in (0.1, 0.01, 0.001)]))
# On wide features a distance diverges at nearly all of the likely points; these are then tried as well.
CAUTIOUS = [(rate, deviation) for deviation in (0.001, 0.01) for rate in (5e-6, 1e-6, 1e-5, 5e-5)]


class Experiment(BaseExperiment):
    roles = ROLES
    picks: ClassVar = {"epochs": "epoch", "threshold": "threshold"}

    def __init__(
        self, splits: Splits, products: Products, profile: Profile, device: str, workers: Workers = SERIAL
    ) -> None:
        super().__init__(BUDGETS[profile], splits.seed, device, workers)
        self.split, self.products, self.limits = splits, products, LIMITS[profile]
        self._key = [splits.catalogue.digest, products.digest, fingerprint(Splits), self.seed]

    def run(self, protocol: str, recipe: str) -> None:
        self.test([Run(protocol, recipe, name) for name in models_for(self.products, recipe)])

    def test(self, runs: Sequence[Run]) -> None:
        self.tune(map(_tuned_as, runs))
        tasks = {}
        for run in runs:
            settings, epochs, threshold = self.chosen(run)
            described = self._job(run, "test").build(settings).settings.model_dump()
            self.results.settings[run] = described | {"epochs": epochs, "threshold": threshold}
            for repeat in range(self.budget.repeats_for(run.protocol, run.recipe)):
                arguments = (epochs, threshold, self.limits.queries, derive_seed(self.seed, "measure", repeat))
                tasks[run, repeat] = self._task(jobs.refit_and_test, run, repeat, "test", *arguments)
        done = in_parallel(tasks, self.workers, f"{run.protocol}, {run.recipe}: testing")
        for (run, repeat), finished in done.items():
            units, self.results.seconds[run][repeat] = finished
            self.results.add(run, repeat, units)

    def follow_published_training(self) -> None:
        """Train CPRFA as published for twice the paper's epochs, watching validation accuracy."""
        run = Run("paper", "as-published", "cprfa")
        tasks = {
            repeat: self._task(jobs.follow_training, run, repeat, "validation", 2 * PAPER_EPOCHS, 5)
            for repeat in range(self.budget.repeats_for(run.protocol, run.recipe))
        }
        for repeat, (units, seconds) in in_parallel(tasks, self.workers, "convergence").items():
            self.results.seconds[run._replace(setting=f"epochs={2 * PAPER_EPOCHS}")][repeat] = seconds
            for epoch, rows in units.groupby("epoch"):
                self.results.add(run._replace(setting=f"epochs={epoch}"), repeat, rows)

    def chosen(self, run: Run) -> tuple[Settings, int, float]:
        """The settings, epochs and threshold that validation data chose."""
        tuned = self.tuned(_tuned_as(run))
        if run.recipe == "as-published":
            return tuned.settings, self.limits.published_epochs, 0.0
        return tuned.settings, int(tuned.best["epoch"]), float(tuned.best["threshold"])

    def once(self, work: Callable[..., pd.DataFrame], run: Run, *arguments: Any) -> pd.DataFrame:
        """Of the first repeat, for a picture."""
        return alone(self._task(work, run, 0, "test", *arguments), work.__name__).table

    def _task(
        self, work: Callable[..., pd.DataFrame], run: Run, repeat: int, stage: str, *arguments: Any
    ) -> Callable[[], Finished]:
        return partial(self._job(run, stage, repeat).run, work, self.chosen(run)[0], *arguments)

    def _job(self, run: Run, stage: str, repeat: int = 0) -> Job:
        data, key = getattr(self.split(run.protocol, repeat), stage), [*self._key, run.protocol, repeat, stage]
        seed = derive_seed(self.seed, "model", repeat)
        return Job(MODELS[run.model].scorer, self.products, data, key, seed, self.device)

    def search(self, run: Run) -> Callable[[], Tuned]:
        job, role, epochs = self._job(run, "validation"), ROLES[run.model], self.limits.tuned_epochs
        search = Search([{}], self.budget.trials, epochs, derive_seed(self.seed, "tuning"))
        if run.recipe == "as-published":
            grid = _as_settings(GRID[: self.budget.trials])
            return partial(_search_grid, job, search._replace(fixed=grid, trials=None, epochs=self.limits.probe_epochs))
        if role == "ablation":  # it keeps the full model's settings, and picks only its own epochs and threshold
            search = search._replace(fixed=[self.tuned(run._replace(model="cprfa")).settings], trials=None)
        elif role in ("paper", "baseline"):
            search = search._replace(fixed=[self.tuned(Run("paper", "as-published", run.model)).settings])
        return partial(job.tune, jobs.validate, search, epochs, True)


def _tuned_as(run: Run) -> Run:
    """``cold`` inherits the settings of ``strict``, and an ablation as published those of the full model."""
    if run.recipe == "as-published" and ROLES[run.model] == "ablation":
        return run._replace(model="cprfa")
    return run._replace(protocol="strict") if run.protocol == "cold" else run


def _search_grid(job: Job, search: Search) -> Tuned:
    tuned = job.tune(jobs.validate, search, search.epochs, False)
    if (tuned.trials["validation"] > 0).sum() >= 2:
        return tuned
    more = [point for point in _as_settings(CAUTIOUS[: len(search.fixed)]) if point not in search.fixed]
    return job.tune(jobs.validate, search._replace(fixed=[*search.fixed, *more]), search.epochs, False)


def _as_settings(points: list[tuple[float, float]]) -> list[Settings]:
    return [{"rate": rate, "deviation": deviation} for rate, deviation in points]
