"""What a model is trained on and asked about, in one part of a split."""

from typing import NamedTuple

import numpy as np

from reprolib.tasks.adoptions.fields import Fields
from reprolib.tasks.adoptions.model import Examples, Pairs, Training
from reprolib.tasks.adoptions.simulator import SLATE, TOP


class Slates(NamedTuple):
    """Short lists of candidates, one for each user and in random order, from which a model picks."""

    pairs: Pairs
    outcome: np.ndarray  # the true chance, or a randomised or observed outcome, or else NaN
    picked_share: float = TOP / SLATE  # of a slate, and one item at least
    weight: np.ndarray | None = None  # on a trial, 1 / propensity wherever there is an outcome
    common: np.ndarray | None = None  # the scores of one ranking for everyone: the true best, or a trial's in training
    # On the simulator, the true chance: of the user's own choice, and in a trial of each row.
    own_choice: np.ndarray | None = None
    chance: np.ndarray | None = None


class Stage(NamedTuple):
    fields: Fields
    training: Training
    held: Examples
    slates: Slates | None = None  # for success
    wide: Pairs | None = None  # for diversity
