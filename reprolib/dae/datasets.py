"""From the ``data`` parameter to a set of ratings."""

import numpy as np

from reprolib.dae import demo
from reprolib.data import movielens
from reprolib.data.files import name_of
from reprolib.data.ratings import RatingSet
from reprolib.seeds import generator
from reprolib.storage import cache_dir
from reprolib.study.dataset import Dataset
from reprolib.study.parameters import Parameters, existing_path, under_data_root

# The sets of the published runs, by the start of their digest.
KNOWN = {"05a4d42d8d13da23": ("ml-1m", "original"), "50b6c35427994ea8": ("ml-100k", "stand-in")}
# A user costs memory however few their ratings, so each counts as at least this many toward the cap.
LEAST_PER_USER = 20


def load(parameters: Parameters) -> Dataset[RatingSet]:
    data, reading = parameters.asked_data, parameters.reading()
    if data == "auto":
        data = _paper_data()
    if data == "demo":
        folder = cache_dir("demo", f"dae-{parameters.seed}")
        demo.write(folder, parameters.seed)
        return Dataset("demo", "synthetic", data, movielens.read_ratings(folder))
    path = movielens.fetch(data) if data in movielens.CHECKSUMS else existing_path(data, movielens.CHECKSUMS)
    ratings = movielens.read_ratings(path, reading)
    name, evidence = KNOWN.get(ratings.digest[:16], (name_of(path, "ratings", "u"), "own"))
    return Dataset(name, evidence, data, ratings, reading)


def whole_users(data: RatingSet, max_ratings: int | None, seed: int) -> RatingSet:
    """Random users, each with all their ratings, up to the limit."""
    sizes = np.bincount(data.ratings["user"]).clip(LEAST_PER_USER)
    if not max_ratings or sizes.sum() <= max_ratings:
        return data
    order = generator(seed, "subset").permutation(len(data.users))
    fits = sizes[order].cumsum() <= max_ratings
    return data.of_users(order[fits])


def _paper_data() -> str:
    if found := under_data_root("ml-1m.zip", "ml-1m"):
        return found
    return "ml-1m" if movielens.is_downloaded("ml-1m") else "demo"
