import numpy as np
import pytest

from reprolib.data.lastfm import read_plays
from reprolib.tasks.sessions import demo
from reprolib.tasks.sessions.data import NOTHING, Catalogue, Prefixes, Training, catalogue_of
from reprolib.tasks.sessions.sessions import Rules, Sessions, histories, preprocess
from reprolib.tasks.sessions.splits import paper_split


@pytest.fixture(scope="session")
def listening(tmp_path_factory):
    """A small demo's catalogue and test stage."""
    folder = tmp_path_factory.mktemp("plays")
    demo.write(folder, 0, n_users=12, sessions_each=30)
    data = read_plays(folder)
    history = histories(data.plays)
    *_, sessions = preprocess(history, Rules()).values()
    return catalogue_of(data), paper_split(history, sessions, len(data.items), (None, None), 0).test


@pytest.fixture
def tiny():
    """Builds a fitted model, its training data and prefixes from lists of tracks in the order of playing."""

    def build(model, sessions, prefixes, n_tracks=6, **settings):
        track = np.concatenate(sessions)
        opens = np.concatenate([np.arange(len(session)) == 0 for session in sessions])
        plays = Sessions(np.zeros(len(track), int), track, np.arange(len(track)), opens)
        training, width = Training(plays, plays.joined(), n_tracks), max(map(len, prefixes))
        tracks = np.array([[*reversed(prefix), *[NOTHING] * (width - len(prefix))] for prefix in prefixes])
        fitted = model(Catalogue(np.arange(n_tracks), 0, 1), **settings).fit(training, 1)
        return fitted, training, Prefixes(np.zeros(len(tracks), int), tracks)

    return build
