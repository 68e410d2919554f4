"""What is measured of a model, on validation links and on test links."""

from collections.abc import Callable, Mapping

import numpy as np
import pandas as pd
from scipy import stats

from reprolib.metrics import binary, ranking
from reprolib.metrics.units import by_unit, mean_of_units
from reprolib.nn.sparse import blocks
from reprolib.seeds import generator
from reprolib.tasks.links.graph import Graph
from reprolib.tasks.links.model import LinkModel
from reprolib.tasks.links.products import Products
from reprolib.tasks.links.splits import Stage

Score = Callable[[np.ndarray, np.ndarray], np.ndarray]


def validate(
    model: LinkModel, stage: Stage, epoch: int, loss: float, threshold: float | None = None, queries: int = 50
) -> dict[str, float]:
    """Accuracy at the given or the best threshold, AUC where negatives are matched, or on orders the lists' precision.

    A diverged epoch scores 0.
    """
    query, candidate, label = stage.pairs
    scores = model.score(query, candidate)
    threshold = binary.best_threshold(label, scores) if threshold is None else threshold
    values = binary.auc(label, scores) if stage.training.matched else binary.accuracy(label, scores, threshold)
    figure = values.mean()
    if stage.orders is not None and not np.isinf(loss):
        units = _order_units(model.score, stage, queries, 0)
        figure = mean_of_units(units[units["metric"] == "precision@10"])
    return {"loss": loss, "validation": 0.0 if np.isinf(loss) else figure, "threshold": threshold}


def evaluate(model: LinkModel, stage: Stage, threshold: float, queries: int, seed: int) -> pd.DataFrame:
    """Every metric for each query product. Under matched negatives, ``queries`` of them rank the whole catalogue."""
    (query, candidate, label), products = stage.pairs, model.side
    scores = model.score(query, candidate)
    slices = {"": np.ones(len(label), dtype=bool), "cross-category": products.cross_category(query, candidate)}
    if products.rated is not None:
        slices["rated"] = products.rated[candidate]
    tables = [by_query({"acc": binary.accuracy(label, scores, threshold)}, query)]
    for name, rows in slices.items():
        if label[rows].any() and not label[rows].all():
            tables.append(by_query({"auc": binary.auc(label[rows], scores[rows])}, query[rows], slice=name))
    if stage.orders is not None:
        tables, ranks = [*tables, _order_units(model.score, stage, queries, seed)], {}
    elif stage.training.matched:
        ranks = _rank_catalogue(model.score, stage, products, queries, seed)
    else:
        ranks = {"": ranking.ranks_in_lists(query, label, scores)}
    tables += [by_query(_top_k(found), np.unique(found.query), slice=name) for name, found in ranks.items()]
    return pd.concat(tables, ignore_index=True).astype(dict.fromkeys(("setting", "slice", "metric"), "category"))


def evaluate_ndcg(model: LinkModel, stage: Stage, queries: int, seed: int) -> pd.DataFrame:
    found = _rank_catalogue(model.score, stage, model.side, queries, seed)[""]
    return by_query({"ndcg@10": ranking.ndcg(found, 10)}, np.unique(found.query))


def by_query(figures: Mapping[str, np.ndarray], query: np.ndarray, **labels: str) -> pd.DataFrame:
    """Each query's mean values, in single precision because a large catalogue has millions."""
    return by_unit(figures, query, **labels).astype({"unit": "int32", "value": "float32", "weight": "int32"})


def score_catalogue(score: Score, query: int, training: Graph) -> tuple[np.ndarray, np.ndarray]:
    """Every product's score, and whether it may be listed: not the query, nor its training links unless pairs recur."""
    everything = np.arange(len(training.known))
    queries = np.full(len(everything), query)
    ruled_out = training.rules_out(queries, everything) if training.baskets is None else everything == query
    return score(queries, everything), ~ruled_out


def _order_units(score: Score, stage: Stage, queries: int, seed: int) -> pd.DataFrame:
    """Precision and recall of each product's list against the other products of its held-out orders.

    Past ``queries`` products, lines are drawn at random, so that each product counts by how often it is bought.
    """
    orders = stage.orders
    assert orders is not None
    lines, everything = orders.sales, np.arange(len(orders.sales))
    if np.count_nonzero(lines) > queries:
        lines = generator(seed, "queries").multinomial(queries, lines / lines.sum())
    asked, tables = np.flatnonzero(lines), []
    for block in blocks(asked, 8 * len(everything)):
        scores = score(np.repeat(block, len(everything)), np.tile(everything, len(block))).reshape(len(block), -1)
        scores[np.arange(len(block)), block] = -np.inf
        last, first = (stats.rankdata(-binary.checked(scores), end, axis=1) for end in ("max", "min"))
        listed = {k: np.clip((k + 1 - first) / (last + 1 - first), 0, 1) for k in (5, 10)}  # ties share their places
        partners = orders.together(block) / orders.sales[block, None]
        hits, units = {k: (listed[k] * partners).sum(axis=1) for k in listed}, {"unit": block, "weight": lines[block]}
        tables += [pd.DataFrame({"metric": f"precision@{k}", "value": hits[k] / k, **units}) for k in hits]
        pairs = partners.sum(axis=1)
        tables.append(
            pd.DataFrame(
                {"metric": "recall@10", "value": hits[10] / pairs, "unit": block, "weight": lines[block] * pairs}
            )
        )
    return pd.concat(tables, ignore_index=True).assign(slice="", setting="")


def _top_k(ranks: ranking.Ranks) -> dict[str, np.ndarray]:
    precisions = {f"precision@{k}": ranking.precision(ranks, k) for k in (5, 10)}
    return precisions | {"recall@10": ranking.recall(ranks, 10), "ndcg@10": ranking.ndcg(ranks, 10)}


def _rank_catalogue(
    score: Score, stage: Stage, products: Products, queries: int, seed: int
) -> dict[str, ranking.Ranks]:
    (sources, targets), known = stage.held_out.T, stage.training.known
    found: dict[str, list[ranking.Ranks]] = {"": [], "cross-category": []}
    for query in generator(seed, "queries").permutation(np.unique(sources))[:queries]:
        scores, allowed = score_catalogue(score, query, stage.training)
        if not known.all() and known[query]:  # every held-out link has a new product, so old pairs would be a shortcut
            allowed &= ~known
        relevant = targets[sources == query]
        across = products.cross_category(query, np.arange(len(scores)))
        for name, mask in (("", allowed), ("cross-category", allowed & across)):
            if mask[relevant].any():
                found[name].append(ranking.ranks_in_catalogue(query, relevant[mask[relevant]], scores, mask))
    return {name: ranking.Ranks(*map(np.concatenate, zip(*rows, strict=True))) for name, rows in found.items() if rows}
