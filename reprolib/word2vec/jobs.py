"""The pieces of work that get cached. Each trains one model once."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from reprolib.metrics.ranking import Places, precision, recall, reciprocal_rank
from reprolib.word2vec.base import Model
from reprolib.word2vec.inspection import artist_closeness
from reprolib.word2vec.model import Cbow
from reprolib.word2vec.protocol import Stage
from reprolib.word2vec.queries import Catalogue, Prefixes
from reprolib.word2vec.ranking import places, top_lists

CUTOFFS = (5, 10, 15, 20)
LISTS = 2_000  # on which coverage and novelty are measured
OTHER_RULE, STRANGER = "replays=other", "listener=unknown"


def validate(model: Model, stage: Stage) -> Iterator[dict[str, float]]:
    """MRR@20 with the better of the two rules for tracks of the prefix."""
    found = places(model.fit(stage.training, 1), stage)
    figures = {replays: reciprocal_rank(found[replays], 20).mean() for replays in found}
    replays = max(figures, key=lambda rule: figures[rule])
    yield {"validation": figures[replays], "replays": replays}


def measure_f1(model: Model, stage: Stage, replays: bool) -> pd.DataFrame:
    """A point of a sweep."""
    return _by_user(stage.prefixes.user, {"f1@5": _f1(places(model.fit(stage.training, 1), stage)[replays], 5)})


def measure(model: Model, stage: Stage, replays: bool) -> pd.DataFrame:
    user, found = stage.prefixes.user, places(model.fit(stage.training, 1), stage)
    figures = _accuracy(found[replays], CUTOFFS) | {"f1@5": _f1(found[replays], 5)}
    tables = [
        _by_user(user, figures),
        _by_user(user, _accuracy(found[not replays]), setting=OTHER_RULE),
        _list_quality(model, stage, replays),
    ]
    for name, rows in slices(stage, model.side).items():
        tables.append(_by_user(user[rows], {metric: figures[metric][rows] for metric in ("mrr@20", "hr@20")}, name))
    if model.reads_listener:
        strangers = Prefixes(np.full_like(user, model.side.n_users), stage.prefixes.tracks)
        tables.append(
            _by_user(user, _accuracy(places(model, stage._replace(prefixes=strangers))[replays]), setting=STRANGER)
        )
    return pd.concat(tables, ignore_index=True)


def measure_embedding(model: Cbow, stage: Stage, replays: bool) -> pd.DataFrame:
    return pd.concat([measure(model, stage, replays), artist_closeness(model, stage.training)], ignore_index=True)


def slices(stage: Stage, catalogue: Catalogue) -> dict[str, np.ndarray]:
    """Whether the target is by the artist of the current track. Neither, where one of the two has no artist."""
    current = stage.prefixes.tracks[:, 0]
    are_known = catalogue.is_credited(current) & catalogue.is_credited(stage.targets)
    stays = catalogue.artist[stage.targets] == catalogue.artist[current]
    kinds = {"same-artist": are_known & stays, "new-artist": are_known & ~stays}
    return {name: rows for name, rows in kinds.items() if rows.any()}


def _accuracy(found: Places, cutoffs: tuple[int, ...] = (20,)) -> dict[str, np.ndarray]:
    return {
        f"{name}@{k}": metric(found, k) for name, metric in (("mrr", reciprocal_rank), ("hr", recall)) for k in cutoffs
    }


def _f1(found: Places, k: int) -> np.ndarray:
    """With one target, recall is k times precision."""
    return 2 * k / (k + 1) * precision(found, k)


def _list_quality(model: Model, stage: Stage, replays: bool) -> pd.DataFrame:
    """The lists that hold a track share the credit for it, so that coverage too is a mean over lists."""
    count, counts = len(stage.targets), stage.training.counts
    prefixes = stage.prefixes[np.linspace(0, count - 1, min(count, LISTS)).astype(int)]
    lists = top_lists(model, stage.training, prefixes, replays, 20)
    times_listed = np.bincount(np.concatenate(lists), minlength=len(counts))
    coverage = np.array([(1 / times_listed[tracks]).sum() for tracks in lists]) * len(lists) / np.count_nonzero(counts)
    novelty = np.array([-np.log2(counts[tracks] / counts.sum()).sum() / max(len(tracks), 1) for tracks in lists])
    return _by_user(prefixes.user, {"coverage@20": coverage, "novelty@20": novelty})


def _by_user(user: np.ndarray, figures: dict[str, np.ndarray], slice_name: str = "", setting: str = "") -> pd.DataFrame:
    groups = pd.DataFrame(figures).groupby(user)
    means = groups.mean().assign(weight=groups.size()).rename_axis("unit").reset_index()
    return means.melt(["unit", "weight"], var_name="metric").assign(slice=slice_name, setting=setting)
