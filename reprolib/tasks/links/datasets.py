"""From the ``data`` and ``category`` parameters to a catalogue."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from reprolib.data import amazon
from reprolib.data.catalogue import Catalogue
from reprolib.data.files import Location, is_container, name_of, open_folder, plain_name
from reprolib.data.finding import SUFFIXES, find_table
from reprolib.data.own_catalogue import read_catalogue
from reprolib.data.reading import Reading
from reprolib.data.sheets import is_workbook
from reprolib.errors import InputError, choices
from reprolib.seeds import generator
from reprolib.storage import cache_dir
from reprolib.study.dataset import Dataset, data_path, data_root
from reprolib.tasks.links import demo
from reprolib.tasks.links.graph import neighbourhoods
from reprolib.tasks.links.parameters import LinkParameters

CATEGORIES = {
    "clothing": "Clothing_Shoes_and_Jewelry",
    "cell_phones": "Cell_Phones_and_Accessories",
    "electronics": "Electronics",
    "movies": "Movies_and_TV",
    "music": "Digital_Music",
}
TABLES = ("items", "links", "sets")
# The catalogues of the published runs, by the start of their digest.
KNOWN: dict[str, tuple[str, str]] = {
    "0e4ae03d71edfff0": ("music", "subset"),
    "f3fe06bea26ba1af": ("clothing", "subset"),
    "61eeb3c5c79d74b4": ("cell_phones", "subset"),
    "a0ada131fad01dc3": ("mango", "stand-in"),
    "81139536a3356058": ("ikea", "stand-in"),
}


def load(parameters: LinkParameters) -> Dataset[Catalogue]:
    data, category = parameters.asked_data, parameters.category
    if data == "auto":
        root = data_root()
        places = {"./amazon": root / "amazon", str(root.resolve()): root} if root else {}
        folders = {name: folder for name, folder in places.items() if folder.is_dir()}
        for name, folder in folders.items():
            if _full_name(category) in amazon.categories_in(folder):
                return _read_amazon(folder, category, name)
        if _full_name(category) in amazon.categories_in(_downloads()):
            return _read_amazon(_downloads(), category, "amazon", "original")
        if stocked := [folder for folder in folders.values() if amazon.categories_in(folder)]:
            raise _missing_category(stocked[0], category)
    if data in ("auto", "demo", "amazon") and category not in (*CATEGORIES, *CATEGORIES.values()):
        raise InputError(f"There is no data for the category {category!r}. {choices(category, CATEGORIES)}")
    if data in ("auto", "demo"):
        return _demo(parameters.seed)
    if data == "amazon":
        amazon.download_category(_full_name(category), _downloads())
        return _read_amazon(_downloads(), category, "amazon", "original")
    return _read_path(data, category, parameters.reading())


def dense_subset(catalogue: Catalogue, max_links: int | None, max_products: int | None, seed: int) -> Catalogue:
    """Random products, each with its neighbours, and all links among them, up to the limits."""
    n_products = len(catalogue.items)
    rng = generator(seed, "subset")
    order = np.lexsort((rng.random(n_products), neighbourhoods(catalogue.links, n_products, rng)))
    completed_by = np.sort(np.argsort(order)[catalogue.links].max(axis=1))
    size = min(n_products, max_products or n_products)
    if max_links and max_links < len(completed_by):
        size = min(size, completed_by[max_links])
    return catalogue if size == n_products else catalogue.restricted_to(order[:size])


def _demo(seed: int) -> Dataset[Catalogue]:
    folder = cache_dir("demo", f"cprfa-{seed}")
    demo.write(folder, seed)
    return Dataset("demo", "synthetic", "demo", amazon.read_category(folder, demo.CATEGORY))


def _read_path(data: str, category: str, reading: Reading) -> Dataset[Catalogue]:
    path = data_path(data)
    if not path.exists():
        raise InputError(f"There is no file or folder at {data}. {choices(data, ['auto', 'demo', 'amazon', 'a path'])}")
    folder = open_folder(path)
    if path.is_file() and (match := re.fullmatch(r"meta_(.+)\.jsonl?", plain_name(path))):
        return _read_amazon(folder, match[1], data)
    is_table = plain_name(path).lower() in (name + suffix for name in TABLES for suffix in SUFFIXES)
    if not (is_container(path) or is_workbook(path) or is_table):
        raise InputError(
            f"{path.name} is not a catalogue. Give a folder, zip or workbook of tables, or a meta_<C> file."
        )
    if amazon.categories_in(folder) and not find_table(path, "items"):
        return _read_amazon(folder, category, data)
    name = path.stem if path.suffix.lower() == ".zip" else name_of(path, *TABLES)
    return _recognised(Dataset(name, "own", data, read_catalogue(path, reading), reading))


def _read_amazon(folder: Location, category: str, data: str, evidence: str = "own") -> Dataset[Catalogue]:
    full_name = _full_name(category)
    if full_name not in amazon.categories_in(folder):
        raise _missing_category(folder, category)
    return _recognised(Dataset(_short_name(full_name), evidence, data, amazon.read_category(folder, full_name)))


def _recognised(dataset: Dataset) -> Dataset[Catalogue]:
    name, evidence = KNOWN.get(dataset.content.digest[:16], (dataset.name, dataset.evidence))
    return replace(dataset, name=name, evidence=evidence)


def _missing_category(folder: Location, category: str) -> InputError:
    present = choices(category, map(_short_name, amazon.categories_in(folder)))
    official = " Use -p data amazon to download the official files." if category in CATEGORIES else ""
    return InputError(f"{folder} has no meta_{_full_name(category)} file. {present}{official}")


def _full_name(category: str) -> str:
    return CATEGORIES.get(category, category)


def _short_name(category: str) -> str:
    return {full: short for short, full in CATEGORIES.items()}.get(category, category)


def _downloads() -> Path:
    return cache_dir("downloads", "amazon")
