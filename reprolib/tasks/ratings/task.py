"""The ratings task, as the engine sees it."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import cached_property, partial
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from reprolib.data.attributes import ZIP_COLUMNS, regions
from reprolib.data.ratings import RatingSet
from reprolib.errors import InputError
from reprolib.study.contract import checked_scores
from reprolib.study.dataset import Dataset, whole_users
from reprolib.study.failures import Learning
from reprolib.study.jobs import Choice, Measure, Problem, Validate
from reprolib.study.task import Headline, Servable, Task
from reprolib.tasks.ratings import datasets, evaluation, splits
from reprolib.tasks.ratings.data import Ratings
from reprolib.tasks.ratings.model import RatingModel
from reprolib.tasks.ratings.parameters import LIMITS, Limits, RatingParameters
from reprolib.tasks.ratings.serving import RatingRecommender, stored
from reprolib.tasks.ratings.side_features import Side, featured, side_features
from reprolib.tasks.ratings.splits import Split, Stage

SIDE = {"new-user": "features of users", "new-item": "features of items"}
ANY_SIDE, REPEATS = "side features", "repeat purchases"
LEAST_PER_USER = 20  # a user costs memory however few their ratings, so each counts as this many toward the cap


class RatingsTask(Task[RatingSet]):
    """Each repeat has a split of its own. A paper with another protocol overrides ``make_split``."""

    name = "ratings"
    parameters_class, model_class, recommender_class = RatingParameters, RatingModel, RatingRecommender
    headlines: Sequence[Headline] = (Headline("rmse", "bias", "rating"), Headline("recall@50", "popularity", "ranking"))
    protocol_needs: ClassVar[Mapping[str, str]] = datasets.PROTOCOL_NEEDS
    real_data = "-p data ml-1m"
    picks: ClassVar = {"iterations": 1}
    tuned_under: ClassVar = {"cold": "paper"}
    stepwise = ("cold",)
    served_goal = "ranking"
    split_parameters = ("relevant_from",)
    check_every = 5

    def __init__(self, parameters: RatingParameters) -> None:
        super().__init__(parameters)
        whole, caps = self.dataset.content, LIMITS[self.profile]
        caps = caps._replace(ratings=parameters.max_ratings, items=None) if parameters.max_ratings else caps
        self.used, self.epochs, self.limits = _sample(whole, caps, self.seed), caps.iterations, caps._asdict()
        lowest, highest = (1, 1) if whole.is_implicit else whole.ratings["rating"].agg(["min", "max"])
        self.lowest, self.highest, given = lowest, highest, parameters.relevant_from
        self.relevant_from = lowest + 0.75 * (highest - lowest) if given == "auto" else given  # 4 of 1 to 5
        if self.relevant_from > highest:
            raise InputError(f"relevant_from is {self.relevant_from:g}, but the highest rating is {highest:g}.")
        self.ratings = replace(splits.all_ratings(self.used), repeats=whole.has_repeats)
        self.side, self.list_metric = side_features(self.used), evaluation.tuned_for("ranking", self.ratings)
        lists = Headline(self.list_metric, "buy-again" if whole.has_repeats else "popularity", "ranking")
        self.headlines = [lists] if whole.is_implicit else [self.headlines[0], lists]
        self._splits: dict[tuple[str, int], Any] = {}
        self.protocols = [
            name
            for name in self.protocol_needs
            if name not in self.ruled_out and all(self.split(name, repeat) for repeat in range(self.budget.repeats))
        ]
        if lowest == highest and not whole.is_implicit:
            raise InputError(f"Every rating is {lowest:g}, so there is nothing to predict.")

    def make_split(self, protocol: str, repeat: int) -> Split | splits.ColdSplit | None:
        """The protocol's split of ``self.ratings``, or None if the data does not allow it."""
        if protocol == "paper":
            return splits.random_split(self.ratings, self.split_seed(repeat))
        if protocol == "strict":
            return self._cuts[repeat % len(self._cuts)] if self._cuts else None
        return splits.cold_split(self.split("paper", repeat).test, self.split_seed(repeat))

    def split(self, protocol: str, repeat: int = 0) -> Any:
        if (key := (protocol, repeat)) not in self._splits:
            self._splits[key] = self.make_split(*key)
        return self._splits[key]

    def read(self, parameters: RatingParameters) -> Dataset[RatingSet]:
        return datasets.load(parameters)

    def problem(self, protocol: str, part: str, repeat: int = 0) -> Problem:
        split = self.split(protocol, repeat)
        return Problem(self.side, split if protocol == "cold" else getattr(split, part))

    def validation(self, model: type) -> Validate:
        return evaluation.validate

    def validation_metric(self, model: RatingModel, stage: Stage) -> str:
        return evaluation.tuned_for(model.goal, stage.training)

    def learning(self, model: Any) -> Learning:
        chance = -float(self.ratings.rating.std()) if model.goal == "rating" else 0.0
        return Learning(evaluation.on_training_rows, chance)

    def evaluation(self, model: Any, picks: Mapping[str, Any], repeat: int) -> Callable[..., pd.DataFrame]:
        return evaluation.evaluate_ratings if model.goal == "rating" else evaluation.evaluate_lists

    def measure(self, protocol: str, model: Any, choice: Choice, repeat: int, is_alone: bool) -> Measure:
        if protocol == "cold":
            return Measure(evaluation.evaluate_cold)
        if model.goal == "rating":
            return Measure(partial(evaluation.follow_ratings, iterations=choice.epochs, is_alone=is_alone), trains=True)
        return Measure(evaluation.evaluate_lists)

    @staticmethod
    def score_rows(model: RatingModel, stage: Stage, rows: np.ndarray) -> np.ndarray:
        users = np.unique(stage.held_out.user)[rows]
        shape = len(users), stage.training.shape[1]
        return checked_scores(
            model, "score_all", model.score_all(users), shape, "a row for each user and a column for each item"
        )

    def servable(self, protocol: str, stage: Stage | None = None) -> Servable:
        data, side, ratings = self.used, self.side, stage and stage.training
        if not isinstance(ratings, Ratings):
            data, known = self.dataset.content, side_features(self.dataset.content)
            side = Side(np.pad(known.users, [(0, 1), (0, 0)]), known.items)
            shape = (len(data.users) + 1, len(data.items))
            goal = {"relevant_from": float(self.relevant_from), "predicts_future": protocol == "strict"}
            ratings = replace(splits.all_ratings(data), shape=shape, **goal)  # type: ignore[arg-type]
        state = {"users": featured(data.users), "items": data.items, "side": [side.users, side.items]}
        return Servable(side, ratings, state | {"ratings": stored(ratings)})

    def features(self) -> Mapping[str, Any]:
        sizes = self.side.users.size, self.side.items.size
        return dict(zip(SIDE.values(), sizes, strict=True)) | {ANY_SIDE: any(sizes), REPEATS: self.ratings.repeats}

    def available(self) -> set[str]:
        sizes = {f"over {k} items" for k in evaluation.CUTOFFS if k < len(self.used.items)}
        return super().available() | sizes | (set() if self.used.is_implicit else {"ratings"})

    def cautions(self) -> list[str]:
        if not self.used.is_implicit:
            return []
        again = (
            "may hold what the user has bought before" if self.ratings.repeats else "holds only what is new to the user"
        )
        return [f"The data has no ratings, so every row counts as relevant and only lists are made. A list {again}."]

    @property
    def words(self) -> Mapping[str, str]:
        return {"ratings": "rows", "rated": "filled"} if self.used.is_implicit else {}

    def details(self) -> dict[str, Any]:
        return {"relevant_from": self.relevant_from}

    def counts(self, content: RatingSet) -> dict[str, int]:
        return {"users": len(content.users), "items": len(content.items), "ratings": len(content.ratings)}

    def unit_ids(self) -> pd.Series:
        return pd.concat([self.used.users["user_id"], self.used.items["item_id"]], ignore_index=True)

    def rows(self) -> pd.DataFrame:
        return self._rows(self.ratings)

    def split_rows(self, stage: Stage) -> tuple[pd.DataFrame, pd.DataFrame]:
        if not isinstance(stage, Stage):
            raise InputError("cold reveals its ratings step by step, so it has no single split. Use study.run('cold').")
        return self._rows(stage.training), self._rows(stage.held_out)

    def data_facts(self) -> dict[str, Any]:
        users, side = self.used.users, self.side
        scale = {
            "scale": f"{self.lowest:g} to {self.highest:g}",
            "relevant under strict": f"{self.relevant_from:g} or more",
        }
        repeated = {"rows that repeat a user's item": 1 - len(self.ratings) / len(self.used.ratings)}
        return {
            **(repeated if self.used.is_implicit else scale),
            "cells that are rated": len(self.ratings) / len(users) / len(self.used.items),
            "features of a user; of an item": f"{side.users.shape[1]}; {side.items.shape[1]}",
            **{
                f"users whose {name} gives no region": (regions(users[name]) == "").sum()
                for name in users
                if name in ZIP_COLUMNS
            },
        }

    def split_facts(self, protocol: str) -> dict[str, Any]:
        if isinstance(split := self.split(protocol), splits.ColdSplit):
            return {
                "training ratings": len(split.training),
                "new users": np.count_nonzero(split.new_users.user_counts),
                "new items": np.count_nonzero(split.new_items.item_counts),
                "ratings revealed of each, at most": max(split.revealed),
            }
        counted, apart = splits.returning(split.test)
        return {
            **({"cuts in time": len(self._cuts)} if protocol == "strict" else {}),
            "training ratings": len(split.validation.training),
            "validation ratings": len(split.validation.held_out),
            "test ratings": len(counted),
            "their users": np.count_nonzero(counted.user_counts),
            "test ratings of new users, set apart": len(apart),
        }

    @cached_property
    def _cuts(self) -> list[Split]:
        return splits.strict_splits(self.ratings, self.relevant_from)

    def _rows(self, ratings: Ratings) -> pd.DataFrame:
        values = {"rating": ratings.rating} if ratings.log is None else {"times": ratings.occasions}
        return self.with_ids(ratings.user, ratings.item, **values)


def _sample(whole: RatingSet, caps: Limits, seed: int) -> RatingSet:
    """Random users with all their ratings, and of those the ratings of the most rated items."""
    user, item = (whole.ratings[name].to_numpy() for name in ("user", "item"))
    kept = whole_users(np.bincount(user).clip(LEAST_PER_USER), caps.ratings, seed)[user]
    kept &= np.isin(item, np.argsort(-np.bincount(item[kept]), kind="stable")[: caps.items])
    return whole if kept.all() else whole.of_rows(kept)
