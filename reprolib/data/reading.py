"""How the user asks for their files to be read, and a record of how they were."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from reprolib.errors import InputError

Dates = Literal["auto", "day-first", "month-first"]
Decimal = Literal["auto", "point", "comma"]
NO_COLUMN = "none"  # as in columns timestamp=none


@dataclass
class Reading:
    encoding: str = "auto"
    columns: Mapping[str, Sequence[str]] = field(default_factory=dict)  # the user's names for each of ours
    dates: Dates = "auto"
    decimal: Decimal = "auto"
    not_rated: Sequence[float] | None = None  # ratings that stand for none, NaN for a blank; None refuses them
    named: Path | None = None  # what the user gave as their data
    files: dict[str, str] = field(default_factory=dict)  # what each table was read as
    unread: dict[str, list[str]] = field(default_factory=dict)  # each table's columns that decide nothing
    notes: list[str] = field(default_factory=list)  # what else the user should know
    dropped: Counter[str] = field(default_factory=Counter)  # rows that no reader wants, such as a row of totals
    found: set[str] = field(default_factory=set)  # the names in `columns` that some header had

    def check_columns(self) -> None:
        """A misspelt name would silently cost an optional column."""
        for ours, names in self.columns.items():
            if missing := [name for name in names if name not in {*self.found, NO_COLUMN}]:
                raise InputError(f"The parameter columns gives {missing[0]!r} for {ours}, but no table has it.")
