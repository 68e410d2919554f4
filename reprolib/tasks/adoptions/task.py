"""The adoptions task, as the engine sees it."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from reprolib.data.adoptions import AdoptionSet
from reprolib.errors import InputError
from reprolib.seeds import derive_seed
from reprolib.study.contract import breach, checked_scores
from reprolib.study.dataset import Dataset
from reprolib.study.jobs import Problem, Validate
from reprolib.study.task import Headline, Servable, Task
from reprolib.tasks.adoptions import datasets, evaluation, serving
from reprolib.tasks.adoptions.fields import MAX_FIELDS
from reprolib.tasks.adoptions.leaks import telling_columns
from reprolib.tasks.adoptions.model import AdoptionModel, Examples, Scores
from reprolib.tasks.adoptions.parameters import LIMITS, AdoptionParameters
from reprolib.tasks.adoptions.sampling import pairs_in
from reprolib.tasks.adoptions.splits import Protocol, Stage, Undivided

ADOPTION = "real adoptions in order of time"
OUTCOMES = "enough outcomes of both kinds"
HISTORIES = "histories of two or more items for most users"
UNBIASED = "randomised or simulated outcomes"
VARIETY = "item attributes and 20 candidates for most users"
FEWEST_POSITIVES = 10  # in each part of a split


class AdoptionsTask(Task[AdoptionSet]):
    """Each protocol has one split. Where outcomes are unbiased, a model that predicts success is tuned for that."""

    name = "adoptions"
    parameters_class, model_class, recommender_class = AdoptionParameters, AdoptionModel, serving.AdoptionRecommender
    headlines = (Headline("auc", "popularity"),)
    protocol_needs: ClassVar = datasets.PROTOCOL_NEEDS
    real_data = "-p data ml-1m"
    picks: ClassVar = {"epochs": 1}
    served_under = ("paper", "strict")  # whose negatives are uniform, as the candidates of a whole catalogue are
    split_parameters = ("users", "personal_effect", "self_selection")

    def __init__(self, parameters: AdoptionParameters) -> None:
        super().__init__(parameters)
        self.used, (users, self.epochs) = self.dataset.content, LIMITS[self.profile]
        self.max_users = parameters.max_users or users
        self.limits = {"users": self.max_users, "epochs": self.epochs}
        self.is_unbiased = self.truth is not None or self.used.trial is not None
        if "strict" in self.ruled_out:
            raise InputError(
                "The adoptions have no column timestamp, and the chapter's splits need one. If yours has another name, "
                "give it as in -p columns timestamp=NAME."
            )
        self.stages = self._split()
        self.protocols, self.stage = list(self.stages), next(iter(self.stages.values()))["test"]
        self.with_outcomes = [name for name, both in self.stages.items() if both["test"].training.has_outcomes]

    def read(self, parameters: AdoptionParameters) -> Dataset[AdoptionSet]:
        dataset, self.truth = datasets.load_with_truth(parameters)
        return dataset

    def problem(self, protocol: str, part: str, repeat: int = 0) -> Problem:
        return Problem(self.stages[protocol][part].fields, self.stages[protocol][part])

    def validation(self, model: type) -> Validate:
        return partial(evaluation.validate, for_success=self.is_unbiased)

    def validation_metric(self, model: AdoptionModel, stage: Stage) -> str:
        predicts_success = model.score(stage.held.pairs.take(slice(1))).success is not None
        return f"AUC of {'success' if self.is_unbiased and predicts_success else 'adoption'}"

    def evaluation(self, model: type, picks: Mapping[str, Any], repeat: int) -> Callable[..., pd.DataFrame]:
        return evaluation.evaluate

    def merit(self, best_trial: pd.Series) -> float:
        """Where success is the goal, a model that was tuned for it goes before any that only predicts adoption."""
        return best_trial["validation"] + (self.is_unbiased and best_trial["validation"] != best_trial["auc"])

    def cautions(self) -> list[str]:
        return [
            f"The users' column {name} alone predicts the outcome with an AUC of {auc:.2f}. If it was recorded after "
            "the outcome, it gives the outcome away and every figure of success is too good: remove it."
            for name, auc in (telling_columns(self.used) if self.dataset.evidence == "own" else ())
        ]

    def search_space(self, model: Any) -> Any:
        return (self.is_unbiased and model.suggest_for_success) or model.suggest

    @property
    def tuning_seed(self) -> int:
        return derive_seed(self.model_seed(0), "tuning")

    def repeats(self, protocol: str, recipe: str) -> int:
        """As published, batches are small and slow; it gets every repeat only where it can decide a claim."""
        return super().repeats(protocol, recipe) if self.is_unbiased else self.budget.repeats

    @staticmethod
    def score_rows(model: AdoptionModel, stage: Stage, rows: np.ndarray) -> np.ndarray:
        if not isinstance(scores := model.score(stage.held.pairs.take(rows)), Scores):
            raise breach(type(model), f"score must return Scores(logits), and returned a {type(scores).__name__}")
        outputs = [scores.adoption] if scores.success is None else [scores.adoption, scores.success]
        return np.column_stack(
            [checked_scores(model, "score", one, rows.shape, "one logit for each pair") for one in outputs]
        )

    def servable(self, protocol: str, stage: Stage | None = None) -> Servable:
        data = self.used if protocol in self.with_outcomes else self.used.without_outcomes()
        if stage:
            log = stage.training.log
            return serving.servable(data, stage, log, pairs_in(log, data))
        rows = Undivided(protocol, data, None, None, self.model_seed(0))
        whole = rows.stage("validation")
        assert whole is not None
        return serving.servable(data, whole, rows.adoptions, rows.offers.met)

    def features(self) -> Mapping[str, Any]:
        lengths = (self.stage.training.examples.pairs.history >= 0).sum(axis=1)
        return {
            # The demo goes through every claim, since it is there to show the pipeline.
            ADOPTION: not self.is_unbiased or self.dataset.data == "demo",
            OUTCOMES: self.with_outcomes,
            UNBIASED: self.is_unbiased,
            HISTORIES: np.median(lengths) >= 2,
            VARIETY: all(_has_variety(both["test"]) for both in self.stages.values()),
        }

    def lacks(self, protocol: str) -> set[str]:
        return {OUTCOMES} if protocol in self.protocols and protocol not in self.with_outcomes else set()

    @property
    def is_capped(self) -> bool:
        return self.used.trial is None and len(self.used.users) > (self.max_users or np.inf)

    @property
    def cap_in_words(self) -> str:
        who = "reporting users" if self.truth else "users"
        return f"the rows of {self.max_users:,} random {who} of {len(self.used.users):,}, with everyone's counts"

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
        outcome, trial = data.adoptions["outcome"], data.trial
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
        validation, test = self.stages[protocol].values()
        return {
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

    def _split(self) -> dict[str, dict[str, Stage]]:
        stages = {}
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
        protocol = Protocol(name, data, self.truth, self.max_users, self.seed)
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
