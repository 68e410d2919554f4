"""Looking inside a fitted model: its attention weights and its recommendations."""

import numpy as np
import pandas as pd

from reprolib.cprfa.jobs import Model
from reprolib.cprfa.model import Cprfa
from reprolib.cprfa.protocol import Stage, score_catalogue
from reprolib.seeds import generator

SHOWN_PAIRS = 40
SHOWN_QUERIES = 3
SHOWN_RANKS = 5


def inspect_model(model: Model, stage: Stage, epochs: int, seed: int) -> pd.DataFrame:
    """Refit once for both views. Rows with a ``rank`` are recommendations; those with a ``modality`` are weights."""
    model.fit(stage.training, epochs)
    views = [_recommendations(model, stage, seed)]
    if isinstance(model, Cprfa):
        views.append(_attention(model, stage, seed))
    return pd.concat(views, ignore_index=True)


def _recommendations(model: Model, stage: Stage, seed: int) -> pd.DataFrame:
    """The top of the whole catalogue for a few queries, drawn at random and never picked by eye."""
    sources, targets = stage.held_out.T
    rows = []
    for query in pd.unique(generator(seed, "examples").permutation(sources))[:SHOWN_QUERIES]:
        scores, allowed = score_catalogue(model.score, query, stage.training)
        best = np.flatnonzero(allowed)[np.argsort(-scores[allowed], kind="stable")[:SHOWN_RANKS]]
        for rank, item in enumerate(best, 1):
            rows.append({"query": query, "rank": rank, "item": item, "hit": float(item in targets[sources == query])})
    return pd.DataFrame(rows)


def _attention(model: Cprfa, stage: Stage, seed: int) -> pd.DataFrame:
    """α times d for some held-out links, so that 1 is an equal share."""
    query, candidate = generator(seed, "attention").permutation(stage.held_out)[:SHOWN_PAIRS].T
    tables = []
    for modality, alpha in model.attention(query, candidate).items():
        pair, coordinate = np.indices(alpha.shape).reshape(2, -1)
        weights = alpha.ravel() * alpha.shape[1]
        tables.append(pd.DataFrame({"modality": modality, "pair": pair, "coordinate": coordinate, "weight": weights}))
    return pd.concat(tables)
