import numpy as np
import pytest

from reprolib.data.movielens import read_ratings
from reprolib.tasks.ratings import demo
from reprolib.tasks.ratings.data import Ratings
from reprolib.tasks.ratings.side_features import Side, side_features
from reprolib.tasks.ratings.splits import all_ratings, random_split


@pytest.fixture(scope="session")
def data(tmp_path_factory):
    folder = tmp_path_factory.mktemp("ratings")
    demo.write(folder, seed=0, n_users=120, n_films=150)
    return read_ratings(folder)


@pytest.fixture(scope="session")
def side(data):
    return side_features(data)


@pytest.fixture(scope="session")
def stage(data):
    return random_split(all_ratings(data), 0).test


@pytest.fixture
def from_dense():
    """Ratings with no side features, from a matrix in which 0 is unrated."""

    def make(rows):
        matrix = np.array(rows, dtype=float)
        user, item = np.nonzero(matrix)
        side = Side(*(np.zeros((size, 0), dtype=np.float32) for size in matrix.shape))
        return side, Ratings(user.astype(np.int32), item.astype(np.int32), matrix[user, item], None, matrix.shape)

    return make
