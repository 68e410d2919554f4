"""Pure functions on arrays. Each returns a value for each row or query."""

import math

LOWER_IS_BETTER = frozenset({"rmse", "reconstruction-rmse", "logloss"})
NEVER_NEGATIVE = LOWER_IS_BETTER | {"popularity@50", "novelty@20"}
SHARES = (
    "acc",
    "auc",
    "gauc",
    "precision",
    "recall",
    "ndcg",
    "mrr",
    "hr",
    "f1",
    "coverage",
    "diversity",
    "same-artist",
    "shared-tags",
)
MEANINGS = {
    "rmse": "the typical error of a predicted rating, so lower is better",
    "auc": "how often an item that was taken up is ranked above one that was not",
    "precision": "the share of a list of {k} that was then bought or used",
    "recall": "the share of the wanted items that a list of {k} holds",
    "ndcg": "how near the top of a list of {k} the wanted items stand, from 0 to 1",
    "efficacy-measured": "the share of people who succeed with the item that the model picks for them",
    "mrr": "1 if the next item tops a list of {k}, a half if it is second, and so on, on average",
}


def in_words(metric: str) -> str:
    name, _, k = metric.partition("@")
    return MEANINGS.get(name, "the task's own measure").format(k=k)


def chance_of(metric: str) -> float:
    """What guessing scores. In a list from a whole catalogue that is next to nothing."""
    return 0.5 if metric.rpartition("-")[2] in ("acc", "auc", "gauc") else 0.0


def within_range(metric: str, low: float, high: float, is_difference: bool = False) -> tuple[float, float]:
    """The ends of an interval, cut to the values that the metric can take. Infinite ones mean that there is none."""
    name = metric.partition("@")[0]
    is_share = name in SHARES or name.endswith(("-auc", "-acc")) or name.startswith("efficacy-")
    if not math.isfinite(high - low) or not (is_share or (metric in NEVER_NEGATIVE and not is_difference)):
        return low, high
    least, most = -1.0 if is_difference else 0.0, 1.0 if is_share else math.inf
    return max(low, least), min(high, most)
