"""Tune, refit and test every model on one set of sessions."""

from collections.abc import Callable
from functools import partial
from importlib.metadata import version
from typing import Any, ClassVar, NamedTuple

import numpy as np
import pandas as pd

from reprolib.seeds import derive_seed
from reprolib.study.experiment import BaseExperiment
from reprolib.study.jobs import Job, Search
from reprolib.study.parallel import Workers, in_parallel
from reprolib.study.parameters import Budget
from reprolib.study.results import Run
from reprolib.study.tuning import Settings, Tuned
from reprolib.word2vec import jobs
from reprolib.word2vec.lineup import MODELS, ROLES, models_for
from reprolib.word2vec.model import Cbow
from reprolib.word2vec.protocol import Split
from reprolib.word2vec.queries import Catalogue

# The paper's two sweeps, and the points of them that its claims name.
WINDOWS, NAMED_WINDOWS, SWEEP_DIMENSIONS = (2, 4, 6, 8, 10), (2, 6, 10), 100
DIMENSIONS, NAMED_DIMENSIONS, SWEEP_WINDOW = tuple(range(50, 301, 25)), (50, 100, 150, 300), 6
BEST_SIZE = "dimensions=best"
EPOCHS = (5, 10, 20, 40)
# The paper gives neither. The high rate suits a large catalogue, and ruins the vectors of a small one.
STARTS: dict[str, Settings] = {
    "rate 0.2, 2 negatives": {},
    "gensim's rate 0.025, 5 negatives": {"rate": 0.025, "negatives": 5},
}


class Point(NamedTuple):
    window: int
    dimensions: int
    repeat: int = 0

    @property
    def settings(self) -> Settings:
        return {"window": self.window, "dimensions": self.dimensions}


class Experiment(BaseExperiment):
    """Each protocol has one split, and repeats differ in their seed."""

    roles = ROLES
    picks: ClassVar = {name: name for name in ("replays", "best_dimensions_of_sweep")}

    def __init__(
        self,
        catalogue: Catalogue,
        splits: dict[str, Split],
        budget: Budget,
        seed: int,
        workers: Workers,
        key: list[Any],
    ) -> None:
        super().__init__(budget, seed, "cpu", workers)
        self.catalogue, self.splits, self._key = catalogue, splits, key

    def run(self, protocol: str, recipe: str) -> None:
        if protocol not in self.splits:
            return
        runs = [Run(protocol, recipe, name) for name in models_for(recipe)]
        self.tune(runs)
        repeats, tasks = range(self.budget.repeats), {}
        for run in runs:
            (settings, replays), model = self.chosen(run), MODELS[run.model].model
            self.results.settings[run] = model.Config(**settings).model_dump() | {"replays": replays}
            work = jobs.measure_embedding if issubclass(model, Cbow) else jobs.measure
            for repeat in repeats[: None if model.is_seeded else 1]:
                tasks[run, repeat] = partial(self.job(run, "test", repeat).run, work, settings, replays)
        for (run, repeat), finished in in_parallel(tasks, self.workers, f"{protocol}, {recipe}: testing").items():
            self.results.seconds[run][repeat] = finished.seconds
            for setting, rows in finished.table.groupby("setting"):
                for served in [repeat] if MODELS[run.model].model.is_seeded else repeats:
                    self.results.add(run._replace(setting=setting), served, rows)

    def sweep(self, protocol: str, recipe: str, whole: bool) -> None:
        """F1 of `word2vec` with the window and size of each point, and its other settings as chosen."""
        if protocol not in self.splits:
            return
        run, sizes = Run(protocol, recipe, "word2vec"), DIMENSIONS if whole else NAMED_DIMENSIONS
        (settings, replays), spent = self.chosen(run), self.results.seconds[run._replace(setting="sweeps")]

        def measured(stage: str, wanted: list[Point]) -> dict[Point, pd.DataFrame]:
            tasks = {
                point: partial(
                    self.job(run, stage, point.repeat).run, jobs.measure_f1, settings | point.settings, replays
                )
                for point in wanted
            }
            done = in_parallel(tasks, self.workers, f"{protocol}, {recipe}: sweeps on {stage} sessions")
            spent.update(enumerate((one.seconds for one in done.values()), len(spent)))
            return {point: one.table for point, one in done.items()}

        # The largest size is left out of the choice, because the best is compared with it.
        tried = measured("validation", [Point(SWEEP_WINDOW, size) for size in sizes[:-1]])
        best = max(tried, key=lambda point: _mean(tried[point]))
        self.results.settings[run]["best_dimensions_of_sweep"] = best.dimensions
        points = {f"dimensions={size}": Point(SWEEP_WINDOW, size) for size in sizes} | {BEST_SIZE: best}
        points |= {f"window={width}": Point(width, SWEEP_DIMENSIONS) for width in (WINDOWS if whole else NAMED_WINDOWS)}
        rows = []
        for setting, point in points.items():
            decides = point == best or (point.window in NAMED_WINDOWS and point.dimensions in NAMED_DIMENSIONS)
            repeats = self.budget.repeats if decides else self.budget.side_repeats
            rows += [(setting, point._replace(repeat=repeat)) for repeat in range(repeats)]
        tested = measured("test", [point for _, point in rows])
        for setting, point in rows:
            self.results.add(run._replace(setting=setting), point.repeat, tested[point])

    def convergence(self) -> pd.DataFrame:
        """F1 on validation sessions by the length of training. Each point is a run of its own."""
        run = Run("paper", "as-published", "word2vec")
        job, replays = self.job(run, "validation"), self.chosen(run)[1]
        tasks = {
            (name, epochs): partial(job.run, jobs.measure_f1, settings | {"epochs": epochs}, replays)
            for name, settings in STARTS.items()
            for epochs in EPOCHS
        }
        done = in_parallel(tasks, self.workers, "epochs")
        self.results.seconds[run._replace(setting="epochs")] = dict(enumerate(one.seconds for one in done.values()))
        return pd.DataFrame(
            [(*point, _mean(one.table)) for point, one in done.items()], columns=["settings", "epochs", "f1@5"]
        )

    def chosen(self, run: Run) -> tuple[Settings, bool]:
        """The settings that validation data chose, and whether tracks of the prefix may be listed again."""
        tuned = self.tuned(run)
        return tuned.settings, bool(tuned.best["replays"])

    def job(self, run: Run, stage: str, repeat: int = 0) -> Job:
        data, seed = getattr(self.splits[run.protocol], stage), derive_seed(self.seed, "model", repeat)
        key = [*self._key, version("gensim"), version("implicit"), run.protocol, stage]
        return Job(MODELS[run.model].model, self.catalogue, data, key, seed)

    def search(self, run: Run) -> Callable[[], Tuned]:
        """An ablation keeps the full model's settings. It picks only its rule for replays."""
        fixed: list[Settings] = [{}]
        trials = self.budget.trials if run.recipe == "tuned" else None
        if ROLES[run.model] == "ablation":
            fixed, trials = [self.chosen(run._replace(model="word2vec"))[0]], None
        elif (run.model, run.recipe) == ("word2vec", "as-published"):
            fixed = list(STARTS.values())
        job = self.job(run, "validation")
        return partial(job.tune, jobs.validate, Search(fixed, trials, 1, derive_seed(job.seed, "tuning")))


def _mean(units: pd.DataFrame) -> float:
    return float(np.average(units["value"], weights=units["weight"]))
