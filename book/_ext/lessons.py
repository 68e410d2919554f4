"""What the four chapters show when their results are set side by side."""

from collections.abc import Iterator, Sequence
from itertools import combinations, product
from typing import NamedTuple

import numpy as np
import pandas as pd

from _ext.overview import Overview, Task
from _ext.quoting import matching
from reprolib.study import across
from reprolib.study.intervals import Estimate, weighted_sum
from reprolib.study.judge import ALPHA

CHANGES = {"tuning": ("as-published", "paper"), "protocol": ("paper", "strict")}
FAR_OFF = 0.15  # as a share of the median of a model's repeats


class Contest(NamedTuple):
    """One task on one real data set."""

    overview: Overview
    run: str
    task: Task

    @property
    def label(self) -> str:
        return f"{self.overview.name}, {self.run}: {self.task.metric}"

    @property
    def compared(self) -> list[str]:
        """The models that the paper compares."""
        return [name for name, role in self.overview.roles.items() if role in ("paper", "baseline")]

    def rows(self, table: pd.DataFrame, under: str) -> pd.DataFrame:
        """Its headline figures in the overview's ``metrics`` or ``intervals``."""
        return matching(table, under, dataset=self.run, metric=self.task.metric, setting="", slice="")

    def merits(self, under: str) -> pd.DataFrame:
        """A row for each of the paper's models and a column for each repeat, higher being better."""
        values = self.rows(self.overview.metrics, under).pivot(index="model", columns="repeat", values="value")
        return values[values.index.isin(self.compared)] * (-1 if self.task.lower_is_better else 1)


def contests(overviews: Sequence[Overview], main_only: bool = False) -> Iterator[Contest]:
    """On the real data sets that have both protocols."""
    for overview in overviews:
        for name in list(across.counted(overview.runs))[: 1 if main_only else None]:
            candidates = (Contest(overview, name, task) for task in overview.tasks)
            yield from (contest for contest in candidates if len(contest.rows(overview.intervals, "paper")))


def swapped(first: pd.Series, second: pd.Series) -> float:
    """The share of pairs of models whose order differs."""
    pairs = combinations(first.index, 2)
    return float(np.mean([(first[a] - first[b]) * (second[a] - second[b]) < 0 for a, b in pairs]))


def movement(overviews: Sequence[Overview]) -> pd.DataFrame:
    """How much each ranking moves. For the seed, that is between two single repeats, with the range over all pairs."""
    rows = []
    for contest in contests(overviews):
        merits = {under: contest.merits(under) for under in ("as-published", "paper", "strict")}
        shares = {name: [swapped(*(merits[under].mean(axis=1) for under in pair))] for name, pair in CHANGES.items()}
        shares["seed"] = [swapped(merits["paper"][a], merits["paper"][b]) for a, b in combinations(merits["paper"], 2)]
        rows += [(contest.label, name, np.mean(found), min(found), max(found)) for name, found in shares.items()]
    return pd.DataFrame(rows, columns=["contest", "change", "mean", "low", "high"])


def simple_leads(overviews: Sequence[Overview]) -> pd.DataFrame:
    """The lead of the best simple model over the paper's, as a share of the latter's figure.

    The interval is widened for the number of simple models, and treats the two as unpaired, which errs wide too.
    """
    rows = []
    for contest, protocol in product(contests(overviews), ("paper", "strict")):
        figures = contest.rows(contest.overview.intervals, protocol).set_index("model")[list(Estimate._fields)]
        sign, papers = -1 if contest.task.lower_is_better else 1, Estimate(*figures.loc[contest.overview.name])
        simple = figures[figures.index.isin(contest.task.simple)]
        best = (sign * simple["mean"]).idxmax()
        lead = weighted_sum([Estimate(*simple.loc[best]), papers], [sign / papers.mean, -sign / papers.mean])
        rows.append((contest.label, protocol, best, lead.mean, *lead.interval(ALPHA / len(simple))))
    table = pd.DataFrame(rows, columns=["contest", "protocol", "model", "mean", "low", "high"])
    return table.assign(standing=np.select([table["low"] > 0, table["high"] < 0], ["ahead", "behind"], "level"))


def costs(contest: Contest) -> pd.DataFrame:
    """Each tuned model's figure under `strict`, and the CPU seconds to tune it and to refit and test it once."""
    records = matching(contest.overview.runs[contest.run].models, "strict", setting=contest.task.tuned_as)
    rows = contest.rows(contest.overview.intervals, "strict")
    rows = rows.merge(records[["model", "tuning_seconds", "seconds_per_repeat"]])
    rows = rows.assign(seconds=rows["tuning_seconds"] + rows["seconds_per_repeat"])
    return rows.assign(role=rows["model"].map(contest.overview.roles)).query("role != 'ablation'")


def failed_repeats(overviews: Sequence[Overview]) -> pd.DataFrame:
    """Repeats that ended far from the others of their model, in the chapter's first metric."""
    rows = pd.concat((overview.metrics.assign(chapter=overview.name) for overview in overviews), ignore_index=True)
    rows = rows[rows["metric"] == rows["chapter"].map({one.name: one.tasks[0].metric for one in overviews})]
    rows = rows.query("setting == slice == '' and protocol != 'cold'")
    labels = ["chapter", "dataset", "protocol", "recipe", "model", "metric"]
    rows = rows.assign(median=rows.groupby(labels)["value"].transform("median"))
    is_far = (rows["value"] - rows["median"]).abs() > FAR_OFF * rows["median"]
    return rows.loc[is_far, [*labels, "value", "median"]].round(3)
