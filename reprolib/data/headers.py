"""From the names in a user's header to ours."""

import re
import unicodedata
from collections.abc import Mapping, Sequence

from reprolib.data.reading import NO_COLUMN
from reprolib.errors import InputError

# Compared by their letters and digits alone, so `userId` and `User ID` need no entry. Of the names that a header has,
# those of the earliest group count, and two of one group are ambiguous.
USUAL: dict[str, tuple[tuple[str, ...], ...]] = {
    "user_id": (("customer_id", "member_id", "listener_id", "reviewer_id", "uid"), ("user", "customer", "listener")),
    "item_id": (
        ("movie_id",),
        ("product_id", "track_id", "song_id", "book_id", "article_id", "challenge_id", "sku", "asin", "isbn"),
        ("item", "movie", "product", "track", "song"),
    ),
    "rating": (("stars", "score"),),
    "timestamp": (("datetime", "created_at", "rated_at", "played_at"), ("date",)),
    "set_id": (("outfit_id", "basket_id", "order_id"),),
    "source": (("source_id",),),
    "target": (("target_id",),),
}
LABELS = ("title", "description", "category", "artist", "genres", "offered_in")  # text, even where it looks numeric
OURS = (*USUAL, "time_of_day", "outcome", "outcome_timestamp", *LABELS)


def tidy(name: str) -> str:
    return re.sub(r"[\s-]+", "_", unicodedata.normalize("NFC", name).strip().lower())


def written_names(fields: Sequence[str]) -> list[str]:
    """Blank for a column without a name, such as the index that pandas saves."""
    names = [re.sub(r"^(unnamed:_\d+|__index_level_\d+__)$", "", tidy(field)) for field in fields]
    while names and not names[-1]:
        names.pop()
    return names


def our_names(
    written: Sequence[str], required: Sequence[str], optional: Sequence[str], given: Mapping[str, Sequence[str]]
) -> list[str]:
    """The header with the user's ``given`` names, and then usual ones, turned into ours."""
    is_keyed = len(required) == 1  # a table of users or of items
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
        groups = [(ours,), *((*group, "id") if is_keyed else group for group in USUAL.get(ours, ()))]
        if ours == "timestamp" and ours in required:  # elsewhere it could be a duration
            groups.append(("time",))
        if "id" in given.get(ours, ()):
            groups.append(("id",))
        candidates = [[name for name in names if _letters(name) in map(_letters, group)] for group in groups]
        if found := next((group for group in candidates if group not in ([], ["id"])), max(candidates)):
            if len(found) > 1:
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
    """From ``ours=theirs,ours=theirs``. A pair may also be written the other way round."""
    given: dict[str, list[str]] = {}
    for pair in re.split(r",(?=[^,=]*=)", text):
        ours, _, theirs = map(tidy, pair.partition("="))
        ours, theirs = (theirs, ours) if theirs in OURS and ours not in OURS else (ours, theirs)
        if ours not in OURS or not theirs:
            raise ValueError(f"write it as user_id=Customer,item_id=Article, for any of {', '.join(OURS)}")
        given.setdefault(ours, []).append(theirs)
    return given


def _letters(name: str) -> str:
    return re.sub(r"[\W_]", "", name)
