"""What the chapters' experiments share: each run is tuned once, or takes its published settings."""

from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from typing import ClassVar

import pandas as pd

from reprolib.study.parallel import Workers, in_parallel
from reprolib.study.parameters import Budget
from reprolib.study.results import Results, Run
from reprolib.study.tuning import Settings, Tuned

SLOWEST = ("paper", "recommended")  # roles that start first, so that no worker waits long for the last


class BaseExperiment(ABC):
    roles: ClassVar[Mapping[str, str]]  # of each model
    # What validation picks besides a model's settings: its name in the manifest, and its column in a trial's curve.
    picks: ClassVar[Mapping[str, str]]

    def __init__(self, budget: Budget, seed: int, device: str, workers: Workers) -> None:
        self.budget, self.seed, self.device, self.workers = budget, seed, device, workers
        self.results = Results()

    @abstractmethod
    def run(self, protocol: str, recipe: str) -> None:
        """Tune and test every model, if the data allows the protocol."""

    @abstractmethod
    def search(self, run: Run) -> Callable[[], Tuned]:
        """The task that tunes it."""

    def tune(self, runs: Iterable[Run]) -> None:
        """Ablations come last, because they inherit the full model's settings."""
        pending = [run for run in dict.fromkeys(runs) if run not in self.results.tuning]
        pending.sort(key=lambda run: self.roles[run.model] not in SLOWEST)
        for are_ablations in (False, True):
            if now := [run for run in pending if (self.roles[run.model] == "ablation") == are_ablations]:
                description = f"{now[0].protocol}, {now[0].recipe}: tuning"
                self.results.tuning |= in_parallel({run: self.search(run) for run in now}, self.workers, description)

    def tuned(self, run: Run) -> Tuned:
        self.tune([run])
        return self.results.tuning[run]

    def repeat_once(self, published: Mapping[Run, Settings]) -> None:
        """Test the first repeat of every model with the settings that a manifest records, in place of tuning."""
        for run, record in published.items():
            settings = {name: value for name, value in record.items() if name not in self.picks}
            picked = {column: record.get(name) for name, column in self.picks.items()}
            self.results.tuning[run] = Tuned(settings, pd.DataFrame([picked | {"validation": 0}]), pd.DataFrame(), 0)
        self.budget = self.budget._replace(repeats=1, side_repeats=1)
        for protocol, recipe in dict.fromkeys(run[:2] for run in published):
            self.run(protocol, recipe)
