"""The sessions task, as the engine sees it."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from reprolib.data.plays import PlaySet
from reprolib.errors import InputError
from reprolib.seeds import derive_seed
from reprolib.study.contract import checked_scores
from reprolib.study.dataset import Dataset
from reprolib.study.jobs import Problem, Validate
from reprolib.study.task import Headline, Servable, Task
from reprolib.tasks.sessions import datasets, evaluation, serving
from reprolib.tasks.sessions.data import Training, artists_of, catalogue_of
from reprolib.tasks.sessions.model import SessionModel
from reprolib.tasks.sessions.parameters import LIMITS, PAPER, SessionParameters
from reprolib.tasks.sessions.sessions import Rules, Sessions, histories, preprocess
from reprolib.tasks.sessions.splits import Split, Stage, paper_split, strict_split

ARTISTS, PAPER_STEPS = "artists with several tracks", "Last.fm's file with the paper's thresholds"
SPLITS = {"paper": paper_split, "strict": strict_split}
FEWEST_TRACKS = 3


class SessionsTask(Task[PlaySet]):
    """Each protocol has one split. Validation picks whether a model may list the tracks of the prefix again."""

    name = "sessions"
    parameters_class, model_class, recommender_class = SessionParameters, SessionModel, serving.SessionRecommender
    headlines = (Headline("mrr@20", "popularity"),)
    protocol_needs: ClassVar = datasets.PROTOCOL_NEEDS
    real_data = "-p data lastfm"
    picks: ClassVar = {"replays": True}
    split_parameters = ("targets", *Rules._fields)
    epochs = 1

    def __init__(self, parameters: SessionParameters) -> None:
        super().__init__(parameters)
        whole, caps, self.rules, self.device = self.dataset.content, LIMITS[self.profile], parameters.rules, "cpu"
        self.limits = {"plays": parameters.max_plays or caps.plays, "targets": caps.targets}
        # The counts describe all that was read, even where the models get part of it.
        self.steps = preprocess(histories(whole.plays), self.rules)
        self.sessions = list(self.steps.values())[-1]
        self.used = datasets.sample(whole, self.limits["plays"], self.seed)
        history, self.catalogue = histories(self.used.plays), catalogue_of(self.used)
        self.splits = self._split(history, preprocess(history, self.rules) if self.is_capped else self.steps)
        self.protocols = list(self.splits)

    def read(self, parameters: SessionParameters) -> Dataset[PlaySet]:
        return datasets.load(parameters)

    def problem(self, protocol: str, part: str, repeat: int = 0) -> Problem:
        return Problem(self.catalogue, getattr(self.splits[protocol], part))

    def validation(self, model: type) -> Validate:
        return evaluation.validate

    def validation_metric(self, model: SessionModel, stage: Stage) -> str:
        return "mrr@20"

    def evaluation(self, model: type, picks: Mapping[str, Any], repeat: int) -> Callable[..., pd.DataFrame]:
        return partial(evaluation.evaluate, replays=picks["replays"])

    @property
    def tuning_seed(self) -> int:
        return derive_seed(self.model_seed(0), "tuning")

    def repeats(self, protocol: str, recipe: str) -> int:
        return self.budget.repeats

    @staticmethod
    def score_rows(model: SessionModel, stage: Stage, rows: np.ndarray) -> np.ndarray:
        prefixes = stage.prefixes[rows % len(stage.prefixes)]
        meaning = "a row for each prefix and a column for each track"
        return checked_scores(
            model, "score_all", model.score_all(prefixes), (len(rows), stage.training.n_tracks), meaning
        )

    def servable(self, protocol: str, stage: Stage | None = None) -> Servable:
        if stage:
            return serving.servable(self.used, stage.training, self.rules)
        whole = self.dataset.content
        return serving.servable(whole, Training(self.sessions, histories(whole.plays), len(whole.items)), self.rules)

    def features(self) -> Mapping[str, Any]:
        trained = [self.catalogue.artist[split.test.training.counts > 0] for split in self.splits.values()]
        return {
            ARTISTS: all(np.bincount(artists).max() > 1 for artists in trained),
            PAPER_STEPS: self.dataset.content.lastfm_md5 and self.rules[:4] == PAPER[:4],
        }

    @property
    def words(self) -> Mapping[str, str]:
        is_music = self.dataset.evidence != "own"
        return {} if is_music else {"listeners": "users", "tracks": "items", "plays": "events", "play": "row"}

    def cautions(self) -> list[str]:
        read, kept = len(self.dataset.content.plays), len(self.sessions.track)
        if kept >= read:
            return []
        return [
            f"The paper's rules keep {kept:,} of the {read:,} rows. They count an item that is repeated at once as one "
            f"row, and drop sessions of under {self.rules.min_length} items or over {self.rules.max_length}; "
            "min_length and max_length change that."
        ]

    def details(self) -> dict[str, Any]:
        return {"first_bad_lines": self.dataset.content.bad_rows.lines}

    def counts(self, content: PlaySet) -> dict[str, int]:
        return {"users": len(content.users), "items": len(content.items), "plays": len(content.plays)}

    def unit_ids(self) -> pd.Series:
        """The listeners' ids, and then the artists' names."""
        named = artists_of(self.used).where(lambda names: names != "", self.used.items["item_id"])
        return pd.concat([self.used.users["user_id"], named.groupby(self.catalogue.artist).first()], ignore_index=True)

    def rows(self) -> pd.DataFrame:
        plays = self.used.plays
        times = {"timestamp": pd.to_datetime(plays["time"], unit="s")} if self.used.is_timed else {}
        return self.with_ids(plays["user"], plays["item"], **times)

    def split_rows(self, stage: Stage) -> tuple[pd.DataFrame, pd.DataFrame]:
        sessions, (user, tracks) = stage.training.sessions, (stage.prefixes.user, stage.prefixes.tracks)
        after = self.used.items["item_id"].array.take(tracks[:, 0])
        training = self.with_ids(sessions.user, sessions.track, session=sessions.session)
        return training, self.with_ids(user, stage.targets, after=after)

    def data_facts(self) -> dict[str, Any]:
        data = self.dataset.content
        return {
            **({"artists": artists} if (artists := artists_of(data).replace("", None).nunique()) else {}),
            "plays at the moment of another": data.plays.duplicated(["user", "time"]).sum(),
            **{f"where: {reason}": data.bad_rows.where(reason) for reason in data.bad_rows.lines},
        }

    def split_facts(self, protocol: str) -> dict[str, Any]:
        validation, test = self.splits[protocol]
        return {
            "training sessions": len(validation.training.sessions),
            "validation sessions": validation.n_sessions,
            "test sessions": test.n_sessions,
            "test targets": len(test.targets),
            "targets at most, in random whole sessions": self.limits["targets"] or "all",
            "their listeners": len(np.unique(test.prefixes.user)),
            "candidate tracks": np.count_nonzero(test.training.counts),
            "targets that training never saw": np.mean(test.training.counts[test.targets] == 0),
            "targets that the prefix holds": (test.prefixes.tracks == test.targets[:, None]).any(axis=1).mean(),
            **{f"{name} targets": rows.mean() for name, rows in evaluation.slices(test, self.catalogue).items()},
        }

    def _split(self, history: Sessions, steps: dict[str, Sessions]) -> dict[str, Split]:
        for step, sessions in steps.items():
            if not len(sessions):
                raise InputError(
                    f"Nothing is left to train on: no session of the {len(history.track):,} rows survives the step "
                    f"'{step}'. Check the timestamps, or change gap_minutes, min_length or max_length."
                )
        sampling = (self.limits["targets"], derive_seed(self.seed, "targets"))
        splits = {name: split(history, sessions, len(self.used.items), *sampling) for name, split in SPLITS.items()}
        usable = {
            name: split for name, split in splits.items() if name not in self.ruled_out and all(map(_is_usable, split))
        }
        if "paper" not in usable:
            raise InputError(
                f"Too little is left to train on: {len(sessions):,} sessions. Some user needs three, to train, "
                f"validate and test on, and those for training need {FEWEST_TRACKS} different items."
            )
        return usable


def _is_usable(stage: Stage) -> bool:
    has_tracks = int(np.count_nonzero(stage.training.counts)) >= FEWEST_TRACKS
    return has_tracks and len(stage.targets) > 0 and len(stage.training.history) > 0
