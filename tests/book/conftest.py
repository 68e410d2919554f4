from pathlib import Path

import pytest

from _ext.quoting import overviews


@pytest.fixture(scope="session")
def book():
    return Path(__file__).parents[2] / "book"


@pytest.fixture(scope="session")
def study(book):
    return overviews(book / "results")
