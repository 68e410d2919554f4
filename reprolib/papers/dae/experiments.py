"""What is done with the autoencoders besides the comparison: two sweeps, and a look at their codes and lists."""

import numpy as np
import pandas as pd
import torch
from sklearn.manifold import TSNE
from sklearn.neighbors import NearestNeighbors

from reprolib.metrics.ranking import top
from reprolib.papers.dae.model import Dae
from reprolib.papers.dae.pretraining import ITEMS
from reprolib.study.study import Study
from reprolib.tasks.ratings.evaluation import candidate_scores
from reprolib.tasks.ratings.model import RatingModel
from reprolib.tasks.ratings.splits import Stage

NOISE_LEVELS = {
    "quick": (0.0, 0.5),
    "standard": (0.0, 0.1, 0.3, 0.5, 0.7),
    "full": (0.0, 0.1, 0.2, 0.3, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9),
}
MAPPED_ITEMS, NEAREST, LISTED = 1_000, 10, 8


def sweep_unrated(study: Study) -> None:
    """Tuned `dae` with a loss over all cells, which the paper's text also allows."""
    study.sweep("dae", {"unrated": [1.0]}, repeats=study.task.budget.side_repeats)


def sweep_noise(study: Study) -> None:
    study.sweep("dae", {"noise": NOISE_LEVELS[study.task.profile]}, repeats=study.task.budget.side_repeats)


def map_codes(model: Dae, stage: Stage) -> pd.DataFrame:
    """The most rated items' codes in two dimensions, and each one's nearest others among the codes themselves."""
    items = np.argsort(-stage.training.item_counts, kind="stable")[:MAPPED_ITEMS]
    with torch.no_grad():
        codes = model.codes(model.inputs)[ITEMS][items].cpu().numpy()
    if len(items) <= NEAREST:
        return pd.DataFrame({"item": []})
    x, y = TSNE(perplexity=min(30, len(items) // 3), max_iter=500, random_state=model.seed).fit_transform(codes).T
    nearest = NearestNeighbors(n_neighbors=NEAREST).fit(codes).kneighbors(return_distance=False)
    return pd.DataFrame({"item": items, "x": x, "y": y, "nearest": list(items[nearest])})


def top_items(model: RatingModel, stage: Stage, user: int) -> pd.DataFrame:
    """The head of one user's list."""
    scores = candidate_scores(model.rank, stage.training, np.array([user]))[0]
    return pd.DataFrame({"item": top(scores, LISTED)})
