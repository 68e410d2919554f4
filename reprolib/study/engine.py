"""Tune, refit and test models. This is the one place that decides which work is done, and under what key."""

import hashlib
import json
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

import pandas as pd

from reprolib.models.base import Model
from reprolib.study.blocks import GOAL, Blocks, Run, block_of, figures_of
from reprolib.study.cache import key_name
from reprolib.study.failures import Check
from reprolib.study.fingerprint import fingerprint
from reprolib.study.jobs import Choice, Job, Measure, Problem
from reprolib.study.ledger import SEARCH, Ledger, Name, Work, plain
from reprolib.study.lineup import Lineup
from reprolib.study.paper import Entry, Paper, Recipe
from reprolib.study.parallel import SERIAL, Workers, in_parallel
from reprolib.study.result_files import current_commit
from reprolib.study.task import Task
from reprolib.study.tuning import Search, Settings, Tuned
from reprolib.study.units import Units

SLOWEST = ("paper", "recommended")  # roles that start first, so that no worker waits long for the last
# From a repeat to a function that builds its problem. It is called only for work that is not cached.
OtherProblem = Callable[[int], Callable[[], Problem]]


class Subject(NamedTuple):
    """An entry under one protocol and recipe, perhaps at a point of a sweep, in one repeat."""

    protocol: str
    recipe: str
    entry: Entry
    setting: str = ""
    repeat: int = 0

    @property
    def run(self) -> Run:
        """The name of its figures."""
        return Run(self.protocol, self.recipe, self.entry.name, self.setting)

    @property
    def label(self) -> Run:
        """The name of its settings, trials and costs, which tells two goals apart."""
        goal = self.entry.model.goal
        return self.run._replace(setting=self.setting or (goal and GOAL + goal))

    def name(self, purpose: str = SEARCH) -> Name:
        return Name(self.label, self.repeat, purpose)


class Fit(NamedTuple):
    """One fit of a model, and what is measured of it."""

    subject: Subject
    part: str
    job: Job
    measure: Measure
    choice: Choice
    check: Check | None = None

    @property
    def name(self) -> Name:
        return self.subject.name(f"{self.measure.name} on {self.part}")

    def labelled(self, setting: str) -> "Fit":
        """The same fit, with its figures under another ``setting``."""
        return self._replace(subject=self.subject._replace(setting=setting))


