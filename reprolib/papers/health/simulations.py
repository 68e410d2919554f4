"""The simulated community at other settings of its dials. Models keep the settings that they were tuned to."""

from functools import lru_cache, partial
from itertools import product

import pandas as pd

from reprolib.metrics.units import by_unit
from reprolib.study.engine import Fit, OtherProblem, Subject
from reprolib.study.jobs import Choice, Measure, Problem
from reprolib.study.paper import Entry
from reprolib.study.study import Study
from reprolib.tasks.adoptions import success
from reprolib.tasks.adoptions.baselines import Popularity
from reprolib.tasks.adoptions.datasets import SIZES, Community
from reprolib.tasks.adoptions.evaluation import evaluate_success
from reprolib.tasks.adoptions.simulator import Dials
from reprolib.tasks.adoptions.splits import protocol_of
from reprolib.tasks.adoptions.stages import Stage

SETTINGS = {"no personal effect": Dials(personal_effect=0.0), "personal effect": Dials()}  # fixed beforehand
DIALLED = {"personal_effect": (0.0, 0.05, 0.1, 0.15), "self_selection": (0.0, 1.0, 2.0)}
FOLLOWED = ("health", "deepfm", "recommended")  # along the dials
FEW = ("health", "recommended")  # with rows for all users, and in trials
ALL_USERS, IN_TRIAL = "users=all", "design=trial"
REFERENCES = ("own-choice", "best-common", "oracle")
UNDER = ("paper", "tuned")


def label(dials: Dials, *more: str) -> str:
    return ",".join([f"personal_effect={dials.personal_effect:g}", f"self_selection={dials.self_selection:g}", *more])


def other_communities(study: Study) -> None:
    """Every model in the two fixed settings, a few along each dial, and two with rows for all users."""
    task, engine = study.task, study.engine
    if not _is_simulated(study):
        return
    lineups = {(dials, task.max_users): tuple(study.lineup.roles) for dials in SETTINGS.values()}
    lineups |= {(dials, None): FEW for dials in SETTINGS.values() if task.is_capped and task.profile != "quick"}
    for dial, values in DIALLED.items():
        for value in values:
            lineups.setdefault((Dials()._replace(**{dial: value}), task.max_users), FOLLOWED)
    fits = []
    for (dials, cap), names in lineups.items():
        setting = label(dials) if cap == task.max_users else label(dials, ALL_USERS)
        problem = _problems(Community(SIZES[task.dataset.name], dials, task.seed), cap)
        subjects = list(filter(None, map(study.tested, names)))
        repeats = task.budget.repeats if cap == task.max_users else task.budget.side_repeats
        planned = _reference_fits(study, problem, repeats)
        if setting == label(task.parameters.dials):
            for subject in subjects:
                engine.blocks.copy(subject.run, subject.run._replace(setting=setting))
        else:
            planned += engine.fits(subjects, Measure(evaluate_success), repeats=repeats, problem=problem)
        fits += [fit.labelled(setting) for fit in sorted(planned, key=lambda fit: fit.subject.repeat)]
    engine.measure(fits, "other communities")


def trials(study: Study) -> None:
    """Two models on a randomised trial in each fixed setting, where their measured success has a truth beside it."""
    task, subjects = study.task, list(filter(None, map(study.tested, FEW)))
    for dials in SETTINGS.values() if _is_simulated(study) else ():
        problem = _problems(Community(SIZES[task.dataset.name], dials, task.seed, is_trial=True), task.max_users)
        fits = study.engine.fits(subjects, Measure(evaluate_success), problem=problem)
        study.engine.measure([fit.labelled(label(dials, IN_TRIAL)) for fit in fits], "simulated trials")


def _is_simulated(study: Study) -> bool:
    return study.task.truth is not None and UNDER[0] in {*study.task.with_outcomes} & {*study.protocols}


def _problems(community: Community, cap: int | None) -> OtherProblem:
    return lambda repeat: partial(_problem, community, cap, repeat)


# The fits come community by community and repeat by repeat, so a worker builds each once.
_built = lru_cache(maxsize=1)(Community.build)


@lru_cache(maxsize=1)
def _problem(community: Community, cap: int | None, repeat: int) -> Problem:
    data, truth = _built(community)
    stage = protocol_of("strict" if data.is_trial else UNDER[0], data)(data, truth, cap, community.seed, repeat).stage(
        "test"
    )
    assert stage is not None
    return Problem(stage.fields, stage)


def _reference_fits(study: Study, problem: OtherProblem, repeats: int) -> list[Fit]:
    """Their figures need no model, so none is tuned or trained."""
    fits = []
    for repeat, name in product(range(repeats), REFERENCES):
        measure = Measure(partial(_reference, name=name), trains=True)
        job = study.engine.job(Popularity, problem(repeat), repeat, measure)
        fits.append(Fit(Subject(*UNDER, Entry(name, Popularity), "", repeat), "test", job, measure, Choice({}, {})))
    return fits


def _reference(_: object, stage: Stage, name: str) -> pd.DataFrame:
    assert stage.slates is not None
    return by_unit(success.references(stage.slates)[name])
