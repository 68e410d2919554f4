"""A shop's order lines, and which of its products are bought together."""

from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd

from reprolib.data.catalogue import Catalogue, item_table
from reprolib.data.files import open_folder
from reprolib.data.finding import Table
from reprolib.data.interactions import Source, described, numbered, without_returns
from reprolib.data.own_catalogue import find_photos, product_row
from reprolib.data.reading import Reading
from reprolib.data.tables import Wanted, read_attributes, read_table
from reprolib.data.times import DAY, SECONDS_FROM, parse_times
from reprolib.errors import InputError

ORDER_LINES = Wanted(("order_id", "item_id"), ("timestamp", "title", "quantity"), is_log=True)


def read_orders(file: Table, path: Path, reading: Reading) -> Catalogue:
    """A catalogue whose ``sets`` are the orders. A table of items at ``path`` may describe the products."""
    reading.named = path
    lines = Source(file, read_table(file, ORDER_LINES, reading))
    dropped: Counter[str] = reading.dropped.copy()
    table = without_returns(lines, dropped)
    if table.empty:
        raise InputError(f"{file.name} has no order lines.")
    (order, _), (item, ids) = numbered(table["order_id"]), numbered(table["item_id"])
    times = None
    if "timestamp" in table and (table["timestamp"] != "").any():
        time = pd.Series(parse_times(table["timestamp"], file, reading.dates))
        days = (time // DAY).groupby(order)
        if (days.max() > days.min()).mean() > 0.5 and time.min() > SECONDS_FROM:  # a till starts its numbers each day
            order = time.groupby([order, time // DAY]).ngroup().to_numpy()
        times = time.groupby(order).min().to_numpy()
    sets = np.unique(order.astype(np.int64) * len(ids) + item)
    dropped["repeated line of an order"] += len(table) - len(sets)
    items = described(
        ids, read_attributes(path, "item_id", reading, "items", "products"), "item", "sale", dropped, table
    )
    return Catalogue(
        item_table([product_row(row) for row in items.to_dict("records")]),
        np.empty((0, 2), np.int64),
        np.column_stack(np.divmod(sets, len(ids))),
        photos=find_photos(open_folder(path), pd.Index(ids), dropped),
        dropped=+dropped,
        has_orders=True,
        times=times,
    )
