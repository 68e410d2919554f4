"""Listening sessions, and the paper's way of cutting histories into them."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import sparse


class Rules(NamedTuple):
    """The defaults are the paper's, which does not say what becomes of a short last part."""

    gap_minutes: float = 30.0
    min_length: int = 5
    max_length: int = 40
    part_length: int = 20
    min_part: int = 1


@dataclass(frozen=True, eq=False)
class Sessions:
    """A row for each play, in the order of listeners and then of time."""

    user: np.ndarray
    track: np.ndarray
    time: np.ndarray
    opens: np.ndarray  # true for the first play of a session
    given: np.ndarray | None = None  # a number for each play's session, where the data has sessions of its own

    def __len__(self) -> int:
        return len(self.starts)

    @cached_property
    def starts(self) -> np.ndarray:
        return np.flatnonzero(self.opens)

    @cached_property
    def lengths(self) -> np.ndarray:
        return np.diff(self.starts, append=len(self.track))

    @property
    def ends(self) -> np.ndarray:
        """The last play of each session."""
        return self.starts + self.lengths - 1

    @property
    def session(self) -> np.ndarray:
        return self.opens.cumsum() - 1

    @property
    def position(self) -> np.ndarray:
        return np.arange(len(self.track)) - np.repeat(self.starts, self.lengths)

    def of_plays(self, kept: np.ndarray) -> "Sessions":
        opens = np.diff(self.session[kept], prepend=-1) != 0
        return Sessions(
            self.user[kept], self.track[kept], self.time[kept], opens, None if self.given is None else self.given[kept]
        )

    def where(self, kept: np.ndarray) -> "Sessions":
        """``kept`` has a truth value for each session."""
        return self.of_plays(np.repeat(kept, self.lengths))

    def cut_at(self, opens: np.ndarray) -> "Sessions":
        return Sessions(self.user, self.track, self.time, opens, self.given)

    def joined(self) -> "Sessions":
        """One long session for each listener."""
        return self.cut_at(np.diff(self.user, prepend=-1) != 0)

    def incidence(self, n_tracks: int) -> sparse.csr_array:
        """(sessions, tracks): 1 where the session holds the track."""
        cells = (self.session.astype(np.int32), self.track.astype(np.int32))
        counts = sparse.csr_array((np.ones(len(self.track)), cells), (len(self), n_tracks))
        return (counts > 0).astype(np.float32)


def histories(plays: pd.DataFrame) -> Sessions:
    user, track, time = (plays[name].to_numpy() for name in ("user", "item", "time"))
    given = plays["session"].to_numpy() if "session" in plays else None
    return Sessions(user, track, time, np.diff(user, prepend=-1) != 0, given)


def preprocess(history: Sessions, rules: Rules) -> dict[str, Sessions]:
    """What is left after each step. The last is what the models get."""
    if history.given is None:
        first_step = f"cut at gaps over {rules.gap_minutes:g} minutes"
        breaks = np.diff(history.time, prepend=0) > 60 * rules.gap_minutes
    else:
        first_step = "take the data's own sessions"
        breaks = np.diff(history.given, prepend=-1) != 0
    raw = history.cut_at(history.opens | breaks)
    varied = raw.of_plays(raw.opens | (np.diff(raw.track, prepend=-1) != 0))
    long_enough = varied.where(varied.lengths >= rules.min_length)
    whole = long_enough.where(long_enough.lengths <= rules.max_length)
    parts = whole.cut_at(whole.position % rules.part_length == 0)
    kept_parts = parts.where(whole.opens[parts.starts] | (parts.lengths >= rules.min_part))
    return {
        first_step: raw,
        "count consecutive repeats once": varied,
        f"drop sessions under {rules.min_length} tracks": long_enough,
        f"drop sessions over {rules.max_length} tracks": whole,
        f"cut after {rules.part_length} tracks": kept_parts,
    }
