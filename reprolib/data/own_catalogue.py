"""A catalogue in the user's own layout: items, links or sets, and optionally photos and ratings."""

from collections import Counter

import numpy as np
import pandas as pd

from reprolib.data.catalogue import Catalogue, clean_links, item_row, item_table, links_within, rating_table
from reprolib.data.files import Location, entries, find, line_error
from reprolib.data.tables import find_table, parse_number, read_table
from reprolib.errors import InputError

PHOTO_SUFFIXES = {".jpg", ".jpeg", ".png", ".webp"}
# A set of n products makes n² links.
MAX_SET_SIZE = 1000


def read_catalogue(folder: Location) -> Catalogue:
    items_file, links_file, sets_file = (find_table(folder, name) for name in ("items", "links", "sets"))
    if items_file is None:
        raise InputError(f"{folder} has neither an items.csv nor an Amazon meta_<category> file.")
    if links_file and sets_file:
        raise InputError(f"{folder} has both {links_file.name} and {sets_file.name}. Keep the one to learn from.")
    dropped: Counter[str] = Counter()
    items = _read_items(items_file, dropped)
    ids = pd.Index(items["item_id"])
    sets = None
    if links_file:
        table = read_table(links_file, ["source", "target"])
        links = clean_links(np.column_stack([ids.get_indexer(table[end]) for end in ("source", "target")]), dropped)
    elif sets_file:
        sets = _read_sets(sets_file, ids, dropped)
        links = links_within(sets)
    else:
        raise InputError(f"{folder} needs a links.csv (source,target) or a sets.csv (set_id,item_id).")
    ratings_file = find_table(folder, "ratings")
    ratings = _read_ratings(ratings_file, ids, dropped) if ratings_file else None
    photos = _find_photos(folder, ids, dropped)
    return Catalogue(items, links, sets, ratings, photos, dropped=+dropped)


def _read_items(file: Location, dropped: Counter[str]) -> pd.DataFrame:
    table = read_table(file, ["item_id"])
    if not {"title", "description"} & set(table.columns):
        raise InputError(f"{file.name} needs a title or a description column; it has {', '.join(table.columns)}.")
    distinct = table.drop_duplicates()
    dropped["repeated product"] += len(table) - len(distinct)
    if (clash := distinct["item_id"].duplicated()).any():
        line = clash.idxmax()
        raise line_error(file, line, f"the id {distinct.loc[line, 'item_id']!r} already names a different product")
    side_columns = sorted(set(table.columns) - {"item_id", "title", "description", "category"})
    rows = []
    for item in distinct.to_dict("records"):
        category = item.get("category", "")
        tags = [category, *(f"{column} {item[column]}" for column in side_columns if item[column])]
        rows.append(item_row(item["item_id"], item.get("title", ""), item.get("description", ""), category, tags))
    return item_table(rows)


def _read_sets(file: Location, ids: pd.Index, dropped: Counter[str]) -> np.ndarray:
    table = read_table(file, ["set_id", "item_id"])
    sizes = table["set_id"].value_counts()
    if (sizes > MAX_SET_SIZE).any():
        raise InputError(f"{file.name}: set {sizes.idxmax()!r} has {sizes.max()} rows; the limit is {MAX_SET_SIZE}.")
    members = np.column_stack([pd.factorize(table["set_id"], sort=True)[0], ids.get_indexer(table["item_id"])])
    known = members[members[:, 1] >= 0]
    distinct = np.unique(known, axis=0)
    dropped["set member outside the catalogue"] += len(members) - len(known)
    dropped["repeated set member"] += len(known) - len(distinct)
    return distinct


def _read_ratings(file: Location, ids: pd.Index, dropped: Counter[str]) -> pd.DataFrame | None:
    table = read_table(file, ["item_id", "rating"])
    values = [parse_number(text, file, line, "rating") for line, text in table["rating"].items()]
    rows = ids.get_indexer(table["item_id"])
    dropped["rating of a product outside the catalogue"] += int((rows < 0).sum())
    return rating_table(Counter((int(row), value) for row, value in zip(rows, values, strict=True) if row >= 0))


def _find_photos(folder: Location, ids: pd.Index, dropped: Counter[str]) -> dict[str, Location]:
    images = find(folder, "images")
    if images is None or not images.is_dir():
        return {}
    files = [file for file in entries(images) if file.suffix.lower() in PHOTO_SUFFIXES]
    photos = {file.stem: file for file in files if file.stem in ids}
    dropped["photo of an unknown product, or a second photo"] += len(files) - len(photos)
    return photos
