"""One paper on one data set, from its parameters to its verdicts and result files."""

from collections.abc import Callable, Mapping, Sequence
from contextlib import nullcontext
from copy import deepcopy
from dataclasses import replace
from functools import partial
from typing import Any, ClassVar, Self

import pandas as pd

from reprolib import registry
from reprolib.data.csv_output import csv_bytes
from reprolib.errors import InputError, choices
from reprolib.models.base import Model, name_of_model
from reprolib.models.recommender import Recommender
from reprolib.models.user_code import explained, is_ours
from reprolib.progress import terminal
from reprolib.storage import model_files, user_path
from reprolib.study import contract, result_files, saved_models
from reprolib.study.answer import answer
from reprolib.study.blocks import Run, block_of, figures_of
from reprolib.study.claims import DATA
from reprolib.study.engine import Engine, Subject
from reprolib.study.estimator import Estimator, Split
from reprolib.study.extras import Extras
from reprolib.study.forecast import forecast
from reprolib.study.intervals import mean_of_blocks
from reprolib.study.jobs import Choice, Measure
from reprolib.study.lineup import Lineup
from reprolib.study.paper import PUBLISHED_ROLES, Entry, Paper
from reprolib.study.parallel import Workers
from reprolib.study.parameters import parse_names
from reprolib.study.plan import Plan
from reprolib.study.record import Record
from reprolib.study.results import Results
from reprolib.study.resuming import stored_work

RECIPES = ("as-published", "tuned")


