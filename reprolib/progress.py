"""Progress bars that reach the terminal and stay out of a notebook's stored output."""

import os
import sys
from collections.abc import Iterable
from functools import cache
from typing import Any, TextIO

from tqdm import tqdm


def terminal() -> TextIO:
    # ipykernel redirects descriptor 2 into the cell and keeps the original under this name.
    original = getattr(sys.stderr, "_original_stdstream_copy", None)
    return sys.stderr if original is None else _opened(original)


@cache
def _opened(descriptor: int) -> TextIO:
    return os.fdopen(os.dup(descriptor), "w")


def progress(items: Iterable[Any] | None, description: str, **options: Any) -> tqdm:
    stream = terminal()
    return tqdm(items, description, file=stream, delay=2, mininterval=0.5 if stream.isatty() else 30, **options)
