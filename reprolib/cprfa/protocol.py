"""The three protocols: how links are split, and how a model is measured on them."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass

import numpy as np
import pandas as pd

from reprolib.cprfa.graph import Graph, Pairs, Unit
from reprolib.cprfa.products import Products
from reprolib.data.catalogue import Catalogue
from reprolib.errors import InputError
from reprolib.metrics import binary, ranking
from reprolib.seeds import derive_seed, generator

FOLDS = 5
VALIDATION_SHARE = 0.1
MIN_LINKS_IN_A_PART = 10
Score = Callable[[np.ndarray, np.ndarray], np.ndarray]


@dataclass(frozen=True)
class Stage:
    """Links to learn from, and held-out ones to be measured on."""

    training: Graph
    held_out: np.ndarray
    pairs: Pairs


@dataclass(frozen=True)
class Split:
    validation: Stage
    test: Stage  # trains on the training and validation links together


class Splits:
    """Of one catalogue, each made once."""

    def __init__(self, catalogue: Catalogue, seed: int) -> None:
        self.catalogue, self.seed = catalogue, seed
        self._made: dict[tuple[str, int], Split] = {}

    def __call__(self, protocol: str, repeat: int = 0) -> Split:
        if (protocol, repeat) not in self._made:
            self._made[protocol, repeat] = split(self.catalogue, protocol, repeat, self.seed)
        return self._made[protocol, repeat]


def split(catalogue: Catalogue, protocol: str, repeat: int, seed: int) -> Split:
    """A tenth of the units is validation data in every repeat and never tested; the rest forms five folds."""
    units: dict[str, Unit] = {"paper": "link", "strict": "pair" if catalogue.sets is None else "set", "cold": "product"}

    def position(ids: np.ndarray, *purpose: object) -> np.ndarray:
        # A hash, not a shuffle: where one unit goes does not depend on the others.
        salt = np.uint64(derive_seed(seed, protocol, *purpose)) << np.uint64(32)
        return pd.util.hash_array(ids.astype(np.uint64) ^ salt) / 2**64

    def is_validation(ids: np.ndarray) -> np.ndarray:
        return position(ids, "validation") < VALIDATION_SHARE

    def is_test(ids: np.ndarray) -> np.ndarray:
        return ~is_validation(ids) & (np.floor(FOLDS * position(ids, "fold", repeat // FOLDS)) == repeat % FOLDS)

    def stage(graph: Graph, chosen: Callable[[np.ndarray], np.ndarray], part: str) -> Stage:
        training, held_out = graph.hold_out(units[protocol], chosen)
        pairs = graph.with_negatives(held_out, training, generator(seed, protocol, repeat, part))
        if min(len(training.links), pairs.label.sum()) < MIN_LINKS_IN_A_PART:
            raise InputError(
                f"Too little data to split: under the {protocol} protocol, {len(catalogue.links)} links leave "
                f"{len(training.links)} to train on and {pairs.label.sum()} with a negative for {part}. "
                f"Each part needs {MIN_LINKS_IN_A_PART}."
            )
        return Stage(training, held_out, pairs)

    whole = Graph(catalogue.links, np.ones(len(catalogue.items), dtype=bool), protocol != "paper", catalogue.sets)
    test = stage(whole, is_test, "test")
    return Split(stage(test.training, is_validation, "validation"), test)


def measure(score: Score, threshold: float, stage: Stage, products: Products, queries: int, seed: int) -> pd.DataFrame:
    """Every metric for each query product. Under matched negatives, ``queries`` of them rank the whole catalogue."""
    query, candidate, label = stage.pairs
    scores = score(query, candidate)
    slices = {"": np.ones(len(label), dtype=bool), "cross-category": products.cross_category(query, candidate)}
    if products.rated is not None:
        slices["rated"] = products.rated[candidate]
    tables = [by_query("", "acc", query, binary.accuracy(label, scores, threshold))]
    for name, rows in slices.items():
        if label[rows].any() and not label[rows].all():
            tables.append(by_query(name, "auc", query[rows], binary.auc(label[rows], scores[rows])))
    if stage.training.matched:
        places = _rank_catalogue(score, stage, products, queries, seed)
    else:
        places = {"": ranking.places_in_lists(query, label, scores)}
    for name, found in places.items():
        tables += [by_query(name, metric, np.unique(found.query), values) for metric, values in _top_k(found)]
    return pd.concat(tables, ignore_index=True).astype({"slice": "category", "metric": "category"})


def by_query(slice_name: str, metric: str, query: np.ndarray, values: np.ndarray) -> pd.DataFrame:
    """Each query's mean value, weighted by its number of rows."""
    units, unit_of, rows = np.unique(query, return_inverse=True, return_counts=True)
    means = np.bincount(unit_of, weights=values) / rows
    table = pd.DataFrame({"slice": slice_name, "metric": metric, "unit": units, "value": means, "weight": rows})
    return table.astype({"unit": "int32", "value": "float32", "weight": "int32"})


def score_catalogue(score: Score, query: int, training: Graph) -> tuple[np.ndarray, np.ndarray]:
    """Every product's score, and whether it may be recommended: the query and its training links may not."""
    everything = np.arange(len(training.known))
    queries = np.full(len(everything), query)
    return score(queries, everything), ~training.rules_out(queries, everything)


def _top_k(places: ranking.Places) -> Iterator[tuple[str, np.ndarray]]:
    yield "precision@5", ranking.precision(places, 5)
    yield "precision@10", ranking.precision(places, 10)
    yield "recall@10", ranking.recall(places, 10)
    yield "ndcg@10", ranking.ndcg(places, 10)


def _rank_catalogue(
    score: Score, stage: Stage, products: Products, queries: int, seed: int
) -> dict[str, ranking.Places]:
    sources, targets = stage.held_out.T
    found: dict[str, list[ranking.Places]] = {"": [], "cross-category": []}
    for query in generator(seed, "queries").permutation(np.unique(sources))[:queries]:
        scores, allowed = score_catalogue(score, query, stage.training)
        relevant = targets[sources == query]
        across = products.cross_category(query, np.arange(len(scores)))
        for name, mask in (("", allowed), ("cross-category", allowed & across)):
            if mask[relevant].any():
                found[name].append(ranking.places_in_catalogue(query, relevant[mask[relevant]], scores, mask))
    return {name: ranking.Places(*map(np.concatenate, zip(*rows, strict=True))) for name, rows in found.items() if rows}
