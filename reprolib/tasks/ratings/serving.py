"""A saved model of ratings, serving lists to known users and to newcomers."""

from dataclasses import replace

import numpy as np
import pandas as pd

from reprolib.data.attributes import as_numbers
from reprolib.errors import InputError
from reprolib.models.recommender import Past, Recommender, Scored, newcomer_row
from reprolib.models.state import State
from reprolib.tasks.ratings import side_features
from reprolib.tasks.ratings.data import Ratings
from reprolib.tasks.ratings.model import RatingModel


class RatingRecommender(Recommender):
    """The matrix has one more row than there are users, which is empty until a newcomer asks."""

    _kind: type[RatingModel]

    def restore(self, state: State) -> None:
        self._side = side_features.Side(*state["side"])
        self._ratings = self._revealed = Ratings(**state["ratings"] | {"shape": tuple(state["ratings"]["shape"])})
        self._ranker = self._kind.from_state(state, self._side, self._ratings)

    def score_known(self, query: str) -> Scored:
        user = self.user_row(query)
        if self._revealed is not self._ratings:
            self._reveal(self._ratings, 0)
        return self._scores(user)

    def score_new(self, history: list[Past], features: dict[str, str]) -> Scored:
        if len(self._side.users) == len(self.users):
            raise InputError("A model that was fitted on a split serves no new user. Fit it on all the data.")
        row = newcomer_row(self.users, features)
        known, latest = self._ratings, {past.item: past for past in history}
        items = np.array(sorted(latest), known.item.dtype)
        ratings = [self._rating(latest[item].rating) for item in items]
        turn = {past.item: number for number, past in enumerate(history, 1)}
        times = None if known.time is None else np.append(known.time, [known.time.max() + turn[item] for item in items])
        user, item = np.pad(known.user, (0, len(items)), constant_values=len(self.users)), np.append(known.item, items)
        with_newcomer = replace(known, user=user, item=item, rating=np.append(known.rating, ratings), time=times)
        self._reveal(with_newcomer, side_features.features(row, like=self.users).to_numpy()[0])
        return self._scores(len(self.users))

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

    def _scores(self, user: int) -> Scored:
        score = self._ranker.rank if self._ranker.goal == "ranking" else self._ranker.score_all
        return Scored(score(np.array([user]))[0], self._revealed.item[self._revealed.user == user])
