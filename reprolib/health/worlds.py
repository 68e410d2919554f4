"""The simulated community at other settings of its dials. Models keep the settings that they were tuned to."""

from functools import cache, partial
from typing import Any

from reprolib.health import measures
from reprolib.health.datasets import Community
from reprolib.health.experiment import Experiment
from reprolib.health.jobs import Choice, Job
from reprolib.health.lineup import MODELS
from reprolib.health.protocol import Protocol, Stage
from reprolib.health.simulator import Dials
from reprolib.study.cache import Finished, cached
from reprolib.study.fingerprint import fingerprint
from reprolib.study.parallel import in_parallel
from reprolib.study.results import Run

SETTINGS = {"no personal effect": Dials(personal_effect=0.0), "personal effect": Dials()}  # fixed beforehand
DIALLED = {"personal_effect": (0.0, 0.05, 0.1, 0.15), "self_selection": (0.0, 1.0, 2.0)}
FOLLOWED = ("health", "deepfm", "recommended")  # along the dials
UNCAPPED = ("health", "recommended")
REFERENCES = ("own-choice", "best-common", "oracle")
UNDER = ("paper", "tuned")

Plan = dict[tuple[str, int], tuple[Job, Choice]]


def label(dials: Dials, uncapped: bool = False) -> str:
    return (
        f"personal_effect={dials.personal_effect:g},self_selection={dials.self_selection:g}" + ",users=all" * uncapped
    )


def run_worlds(experiment: Experiment, community: Community, max_users: int | None, checks_the_cap: bool) -> None:
    """Every model in the two fixed settings, a few along each dial, and two with rows for all users."""
    lineups = {(dials, False): tuple(MODELS) for dials in SETTINGS.values()}
    lineups |= {(dials, True): UNCAPPED for dials in SETTINGS.values() if checks_the_cap}
    for dial, values in DIALLED.items():
        for value in values:
            lineups.setdefault((Dials()._replace(**{dial: value}), False), FOLLOWED)
    tasks, known, main, key = {}, {}, label(community.dials), experiment.job(Run(*UNDER, "health")).key
    for (dials, uncapped), names in lineups.items():
        plan, setting = {}, label(dials, uncapped)
        for run in (Run(*UNDER, name) for name in names):
            for repeat in range(experiment.budget.side_repeats) if uncapped else experiment.repeats(run):
                plan[run.model, repeat] = experiment.job(run, "test", repeat), experiment.chosen(run)
        world = community._replace(dials=dials), None if uncapped else max_users
        tasks[setting] = partial(_run_world, *world, {} if setting == main else plan, key)
        if setting == main:
            known = {(name, repeat): experiment.tested[Run(*UNDER, name), repeat] for name, repeat in plan}
    for setting, (done, references) in in_parallel(tasks, experiment.workers, "other settings").items():
        for (name, repeat), (table, seconds) in (known if setting == main else done).items():
            headline = Finished(table[table["setting"] == ""], seconds * (setting != main))
            experiment.record(Run(*UNDER, name, setting), repeat, headline)
        for name, rows in references.table.groupby("setting"):
            for repeat in range(experiment.budget.repeats):
                experiment.results.add(Run(*UNDER, name, setting), repeat, rows)


def _run_world(
    community: Community, max_users: int | None, plan: Plan, main_key: list[Any]
) -> tuple[dict[Any, Finished], Finished]:
    @cache
    def stage() -> Stage:
        made = Protocol(UNDER[0], *community.build(), max_users, community.seed).stage("test")
        assert made is not None
        return made

    key = [main_key, community, max_users]
    done = {
        name: job._replace(stage=stage, key=key).measure(measures.measure_success, choice)
        for name, (job, choice) in plan.items()
    }
    return done, cached([key, fingerprint(measures.measure_references)], lambda: measures.measure_references(stage()))
