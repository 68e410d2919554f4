"""How the user asks for their files to be read, and a record of how they were."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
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
    files: dict[str, str] = field(default_factory=dict)  # what each table was read as
    found: set[str] = field(default_factory=set)  # the names in `columns` that some header had

    def check_columns(self) -> None:
        """A misspelt name would silently cost an optional column."""
        for ours, names in self.columns.items():
            if missing := [name for name in names if name not in {*self.found, NO_COLUMN}]:
                raise InputError(f"The parameter columns gives {missing[0]!r} for {ours}, but no table has it.")
