"""Rank the whole catalogue for each query, a block at a time.

The candidates are the tracks of the training sessions, less the current one, which preprocessing never lets follow
itself. A target that is no candidate is a miss.
"""

from collections.abc import Iterator

import numpy as np

from reprolib.metrics.ranking import NEVER, Ranks, top
from reprolib.tasks.sessions.data import NOTHING, Prefixes, Training
from reprolib.tasks.sessions.model import SessionModel
from reprolib.tasks.sessions.splits import Stage

BLOCK_SCORES = 2**25
BLOCK_QUERIES = 512


def block_size(n_tracks: int) -> int:
    """How many queries are scored at once."""
    return int(np.clip(BLOCK_SCORES // n_tracks, 1, BLOCK_QUERIES))


def scored(model: SessionModel, training: Training, prefixes: Prefixes) -> Iterator[tuple[np.ndarray, np.ndarray]]:
    """Each query's scores, minus infinity where a track is no candidate, and the distinct tracks of its prefix."""
    barred = np.where(training.counts > 0, 0, -np.inf).astype(np.float32)
    size = block_size(training.n_tracks)
    for start in range(0, len(prefixes), size):
        block = prefixes[start : start + size]
        for scores, tracks in zip(model.score_all(block), block.tracks, strict=True):
            if np.isnan(scores.max()):
                raise ValueError("A model gave a score that is NaN.")
            scores = scores + barred
            scores[tracks[0]] = -np.inf
            yield scores, np.unique(tracks[tracks != NOTHING])


def ranks(model: SessionModel, stage: Stage) -> dict[bool, Ranks]:
    """Where the targets stand, by whether the tracks of the prefix may be listed again."""
    queries, targets = np.arange(len(stage.targets)), stage.targets
    found = {
        replays: Ranks(queries, np.full(len(queries), NEVER), np.ones(len(queries), int)) for replays in (False, True)
    }
    possible = queries[stage.training.counts[targets] > 0]
    for query, (scores, played) in zip(possible, scored(model, stage.training, stage.prefixes[possible]), strict=True):
        if (own := scores[targets[query]]) == -np.inf:
            continue
        above, tied = np.count_nonzero(scores > own), np.count_nonzero(scores == own)
        found[True].above[query], found[True].tied[query] = above, tied
        if targets[query] not in played:
            found[False].above[query] = above - np.count_nonzero(scores[played] > own)
            found[False].tied[query] = tied - np.count_nonzero(scores[played] == own)
    return found


def top_lists(model: SessionModel, training: Training, prefixes: Prefixes, replays: bool, k: int) -> list[np.ndarray]:
    """The best candidates, in order. A list is short where there are fewer than ``k``."""
    lists = []
    for scores, played in scored(model, training, prefixes):
        if not replays:
            scores[played] = -np.inf
        lists.append(top(scores, k))
    return lists
