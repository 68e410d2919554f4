"""Rows that a reader sets aside, each counted and the first few with their line."""

from collections import Counter
from collections.abc import Iterable

from reprolib.data.files import Named
from reprolib.errors import InputError

LINES_KEPT = 20  # for each cause
WRONG_WIDTH = "wrong number of fields"
GUEST = "blank user_id"  # a shop may have more guests than customers


class BadRows:
    def __init__(self) -> None:
        self.counts: Counter[str] = Counter()
        self.lines: dict[str, list[int]] = {}

    def add(self, cause: str, lines: Iterable[int]) -> None:
        for line in lines:
            self.counts[cause] += 1
            if self.counts[cause] <= LINES_KEPT:
                self.lines.setdefault(cause, []).append(int(line))

    def where(self, cause: str) -> str:
        lines, more = self.lines[cause], self.counts[cause] - LINES_KEPT
        return f"line{'s' * (len(lines) > 1)} {', '.join(map(str, lines))}" + f" and {more:,} more" * (more > 0)

    def refuse_if_most(self, file: Named, good: int, expected: str) -> None:
        guests = self.counts[GUEST] if good else 0  # no fault, unless nobody else is left
        if (bad := self.counts.total() - guests) > good:
            causes = "; ".join(f"{cause} on {self.where(cause)}" for cause, _ in self.counts.most_common())
            raise InputError(f"{file.name}: {bad:,} of {bad + good:,} rows cannot be read ({causes}). {expected}")
