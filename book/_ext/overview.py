"""The book's summary of a chapter's published runs, made from their result files alone."""

from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import pandas as pd
from matplotlib.figure import Figure

from reprolib.metrics import LOWER_IS_BETTER
from reprolib.registry import find_paper
from reprolib.report import Table, plots, tables
from reprolib.study.folder import ADDED
from reprolib.study.intervals import Estimate, weighted_sum
from reprolib.study.judge import ALPHA
from reprolib.study.result_files import read_csv
from reprolib.study.results import saved_runs


class Task(NamedTuple):
    """A job on which a chapter's models are ranked."""

    metric: str
    simple: tuple[str, ...]  # models that only count, or have a closed form
    tuned_as: str = ""  # the `setting` under which its trials and costs are recorded

    @property
    def lower_is_better(self) -> bool:
        return self.metric in LOWER_IS_BETTER


COUNTING = ("random", "popularity", "tfidf", "category-pair", "adamic-adar")
TASKS = {
    "cprfa": (Task("acc", COUNTING), Task("ndcg@10", COUNTING)),
    "dae": (
        Task("rmse", ("bias", "user-knn", "item-knn"), "task=rating"),
        Task("recall@50", ("popularity", "user-knn", "item-knn", "ease"), "task=ranking"),
    ),
    "health": (Task("auc", ("popularity",)),),
    "word2vec": (Task("mrr@20", ("popularity", "session-pop", "item-knn", "sequential-rules", "session-knn")),),
}
# Of each chapter's runs; the first is the main one.
ORDER = {
    "cprfa": ("music", "clothing", "cell_phones", "electronics", "movies", "mango", "ikea"),
    "dae": ("ml-1m", "ml-100k"),
    "health": ("ml-1m", "oulad", "coat", "simulated"),
    "word2vec": ("lastfm",),
}


class Overview:
    def __init__(self, name: str, results: str | Path = "results") -> None:
        paper, runs = find_paper(name), saved_runs(Path(results, name))
        self.name, self.title, self.declared, self.roles = name, paper.title, paper.claims, paper.roles
        self.tasks, self.order = TASKS[name], ORDER[name]
        self.runs = {name: runs[name] for name in (*self.order, *runs) if name in runs}
        self.claims, self.alpha = read_csv(Path(results, name, "claims.csv")), ALPHA
        if "margin" not in self.claims:  # format 1 widened every interval for the chapter's claims
            self.claims, self.alpha = self.claims.assign(**ADDED["claims"]), ALPHA / len(self.declared)

    @cached_property
    def metrics(self) -> pd.DataFrame:
        return self.stacked("metrics")

    @cached_property
    def intervals(self) -> pd.DataFrame:
        return self.stacked("intervals")

    @cached_property
    def comparisons(self) -> pd.DataFrame:
        """With their stored bounds and verdicts, and whether their run decides the claim."""
        labels = ["dataset", "protocol", "recipe", "claim", "comparison"]
        judged = self.stacked("claims")[[*labels, "low", "high", "verdict"]]
        rows = self.stacked("comparisons").query("missing == ''").merge(judged, on=labels)
        deciding = set(self.claims[["claim", "comparison"]].itertuples(index=False, name=None))
        return rows.assign(decides=[pair in deciding for pair in zip(rows["claim"], rows["dataset"], strict=True)])

    @cached_property
    def tuned(self) -> pd.DataFrame:
        """The headline figures of the tuned models."""
        return self.intervals.query("recipe == 'tuned' and setting == slice == ''")

    def stacked(self, table: str) -> pd.DataFrame:
        return pd.concat((run.table(table).assign(dataset=name) for name, run in self.runs.items()), ignore_index=True)

    @cached_property
    def sizes(self) -> pd.DataFrame:
        """Each comparison to which the paper gives a size, tuned, as the mean over the runs that decide it."""
        rows = self.comparisons.query("decides and recipe == 'tuned'").dropna(subset="paper_value")
        table = []
        for labels, found in rows.groupby(names := ["claim", "comparison", "protocol", "paper_value"], sort=False):
            parts = [Estimate(*row) for row in found[list(Estimate._fields)].to_numpy()]
            gap = weighted_sum(parts, [1 / len(parts)] * len(parts))
            shares = found["mean"] / found["reference"].where(found["reference"] != 0)
            table.append((*labels, gap.mean, *gap.interval(self.alpha), shares.mean()))
        return pd.DataFrame(table, columns=[*names, "mean", "low", "high", "relative"])

    def verdicts(self, run: str = "") -> Table:
        """Across the runs, or of the one named."""
        judged = self.runs[run].table("claims") if run else self.claims
        return tables.verdicts(judged, self.declared)

    def details(self) -> Table:
        """Each deciding run's verdicts, with the comparison that is least favourable to the claim."""
        rows = self.claims[self.claims["comparison"] != "all"]
        rows = rows.assign(data=rows["comparison"], under=rows["protocol"] + ", " + rows["recipe"])
        return tables.comparisons(rows, ["claim", "data", "under"])

    def scores(self, metric: str, protocols: Sequence[str], runs: Sequence[str] = ()) -> Table:
        rows = self.tuned.query("metric == @metric")
        rows = rows[rows["protocol"].isin(protocols) & rows["dataset"].isin(runs or self.runs)]
        return tables.side_by_side(rows.assign(under=rows["dataset"] + ", " + rows["protocol"]), "under")

    def plot_claim(self, claim: str, pattern: str = "", also: Sequence[str] = ()) -> Figure:
        """Its comparisons that match ``pattern``, on the runs that decide it and ``also`` on these."""
        rows = self.comparisons.query("claim == @claim and (decides or dataset in @also)")
        rows = rows[rows["comparison"].str.contains(pattern)]
        rows = rows.assign(under="difference under " + rows["protocol"] + ", " + rows["recipe"])
        if rows["under"].nunique() > 1:  # the panels need the room
            rows["comparison"] = rows["comparison"].str.wrap(26, break_on_hyphens=False)
        return plots.dots(rows.sort_values("under", kind="stable"), "dataset", "under", "comparison", zero_line=True)
