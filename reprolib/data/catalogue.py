"""A product catalogue with the links between its products, whatever format it came from."""

import hashlib
import json
from collections import Counter
from dataclasses import dataclass, field, replace
from functools import cached_property

import numpy as np
import pandas as pd

from reprolib.data.files import Location

ITEM_COLUMNS = ["item_id", "title", "text", "category", "tags"]


@dataclass(frozen=True)
class Catalogue:
    """Products are sorted by id, and everything else refers to them by row, so the order of a file changes nothing."""

    items: pd.DataFrame  # ITEM_COLUMNS, all text; `tags` holds the brand and every category label, tab-separated
    links: np.ndarray  # (n, 2) distinct directed pairs
    sets: np.ndarray | None = None  # (n, 2) of (set, product), of outfits, rooms or orders
    ratings: pd.DataFrame | None = None  # item, rating, count
    photos: dict[str, Location] = field(default_factory=dict)  # by item id
    image_features: Location | None = None  # an Amazon .b file
    dropped: Counter[str] = field(default_factory=Counter)
    # The sets are orders, in which a pair may recur. They have no links: a few large ones would make millions.
    has_orders: bool = False
    times: np.ndarray | None = None  # of each order, if known

    @property
    def sizes(self) -> dict[str, int]:
        if self.has_orders and self.sets is not None:
            return {"items": len(self.items), "orders": len(np.unique(self.sets[:, 0])), "rows": len(self.sets)}
        return {"items": len(self.items), "rows": len(self.links)}

    @cached_property
    def digest(self) -> str:
        """Equal for files that hold the same products, links, sets and ratings. Images are not covered."""
        digest = hashlib.sha256()
        for row in self.items.itertuples(index=False):
            digest.update(json.dumps(list(row)).encode())
        tables = [self.links, self.sets, self.ratings]
        for table in [*tables, self.times] if self.has_orders else tables:
            digest.update(b"none" if table is None else np.ascontiguousarray(table, dtype="<f8").tobytes())
        return digest.hexdigest()

    def restricted_to(self, rows: np.ndarray) -> "Catalogue":
        """The products in ``rows``, with the links, sets and ratings among them."""
        rows = np.sort(rows)
        new_row = np.full(len(self.items), -1)
        new_row[rows] = np.arange(len(rows))
        links = new_row[self.links]
        sets, ratings = self.sets, self.ratings
        if sets is not None:
            sets = np.column_stack([sets[:, 0], new_row[sets[:, 1]]])
            sets = sets[sets[:, 1] >= 0]
        if ratings is not None:
            ratings = ratings.assign(item=new_row[ratings["item"]]).query("item >= 0")
        items = self.items.iloc[rows].reset_index(drop=True)
        return replace(self, items=items, links=links[(links >= 0).all(axis=1)], sets=sets, ratings=ratings)


def item_table(rows: list[tuple[str, ...]]) -> pd.DataFrame:
    return pd.DataFrame(sorted(rows), columns=ITEM_COLUMNS, dtype=str)


def item_row(item_id: str, title: str, description: str, category: str, tags: list[str]) -> tuple[str, ...]:
    """A product with neither title nor description is described by its brand and categories."""
    tags = list(dict.fromkeys(filter(None, tags)))
    text = ". ".join(filter(None, [title, description])) or ", ".join(tags)
    return item_id, " ".join(title.split()), " ".join(text.split()), category, "\t".join(tags)


def clean_links(pairs: np.ndarray, dropped: Counter[str]) -> np.ndarray:
    """Sorted distinct links between two different known products; -1 marks an unknown one."""
    known = pairs[(pairs >= 0).all(axis=1)].astype(np.int64)
    different = known[known[:, 0] != known[:, 1]]
    keys = np.unique(different[:, 0] << 32 | different[:, 1])
    dropped["link to a product outside the catalogue"] += len(pairs) - len(known)
    dropped["link from a product to itself"] += len(known) - len(different)
    dropped["repeated link"] += len(different) - len(keys)
    return np.column_stack([keys >> 32, keys & 0xFFFFFFFF])


def links_within(sets: np.ndarray) -> np.ndarray:
    """Every ordered pair of different products that share a set."""
    members = pd.DataFrame(sets, columns=["set", "item"])
    return clean_links(members.merge(members, on="set")[["item_x", "item_y"]].to_numpy(), Counter())


def rating_table(counts: Counter[tuple[int, float]]) -> pd.DataFrame | None:
    rows = sorted((item, rating, count) for (item, rating), count in counts.items())
    return pd.DataFrame(rows, columns=["item", "rating", "count"]) if rows else None
