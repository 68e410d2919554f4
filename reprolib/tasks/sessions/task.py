"""The sessions task, as the engine sees it."""

from collections.abc import Callable, Mapping
from functools import partial
from typing import Any, ClassVar

import numpy as np
import pandas as pd

from reprolib.data.plays import PlaySet
from reprolib.errors import InputError
from reprolib.study.contract import checked_scores
from reprolib.study.dataset import Dataset
from reprolib.study.failures import Learning
from reprolib.study.jobs import Problem, Validate
from reprolib.study.task import Headline, Servable, Task
from reprolib.tasks.sessions import datasets, evaluation, serving, splits
from reprolib.tasks.sessions.data import Training, artists_of, catalogue_of
from reprolib.tasks.sessions.model import SessionModel
from reprolib.tasks.sessions.parameters import LIMITS, PAPER, SessionParameters
from reprolib.tasks.sessions.sessions import Rules, Sessions, histories, preprocess
from reprolib.tasks.sessions.splits import Split, Stage

ARTISTS, PAPER_STEPS = "artists with several tracks", "Last.fm's file with the paper's thresholds"
TAGS, LISTENERS = "tags of tracks by several artists", "listeners with several sessions"
WHOLE_FILE = "the whole Last.fm-1K file"
FEWEST_TRACKS, CHECKED_TARGETS = 3, 300


class SessionsTask(Task[PlaySet]):
    """Validation picks whether a model may list the tracks of the prefix again."""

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
        self.limits = caps._replace(plays=parameters.max_plays or caps.plays)._asdict()
        # The counts describe all that was read, even where the models get part of it.
        self.steps = preprocess(histories(whole.plays), self.rules)
        self.sessions = list(self.steps.values())[-1]
        self.used = datasets.sample(whole, self.limits["plays"], self.seed)
        self._history, self.catalogue = histories(self.used.plays), catalogue_of(self.used)
        self._kept = self._last_step(preprocess(self._history, self.rules) if self.is_capped else self.steps)
        self._cuts = splits.cuts_in_time(self._kept)
        self._splits: dict[tuple[str, int], Split] = {}
        allowed = (name for name in self.protocol_needs if name not in self.ruled_out)
        self.protocols = [name for name in allowed if all(map(_is_usable, self.split(name)))]
        if "paper" not in self.protocols:
            raise InputError(
                f"Too little is left to train on: {len(self._kept):,} sessions. Some user needs three, to train, "
                f"validate and test on, and those for training need {FEWEST_TRACKS} different items."
            )

    def split(self, protocol: str, repeat: int = 0) -> Split:
        """The paper fixes its split, so its repeats differ in their targets alone, unless the data has no order."""
        if (key := (protocol, repeat)) not in self._splits:
            history, kept, seed = self._history, self._kept, self.split_seed(repeat)
            sizes = len(self.used.items), (self.limits["validation_targets"], self.limits["targets"]), seed
            if protocol == "strict":
                self._splits[key] = splits.strict_split(history, kept, *sizes, self._cuts[repeat % len(self._cuts)])
            else:
                if self.used.is_anonymous and not self.used.is_timed:
                    history, kept = (splits.in_random_order(sessions, seed) for sessions in (history, kept))
                self._splits[key] = splits.paper_split(history, kept, *sizes)
        return self._splits[key]

    def read(self, parameters: SessionParameters) -> Dataset[PlaySet]:
        return datasets.load(parameters)

    def problem(self, protocol: str, part: str, repeat: int = 0) -> Problem:
        return Problem(self.catalogue, getattr(self.split(protocol, repeat), part))

    def validation(self, model: type) -> Validate:
        return evaluation.validate

    def validation_metric(self, model: SessionModel, stage: Stage) -> str:
        return "mrr@20"

    def evaluation(self, model: type, picks: Mapping[str, Any], repeat: int) -> Callable[..., pd.DataFrame]:
        return partial(evaluation.evaluate, replays=picks["replays"])

    def learning(self, model: type) -> Learning:
        return Learning(_on_training_sessions, 0.0)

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
        catalogue, known = self.catalogue, [self.split(name).test.training.counts > 0 for name in self.protocols]
        tagged = np.diff(catalogue.tags.indptr) > 0
        return {
            ARTISTS: all(np.bincount(artists).max() > 1 for artists in (catalogue.artist[rows] for rows in known)),
            TAGS: all(len(np.unique(catalogue.artist[rows & tagged])) > 1 for rows in known),
            LISTENERS: not self.used.is_anonymous,
            WHOLE_FILE: self.dataset.evidence == "original",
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
        validation, test = self.split(protocol)
        return {
            **({"cuts in time": len(self._cuts)} if protocol == "strict" else {}),
            "training sessions": len(validation.training.sessions),
            "validation sessions": validation.n_sessions,
            "test sessions": test.n_sessions,
            "test targets": len(test.targets),
            "targets at most, in random whole sessions": self.limits["targets"],
            "their listeners": len(np.unique(test.prefixes.user)),
            "candidate tracks": np.count_nonzero(test.training.counts),
            "targets that training never saw": np.mean(test.training.counts[test.targets] == 0),
            "targets that the prefix holds": (test.prefixes.tracks == test.targets[:, None]).any(axis=1).mean(),
            **{f"{name} targets": rows.mean() for name, rows in evaluation.slices(test, self.catalogue).items()},
        }

    def _last_step(self, steps: dict[str, Sessions]) -> Sessions:
        for step, sessions in steps.items():
            if not len(sessions):
                raise InputError(
                    f"Nothing is left to train on: no session of the {len(self.used.plays):,} rows survives the step "
                    f"'{step}'. Check the timestamps, or change gap_minutes, min_length or max_length."
                )
        return sessions


def _on_training_sessions(model: SessionModel, training: Training) -> float:
    return evaluation.validate(model, splits.on_training_sessions(training, CHECKED_TARGETS), 0, 0.0)["validation"]


def _is_usable(stage: Stage) -> bool:
    has_tracks = int(np.count_nonzero(stage.training.counts)) >= FEWEST_TRACKS
    return has_tracks and len(stage.targets) > 0 and len(stage.training.history) > 0
