"""The paper's model, and skip-gram."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any, Literal, Self

import numpy as np
import optuna
from gensim.models import Word2Vec
from gensim.models.callbacks import CallbackAny2Vec
from scipy import sparse
from sklearn.preprocessing import normalize

from reprolib.models.base import Settings
from reprolib.models.state import State
from reprolib.tasks.sessions.data import Prefixes, Training
from reprolib.tasks.sessions.model import SessionModel
from reprolib.tasks.sessions.sessions import Sessions

LONGEST_SENTENCE = 1_000  # gensim ignores what is past 10,000 words, and shorter pieces shuffle better
MIN_COUNTS = [1, 25]  # people return to rare tracks of their own, and radio stations to the hits


class Sentences:
    """Sessions as gensim reads them, in a new order on each pass."""

    def __init__(self, sessions: Sessions, seed: int) -> None:
        starts = np.flatnonzero(sessions.position % LONGEST_SENTENCE == 0)
        words = np.arange(sessions.track.max() + 1).astype(str).astype(object)[sessions.track]
        self.sentences = [sentence.tolist() for sentence in np.split(words, starts[1:])]
        self.rng = np.random.default_rng(seed)

    def __iter__(self) -> Iterator[list[str]]:
        return map(self.sentences.__getitem__, self.rng.permutation(len(self.sentences)).tolist())


class AfterEpoch(CallbackAny2Vec):
    """Makes the model ready to score after each of gensim's epochs, and says so."""

    def __init__(self, model: "Cbow", on_epoch: Callable[[float], None]) -> None:
        self.model, self.on_epoch = model, on_epoch

    def on_epoch_end(self, trained: Word2Vec) -> None:
        self.model.take_vectors(trained)
        self.on_epoch(np.nan)


class Cbow(SessionModel):
    predicts_context = False

    class Config(Settings):
        dimensions: int = 150
        window: int = 6
        epochs: int = 20
        negatives: int = 2
        exponent: float = 0.75  # of a track's count, in its chance of being drawn as a negative
        learning_rate: float = 0.2
        min_count: int = 1  # a track with fewer plays is listed last: its vector may lie anywhere by chance
        # `joined` has no boundary between a listener's sessions, and `histories` also has the plays that were dropped.
        corpus: Literal["sessions", "joined", "histories"] = "sessions"

    @staticmethod
    def suggest(trial: optuna.Trial) -> dict[str, Any]:
        return {
            "dimensions": trial.suggest_int("dimensions", 50, 300, step=25),
            "window": trial.suggest_int("window", 2, 19),
            "epochs": trial.suggest_int("epochs", 15, 50, log=True),
            "negatives": trial.suggest_int("negatives", 1, 5, log=True),
            "exponent": trial.suggest_float("exponent", 0.0, 1.2),
            "learning_rate": trial.suggest_float("learning_rate", 0.03, 0.5, log=True),
            "min_count": trial.suggest_categorical("min_count", MIN_COUNTS),
        }

    def corpus(self, data: Training) -> Sessions:
        return {"sessions": data.sessions, "joined": data.sessions.joined(), "histories": data.history}[
            self.settings.corpus
        ]

    def weights(self, prefixes: Prefixes) -> sparse.csr_array:
        return prefixes.weights(self.side.n_tracks)

    def learn(self, data: Training, callbacks: Sequence[CallbackAny2Vec] = ()) -> None:
        settings, self.counts = self.settings, data.counts
        trained = Word2Vec(
            Sentences(self.corpus(data), self.seed),
            sg=int(self.predicts_context),
            vector_size=settings.dimensions,
            window=settings.window,
            epochs=settings.epochs,
            negative=settings.negatives,
            ns_exponent=settings.exponent,
            alpha=settings.learning_rate,
            min_count=1,
            sample=0,
            seed=self.seed,
            workers=1,  # more would race, and one seed would give different vectors
            callbacks=callbacks,
        )
        self.take_vectors(trained)

    def take_vectors(self, trained: Word2Vec) -> None:
        self.vectors = np.zeros((self.side.n_tracks, trained.vector_size), np.float32)  # the input vectors v
        self.vectors[list(map(int, trained.wv.index_to_key))] = trained.wv.vectors
        self.directions = normalize(self.vectors)

    def fit(self, data: Training, epochs: int = 1, on_epoch: Callable[[float], None] | None = None) -> Self:
        """gensim's rate falls over a whole run, so its epochs are a setting, and it reports them by a callback."""
        if not on_epoch:
            return super().fit(data, epochs)
        self.popularity = data.popularity
        self.learn(data, [AfterEpoch(self, on_epoch)])
        return self

    def state(self) -> State:
        return {"popularity": self.popularity, "vectors": self.vectors}

    def load_state(self, state: State, data: Training) -> None:
        self.popularity, self.counts = state["popularity"], data.counts
        self.vectors = state["vectors"]
        self.directions = normalize(state["vectors"])

    def score_all(self, prefixes: Prefixes) -> np.ndarray:
        # The sum of the prefix's vectors points where their mean does.
        listener = normalize(self.weights(prefixes) @ self.vectors)
        scores = listener @ self.directions.T  # (queries, tracks) cosines
        if self.settings.min_count > 1:
            scores -= np.float32(2) * (self.counts < self.settings.min_count)
        scores[~listener.any(axis=1)] = self.popularity  # no track of the prefix has a vector
        return scores


class SkipGram(Cbow):
    """Each track predicts its context, and the latest tracks of the prefix count most."""

    predicts_context = True

    class Config(Cbow.Config):
        dimensions: int = 100
        window: int = 3
        exponent: float = -0.5
        learning_rate: float = 0.1
        decay: float = 0.0

    @staticmethod
    def suggest(trial: optuna.Trial) -> dict[str, Any]:
        return {
            "dimensions": trial.suggest_int("dimensions", 75, 200, step=25),
            "window": trial.suggest_int("window", 2, 7),
            "epochs": trial.suggest_int("epochs", 14, 40, log=True),
            "negatives": trial.suggest_int("negatives", 2, 7, log=True),
            "exponent": trial.suggest_float("exponent", -1.4, 0.4),
            "learning_rate": trial.suggest_float("learning_rate", 0.03, 0.2, log=True),
            "decay": trial.suggest_float("decay", 0.0, 1.0),
            "min_count": trial.suggest_categorical("min_count", MIN_COUNTS),
        }

    def weights(self, prefixes: Prefixes) -> sparse.csr_array:
        return prefixes.weights(self.side.n_tracks, self.settings.decay)
