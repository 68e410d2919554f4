"""One search and one tested fit of a chapter's three dearest models, under `paper` and the profile `standard`.

It times whichever reprolib it imports: ours, or that of commit 10a8d1a, which had another interface. Each returns the
CPU seconds, and the mean of the searches' best validation figures.
"""

import os
import tempfile
from functools import partial
from importlib import import_module
from pathlib import Path
from statistics import mean
from typing import Any

from common import serve

import reprolib
from reprolib.storage import cache_dir

RUNS: dict[str, tuple[list[str], dict[str, Any]]] = {
    "cprfa": (["bilstm", "cprfa", "encore"], {"data": "./amazon", "category": "cell_phones", "max_links": 6_000}),
    "dae": (["dae", "recommended", "ae"], {"data": "ml-100k.zip"}),
    "health": (["health", "fibinet-history", "fibinet"], {"data": "./oulad", "max_users": 2_000}),
    "word2vec": (["skipgram", "word2vec", "bpr"], {"data": "plays.csv"}),
}


def ours(chapter: str, models: list[str], given: dict[str, Any]) -> tuple[float, float]:
    study = reprolib.Study(chapter, models=models, repeats=1, **given)
    study.run("paper", "tuned")
    seconds = sum(work.seconds for work in study.engine.ledger.used.values())
    return seconds, mean(tuned.best["validation"] for tuned in study.engine.tuning.values())


def released(chapter: str, models: list[str], given: dict[str, Any]) -> tuple[float, float]:
    parameters = getattr(import_module(f"reprolib.{chapter}.parameters"), f"{chapter.capitalize()}Parameters")(**given)
    experiment = import_module(f"reprolib.{chapter}.chapter").Chapter(parameters).experiment
    module = import_module(f"reprolib.{chapter}.experiment")
    every = module.models_for
    module.models_for = lambda *arguments: [name for name in every(*arguments) if name in models]
    experiment.budget = experiment.budget._replace(repeats=1)
    experiment.run("paper", "tuned")
    searches, fits = experiment.results.tuning, experiment.results.seconds.values()
    seconds = sum(tuned.seconds for tuned in searches.values()) + sum(sum(fit.values()) for fit in fits)
    return seconds, mean(tuned.best["validation"] for run, tuned in searches.items() if run.recipe == "tuned")


def repeat(chapter: str, folder: Path) -> tuple[float, float]:
    models, given = RUNS[chapter]
    os.chdir(folder)
    side = ours if hasattr(reprolib, "Study") else released
    with tempfile.TemporaryDirectory() as scratch:
        if (chapter, side) == ("word2vec", ours):  # the two commits would take other samples
            rows = reprolib.Study(chapter, data="./lastfm", max_plays=60_000).rows()
            rows[["user_id", "item_id", "timestamp"]].to_csv(given["data"], index=False)
        Path(scratch, "features").symlink_to(cache_dir("features"))
        os.environ["REPROLIB_CACHE"] = scratch
        return side(chapter, models, given | {"profile": "standard", "jobs": 1, "results_dir": f"{scratch}/results"})


if __name__ == "__main__":
    serve({f"repeat-{chapter}": partial(repeat, chapter) for chapter in RUNS})
