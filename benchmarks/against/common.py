"""What the two sides of a benchmark agree on. The peers' environment has no reprolib."""

import json
import sys
import time
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any, TypeVar

Result = TypeVar("Result")

DEEPFM_EPOCHS = {32: 2, 1024: 16}  # by batch
SIZE = WIDTH = 64  # the chapter's as published
RATE, SPREAD = 0.001, 0.05
LISTED = 50
NEIGHBOURS = 100
REPEATS = 10


def timed(work: Callable[[], Result]) -> tuple[Result, float]:
    started = time.perf_counter()
    return work(), time.perf_counter() - started


def serve(benchmarks: Mapping[str, Callable[[Path], tuple[Any, Any]]]) -> None:
    """Run the one that the command line names, on the data in its folder. Each returns its speed and quality."""
    name, folder = sys.argv[1], Path(sys.argv[2])
    speed, quality = map(float, benchmarks[name](folder))
    # getrusage would count the parent's memory too.
    kilobytes = int(Path("/proc/self/status").read_text().split("VmHWM:")[1].split()[0])
    (folder / "measured.json").write_text(
        json.dumps({"speed": speed, "quality": quality, "peak GB": kilobytes * 1024e-9})
    )
