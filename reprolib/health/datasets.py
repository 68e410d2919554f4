"""From the ``data`` parameter to a set of adoptions."""

import tempfile
from pathlib import Path
from typing import NamedTuple

from reprolib.data import movielens
from reprolib.data.adoptions import AdoptionSet, from_ratings, read_adoptions
from reprolib.data.coat import read_coat
from reprolib.data.files import find, name_of, open_folder, plain_name
from reprolib.data.oulad import read_oulad
from reprolib.data.tables import find_table
from reprolib.errors import InputError
from reprolib.health.parameters import HealthParameters
from reprolib.health.simulator import Dials, Size, Truth, simulate
from reprolib.study.chapter import Dataset
from reprolib.study.parameters import existing_path, under_data_root

SIZES = {
    "simulated": Size(),
    "demo": Size(users=400, challenges=240, participations=800, regulars=30, public=300, months=12),
}
# By the start of their digest.
KNOWN = {
    "df873981654919b5": "ml-1m",
    "6928962419958ebd": "ml-100k",
    "137b1062f1d3494c": "oulad",
    "9042d45177677d87": "coat",
}
RATING_FILES = ("ratings.csv", "ratings.tsv", "ratings.dat", "u.data")


class Community(NamedTuple):
    size: Size
    dials: Dials
    seed: int

    def build(self) -> tuple[AdoptionSet, Truth]:
        with tempfile.TemporaryDirectory() as folder:
            truth = simulate(Path(folder), *self)
            return read(Path(folder)), truth


def load(parameters: HealthParameters) -> tuple[Dataset[AdoptionSet], Truth | None]:
    data = parameters.asked_data
    if data == "auto":  # the paper's data is not public, and MovieLens stands in for most claims
        data = under_data_root("ml-1m.zip", "ml-1m") or ("ml-1m" if movielens.is_downloaded("ml-1m") else "demo")
    if data in SIZES:
        content, truth = Community(SIZES[data], parameters.dials, parameters.seed).build()
        return Dataset(data, "synthetic", data, content), truth
    if parameters.dials != Dials():
        raise InputError("personal_effect and self_selection are dials of the simulator: set data to simulated.")
    names = [*movielens.CHECKSUMS, "simulated"]
    path = movielens.fetch(data) if data in movielens.CHECKSUMS else existing_path(data, names)
    content = read(path)
    if known := KNOWN.get(content.digest[:16]):
        return Dataset(known, "stand-in", data, content), None
    return Dataset(name_of(path, "adoptions", "ratings", "u"), "own", data, content), None


def read(path: Path) -> AdoptionSet:
    """``path`` is a folder or zip, or a table of adoptions under any name."""
    folder = open_folder(path)
    if path.is_file() and path.suffix.lower() != ".zip":
        is_ratings = plain_name(path).lower() in RATING_FILES
        return from_ratings(movielens.read_ratings(path)) if is_ratings else read_adoptions(path, folder)
    if file := find_table(folder, "adoptions"):
        return read_adoptions(file, folder)
    if find(folder, "studentInfo.csv"):
        return read_oulad(folder)
    if find(folder, "train.ascii"):
        return read_coat(folder)
    if find(folder, *RATING_FILES):
        return from_ratings(movielens.read_ratings(path))
    raise InputError(f"{path.name} has no adoptions.csv, and is not MovieLens, OULAD or Coat.")
