"""The Amazon product files of 2014, 2018 and 2023, streamed."""

import ast
import html
import json
import re
from array import array
from collections import Counter
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from reprolib.data.catalogue import Catalogue, clean_links, item_row, item_table, rating_table
from reprolib.data.downloads import download
from reprolib.data.files import Location, find, line_error, numbered_lines, open_binary, plain_name
from reprolib.data.numbers import parse_number
from reprolib.errors import InputError
from reprolib.progress import progress

OFFICIAL_2014 = "https://snap.stanford.edu/data/amazon/productGraph/"
IMAGE_RECORD = np.dtype([("asin", "S10"), ("features", "<f4", 4096)])
# Past what an encoder's 512 tokens can hold; bounds memory on the full files.
MAX_DESCRIPTION_CHARACTERS = 2500
MAX_NESTING = 20  # real records have two levels
TOO_DEEP = f"lists are nested deeper than the limit of {MAX_NESTING}"
# Scraped titles often end in the middle of a tag.
MARKUP = re.compile(r"</?[a-zA-Z][^<>]*>|<[a-zA-Z]+ [a-z]+=[^<>]*$")


class Product(NamedTuple):
    asin: str
    title: str
    description: str
    brand: str
    categories: list[str]
    bought_with: list[str]


def categories_in(folder: Location) -> list[str]:
    """Each <C> for which the folder has a ``meta_<C>`` file."""
    matches = (re.fullmatch(r"meta_(.+)\.jsonl?", plain_name(file)) for file in folder.iterdir())
    return sorted({match[1] for match in matches if match})


def download_category(category: str, folder: Path) -> None:
    # The metadata comes last, so a folder that has it is complete.
    download(f"{OFFICIAL_2014}categoryFiles/ratings_{category}.csv", folder)
    download(f"{OFFICIAL_2014}image_features/categoryFiles/image_features_{category}.b", folder)
    download(f"{OFFICIAL_2014}categoryFiles/meta_{category}.json.gz", folder)


def read_category(folder: Location, category: str) -> Catalogue:
    """The category's metadata, with the ratings and image features that lie beside it."""
    meta = find(folder, f"meta_{category}.json", f"meta_{category}.jsonl")
    if meta is None:
        present = ", ".join(categories_in(folder)) or "none"
        raise InputError(f"{folder} has no meta_{category} file. The categories that it has: {present}.")
    dropped: Counter[str] = Counter()
    rows: dict[str, tuple[str, ...]] = {}
    codes: dict[str, int] = {}  # links are held as integers: the full files have tens of millions
    ends = array("i")
    for product in progress(read_products(meta), f"Reading {meta.name}", unit=" products"):
        dropped["repeated product"] += product.asin in rows
        leaf = product.categories[-1] if product.categories else ""
        tags = [product.brand, *product.categories]
        rows.setdefault(product.asin, item_row(product.asin, product.title, product.description, leaf, tags))
        source = codes.setdefault(product.asin, len(codes))
        for target in product.bought_with:
            ends.extend((source, codes.setdefault(target, len(codes))))
    if not rows:
        raise InputError(f"{meta.name} holds no products.")
    row_of = {asin: row for row, asin in enumerate(sorted(rows))}
    row_of_code = np.array([row_of.get(asin, -1) for asin in codes], dtype=np.int32)
    links = clean_links(row_of_code[np.asarray(ends)].reshape(-1, 2), dropped)
    names = ("ratings_{}.csv", "{}.csv", "{}.jsonl", "{}.json", "reviews_{}.json")
    ratings_file = find(folder, *(name.format(category) for name in names))
    ratings = rating_table(count_ratings(ratings_file, row_of, dropped)) if ratings_file else None
    images = find(folder, f"image_features_{category}.b")
    return Catalogue(item_table(list(rows.values())), links, ratings=ratings, image_features=images, dropped=+dropped)


