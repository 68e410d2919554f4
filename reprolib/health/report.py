"""The chapter's tables, and its sentences that state a finding."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from IPython.display import HTML

from reprolib.health import success, worlds
from reprolib.health.chapter import LITERAL, Chapter
from reprolib.health.claims import PROTOCOL_NEEDS, VARIETY
from reprolib.health.lineup import ROLES, with_role
from reprolib.health.measures import DIVERSITY
from reprolib.health.success_figures import NO_OUTCOMES, NO_WORLDS
from reprolib.study import display, report
from reprolib.study.results import Run

SIMULATED = (
    "The community is simulated. It tests the method against a known truth, and is no evidence about real people."
)
GAINS = {
    success.CLAIMED_GAIN: "claimed gain",
    success.TRUE_GAIN: "true gain",
    success.CLAIMED_PERSONAL: "claimed personal gain",
    success.TRUE_PERSONAL: "true personal gain",
}


def banner(chapter: Chapter) -> HTML:
    who = "reporting users" if chapter.truth else "users"
    subset = (
        f"the rows of {chapter.max_users or 0:,} random {who} of {len(chapter.used.users):,}, with everyone's counts"
    )
    return report.banner(chapter, subset, "-p data ml-1m", SIMULATED if chapter.dataset.data == "simulated" else "")


def data_summary(chapter: Chapter) -> HTML:
    data = chapter.dataset.content
    outcome, fields = data.adoptions["outcome"], chapter.stage.fields
    facts = {name: f"{count:,}" for name, count in chapter.counts(data).items()}
    facts["users with at most five"] = f"{(data.adoptions.groupby('user').size() <= 5).mean():.2%}"
    facts["reported outcomes"] = f"{outcome.count():,}"
    if outcome.count():
        facts["of those, successes"] = f"{outcome.mean():.2%}"
    if data.trial is not None:
        facts["randomised outcomes"] = f"{len(data.trial):,}, {data.trial['outcome'].mean():.2%} successes"
    for kind, used in (("user", fields.user), ("item", fields.item)):
        facts[f"{kind} fields"] = ", ".join(dict.fromkeys(field.column for field in used)) or "none"
    facts |= {f"dropped: {reason}": f"{count:,}" for reason, count in data.dropped.items()}
    return display.table(pd.DataFrame(facts.items(), columns=["", chapter.dataset.name]))


def splits(chapter: Chapter) -> HTML:
    columns = {}
    for protocol, stages in chapter.experiment.stages.items():
        test = stages["test"]
        assert test.slates is not None
        sizes = {
            "training rows": len(stages["validation"].training.examples.adopted),
            "validation rows": len(stages["validation"].held.adopted),
            "test rows": len(test.held.adopted),
            "positive test rows": int(test.held.adopted.sum()),
            "outcomes known at the refit": np.isfinite(test.training.examples.outcome).sum(),
            "slates": len(np.unique(test.slates.pairs.user)),
            "history kept": test.held.pairs.history.shape[1],
        }
        columns[protocol] = {name: f"{size:,}" for name, size in sizes.items()}
        columns[protocol]["test rows with a history"] = f"{(test.held.pairs.history[:, 0] >= 0).mean():.1%}"
    notes = [
        f"{name} is not run: the data lacks {need}." for name, need in PROTOCOL_NEEDS.items() if name not in columns
    ]
    notes += [
        f"Under {name} too few outcomes are known, so the efficacy parts are off."
        for name in columns
        if name not in chapter.with_outcomes
    ]
    return HTML(display.table(pd.DataFrame(columns).reset_index(names="")).data + display.prose(*notes).data)


def scores(chapter: Chapter, protocol: str, recipe: str, metrics: Sequence[str]) -> HTML:
    rows = chapter.results.select(protocol=[protocol], recipe=[recipe], metric=metrics, model=list(ROLES))
    if rows.empty:
        return display.prose(f"This data does not allow that table under {protocol}.")
    return display.table(display.figures(rows, "metric"))


def ablations(chapter: Chapter, metric: str) -> HTML:
    return report.ablations(chapter.results, "health", with_role("ablation"), metric, chapter.experiment.stages)


def diversity(chapter: Chapter) -> HTML:
    if VARIETY not in chapter.available():
        return display.prose(f"Diversity needs {VARIETY}.")
    return report.ablations(chapter.results, "health", ["health-no-attention"], DIVERSITY, chapter.experiment.stages)


def headline(chapter: Chapter) -> HTML:
    if not chapter.has_outcomes:
        return display.prose(NO_OUTCOMES)
    sentences = [
        f"Under {run.protocol}, {run.recipe}, {_rates(chapter, run)}."
        for run in chapter.results.settings
        if (run.model, run.setting) == ("health", "") and run.protocol in chapter.with_outcomes
    ]
    if not chapter.is_unbiased:
        sentences.append(
            "Outcomes here were seen only where people chose the item, so the measured rate and that of a random "
            "choice describe such choices, while the self-graded rate covers every pick. They cannot decide H8."
        )
    return display.prose(*sentences)


def literal(chapter: Chapter) -> HTML:
    run = chapter.tuned("health", LITERAL)
    if not chapter.results.has(run, "efficacy-auc"):
        return display.prose("The literal reading needs timestamps and outcomes.")
    leaked, usual = (chapter.results.estimate(one, "efficacy-auc").mean for one in (run, chapter.tuned("health")))
    return display.prose(
        f"Under the literal reading the efficacy tower's AUC is {leaked:.3f}, against {usual:.3f} under the charitable "
        f"one. Then {_rates(chapter, run)}."
    )


def gains_table(intervals: pd.DataFrame, setting: str, uncapped: bool = False) -> HTML:
    """In points of success, in one of the simulator's two fixed settings."""
    rows = intervals[
        (intervals["setting"] == worlds.label(worlds.SETTINGS[setting], uncapped)) & intervals["metric"].isin(GAINS)
    ]
    cells = [
        f"{mean:+.1f} [{low:+.1f},\N{NO-BREAK SPACE}{high:+.1f}]"
        for mean, low, high in 100 * rows[["mean", "low", "high"]].to_numpy()
    ]
    wide = rows.assign(cell=cells).pivot(index="model", columns="metric", values="cell")
    wide = wide.loc[[*(worlds.UNCAPPED if uncapped else ROLES), *worlds.REFERENCES], list(GAINS)].rename(columns=GAINS)
    return display.table(wide.rename_axis(index=setting, columns=None).reset_index())


