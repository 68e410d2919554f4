"""How ``pytest --nbval`` checks the chapters: on demo data, from a cold cache, with trained numbers to a tolerance."""

import re
import tempfile
from itertools import zip_longest
from typing import Any

import pytest
from nbval.plugin import IPyNbCell, IPyNbFile

# Training rounds differently from one processor to another. Cells without the tag are compared exactly.
TOLERANCE = 0.005
# The ranker stacks several fits, which magnifies rounding; the ends of its intervals move too much to compare.
RANKER_TOLERANCE = 0.02
DECIMAL = re.compile(r"([-+]?\d+\.\d+%?)")
INTERVAL = re.compile(r"\[[^]]*]")
SHORTFALL = re.compile(r"About [\d.]+ times")  # a ratio of two small figures, which magnifies their rounding


def agrees(stored: str, fresh: str) -> bool:
    """The same text, and every decimal number within the tolerance."""
    return all(_row_agrees(*rows) for rows in zip_longest(stored.split("<tr>"), fresh.split("<tr>"), fillvalue=""))


def _row_agrees(stored: str, fresh: str) -> bool:
    tolerance = TOLERANCE
    if "<td>recommended</td>" in stored:
        stored, fresh, tolerance = INTERVAL.sub("", stored), INTERVAL.sub("", fresh), RANKER_TOLERANCE
    old, new = (DECIMAL.split(SHORTFALL.sub("", row)) for row in (stored, fresh))
    if old[::2] != new[::2]:
        return False
    return all(abs(_value(a) - _value(b)) <= tolerance for a, b in zip(old[1::2], new[1::2], strict=True))


def _value(number: str) -> float:
    return float(number[:-1]) / 100 if number.endswith("%") else float(number)


_start_kernel, _compare_outputs = IPyNbFile.setup, IPyNbCell.compare_outputs


def start_kernel(notebook: IPyNbFile) -> None:
    cache = tempfile.TemporaryDirectory()
    notebook.addfinalizer(cache.cleanup)
    with pytest.MonkeyPatch.context() as environment:
        environment.setenv("REPROLIB_AUTO_IS_DEMO", "1")
        environment.setenv("REPROLIB_CACHE", cache.name)
        # As in refresh.py: the number of threads and OpenBLAS's choice of routines change the rounding.
        environment.setenv("OMP_NUM_THREADS", "1")
        environment.setenv("OPENBLAS_CORETYPE", "Haswell")
        _start_kernel(notebook)


def compare_outputs(cell: IPyNbCell, test: list[Any], ref: list[Any], skip_compare: Any = None) -> bool:
    # A first run on a machine may print notices about downloads and font caches.
    test = [output for output in test if output.get("name") != "stderr"]
    for output in (*test, *ref):  # a table's plain text repeats its HTML
        if "text/html" in output.get("data", {}):
            output["data"].pop("text/plain", None)
    if "trained" in cell.cell.metadata.get("tags", []):
        for fresh, stored in zip(test, ref, strict=False):
            pages = [output.get("data", {}).get("text/html") for output in (stored, fresh)]
            if all(pages) and agrees(*pages):
                fresh["data"]["text/html"] = pages[0]
    return _compare_outputs(cell, test, ref, skip_compare)


# nbval has no hook for either.
IPyNbFile.setup, IPyNbCell.compare_outputs = start_kernel, compare_outputs
