"""From the ``data`` parameter to a set of adoptions."""

import tempfile
from pathlib import Path
from typing import NamedTuple

from reprolib.data import movielens
from reprolib.data.adoptions import AdoptionSet, from_ratings, read_adoptions
from reprolib.data.coat import read_coat
from reprolib.data.files import find, is_container, name_of, open_folder
from reprolib.data.finding import find_table, main_table, only_table
from reprolib.data.oulad import read_oulad
from reprolib.data.reading import Reading
from reprolib.errors import InputError
from reprolib.study.dataset import Dataset, movielens_or_demo, movielens_or_path, under_data_root
from reprolib.tasks.adoptions.parameters import AdoptionParameters
from reprolib.tasks.adoptions.simulator import Dials, Size, Truth, simulate, simulate_trial

TRIAL = "simulated-trial"
SIZES = {
    "simulated": Size(),
    TRIAL: Size(users=10_000, challenges=240, participations=20_000, regulars=750, public=10_000, months=12),
    "demo": Size(users=400, challenges=240, participations=800, regulars=30, public=300, months=12),
}
# By the start of their digest.
KNOWN = {
    "df873981654919b5": "ml-1m",
    "6928962419958ebd": "ml-100k",
    "137b1062f1d3494c": "oulad",
    "9042d45177677d87": "coat",
    "a605ec14382858ac": "nootroflix",
    "3973e02b34faf66d": "vaccine-nudges",
    "ca85ca9472686689": "mindfulness",
    "c6ee916777d2e91e": "stroke-trial",
}


PROTOCOL_NEEDS = {"paper": "adoptions that people chose", "strict": "enough adoptions in each part of a split"}


def ruled_out(data: AdoptionSet) -> dict[str, str]:
    """The protocols that its columns do not allow, each with the reason."""
    is_random = data.is_trial or data.assigned is not None
    return {"paper": "it cannot test on items that were assigned at random"} if is_random else {}


class Community(NamedTuple):
    size: Size
    dials: Dials
    seed: int
    is_trial: bool = False

    def build(self) -> tuple[AdoptionSet, Truth]:
        with tempfile.TemporaryDirectory() as folder:
            truth = (simulate_trial if self.is_trial else simulate)(Path(folder), self.size, self.dials, self.seed)
            return read(Path(folder)), truth


def load(parameters: AdoptionParameters) -> Dataset[AdoptionSet]:
    return load_with_truth(parameters)[0]


def load_with_truth(parameters: AdoptionParameters) -> tuple[Dataset[AdoptionSet], Truth | None]:
    data, reading = parameters.asked_data, parameters.reading()
    if data == "auto":  # the paper's data is not public, and Nootroflix stands in for most claims
        data = under_data_root("nootroflix.zip", "nootroflix") or movielens_or_demo()
    if data in SIZES:
        content, truth = Community(SIZES[data], parameters.dials, parameters.seed, data == TRIAL).build()
        return Dataset(data, "synthetic", data, content), truth
    if parameters.dials != Dials():
        raise InputError("personal_effect and self_selection are dials of the simulator: set data to simulated.")
    path = movielens_or_path(data, "simulated", TRIAL)
    content = read(path, reading)
    if known := KNOWN.get(content.digest[:16]):
        return Dataset(known, "stand-in", data, content, reading), None
    return Dataset(name_of(path, "adoptions", "ratings", "u"), "own", data, content, reading), None


def read(path: Path, reading: Reading | None = None) -> AdoptionSet:
    """``path`` is a folder or zip, or a table of adoptions under any name."""
    folder, reading = open_folder(path), reading or Reading()
    is_ratings = not is_container(path) and path.name.lower().startswith(("ratings.", "u.data"))
    if not is_ratings and (file := main_table(path, "adoptions")):
        return read_adoptions(file, path, reading)
    if not is_ratings and find(folder, "studentInfo.csv"):
        return read_oulad(folder)
    if not is_ratings and find(folder, "train.ascii"):
        return read_coat(folder)
    if is_ratings or find_table(path, "ratings") or find(folder, "ratings.dat", "u.data"):
        return from_ratings(movielens.read_ratings(path, reading))
    if file := only_table(path):
        return read_adoptions(file, path, reading)
    raise InputError(f"{path.name} has no adoptions.csv, and is not MovieLens, OULAD or Coat.")
