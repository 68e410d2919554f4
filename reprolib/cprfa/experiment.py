"""Tune, refit and test every model on one catalogue."""

from collections.abc import Callable, Iterator
from functools import partial
from typing import Any

import pandas as pd

from reprolib.cprfa import jobs
from reprolib.cprfa.lineup import MODELS, ROLES, models_for
from reprolib.cprfa.parameters import LIMITS
from reprolib.cprfa.products import Products
from reprolib.cprfa.protocol import Split, split
from reprolib.data.catalogue import Catalogue
from reprolib.progress import progress
from reprolib.seeds import derive_seed
from reprolib.study.cache import Finished, cached
from reprolib.study.fingerprint import fingerprint
from reprolib.study.parameters import BUDGETS, Profile
from reprolib.study.results import Results, Run
from reprolib.study.tuning import Settings, Tuned, tune

PAPER_EPOCHS = 30
# §3.4's grid as (rate, deviation). The points that work most often come first: smaller profiles try only the first few.
LIKELY = [(5e-3, 0.1), (1e-5, 0.01), (1e-3, 0.1), (1e-2, 0.1), (5e-4, 0.1), (1e-4, 0.1)]
LIKELY += [(rate, 0.01) for rate in (1e-2, 5e-3, 1e-3, 5e-4, 1e-4, 5e-5)]
RATES = (0.1, 0.05, 0.01, 5e-3, 1e-3, 5e-4, 1e-4, 5e-5, 1e-5, 5e-6, 1e-6)
GRID = list(dict.fromkeys(LIKELY + [(rate, deviation) for rate in RATES for deviation in (0.1, 0.01, 0.001)]))
# On wide features a distance diverges at nearly all of the likely points; these are then tried as well.
CAUTIOUS = [(rate, deviation) for deviation in (0.001, 0.01) for rate in (5e-6, 1e-6, 1e-5, 5e-5)]


class Experiment:
    def __init__(self, catalogue: Catalogue, products: Products, profile: Profile, seed: int, device: str) -> None:
        self.catalogue, self.products, self.seed, self.device = catalogue, products, seed, device
        self.budget, self.limits = BUDGETS[profile], LIMITS[profile]
        self.results = Results()
        self._splits: dict[tuple[str, int], Split] = {}
        self._key = [catalogue.digest, products.digest, fingerprint(split), seed, device]

    def split(self, protocol: str, repeat: int = 0) -> Split:
        if (protocol, repeat) not in self._splits:
            self._splits[protocol, repeat] = split(self.catalogue, protocol, repeat, self.seed)
        return self._splits[protocol, repeat]

    def run(self, protocol: str, recipe: str) -> None:
        """Test every model that the data allows, in every repeat."""
        for name in progress(models_for(self.products, recipe), f"{protocol}, {recipe}", unit=" models"):
            self.test(Run(protocol, recipe, name))

    def test(self, run: Run) -> None:
        settings, epochs, threshold = self.chosen(run)
        self.results.settings[run] = {**self.build(run, settings).settings.model_dump(), "epochs": epochs}
        self.results.settings[run]["threshold"] = threshold
        for repeat in range(self.budget.repeats_for(run.protocol, run.recipe)):
            arguments = (epochs, threshold, self.limits.queries, derive_seed(self.seed, "measure", repeat))
            units, self.results.seconds[run][repeat] = self.job(jobs.refit_and_test, run, repeat, "test", *arguments)
            self.results.add(run, repeat, units)

    def follow_published_training(self) -> None:
        """Train CPRFA as published for twice the paper's epochs, watching validation accuracy."""
        run = Run("paper", "as-published", "cprfa")
        for repeat in range(self.budget.repeats_for(run.protocol, run.recipe)):
            units, seconds = self.job(jobs.follow_training, run, repeat, "validation", 2 * PAPER_EPOCHS, 5)
            self.results.seconds[run._replace(setting=f"epochs={2 * PAPER_EPOCHS}")][repeat] = seconds
            for epoch, rows in units.groupby("epoch"):
                self.results.add(run._replace(setting=f"epochs={epoch}"), repeat, rows)

    def chosen(self, run: Run) -> tuple[Settings, int, float]:
        """The settings, epochs and threshold that validation data chose. ``cold`` inherits those of ``strict``."""
        if run.recipe == "as-published":
            source = run._replace(model="cprfa") if ROLES[run.model] == "ablation" else run
            return self.tuned(source).settings, self.limits.published_epochs, 0.0
        tuned = self.tuned(run._replace(protocol="strict") if run.protocol == "cold" else run)
        return tuned.settings, int(tuned.best["epoch"]), float(tuned.best["threshold"])

    def tuned(self, run: Run) -> Tuned:
        if run not in self.results.tuning:
            self.results.tuning[run] = self._tune(run)
        return self.results.tuning[run]

    def build(self, run: Run, settings: Settings, repeat: int = 0) -> jobs.Model:
        return MODELS[run.model].scorer(self.products, settings, derive_seed(self.seed, "model", repeat), self.device)

    def job(self, work: Callable[..., pd.DataFrame], run: Run, repeat: int, part: str, *arguments: Any) -> Finished:
        """Cached ``work(model, stage, *arguments)``, with the run's chosen settings."""
        settings = self.chosen(run)[0]
        stage = getattr(self.split(run.protocol, repeat), part)
        key = [*self._key_of(work, run), settings, repeat, part, arguments]
        return cached(key, partial(work, self.build(run, settings, repeat), stage, *arguments))

    def _key_of(self, work: Callable[..., Any], run: Run) -> list[Any]:
        scorer = MODELS[run.model].scorer
        return [*self._key, fingerprint(work), scorer.__name__, fingerprint(scorer), run.protocol, run.recipe]

    def _tune(self, run: Run) -> Tuned:
        published = run.recipe == "as-published"
        epochs = self.limits.probe_epochs if published else self.limits.tuned_epochs
        suggest, role = MODELS[run.model].scorer.suggest, ROLES[run.model]
        fixed: list[Settings] = [{}]
        if published:
            fixed, suggest = _as_settings(GRID[: self.budget.trials]), None
        elif role == "ablation":
            # An ablation keeps the full model's settings, and picks only its own epochs and threshold.
            fixed, suggest = [self.tuned(run._replace(model="cprfa")).settings], None
        elif role in ("paper", "baseline"):
            fixed = [self.tuned(Run("paper", "as-published", run.model)).settings]

        def attempt(settings: Settings) -> Iterator[dict[str, float]]:
            return jobs.validate(self.build(run, settings), self.split(run.protocol).validation, epochs, not published)

        seed, key = derive_seed(self.seed, "tuning"), self._key_of(jobs.validate, run)
        search = partial(tune, attempt, suggest=suggest, trials=self.budget.trials, epochs=epochs, seed=seed, key=key)
        tuned = search(fixed)
        if published and (tuned.trials["validation"] > 0).sum() < 2:
            return search(fixed + [point for point in _as_settings(CAUTIOUS[: len(fixed)]) if point not in fixed])
        return tuned


def _as_settings(points: list[tuple[float, float]]) -> list[Settings]:
    return [{"rate": rate, "deviation": deviation} for rate, deviation in points]
