"""Tables of a run's results, live or saved. Each has the models that ran, and is empty if none did."""

import math
from collections.abc import Mapping, Sequence

import pandas as pd

from reprolib.report.display import Table, gap, with_interval
from reprolib.study.blocks import GOAL, Run
from reprolib.study.claims import CONDITIONS, Claim
from reprolib.study.results import Results

ROLES = {
    "paper": "the paper's model",
    "ablation": "the paper's model, with a part removed",
    "baseline": "one of the paper's baselines",
    "ours": "another baseline",
    "recommended": "our best design",
    "own": "yours",
}


def scores(results: Results, protocol: str, metrics: Sequence[str], recipe: str = "tuned", slice: str = "") -> Table:
    """A row for each model, with its figures and their 95% intervals."""
    metrics = [metrics] if isinstance(metrics, str) else metrics
    rows = results.select(protocol=protocol, recipe=recipe, slice=slice, metric=metrics, model=results.roles)
    return side_by_side(rows, "metric", [metric for metric in metrics if metric in set(rows["metric"])])


def side_by_side(intervals: pd.DataFrame, by: str, order: Sequence[str] | None = None, form: str = ".3f") -> Table:
    """A row for each model, and a column for each value of ``by``."""
    cells = [with_interval(mean, low, high, form) for mean, low, high in intervals[["mean", "low", "high"]].to_numpy()]
    wide = intervals.assign(cell=cells).pivot(index="model", columns=by, values="cell")
    wide = wide.reindex(index=intervals["model"].unique(), columns=intervals[by].unique() if order is None else order)
    return Table(wide.rename_axis(index="model", columns=None).reset_index())


def ablations(results: Results, model: str, metric: str, slice: str = "", only: Sequence[str] | None = None) -> Table:
    """The full model minus each ablation, under each protocol and recipe. ``only`` names the ablations."""
    names = [name for name, role in results.roles.items() if role == "ablation"] if only is None else only
    cells = {
        ", ".join(under): [
            gap(results.difference(Run(*under, model), Run(*under, name), metric, slice)) for name in names
        ]
        for under in CONDITIONS
    }
    table = pd.DataFrame(cells, list(names)).replace("", None).dropna(how="all").dropna(how="all", axis=1)
    return Table(table.fillna("").reset_index(names=f"{metric}{f' ({slice})' * bool(slice)} of {model} minus"))


def costs(results: Results, protocol: str, metric: str | Mapping[str, str]) -> Table:
    """Each tuned model's figure and CPU seconds. Where models have goals, ``metric`` gives one for each."""
    metrics = {"": metric} if isinstance(metric, str) else {GOAL + goal: name for goal, name in metric.items()}
    records, rows = results.models.query("protocol == @protocol and recipe == 'tuned'"), []
    for setting, name in metrics.items():
        for record in records[records["setting"] == setting].itertuples():
            figure = results.estimate(Run(protocol, "tuned", record.model), name)
            seconds = (f"{seconds:,.1f}" for seconds in (record.tuning_seconds, record.seconds_per_repeat))
            rows.append((record.model, name, f"{figure.mean:.3f}" if figure else "", record.trials, *seconds))
    return Table(rows, columns=["model", "metric", protocol, "trials", "CPU seconds to tune", "to refit and test once"])


def verdicts(judged: Results | pd.DataFrame, claims: Sequence[Claim]) -> Table:
    """Each claim's overall verdict under each protocol and recipe, from results or from a table of claims."""
    rows = (judged.table("claims") if isinstance(judged, Results) else judged).query("comparison == 'all'")
    wide = _under(rows).pivot(index="claim", columns="under", values="verdict")
    names = {claim.id: f"{claim.id}{'†' * claim.our_reading}" for claim in claims}
    return Table(
        pd.DataFrame({"claim": names, "statement": {claim.id: claim.statement for claim in claims}}).join(wide)
    )


def parts(judged: Results | pd.DataFrame) -> Table:
    """The verdict of each part of the claims that have several, from results or from a table of parts."""
    rows = (judged.table("parts") if isinstance(judged, Results) else judged).query("part != ''")
    wide = _under(rows).pivot(index=["claim", "part"], columns="under", values="verdict")
    return Table(wide.reindex(rows[["claim", "part"]].drop_duplicates()).reset_index())


def verdicts_that_apply(results: Results, claims: Sequence[Claim]) -> pd.DataFrame:
    """On the user's own data, without the claims that are about the paper's data or that this run cannot test."""
    if results.manifest["evidence"] != "own":
        return verdicts(results, claims)
    table = verdicts(results, [claim for claim in claims if not claim.of_data])
    is_tested = ~table.iloc[:, 2:].fillna("untestable").eq("untestable")
    return table.loc[is_tested.any(axis=1), ["claim", "statement", *is_tested.columns[is_tested.any()]]]


def verdict_details(results: Results, protocol: str, recipe: str = "tuned", value_format: str = "{:.2%}") -> Table:
    """The comparisons behind the verdicts under one protocol and recipe."""
    rows = results.select("claims", protocol=protocol, recipe=recipe)
    # A claim of one comparison would say the same thing twice.
    is_twice = (rows["comparison"] == "all") & (rows.groupby("claim")["comparison"].transform("size") == 2)
    return comparisons(rows[~is_twice | (rows["verdict"] == "untestable")], ["claim", "comparison"], value_format)


def comparisons(judged: pd.DataFrame, labels: Sequence[str], value_format: str = "{:.2%}") -> Table:
    """Rows of a table of claims, with the paper's value beside our difference."""
    gaps = [with_interval(row.estimate, row.low, row.high, "+.4f") for row in judged.itertuples()]
    paper = ["" if math.isnan(value) else value_format.format(value) for value in judged["paper_value"]]
    margins = [f"{margin:.4f}" if margin > 0 else "" for margin in judged["margin"]]
    columns = {"paper": paper, "difference": gaps, "ours is": list(judged["size"]), "margin": margins}
    details = judged[list(labels)].assign(**columns, verdict=judged["verdict"], note=judged["note"])
    return Table(
        details.drop(columns=[name for name, cells in columns.items() if not any(cells) and cells is not gaps])
    )


def _under(rows: pd.DataFrame) -> pd.DataFrame:
    return rows.assign(under=rows["protocol"] + ", " + rows["recipe"])
