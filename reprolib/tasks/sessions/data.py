"""What a model is given: a catalogue, sessions to learn from, and the starts of other sessions."""

from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
from scipy import sparse

from reprolib.data.plays import PlaySet
from reprolib.tasks.sessions.sessions import Sessions

NOTHING = -1


@dataclass(frozen=True, eq=False)
class Catalogue:
    artist: np.ndarray  # a number for each track
    n_artists: int  # a track whose artist is not known has a number of its own, from here up
    n_users: int  # also the number that stands for an unknown listener
    tags: Any = None  # a sparse matrix of tracks by tags, which no model reads and none is saved with

    @property
    def n_tracks(self) -> int:
        return len(self.artist)

    def is_credited(self, tracks: np.ndarray) -> np.ndarray:
        return self.artist[tracks] < self.n_artists


def artists_of(data: PlaySet) -> pd.Series:
    return data.items.reindex(columns=["artist"], fill_value="")["artist"].astype(str)


def catalogue_of(data: PlaySet) -> Catalogue:
    codes, names = pd.factorize(artists_of(data).replace("", None))
    codes[codes < 0] = len(names) + np.arange((codes < 0).sum())
    listed = data.items.reindex(columns=["tags"], fill_value="")["tags"].astype(str).str.lower().str.split("|")
    tags = listed.reset_index(drop=True).explode().str.strip()
    tags = tags[tags != ""]
    tag, distinct = pd.factorize(tags)
    counts = sparse.csr_array((np.ones(len(tag)), (tags.index, tag)), (len(codes), max(len(distinct), 1)))
    return Catalogue(codes, len(names), len(data.users), counts.sign())


@dataclass(frozen=True, eq=False)
class Training:
    sessions: Sessions
    history: Sessions  # every play of the same period, with no preprocessing: one long session for each listener
    n_tracks: int

    @cached_property
    def counts(self) -> np.ndarray:
        return np.bincount(self.sessions.track, minlength=self.n_tracks)

    @property
    def popularity(self) -> np.ndarray:
        """Each track's plays on a scale from 0 to 1, for ordering the tracks that a model has no view of."""
        return (self.counts / (self.counts.max() + 1)).astype(np.float32)


@dataclass(frozen=True)
class Prefixes:
    user: np.ndarray
    tracks: np.ndarray  # (queries, longest prefix): the current track first, then backward, padded with NOTHING

    def __len__(self) -> int:
        return len(self.user)

    def __getitem__(self, rows: np.ndarray | slice) -> "Prefixes":
        return Prefixes(self.user[rows], self.tracks[rows])

    @classmethod
    def before(cls, sessions: Sessions, plays: np.ndarray) -> "Prefixes":
        """What each of these plays follows in its session."""
        position = sessions.position[plays, None]
        back = np.arange(1, position.max(initial=1) + 1)
        tracks = sessions.track[(plays[:, None] - back).clip(0)]
        return cls(sessions.user[plays], np.where(back <= position, tracks, NOTHING))

    def without_current(self) -> "Prefixes":
        return Prefixes(self.user, np.column_stack([self.tracks[:, 1:], np.full(len(self), NOTHING, np.int32)]))

    def weights(self, n_tracks: int, decay: float = 1.0) -> sparse.csr_array:
        """(queries, tracks): 1 for the current track, times ``decay`` for each step back."""
        query, back = np.nonzero(self.tracks[:, : None if decay else 1] != NOTHING)
        cells = (query.astype(np.int32), self.tracks[query, back])
        return sparse.csr_array((np.float32(decay) ** back.astype(np.float32), cells), (len(self), n_tracks))
