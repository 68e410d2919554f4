"""What all protocols share: rows of positives and negatives, and what a model may know of each row."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from typing import ClassVar, NamedTuple

import numpy as np
import pandas as pd

from reprolib.data.adoptions import AdoptionSet
from reprolib.seeds import generator
from reprolib.tasks.adoptions.fields import learn_fields, records_of
from reprolib.tasks.adoptions.model import Examples, Pairs, Training
from reprolib.tasks.adoptions.sampling import NEGATIVES, Offers, Popular, is_among, timed_adoptions
from reprolib.tasks.adoptions.simulator import SLATE, Truth
from reprolib.tasks.adoptions.stages import Slates, Stage
from reprolib.tasks.adoptions.timeline import Timeline

MAX_HISTORY = 30
MAX_SLATES, WIDE_SLATES, WIDE_SLATE = 2_000, 400, 100
Describe = Callable[[pd.DataFrame], Examples]


class Division(NamedTuple):
    training: pd.DataFrame
    held: pd.DataFrame
    log: pd.DataFrame  # the adoptions that may be counted
    moment: float = np.inf  # of training: an outcome that is reported later is hidden


class Protocol(ABC):
    """One repeat's rows. ``literal`` takes "whether the last challenge worked" from the positive row itself."""

    negatives: ClassVar[int] = NEGATIVES
    popular: ClassVar[Popular | None] = None  # by which popularity negatives are drawn, if not uniformly
    then_open: ClassVar[bool] = False  # whether a row may only have an item that was on offer at its time
    n_cuts = 1

    def __init__(
        self,
        data: AdoptionSet,
        truth: Truth | None,
        cap: int | None,
        seed: int,
        repeat: int = 0,
        literal: bool = False,
    ) -> None:
        self.data, self.truth, self.cap, self.seed, self.repeat, self.literal = data, truth, cap, seed, repeat, literal
        self.adoptions = timed_adoptions(data, self.random("order"))
        self.offers, self.past = Offers(data, self.adoptions), Timeline(self.adoptions, "user")
        positives, rng = self.choose_positives(), self.random("rows")
        self.positives = positives.assign(group=positives.index)
        negatives = self.offers.draw(self.positives, self.negatives, rng, self.then_open, self.popular)
        rows = pd.concat([self.positives.assign(adopted=1.0), negatives.assign(adopted=0.0)])
        # Without a negative, a positive is known by its lack of one. That cannot help in a trial.
        self.rows = rows[rows["group"].isin(negatives["group"]) | data.is_trial]
        self.rows = self.rows.sample(frac=1, random_state=rng, ignore_index=True)

    @abstractmethod
    def choose_positives(self) -> pd.DataFrame:
        """Some of ``self.adoptions``, within the cap."""

    @abstractmethod
    def divide(self, part: str) -> Division:
        """The rows to train on and those to hold out, for `validation` or as the `test`."""

    def random(self, *purpose: object) -> np.random.Generator:
        return generator(self.seed, type(self).__name__, self.repeat, *purpose)

    def stage(self, part: str) -> Stage | None:
        """None unless there are both classes to train on and to hold out."""
        division = self.divide(part)
        if min(division.training["adopted"].nunique(), division.held["adopted"].nunique()) < 2:
            return None
        stage, described = self._described(division)
        return self.with_slates(stage, division.held, described)

    def whole(self) -> Stage:
        """It trains on every row, for a saved model."""
        return self._described(Division(self.rows, self.rows[:1], self.adoptions))[0]

    def with_slates(self, stage: Stage, held: pd.DataFrame, described: Describe) -> Stage:
        """Add the candidates among which a model picks for each held-out user."""
        asked = held[held["adopted"] == 1].drop_duplicates("user")
        wide = described(self._slates(asked[:WIDE_SLATES], WIDE_SLATE, with_own=False)).pairs
        rows = self._slates(asked[:MAX_SLATES], SLATE, with_own=self.truth is None)
        pairs, _, outcome = described(rows)
        if self.truth is None:
            return stage._replace(slates=Slates(pairs, outcome), wide=wide)
        own = self.truth.chance(pairs.user, self.adoptions["item"].to_numpy()[rows["group"]])
        chance, common = self.truth.chance(pairs.user, pairs.item), self.truth.mean_chance[pairs.item]
        return stage._replace(slates=Slates(pairs, chance, common=common, own_choice=own), wide=wide)

    def _described(self, division: Division) -> tuple[Stage, Describe]:
        (training, held, log, moment), data = division, self.data
        training = training.assign(outcome=training["outcome"].where(training["known"] < moment))
        # A user's return to the item of their positive row would give that row away.
        log = log[log.index.isin(self.positives.index) | ~is_among(log, self.positives)]
        examples = training.loc[training["adopted"] == 1, "group"]
        log = log.assign(outcome=log["outcome"].where(log["known"] < moment), is_example=log.index.isin(examples))
        # The longest hundredth of histories would make every row pay for their padding.
        lengths = (self._history(training.drop_duplicates("group"), MAX_HISTORY) >= 0).sum(axis=1)
        width = int(np.clip(np.quantile(lengths, 0.99), 1, MAX_HISTORY))
        remembered = self._history(training.drop_duplicates("group"), width)
        fields = learn_fields(data, training, remembered[remembered >= 0], training["outcome"].notna().any())
        joined = Timeline(log, "item")

        def described(rows: pd.DataFrame) -> Examples:
            user, item, time = (rows[column].to_numpy() for column in ("user", "item", "time"))
            if not data.is_timed and data.assigned is None:  # with no order, everything else came before
                time = np.full(len(rows), np.inf)
            participants = joined.count(item, time)
            record = self._record(rows) if fields.record is not None else None
            codes = fields.codes(user, item, self._last_outcome(rows), participants, record)
            pairs = Pairs(user, item, time, participants, codes, self._history(rows, width))
            return Examples(pairs, *rows.reindex(columns=["adopted", "outcome"]).to_numpy(float).T)

        rates = _item_rates(log[log["known"] < moment], len(data.items))
        learned = Training(described(training), log.reset_index(drop=True), rates)
        return Stage(fields, learned, described(held)), described

    def _history(self, rows: pd.DataFrame, width: int) -> np.ndarray:
        """The user's earlier items, or where there is no order all but the positive. Nobody chose a trial's."""
        user, time = rows["user"].to_numpy(), rows["time"].to_numpy()
        if self.data.is_trial:
            return np.full((len(rows), width), -1, np.int32)
        if self.data.is_timed or self.data.assigned is not None:
            return self.past.latest("item", user, time, width, -1).astype(np.int32)
        items = self.past.latest("item", user, np.full(len(rows), np.inf), width + 1, -1).astype(np.int32)
        is_positive = items == self.adoptions["item"].to_numpy()[rows["group"], None]
        return np.take_along_axis(items, np.argsort(is_positive, axis=1, kind="stable"), axis=1)[:, :width]

    def _record(self, rows: pd.DataFrame) -> np.ndarray:
        """That of the user's other adoptions."""
        own = records_of(self.adoptions["outcome"], np.arange(len(self.adoptions)), len(self.adoptions))
        whole = records_of(self.adoptions["outcome"], self.adoptions["user"], len(self.data.users))
        return whole[rows["user"]] - own[rows["group"]]

    def _last_outcome(self, rows: pd.DataFrame) -> np.ndarray:
        if self.literal:
            return self.adoptions["outcome"].to_numpy()[rows["group"]]
        user, time = rows["user"].to_numpy(), rows["time"].to_numpy()
        outcome, known = (self.past.latest(column, user, time, 1, np.nan)[:, 0] for column in ("outcome", "known"))
        return np.where(known < time, outcome, np.nan)

    def _slates(self, asked: pd.DataFrame, size: int, with_own: bool) -> pd.DataFrame:
        """On real data the adopted item must be there, since only its outcome was seen."""
        rng = self.random("slates", size)
        others = self.offers.draw(asked, size - with_own, rng, self.then_open)
        return (pd.concat([asked, others]) if with_own else others).sample(frac=1, random_state=rng)


def _item_rates(finished: pd.DataFrame, n_items: int) -> np.ndarray:
    outcomes = finished.groupby("item")["outcome"]
    return pd.concat([outcomes.count() / outcomes.size(), outcomes.mean()], axis=1).reindex(range(n_items)).to_numpy()
