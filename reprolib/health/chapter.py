"""One run of the chapter."""

from functools import cached_property, partial
from typing import Any

import numpy as np
import pandas as pd

from reprolib.data.adoptions import AdoptionSet
from reprolib.errors import InputError
from reprolib.health import claims, datasets, inspection, measures, serving, worlds
from reprolib.health.experiment import Experiment
from reprolib.health.fields import MAX_FIELDS
from reprolib.health.parameters import LIMITS, HealthParameters
from reprolib.health.protocol import Protocol, Stage
from reprolib.health.simulator import simulate
from reprolib.seeds import derive_seed
from reprolib.study.chapter import BaseChapter, Headline
from reprolib.study.claims import Claim, Finding
from reprolib.study.fingerprint import fingerprint
from reprolib.study.parallel import in_parallel
from reprolib.study.refits import Refit
from reprolib.study.results import Run

LITERAL = "last-outcome=literal"
FEWEST_POSITIVES = 10  # in each part of a split

Stages = dict[str, dict[str, Stage]]


class Chapter(BaseChapter[AdoptionSet]):
    """Reads, checks and splits the data at once; models are trained when the notebook asks."""

    name = "health"
    own_tables = ("calibration",)
    protocol_needs = claims.PROTOCOL_NEEDS
    claims = claims.CLAIMS
    headlines = (Headline("auc", "popularity"),)
    experiment: Experiment

    def __init__(self, parameters: HealthParameters) -> None:
        dataset, self.truth = datasets.load_with_truth(parameters)
        super().__init__(parameters, dataset)
        self.check_folder()
        self.dials, self.used, limits = parameters.dials, dataset.content, LIMITS[self.profile]
        self.max_users = parameters.max_users or limits.users
        stages = self._split()
        self.with_outcomes = [name for name, both in stages.items() if both["test"].training.has_outcomes]
        self.has_outcomes = bool(self.with_outcomes)
        self.is_unbiased = self.truth is not None or self.used.trial is not None
        # The simulator's truth is not in its files.
        origin = [fingerprint(simulate), self.dials] if self.truth else []
        key = [self.used.digest, origin, fingerprint(Protocol), self.max_users, self.with_outcomes, parameters.seed]
        running = (parameters.seed, parameters.torch_device, self.workers)
        self.experiment = Experiment(stages, key, self.budget, limits.epochs, self.is_unbiased, *running)
        self.main = next(iter(stages))  # the protocol of the pictures

    @property
    def stage(self) -> Stage:
        return self.experiment.stages[self.main]["test"]

    @property
    def is_capped(self) -> bool:
        return self.used.trial is None and len(self.used.users) > (self.max_users or np.inf)

    def tuned(self, model: str, setting: str = "") -> Run:
        return Run(self.main, "tuned", model, setting)

    @cached_property
    def calibration(self) -> pd.DataFrame:
        runs = {name: self.tuned(name) for name in ("health", "recommended")}
        if self.main == "paper":
            runs["health, as published"] = Run("paper", "as-published", "health")
        return pd.concat(
            self.experiment.once(run, inspection.calibration).assign(model=name) for name, run in runs.items()
        )

    def sweep(self, protocol: str, recipe: str) -> None:
        if claims.ADOPTION in self.available():
            self.experiment.sweep(protocol, recipe)

    def run_literal(self) -> None:
        """`health` with the last outcome as §4.1 is written."""
        if "paper" not in self.with_outcomes:
            return
        experiment, run = self.experiment, self.tuned("health")
        stage = Protocol("paper", self.used, self.truth, self.max_users, self.parameters.seed, True).stage("test")
        assert stage is not None
        tasks = {}
        for repeat in experiment.repeats(run):
            job = experiment.job(run, "test", repeat)
            job = job._replace(stage=stage, key=[*job.key, LITERAL])
            tasks[repeat] = partial(job.measure, measures.measure_success, experiment.chosen(run))
        for repeat, finished in in_parallel(tasks, experiment.workers, LITERAL).items():
            experiment.record(run._replace(setting=LITERAL), repeat, finished)

    @property
    def has_worlds(self) -> bool:
        return self.truth is not None and worlds.UNDER[0] in self.with_outcomes

    @property
    def checks_the_cap(self) -> bool:
        return self.has_worlds and self.is_capped and self.profile != "quick"

    def run_worlds(self) -> None:
        if self.has_worlds:
            community = datasets.Community(datasets.SIZES[self.dataset.name], self.dials, self.parameters.seed)
            worlds.run_worlds(self.experiment, community, self.max_users, self.checks_the_cap)

    def available(self) -> set[str]:
        tests = [both["test"] for both in self.experiment.stages.values()]
        lengths = (self.stage.training.examples.pairs.history >= 0).sum(axis=1)
        has = {
            # The demo goes through every claim, since it is there to show the pipeline.
            claims.ADOPTION: not self.is_unbiased or self.dataset.data == "demo",
            claims.OUTCOMES: self.has_outcomes,
            claims.UNBIASED: self.is_unbiased,
            claims.HISTORIES: np.median(lengths) >= 2,
            claims.VARIETY: all(map(_has_variety, tests)),
            **{need: protocol in self.experiment.stages for protocol, need in claims.PROTOCOL_NEEDS.items()},
        }
        return {name for name, present in has.items() if present}

    def findings(self, claim: Claim, protocol: str, recipe: str) -> list[Finding]:
        if claims.OUTCOMES in claim.needs and protocol in self.experiment.stages.keys() - self.with_outcomes:
            return [Finding(claim.id, missing=f"This protocol lacks: {claims.OUTCOMES}.")]
        return super().findings(claim, protocol, recipe)

    def counts(self, content: AdoptionSet) -> dict[str, int]:
        return {"users": len(content.users), "items": len(content.items), "adoptions": len(content.adoptions)}

    def details(self) -> dict[str, dict[str, Any]]:
        whole, stage = self.dataset.content, self.stage
        users = np.union1d(stage.training.examples.pairs.user, stage.held.pairs.user)
        rows = {"users_with_rows": len(users), "rows": len(stage.training.examples.adopted) + len(stage.held.adopted)}
        data = {"digest": whole.digest, "dropped": dict(whole.dropped)} | rows
        return {"budget": {"users": self.max_users, "epochs": self.experiment.epochs}, "data": data}

    def refit(self, model: str) -> Refit:
        """Under `paper` where it can be: its negatives are uniform, as the candidates of a whole catalogue are."""
        data = self.used if self.main in self.with_outcomes else self.used.without_outcomes()
        running = derive_seed(self.parameters.seed, "model", 0), self.parameters.torch_device
        chosen = self.experiment.chosen(self.tuned(model))
        return Refit(serving.refit, (data,), data.digest, (self.main, *chosen, *running))

    def unit_ids(self) -> pd.Series:
        return self.used.users["user_id"]

    def _split(self) -> Stages:
        stages: Stages = {}
        names = ("paper", "strict") if self.used.trial is None else ("strict",)
        for name in names:
            both = self._stages(name, self.used)
            if not all(map(_has_outcomes, both.values())):  # a protocol with too few does without
                both = self._stages(name, self.used.without_outcomes())
            if len(both) == 2:
                stages[name] = both
            elif name == names[0]:
                raise InputError(
                    f"Too little to train on: {len(self.used.users):,} users and {len(self.used.items):,} items. Each "
                    f"part of the split needs {FEWEST_POSITIVES} users who adopted one item and passed over another, "
                    "which takes about 100 users."
                )
        if (n_fields := stages[names[0]]["test"].fields.n_fields) > MAX_FIELDS:
            raise InputError(
                f"The users and items have {n_fields} fields; the limit is {MAX_FIELDS}. Remove some columns."
            )
        return stages

    def _stages(self, name: str, data: AdoptionSet) -> dict[str, Stage]:
        protocol = Protocol(name, data, self.truth, self.max_users, self.parameters.seed)
        stages = {part: protocol.stage(part) for part in ("validation", "test")}
        return {part: stage for part, stage in stages.items() if stage and _is_usable(stage)}


def _is_usable(stage: Stage) -> bool:
    return min(stage.held.adopted.sum(), stage.training.examples.adopted.sum()) >= FEWEST_POSITIVES


def _has_outcomes(stage: Stage) -> bool:
    return all({0, 1} <= set(examples.outcome) for examples in (stage.training.examples, stage.held))


def _has_variety(stage: Stage) -> bool:
    return (
        stage.wide is not None
        and len(stage.fields.item) > 1
        and pd.Series(stage.wide.user).value_counts().median() >= 20
    )
