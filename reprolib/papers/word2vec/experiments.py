"""What is done with Word2Vec besides the comparison: the paper's two sweeps, and how long it needs to train."""

from collections.abc import Mapping
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from reprolib.metrics.units import mean_of_units
from reprolib.study.claims import CONDITIONS
from reprolib.study.engine import Fit, Subject
from reprolib.study.jobs import Measure
from reprolib.study.study import Study
from reprolib.tasks.sessions.evaluation import evaluate_f1

# The paper's two sweeps, and the points of them that its claims name.
WINDOWS, NAMED_WINDOWS, SWEEP_DIMENSIONS = (2, 4, 6, 8, 10), (2, 6, 10), 100
DIMENSIONS, NAMED_DIMENSIONS, SWEEP_WINDOW = tuple(range(50, 301, 25)), (50, 100, 150, 300), 6
BEST_SIZE = "dimensions=best"
EPOCHS = (5, 10, 20, 40)
# The paper gives neither. The high rate suits a large catalogue, and ruins the vectors of a small one.
STARTS: dict[str, dict[str, Any]] = {
    "rate 0.2, 2 negatives": {},
    "gensim's rate 0.025, 5 negatives": {"learning_rate": 0.025, "negatives": 5},
}


def sweeps(study: Study) -> None:
    """F1 of `word2vec` with the window and size of each point, and its other settings as chosen."""
    engine, budget = study.engine, study.task.budget
    for subject in filter(None, (study.tested("word2vec", *condition) for condition in CONDITIONS)):
        is_whole = study.task.profile == "full" or subject[:2] == ("paper", "tuned")
        windows, sizes = (WINDOWS, DIMENSIONS) if is_whole else (NAMED_WINDOWS, NAMED_DIMENSIONS)
        points = {f"dimensions={size}": {"window": SWEEP_WINDOW, "dimensions": size} for size in sizes}
        # The largest size is left out of the choice, because the best is compared with it.
        tried = _on_validation(study, subject, dict(list(points.items())[:-1]))
        points[BEST_SIZE] = best = points[max(tried, key=tried.__getitem__)]
        engine.settings[subject.label]["best_dimensions_of_sweep"] = best["dimensions"]
        points |= {f"window={width}": {"window": width, "dimensions": SWEEP_DIMENSIONS} for width in windows}
        plan = {}
        for setting, point in points.items():
            decides = point == best or (point["window"] in NAMED_WINDOWS and point["dimensions"] in NAMED_DIMENSIONS)
            repeats = budget.repeats if decides else budget.side_repeats
            plan[subject._replace(setting=setting)] = _fits(study, subject, changes=point, repeats=repeats)
        engine.record(engine.execute(plan, "sweeps"))


def convergence(study: Study) -> pd.DataFrame:
    """F1 on validation sessions by the length of training. Each point is a run of its own."""
    rows = []
    if subject := study.tested("word2vec", "paper", "as-published"):
        usual = subject.entry.model.Config().model_dump(include={"learning_rate", "negatives"})
        points = {f"{name};{n}": usual | start | {"epochs": n} for name, start in STARTS.items() for n in EPOCHS}
        rows = [(*point.split(";"), f1) for point, f1 in _on_validation(study, subject, points).items()]
    return pd.DataFrame(rows, columns=["settings", "epochs", "f1@5"]).astype({"epochs": int})


def preprocessing(study: Study) -> pd.DataFrame:
    """What is left after each of the paper's steps."""
    steps = study.task.steps
    plays = np.array([len(left.track) for left in steps.values()])
    removed = -np.diff(plays, prepend=len(study.task.dataset.content.plays))
    sessions = [len(left) for left in steps.values()]
    return pd.DataFrame({"step": list(steps), "plays_removed": removed, "plays": plays, "sessions": sessions})


def _fits(study: Study, subject: Subject, **options: Any) -> list[Fit]:
    return study.engine.fits(subject, Measure(partial(evaluate_f1, **study.engine.choice(subject).picks)), **options)


def _on_validation(study: Study, subject: Subject, points: Mapping[str, Mapping[str, Any]]) -> dict[str, float]:
    fits = partial(_fits, study, subject, part="validation", repeats=1)
    done = study.engine.execute(
        {subject._replace(setting=name): fits(changes=one) for name, one in points.items()}, "choosing"
    )
    return {one.setting: mean_of_units(fit.table) for one, (fit,) in done.items()}
