"""What is measured of a model, on validation sessions and on test sessions."""

import numpy as np
import pandas as pd

from reprolib.metrics.ranking import Ranks, precision, recall, reciprocal_rank
from reprolib.metrics.units import by_unit
from reprolib.tasks.sessions.data import Catalogue, Prefixes
from reprolib.tasks.sessions.model import SessionModel
from reprolib.tasks.sessions.ranking import ranks, top_lists
from reprolib.tasks.sessions.splits import Stage

CUTOFFS = (5, 10, 15, 20)
LISTS = 2_000  # on which coverage and novelty are measured
OTHER_RULE, STRANGER = "replays=other", "listener=unknown"


def validate(model: SessionModel, stage: Stage, epoch: int, loss: float) -> dict[str, float]:
    """MRR@20 with the better of the two rules for tracks of the prefix."""
    found = ranks(model, stage)
    figures = {replays: reciprocal_rank(found[replays], 20).mean() for replays in found}
    replays = max(figures, key=lambda rule: figures[rule])
    return {"validation": figures[replays], "replays": replays}


def evaluate_f1(model: SessionModel, stage: Stage, replays: bool) -> pd.DataFrame:
    return by_unit({"f1@5": _f1(ranks(model, stage)[replays], 5)}, stage.prefixes.user)


def evaluate(model: SessionModel, stage: Stage, replays: bool) -> pd.DataFrame:
    user, found = stage.prefixes.user, ranks(model, stage)
    figures = _accuracy(found[replays], CUTOFFS) | {"f1@5": _f1(found[replays], 5)}
    tables = [by_unit(figures, user), by_unit(_accuracy(found[not replays]), user, setting=OTHER_RULE)]
    tables.append(_list_quality(model, stage, replays))
    for name, rows in slices(stage, model.side).items():
        tables.append(
            by_unit({metric: figures[metric][rows] for metric in ("mrr@20", "hr@20")}, user[rows], slice=name)
        )
    if model.reads_listener:
        strangers = stage._replace(prefixes=Prefixes(np.full_like(user, model.side.n_users), stage.prefixes.tracks))
        tables.append(by_unit(_accuracy(ranks(model, strangers)[replays]), user, setting=STRANGER))
    return pd.concat(tables, ignore_index=True)


def slices(stage: Stage, catalogue: Catalogue) -> dict[str, np.ndarray]:
    """Whether the target is by the artist of the current track. Neither, where one of the two has no artist."""
    current = stage.prefixes.tracks[:, 0]
    are_known = catalogue.is_credited(current) & catalogue.is_credited(stage.targets)
    stays = catalogue.artist[stage.targets] == catalogue.artist[current]
    kinds = {"same-artist": are_known & stays, "new-artist": are_known & ~stays}
    return {name: rows for name, rows in kinds.items() if rows.any()}


def _accuracy(found: Ranks, cutoffs: tuple[int, ...] = (20,)) -> dict[str, np.ndarray]:
    return {
        f"{name}@{k}": metric(found, k) for name, metric in (("mrr", reciprocal_rank), ("hr", recall)) for k in cutoffs
    }


def _f1(found: Ranks, k: int) -> np.ndarray:
    """With one target, recall is k times precision."""
    return 2 * k / (k + 1) * precision(found, k)


def _list_quality(model: SessionModel, stage: Stage, replays: bool) -> pd.DataFrame:
    """The lists that hold a track share the credit for it, so that coverage too is a mean over lists."""
    count, counts = len(stage.targets), stage.training.counts
    prefixes = stage.prefixes[np.linspace(0, count - 1, min(count, LISTS)).astype(int)]
    lists = top_lists(model, stage.training, prefixes, replays, 20)
    times_listed = np.bincount(np.concatenate(lists), minlength=len(counts))
    coverage = np.array([(1 / times_listed[tracks]).sum() for tracks in lists]) * len(lists) / np.count_nonzero(counts)
    novelty = np.array([-np.log2(counts[tracks] / counts.sum()).sum() / max(len(tracks), 1) for tracks in lists])
    return by_unit({"coverage@20": coverage, "novelty@20": novelty}, prefixes.user)
