"""The pieces of work that get cached. Each trains one model once."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from reprolib.cprfa.graph import Graph
from reprolib.cprfa.products import Products
from reprolib.cprfa.protocol import Stage, by_query, measure
from reprolib.metrics import binary
from reprolib.models.scorer import Scorer

Model = Scorer[Products, Graph]


def validate(model: Model, stage: Stage, epochs: int, pick_threshold: bool) -> Iterator[dict[str, float]]:
    """The figure to tune for after each epoch: the paper's accuracy, or AUC where negatives are matched.

    An epoch that diverged scores 0.
    """
    query, candidate, label = stage.pairs
    for loss in model.train(stage.training, epochs):
        scores = model.score(query, candidate)
        threshold = binary.best_threshold(label, scores) if pick_threshold else 0.0
        values = binary.auc(label, scores) if stage.training.matched else binary.accuracy(label, scores, threshold)
        yield {"loss": loss, "validation": 0.0 if np.isinf(loss) else values.mean(), "threshold": threshold}


def refit_and_test(model: Model, stage: Stage, epochs: int, threshold: float, queries: int, seed: int) -> pd.DataFrame:
    return measure(model.fit(stage.training, epochs).score, threshold, stage, model.side, queries, seed)


def follow_training(model: Model, stage: Stage, epochs: int, every: int) -> pd.DataFrame:
    """Each query's accuracy at P = 0.5 after the first epoch and then every few.

    A run that has diverged scores chance from then on: its frozen weights would look like convergence.
    """
    query, candidate, label = stage.pairs
    training, tables = model.train(stage.training, epochs), []
    for epoch in range(1, epochs + 1):
        diverged = np.isinf(next(training, np.inf))
        if epoch == 1 or epoch % every == 0:
            right = binary.accuracy(label, np.zeros(len(label)) if diverged else model.score(query, candidate))
            tables.append(by_query("", "validation-acc", query, right).assign(epoch=epoch))
    return pd.concat(tables, ignore_index=True)
