"""A catalogue in the user's own layout: items, links or sets, and optionally photos and ratings."""

from collections import Counter
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd

from reprolib.data.catalogue import Catalogue, clean_links, item_row, item_table, links_within, rating_table
from reprolib.data.files import Location, entries, find, line_error, open_folder
from reprolib.data.finding import Table, find_table
from reprolib.data.ids import check_match
from reprolib.data.interactions import Source
from reprolib.data.photos import SUFFIXES, check_photo
from reprolib.data.ratings import rated
from reprolib.data.reading import Reading
from reprolib.data.tables import Wanted, read_table
from reprolib.errors import InputError

# A set of n products makes n² links.
MAX_SET_SIZE = 1000


def read_catalogue(path: Path, reading: Reading | None = None) -> Catalogue:
    """``path`` is a folder, a zip, a workbook with a sheet for each table, or one of the tables."""
    reading = reading or Reading()
    items_file, links_file, sets_file = (find_table(path, name) for name in ("items", "links", "sets"))
    if items_file is None:
        raise InputError(f"{path} has neither an items.csv nor an Amazon meta_<category> file.")
    if links_file and sets_file:
        raise InputError(f"{path} has both {links_file.name} and {sets_file.name}. Keep the one to learn from.")
    dropped: Counter[str] = reading.dropped
    items = _read_items(items_file, dropped, reading)
    ids = pd.Index(items["item_id"])
    sets = None
    if links_file:
        table = read_table(links_file, Wanted(["source", "target"]), reading)
        check_match(pd.concat([table["source"], table["target"]]), links_file, ids)
        links = clean_links(np.column_stack([ids.get_indexer(table[end]) for end in ("source", "target")]), dropped)
    elif sets_file:
        sets = _read_sets(sets_file, ids, dropped, reading)
        links = links_within(sets)
    else:
        raise InputError(f"{path} needs a links.csv (source,target) or a sets.csv (set_id,item_id).")
    ratings_file = find_table(path, "ratings")
    ratings = _read_ratings(ratings_file, ids, dropped, reading) if ratings_file else None
    photos = find_photos(open_folder(path), ids, dropped)
    return Catalogue(items, links, sets, ratings, photos, dropped=+dropped)


def product_row(item: Mapping[str, str]) -> tuple[str, ...]:
    """Any column but the id, title, description and category becomes a tag."""
    category, others = item.get("category", ""), sorted(item.keys() - {"item_id", "title", "description", "category"})
    tags = [category, *(f"{column} {item[column]}" for column in others if item[column])]
    return item_row(item["item_id"], item.get("title", ""), item.get("description", ""), category, tags)


def _read_items(file: Table, dropped: Counter[str], reading: Reading) -> pd.DataFrame:
    table = read_table(file, Wanted(["item_id"]), reading)
    if not {"title", "description"} & set(table.columns):
        raise InputError(
            f"{file.name} needs a title or a description column; it has {', '.join(table.columns)}. Name one as in "
            "-p columns title=NAME."
        )
    distinct = table.drop_duplicates()
    dropped["repeated product"] += len(table) - len(distinct)
    if (clash := distinct["item_id"].duplicated()).any():
        line = clash.idxmax()
        raise line_error(file, line, f"the id {distinct.loc[line, 'item_id']!r} already names a different product")
    return item_table([product_row(item) for item in distinct.to_dict("records")])


def _read_sets(file: Table, ids: pd.Index, dropped: Counter[str], reading: Reading) -> np.ndarray:
    table = read_table(file, Wanted(["set_id", "item_id"]), reading)
    check_match(table["item_id"], file, ids)
    sizes = table["set_id"].value_counts()
    if (sizes > MAX_SET_SIZE).any():
        raise InputError(f"{file.name}: set {sizes.idxmax()!r} has {sizes.max()} rows; the limit is {MAX_SET_SIZE}.")
    members = np.column_stack([pd.factorize(table["set_id"], sort=True)[0], ids.get_indexer(table["item_id"])])
    known = members[members[:, 1] >= 0]
    distinct = np.unique(known, axis=0)
    dropped["set member outside the catalogue"] += len(members) - len(known)
    dropped["repeated set member"] += len(known) - len(distinct)
    return distinct


def _read_ratings(file: Table, ids: pd.Index, dropped: Counter[str], reading: Reading) -> pd.DataFrame | None:
    table = read_table(file, Wanted(["item_id", "rating"]), reading)
    check_match(table["item_id"], file, ids)
    table = rated(Source(file, table), reading, dropped)
    values, rows = table["rating"], ids.get_indexer(table["item_id"])
    dropped["rating of a product outside the catalogue"] += int((rows < 0).sum())
    return rating_table(Counter((int(row), value) for row, value in zip(rows, values, strict=True) if row >= 0))


def find_photos(folder: Location, ids: pd.Index, dropped: Counter[str]) -> dict[str, Location]:
    images = find(folder, "images")
    if images is None or not images.is_dir():
        return {}
    files = [file for file in entries(images) if file.suffix.lower() in SUFFIXES]
    photos = {file.stem: file for file in files if file.stem in ids}
    dropped["photo of an unknown product, or a second photo"] += len(files) - len(photos)
    for photo in photos.values():
        check_photo(photo)
    return photos
