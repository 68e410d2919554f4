"""The parts of a notebook that every chapter has."""

from collections.abc import Collection, Mapping, Sequence

import pandas as pd
from IPython.display import HTML

from reprolib.study import display
from reprolib.study.chapter import BaseChapter
from reprolib.study.claims import CONDITIONS
from reprolib.study.intervals import Estimate
from reprolib.study.results import Results, Run
from reprolib.study.tuning import Tuned

EVIDENCE = {
    "original": "This is the paper's own data.",
    "subset": "This is part of the paper's data, so a verdict here does not show that the paper's numbers are wrong.",
    "stand-in": "This is real data that the paper did not use: it speaks about the method, not the paper's numbers.",
    "own": "This data is not one of the known sets: its verdicts speak about this data alone.",
    "synthetic": "The data is made up, with planted structure. It shows that the pipeline works and is no evidence "
    "about the paper. To download the real data and run on it:",
}


def banner(chapter: BaseChapter, subset: str, real_data: str, caveat: str = "") -> HTML:
    """``subset`` says what a capped run uses, and ``real_data`` holds the parameters for real data.

    A ``caveat`` replaces the usual sentence on the evidence, for synthetic data that is not the demo.
    """
    budget, is_demo = chapter.budget, chapter.evidence == "synthetic" and not caveat
    facts = [f"Profile {chapter.profile}: {budget.repeats} repeats, and {budget.trials} trials for each model."]
    if chapter.profile == "quick":
        facts.append("A quick run is a preview: its models are undertrained.")
    if chapter.is_capped:
        facts.append(f"To fit the budget it uses {subset}.")
    if chapter.evidence == "own":
        facts += [f"{name} was read as {form}." for name, form in chapter.dataset.reading.files.items()]
    headline = "Demo data: no evidence" if is_demo else f"Data: {chapter.dataset.name}. Evidence: {chapter.evidence}"
    command = f"reprolib run {chapter.name} {real_data}" if is_demo else ""
    return display.notice(headline, " ".join(facts), caveat or EVIDENCE[chapter.evidence], command=command)


def share_used(chapter: BaseChapter, kinds: Sequence[str]) -> str:
    used, read = chapter.counts(chapter.used), chapter.counts(chapter.dataset.content)
    return " and ".join(f"{used[kind]:,} of the {read[kind]:,} {kind}" for kind in kinds)


def verdicts(chapter: BaseChapter) -> HTML:
    return display.table(display.verdict_overview(chapter.claims, chapter.judge()[0]))


def verdict_details(chapter: BaseChapter, protocol: str, recipe: str) -> HTML:
    judged = chapter.judge()[0]
    rows = judged[(judged["protocol"] == protocol) & (judged["recipe"] == recipe)]
    # A claim of one comparison would say the same thing twice.
    repeats = (rows["comparison"] == "all") & (rows.groupby("claim")["comparison"].transform("size") == 2)
    return display.table(display.verdict_details(rows[~repeats], paper_form=chapter.paper_form))


def ablations(results: Results, model: str, ablated: Sequence[str], metric: str, protocols: Collection[str]) -> HTML:
    """The full model minus each ablation, under each condition whose protocol the data allows."""
    conditions, rows = [condition for condition in CONDITIONS if condition[0] in protocols], []
    for name in ablated:
        pairs = {", ".join(under): (Run(*under, model), Run(*under, name)) for under in conditions}
        gaps = {label: gap(results.difference(*pair, metric)) for label, pair in pairs.items()}
        rows.append({f"{metric.upper()} of {model} minus": name} | gaps)
    return display.table(pd.DataFrame(rows))


def cost(tuned: Tuned, seconds: Mapping[int, float]) -> dict[str, str]:
    return {
        "trials": str(len(tuned.trials)),
        "CPU seconds to tune": f"{tuned.seconds:,.1f}",
        "to refit and test once": f"{sum(seconds.values()) / len(seconds):,.1f}",
    }


def costs(results: Results, runs: Sequence[Run], metric: str, heading: str) -> HTML:
    rows = [
        {"model": run.model, heading: f"{results.estimate(run, metric).mean:.3f}"}
        | cost(results.tuning[run], results.seconds[run])
        for run in runs
    ]
    return display.table(pd.DataFrame(rows))


def contest(results: Results, paper: Run, rivals: Sequence[Run], metric: str, lower_is_better: bool = False) -> str:
    """How `recommended` stands to the paper's model and to the best of its ``rivals``."""
    ours = paper._replace(model="recommended")
    level = {run: results.estimate(run, metric).mean for run in (paper, ours, *rivals)}
    best = (min if lower_is_better else max)(rivals, key=level.__getitem__)
    difference, variant = results.difference(ours, best, metric), f" ({best.setting})" * bool(best.setting)
    return (
        f"In {metric} under {paper.protocol}, {paper.model} scores {level[paper]:.3f} and recommended "
        f"{level[ours]:.3f}, which is {standing(difference, lower_is_better)} the best other model, "
        f"{best.model}{variant}, at {level[best]:.3f}: a difference of {gap(difference)}."
    )


def gap(difference: Estimate) -> str:
    return display.with_interval(difference.mean, *difference.interval(), signed=True)


def standing(difference: Estimate, lower_is_better: bool = False) -> str:
    low, high = difference.interval()
    if low <= 0 <= high:
        return "not distinguishable from"
    return "ahead of" if (high < 0) == lower_is_better else "behind"
