"""The one exception that a user's mistake raises."""

import difflib
from collections.abc import Iterable


class InputError(Exception):
    """A wrong parameter or unusable data. The message names the cause."""

    def _render_traceback_(self) -> list[str]:
        # IPython's hook: a notebook shows the message and no stack.
        return [f"InputError: {self}"]


def choices(given: str, allowed: Iterable[str]) -> str:
    allowed = list(allowed)
    close = difflib.get_close_matches(given, allowed, n=1)
    return (f"Did you mean {close[0]!r}? " if close else "") + f"Allowed: {', '.join(allowed)}."
