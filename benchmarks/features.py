"""Time what users call, by the clock and from a cold cache: through papermill, the command and Python.

Run on Linux, with REPROLIB_DATA set, as: python benchmarks/features.py [WORK...]    (it replaces those rows)
A WORK is one of demo, quick and refit, or one of them with a row's input, such as quick/ml-100k.
"""

import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import chdir, suppress
from functools import partial
from pathlib import Path
from typing import Any

import pandas as pd
import psutil
import shapes
from tables import replace_rows

from reprolib import Study, load
from reprolib.registry import CHAPTERS
from reprolib.storage import cache_dir

BIN, NOTEBOOKS = Path(sys.executable).parent, Path(__file__).resolve().parents[1] / "notebooks"
FEATURES = cache_dir("features")  # encoded once, and kept out of the timings
Row = dict[str, Any]
# A chapter, and its data: the parameters of a real set, or the function that makes one up.
INPUTS: dict[str, tuple[str, Any]] = {
    "ml-100k": ("dae", {"data": "ml-100k.zip"}),
    "nootroflix": ("health", {"data": "nootroflix.zip"}),
    "lastfm": ("word2vec", {"data": "./lastfm"}),
    "cell_phones": ("cprfa", {"data": "./amazon", "category": "cell_phones"}),
    "many items": ("dae", partial(shapes.many_items, 100_000)),
    "one heavy listener": ("word2vec", shapes.one_heavy_listener),
    "long baskets": ("cprfa", shapes.long_baskets),
    "40,000 ratings": ("dae", partial(shapes.many_items, 40_000)),
    "400,000 ratings": ("dae", partial(shapes.many_items, 400_000)),
}
LISTS = 10_000


def timed(*command: Any) -> Row:
    """Its memory is the most that its processes held together, with shared pages counted once."""
    started, peak = time.perf_counter(), 0
    process = subprocess.Popen(list(map(str, command)), stdout=subprocess.DEVNULL)
    while True:
        with suppress(subprocess.TimeoutExpired):
            if process.wait(0.5):
                sys.exit(f"{command} failed.")
            return {"seconds": round(time.perf_counter() - started, 1), "peak GB": round(peak / 1e9, 2)}
        with suppress(psutil.Error):
            family = [top := psutil.Process(process.pid), *top.children(recursive=True)]
            peak = max(peak, sum(one.memory_full_info().pss for one in family))


def parameters(name: str) -> dict[str, Any]:
    chapter, given = INPUTS[name]
    if callable(given):
        given().to_csv("made-up.csv", index=False)
        given = {"data": "made-up.csv"}
    if chapter == "cprfa":
        task = Study(chapter, **given, profile="quick").task
        task.servable(task.protocols[0]), task.products
    return given | {"profile": "quick"}


def as_options(given: dict[str, Any]) -> list[Any]:
    return [word for pair in (given | {"results_dir": "out"}).items() for word in ("-p", *pair)]


def demo(chapter: str) -> Iterator[Row]:
    command = [BIN / "papermill", NOTEBOOKS / f"{chapter}.ipynb", "out.ipynb"]
    os.environ["REPROLIB_AUTO_IS_DEMO"] = "1"
    yield {"work": "a chapter on demo data", "through": "papermill", "target, s": 60} | timed(*command)


def quick(name: str) -> Iterator[Row]:
    """The run, and then what a user does with its folder."""
    run = [BIN / "reprolib", "run", INPUTS[name][0], *as_options(parameters(name))]
    yield {"work": "quick, with refits", "through": "command", "target, s": 180} | timed(*run)
    known = load("out").everyone
    one = timed(BIN / "reprolib", "recommend", "out", "--for", known[0])
    yield {"work": "one list", "through": "command", "target, s": 2} | one
    started = time.perf_counter()
    served = load("out")
    served.recommend([known[number % len(known)] for number in range(LISTS)])
    seconds = round(time.perf_counter() - started, 1)
    yield {"work": f"{LISTS:,} lists", "through": "Python", "target, s": 15, "seconds": seconds}
    yield {"work": "compare", "through": "command"} | timed(BIN / "reprolib", "compare", "out")
    if not callable(INPUTS[name][1]):
        empty_cache()
        again = timed(*run, "-p", "save_models", "false")
        yield {"work": "again, from its results", "through": "command", "target, s": 180} | again


def refit(name: str) -> Iterator[Row]:
    study = Study(
        "dae",
        **parameters(name),
        models="recommended",
        protocols="strict",
        repeats=1,
        trials=1,
        max_ratings=10_000,
        results_dir="out",
    )
    study.run()
    started = time.perf_counter()
    study.save()
    seconds, size = time.perf_counter() - started, sum(file.stat().st_size for file in Path("out/models").iterdir())
    target = 10 if name.startswith("40,") else 100
    yield {
        "work": "the refit",
        "through": "Python",
        "target, s": target,
        "seconds": round(seconds, 1),
        "MB": round(size / 1e6),
    }


def empty_cache() -> None:
    cache = Path(tempfile.mkdtemp(dir=Path.cwd()))
    (cache / "features").symlink_to(FEATURES)
    os.environ["REPROLIB_CACHE"] = str(cache)


WORK: dict[str, Callable[[str], Iterator[Row]]] = {f"demo/{chapter}": demo for chapter in CHAPTERS} | {
    f"{'refit' if name.endswith('ratings') else 'quick'}/{name}": refit if name.endswith("ratings") else quick
    for name in INPUTS
}


def main(*asked: str) -> None:
    for label, work in WORK.items():
        kind, name = label.split("/")
        if not asked or {label, kind} & set(asked):
            with tempfile.TemporaryDirectory() as folder, chdir(folder):
                empty_cache()
                rows = pd.DataFrame(list(work(name))).assign(input=name)
                columns = ["work", "input", "through", "seconds", "target, s", "peak GB", "MB"]
                replace_rows("benchmarks/features.csv", rows.reindex(columns=columns), columns[:2])


if __name__ == "__main__":
    main(*sys.argv[1:])
