"""The usual baselines for the next item of a session."""

from typing import Any

import numpy as np
import optuna
from implicit.cpu.bpr import BayesianPersonalizedRanking
from scipy import sparse
from sklearn.preprocessing import normalize

from reprolib.models.base import Settings
from reprolib.tasks.sessions.counting import largest, pairs
from reprolib.tasks.sessions.data import Prefixes, Training
from reprolib.tasks.sessions.model import SessionModel, Voter


class Popularity(SessionModel):
    is_seeded = False

    def learn(self, data: Training) -> None:
        pass

    def score_all(self, prefixes: Prefixes) -> np.ndarray:
        return np.tile(self.popularity, (len(prefixes), 1))


class SessionPop(Popularity):
    """The tracks played most in this session, then those played most overall."""

    def score_all(self, prefixes: Prefixes) -> np.ndarray:
        return self.then_popular(prefixes.weights(self.side.n_tracks))


class ItemKnn(Voter):
    """The cosine between tracks' sets of sessions, summed over the prefix."""

    class Config(Settings):
        shrinkage: float = 0.0
        asymmetry: float = 0.5  # the candidate's share of the cosine's denominator
        decay: float = 1.0

    @staticmethod
    def suggest(trial: optuna.Trial) -> dict[str, Any]:
        return {
            "shrinkage": trial.suggest_float("shrinkage", 0.05, 100.0, log=True),
            "asymmetry": trial.suggest_float("asymmetry", 0.0, 0.8),
            "decay": trial.suggest_float("decay", 0.0, 1.0),
        }

    def learn(self, data: Training) -> None:
        held, settings = data.sessions.incidence(data.n_tracks), self.settings
        sizes, shared = held.sum(axis=0), (held.T @ held).tocoo()
        source, candidate = sizes[shared.row], sizes[shared.col]
        shared.data /= source ** (1 - settings.asymmetry) * candidate**settings.asymmetry + settings.shrinkage
        shared.data[shared.row == shared.col] = 0
        self.similarity = shared.tocsr()

    def votes(self, prefixes: Prefixes) -> sparse.csr_array:
        return prefixes.weights(self.side.n_tracks, self.settings.decay) @ self.similarity


class SequentialRules(Voter):
    """How often, and how soon, each track followed the current one."""

    class Config(Settings):
        steps: int = 10
        power: float = 1.0  # a track d steps later counts 1 / d^power
        decay: float = 0.0

    @staticmethod
    def suggest(trial: optuna.Trial) -> dict[str, Any]:
        return {
            "steps": trial.suggest_int("steps", 3, 19),
            "power": trial.suggest_float("power", 0.0, 3.5),
            "decay": trial.suggest_float("decay", 0.0, 1.0),
        }

    def learn(self, data: Training) -> None:
        weights = np.arange(1.0, self.settings.steps + 1) ** -self.settings.power
        self.rules = normalize(pairs(data.sessions, data.n_tracks, weights), "l1")

    def votes(self, prefixes: Prefixes) -> sparse.csr_array:
        return prefixes.weights(self.side.n_tracks, self.settings.decay) @ self.rules


class SessionKnn(Voter):
    """The training sessions that are most like the prefix vote for their tracks."""

    class Config(Settings):
        neighbours: int = 100
        decay: float = 0.7
        rarity: float = 1.0  # the power of a shared track's inverse document frequency
        sharpness: float = 1.0  # the power of a neighbour's similarity

    @staticmethod
    def suggest(trial: optuna.Trial) -> dict[str, Any]:
        return {
            "neighbours": trial.suggest_int("neighbours", 10, 1000, log=True),
            "decay": trial.suggest_float("decay", 0.1, 1.0),
            "rarity": trial.suggest_float("rarity", 0.0, 4.0),
            "sharpness": trial.suggest_float("sharpness", 0.7, 5.0),
        }

    def learn(self, data: Training) -> None:
        self.held = data.sessions.incidence(data.n_tracks)
        rarity = np.log1p(len(data.sessions) / self.held.sum(axis=0).clip(1)) ** self.settings.rarity
        self.sessions_of = (normalize(self.held) * rarity).T.tocsr().astype(np.float32)

    def votes(self, prefixes: Prefixes) -> sparse.csr_array:
        similarity = prefixes.weights(self.side.n_tracks, self.settings.decay) @ self.sessions_of
        nearest = normalize(largest(similarity, self.settings.neighbours), "max")
        return nearest.power(self.settings.sharpness) @ self.held


class Bpr(SessionModel):
    """implicit's BPR, with sessions as its users. A new session is the mean of its tracks' factors.

    The tracks' biases are left out. implicit draws negatives by popularity, so the rarest tracks get the highest.
    """

    bias: np.ndarray | float = 0.0  # a saved model may have them

    class Config(Settings):
        factors: int = 100
        epochs: int = 100
        learning_rate: float = 0.01
        penalty: float = 0.01
        cosine: bool = True  # else the inner product, which favours the tracks that are played most

    @staticmethod
    def suggest(trial: optuna.Trial) -> dict[str, Any]:
        # Factors start near 0, and stay there unless the rate times the epochs is about 0.5 or more.
        return {
            "factors": trial.suggest_int("factors", 100, 320, log=True),
            "epochs": trial.suggest_int("epochs", 80, 130, log=True),
            "learning_rate": trial.suggest_float("learning_rate", 0.008, 0.018, log=True),
            "penalty": trial.suggest_float("penalty", 0.002, 0.02, log=True),
            "cosine": trial.suggest_categorical("cosine", [True, False]),
        }

    def learn(self, data: Training) -> None:
        settings = self.settings
        bpr = BayesianPersonalizedRanking(
            settings.factors,
            settings.learning_rate,
            settings.penalty,
            iterations=settings.epochs,
            num_threads=1,
            random_state=self.seed,
        )
        bpr.fit(sparse.csr_matrix(data.sessions.incidence(data.n_tracks)), show_progress=False)
        factors = bpr.item_factors[:, :-1]
        self.factors = normalize(factors) if settings.cosine else factors.copy()

    def score_all(self, prefixes: Prefixes) -> np.ndarray:
        session = normalize(prefixes.weights(self.side.n_tracks), "l1") @ self.factors
        scores = session @ self.factors.T
        scores += self.bias
        scores[~session.any(axis=1)] = self.popularity
        return scores
