"""Estimate the plan's CPU hours from one measured repeat of each of its runs, on a sample and with seed 0.

Run with REPROLIB_DATA set as: python book/planning/cost.py [CHAPTER/NAME...]    (it replaces those rows)

The repeat is whole: every model, search, extra and test. Its seconds are then scaled to the planned data by timing its
dearest model on both sizes. No figure of it is kept.
"""

import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from reprolib import Study
from reprolib.papers.health.simulations import ALL_USERS
from reprolib.study.engine import Subject
from reprolib.study.plan import Listed, Plan
from reprolib.study.threads import one_thread

sys.path.append(str(Path(__file__).parents[2] / "benchmarks"))
from tables import replace_rows

PLAN = Path(__file__).parents[1] / "plan.yml"
# A run that is not named here is measured whole.
SAMPLES: dict[str, dict[str, int]] = {
    "health/nootroflix": {"max_users": 2_000},
    "health/oulad": {"max_users": 1_000},
    "health/vaccine-nudges": {"max_users": 2_500},
    "health/stroke-trial": {"max_users": 2_500},
    "health/ml-1m": {"max_users": 600},
    "health/simulated": {"max_users": 800},
    "cprfa/music": {"max_links": 3_500},
    "cprfa/clothing": {"max_links": 3_500},
    "cprfa/cell_phones": {"max_links": 3_000},
    "cprfa/mango": {"max_links": 2_500},
    "cprfa/ikea": {"max_links": 2_500},
    "dae/ml-1m": {"max_ratings": 60_000},
    "dae/ml-100k": {"max_ratings": 30_000},
    "word2vec/lastfm": {"max_plays": 60_000},
    "word2vec/radio-playlists": {"max_plays": 40_000},
}
TIMED_EPOCHS = 5


def measured(run: Listed) -> Iterator[dict[str, Any]]:
    """A row for each protocol."""
    with tempfile.TemporaryDirectory() as unused:
        given = run.parameters | {"jobs": 1, "results_dir": unused}
        sample = Study(run.chapter, **given | {"repeats": 1} | SAMPLES.get(run.names[1], {}))
        planned = Study(run.chapter, **given)
    sample.run()
    if hasattr(type(sample.task), "products"):
        planned.task.products = _like(sample.task.products, planned.task.used.items)
    for protocol in sample.protocols:
        once, repeated = Counter(), Counter()  # by model; and by whether the work is on the sample
        works = {work.key: (name.label, work) for name, work in sample.engine.ledger.used.items()}
        for label, work in (pair for pair in works.values() if pair[0].protocol == protocol):
            once[label.model] += work.seconds
            repeated[ALL_USERS not in label.setting] += work.seconds * planned.task.repeats(protocol, label.recipe)
        dearest = max((name for name in once if name in sample.lineup.roles and name != "recommended"), key=once.get)
        subject = Subject(sample.task.tuning_protocol(protocol), "tuned", sample.entry(dearest))
        settings = sample.engine.choice(subject).settings
        scale = _seconds(planned, subject, settings) / _seconds(sample, subject, settings)
        yield {
            "run": run.names[1],
            "protocol": protocol,
            "repeats": planned.task.repeats(protocol, "tuned"),
            "seconds on the sample": round(once.total()),
            "scale": round(scale, 2),
            "CPU hours": round((repeated[True] * scale + repeated[False]) / 3600, 2),
        }


def _like(products: Any, items: pd.DataFrame) -> Any:
    """The sample's features, repeated for a larger catalogue. Timing needs no encoder."""
    rows = np.arange(len(items)) % len(products)
    arrays = {name: getattr(products, name) for name in ("tokens", "quality", "rated")}
    arrays = {name: None if values is None else values[rows] for name, values in arrays.items()}
    return replace(products, items=items, features={name: x[rows] for name, x in products.features.items()}, **arrays)


def _seconds(study: Study, subject: Subject, settings: dict[str, Any]) -> float:
    side, stage = study.task.problem(subject.protocol, "validation")
    with one_thread():
        started, model = time.process_time(), subject.entry.model(side, **settings)
        list(islice(model.train(stage.training, TIMED_EPOCHS), TIMED_EPOCHS))
        study.task.validation(type(model))(model, stage, TIMED_EPOCHS, 0.0)
        return time.process_time() - started


def main(*names: str) -> None:
    runs = {run.names[1]: run for run in Plan.read(PLAN).runs}
    for name in names or runs:
        replace_rows("benchmarks/plan_cost.csv", pd.DataFrame(measured(runs[name])), ["run", "protocol"])


if __name__ == "__main__":
    main(*sys.argv[1:])
