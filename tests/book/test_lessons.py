from types import SimpleNamespace

import pandas as pd
import pytest

from _ext import lessons
from _ext.overview import Task

# Errors in two repeats, so lower is better.
ERRORS = {
    ("paper", "as-published"): {"new": [1.0, 1.0], "a": [2.0, 2.0], "b": [3.0, 3.0]},
    ("paper", "tuned"): {"new": [1.0, 1.0], "a": [0.9, 1.3], "b": [0.5, 0.5], "count": [0.8, 0.8], "mean": [2.0, 2.0]},
    ("strict", "tuned"): {"new": [2.0, 2.0], "a": [1.0, 1.0], "b": [3.0, 3.0], "count": [3.0, 3.0], "mean": [2.1, 2.1]},
}


@pytest.fixture
def toy():
    rows = [
        (*under, model, repeat, value)
        for under, models in ERRORS.items()
        for model, values in models.items()
        for repeat, value in enumerate(values)
    ]
    metrics = pd.DataFrame(rows, columns=["protocol", "recipe", "model", "repeat", "value"])
    intervals = metrics.groupby(["protocol", "recipe", "model"], as_index=False).agg(mean=("value", "mean"))
    intervals = intervals.assign(repeat_error=0, repeat_freedom=1, unit_error=0.04, unit_freedom=1e9)
    tables = {"metrics": metrics, "intervals": intervals}
    tables = {name: rows.assign(dataset="toy", metric="rmse", setting="", slice="") for name, rows in tables.items()}
    run = SimpleNamespace(manifest={"evidence": "original", "parameters": {"profile": "standard"}})
    roles = {"new": "paper", "a": "baseline", "b": "baseline", "count": "ours", "mean": "ours"}
    tasks = [Task("rmse", ("count", "mean"))]
    return [SimpleNamespace(name="new", runs={"toy": run}, roles=roles, tasks=tasks, **tables)]


def test_pairs_that_change_order(toy):
    moved = lessons.movement(toy).set_index("change")["mean"].to_dict()
    assert moved == pytest.approx({"tuning": 2 / 3, "protocol": 1, "seed": 1 / 3})


def test_the_best_simple_model_leads_by_a_share_of_the_papers_error(toy):
    paper, strict = lessons.simple_leads(toy).itertuples()
    assert (paper.model, paper.standing, strict.model, strict.standing) == ("count", "ahead", "mean", "level")
    # z is 2.2414 at 97.5%, and the two errors add in quadrature.
    assert (paper.mean, paper.high - paper.mean, strict.mean) == pytest.approx((0.2, 0.12679, -0.05), abs=1e-4)
