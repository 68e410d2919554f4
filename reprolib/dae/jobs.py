"""The pieces of work that get cached. Each trains one model once."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from reprolib.dae.base import Model
from reprolib.dae.protocol import ColdSplit, Stage, recall_units, returning, rmse_units

ITERATIONS = (10, 20, 30, 40, 50)  # at which the paper measures
CHECK_EVERY = 5
BY_RATING = "ranked-by=rating"


def validate(model: Model, stage: Stage, task: str) -> Iterator[dict[str, float]]:
    """The figure to tune for, every few iterations and after the last: minus the RMSE, or recall@50."""
    counted = stage._replace(held_out=returning(stage)[0])

    def row(iterations: int, loss: float) -> dict[str, float]:
        units = _errors(model, counted) if task == "rating" else recall_units(model.rank, counted)
        units = units[units["metric"].isin(["rmse", "recall@50"])]
        figure = np.average(units["value"], weights=units["weight"])
        return {"iterations": iterations, "loss": loss, "validation": -figure if task == "rating" else figure}

    for iteration, loss in enumerate(model.train(stage.training, ITERATIONS[-1]), 1):
        if iteration % CHECK_EVERY == 0:
            yield row(iteration, loss)
    if iteration % CHECK_EVERY:
        yield row(iteration, loss)


def measure_errors(model: Model, stage: Stage, iterations: int) -> pd.DataFrame:
    """Test RMSE at the end and at each of the paper's marks. Past ``iterations`` the model stays as it is."""
    (counted, new), training = returning(stage), model.train(stage.training, iterations)
    tables, done = [], 0
    for mark in ITERATIONS:
        steps = sum(1 for _ in zip(range(mark - done), training, strict=False))
        if steps:
            latest, done = _errors(model, Stage(stage.training, counted)), done + steps
        if model.is_iterative:
            tables.append(latest.assign(setting=f"iterations={mark}"))
    tables.append(latest)
    if len(new):
        tables.append(_errors(model, Stage(stage.training, new)).assign(slice="new-user"))
    for name, ratings in (("", counted), ("training", stage.training)):
        if restored := model.reconstruct(ratings.user, ratings.item):
            both = Stage(stage.training, ratings[np.tile(np.arange(len(ratings)), len(restored))])
            tables.append(rmse_units(np.concatenate(restored), both).assign(metric="reconstruction-rmse", slice=name))
    return _joined(tables)


def measure_rating(model: Model, stage: Stage, iterations: int) -> pd.DataFrame:
    """The errors, and the recall of simply listing the highest predicted ratings."""
    errors = measure_errors(model, stage, iterations)
    recalls = recall_units(model.fill, stage._replace(held_out=returning(stage)[0]))
    return _joined([errors, recalls.assign(setting=BY_RATING)])


def measure_ranking(model: Model, stage: Stage, iterations: int) -> pd.DataFrame:
    model.fit(stage.training, iterations)
    counted, new = (recall_units(model.rank, stage._replace(held_out=part)) for part in returning(stage))
    return _joined([counted, new.assign(slice="new-user")])


def measure_cold(model: Model, cold: ColdSplit, iterations: int, task: str) -> pd.DataFrame:
    """Train without the newcomers, then reveal more and more of their ratings. New items' units follow the users'."""
    model.fit(cold.training, iterations)
    tables = []
    for count, known in cold.revealed.items():
        model.reveal(known)
        labels = {"setting": f"revealed={count}", "slice": "new-user"}
        if task == "ranking":
            tables.append(recall_units(model.rank, Stage(cold.rated, cold.new_users)).assign(**labels))
        else:
            tables.append(_errors(model, Stage(known, cold.new_users)).assign(**labels))
            by_item = _errors(model, Stage(known, cold.new_items), known.shape[0] + cold.new_items.item)
            tables.append(by_item.assign(**labels | {"slice": "new-item"}))
    return _joined(tables)


def _errors(model: Model, stage: Stage, unit: np.ndarray | None = None) -> pd.DataFrame:
    return rmse_units(model.score(stage.held_out.user, stage.held_out.item), stage, unit)


def _joined(tables: list[pd.DataFrame]) -> pd.DataFrame:
    labels = ["setting", "slice", "metric"]
    rows = pd.concat([table for table in tables if len(table)], ignore_index=True)
    described = rows.reindex(columns=labels).astype(object).fillna("").astype("category")
    return described.join(rows[["unit", "value", "weight"]].astype({"unit": np.int32, "weight": np.int32}))
