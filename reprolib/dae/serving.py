"""The paper's ranker and ours: refitted on all the ratings, saved, and serving lists."""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
import torch

from reprolib.dae import side
from reprolib.dae.base import Model
from reprolib.dae.evidence import ALS, Evidence
from reprolib.dae.method import DaeRanker
from reprolib.dae.model import Predictor
from reprolib.dae.protocol import all_ratings
from reprolib.dae.rankers import Ials
from reprolib.dae.ratings import Ratings
from reprolib.dae.reader import ITEMS, USERS
from reprolib.dae.reranker import Reranker
from reprolib.data.attributes import as_numbers
from reprolib.data.ratings import RatingSet
from reprolib.errors import InputError
from reprolib.models import ranking_network
from reprolib.models.recommender import Past, Recommender, newcomer_row, row_of
from reprolib.models.state import State, assembled, with_weights

EVIDENCE = ("kept", "of_items", "centre", "lift", "edges", "in_period")  # the last two where there are times


def refit(
    name: str,
    data: RatingSet,
    relevant_from: float,
    predicts_future: bool,
    settings: dict[str, Any],
    iterations: int,
    seed: int,
    device: str,
) -> State:
    """The matrix has one more row, which is empty until a newcomer asks."""
    shape, known = (len(data.users) + 1, len(data.items)), side.side_features(data)
    ratings = replace(all_ratings(data), shape=shape, relevant_from=relevant_from, predicts_future=predicts_future)
    features = side.Side(np.pad(known.users, [(0, 1), (0, 0)]), known.items)
    state = {"users": data.users, "items": data.items, "side": [features.users, features.items], "seed": seed}
    state["ratings"] = {name: getattr(ratings, name) for name in Ratings.__dataclass_fields__}
    if name == "dae":
        dae = DaeRanker(features, settings, seed, device).fit(ratings, iterations)
        networks = [network.state_dict() for network in (*dae.autoencoders, dae.predictor)]
        return state | {"settings": dae.settings.model_dump(), "networks": networks}
    ranker = Reranker(features, settings, seed, device).fit(ratings, iterations)
    evidence, als = ranker.evidence, ranker.evidence.als.als
    return state | {
        "settings": ranker.settings.model_dump(),
        "network": ranking_network.state_of(ranker.network),
        "evidence": {part: getattr(evidence, part, None) for part in EVIDENCE},
        "linear": evidence.linear,
        "factors": [als.user_factors, als.item_factors],
    }


class Served(Recommender):
    def __init__(self, model: str, state: State) -> None:
        super().__init__(model, state)
        self.users, self._side = state["users"], side.Side(*state["side"])
        self._user_ids = pd.Index(self.users["user_id"])
        self._ratings = Ratings(**state["ratings"] | {"shape": tuple(state["ratings"]["shape"])})
        self._ranker = self._dae(state) if model == "dae" else self._reranker(state)
        self._revealed = self._ratings

    def score_known(self, query: str) -> np.ndarray:
        user = row_of(self._user_ids, query, "user", " For a new user, give --history or --feature.")
        if self._revealed is not self._ratings:
            self._reveal(self._ratings, 0)
        return self._scores(user)

    def score_new(self, history: list[Past], features: dict[str, str]) -> np.ndarray:
        row = newcomer_row(self.users, features)
        known, latest = self._ratings, {past.item: past for past in history}
        items = np.array(sorted(latest), known.item.dtype)
        ratings = [self._rating(latest[item].rating) for item in items]
        turn = {past.item: number for number, past in enumerate(history, 1)}
        times = None if known.time is None else np.append(known.time, [known.time.max() + turn[item] for item in items])
        user, item = np.pad(known.user, (0, len(items)), constant_values=len(self.users)), np.append(known.item, items)
        with_newcomer = replace(known, user=user, item=item, rating=np.append(known.rating, ratings), time=times)
        self._reveal(with_newcomer, side.features(row, like=self.users).to_numpy()[0])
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
        if isinstance(self._ranker, DaeRanker):
            self._ranker.features[USERS] = torch.tensor(self._side.users)
        self._ranker.reveal(ratings)

    def _scores(self, user: int) -> np.ndarray:
        scores = self._ranker.rank(np.array([user]))[0]
        scores[self._revealed.item[self._revealed.user == user]] = -np.inf
        return scores

    def _dae(self, state: State) -> Model:
        dae, (*autoencoders, predictor) = DaeRanker(self._side, state["settings"], state["seed"]), state["networks"]
        dae.start(self._ratings)
        dae.autoencoders = [with_weights(dae.new_autoencoder(rows), autoencoders[rows]) for rows in (USERS, ITEMS)]
        codes = torch.eye(dae.settings.size)  # for their size alone
        dae.predictor = with_weights(Predictor(codes, codes, dae.settings.rank), predictor)
        return dae

    def _reranker(self, state: State) -> Model:
        ranker, als = Reranker(self._side, state["settings"], state["seed"]), Ials(self._side, ALS, state["seed"])
        als.start(self._ratings)
        als.als.user_factors, als.als.item_factors = state["factors"]
        parts = {part: state["evidence"][part] for part in EVIDENCE}
        linear = list(map(torch.as_tensor, state["linear"]))
        ranker.evidence = assembled(Evidence, side=self._side, als=als, linear=linear, **parts)
        ranker.network = ranking_network.from_state(state["network"])
        ranker.reveal(self._ratings)
        return ranker
