"""Who took up what, and whether it worked, in one form whatever file it came from."""

from collections import Counter
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd

from reprolib.data.files import line_error
from reprolib.data.finding import Table
from reprolib.data.interactions import Source, described, digest_of
from reprolib.data.numbers import parse_numbers
from reprolib.data.ratings import RatingSet
from reprolib.data.reading import Reading
from reprolib.data.tables import Wanted, read_attributes, read_table
from reprolib.data.times import DAY, parse_times
from reprolib.errors import InputError

ADOPTIONS = Wanted(
    ("user_id", "item_id"), ("timestamp", "outcome", "outcome_timestamp", "propensity", "title"), is_log=True
)
OFFERED_IN = "offered_in"  # a column of the items: those with one value were on offer together
OUTCOMES = (
    dict.fromkeys(("true", "t", "yes", "y", "1", "1.0", "1,0"), 1.0)
    | dict.fromkeys(("false", "f", "no", "n", "0", "0.0", "0,0"), 0.0)
    | {"": np.nan}
)
GOOD_RATING, TOP_RATING = 4, 5


@dataclass(frozen=True)
class AdoptionSet:
    users: pd.DataFrame  # `user_id` and any attributes as text, sorted by id
    items: pd.DataFrame  # `item_id` and any attributes as text, sorted by id
    # `user` and `item` (rows of those), `time`, `outcome` (1, 0 or NaN) and when that was `known`; by user, then time.
    # The times are NaN where the data has none. `propensity`, if given, is the chance that the user got this item.
    adoptions: pd.DataFrame
    dropped: Counter[str]
    # `user`, `item` and `outcome` of more pairs, assigned at random beside the chosen ones. Such data has no times.
    assigned: pd.DataFrame | None = None

    @cached_property
    def is_trial(self) -> bool:
        """Whether people were given their items at random."""
        return "propensity" in self.adoptions

    @cached_property
    def is_timed(self) -> bool:
        """Whether adoptions were chosen in a known order."""
        return bool(self.adoptions["time"].notna().any()) and not self.is_trial

    @property
    def sizes(self) -> dict[str, int]:
        return {"users": len(self.users), "items": len(self.items), "rows": len(self.adoptions)}

    @cached_property
    def digest(self) -> str:
        return digest_of(self.users, self.items, pd.concat([self.adoptions, self.assigned]).fillna(-1))

    def without_outcomes(self) -> "AdoptionSet":
        return replace(self, adoptions=self.adoptions.assign(outcome=np.nan))


def read_adoptions(file: Table, path: Path, reading: Reading) -> AdoptionSet:
    """The user's own adoptions, and the tables of users and items at ``path``."""
    reading.named = path
    table = read_table(file, ADOPTIONS, reading)
    if "outcome" not in table and (others := reading.unread.get(file.name)):
        raise InputError(
            f"{file.name} has no column outcome, but it has {', '.join(others)}. Name the column of outcomes with "
            "-p columns outcome=NAME, or add a blank one."
        )
    table = table.assign(**{name: "" for name in ("timestamp", "outcome", "outcome_timestamp") if name not in table})
    words = table["outcome"].str.lower()
    if (unclear := ~words.isin(OUTCOMES)).any():
        line = unclear.idxmax()
        raise line_error(file, line, f"the outcome {table.loc[line, 'outcome']!r} is neither true, false nor blank")
    is_timed = (table["timestamp"] != "").any()
    time = parse_times(table["timestamp"], file, reading.dates) if is_timed else np.full(len(table), np.nan)
    known, is_dated = time.copy(), (table["outcome_timestamp"] != "").to_numpy()
    known[is_dated] = parse_times(table["outcome_timestamp"][is_dated], file, reading.dates)
    known = np.where(known == time // DAY * DAY, time, known)  # a date with no clock, on the day of the adoption
    if (early := known < time).any():
        raise line_error(file, table.index[early.argmax()], "outcome_timestamp is before timestamp")
    rows = table[["user_id", "item_id"]].assign(time=time, outcome=words.map(OUTCOMES).astype(float), known=known)
    if "propensity" in table:
        rows["propensity"] = parse_numbers(table["propensity"], file, "propensity")
        if (wrong := ~rows["propensity"].between(0, 1, inclusive="right")).any():
            raise line_error(file, wrong.idxmax(), "a propensity is a chance, above 0 and at most 1")
    users, items = (read_attributes(path, f"{kind}_id", reading, f"{kind}s") for kind in ("user", "item"))
    data = adoption_set(Source(file, rows), users, items, table)
    return replace(data, dropped=data.dropped + reading.dropped)


def adoption_set(
    adoptions: Source, users: Source | None, items: Source | None, log: pd.DataFrame | None = None
) -> AdoptionSet:
    """``adoptions`` has the two ids, and ``time``, ``outcome`` and ``known`` as numbers. ``log`` may have titles."""
    file, table = adoptions
    if table.empty:
        raise InputError(f"{file.name} has no adoptions.")
    distinct = table.drop_duplicates()
    if (clash := distinct.duplicated(["user_id", "item_id", "time"])).any():
        raise line_error(file, clash.idxmax(), "an earlier line gives this adoption another outcome")
    dropped = Counter({"repeated adoption": len(table) - len(distinct)})
    (user, user_ids), (item, item_ids) = (pd.factorize(distinct[name], sort=True) for name in ("user_id", "item_id"))
    user_table = described(user_ids, users, "user", "participation", dropped)
    item_table = described(item_ids, items, "item", "participation", dropped, log)
    return AdoptionSet(user_table, item_table, _ordered(distinct.assign(user=user, item=item)), +dropped)


def from_ratings(data: RatingSet) -> AdoptionSet:
    """To rate is to adopt, and four stars of five are a success."""
    ratings = data.ratings
    if data.is_implicit or "time" not in ratings or not GOOD_RATING <= ratings["rating"].max() <= TOP_RATING:
        raise InputError(
            "Ratings can stand for adoptions only if they have timestamps and go up to 5. Write adoptions.csv instead."
        )
    rows = ratings.assign(outcome=(ratings["rating"] >= GOOD_RATING).astype(float), known=ratings["time"])
    return AdoptionSet(data.users, data.items, _ordered(rows), data.dropped)


def _ordered(rows: pd.DataFrame) -> pd.DataFrame:
    rows = rows.filter(["user", "item", "time", "outcome", "known", "propensity"]).astype(
        {"user": np.int32, "item": np.int32}
    )
    return rows.sort_values(["user", "time", "item"], ignore_index=True)
