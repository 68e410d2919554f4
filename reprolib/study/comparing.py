"""The models of one or several runs in one table, each with its paired difference from one of them."""

from collections.abc import Mapping
from typing import Any

import numpy as np
import pandas as pd

from reprolib import registry
from reprolib.errors import InputError, choices
from reprolib.metrics import LOWER_IS_BETTER, within_range
from reprolib.study.blocks import Run
from reprolib.study.intervals import Estimate, weighted_sum
from reprolib.study.results import Results
from reprolib.study.task import PROTOCOLS, Task

DIFFERENCE = ["difference", "difference_low", "difference_high"]
COLUMNS = ["model", "protocol", "metric", "mean", "low", "high", "against", *DIFFERENCE, "paired"]


def compare(
    *runs: Results | str, metric: str | None = None, protocol: str | None = None, against: str | None = None
) -> pd.DataFrame:
    """The tuned models, the best first, with 95% intervals. ``runs`` are results or their folders.

    By default the table is of the task's headline metric, under the strictest protocol that all runs have, and against
    the best model. A row is not ``paired`` if a folder is of format 1 and cannot be, and its interval is then wider.
    """
    named = {str(run) if not isinstance(run, Results) else f"run {number}": run for number, run in enumerate(runs, 1)}
    results = {name: run if isinstance(run, Results) else Results.read(run) for name, run in named.items()}
    task = _shared_task({name: run.manifest for name, run in results.items()})
    rows = pd.concat(run.select(recipe="tuned", model=run.roles).assign(run=name) for name, run in results.items())
    formats = {name: run.manifest["format"] for name, run in results.items()}
    if len(set(formats.values())) > 1:  # `paper` alone holds rows out in the same way in both
        if protocol not in (None, "paper"):
            raise InputError("Results of format 1 were split in another way, and compare only under paper.")
        rows = rows[rows["protocol"] == "paper"]
    if lacking := [name for name in results if name not in set(rows["run"])]:
        raise InputError(f"{lacking[0]} has no headline figures to compare. Run it with the protocol paper.")
    protocol = _chosen(rows, "protocol", protocol, [*PROTOCOLS, *rows["protocol"]])
    rows = rows[rows["protocol"] == protocol]
    # A user's model that only ranks has no RMSE, and the table is for them.
    own = [name for run in results.values() for name, role in run.roles.items() if role == "own"]
    own_rows = rows.loc[rows["model"].isin(own), "metric"].value_counts()
    headlines = [best["metric"] for run in results.values() for best in run.manifest.get("best", [])]
    headlines = sorted([*headlines, *(one.metric for one in task.headlines)], key=lambda name: -own_rows.get(name, 0))
    metric = _chosen(rows, "metric", metric, [*headlines, *rows["metric"]])
    left_out = sorted({*rows["model"]} - {*rows.loc[rows["metric"] == metric, "model"]})
    rows = rows[rows["metric"] == metric].round({"mean": 6}).drop_duplicates(["model", "mean"])
    rows = rows.sort_values("mean", ascending=metric in LOWER_IS_BETTER, kind="stable")
    rows.index = rows["model"].mask(rows["model"].duplicated(keep=False), rows["model"] + " (" + rows["run"] + ")")
    if (against := against or rows.index[0]) not in rows.index:
        raise InputError(f"No model {against!r} has {metric} under {protocol}. {choices(against, rows.index)}")
    base_name, base_run = rows.loc[against, "run"], Run(protocol, "tuned", rows.loc[against, "model"])
    base, table = results[base_name], []
    for name, row in rows.iterrows():
        ours, run = results[row["run"]], base_run._replace(model=row["model"])
        has_blocks = ours.repeats(run, metric) and base.repeats(base_run, metric)
        if is_paired := bool(has_blocks) and formats[row["run"]] == formats[base_name]:
            gap = ours.difference(run, base_run, metric, other=base)
        else:
            levels = [Estimate(*rows.loc[one, list(Estimate._fields)]) for one in (name, against)]
            gap = weighted_sum(levels, [1, -1])
        difference: tuple[Any, ...] = (None,) * 4
        if gap and name != against:
            difference = gap.mean, *within_range(metric, *gap.interval(), is_difference=True), is_paired
        table.append((name, protocol, metric, *row[["mean", "low", "high"]], against, *difference))
    compared = pd.DataFrame(table, columns=COLUMNS).astype(dict.fromkeys(DIFFERENCE, float))
    compared.attrs["left_out"] = left_out
    return compared.replace([-np.inf, np.inf], np.nan)  # one repeat gives no interval


def _chosen(rows: pd.DataFrame, column: str, given: str | None, preferred: list[str]) -> str:
    """The value that was given, or else the first that every run has."""
    runs_with = rows.groupby(column, sort=False)["run"].nunique()
    shared = [value for value in dict.fromkeys(preferred) if runs_with.get(value) == rows["run"].nunique()]
    if given and given not in runs_with:
        raise InputError(
            f"No tuned model has a headline figure with the {column} {given!r}. {choices(given, runs_with.index)}"
        )
    if not (given or shared):
        raise InputError(f"These results have no {column} in common with headline figures. Run the same one in each.")
    return given or shared[0]


def _shared_task(manifests: Mapping[str, dict[str, Any]]) -> type[Task]:
    """Refuse runs whose test units differ."""
    if not manifests:
        raise InputError("Give at least one folder of results.")
    first = next(iter(manifests.values()))
    task = registry.paper_on(first.get("task") or registry.TASK_OF.get(first["chapter"], "")).task

    formats = {manifest["format"] for manifest in manifests.values()}

    def facts(manifest: dict[str, Any]) -> dict[str, Any]:
        known = manifest["parameters"] | manifest["budget"] | manifest["data"]
        usual = {
            "chapter": manifest["chapter"],
            "data": known["digest"][:12],
            "seed": known["seed"],
            "part of the data": known["used"],
        }
        tested = {
            f"digest of the test rows of {name} in repeat {repeat}": digest
            for name, digests in (manifest["splits"] if manifest["format"] > 1 else {}).items()
            for repeat, digest in enumerate(digests)
        }
        caps = {name: known.get(name) for name in task.split_parameters if len(formats) == 1}
        return usual | caps | tested

    seen: dict[str, tuple[str, Any]] = {}
    for name, manifest in manifests.items():
        for fact, theirs in facts(manifest).items():
            first_name, ours = seen.setdefault(fact, (name, theirs))
            if theirs != ours:
                cause = f"{fact} is {ours} in one and {theirs} in the other"
                raise InputError(f"{first_name} and {name} do not share their data and splits: the {cause}.")
    return task
