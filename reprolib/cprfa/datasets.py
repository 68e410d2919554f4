"""From the ``data`` and ``category`` parameters to a catalogue and its features."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np

from reprolib.cprfa import demo
from reprolib.cprfa.graph import neighbourhoods
from reprolib.cprfa.parameters import CprfaParameters, Limits
from reprolib.cprfa.products import Products, quality
from reprolib.data import amazon
from reprolib.data.catalogue import Catalogue
from reprolib.data.files import Location, open_folder, plain_name
from reprolib.data.own_catalogue import read_catalogue
from reprolib.data.tables import find_table
from reprolib.errors import InputError
from reprolib.models import encoders
from reprolib.seeds import generator
from reprolib.storage import cache_dir
from reprolib.study.chapter import Dataset
from reprolib.study.parameters import choices, data_path, data_root

CATEGORIES = {
    "clothing": "Clothing_Shoes_and_Jewelry",
    "cell_phones": "Cell_Phones_and_Accessories",
    "electronics": "Electronics",
    "movies": "Movies_and_TV",
    "music": "Digital_Music",
}
# The catalogues of the published runs, by the start of their digest.
KNOWN: dict[str, tuple[str, str]] = {
    "0e4ae03d71edfff0": ("music", "subset"),
    "f3fe06bea26ba1af": ("clothing", "subset"),
    "61eeb3c5c79d74b4": ("cell_phones", "subset"),
    "a0ada131fad01dc3": ("mango", "stand-in"),
    "81139536a3356058": ("ikea", "stand-in"),
}


def load(parameters: CprfaParameters) -> Dataset[Catalogue]:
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
    return _read_path(data, category)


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


def encode(catalogue: Catalogue, parameters: CprfaParameters, limits: Limits) -> Products:
    """Frozen features for each modality that the catalogue has."""
    ids, texts, device = catalogue.items["item_id"].tolist(), catalogue.items["text"].tolist(), parameters.torch_device
    features, tokens = {}, None
    if catalogue.image_features:
        features["image"] = amazon.read_image_features(catalogue.image_features, ids)
        if np.isnan(features["image"][:, 0]).all():
            raise InputError(f"{catalogue.image_features.name} has features for none of the catalogue's products.")
    elif rows := [row for row, item in enumerate(ids) if item in catalogue.photos]:
        vectors = encoders.encode_photos([catalogue.photos[ids[row]] for row in rows], parameters.image_encoder, device)
        features["image"] = np.full((len(ids), vectors.shape[1]), np.nan, dtype=np.float32)
        features["image"][rows] = vectors
    if any(texts):
        features["text"] = encoders.encode_texts(texts, parameters.text_encoder, limits.tokens, device)
        tokens = encoders.token_ids(texts, parameters.text_encoder, limits.lstm_tokens)
    if not features:
        raise InputError("No product has any text or image, so there is nothing for the models to read.")
    if catalogue.ratings is None or catalogue.ratings.empty:
        return Products(catalogue.items, features, tokens, None, None)
    return Products(catalogue.items, features, tokens, *quality(catalogue.ratings, len(ids), parameters.good_rating))


def _demo(seed: int) -> Dataset[Catalogue]:
    folder = cache_dir("demo", f"cprfa-{seed}")
    demo.write(folder, seed)
    return Dataset("demo", "synthetic", "demo", amazon.read_category(folder, demo.CATEGORY))


def _read_path(data: str, category: str) -> Dataset[Catalogue]:
    path = data_path(data)
    if not path.exists():
        raise InputError(f"There is no file or folder at {data}. {choices(data, ['auto', 'demo', 'amazon', 'a path'])}")
    folder = open_folder(path)
    if path.is_file() and (match := re.fullmatch(r"meta_(.+)\.jsonl?", plain_name(path))):
        return _read_amazon(folder, match[1], data)
    is_table = re.fullmatch(r"(items|links|sets)\.[ct]sv", plain_name(path).lower())
    if path.is_file() and path.suffix.lower() != ".zip" and not is_table:
        raise InputError(f"{path.name} is not a catalogue. Give a folder, a zip, its items.csv or a meta_<C> file.")
    if amazon.categories_in(folder) and not find_table(folder, "items"):
        return _read_amazon(folder, category, data)
    name = path.stem if path.suffix.lower() == ".zip" else Path(str(folder)).resolve().name
    return _recognised(Dataset(name, "own", data, read_catalogue(folder)))


def _read_amazon(folder: Location, category: str, data: str, evidence: str = "own") -> Dataset[Catalogue]:
    full_name = _full_name(category)
    if full_name not in amazon.categories_in(folder):
        raise _missing_category(folder, category)
    return _recognised(Dataset(_short_name(full_name), evidence, data, amazon.read_category(folder, full_name)))


def _recognised(dataset: Dataset) -> Dataset[Catalogue]:
    name, evidence = KNOWN.get(dataset.content.digest()[:16], (dataset.name, dataset.evidence))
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
