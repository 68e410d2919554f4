"""From the ``data`` and ``category`` parameters to a catalogue."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pandas as pd

from reprolib.data import amazon
from reprolib.data.catalogue import Catalogue, links_within
from reprolib.data.files import Location, is_container, name_of, open_folder, plain_name
from reprolib.data.finding import SUFFIXES, Table, find_table, main_table, only_table
from reprolib.data.header_rows import LayoutError
from reprolib.data.orders import read_orders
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
ORDER_TABLES = ("orders", "order_lines", "purchases")
# The catalogues of the published runs, by the start of their digest.
KNOWN: dict[str, tuple[str, str]] = {
    "0e4ae03d71edfff0": ("music", "subset"),
    "f3fe06bea26ba1af": ("clothing", "subset"),
    "61eeb3c5c79d74b4": ("cell_phones", "subset"),
    "a0ada131fad01dc3": ("mango", "stand-in"),
    "81139536a3356058": ("ikea", "stand-in"),
}


PROTOCOL_NEEDS = {"paper": "", "strict": "", "cold": ""}
FEWEST_PRODUCTS = 500  # that a sample keeps, however many links they have


def ruled_out(catalogue: Catalogue) -> dict[str, str]:
    """The protocols that its columns do not allow, each with the reason."""
    reason = "it splits links at random, and these are orders"
    return {"paper": reason, "cold": reason} if catalogue.has_orders else {}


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
    """Random products, each with its neighbours, and the links among them, or a part of those if dense."""
    n_products = len(catalogue.items)
    rng = generator(seed, "subset")
    order = np.lexsort((rng.random(n_products), neighbourhoods(catalogue.links, n_products, rng)))
    completed_by = np.sort(np.argsort(order)[catalogue.links].max(axis=1))
    size = min(n_products, max_products or n_products)
    if max_links and max_links < len(completed_by):
        size = min(size, max(completed_by[max_links], min(FEWEST_PRODUCTS, max_links // 10)))
    sample = catalogue if size == n_products else catalogue.restricted_to(order[:size])
    return _thinned(sample, max_links, rng) if max_links and len(sample.links) > max_links else sample


def order_subset(catalogue: Catalogue, max_lines: int | None, max_products: int | None, seed: int) -> Catalogue:
    """The latest orders, or random ones where they have no dates, and the best-selling products."""
    lines = catalogue.sets
    assert lines is not None
    if max_lines and len(lines) > max_lines:
        sizes = np.bincount(lines[:, 0])
        order = (
            generator(seed, "subset").permutation(len(sizes))
            if catalogue.times is None
            else np.argsort(-catalogue.times)
        )
        lines = lines[np.isin(lines[:, 0], order[sizes[order].cumsum() <= max_lines])]
        catalogue = replace(catalogue, sets=lines)
    if max_products and len(catalogue.items) > max_products:
        sales = np.bincount(lines[:, 1], minlength=len(catalogue.items))
        return catalogue.restricted_to(np.argsort(-sales, kind="stable")[:max_products])
    return catalogue


def _thinned(catalogue: Catalogue, max_links: int, rng: np.random.Generator) -> Catalogue:
    """Random sets, the large ones in part, or random pairs of products with their links in both directions."""
    if (sets := catalogue.sets) is not None:
        turn = pd.Series(rng.random(len(sets))).groupby(sets[:, 0]).rank().to_numpy()
        sets = sets[turn**2 <= max_links / 50]  # or a few large sets would take all the links
        order = rng.permutation(np.flatnonzero(sizes := np.bincount(sets[:, 0])))
        sets = sets[np.isin(sets[:, 0], order[(sizes * (sizes - 1))[order].cumsum() <= max_links])]
        return replace(catalogue, sets=sets, links=links_within(sets))
    pair = np.unique(np.sort(catalogue.links), axis=0, return_inverse=True)[1]
    kept = np.argsort(rng.permutation(pair.max() + 1)[pair], kind="stable")[:max_links]
    return replace(catalogue, links=catalogue.links[np.sort(kept)])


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
    if file := _order_lines(path, is_table):
        try:
            return Dataset(name_of(path, *ORDER_TABLES), "own", data, read_orders(file, path, reading), reading)
        except LayoutError as error:
            raise InputError(f"{error} (A single table is read as order lines: it is not a catalogue.)") from None
    if amazon.categories_in(folder) and not find_table(path, "items"):
        return _read_amazon(folder, category, data)
    name = path.stem if path.suffix.lower() == ".zip" else name_of(path, *TABLES)
    return _recognised(Dataset(name, "own", data, read_catalogue(path, reading), reading))


def _order_lines(path: Path, is_table: bool) -> Table | None:
    """The table of order lines at ``path``, if any: one named `orders`, or one of any name that stands alone."""
    has_links = (is_container(path) or is_workbook(path)) and find_table(path, "links", "sets")
    if is_table or has_links or (is_container(path) and amazon.categories_in(open_folder(path))):
        return None
    file = main_table(path, *ORDER_TABLES)
    return file or (None if find_table(path, "items") else only_table(path))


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
