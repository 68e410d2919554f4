"""The candidates that the recommended ranker reorders, and what it knows of each."""

import numpy as np
from scipy import sparse
from sklearn.preprocessing import normalize

from reprolib.tasks.sessions.baselines import SessionKnn
from reprolib.tasks.sessions.counting import counted, largest, pairs, ranked
from reprolib.tasks.sessions.data import NOTHING, Catalogue, Prefixes, Training
from reprolib.tasks.sessions.sessions import Sessions

CANDIDATES = 100
PER_SOURCE = 80
SOON = 1 / np.arange(1.0, 9)  # the weight of a track that came 1, 2, ... steps later
NEARBY = np.ones(10)  # a track keeps company with those that come this close, on either side
MEMORIES = (np.inf, 2000, 300)  # in plays: how fast a listener's past fades


class Habits:
    """What each listener played, and in what order. The last row of each matrix is empty, for a stranger."""

    def __init__(self, catalogue: Catalogue, sessions: Sessions) -> None:
        self.n_tracks, user = catalogue.n_tracks, sessions.user
        ago = np.searchsorted(user, user, "right") - np.arange(len(user))
        shape = (catalogue.n_users + 1, self.n_tracks)
        self.played = [counted(user, sessions.track, shape, np.exp(-ago / memory)) for memory in MEMORIES]
        self.favourites = largest(self.played[1], PER_SOURCE)
        # Each listener gets their own copy of a track, so that one matrix holds everyone's rules.
        self.copies, copy = np.unique(user.astype(np.int64) * self.n_tracks + sessions.track, return_inverse=True)
        personal, size = Sessions(user, copy, sessions.time, sessions.opens), len(self.copies) + 1
        originals = counted(np.arange(size - 1), self.copies % self.n_tracks, (size, self.n_tracks))
        self.next, self.after = (pairs(personal, size, weights) @ originals for weights in (SOON[:1], SOON))

    def rows(self, prefixes: Prefixes) -> np.ndarray:
        """Of ``next`` and ``after``, for the listener's current track."""
        wanted = prefixes.user.astype(np.int64) * self.n_tracks + prefixes.tracks[:, 0]
        row = np.searchsorted(self.copies, wanted)
        return np.where(self.copies.take(row, mode="clip") == wanted, row, len(self.copies))


