"""What the trained vectors look like."""

import numpy as np
import pandas as pd
from sklearn.manifold import TSNE

from reprolib.metrics.units import by_unit
from reprolib.papers.word2vec.model import Cbow
from reprolib.tasks.sessions.splits import Stage

NEAREST = 10
PROBES = 2_000
SAME_ARTIST = f"same-artist@{NEAREST}"
SHUFFLED, SHUFFLED_WITHIN = "artists=shuffled", "artists=shuffled-within-listener"
SHARED_TAGS, SHUFFLED_TAGS = f"shared-tags@{NEAREST}", "tags=shuffled"
MAPPED_ARTISTS = MAPPED_TRACKS = 10


def nearest(model: Cbow, known: np.ndarray, tracks: np.ndarray, count: int, by_others: bool = False) -> np.ndarray:
    """The other ``known`` tracks at the smallest angle to each of these, nearest first; perhaps by other artists."""
    group, found = model.side.artist if by_others else np.arange(model.side.n_tracks), []
    count, directions = min(count, len(known) - np.bincount(group[known]).max()), model.directions[known]
    for block in np.array_split(tracks, len(tracks) // 64 + 1):
        for track, cosines in zip(block, model.directions[block] @ directions.T, strict=True):
            cosines[group[known] == group[track]] = -np.inf
            best = np.argpartition(cosines, -count)[-count:]
            found.append(known[best[np.argsort(-cosines[best], kind="stable")]])
    return np.array(found)


def closeness(model: Cbow, stage: Stage) -> pd.DataFrame:
    """Whether neighbours share their artist, and their tags, each beside a shuffled control."""
    return pd.concat([artist_closeness(model, stage), tag_closeness(model, stage)], ignore_index=True)


def tag_closeness(model: Cbow, stage: Stage) -> pd.DataFrame:
    """The Jaccard overlap of a track's tags with those of its nearest tagged tracks by other artists."""
    tags, artist, rng = model.side.tags, model.side.artist, np.random.default_rng(model.seed)
    sizes = np.diff(tags.indptr)
    known = np.flatnonzero(stage.training.counts * sizes)
    if len(np.unique(artist[known])) < 2:
        return pd.DataFrame()
    probes, shuffled = rng.permutation(known)[:PROBES], np.arange(len(artist))
    neighbours, shuffled[known] = nearest(model, known, probes, NEAREST, by_others=True), rng.permutation(known)
    tables = []
    for setting, tagged_as in (("", np.arange(len(artist))), (SHUFFLED_TAGS, shuffled)):
        ours, theirs = tagged_as[probes.repeat(neighbours.shape[1])], tagged_as[neighbours.ravel()]
        shared = (tags[ours] * tags[theirs]).sum(axis=1)
        overlap = (shared / (sizes[ours] + sizes[theirs] - shared)).reshape(neighbours.shape).mean(axis=1)
        tables.append(by_unit({SHARED_TAGS: overlap}, model.side.n_users + artist[probes], setting=setting))
    return pd.concat(tables, ignore_index=True)


def artist_closeness(model: Cbow, stage: Stage) -> pd.DataFrame:
    """The share of a track's nearest neighbours that are by its artist, with true and with shuffled artists.

    The second shuffle stays among the tracks that one listener plays most, which are close for that reason alone.
    """
    training = stage.training
    artist, known, rng = model.side.artist, np.flatnonzero(training.counts), np.random.default_rng(model.seed)
    probes = rng.permutation(known[np.bincount(artist[known])[artist[known]] > 1])[:PROBES]
    if not len(probes):
        return pd.DataFrame()
    neighbours = nearest(model, known, probes, NEAREST)
    plays = pd.DataFrame({"track": training.sessions.track, "user": training.sessions.user}).value_counts(sort=False)
    listener = plays.sort_values(kind="stable").reset_index().groupby("track")["user"].last().to_numpy()
    tables = []
    for setting, groups in (("", known), (SHUFFLED, np.zeros(len(known))), (SHUFFLED_WITHIN, listener)):
        labels = artist.copy()
        labels[known[np.argsort(groups, kind="stable")]] = artist[known[np.lexsort((rng.random(len(known)), groups))]]
        shares = (labels[neighbours] == labels[probes, None]).mean(axis=1)
        tables.append(by_unit({SAME_ARTIST: shares}, model.side.n_users + artist[probes], setting=setting))
    return pd.concat(tables, ignore_index=True)


def portrait(model: Cbow, stage: Stage) -> pd.DataFrame:
    """The most played tracks of the artists with most listeners, each with its place in t-SNE and its neighbours."""
    training, artist = stage.training, model.side.artist
    plays = pd.DataFrame({"track": training.sessions.track, "user": training.sessions.user})
    tracks = plays.groupby("track")["user"].agg(listeners="nunique", plays="size").reset_index()
    tracks = tracks.assign(artist=artist[tracks["track"]]).sort_values(
        ["listeners", "plays"], ascending=False, kind="stable"
    )
    if (credited := model.side.is_credited(tracks["track"].to_numpy())).sum() > 2:
        tracks = tracks[credited].groupby("artist").head(MAPPED_TRACKS)
        tracks = tracks[
            tracks["artist"].isin(tracks.groupby("artist")["listeners"].sum().nlargest(MAPPED_ARTISTS).index)
        ]
    tracks = tracks.head(MAPPED_ARTISTS * MAPPED_TRACKS).reset_index(drop=True)
    flattening = TSNE(perplexity=min(15, (len(tracks) - 1) / 2), init="random", method="exact", random_state=model.seed)
    tracks[["x", "y"]] = flattening.fit_transform(model.directions[tracks["track"]])
    return tracks.assign(nearest=list(nearest(model, np.flatnonzero(training.counts), tracks["track"].to_numpy(), 5)))
