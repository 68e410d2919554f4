"""Tune, refit and test models. This is the one place that decides which work is done, and under what key."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from functools import partial
from typing import Any, NamedTuple

from reprolib.models.base import Model
from reprolib.study.cache import Finished, key_name
from reprolib.study.fingerprint import fingerprint
from reprolib.study.jobs import Choice, Job, Measure, Problem
from reprolib.study.lineup import Lineup
from reprolib.study.paper import PUBLISHED_ROLES, Entry, Paper, Recipe
from reprolib.study.parallel import SERIAL, Workers, in_parallel
from reprolib.study.task import Task
from reprolib.study.tuning import Search, Settings, Tuned
from reprolib.study.units import GOAL, Run, Units

SLOWEST = ("paper", "recommended")  # roles that start first, so that no worker waits long for the last


class Subject(NamedTuple):
    """An entry under one protocol and recipe, perhaps at a point of a sweep."""

    protocol: str
    recipe: str
    entry: Entry
    setting: str = ""

    @property
    def run(self) -> Run:
        """The name of its figures."""
        return Run(self.protocol, self.recipe, self.entry.name, self.setting)

    @property
    def label(self) -> Run:
        """The name of its settings, trials and costs, which tells two goals apart."""
        goal = self.entry.model.goal
        return self.run._replace(setting=self.setting or (goal and GOAL + goal))


class Fit(NamedTuple):
    """One fit of a model, and what is measured of it."""

    job: Job
    measure: Measure
    choice: Choice


class Engine:
    def __init__(self, paper: Paper, task: Task, lineup: Lineup, workers: Workers) -> None:
        self.paper, self.task, self.lineup, self.workers = paper, task, lineup, workers
        self.units = Units()
        self.tuning: dict[Run, Tuned] = {}
        self.settings: dict[Run, Settings] = {}
        self.seconds: dict[Run, dict[str, float]] = defaultdict(dict)  # of each distinct fit
        self.given: dict[Run, Choice] = {}  # choices that take the place of tuning
        self._searched: dict[Run, str] = {}  # the key of each finished search
        self._fingerprints: dict[int, tuple[Any, str]] = {}

    def test(self, subjects: Sequence[Subject], measure: Measure | None = None) -> None:
        """Tune, refit and test each, and record its figures and settings. A ``measure`` replaces the task's."""
        self.tune(subjects)
        plan = {subject: self.fits(subject, measure) for subject in subjects}
        for subject, (first, *_) in plan.items():
            if not subject.setting and self._has_changed(subject, first):
                self._forget_sweeps(subject)
        for subject, (finished, *_) in self.record(self.execute(plan, "testing")).items():
            self.settings[subject.label] = finished.table.attrs["settings"] | self.choice(subject).picks

    def tune(self, subjects: Iterable[Subject]) -> None:
        """Run the searches that these need, each after the one whose settings it starts from."""
        self._fingerprints.clear()  # a notebook's cell may have changed the code since the last call
        pending = {needed.label: needed for subject in subjects for needed in self._searches_for(subject)}
        while pending:
            firsts = {label: self._starts_from(subject) for label, subject in pending.items()}
            ready = [pending[label] for label, first in firsts.items() if not (first and first.label in pending)]
            searches = {}
            for subject in sorted(ready, key=lambda one: one.entry.role not in SLOWEST):
                key, search = self._search(pending.pop(subject.label))
                if self._searched.get(subject.label) != key:
                    searches[subject.label, key] = search
            for (label, key), tuned in in_parallel(searches, self.workers, _described(ready, "tuning")).items():
                self.tuning[label], self._searched[label] = tuned, key

    def choice(self, subject: Subject) -> Choice:
        """The settings and picks of a subject that ``tune`` has been given."""
        entry, tuned_as = subject.entry, self._as_tuned(subject)
        if subject.label in self.given:
            settings, picks = self.given[subject.label]
        elif self._searches(tuned_as):
            tuned = self.tuning[tuned_as.label]
            best, settings = tuned.best.rename({"epoch": "epochs"}), tuned.settings
            picks = {name: type(usual)(best[name]) for name, usual in self.task.picks.items()}
        else:
            parent = self._starts_from(tuned_as)
            settings, picks = self.choice(parent).settings if parent else {}, {}
        fixed = {**(self.lineup.parent(entry).overrides if entry.inherits else {}), **entry.overrides}
        settings = {**settings, **entry.model.protocol_settings.get(subject.protocol, {}), **fixed}
        return Choice(settings, {**picks, **self._recipe(subject).picks})

    def fits(
        self,
        subject: Subject,
        measure: Measure | None = None,
        *,
        part: str = "test",
        repeats: int | None = None,
        changes: Mapping[str, Any] | None = None,
        problem: Problem | Callable[[], Problem] | None = None,
    ) -> list[Fit]:
        """A fit for each repeat, with the chosen settings and any ``changes``, on the split or on a ``problem``."""
        task, model, (settings, picks) = self.task, subject.entry.model, self.choice(subject)
        choice, fits = Choice({**settings, **(changes or {})}, picks), []
        used = model.checked_settings(choice.settings).model_dump(mode="json"), choice.epochs
        for repeat in range(repeats or task.repeats(subject.protocol, subject.recipe)):
            if not (task.resplits or model.is_seeded):
                repeat = 0  # every repeat would be the same
            if measure:
                work = measure
            elif changes or subject.setting:  # a point of a sweep has only the headline figures
                work = Measure(task.evaluation(model, picks, repeat))
            else:
                work = task.measure(subject.protocol, model, choice, repeat, self.lineup.is_alone(subject.entry))
                work = work._replace(probe=subject.entry.probe)
            job = self.job(model, problem or task.problem(subject.protocol, part, repeat), repeat, work, used)
            fits.append(Fit(job, work, choice))
        return fits

    def execute(self, plan: Mapping[Subject, Sequence[Fit]], description: str) -> dict[Subject, list[Finished]]:
        """Run the fits, each distinct one once, and note their cost."""
        tasks: dict[Any, Callable[[], Any]] = {}
        for fits in plan.values():
            job, measure, choice = fits[0]
            if self.stacks_repeats and job.model.fit_together and not (measure.trains or self.task.resplits):
                keys, seeds = zip(*((fit.job.key, fit.job.seed) for fit in fits), strict=True)
                tasks[keys] = partial(job.run_together, measure, choice, seeds)
            else:
                tasks |= {fit.job.key: partial(fit.job.run, fit.measure, fit.choice) for fit in fits}
        done: dict[str, Finished] = {}
        for key, result in in_parallel(tasks, self.workers, _described(plan, description)).items():
            done |= zip(key, result, strict=True) if isinstance(key, tuple) else [(key, result)]
        for subject, fits in plan.items():
            self.seconds[subject.label] |= {fit.job.key: done[fit.job.key].seconds for fit in fits}
        self._fingerprints.clear()
        return {subject: [done[fit.job.key] for fit in fits] for subject, fits in plan.items()}

    def run_here(self, model: type[Model], problem: Problem, measure: Measure, choice: Choice) -> None:
        """One cached fit in this process, which enters no result."""
        self._fingerprints.clear()
        job = self.job(model, problem, 0, measure, choice)
        in_parallel({0: partial(job.run, measure, choice)}, SERIAL, f"checking {model.__name__}")

    def record(self, done: dict[Subject, list[Finished]]) -> dict[Subject, list[Finished]]:
        for subject, repeats in done.items():
            for repeat, finished in enumerate(repeats):
                self.units.add(subject.run, repeat, finished.table)
        return done

    def forget(self, is_stale: Callable[[Run], bool]) -> None:
        """Drop all that is recorded of these runs."""
        self.units.drop(is_stale)
        for records in (self.tuning, self.settings, self.seconds, self._searched):
            for run in list(filter(is_stale, records)):
                del records[run]

    def job(self, model: type[Model], problem: Problem | Callable[[], Problem], repeat: int, *work: Any) -> Job:
        """Its key covers the model's code, the data that it is given, and the ``work`` that will be asked of it."""
        seed, device = self.task.model_seed(repeat), self.task.device
        parts = Job, model, *([problem] if callable(problem) else problem), *work
        return Job(model, problem, seed, device, key_name([*map(self._fingerprint, parts), seed, device]))

    @property
    def stacks_repeats(self) -> bool:
        """A GPU spends small steps on launching kernels. A CPU does better with a process for each repeat."""
        return self.task.device != "cpu"

    def _has_changed(self, subject: Subject, fit: Fit) -> bool:
        """Whether it was tested before, with other code or settings than this fit has."""
        return subject.label in self.settings and fit.job.key not in self.seconds[subject.label]

    def _forget_sweeps(self, subject: Subject) -> None:
        def is_point(run: Run) -> bool:
            return run[:3] == subject.run[:3] and run.setting != "" and not run.setting.startswith(GOAL)

        self.forget(is_point)

    def _fingerprint(self, value: Any) -> str:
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
        while subject and subject.label not in self.given:
            subject = self._as_tuned(subject)
            if self._searches(subject):
                yield subject
            subject = self._starts_from(subject)

    def _starts_from(self, subject: Subject) -> Subject | None:
        """The subject whose settings this one inherits, or tries first."""
        entry, published = subject.entry, Subject("paper", "as-published", subject.entry)
        if entry.inherits:
            return Subject(subject.protocol, subject.recipe, self.lineup.parent(entry))
        starts = subject.recipe == "tuned" and entry.role in PUBLISHED_ROLES and self._recipe(published).starts_tuning
        return published if starts else None

    def _search(self, subject: Subject) -> tuple[str, Callable[[], Tuned]]:
        task, entry, recipe, first = self.task, subject.entry, self._recipe(subject), self._starts_from(subject)
        search = Search([entry.model.first_trial], None, task.budget.trials, task.tuning_seed, entry.overrides)
        if first:
            search = search._replace(fixed=[self.choice(first).settings])
        elif subject.recipe == "as-published":
            search = search._replace(fixed=recipe.grid or [{}], fallback=recipe.fallback)
        if subject.recipe == "tuned" and not entry.inherits:
            search = search._replace(suggest=task.search_space(entry.model))
        epochs = task.epochs if subject.recipe == "tuned" else recipe.grid_epochs
        fixed = {name: value for name, value in recipe.picks.items() if name not in ("epochs", "iterations")}
        work = partial(task.validation(entry.model), **fixed), epochs, task.check_every
        job = self.job(entry.model, task.problem(subject.protocol, "validation"), 0, work)
        return job.key + fingerprint(search), partial(job.tune, work[0], search, *work[1:])


def _described(subjects: Iterable[Subject], action: str) -> str:
    return "; ".join(dict.fromkeys(f"{one.protocol}, {one.recipe}" for one in subjects)) + f": {action}"
