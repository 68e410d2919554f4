"""One Optuna budget for every model."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import optuna
import pandas as pd

from reprolib.study.cache import cached
from reprolib.study.fingerprint import fingerprint

Settings = dict[str, Any]
# Yields a row after each epoch, or just one: its `validation` figure, higher being better, and anything else.
Attempt = Callable[[Settings], Iterator[dict[str, float]]]

PATIENCE = 4


@dataclass(frozen=True)
class Tuned:
    settings: Settings
    curve: pd.DataFrame  # the best trial's rows, with their `epoch`
    trials: pd.DataFrame  # every trial's settings and best figure
    seconds: float

    @property
    def best(self) -> pd.Series:
        return self.curve.loc[self.curve["validation"].idxmax()]


def tune(
    attempt: Attempt,
    fixed: Sequence[Settings],
    suggest: Callable[[optuna.Trial], Settings] | None,
    *,
    trials: int,
    epochs: int,
    seed: int,
    key: Any,
) -> Tuned:
    """Try the ``fixed`` settings, then suggested ones up to ``trials`` in all, and keep the best on validation data.

    Any trial ends once it has not improved for four epochs, and a suggested one also when it is not in the best third
    of them at a checkpoint. Each is cached under ``key``, and replayed to the sampler and pruner when a run resumes.
    """
    study = _new_study(epochs, seed)
    log: list[dict[str, Any]] = []
    curves, seconds = [], 0.0
    for number in range(trials if suggest else len(fixed)):
        trial = study.ask()
        # Fixed settings may use another optimiser, whose early epochs say nothing of the others'.
        settings, prunable = (suggest(trial), trial) if suggest and number >= len(fixed) else (fixed[number], None)
        # Pruning depends on the earlier trials, so they are part of the key.
        trial_key = [key, fingerprint(_new_study), fingerprint(_run), epochs, log, settings]
        curve, spent = cached(trial_key, partial(_run, partial(attempt, settings), prunable))
        if prunable and not study.trials[number].intermediate_values:
            _run(partial(iter, curve.to_dict("records")), prunable)
        best = float(curve["validation"].max())
        study.tell(trial, best)
        log.append({"trial": number, "settings": settings, "epochs": len(curve), "validation": best})
        curves.append(curve)
        seconds += spent
    table = pd.DataFrame(log)
    winner = int(table["validation"].idxmax())
    return Tuned(log[winner]["settings"], curves[winner], table, seconds)


def _new_study(epochs: int, seed: int) -> optuna.Study:
    optuna.logging.set_verbosity(optuna.logging.ERROR)
    return optuna.create_study(
        study_name="tuning",
        direction="maximize",
        sampler=optuna.samplers.TPESampler(n_startup_trials=5, seed=seed),
        pruner=optuna.pruners.SuccessiveHalvingPruner(min_resource=max(3, epochs // 8), reduction_factor=3),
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