class Engine:
    """A repeat is a whole experiment: it has its own split, its own search and its own seed."""

    def __init__(self, paper: Paper, task: Task, lineup: Lineup, workers: Workers) -> None:
        self.paper, self.task, self.lineup, self.workers = paper, task, lineup, workers
        self.blocks, self.ledger, self.commit = Blocks(), Ledger(), current_commit()
        self.tuning: dict[Name, Tuned] = {}
        self.tests: dict[Run, list[Work]] = {}  # of each tested model or point of a sweep, by repeat
        self.settings: dict[Run, Settings] = {}  # with the picks, as the first repeat used them
        self.units = Units(task.unit_ids)  # of the figures that were measured now, and not read from a folder
        self._new_units: dict[str, pd.DataFrame] = {}  # by key
        self._fingerprints: dict[int, tuple[Any, str]] = {}

    def test(self, subjects: Sequence[Subject], measure: Measure | None = None, repeats: int | None = None) -> None:
        """Tune, refit and test each, and record its figures and settings. A ``measure`` replaces the task's."""
        fits = self.fits(subjects, measure, repeats=repeats)
        works = self.execute(fits, "testing")
        for fit, work in zip(fits, works, strict=True):
            label = fit.subject.label
            if fit.subject.repeat == 0:
                if not fit.subject.setting and self.tests.get(label, [work])[0].key != work.key:
                    self._forget_sweeps(fit.subject)
                self.tests[label], self.settings[label] = [], work.content["settings"] | dict(fit.choice.picks)
            self.tests[label].append(work)
        self.record(fits, works)

    def tune(self, subjects: Iterable[Subject]) -> None:
        """Run the searches that these need, each after the one whose settings it starts from."""
        self._fingerprints.clear()  # a notebook's cell may have changed the code since the last call
        pending = {needed.name(): needed for subject in subjects for needed in self._searches_for(subject)}
        while pending:
            firsts = {name: self._starts_from(subject) for name, subject in pending.items()}
            ready = [pending[name] for name, first in firsts.items() if not (first and first.name() in pending)]
            searches = {}
            for subject in sorted(ready, key=lambda one: one.entry.role not in SLOWEST):
                asked, key, search = self._search(pending.pop(subject.name()))
                if not self.ledger.find(subject.name(), asked, key):
                    searches[subject.name(), asked, key] = search
            for (name, asked, key), tuned in in_parallel(searches, self.workers, _described(ready, "tuning")).items():
                found = {"settings": tuned.settings, "curve": plain(tuned.curve), "trials": plain(tuned.trials)}
                self.ledger.put(name, Work(asked, key, tuned.seconds, self.commit, found))
            for name in (subject.name() for subject in ready):
                work = self.ledger.used[name]
                curve, trials = (pd.DataFrame(work.content[part]) for part in ("curve", "trials"))
                self.tuning[name] = Tuned(work.content["settings"], curve, trials, work.seconds)

    def repeats(self, subject: Subject, count: int | None = None) -> list[Subject]:
        """The subject in each of its repeats."""
        count = count or self.task.repeats(subject.protocol, subject.recipe)
        return [subject._replace(repeat=repeat) for repeat in range(count)]

    def choice(self, subject: Subject) -> Choice:
        """The settings and picks of a subject that ``tune`` has been given."""
        entry, tuned_as = subject.entry, self._as_tuned(subject)
        if self._searches(tuned_as):
            tuned = self.tuning[tuned_as.name()]
            best, settings = tuned.best.rename({"epoch": "epochs"}), tuned.settings
            picks = {name: type(usual)(best[name]) for name, usual in self.task.picks.items()}
        else:
            parent = self._starts_from(tuned_as)
            settings, picks = self.choice(parent).settings if parent else {}, {}
        fixed = {**(self.lineup.parent(entry).overrides if entry.inherits else {}), **entry.overrides}
        settings = {**settings, **entry.model.protocol_settings.get(subject.protocol, {}), **fixed}
        return Choice(settings, {**picks, **self._recipe(subject).picks})

    def check(self, subject: Subject) -> Check | None:
        """What tells that a fit of this subject has failed. Only one that is trained by steps from a seed can."""
        model, tuned = subject.entry.model, self.tuning.get(self._as_tuned(subject).name())
        if not (model.is_seeded and model.has_epochs() and (learning := self.task.learning(model))):
            return None
        return Check.of(learning, tuned.best if tuned else None, may_restart=subject.recipe == "tuned")

    def fits(
        self,
        subjects: Sequence[Subject],
        measure: Measure | None = None,
        *,
        part: str = "test",
        repeats: int | None = None,
        problem: OtherProblem | None = None,
    ) -> list[Fit]:
        """Tune these, and plan a fit for each of their repeats, on its split or on another ``problem``."""
        each = [one for subject in subjects for one in self.repeats(subject, repeats)]
        self.tune(each)
        return [self.fit(subject, measure, part=part, problem=problem) for subject in each]

    def fit(
        self,
        subject: Subject,
        measure: Measure | None = None,
        *,
        part: str = "test",
        changes: Mapping[str, Any] | None = None,
        problem: OtherProblem | None = None,
    ) -> Fit:
        """Plan one fit of a subject that ``tune`` has been given, with its chosen settings and any ``changes``."""
        task, model, repeat, (settings, picks) = self.task, subject.entry.model, subject.repeat, self.choice(subject)
        choice, check = Choice({**settings, **(changes or {})}, picks), self.check(subject)
        used = model.checked_settings(choice.settings).model_dump(mode="json"), choice.epochs
        if not measure and subject.setting:  # a point of a sweep has only the headline figures
            measure = Measure(task.evaluation(model, picks, repeat))
        elif not measure:
            measure = task.measure(subject.protocol, model, choice, repeat, self.lineup.is_alone(subject.entry))
            measure = measure._replace(probe=subject.entry.probe)
        data = problem(repeat) if problem else task.problem(subject.protocol, part, repeat)
        return Fit(subject, part, self.job(model, data, repeat, measure, used, check), measure, choice, check)

    def execute(self, fits: Sequence[Fit], description: str) -> list[Work]:
        """Run the fits that the result folder lacks, each distinct one once."""
        missing = [fit for fit in fits if not self.ledger.find(fit.name, _digest(fit.choice), fit.job.key)]
        tasks = {fit.job.key: partial(fit.job.run, fit.measure, fit.choice, fit.check) for fit in missing}
        done = in_parallel(tasks, self.workers, _described((fit.subject for fit in missing), description))
        block = block_of(self.task.unit_ids())
        for fit in missing:
            table, seconds = done[fit.job.key]
            work = Work(_digest(fit.choice), fit.job.key, seconds, self.commit, dict(table.attrs))
            if {"metric", "unit", "value", "weight"} <= set(table):
                work.figures, self._new_units[work.key] = figures_of(table, block[table["unit"]]), table
            else:
                work.content["table"] = plain(table)
            self.ledger.put(fit.name, work)
        self._fingerprints.clear()
        return [self.ledger.used[fit.name] for fit in fits]

    def record(self, fits: Sequence[Fit], works: Sequence[Work]) -> None:
        """Enter what these fits measured among the results."""
        for fit, work in zip(fits, works, strict=True):
            work.run, repeat = fit.subject.run, fit.subject.repeat
            self.blocks.add(work.run, repeat, work.figures)
            if work.key in self._new_units:
                self.units.add(work.run, repeat, self._new_units[work.key])
        self._new_units.clear()

    def measure(self, fits: Sequence[Fit], description: str) -> None:
        """Run these fits and record their figures."""
        self.record(fits, self.execute(fits, description))

    def run_here(self, model: type[Model], problem: Problem, measure: Measure, choice: Choice) -> None:
        """One cached fit in this process, which enters no result."""
        self._fingerprints.clear()
        job = self.job(model, problem, 0, measure, choice)
        in_parallel({0: partial(job.run, measure, choice)}, SERIAL, f"checking {model.__name__}")

    def forget(self, is_stale: Callable[[Run], bool]) -> None:
        """Drop all that is recorded of these runs."""
        self.blocks.drop(is_stale)
        self.tuning = {name: tuned for name, tuned in self.tuning.items() if not is_stale(name.label)}
        self.ledger.used = {name: work for name, work in self.ledger.used.items() if not is_stale(name.label)}
        for label in list(filter(is_stale, self.tests)):
            del self.tests[label], self.settings[label]

    def job(self, model: type[Model], problem: Problem | Callable[[], Problem], repeat: int, *work: Any) -> Job:
        """Its key covers the model's code, the data that it is given, and the ``work`` that will be asked of it."""
        seed, device = self.task.model_seed(repeat), self.task.device
        parts = Job, model, *([problem] if callable(problem) else problem), *work
        return Job(model, problem, seed, device, key_name([*map(self._fingerprint, parts), seed, device]))

    def _forget_sweeps(self, subject: Subject) -> None:
        """They were made with other code or settings than the subject now has."""

        def is_point(run: Run) -> bool:
            return run[:3] == subject.run[:3] and run.setting != "" and not run.setting.startswith(GOAL)

        self.forget(is_point)

    def _fingerprint(self, value: Any) -> str:
        """What is made anew for each fit is taken apart, so that the code and the data in it are hashed once."""
        if isinstance(value, partial):
            value = value.func, *value.args, *value.keywords.items()
        if type(value) in (tuple, Measure, Check):
            return f"({','.join(map(self._fingerprint, value))})"
        if id(value) not in self._fingerprints:
            self._fingerprints[id(value)] = value, fingerprint(value)
        return self._fingerprints[id(value)][1]

    def _recipe(self, subject: Subject) -> Recipe:
        is_published = subject.recipe == "as-published"
        return self.paper.recipe(subject.entry, self.task) if is_published and self.paper.recipe else Recipe({})

    def _as_tuned(self, subject: Subject) -> Subject:
        return subject._replace(protocol=self.task.tuning_protocol(subject.protocol))

    def _searches(self, subject: Subject) -> bool:
        """Whether validation data has anything to choose."""
        recipe = self._recipe(subject)
        return bool(self.task.picks.keys() - recipe.picks.keys() or (recipe.grid and not subject.entry.inherits))

    def _searches_for(self, subject: Subject | None) -> Iterator[Subject]:
        """Its own search, if it has one, and those that it starts from."""
        while subject:
            subject = self._as_tuned(subject)
            if self._searches(subject):
                yield subject
            subject = self._starts_from(subject)

    def _starts_from(self, subject: Subject) -> Subject | None:
        """The subject whose settings this one inherits. It has the same split, so nothing leaks."""
        return subject._replace(entry=self.lineup.parent(subject.entry), setting="") if subject.entry.inherits else None

    def _search(self, subject: Subject) -> tuple[str, str, Callable[[], Tuned]]:
        """What is asked of it, its key, and the function that runs it."""
        task, entry, recipe, first = self.task, subject.entry, self._recipe(subject), self._starts_from(subject)
        seed = task.tuning_seed(subject.repeat)
        search = Search([entry.model.first_trial], None, task.budget.trials, seed, entry.overrides)
        if first:
            search = search._replace(fixed=[self.choice(first).settings])
        elif subject.recipe == "as-published":
            search = search._replace(fixed=recipe.grid or [{}], fallback=recipe.fallback)
        if subject.recipe == "tuned" and not entry.inherits:
            defaults = entry.model.Config().model_dump(mode="json")
            search = search._replace(
                suggest=task.search_space(entry.model), defaults=defaults, is_small=task.profile == "quick"
            )
        epochs = task.epochs if subject.recipe == "tuned" else recipe.grid_epochs
        fixed = {name: value for name, value in recipe.picks.items() if name not in ("epochs", "iterations")}
        work = partial(task.validation(entry.model), **fixed), epochs, task.check_every
        job = self.job(entry.model, task.problem(subject.protocol, "validation", subject.repeat), subject.repeat, work)
        asked = _digest([search.fixed, search.pinned, search.trials])
        return asked, key_name([job.key, fingerprint(search)]), partial(job.tune, work[0], search, *work[1:])


def _digest(settings: Any) -> str:
    return hashlib.sha256(json.dumps(settings, sort_keys=True, default=dict).encode()).hexdigest()[:16]


def _described(subjects: Iterable[Subject], action: str) -> str:
    return "; ".join(dict.fromkeys(f"{one.protocol}, {one.recipe}" for one in subjects)) + f": {action}"