def read_products(file: Location) -> Iterator[Product]:
    for number, line in numbered_lines(file):
        record = _parse_record(file, number, line)
        asin = record.get("parent_asin") or record.get("asin")
        if not isinstance(asin, str):
            raise line_error(file, number, "the product has no asin")
        try:
            # 2014, 2018 and 2023 in turn; 2023 has no also-bought list, only bought-together.
            related = record.get("related") or {}
            bought_with = related.get("also_bought") or record.get("also_buy") or record.get("bought_together")
            yield Product(
                asin,
                title=_plain_text(record.get("title")),
                description=_plain_text(record.get("description"))[:MAX_DESCRIPTION_CHARACTERS],
                brand=_plain_text(record.get("brand") or record.get("store")),
                categories=[_plain_text(label) for label in _texts(record.get("categories") or record.get("category"))],
                bought_with=_texts(bought_with),
            )
        except RecursionError as error:
            raise line_error(file, number, TOO_DEEP) from error
        except (TypeError, AttributeError) as error:
            raise line_error(file, number, "a field that should hold text holds something else") from error


def count_ratings(file: Location, row_of: dict[str, int], dropped: Counter[str]) -> Counter[tuple[int, float]]:
    """How often each product got each rating, from a ratings CSV or a file of reviews."""
    counts: Counter[tuple[int, float]] = Counter()
    is_csv = plain_name(file).lower().endswith(".csv")
    for number, line in numbered_lines(file):
        if is_csv:
            fields = [field.strip(' "') for field in line.split(",")]
            if len(fields) not in (3, 4):
                raise line_error(file, number, "expected user, product, rating and time, separated by commas")
            if fields[2].lower() == "rating":
                continue
            # The user comes first in 2014 and 2023, the product in 2018.
            row, rating = row_of.get(fields[1], row_of.get(fields[0])), fields[2]
        else:
            review = _parse_record(file, number, line)
            row = row_of.get(str(review.get("parent_asin") or review.get("asin")))
            rating = str(review.get("rating", review.get("overall")))
        value = parse_number(rating, file, number, "rating")
        if row is None:
            dropped["rating of a product outside the catalogue"] += 1
        else:
            counts[row, value] += 1
    return counts


def read_image_features(file: Location, asins: Sequence[str]) -> np.ndarray:
    """The 4,096 features of each product in ``asins``; NaN where the file has none."""
    row_of = {asin.encode(): row for row, asin in enumerate(asins)}
    features = np.full((len(asins), 4096), np.nan, dtype=np.float32)
    with open_binary(file) as stream:
        for block in progress(iter(lambda: stream.read(1024 * IMAGE_RECORD.itemsize), b""), f"Reading {file.name}"):
            if len(block) % IMAGE_RECORD.itemsize:
                raise InputError(f"{file.name} ends in the middle of a record: it is cut short, or not a .b file.")
            for asin, vector in np.frombuffer(block, IMAGE_RECORD):
                if asin in row_of:
                    features[row_of[asin]] = vector
    return features


def _parse_record(file: Location, number: int, line: str) -> dict[str, Any]:
    """JSON, or the Python literals of 2014, which are parsed and never run."""
    for parse in (json.loads, ast.literal_eval):
        try:
            record = parse(line)
        except RecursionError as error:
            raise line_error(file, number, TOO_DEEP) from error
        except (ValueError, TypeError, SyntaxError, MemoryError):
            continue
        if isinstance(record, dict):
            return record
    raise line_error(file, number, "expected one record, as JSON or a Python literal of plain values")


def _texts(value: Any, depth: int = 0) -> list[str]:
    if isinstance(value, str):
        return [value]
    if depth == MAX_NESTING:
        raise RecursionError
    return [text for part in value or [] for text in _texts(part, depth + 1)]


def _plain_text(value: Any) -> str:
    text = html.unescape(MARKUP.sub(" ", " ".join(_texts(value))))
    # Some descriptions hold half of a surrogate pair, which no encoder takes.
    return " ".join(text.encode(errors="ignore").decode().split())
