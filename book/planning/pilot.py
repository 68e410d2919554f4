"""Measure the noise and the margins of new data sets on validation rows, with seed 0. No test row is read.

Run from the repository's root, with REPROLIB_DATA set, as: python book/planning/pilot.py [NAME...]
"""

import sys
import tempfile
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from reprolib import Study
from reprolib.data.csv_output import csv_bytes
from reprolib.registry import find_paper
from reprolib.study.jobs import Problem

FOLDER = Path(__file__).parent / "pilots"
NETWORKS = "health,health-no-efficacy,wdl,deepfm,nfm,dcn,fibinet"
ABLATIONS = "health-no-senet,health-no-attention,health-no-both"
# They are smaller than the study's runs, so they understate its power.
PILOTS: dict[str, tuple[str, dict[str, Any]]] = {
    "nootroflix": ("health", {"data": "nootroflix.zip", "models": f"{NETWORKS},{ABLATIONS}", "max_users": 5_000}),
    "vaccine-nudges": ("health", {"data": "vaccine-nudges.zip", "models": NETWORKS, "repeats": 5}),
    "mindfulness": ("health", {"data": "mindfulness.zip", "models": NETWORKS, "repeats": 5}),
    "stroke-trial": ("health", {"data": "stroke-trial.zip", "models": NETWORKS, "max_users": 10_000}),
    # The published runs on these two lack the recall at a chosen threshold, and how far a model overrates its picks.
    "oulad": ("health", {"data": "./oulad", "models": NETWORKS, "max_users": 5_000, "trials": 2}),
    "coat": ("health", {"data": "coat.zip", "models": NETWORKS, "trials": 2}),
    "radio-playlists": ("word2vec", {"data": "radio-playlists.zip", "models": "word2vec,session-pop,item-knn,bpr"}),
}
KEPT = ["protocol", "recipe", "claim", "comparison", "repeat_error", "repeat_freedom", "unit_error", "unit_freedom"]


def pilot(chapter: str, parameters: dict[str, Any]) -> pd.DataFrame:
    """Each comparison's errors and margin, where validation rows stand for the test. Its difference is not kept."""
    paper = find_paper(chapter)

    class OnValidation(paper.task):
        def problem(self, protocol: str, part: str, repeat: int = 0) -> Problem:
            return super().problem(protocol, "validation", repeat)

    with tempfile.TemporaryDirectory() as unused:
        given = {"profile": "standard", "repeats": 3, "trials": 3, "jobs": 1, "results_dir": unused} | parameters
        results = Study(replace(paper, task=OnValidation), **given).run()
    return results.table("comparisons").query("missing == ''")[[*KEPT, "margin"]]


if __name__ == "__main__":
    FOLDER.mkdir(exist_ok=True)
    for name in sys.argv[1:] or PILOTS:
        (FOLDER / f"{name}.csv").write_bytes(csv_bytes(pilot(*PILOTS[name]), digits=3))
