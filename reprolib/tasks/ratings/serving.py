"""A saved model of ratings, serving lists to known users and to newcomers."""

from collections.abc import Iterator
from dataclasses import fields, replace

import numpy as np
import pandas as pd

from reprolib.data.attributes import as_numbers
from reprolib.errors import InputError
from reprolib.models.recommender import Past, Recommender, Scored, check_size, newcomer_row, unrated
from reprolib.models.state import State
from reprolib.nn.sparse import blocks
from reprolib.tasks.ratings import side_features
from reprolib.tasks.ratings.data import Ratings
from reprolib.tasks.ratings.model import RatingModel


def stored(ratings: Ratings) -> State:
    state = {field.name: getattr(ratings, field.name) for field in fields(ratings)}
    return state | {"log": None if ratings.log is None else stored(ratings.log)}


def _restored(state: State) -> Ratings:
    log = _restored(state["log"]) if state.get("log") else None
    parts: State = state | {"shape": tuple(state["shape"]), "log": log}
    return Ratings(**parts)


class RatingRecommender(Recommender):
    """The matrix has one more row than there are users, which is empty until a newcomer asks."""

    _kind: type[RatingModel]

    def restore(self, state: State) -> None:
        self._side = side_features.Side(*state["side"])
        self._ratings = self._revealed = _restored(state["ratings"])
        rows = len(self._side.users)  # a model that was fitted on a split has no spare row, and is never of format 1
        check_size(self.users, *([rows - 1, rows] if "picks" in state else [rows - 1]))
        check_size(self.items, len(self._side.items))
        self._ranker = self._kind.from_state(state, self._side, self._ratings)

    def score_many(self, queries: list[str]) -> Iterator[Scored]:
        users = np.array(list(map(self.user_row, queries)))
        if self._revealed is not self._ratings:
            self._reveal(self._ratings, 0)
        for block in blocks(users, 8 * len(self.items)):
            yield from self._scores(block)

    def score_new(self, history: list[Past], features: dict[str, str]) -> Scored:
        if len(self._side.users) == len(self.users):
            raise InputError("A model that was fitted on a split serves no new user. Fit it on all the data.")
        row, has_log = newcomer_row(self.users, features), self._ratings.log is not None
        known = self._ratings if self._ratings.log is None else self._ratings.log
        # Of ratings the latest counts, and of purchases each one.
        counted = range(len(history)) if has_log else {past.item: turn for turn, past in enumerate(history)}.values()
        turns = sorted(counted, key=lambda turn: history[turn].item)
        items = np.array([history[turn].item for turn in turns], known.item.dtype)
        ratings = [1.0] * len(unrated(history)) if has_log else [self._rating(history[turn].rating) for turn in turns]
        times = None if known.time is None else np.append(known.time, known.time.max() + np.array(turns) + 1)
        user, item = np.pad(known.user, (0, len(items)), constant_values=len(self.users)), np.append(known.item, items)
        joined = replace(known, user=user, item=item, rating=np.append(known.rating, ratings), time=times)
        newcomer = side_features.features(row, like=self.users).to_numpy()[0]
        self._reveal(self._ratings.of_log(joined) if has_log else joined, newcomer)
        return next(self._scores(np.array([len(self.users)])))

    def _rating(self, text: str | None) -> float:
        """An item that is only named counts as liked."""
        lowest, highest = self._ratings.rating.min(), self._ratings.rating.max()
        rating = highest if text is None else as_numbers(pd.Series([text])).item()
        if not lowest <= rating <= highest:
            raise InputError(f"The rating {text!r} is not a number from {lowest:g} to {highest:g}, as the data's are.")
        return rating

    def _reveal(self, ratings: Ratings, newcomer: np.ndarray | float) -> None:
        self._side.users[-1], self._revealed = newcomer, ratings
        self._ranker.fold_in(ratings)

    def _scores(self, users: np.ndarray) -> Iterator[Scored]:
        score, known = self._ranker.rank if self._ranker.goal == "ranking" else self._ranker.score_all, self._revealed
        for user, scores in zip(users, score(users), strict=True):
            seen = known.item[slice(*known.user.searchsorted(np.array([user, user + 1], known.user.dtype)))]
            yield Scored(scores, seen, () if known.repeats else seen)
