"""The three protocols: how a catalogue's links are split."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import pandas as pd

from reprolib.data.catalogue import Catalogue
from reprolib.errors import InputError
from reprolib.seeds import derive_seed, generator
from reprolib.tasks.links.graph import Graph, Pairs, Unit

FOLDS = 5
VALIDATION_SHARE = 0.1
MIN_LINKS_IN_A_PART = 10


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
