"""How a catalogue's links are split under the three protocols, and a shop's orders by date."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np
import pandas as pd

from reprolib.data.catalogue import Catalogue
from reprolib.data.periods import MOST_CUTS
from reprolib.errors import InputError
from reprolib.seeds import derive_seed, generator
from reprolib.tasks.links.baskets import Baskets
from reprolib.tasks.links.graph import Graph, Pairs, Unit

FOLDS = 5
VALIDATION_SHARE = 0.1
MIN_LINKS_IN_A_PART = 10
MIN_ORDERS_OF_MONTH = 100  # for one before the last to be tested too


@dataclass(frozen=True)
class Stage:
    """Links to learn from, and held-out ones to be measured on."""

    training: Graph
    held_out: np.ndarray
    pairs: Pairs
    orders: Baskets | None = None  # the held-out ones, which the held-out links come from


@dataclass(frozen=True)
class Split:
    validation: Stage
    test: Stage  # trains on the training and validation links together


def split(catalogue: Catalogue, protocol: str, repeat: int, seed: int) -> Split:
    """A repeat tests on one of five folds, and draws its own tenth of the other four as validation data."""
    units: dict[str, Unit] = {"paper": "link", "strict": "pair" if catalogue.sets is None else "set", "cold": "product"}

    def position(ids: np.ndarray, *purpose: object) -> np.ndarray:
        # A hash, not a shuffle: where one unit goes does not depend on the others.
        salt = np.uint64(derive_seed(seed, protocol, *purpose)) << np.uint64(32)
        return pd.util.hash_array(ids.astype(np.uint64) ^ salt) / 2**64

    def is_validation(ids: np.ndarray) -> np.ndarray:
        return position(ids, "validation", repeat) < VALIDATION_SHARE

    def is_test(ids: np.ndarray) -> np.ndarray:
        return np.floor(FOLDS * position(ids, "fold", repeat // FOLDS)) == repeat % FOLDS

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


def on_training_links(graph: Graph, count: int) -> Stage:
    """Some of the graph's own links with negatives, as if they were held out."""
    rng = generator(0, "training links")
    links = rng.permutation(graph.links)[:count]
    return Stage(graph, links, graph.with_negatives(links, graph, rng))


def graph_of(baskets: Baskets, max_links: int | None, seed: int) -> Graph:
    """Models that learn from links get a random sample of them, and the others every order."""
    links = baskets.links()
    kept = np.sort(generator(seed, "links").permutation(len(links))[:max_links])
    return Graph(links[kept], np.ones(baskets.orders.shape[1], bool), True, baskets=baskets)


def periods_of(baskets: Baskets) -> list[Baskets]:
    """The orders up to the end of each month that is tested, the latest first. Each leaves half of all to train on."""
    periods = [baskets]
    while baskets.time is not None and len(periods) < MOST_CUTS:
        earlier, _ = periods[-1].hold_out(generator(0))
        training, tested = earlier.hold_out(generator(0))
        if len(training) < len(baskets) / 2 or len(tested) < MIN_ORDERS_OF_MONTH:
            break
        periods.append(earlier)
    return periods


def split_orders(baskets: Baskets, max_links: int | None, seed: int) -> Split:
    """The last month is tested, and the one before it is validation data."""

    def stage(whole: Baskets, part: str) -> Stage:
        earlier, later = whole.hold_out(rng := generator(seed, "orders", part))
        training, held_out = graph_of(earlier, max_links, seed), graph_of(later, max_links, seed)
        both = replace(training, links=np.vstack([training.links, held_out.links]))
        pairs = both.with_negatives(held_out.links, training, rng)
        if min(len(training.links), pairs.label.sum()) < MIN_LINKS_IN_A_PART:
            raise InputError(
                f"Too little data to split: {len(baskets):,} orders hold two products or more, and leave "
                f"{len(earlier):,} to train on and {len(later):,} for {part}. Each part needs {MIN_LINKS_IN_A_PART} "
                f"pairs that are bought together, and as many that are not, which {whole.orders.shape[1]:,} products "
                "may be too few for."
            )
        return Stage(training, held_out.links, pairs, later)

    test = stage(baskets, "test")
    assert test.training.baskets is not None
    return Split(stage(test.training.baskets, "validation"), test)
