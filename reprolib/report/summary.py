"""What a chapter says at its start and its end: the evidence, the data, the splits, and which model to use."""

from collections.abc import Collection, Iterator, Sequence
from typing import TYPE_CHECKING, Any

import numpy as np
import pandas as pd
from IPython.display import HTML

from reprolib.metrics import LOWER_IS_BETTER
from reprolib.registry import CHAPTERS
from reprolib.report.display import Table, gap, notice, prose, standing
from reprolib.study.blocks import Run
from reprolib.study.results import Results
from reprolib.study.task import Task

if TYPE_CHECKING:
    from reprolib.study.study import Study

EVIDENCE = {
    "original": "This is the paper's own data.",
    "subset": "This is part of the paper's data, so a verdict here does not show that the paper's numbers are wrong.",
    "stand-in": "This is real data that the paper did not use: it speaks about the method, not the paper's numbers.",
    "own": "This data is not one of the known sets: its verdicts speak about this data alone.",
    "synthetic": "This simulation tests the method against a known truth, and is no evidence about real people.",
}
DEMO = (
    "The data is made up, with planted structure. It shows that the pipeline works and is no evidence about the "
    "paper. To download the real data and run on it:"
)


def banner(study: "Study") -> HTML:
    """What this run's evidence is worth, and what it leaves out."""
    task, sentences = study.task, (" ".join(_effort(study.task)), " ".join(_scope(study)))
    if task.dataset.data == "demo":
        command = f"reprolib run {study.paper.name if study.paper.name in CHAPTERS else 'FOLDER'} {task.real_data}"
        return notice("Demo data: no evidence", *sentences, DEMO, command=command)
    return notice(f"Data: {task.dataset.name}. Evidence: {task.evidence}", *sentences, EVIDENCE[task.evidence])


def data_summary(study: "Study") -> Table:
    """The sizes of the data that is used, and what reading it dropped."""
    task = study.task
    dropped = {f"dropped: {reason}": count for reason, count in task.dataset.content.dropped.items()}
    facts = task.counts(task.used) | task.data_facts() | dropped
    return Table([(task.worded(name), _written(fact)) for name, fact in facts.items()], columns=["", task.dataset.name])


def splits(study: "Study") -> Table:
    """The sizes of each protocol's parts, in its first repeat."""
    columns = {name: pd.Series(study.task.split_facts(name), dtype=object).map(_written) for name in study.protocols}
    table = pd.concat(columns, axis=1).fillna("").rename(study.task.worded)
    return Table(table.reset_index(names=""))


def advice(
    results: Results, *contests: tuple[str, str], without: Collection[str] = (), settings: Sequence[str] = ("",)
) -> HTML:
    """For each protocol and metric, how `recommended`, or else the best model, stands to the best other one.

    Models ``without`` are no rivals, and a rival may take any of the ``settings``.
    """
    paragraphs, roles = [], results.roles
    for protocol, metric in contests:
        rows = results.select(protocol=protocol, recipe="tuned", metric=metric, model=roles, setting=settings)
        rows = rows[~rows["model"].isin(without)].sort_values(
            "mean", ascending=metric in LOWER_IS_BETTER, kind="stable"
        )
        levels = {Run(protocol, "tuned", row.model, row.setting): row.mean for row in rows.itertuples()}
        if not (whole := [run for run in levels if not run.setting]):
            continue
        lead = next((run for run in whole if roles[run.model] == "recommended"), whole[0])
        shown = dict.fromkeys([*(run for run in whole if roles[run.model] == "paper"), lead])
        sentence = f"In {metric} under {protocol}, " + " and ".join(
            f"{run.model} scores {levels[run]:.3f}" for run in shown
        )
        rival = next((run for run in levels if run.model != lead.model), None)
        if rival and (difference := results.difference(lead, rival, metric)):
            name = f"{rival.model} ({rival.setting})" if rival.setting else rival.model
            sentence += f", which is {standing(difference, metric in LOWER_IS_BETTER)} the best other model, {name}, "
            sentence += f"at {levels[rival]:.3f}: a difference of {gap(difference)}"
        paragraphs.append(f"{sentence}.")
    return prose(*paragraphs)


def failures(results: Results) -> HTML:
    """How often each model's fit failed to learn its own training rows, over all protocols and sweeps."""
    rows = results.models.groupby(["recipe", "model"], sort=False)[["failures", "repeats"]].sum()
    paragraphs = []
    for recipe, models in rows.groupby("recipe", sort=False):
        failed = models[models["failures"] > 0].reset_index()
        counts = "; ".join(
            f"{row.model} had {row.failures} failed fit{'s' * (row.failures > 1)} in {row.repeats} repeats"
            for row in failed.itertuples()
        )
        paragraphs.append(f"Under the recipe {recipe}, {counts or 'no fit failed'}.")
    return prose(*paragraphs)


def margins(results: Results) -> HTML:
    """How many verdicts would change if every margin were halved, or doubled."""
    rows = results.table("claims").query("comparison == 'all' and verdict != 'untestable'")
    halved, doubled = ((rows[f"if_margin_{how}"] != rows["verdict"]).sum() for how in ("halved", "doubled"))
    sentence = f"Of these {len(rows)} verdicts, halving every margin changes {halved}, and doubling it {doubled}."
    return prose(sentence if len(rows) else "")


def _effort(task: Task) -> Iterator[str]:
    repeats, trials = task.budget.repeats, task.budget.trials
    counts = f"{repeats} repeat{'s' * (repeats > 1)}, and {trials} trial{'s' * (trials > 1)}"
    yield f"Profile {task.profile}: {counts} for each model in each."
    if task.profile == "quick":
        yield "A quick run is a preview: its models are undertrained."
    if repeats == 1:
        yield "One repeat gives no interval, and so decides no claim."
    if task.is_capped:
        yield f"To fit the budget it uses {task.cap_in_words}."
    if task.evidence == "own":
        yield from (f"{name} was read as {form}." for name, form in task.dataset.reading.files.items())


def _scope(study: "Study") -> Iterator[str]:
    task, lineup, ran = study.task, study.lineup, dict.fromkeys(entry.name for entry in study.entries)
    if not lineup.has_all:
        yield f"Only these models run: {', '.join(ran)}. A claim that needs another is untestable."
    yield from (f"The data does not allow {name}." for name in lineup.named if name not in ran)
    if study.protocols != task.protocols:
        yield f"Only these protocols run: {', '.join(study.protocols)}."
    yield from (
        f"The protocol {name} is not run: {why}." for name in task.protocol_needs if (why := task.why_not(name))
    )
    if lineup.fixed:
        yield f"These settings are fixed: {study.parameters.settings}."


def _written(fact: Any) -> str:
    """A whole number is a count, and any other a share."""
    return fact if isinstance(fact, str) else f"{fact:,}" if isinstance(fact, int | np.integer) else f"{fact:.1%}"
