"""From the ``data`` parameter to a set of ratings."""

from reprolib.data import movielens
from reprolib.data.files import name_of
from reprolib.data.ratings import RatingSet
from reprolib.storage import cache_dir
from reprolib.study.dataset import Dataset, movielens_or_demo, movielens_or_path
from reprolib.tasks.ratings import demo
from reprolib.tasks.ratings.parameters import RatingParameters

# The sets of the published runs, by the start of their digest.
KNOWN = {"05a4d42d8d13da23": ("ml-1m", "original"), "50b6c35427994ea8": ("ml-100k", "stand-in")}


PROTOCOL_NEEDS = {
    "paper": "",
    "strict": "timestamps with users who rate on both sides of a cut",
    "cold": "enough users and items to hold some out",
}


def ruled_out(data: RatingSet) -> dict[str, str]:
    """The protocols that its columns do not allow, each with the reason."""
    reasons = {} if "time" in data.ratings else {"strict": "the data lacks timestamps"}
    return reasons | (
        {"cold": "it is for new items alone, and users here buy the same ones again"} if data.has_repeats else {}
    )


def load(parameters: RatingParameters) -> Dataset[RatingSet]:
    data, reading = parameters.asked_data, parameters.reading()
    if data == "auto":
        data = movielens_or_demo()
    if data == "demo":
        folder = cache_dir("demo", f"dae-{parameters.seed}")
        demo.write(folder, parameters.seed)
        return Dataset("demo", "synthetic", data, movielens.read_ratings(folder))
    path = movielens_or_path(data)
    ratings = movielens.read_ratings(path, reading)
    name, evidence = KNOWN.get(ratings.digest[:16], (name_of(path, "ratings", "orders", "u"), "own"))
    return Dataset(name, evidence, data, ratings, reading)