class Features:
    """Counts over the sessions. Saved models of format 1 were trained without those of ``company``."""

    def __init__(self, catalogue: Catalogue, sessions: Sessions, company: bool = True) -> None:
        n_tracks, artist = catalogue.n_tracks, catalogue.artist
        data, nearby = Training(sessions, sessions, n_tracks), pairs(sessions, n_tracks, NEARBY)
        self.sessions, self.company = sessions, nearby + nearby.T if company else None
        self.artist, self.counts, self.habits = artist, data.counts, Habits(catalogue, sessions)
        self.next, self.second, self.after = (pairs(sessions, n_tracks, step) for step in (*np.eye(2), SOON))
        self.before, self.rules = self.after.T.tocsr(), normalize(self.after, "l1")
        self.neighbours = SessionKnn(catalogue, decay=0.6, sharpness=2.0).fit(data)
        self.listeners = (self.habits.played[0] > 0).sum(axis=0)
        changes_artist = ~sessions.opens & (np.diff(artist[sessions.track], prepend=NOTHING) != 0)
        self.entry_shares = [
            np.bincount(sessions.track[plays], minlength=n_tracks) / (self.counts + 1)
            for plays in (sessions.opens, changes_artist)
        ]
        self.by_artist = counted(np.arange(n_tracks), artist, (n_tracks, artist.max() + 1))
        self.tracks_of, self.artist_counts = self.by_artist.T.tocsr(), np.bincount(artist, self.counts)
        self.artist_rules = normalize(self.tracks_of @ self.after @ self.by_artist, "l1")
        self.artists_played = [plays @ self.by_artist for plays in self.habits.played[:2]]
        self.hits = largest(normalize((self.tracks_of * self.counts).tocsr(), "l1"), PER_SOURCE)

    def __call__(self, prefixes: Prefixes, allowed: np.ndarray | None = None) -> tuple[np.ndarray, np.ndarray]:
        """Each query's candidates, best first and padded with NOTHING, and their (queries, candidates, features)."""
        habits, user, current, own = self.habits, prefixes.user, prefixes.tracks[:, 0], self.habits.rows(prefixes)
        last, recent, fading, whole = (prefixes.weights(len(self.artist), decay) for decay in (0.0, 0.5, 0.8, 1.0))
        votes, rules, backward = self.neighbours.votes(prefixes), recent @ self.rules, recent @ self.before
        artists = recent @ self.by_artist
        own_hits = (artists @ self.tracks_of) * habits.played[1][user]
        # A track that is played everywhere says less about what belongs with it.
        company = [] if self.company is None else [(fading / np.sqrt(self.counts + 5)).tocsr() @ self.company]
        sources = {
            2.0: [self.rules[current], rules, votes],
            1.0: [backward, whole, habits.after[own], artists @ self.hits, own_hits, *company],
            0.5: [habits.favourites[user]],
        }
        if allowed is not None:  # or the tracks that a served list leaves out would fill the candidates
            mask = sparse.diags_array(allowed.astype(np.float32))
            sources = {weight: [rows @ mask for rows in group] for weight, group in sources.items()}
        candidates = self._fused(sources, current)
        track = candidates.clip(0)
        artist, previous = self.artist[track], prefixes.without_current().weights(len(self.artist), 0.0)

        def at(rows: sparse.csr_array, columns: np.ndarray = track) -> np.ndarray:
            queries = np.repeat(np.arange(len(columns)), CANDIDATES)
            return rows.tocsr().sorted_indices()[queries, columns.ravel()].reshape(columns.shape)

        followed = at(self.next[current])
        tallies = [
            *(followed, at(self.after[current]), at(self.before[current]), at(backward)),
            *(at(previous @ self.second), at(previous @ self.next), at((recent - last) @ self.after)),
            *(100 * at(rules), 100 * at(whole @ self.rules), 10 * at(votes), at(whole)),
            *(at(rows[own]) for rows in (habits.next, habits.after)),
            *(at(plays[user]) for plays in habits.played),
            *(at(plays[user], artist) for plays in self.artists_played),
            *(self.counts[track], self.listeners[track], self.artist_counts[artist]),
            100 * at(self.artist_rules[self.artist[current]], artist),
            *(10 * at(rows) for rows in company),
        ]
        shares = [
            *(at(fading), at(normalize(votes, "max")), at(normalize(rules, "max"))),
            *(at(artists, artist), at(normalize(whole, "l1") @ self.by_artist, artist)),
            artist == self.artist[current, None],
            *(followed / (self.counts[tracks] + 1) for tracks in (track, current[:, None])),
            *(share[track] for share in self.entry_shares),
            *(at(normalize(rows, "max")) for rows in company),
        ]
        context = [np.broadcast_to(values[:, None], track.shape) for values in self._context(prefixes, whole)]
        return candidates, np.stack([*map(np.log1p, tallies), *shares, *context], axis=2, dtype=np.float32)

    def _fused(self, sources: dict[float, list[sparse.csr_array]], current: np.ndarray) -> np.ndarray:
        """Reciprocal rank fusion of the sources, which come by weight."""
        total = sparse.csr_array((len(current), len(self.artist)), dtype=np.float32)
        for weight, source in ((weight, source) for weight, group in sources.items() for source in group):
            cells, rank = ranked(source, PER_SOURCE)
            is_candidate = (self.counts[cells.col] > 0) & (cells.col != current[cells.row])
            total += counted(cells.row, cells.col, total.shape, is_candidate * weight / (10 + rank))
        (cells, rank), candidates = ranked(total, CANDIDATES), np.full((len(current), CANDIDATES), NOTHING)
        candidates[cells.row, rank] = cells.col
        return candidates

    def _context(self, prefixes: Prefixes, whole: sparse.csr_array) -> list[np.ndarray]:
        """What kind of listening this is: an album in order, one artist shuffled, a loop, or a mix."""
        tracks, queries = prefixes.tracks, np.arange(len(prefixes))
        current, length, earlier = tracks[:, 0], (tracks != NOTHING).sum(axis=1), prefixes.without_current().tracks
        same_artist = (self.artist[tracks] == self.artist[current, None]) & (tracks != NOTHING)
        known_step = (self.next[earlier.ravel(), tracks.ravel()].reshape(tracks.shape) > 0) & (earlier != NOTHING)
        sizes = [
            length,
            same_artist.cumprod(axis=1).sum(axis=1),
            self.counts[current],
            self.habits.played[0][prefixes.user, current],
        ]
        shares = [marks.sum(axis=1) / length for marks in (same_artist, known_step, whole > 0)]
        return [*map(np.log1p, sizes), *shares, known_step[:, 0], whole[queries, current] > 1]
