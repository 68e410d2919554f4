"""Looking inside fitted models. Like the jobs, each of these trains one model once."""

import numpy as np
import pandas as pd
import torch
from sklearn.manifold import TSNE
from sklearn.neighbors import NearestNeighbors

from reprolib.dae.base import Model
from reprolib.dae.method import Dae
from reprolib.dae.protocol import Stage, candidate_scores
from reprolib.dae.reader import ITEMS

MAPPED_ITEMS = 1_000
NEAREST = 10
LISTED = 8


def map_codes(model: Dae, stage: Stage, iterations: int) -> pd.DataFrame:
    """The most rated items' codes in two dimensions, and each one's nearest others among the codes themselves."""
    model.fit(stage.training, iterations)
    items = np.argsort(-stage.training.item_counts, kind="stable")[:MAPPED_ITEMS]
    with torch.no_grad():
        codes = model.codes(model.inputs)[ITEMS][items].cpu().numpy()
    if len(items) <= NEAREST:
        return pd.DataFrame({"item": []})
    x, y = TSNE(perplexity=min(30, len(items) // 3), max_iter=500, random_state=model.seed).fit_transform(codes).T
    nearest = NearestNeighbors(n_neighbors=NEAREST).fit(codes).kneighbors(return_distance=False)
    return pd.DataFrame({"item": items, "x": x, "y": y, "nearest": list(items[nearest])})


def top_items(model: Model, stage: Stage, iterations: int, user: int) -> pd.DataFrame:
    scores = candidate_scores(model.fit(stage.training, iterations).rank, stage.training, np.array([user]))[0]
    best = np.argsort(-scores, kind="stable")[:LISTED]
    return pd.DataFrame({"item": best[np.isfinite(scores[best])]})
