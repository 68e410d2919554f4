"""Figures and verdicts for a page's prose. A sentence that the results no longer support stops the build."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

import pandas as pd

from _ext.overview import Overview
from reprolib.registry import CHAPTERS

UNDER = {
    "paper": ("paper", "tuned"),
    "strict": ("strict", "tuned"),
    "cold": ("cold", "tuned"),
    "as-published": ("paper", "as-published"),
}


class StaleError(Exception):
    """A page says what the result files do not."""


class Text(str):
    """Shown in a sentence without quotes."""

    def __repr__(self) -> str:
        return str(self)


def overviews(results: str | Path = "results") -> list[Overview]:
    return [Overview(chapter, results) for chapter in CHAPTERS]


def text(value: Any, form: str = "") -> Text:
    return Text(format(value, form))


def signed(figures: Iterable[float], digits: int = 3) -> Text:
    """A mean and the two ends of its interval."""
    mean_text, low_text, high_text = (f"{value:+.{digits}f}".replace("-", "−") for value in figures)
    return Text(f"{mean_text} [{low_text},\N{NO-BREAK SPACE}{high_text}]")


class Quotes:
    """``under`` is a key of UNDER, and ``run`` defaults to the chapter's main one."""

    def __init__(self, overview: Overview) -> None:
        self.overview, self.main = overview, overview.order[0]

    def says(self, verdict: str, claims: str, under: str = "paper strict", run: str = "") -> Text:
        """The verdict, if each of these claims has it under each of these conditions: overall, or on one run."""
        judged = self.overview.runs[run].table("claims") if run else self.overview.claims
        for claim in claims.split():
            for condition in under.split():
                found = _one(judged, condition, claim=claim, comparison="all")["verdict"]
                if found != verdict:
                    raise StaleError(f"{claim} under {condition} is {found}, where the page says {verdict}.")
        return Text(verdict)

    def gap(self, verdict: str, comparison: str, under: str, run: str = "", digits: int = 3) -> Text:
        """The difference with its interval, if it has the verdict that its sentence rests on."""
        row = _one(self.overview.comparisons, under, dataset=run or self.main, comparison=comparison)
        if (found := row["verdict"]) != verdict:
            raise StaleError(f"{comparison} under {under} is {found}, where the page takes it to be {verdict}.")
        return signed(row[["mean", "low", "high"]], digits=digits)

    def mean(self, model: str, metric: str, under: str, run: str = "", form: str = ".3f", **labels: str) -> Text:
        """``labels`` may name a ``setting`` or a ``slice``."""
        wanted = {"dataset": run or self.main, "model": model, "metric": metric, "setting": "", "slice": ""} | labels
        return text(_one(self.overview.intervals, under, **wanted)["mean"], form)

    def setting(self, model: str, name: str, under: str, run: str = "") -> Text:
        records = self.overview.runs[run or self.main].models
        return text(_one(records, under, model=model, setting="")["settings"][name])

    def count(self, kind: str, run: str = "") -> Text:
        data = self.overview.runs[run or self.main].manifest["data"]
        return text((data | data["used"])[kind], ",")

    def size(self, comparison: str, under: str = "paper") -> Text:
        """Our mean over the deciding runs, in points and relative to the rival."""
        row = self.overview.sizes.set_index(["comparison", "protocol"]).loc[comparison, UNDER[under][0]]
        relative = f", or {row['relative']:+.1%} relative".replace("-", "−") if pd.notna(row["relative"]) else ""
        return Text(f"{signed(100 * row[['mean', 'low', 'high']], digits=1)} points{relative}")


def matching(table: pd.DataFrame, under: str, **labels: str) -> pd.DataFrame:
    labels |= dict(zip(("protocol", "recipe"), UNDER[under], strict=True))
    return table[(table[list(labels)] == pd.Series(labels)).all(axis=1)]


def _one(table: pd.DataFrame, under: str, **labels: str) -> pd.Series:
    rows = matching(table, under, **labels)
    if len(rows) != 1:
        raise StaleError(f"The results have {len(rows)} rows under {under} for {labels}.")
    return rows.iloc[0]
