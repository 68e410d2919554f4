"""MovieLens 1M, 100K and the CSV releases, and the user's own ratings, which have the CSV releases' layout."""

from pathlib import Path

from reprolib.data.downloads import download
from reprolib.data.files import MAX_LINE_BYTES, Location, find, is_container, open_binary, open_folder, plain_name
from reprolib.data.finding import main_table, only_table
from reprolib.data.interactions import Source
from reprolib.data.numbers import Style, with_points
from reprolib.data.ratings import RatingSet, rating_set
from reprolib.data.reading import Reading
from reprolib.data.sheets import Sheet
from reprolib.data.tables import Wanted, read_attributes, read_headless, read_table
from reprolib.errors import InputError
from reprolib.storage import cache_dir

DOWNLOADS = "https://files.grouplens.org/datasets/movielens/"
CHECKSUMS = {
    "ml-1m": "sha256:a6898adb50b9ca05aa231689da44c217cb524e7ebd39d264c56e2832f2c54e20",
    "ml-100k": "sha256:50d2a982c66986937beb9ffb3aa76efe955bf3d5c6b761f4e3a7cd717c6a3229",
}
RATING_COLUMNS = ("user_id", "item_id", "rating")
INTERACTIONS = Wanted(RATING_COLUMNS[:2], ("rating", "timestamp", "order_id", "quantity", "title"), is_log=True)
GENRES_100K = (
    *("unknown", "Action", "Adventure", "Animation", "Children's", "Comedy", "Crime", "Documentary", "Drama"),
    *("Fantasy", "Film-Noir", "Horror", "Musical", "Mystery", "Romance", "Sci-Fi", "Thriller", "War", "Western"),
)


def fetch(name: str) -> Path:
    return download(f"{DOWNLOADS}{name}.zip", cache_dir("downloads", "movielens"), CHECKSUMS[name])


def is_downloaded(name: str) -> bool:
    return (cache_dir("downloads", "movielens") / f"{name}.zip").exists()


def read_ratings(path: Path, reading: Reading | None = None) -> RatingSet:
    """``path`` is a folder, a zip, or the ratings file itself under any name. Side tables are looked for beside it."""
    folder, reading = open_folder(path), reading or Reading()
    reading.named, official = path, find(folder, "ratings.dat", "u.data")
    file = main_table(path, "ratings", "orders", "interactions", "purchases") or official or only_table(path)
    if official and file and is_container(path) and file.name.lower().endswith(".txt"):  # notes, or a copy
        file = official
    if file is None:
        raise InputError(f"{path.name} has no ratings.csv, orders.csv, ratings.dat or u.data.")
    if not isinstance(file, Sheet) and plain_name(file).lower() == "u.data":
        return _read_100k(file, folder, reading)
    if not isinstance(file, Sheet) and plain_name(file).lower().endswith(".dat") and _has_colons(file):
        return _read_1m(file, folder, reading)
    ratings = Source(file, read_table(file, INTERACTIONS, reading))
    users = read_attributes(path, "user_id", reading, "users")
    return rating_set(ratings, users, read_attributes(path, "item_id", reading, "items", "movies", "products"), reading)


def _has_colons(file: Location) -> bool:
    with open_binary(file) as stream:
        return b"::" in (start := stream.read(4096).replace(b"\0", b"")) or not start.strip()


def _read_1m(file: Location, folder: Location, reading: Reading) -> RatingSet:
    users = _side(find(folder, "users.dat"), "::", reading, "user_id", "gender", "age", "occupation", "zip")
    items = _side(find(folder, "movies.dat"), "::", reading, "item_id", "title", "genres")
    return rating_set(_ratings(file, "::", reading), users, items, reading)


def _read_100k(file: Location, folder: Location, reading: Reading) -> RatingSet:
    users = _side(find(folder, "u.user"), "|", reading, "user_id", "age", "gender", "occupation", "zip")
    columns = ("item_id", "title", "released", "on video", "address", *GENRES_100K)
    if items := _side(find(folder, "u.item"), "|", reading, *columns):
        flags = items.table[list(GENRES_100K)] == "1"
        genres = ["|".join(flags.columns[row]) for row in flags.to_numpy(bool)]
        items = items._replace(table=items.table[["item_id", "title"]].assign(genres=genres))
    return rating_set(_ratings(file, "\t", reading), users, items, reading)


def _ratings(file: Location, separator: str, reading: Reading) -> Source:
    table = read_headless(file, separator, [*RATING_COLUMNS, "timestamp"], RATING_COLUMNS, reading)
    return Source(file, table.assign(rating=with_points(table["rating"], file, Style(reading.decimal))))


def _side(file: Location | None, separator: str, reading: Reading, *columns: str) -> Source | None:
    if file is None:
        return None
    with open_binary(file) as stream:
        start = stream.readline(MAX_LINE_BYTES).replace(b"\0", b"").rstrip()
    if start and (width := start.count(separator.encode()) + 1) != len(columns):
        reading.notes.append(f"{file.name} was left out. It has {width} fields, where MovieLens has {len(columns)}.")
        return None
    return Source(file, read_headless(file, separator, columns, columns[:1], reading))
