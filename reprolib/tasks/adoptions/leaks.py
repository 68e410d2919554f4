"""Columns that foretell the outcome too well to have been known beforehand."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from reprolib.data.adoptions import AdoptionSet
from reprolib.data.attributes import as_numbers
from reprolib.metrics import binary

SUSPICIOUS_AUC = 0.8
FEWEST_OF_EACH = 25  # successes and failures
BINS, FOLDS = 10, 5


def telling_columns(data: AdoptionSet) -> Iterator[tuple[str, float]]:
    """The users' columns that reach a suspicious AUC alone, on users whom the rates were not taken from.

    The outcome is each user's latest, which the models are tested on and a later measurement tells most of.
    """
    rows = data.adoptions.dropna(subset="outcome").drop_duplicates("user", keep="last")
    outcome, user = rows["outcome"].to_numpy(), rows["user"].to_numpy()
    if min(outcome.sum(), (1 - outcome).sum()) < FEWEST_OF_EACH:
        return
    for name, cells in data.users.drop(columns="user_id").items():
        numbers = as_numbers(cells)
        levels = pd.qcut(numbers, BINS, duplicates="drop") if numbers.nunique() > BINS else cells
        level, rates = pd.factorize(levels, use_na_sentinel=False)[0][user], np.zeros(len(rows))
        for fold in range(FOLDS):
            known = user % FOLDS != fold
            sums, counts = (np.bincount(level[known], weights, level.max() + 1) for weights in (outcome[known], None))
            rates[~known] = ((sums + outcome.mean()) / (counts + 1))[level[~known]]
        if (auc := binary.auc(outcome, rates).mean()) >= SUSPICIOUS_AUC:
            yield str(name), auc
