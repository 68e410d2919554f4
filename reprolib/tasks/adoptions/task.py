"""The adoptions task, as the engine sees it."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from reprolib.data.adoptions import AdoptionSet
from reprolib.errors import InputError
from reprolib.study.contract import breach, checked_scores
from reprolib.study.dataset import Dataset
from reprolib.study.failures import Learning
from reprolib.study.jobs import Problem, Validate
from reprolib.study.task import Headline, Servable, Task
from reprolib.tasks.adoptions import datasets, evaluation, serving, success
from reprolib.tasks.adoptions.fields import MAX_FIELDS
from reprolib.tasks.adoptions.leaks import telling_columns
from reprolib.tasks.adoptions.model import AdoptionModel, Examples, Scores
from reprolib.tasks.adoptions.parameters import LIMITS, MORE_IN_A_TRIAL, AdoptionParameters
from reprolib.tasks.adoptions.protocol import Protocol
from reprolib.tasks.adoptions.sampling import pairs_in
from reprolib.tasks.adoptions.splits import FOLDS, protocol_of
from reprolib.tasks.adoptions.stages import Stage

ADOPTION = "adoptions that real people chose"
OUTCOMES = "enough outcomes of both kinds"
HISTORIES = "histories of two or more items for most users"
ANY_HISTORY = "histories"
UNBIASED = "randomised or simulated outcomes"
VARIETY = "item attributes and 20 candidates for most users"
LITTLE_DATA = 500  # adoptions
FEWEST_POSITIVES = 10  # in each part of a split


class AdoptionsTask(Task[AdoptionSet]):
    """Where outcomes are unbiased, a model that predicts success is tuned for that."""

    name = "adoptions"
    parameters_class, model_class, recommender_class = AdoptionParameters, AdoptionModel, serving.AdoptionRecommender
    headlines: Sequence[Headline] = (Headline("auc", "popularity"),)
    protocol_needs: ClassVar = datasets.PROTOCOL_NEEDS
    real_data = "-p data ml-1m"
    picks: ClassVar = {"epochs": 1, "threshold": 0.0}
    served_under = ("paper", "strict")  # whose negatives are uniform, as the candidates of a whole catalogue are
    split_parameters = ("users", "personal_effect", "self_selection")

    def __init__(self, parameters: AdoptionParameters) -> None:
        super().__init__(parameters)
        self.used, (users, self.epochs) = self.dataset.content, LIMITS[self.profile]
        if users and self.used.is_trial:  # a person costs few rows, and only those whose arm is picked are measured
            users *= MORE_IN_A_TRIAL
        self.max_users = parameters.max_users or users
        self.limits = {"users": self.max_users, "epochs": self.epochs}
        self.is_unbiased = self.truth is not None or self.used.is_trial or self.used.assigned is not None
        self._stages: dict[tuple[str, int], dict[str, Stage]] = {}
        self._data_of: dict[str, AdoptionSet] = {}  # by protocol, since one with too few outcomes does without
        self._n_cuts = 1
        allowed = [name for name in self.protocol_needs if name not in self.ruled_out]
        self.protocols = [name for name in allowed if self._prepare(name)]
        if allowed[0] not in self.protocols:
            raise self._too_little()
        self.stage = self.stages(allowed[0])["test"]
        self.with_outcomes = [name for name in self.protocols if self.stages(name)["test"].training.has_outcomes]
        if (n_fields := self.stage.fields.n_fields) > MAX_FIELDS:
            raise InputError(
                f"The users and items have {n_fields} fields; the limit is {MAX_FIELDS}. Remove some columns."
            )
        if self.used.is_trial:
            if not self.with_outcomes:
                raise InputError("A trial needs successes and failures in each part of its split, and has too few.")
            self.headlines = [Headline(success.MEASURED, "item-rate")]

    def protocol(self, name: str, repeat: int = 0, literal: bool = False) -> Protocol:
        """The rows of one repeat."""
        data = self._data_of[name]
        return protocol_of(name, data)(data, self.truth, self.max_users, self.seed, repeat, literal)

    def stages(self, protocol: str, repeat: int = 0) -> dict[str, Stage]:
        if (protocol, repeat) not in self._stages:
            if not (both := _usable_stages(self.protocol(protocol, repeat))):
                raise self._too_little()
            self._stages[protocol, repeat] = both
        return self._stages[protocol, repeat]

    def read(self, parameters: AdoptionParameters) -> Dataset[AdoptionSet]:
        dataset, self.truth = datasets.load_with_truth(parameters)
        return dataset

    def problem(self, protocol: str, part: str, repeat: int = 0) -> Problem:
        stage = self.stages(protocol, repeat)[part]
        return Problem(stage.fields, stage)

    def validation(self, model: type) -> Validate:
        return partial(evaluation.validate, for_success=self.is_unbiased)

    def validation_metric(self, model: AdoptionModel, stage: Stage) -> str:
        predicts_success = model.score(stage.held.pairs.take(slice(1))).success is not None
        if self.used.is_trial and predicts_success:
            return "logloss"
        return f"AUC of {'success' if self.is_unbiased and predicts_success else 'adoption'}"

    def evaluation(self, model: type, picks: Mapping[str, Any], repeat: int) -> Callable[..., pd.DataFrame]:
        return partial(evaluation.evaluate, threshold=picks["threshold"])

    def learning(self, model: type) -> Learning:
        """In a trial there is nothing to learn of adoption."""
        figure = partial(evaluation.on_training_rows, of_success=self.used.is_trial)
        return Learning(figure, 0.5, "success-auc" if self.used.is_trial else "auc")

    def merit(self, best_trial: pd.Series) -> float:
        """Where success is the goal, a model that was tuned for it goes before any that only predicts adoption."""
        return best_trial["validation"] + 10 * (self.is_unbiased and best_trial["validation"] != best_trial["auc"])

    def cautions(self) -> list[str]:
        return [
            f"The users' column {name} alone predicts the outcome with an AUC of {auc:.2f}. If it was recorded after "
            "the outcome, it gives the outcome away and every figure of success is too good: remove it."
            for name, auc in (telling_columns(self.used) if self.dataset.evidence == "own" else ())
        ]

    def search_space(self, model: Any) -> Any:
        return (self.is_unbiased and model.suggest_for_success) or model.suggest

    @staticmethod
    def score_rows(model: AdoptionModel, stage: Stage, rows: np.ndarray) -> np.ndarray:
        if not isinstance(scores := model.score(stage.held.pairs.take(rows)), Scores):
            raise breach(type(model), f"score must return Scores(logits), and returned a {type(scores).__name__}")
        outputs = [scores.adoption] if scores.success is None else [scores.adoption, scores.success]
        return np.column_stack(
            [checked_scores(model, "score", one, rows.shape, "one logit for each pair") for one in outputs]
        )

    def servable(self, protocol: str, stage: Stage | None = None) -> Servable:
        data = self._data_of[protocol]
        if stage:
            log = stage.training.log
            return serving.servable(data, stage, log, pairs_in(log, data))
        rows = protocol_of(protocol, data)(data, None, None, self.model_seed(0))
        return serving.servable(data, rows.whole(), rows.adoptions, rows.offers.met)

    def features(self) -> Mapping[str, Any]:
        lengths = (self.stage.training.examples.pairs.history >= 0).sum(axis=1)
        return {
            # The demo goes through every claim, since it is there to show the pipeline.
            ADOPTION: not self.is_unbiased or self.dataset.data == "demo",
            OUTCOMES: self.with_outcomes,
            UNBIASED: self.is_unbiased,
            ANY_HISTORY: not self.used.is_trial,
            HISTORIES: np.median(lengths) >= 2,
            VARIETY: all(_has_variety(self.stages(name)["test"]) for name in self.protocols),
        }

    def lacks(self, protocol: str) -> set[str]:
        return {OUTCOMES} if protocol in self.protocols and protocol not in self.with_outcomes else set()

    @property
    def size(self) -> float:
        return np.mean([self.stages(name)["test"].training.examples.adopted.size for name in self.protocols]).item()

    @property
    def is_capped(self) -> bool:
        most = len(self.used.adoptions) if "strict" in self.protocols else len(self.used.users)
        return self.used.assigned is None and most > (self.max_users or np.inf)

    @property
    def cap_in_words(self) -> str:
        return f"{self.max_users:,} of the {len(self.used.adoptions):,} adoptions as rows, and the counts of all"

    def details(self) -> dict[str, Any]:
        training, held = self.stage.training.examples, self.stage.held
        users = np.union1d(training.pairs.user, held.pairs.user)
        return {"users_with_rows": len(users), "rows": len(training.adopted) + len(held.adopted)}

    def counts(self, content: AdoptionSet) -> dict[str, int]:
        return {"users": len(content.users), "items": len(content.items), "adoptions": len(content.adoptions)}

    def unit_ids(self) -> pd.Series:
        return self.used.users["user_id"]

    def rows(self) -> pd.DataFrame:
        rows = self.used.adoptions
        return self.with_ids(rows["user"], rows["item"], outcome=rows["outcome"].astype("boolean"))

    def split_rows(self, stage: Stage) -> tuple[pd.DataFrame, pd.DataFrame]:
        def rows(examples: Examples) -> pd.DataFrame:
            pairs, adopted, outcome = examples
            return self.with_ids(pairs.user, pairs.item, adopted=adopted == 1, outcome=pd.array(outcome, "boolean"))

        return rows(stage.training.examples), rows(stage.held)

    def data_facts(self) -> dict[str, Any]:
        data, fields = self.used, self.stage.fields
        outcome, trial = data.adoptions["outcome"], data.assigned
        return {
            "users with at most five": (data.adoptions.groupby("user").size() <= 5).mean(),
            "reported outcomes": outcome.count(),
            **({"of those, successes": outcome.mean()} if outcome.count() else {}),
            **(
                {} if trial is None else {"randomised outcomes": len(trial), "their successes": trial["outcome"].mean()}
            ),
            **{
                f"{kind} fields": ", ".join(dict.fromkeys(field.column for field in getattr(fields, kind))) or "none"
                for kind in ("user", "item")
            },
        }

    def split_facts(self, protocol: str) -> dict[str, Any]:
        validation, test = self.stages(protocol).values()
        return {
            **({"cuts in time": self._n_cuts} if protocol == "strict" and self.used.is_timed else {}),
            "training rows": len(validation.training.examples.adopted),
            "validation rows": len(validation.held.adopted),
            "test rows": len(test.held.adopted),
            "positive test rows": int(test.held.adopted.sum()),
            "outcomes known at the refit": np.isfinite(test.training.examples.outcome).sum(),
            "slates": len(np.unique(test.slates.pairs.user)) if test.slates else 0,
            "history kept": test.held.pairs.history.shape[1],
            "test rows with a history": (test.held.pairs.history[:, 0] >= 0).mean(),
            "efficacy parts": "on" if protocol in self.with_outcomes else "off, for too few outcomes",
        }

    def _prepare(self, name: str) -> bool:
        """Whether the protocol can split the data, with its outcomes or else without."""
        for data in (self.used, self.used.without_outcomes()):
            self._data_of[name] = data
            repeats = {0: self.protocol(name)}
            self._n_cuts = repeats[0].n_cuts
            # The earliest cut in time has the fewest outcomes. In a trial, or in little data, any fold may fall short.
            others = range(FOLDS) if data.is_trial or len(data.adoptions) < LITTLE_DATA else [self._n_cuts - 1]
            repeats |= {repeat: self.protocol(name, repeat) for repeat in others if repeat}
            found = {(name, repeat): _usable_stages(rows) for repeat, rows in repeats.items()}
            if not all(found.values()):
                return False
            self._stages |= found
            if all(_has_outcomes(stage) for both in found.values() for stage in both.values()):
                break
        return True

    def _too_little(self) -> InputError:
        return InputError(
            f"Too little to train on: {len(self.used.users):,} users and {len(self.used.items):,} items. Each part of "
            f"the split needs {FEWEST_POSITIVES} users who adopted one item and passed over another, which takes "
            "about 100 users."
        )


def _usable_stages(protocol: Protocol) -> dict[str, Stage]:
    """Both stages, or neither."""
    stages = {}
    for part in ("validation", "test"):
        stage = protocol.stage(part)
        if not stage or min(stage.held.adopted.sum(), stage.training.examples.adopted.sum()) < FEWEST_POSITIVES:
            return {}
        stages[part] = stage
    return stages


def _has_outcomes(stage: Stage) -> bool:
    return all({0, 1} <= set(examples.outcome) for examples in (stage.training.examples, stage.held))


def _has_variety(stage: Stage) -> bool:
    return (
        stage.wide is not None
        and len(stage.fields.item) > 1
        and pd.Series(stage.wide.user).value_counts().median() >= 20
    )
