from pathlib import Path

import numpy as np
import pytest

from reprolib.tasks.adoptions.datasets import Community
from reprolib.tasks.adoptions.simulator import Dials, Size
from reprolib.tasks.adoptions.splits import Shuffled


@pytest.fixture(scope="session")
def community():
    return Community(Size(600, 240, 1_300, regulars=50, public=500, months=12), Dials(), 0).build()


@pytest.fixture(scope="session")
def stage(community):
    return Shuffled(*community, None, 0).stage("test")


@pytest.fixture
def write_tables():
    def write(folder="own", **tables):
        Path(folder).mkdir(exist_ok=True)
        for name, lines in tables.items():
            Path(folder, f"{name}.csv").write_text("\n".join([*lines, ""]), encoding="utf-8")
        return Path(folder)

    return write


@pytest.fixture
def coat_folder():
    """60 users by 40 coats in Coat's layout. Everyone likes the first ten coats."""
    rng, folder = np.random.default_rng(0), Path("coat")
    (folder / "user_item_features").mkdir(parents=True)
    stars = np.where(rng.random((60, 40)) < np.where(np.arange(40) < 10, 0.9, 0.1), 5, 2)
    for name, count in (("train", 10), ("test", 16)):
        np.savetxt(folder / f"{name}.ascii", stars * (rng.random(stars.shape).argsort(axis=1) < count), "%d")
    for kind, count, names in (("user", 60, "age:young\nage:old"), ("item", 40, "color:red\ncolor:navy")):
        np.savetxt(folder / f"user_item_features/{kind}_features.ascii", np.eye(2)[np.arange(count) % 2], "%d")
        (folder / f"user_item_features/{kind}_features_map.txt").write_text(names)
    return folder
