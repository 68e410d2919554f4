"""What is done with Word2Vec besides the comparison: the paper's two sweeps, and how long it needs to train."""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

import numpy as np
import pandas as pd

from reprolib.study.claims import CONDITIONS
from reprolib.study.engine import Fit, Subject
from reprolib.study.intervals import mean_of_blocks
from reprolib.study.jobs import Measure
from reprolib.study.study import Study
from reprolib.tasks.sessions.evaluation import evaluate_f1

# The paper's two sweeps, and the points of them that its claims name.
WINDOWS, NAMED_WINDOWS, SWEEP_DIMENSIONS = (2, 4, 6, 8, 10), (2, 6, 10), 100
DIMENSIONS, NAMED_DIMENSIONS, SWEEP_WINDOW = tuple(range(50, 301, 25)), (50, 100, 150, 200, 300), 6
BEST_SIZE = "dimensions=best"
EPOCHS = (5, 10, 20, 40)
# The paper gives neither. The high rate suits a large catalogue, and ruins the vectors of a small one.
STARTS: dict[str, dict[str, Any]] = {
    "rate 0.2, 2 negatives": {},
    "gensim's rate 0.025, 5 negatives": {"learning_rate": 0.025, "negatives": 5},
}


def sweeps(study: Study) -> None:
    """F1 of `word2vec` with the window and size of each point, and its other settings as chosen."""
    engine, side_repeats = study.engine, study.task.budget.side_repeats
    for subject in filter(None, (study.tested("word2vec", *condition) for condition in CONDITIONS)):
        is_whole = study.task.profile == "full" or subject[:2] == ("paper", "tuned")
        windows, sizes = (WINDOWS, DIMENSIONS) if is_whole else (NAMED_WINDOWS, NAMED_DIMENSIONS)
        by_size = {f"dimensions={size}": {"window": SWEEP_WINDOW, "dimensions": size} for size in sizes}
        by_window = {f"window={width}": {"window": width, "dimensions": SWEEP_DIMENSIONS} for width in windows}
        # The largest size is left out of the choice, because the best is compared with it.
        candidates = {name: by_size[name] for name in (f"dimensions={size}" for size in NAMED_DIMENSIONS[:-1])}
        repeats, fits, best = engine.repeats(subject), [], {}
        if study.extras.include(subject.run._replace(setting=BEST_SIZE)):
            for one, tried in zip(repeats, _on_validation(study, repeats, candidates), strict=True):
                best[one.repeat] = {BEST_SIZE: candidates[max(tried, key=tried.__getitem__)]}
        for one in repeats:
            for setting, point in (by_size | best.get(one.repeat, {}) | by_window).items():
                decides = point["window"] in NAMED_WINDOWS and point["dimensions"] in NAMED_DIMENSIONS
                is_wanted = study.extras.include(subject.run._replace(setting=setting))
                if is_wanted and (decides or one.repeat < side_repeats):
                    fits.append(_fit(study, one, point).labelled(setting))
        engine.measure(fits, "sweeps")


def convergence(study: Study) -> pd.DataFrame:
    """F1 on validation sessions by the length of training. Each point is a run of its own."""
    rows = []
    if subject := study.tested("word2vec", "paper", "as-published"):
        usual = subject.entry.model.Config().model_dump(include={"learning_rate", "negatives"})
        points = {f"{name};{n}": usual | start | {"epochs": n} for name, start in STARTS.items() for n in EPOCHS}
        rows = [(*point.split(";"), f1) for point, f1 in _on_validation(study, [subject], points)[0].items()]
    return pd.DataFrame(rows, columns=["settings", "epochs", "f1@5"]).astype({"epochs": int})


def preprocessing(study: Study) -> pd.DataFrame:
    """What is left after each of the paper's steps."""
    steps = study.task.steps
    plays = np.array([len(left.track) for left in steps.values()])
    removed = -np.diff(plays, prepend=len(study.task.dataset.content.plays))
    sessions = [len(left) for left in steps.values()]
    return pd.DataFrame({"step": list(steps), "plays_removed": removed, "plays": plays, "sessions": sessions})


def _fit(study: Study, subject: Subject, changes: Mapping[str, Any], part: str = "test") -> Fit:
    """gensim's epochs are a setting, so a point has no epoch to stop at, and needs no search."""
    measure = Measure(partial(evaluate_f1, **study.engine.choice(subject).picks))
    return study.engine.fit(subject, measure, part=part, changes=changes)


def _on_validation(
    study: Study, subjects: Sequence[Subject], points: Mapping[str, Mapping[str, Any]]
) -> list[dict[str, float]]:
    """For each subject, the F1 of each point on its validation sessions."""
    fits = [_fit(study, one, point, "validation").labelled(name) for one in subjects for name, point in points.items()]
    figures = [mean_of_blocks(*work.figures.values()) for work in study.engine.execute(fits, "choosing")]
    return [dict(zip(points, row, strict=True)) for row in np.reshape(figures, (len(subjects), -1))]