class Study:
    """Takes a paper, or its name, and the parameters of its notebook. It reads and checks the data at once.

    >>> study = Study("dae", data="ratings.csv", profile="quick", models="ease,popularity")
    >>> study.run().select(metric="recall@50")
    >>> study.fit("ease").recommend("42")
    """

    # Each makes more files to be saved with the results, from the study and its answer.
    attachments: ClassVar[list[Callable[["Study", list[str]], dict[str, bytes]]]] = []

    def __init__(self, paper: Paper | str, **parameters: Any) -> None:
        self.paper = paper = paper if isinstance(paper, Paper) else registry.find_paper(str(paper))
        models = parameters.get("models", "all")
        models = models if isinstance(models, list | tuple) else [models]
        classes = [model for model in models if isinstance(model, type)]
        names = [name_of_model(model) if model in classes else model for model in models]
        self.parameters = given = paper.task.parameters_class.checked(parameters | {"models": names})
        self.lineup, asked = Lineup(paper, given.models, given.settings, classes), self._asked_protocols()
        self.extras = Extras(paper.claims, given.extras)
        self.plan = None if given.plan == "none" else Plan.read(user_path(given.plan))
        if self.plan:
            self.plan.check_seed(given.seed)
        self.task: Any = paper.task(given)
        self.protocols = [name for name in self.task.protocols if name in asked]
        if not self.protocols:
            raise InputError(f"The protocol {asked[0]} cannot run: {self.task.why_not(asked[0])}.")
        workers = Workers(given.jobs, None if given.scheduler == "none" else given.scheduler)
        self.margins = self.plan.run_of(paper.name, self.task.dataset.name).margins if self.plan else {}
        self.engine = Engine(paper, self.task, self.lineup, workers)
        self.folder, self.record = given.folder(paper.name, self.task.dataset.name), Record(self)
        self.results = Results(self.record)
        models = [file for name in self._to_save(self.lineup.selected()) for file in model_files(name)]
        result_files.check_folder(self.folder, [*(f"{name}.csv" for name in paper.tables), *models])
        self.engine.ledger = stored_work(self.folder, self.record, trusts=given.resume == "trust")
        if cost := forecast(self):
            print(cost, file=terminal(), flush=True)

    @classmethod
    def from_notebook(cls, paper: Paper | str, namespace: Mapping[str, Any]) -> Self:
        """The study that a notebook's parameters describe, given its ``globals()``."""
        paper = paper if isinstance(paper, Paper) else registry.find_paper(paper)
        return cls(paper, **paper.task.parameters_class.in_notebook(namespace))

    @property
    def entries(self) -> list[Entry]:
        """Those that were asked for, and that the data allows."""
        available = self.task.available()
        if not (entries := [entry for entry in self.lineup.selected() if available.issuperset(entry.needs)]):
            first = self.lineup.selected()[0]
            lacking = ", ".join(sorted({*first.needs} - available))
            raise InputError(f"{first.name} needs what the data lacks: {lacking}.")
        return entries

    def includes(self, name: str) -> bool:
        """Whether this model is among those that run."""
        return any(entry.name == name for entry in self.entries)

    def entry(self, name: str) -> Entry:
        return self.lineup.entry(name)

    def add(self, model: type[Model] | Entry) -> None:
        """Run a model of your own as well. Adding its name again replaces it, in its ablations too."""
        name = self.lineup.add(model).name
        stale = {entry.name for entry in self.lineup.entries if name in (entry.name, entry.inherits)}
        self.engine.forget(lambda run: run.model in stale)

    def set_ablations(self, *ablations: Entry) -> None:
        """Run these in place of the paper's ablations."""
        earlier = {entry.name: vars(entry) for entry in self.lineup.entries if entry.role == "ablation"}
        self.lineup.set_ablations(ablations)
        now = {entry.name: vars(entry) for entry in self.lineup.entries}
        self.engine.forget(lambda run: run.model in earlier and earlier[run.model] != now.get(run.model))

    def rows(self) -> pd.DataFrame:
        """The data that is used, in your own ids."""
        return self.task.rows()

    def split(self, protocol: str | None = None, held_out: str = "validation", repeat: int = 0) -> Split:
        """The rows that a protocol trains on, and those that it holds out: for `validation`, or as the `test`."""
        protocol = protocol or self.task.protocols[0]
        for given, allowed in ((protocol, self.task.protocols), (held_out, ("validation", "test"))):
            if given not in allowed:
                raise InputError(f"This data has no split {given!r}. {choices(given, allowed)}")
        return Split(self.task, protocol, held_out, repeat)

    def build(self, model: str | type[Model], /, goal: str | None = None, **settings: Any) -> Estimator:
        """An unfitted model with its default settings but for these. A ratings model may have either ``goal``."""
        if not isinstance(model, str):
            contract.check_definition(model, self.task.model_class)
        entry = self.lineup.entry(model, goal) if isinstance(model, str) else Entry(name_of_model(model), model)
        return Estimator(self.task, entry.name, entry.model, {**entry.overrides, **settings})

    def run(self, protocol: str | None = None, recipe: str | None = None) -> Results:
        """Tune and test every model. With no argument, also run the paper's sweeps and other experiments.

        A protocol that the parameters leave out, or that the data does not allow, is skipped.
        """
        for given, allowed in ((protocol, self.task.protocol_needs), (recipe, RECIPES)):
            if given and given not in allowed:
                raise InputError(f"There is no protocol or recipe {given!r}. {choices(given, allowed)}")
        conditions = [(name, "tuned") for name in self.protocols]
        if self.paper.recipe:
            conditions.insert(0, ("paper", "as-published"))
        for under in conditions:
            if under[0] in self.protocols and protocol in (None, under[0]) and recipe in (None, under[1]):
                self._test_all(*under)
        for experiment in self.paper.experiments if protocol is recipe is None else ():
            experiment(self)
        return self.results

    def tested(
        self, model: str, protocol: str = "paper", recipe: str = "tuned", goal: str | None = None
    ) -> Subject | None:
        """The model under this protocol and recipe, if it has been tested there."""
        subject = Subject(protocol, recipe, self.lineup.entry(model, goal)) if model in self.lineup.roles else None
        return subject if subject and subject.label in self.engine.settings else None

    def sweep(
        self,
        model: str,
        values: Mapping[str, Sequence[Any]],
        protocol: str = "paper",
        recipe: str = "tuned",
        *,
        evaluate: Callable[..., pd.DataFrame] | None = None,
        repeats: int | None = None,
    ) -> None:
        """Test a model again with one setting changed at a time, as in ``sweep("dae", {"noise": [0, 0.5]})``.

        Nothing is done unless the model has been tested under this protocol and recipe. A point takes each repeat's
        settings, and picks its own epochs on validation data. ``evaluate`` replaces the task's measures.
        """
        if protocol in self.task.stepwise:
            raise InputError(
                f"{protocol} is itself a sweep, so no setting can be swept under it. Use another protocol."
            )
        if not (subject := self.tested(model, protocol, recipe)):
            return
        points = {
            f"{name}={value:g}" if isinstance(value, float) else f"{name}={value}": {name: value}
            for name, listed in values.items()
            for value in listed
        }
        points = {name: one for name, one in points.items() if self.extras.include(Run(protocol, recipe, model, name))}
        child = replace(subject.entry, inherits=model)
        subjects = [Subject(protocol, recipe, child.overridden(point), name) for name, point in points.items()]
        self.engine.test(subjects, Measure(evaluate) if evaluate else None, repeats)

    def inspect(
        self, subject: Subject | None, work: Callable[..., pd.DataFrame] | Measure, part: str = "test"
    ) -> pd.DataFrame:
        """The table that ``work(model, stage)`` makes of the first repeat of a ``tested`` model, or an empty one."""
        if subject is None:
            return pd.DataFrame()
        fits = self.engine.fits([subject], work if isinstance(work, Measure) else Measure(work), part=part, repeats=1)
        return self.engine.execute(fits, "a closer look")[0].table

    def verdicts(self) -> pd.DataFrame:
        """Each claim's verdict under each protocol and recipe."""
        return self.results.table("claims").query("comparison == 'all'").reset_index(drop=True)

    def fit(self, model: str) -> Recommender:
        """The model with the first repeat's settings, refitted on all the data. It recommends in your own ids."""
        subject = self._served(model)
        return saved_models.opened(*self._refit(subject), subject.entry.model)

    def by_validation(self, goal: str | None = None) -> list[str]:
        """The whole models that have been tuned for this goal, by default that of the lists, with the best first."""
        task, goal = self.task, self.task.served_goal if goal is None else goal
        entries = (entry for entry in self.entries if entry.model.goal == goal and not entry.inherits)
        subjects = [Subject(task.served_protocol(self.protocols), "tuned", entry) for entry in entries]
        subjects = [subject for subject in subjects if subject.name() in self.engine.tuning]
        if measure := task.merit_measure():
            works = self.engine.execute(self.engine.fits(subjects, measure, part="validation", repeats=1), "choosing")
            figures = [[mean_of_blocks(*work.figures.values())] for work in works]
        else:
            searches = [[self.engine.tuning.get(one.name()) for one in self.engine.repeats(each)] for each in subjects]
            shared = min((len(list(filter(None, row))) for row in searches), default=0)
            figures = [[task.merit(tuned.best) for tuned in row[:shared] if tuned] for row in searches]
        merits = {subject.entry.name: sum(row) for subject, row in zip(subjects, figures, strict=True)}
        simplest = [headline.baseline for headline in task.headlines]  # which wins a tie
        return sorted(merits, key=lambda name: (-merits[name], name not in simplest))

    def save(self) -> list[str]:
        """Write the result files, then refit and write the models to serve. Returns the names of all."""
        if not self.engine.settings:
            raise InputError("There is nothing to save yet. Call run first.")
        served = {name: self._served(name) for name in self._to_save(self.entries)}
        goals = {self.task.served_goal, *(headline.goal for headline in self.task.headlines)}
        rankings = {goal: self.by_validation(goal) for goal in goals}
        ranked, sentences = rankings[self.task.served_goal], answer(self, rankings)
        # A model of the user's opens only with its class, so the best of ours is saved as well.
        best = next((name for name in ranked if self.lineup.roles[name] != "own"), None)
        if best and self.parameters.save_models:
            served[best] = self._served(best)
        files = {
            f"{name}.csv": csv_bytes(self.results.table(name)) for name in (*result_files.TABLES, *self.paper.tables)
        }
        files |= {name: result_files.parquet_bytes(table) for name, table in self._stored_tables().items()}
        for attach in self.attachments:
            files |= attach(self, sentences)

        def refit() -> dict[str, bytes]:
            models: dict[str, bytes] = {}
            for number, (name, subject) in enumerate(served.items(), 1):
                print(f"Refitting {name} on all the data ({number} of {len(served)})", file=terminal(), flush=True)
                models |= zip(model_files(name), self._refit(subject), strict=True)
            return models

        found = {"answer": sentences, "by_validation": ranked, "saved_models": list(served)}
        return result_files.write_run(self.folder, self.results.manifest | found, files, refit)

    def _stored_tables(self) -> dict[str, pd.DataFrame]:
        engine, earlier = self.engine, self.folder / result_files.UNITS
        return {
            result_files.BLOCKS: engine.blocks.table(),
            result_files.UNITS: engine.units.table(
                engine.blocks.metrics(), earlier if engine.ledger.has_stored else None
            ),
            result_files.WORK: engine.ledger.table(engine.blocks),
        }

    def _asked_protocols(self) -> list[str]:
        known, names = list(self.paper.task.protocol_needs), parse_names(self.parameters.protocols) or [""]
        if unknown := [name for name in names if name not in ("all", *known)]:
            raise InputError(f"There is no protocol {unknown[0]!r}. {choices(unknown[0], ['all', *known])}")
        return known if "all" in names else names

    def _test_all(self, protocol: str, recipe: str) -> None:
        def runs(entry: Entry) -> bool:
            if recipe == "tuned" and (entry.role != "ablation" or entry.name in self.lineup.named):
                return True
            return entry.role in PUBLISHED_ROLES and self.extras.include(Run(protocol, recipe, entry.name))

        entries = list(filter(runs, self.entries))
        # A setting that was fixed by hand may lie outside what even our models can train with.
        guard = explained(f"With {self.parameters.settings}, the run failed") if self.lineup.fixed else nullcontext()
        with guard:
            self.engine.test([self._checked(Subject(protocol, recipe, entry)) for entry in entries])
        for claim in self.paper.claims:
            if claim.measure and (protocol, recipe) in claim.conditions and claim.needs <= self.task.available():
                counted = claim.measure(self.task)
                for repeat in range(self.task.repeats(protocol, recipe)):
                    self.engine.blocks.add(
                        Run(protocol, recipe, DATA), repeat, figures_of(counted, block_of(counted["unit"]))
                    )

    def _checked(self, subject: Subject) -> Subject:
        """A model from outside is put through the contract once, before any time is spent on it."""
        model, engine = subject.entry.model, self.engine
        if not is_ours(model):
            measure = Measure(partial(contract.check_training, self.task.score_rows), trains=True)
            choice = Choice({**model.first_trial, **subject.entry.overrides}, {})
            problem = self.task.problem(self.task.tuning_protocol(subject.protocol), "validation")
            engine.run_here(model, deepcopy(problem), measure, choice)
        return subject

    def _to_save(self, entries: Sequence[Entry]) -> list[str]:
        """The paper's model, `recommended`, and whatever was asked for by name."""
        wanted = [e.name for e in entries if e.role in ("paper", "recommended") or e.name in self.lineup.named]
        return list(dict.fromkeys(wanted)) if self.parameters.save_models else []

    def _served(self, model: str) -> Subject:
        entry = self.lineup.entry(model, self.task.served_goal)
        subject = Subject(self.task.served_protocol(self.protocols), "tuned", entry)
        self.engine.tune([self._checked(subject)])
        return subject

    def _refit(self, subject: Subject) -> tuple[bytes, bytes]:
        about = {"chapter": self.paper.name, "task": self.task.name, "model": subject.entry.name}
        task, choice, check = self.task, self.engine.choice(subject), self.engine.check(subject)
        servable = task.servable(subject.protocol)
        return saved_models.refit(about, subject.entry.model, servable, choice, check, task.model_seed(0), task.device)
