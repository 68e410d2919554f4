"""MovieLens 1M, 100K and the CSV releases, and the user's own ratings, which have the CSV releases' layout."""

from pathlib import Path

from reprolib.data.downloads import download
from reprolib.data.files import Location, find, open_folder, plain_name
from reprolib.data.interactions import Source
from reprolib.data.ratings import RatingSet, rating_set
from reprolib.data.tables import find_table, read_headless, read_table
from reprolib.errors import InputError
from reprolib.storage import cache_dir

DOWNLOADS = "https://files.grouplens.org/datasets/movielens/"
CHECKSUMS = {
    "ml-1m": "sha256:a6898adb50b9ca05aa231689da44c217cb524e7ebd39d264c56e2832f2c54e20",
    "ml-100k": "sha256:50d2a982c66986937beb9ffb3aa76efe955bf3d5c6b761f4e3a7cd717c6a3229",
}
RATING_COLUMNS = ("user_id", "item_id", "rating")
GENRES_100K = (
    *("unknown", "Action", "Adventure", "Animation", "Children's", "Comedy", "Crime", "Documentary", "Drama"),
    *("Fantasy", "Film-Noir", "Horror", "Musical", "Mystery", "Romance", "Sci-Fi", "Thriller", "War", "Western"),
)


def fetch(name: str) -> Path:
    return download(f"{DOWNLOADS}{name}.zip", cache_dir("downloads", "movielens"), CHECKSUMS[name])


def is_downloaded(name: str) -> bool:
    return (cache_dir("downloads", "movielens") / f"{name}.zip").exists()


def read_ratings(path: Path) -> RatingSet:
    """``path`` is a folder, a zip, or the ratings file itself under any name. Side tables are looked for beside it."""
    folder = open_folder(path)
    file: Location | None = path
    if path.is_dir() or path.suffix.lower() == ".zip":
        file = find_table(folder, "ratings") or find(folder, "ratings.dat", "u.data")
    if file is None:
        raise InputError(f"{path.name} has no ratings.csv, ratings.dat or u.data.")
    name = plain_name(file).lower()
    if name == "u.data":
        return _read_100k(file, folder)
    return _read_1m(file, folder) if name.endswith(".dat") else _read_tables(file, folder)


def _read_tables(file: Location, folder: Location) -> RatingSet:
    users, items = find_table(folder, "users"), find_table(folder, "items") or find_table(folder, "movies")
    return rating_set(
        Source(file, read_table(file, RATING_COLUMNS)),
        Source(users, read_table(users, ["user_id"])) if users else None,
        Source(items, read_table(items, ["item_id"])) if items else None,
    )


def _read_1m(file: Location, folder: Location) -> RatingSet:
    users = _side(find(folder, "users.dat"), "::", "user_id", "gender", "age", "occupation", "zip")
    items = _side(find(folder, "movies.dat"), "::", "item_id", "title", "genres")
    return rating_set(_ratings(file, "::"), users, items)


def _read_100k(file: Location, folder: Location) -> RatingSet:
    users = _side(find(folder, "u.user"), "|", "user_id", "age", "gender", "occupation", "zip")
    items = _side(find(folder, "u.item"), "|", "item_id", "title", "released", "on video", "address", *GENRES_100K)
    if items:
        flags = items.table[list(GENRES_100K)] == "1"
        genres = ["|".join(flags.columns[row]) for row in flags.to_numpy(bool)]
        items = items._replace(table=items.table[["item_id", "title"]].assign(genres=genres))
    return rating_set(_ratings(file, "\t"), users, items)


def _ratings(file: Location, separator: str) -> Source:
    return Source(file, read_headless(file, separator, [*RATING_COLUMNS, "timestamp"], RATING_COLUMNS))


def _side(file: Location | None, separator: str, *columns: str) -> Source | None:
    return Source(file, read_headless(file, separator, columns, columns[:1])) if file else None
