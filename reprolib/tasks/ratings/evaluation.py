"""What is measured of a model: the error of its ratings, and the recall of its lists."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np
import pandas as pd

from reprolib.metrics.errors import rmse
from reprolib.metrics.ranking import Ranks, precision, ranks_in_rows, recall, shortlist
from reprolib.metrics.units import mean_of_units
from reprolib.nn.sparse import blocks
from reprolib.tasks.ratings.data import Ratings
from reprolib.tasks.ratings.model import RatingModel
from reprolib.tasks.ratings.splits import ColdSplit, Stage, returning

ITERATIONS = (10, 20, 30, 40, 50)  # after which the test error is recorded
CUTOFFS = (50, 100, 150, 200, 250, 300)
SHORT_CUTOFFS = (1, 3, 5, 10, 20)
CHECKED_USERS = 200
BY_RATING = "ranked-by=rating"


def cutoff(n_items: int, usual: int) -> int:
    """The usual length of a list, or a shorter one where that would hold much of the catalogue."""
    return max(k for k in (*SHORT_CUTOFFS, usual) if k <= usual and k <= max(n_items / 3, 1))


def tuned_for(goal: str, data: Ratings) -> str:
    """The name of the metric."""
    if goal == "rating":
        return "rmse"
    return f"recall@{cutoff(data.shape[1], 50)}" if data.log is None else f"precision@{cutoff(data.shape[1], 10)}"


def validate(model: RatingModel, stage: Stage, epoch: int, loss: float) -> dict[str, float]:
    """Minus the RMSE, or the figure of its lists."""
    counted, is_rating = stage._replace(held_out=returning(stage)[0]), model.goal == "rating"
    units = _errors(model, counted) if is_rating else recall_units(model.rank, counted)
    units = units[units["metric"] == tuned_for(model.goal, stage.training)]
    figure = mean_of_units(units)
    return {"iterations": epoch, "loss": loss, "validation": -figure if is_rating else figure}


def on_training_rows(model: RatingModel, training: Ratings) -> float:
    """The validation figure for some users' own training ratings, which their lists may then hold."""
    users = np.flatnonzero(training.user_counts)
    sample = training[np.isin(training.user, users[:: len(users) // CHECKED_USERS + 1])]
    stage = Stage(replace(training, repeats=True), replace(sample, relevant_from=-np.inf))
    return validate(model, stage, 0, np.nan)["validation"]


def evaluate_ratings(model: RatingModel, stage: Stage) -> pd.DataFrame:
    """The error of its predictions, and that of its autoencoders if it has any."""
    counted, new = returning(stage)
    tables = [_errors(model, Stage(stage.training, counted))]
    if len(new):
        tables.append(_errors(model, Stage(stage.training, new)).assign(slice="new-user"))
    for name, ratings in (("", counted), ("training", stage.training)):
        if restored := model.reconstruct(ratings.user, ratings.item):
            both = Stage(stage.training, ratings[np.tile(np.arange(len(ratings)), len(restored))])
            tables.append(rmse_units(np.concatenate(restored), both).assign(metric="reconstruction-rmse", slice=name))
    return _joined(tables)


def evaluate_lists(model: RatingModel, stage: Stage) -> pd.DataFrame:
    counted, new = (recall_units(model.rank, stage._replace(held_out=part)) for part in returning(stage))
    return _joined([counted, new.assign(slice="new-user")])


def follow_ratings(model: RatingModel, stage: Stage, iterations: int, is_alone: bool) -> pd.DataFrame:
    """Train the model, with its test error at each mark; then its errors, and the recall of its highest ratings.

    Past ``iterations`` it stays as it is. The recall is also a headline figure if the model has no twin that ranks.
    """
    counted, training = stage._replace(held_out=returning(stage)[0]), model.train(stage.training, iterations)
    tables, done = [], 0
    for mark in ITERATIONS if model.has_epochs() else ():
        if steps := sum(1 for _ in zip(range(mark - done), training, strict=False)):
            latest, done = _errors(model, counted), done + steps
        tables.append(latest.assign(setting=f"iterations={mark}"))
    list(training)
    errors, recalls = evaluate_ratings(model, stage), recall_units(model.score_all, counted)
    tables += [errors, recalls.assign(setting=BY_RATING)]
    return _joined([*tables, recalls] if is_alone else tables)


def evaluate_cold(model: RatingModel, cold: ColdSplit) -> pd.DataFrame:
    """Reveal more and more of the newcomers' ratings to a model that had none. New items' units follow the users'."""
    tables = []
    for count, known in cold.revealed.items():
        model.fold_in(known)
        labels = {"setting": f"revealed={count}", "slice": "new-user"}
        if model.goal == "ranking":
            tables.append(recall_units(model.rank, Stage(cold.rated, cold.new_users)).assign(**labels))
        else:
            tables.append(_errors(model, Stage(known, cold.new_users)).assign(**labels))
            by_item = _errors(model, Stage(known, cold.new_items), known.shape[0] + cold.new_items.item)
            tables.append(by_item.assign(**labels | {"slice": "new-item"}))
    return _joined(tables)


def rmse_units(predicted: np.ndarray, stage: Stage, unit: np.ndarray | None = None) -> pd.DataFrame:
    """By user unless told otherwise. Predictions are clipped to the range of the training ratings."""
    training, held_out = stage
    clipped = predicted.clip(training.rating.min(), training.rating.max())
    units, values, weights = rmse(held_out.rating, clipped, held_out.user if unit is None else unit)
    return pd.DataFrame({"metric": "rmse", "unit": units, "value": values, "weight": weights})


def candidate_scores(rank: Callable[[np.ndarray], np.ndarray], training: Ratings, users: np.ndarray) -> np.ndarray:
    """Minus infinity for what a user has rated, unless they may buy it again, and for items that training never saw."""
    scores = np.array(rank(users), dtype=np.float32)
    if not training.repeats:
        scores[training.matrix()[users].nonzero()] = -np.inf
    scores[:, training.item_counts == 0] = -np.inf
    return scores


def recall_units(rank: Callable[[np.ndarray], np.ndarray], stage: Stage) -> pd.DataFrame:
    """Each user's recall over the whole catalogue, and the median number of ratings of the items in their top 50."""
    training, held_out = stage
    relevant = held_out[held_out.rating >= held_out.relevant_from]
    users, targets, ranks, popularity = np.flatnonzero(relevant.user_counts), relevant.matrix(), [], []
    for block in blocks(users, training.shape[1]):
        scores = candidate_scores(rank, training, block)
        best, items = shortlist(scores, CUTOFFS[-1])
        ranks.append(ranks_in_rows(block, targets[block], scores, best))
        listed = min(CUTOFFS[0], scores.shape[1])
        top = np.take_along_axis(items, best.argpartition(-listed)[:, -listed:], axis=1)
        popularity.append(np.median(training.item_counts[top], axis=1))
    if not ranks:
        return pd.DataFrame()
    found = Ranks(*map(np.concatenate, zip(*ranks, strict=True)))
    n_items = training.shape[1]
    values = {f"recall@{k}": recall(found, k) for k in sorted({cutoff(n_items, 50), *CUTOFFS}) if k < max(n_items, 2)}
    values["popularity@50"] = np.concatenate(popularity)
    if training.log is not None:
        values[tuned_for("ranking", training)] = precision(found, cutoff(n_items, 10))
    return pd.DataFrame({"unit": users, "weight": 1, **values}).melt(["unit", "weight"], var_name="metric")


def _errors(model: RatingModel, stage: Stage, unit: np.ndarray | None = None) -> pd.DataFrame:
    return rmse_units(model.score(stage.held_out.user, stage.held_out.item), stage, unit)


def _joined(tables: list[pd.DataFrame]) -> pd.DataFrame:
    labels = ["setting", "slice", "metric"]
    rows = pd.concat([table for table in tables if len(table)], ignore_index=True)
    described = rows.reindex(columns=labels).astype(object).fillna("").astype("category")
    return described.join(rows[["unit", "value", "weight"]].astype({"unit": np.int32, "weight": np.int32}))