def gains(chapter: Chapter, setting: str) -> HTML:
    return gains_table(chapter.results.intervals(), setting) if chapter.has_worlds else display.prose(NO_WORLDS)


def uncapped_tables(intervals: pd.DataFrame) -> HTML:
    return HTML("".join(gains_table(intervals, setting, uncapped=True).data for setting in worlds.SETTINGS))


def uncapped_gains(chapter: Chapter) -> HTML:
    if not chapter.checks_the_cap:
        return display.prose("This is run only where the standard profile, or max_users, caps the simulator.")
    return uncapped_tables(chapter.results.intervals())


def advice(chapter: Chapter) -> HTML:
    sentences = []
    for protocol in chapter.experiment.stages:
        rivals = [Run(protocol, "tuned", name) for name in ROLES if name != "recommended"]
        for metric in ("auc", success.MEASURED)[: 1 + (chapter.is_unbiased and protocol in chapter.with_outcomes)]:
            sentences.append(report.contest(chapter.results, Run(protocol, "tuned", "health"), rivals, metric))
    return display.prose(*sentences)


def costs(chapter: Chapter) -> HTML:
    return report.costs(chapter.results, [chapter.tuned(name) for name in ROLES], "auc", "auc")


def _rates(chapter: Chapter, run: Run) -> str:
    claimed, random = (chapter.results.estimate(run, metric).mean for metric in (success.SELF_GRADED, success.RANDOM))
    if not chapter.results.has(run, success.MEASURED):
        return f"health grades its picks at {claimed:.1%}, and none of them has a known outcome"
    measured = chapter.results.estimate(run, success.MEASURED).mean
    return f"health grades its picks at {claimed:.1%}; they measure {measured:.1%}, and a random choice {random:.1%}"
