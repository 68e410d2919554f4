"""From the names in a user's header to ours."""

import re
import unicodedata
from collections.abc import Mapping, Sequence
from typing import NamedTuple

from reprolib.data.reading import NO_COLUMN
from reprolib.errors import InputError

# Compared by their letters and digits alone, so `userId` and `User ID` need no entry. Of the names that a header has,
# those of the earliest group count, and two of one group are ambiguous.
USUAL: dict[str, tuple[str, ...]] = {
    "user_id": (
        "customer_unique_id",  # beside a customer_id that is new for each order
        "customer_id member_id listener_id reviewer_id uid",
        "user customer listener",
        "client_id visitor_id buyer_id account_id username customer_no customer_number customer_user_id member_number",
    ),
    "item_id": (
        "movie_id",
        "product_id track_id song_id book_id article_id challenge_id sku asin isbn",
        "item movie product track song",
        "parent_asin stock_code product_code item_code item_no item_number product_no product_number lineitem_sku",
    ),
    "rating": ("stars score", "overall"),
    "timestamp": ("datetime created_at rated_at played_at", "date", "order_date invoice_date unix_review_time"),
    "outcome_timestamp": ("outcome_date outcome_time outcome_at result_date result_time",),
    "order_id": (
        "order_no order_number invoice_id invoice_no invoice_number transaction_id basket_id receipt_id receipt_no",
        "order invoice transaction basket receipt bill_no cart_id",
    ),
    "session_id": ("session ga_session_id playlist_id visit_id",),
    "position": ("pos seq sequence step timeframe",),
    "quantity": ("qty lineitem_quantity count play_count plays listens clicks views purchases", "units"),
    "title": ("product_name item_name track_name product_title item_title lineitem_name", "description"),
    "artist": ("artist_name",),
    "set_id": ("outfit_id basket_id order_id",),
    "source": ("source_id",),
    "target": ("target_id",),
}
NAMES_AS_IDS = "track_name song_name product_name item_name"  # of a log that has no column of ids
LABELS = ("title", "description", "category", "artist", "genres", "offered_in")  # text, even where it looks numeric
OURS = tuple(dict.fromkeys((*USUAL, "time_of_day", "outcome", "propensity", *LABELS)))


class Wanted(NamedTuple):
    required: Sequence[str]  # never blank
    optional: Sequence[str] = ()  # like those, these may go by a usual name
    is_log: bool = False  # its rows are what people did, and any other column is left unread

    @property
    def is_keyed(self) -> bool:
        """Whether it has an id, and what is known of that user or item."""
        return len(self.required) == 1 and not self.is_log


def tidy(name: str) -> str:
    return re.sub(r"[\s-]+", "_", unicodedata.normalize("NFC", name).strip().lower())


def written_names(fields: Sequence[str]) -> list[str]:
    """Blank for a column without a name, such as the index that pandas saves. RecBole's types go too."""
    names = [
        re.sub(r"^(unnamed:_\d+|__index_level_\d+__)$|:(token|float)(_seq)?$", "", tidy(field)) for field in fields
    ]
    while names and not names[-1]:
        names.pop()
    return names


def our_names(written: Sequence[str], wanted: Wanted, given: Mapping[str, Sequence[str]]) -> list[str]:
    """The header with the user's ``given`` names, and then usual ones, turned into ours."""
    (required, optional, is_log), is_keyed = wanted, wanted.is_keyed
    unwanted = [ours for ours in given if NO_COLUMN in given[ours] and ours not in required]
    renamed: dict[str, str] = {}
    for ours in sorted(given, key=lambda name: name not in required):
        # With source=item_id, the item_id of the items' own table stays what it is.
        is_wanted = ours in required or ours in optional or not {*given[ours]} & ({*required} - {*given})
        # With item_id=id, the id of a table of ratings is most likely that of its rows.
        present = [name for name in given[ours] if name in written and (name != "id" or is_keyed)]
        if is_wanted and present:
            renamed.setdefault(present[0], ours)
    names = [renamed.get(name, "" if name in (*renamed.values(), *unwanted) else name) for name in written]
    for ours in (name for name in (*required, *optional) if name not in (*names, *unwanted)):
        groups = [ours, *(f"{group} id" if is_keyed and ours in required else group for group in USUAL.get(ours, ()))]
        if ours == "timestamp" and "rating" not in optional:  # beside ratings it could be a duration
            groups.append("time")
        if "id" in given.get(ours, ()):
            groups.append("id")
        if ours == "item_id" and is_log:
            groups.append(NAMES_AS_IDS)
        candidates = [[name for name in names if _letters(name) in map(_letters, group.split())] for group in groups]
        if found := next((group for group in candidates if group not in ([], ["id"])), max(candidates)):
            if len(found) > 1 and ours not in LABELS:
                raise InputError(
                    f"both {found[0]} and {found[1]} could be {ours}; say which with -p columns {ours}={found[0]}"
                )
            names[names.index(found[0])] = ours
    return names


def is_exact(written: Sequence[str], required: Sequence[str], given: Mapping[str, Sequence[str]]) -> bool:
    """Whether it has the ``required`` columns with no need of a usual name."""
    present = set(map(_letters, written))
    return all(present & set(map(_letters, (ours, *given.get(ours, ())))) for ours in required)


def parse_columns(text: str) -> dict[str, list[str]]:
    """From ``ours=theirs,ours=theirs``, or the other way round. Any column may be set to `none`."""
    given: dict[str, list[str]] = {}
    for pair in re.split(r",(?=[^,=]*=)", text):
        ours, _, theirs = map(tidy, pair.partition("="))
        ours, theirs = (theirs, ours) if theirs in OURS and ours not in OURS else (ours, theirs)
        if (ours not in OURS and theirs != NO_COLUMN) or not theirs:
            raise ValueError(f"write it as user_id=Customer,item_id=Article, for any of {', '.join(OURS)}")
        given.setdefault(ours, []).append(theirs)
    return given


def could_be(ours: str, name: str) -> bool:
    """Whether it is our name for this column, or a usual one."""
    return _letters(name) in map(_letters, " ".join([ours, *USUAL.get(ours, ())]).split())


def is_known(name: str) -> bool:
    return any(could_be(ours, name) for ours in OURS)


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name)
