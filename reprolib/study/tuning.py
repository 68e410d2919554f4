"""One Optuna budget for every model."""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

import optuna
import pandas as pd

from reprolib.study.cache import cached
from reprolib.study.fingerprint import fingerprint

Settings = dict[str, Any]
# Yields a row after each epoch, or just one: its `validation` figure, higher being better, and anything else.
Attempt = Callable[[Settings], Iterator[dict[str, float]]]

PATIENCE = 4


class Search(NamedTuple):
    fixed: Sequence[Mapping[str, Any]]  # tried first
    suggest: Callable[[Any], Settings] | None  # for the other trials
    trials: int  # in all, if there is something to suggest
    seed: int
    pinned: Mapping[str, Any] = {}  # settings that every trial has
    fallback: Sequence[Mapping[str, Any]] = ()  # tried as well, if fewer than two fixed settings score above 0
    defaults: Mapping[str, Any] = {}  # the model's, for what a fixed trial does not name
    is_small: bool = False  # whether whole numbers, which are mostly sizes, come from the lower half of their ranges


class PinnedTrial:
    """An Optuna trial that answers with the pinned value where there is one, so that the search covers the rest."""

    def __init__(self, trial: optuna.Trial, search: Search) -> None:
        self.trial, self.pinned, self.is_small = trial, search.pinned, search.is_small

    def suggest_int(self, name: str, low: int, high: int, *, step: int = 1, log: bool = False) -> int:
        if self.is_small:
            middle = math.sqrt(low * high) if log else (low + high) / 2
            high = low + step * math.ceil((middle - low) / step)
        return self.__getattr__("suggest_int")(name, low, high, step=step, log=log)

    def __getattr__(self, attribute: str) -> Any:
        def suggest(name: str, *bounds: Any, **options: Any) -> Any:
            return self.pinned[name] if name in self.pinned else own(name, *bounds, **options)

        own = getattr(self.trial, attribute)
        return suggest if attribute.startswith("suggest_") else own


@dataclass(frozen=True)
class Tuned:
    settings: Settings
    curve: pd.DataFrame  # the best trial's rows, with their `epoch`
    trials: pd.DataFrame  # every trial's settings and best figure
    seconds: float

    @property
    def best(self) -> pd.Series:
        return self.curve.loc[self.curve["validation"].idxmax()]


def tune(attempt: Attempt, search: Search, epochs: int, key: Any) -> Tuned:
    """Try the search's fixed settings, then suggested ones, and keep the best on validation data.

    Any trial ends once it has not improved for four epochs, and a suggested one also when it is not in the best third
    of them at a checkpoint. Each is cached under ``key``, and replayed to the sampler and pruner when a run resumes.
    """
    study, code = _new_study(epochs, search.seed), fingerprint((_new_study, _run))
    fixed = [{**settings, **search.pinned} for settings in search.fixed]
    fixed = [settings for number, settings in enumerate(fixed) if settings not in fixed[:number]]
    log: list[dict[str, Any]] = []
    curves, seconds = [], 0.0
    for number in range(search.trials if search.suggest else len(fixed)):
        if search.suggest and number >= len(fixed):
            trial = study.ask()
            settings, prunable = {**search.suggest(PinnedTrial(trial, search)), **search.pinned}, trial
            if not trial.params and any(settings == earlier["settings"] for earlier in log):  # all are pinned
                break
        else:  # it may use another optimiser, whose early epochs say nothing of the others'
            settings, prunable = fixed[number], None
            trial = _told(study, search, {**search.defaults, **settings})
        # Pruning depends on the earlier trials, so they are part of the key.
        trial_key = [key, code, epochs, log, settings]
        curve, spent = cached(trial_key, partial(_run, partial(attempt, settings), prunable))
        if prunable and not study.trials[number].intermediate_values:
            _run(partial(iter, curve.to_dict("records")), prunable)
        best = float(curve["validation"].max())
        study.tell(trial, best)
        log.append({"trial": number, "settings": settings, "epochs": len(curve), "validation": best})
        curves.append(curve)
        seconds += spent
    table = pd.DataFrame(log)
    if search.fallback and (table["validation"] > 0).sum() < 2:
        return tune(attempt, search._replace(fixed=[*search.fixed, *search.fallback], fallback=()), epochs, key)
    winner = int(table["validation"].idxmax())
    return Tuned(log[winner]["settings"], curves[winner], table, seconds)


def _told(study: optuna.Study, search: Search, settings: Mapping[str, Any]) -> optuna.Trial:
    """A trial that has those of the fixed settings that lie in the search's ranges, so the sampler learns from it."""
    probe, ranges = optuna.create_study(sampler=optuna.samplers.RandomSampler(0)).ask(), {}
    if search.suggest:
        search.suggest(PinnedTrial(probe, search))
    for name, span in probe.distributions.items():
        with suppress(KeyError, TypeError, ValueError):  # it has no such setting, or one outside the range
            optuna.trial.create_trial(params={name: settings[name]}, distributions={name: span}, value=0)
            ranges[name] = span
    study.enqueue_trial({name: settings[name] for name in ranges})
    return study.ask(ranges)


def _new_study(epochs: int, seed: int) -> optuna.Study:
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    return optuna.create_study(
        study_name="tuning",
        direction="maximize",
        sampler=optuna.samplers.TPESampler(n_startup_trials=5, seed=seed),
        pruner=optuna.pruners.SuccessiveHalvingPruner(min_resource=min(max(3, epochs // 8), 4), reduction_factor=3),
    )


def _run(rows: Callable[[], Iterator[dict[str, float]]], trial: optuna.Trial | None) -> pd.DataFrame:
    curve: list[dict[str, float]] = []
    for epoch, row in enumerate(rows(), 1):
        curve.append({**row, "epoch": epoch})
        if trial:
            trial.report(row["validation"], epoch)
        best = max(curve, key=lambda earlier: earlier["validation"])
        if epoch - best["epoch"] >= PATIENCE or (trial and trial.should_prune()):
            break
    return pd.DataFrame(curve)
