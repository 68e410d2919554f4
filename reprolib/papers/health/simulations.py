"""The simulated community at other settings of its dials. Models keep the settings that they were tuned to."""

from functools import lru_cache, partial

import pandas as pd

from reprolib.metrics.units import by_unit
from reprolib.study.engine import Fit, Subject
from reprolib.study.jobs import Choice, Measure, Problem
from reprolib.study.paper import Entry
from reprolib.study.study import Study
from reprolib.study.units import Run
from reprolib.tasks.adoptions import success
from reprolib.tasks.adoptions.baselines import Popularity
from reprolib.tasks.adoptions.datasets import SIZES, Community
from reprolib.tasks.adoptions.evaluation import evaluate_success
from reprolib.tasks.adoptions.simulator import Dials
from reprolib.tasks.adoptions.splits import Protocol, Stage

SETTINGS = {"no personal effect": Dials(personal_effect=0.0), "personal effect": Dials()}  # fixed beforehand
DIALLED = {"personal_effect": (0.0, 0.05, 0.1, 0.15), "self_selection": (0.0, 1.0, 2.0)}
FOLLOWED = ("health", "deepfm", "recommended")  # along the dials
UNCAPPED = ("health", "recommended")
REFERENCES = ("own-choice", "best-common", "oracle")
UNDER = ("paper", "tuned")


def label(dials: Dials, uncapped: bool = False) -> str:
    return (
        f"personal_effect={dials.personal_effect:g},self_selection={dials.self_selection:g}" + ",users=all" * uncapped
    )


def other_communities(study: Study) -> None:
    """Every model in the two fixed settings, a few along each dial, and two with rows for all users."""
    task, engine = study.task, study.engine
    if task.truth is None or UNDER[0] not in {*task.with_outcomes} & {*study.protocols}:
        return
    lineups = {(dials, False): tuple(study.lineup.roles) for dials in SETTINGS.values()}
    lineups |= {(dials, True): UNCAPPED for dials in SETTINGS.values() if task.is_capped and task.profile != "quick"}
    for dial, values in DIALLED.items():
        for value in values:
            lineups.setdefault((Dials()._replace(**{dial: value}), False), FOLLOWED)
    plan, references = {}, Entry("references", Popularity)  # whose figures need no model
    for (dials, uncapped), names in lineups.items():
        community, setting = Community(SIZES[task.dataset.name], dials, task.seed), label(dials, uncapped)
        problem = partial(_problem, community, None if uncapped else task.max_users)
        for subject in filter(None, map(study.tested, names)):
            if setting == label(task.parameters.dials):
                engine.units.copy(subject.run, subject.run._replace(setting=setting))
            else:
                repeats = task.budget.side_repeats if uncapped else None
                fits = engine.fits(subject, Measure(evaluate_success), repeats=repeats, problem=problem)
                plan[subject._replace(setting=setting)] = fits
        known = Measure(_references, trains=True)
        plan[Subject(*UNDER, references, setting)] = [
            Fit(engine.job(Popularity, problem, 0, known), known, Choice({}, {}))
        ]
    done = engine.execute(plan, "other communities")
    for subject in [subject for subject in done if subject.entry is references]:
        for name, rows in done.pop(subject)[0].table.groupby("model"):
            for repeat in range(task.budget.repeats):
                engine.units.add(Run(*UNDER, name, subject.setting), repeat, rows)
    engine.record(done)


# The fits come community by community, so a worker builds each once.
@lru_cache(maxsize=1)
def _problem(community: Community, max_users: int | None) -> Problem:
    stage = Protocol(UNDER[0], *community.build(), max_users, community.seed).stage("test")
    assert stage is not None
    return Problem(stage.fields, stage)


def _references(_: object, stage: Stage) -> pd.DataFrame:
    assert stage.slates is not None
    return pd.concat(
        [by_unit(figures).assign(model=name) for name, figures in success.references(stage.slates).items()]
    )
