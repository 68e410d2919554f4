"""The two protocols: their rows, their splits, and what a model may know of each row."""

from typing import NamedTuple

import numpy as np
import pandas as pd

from reprolib.data.adoptions import AdoptionSet
from reprolib.seeds import generator
from reprolib.tasks.adoptions.fields import Fields, learn_fields
from reprolib.tasks.adoptions.model import Examples, Pairs, Training
from reprolib.tasks.adoptions.sampling import NEGATIVES, Offers, is_among, latest_adoptions, timed_adoptions
from reprolib.tasks.adoptions.simulator import SLATE, Truth
from reprolib.tasks.adoptions.timeline import Timeline

CUTS = (0.64, 0.8)  # the paper's 80/20, and the same again within the 80 for validation
MAX_HISTORY = 30
MAX_SLATES, WIDE_SLATES, WIDE_SLATE = 2_000, 400, 100


class Slates(NamedTuple):
    """Short lists of candidates, one for each user and in random order, from which a model picks."""

    pairs: Pairs
    outcome: np.ndarray  # the true chance, or a randomised or observed outcome, or else NaN
    # On the simulator: the best common ranking's scores, and the true chance of the user's own choice.
    common: np.ndarray | None = None
    own_choice: np.ndarray | None = None


class Stage(NamedTuple):
    fields: Fields
    training: Training
    held: Examples
    slates: Slates | None = None  # for success
    wide: Pairs | None = None  # for diversity


class Protocol:
    """``literal`` takes "whether the last challenge worked" from the positive row itself, as §4.1 is written."""

    def __init__(
        self, name: str, data: AdoptionSet, truth: Truth | None, max_users: int | None, seed: int, literal: bool = False
    ) -> None:
        self.name, self.data, self.truth, self.seed, self.literal = name, data, truth, seed, literal
        self.is_timed = data.trial is None
        self.adoptions = adoptions = timed_adoptions(data, generator(seed, "order"))
        self.offers, self.past = Offers(data, adoptions), Timeline(adoptions, "user")
        positives = adoptions
        if self.is_timed:
            # The simulator's users report regardless of all else, so a cap loses nothing by taking those who do.
            positives = latest_adoptions(adoptions, max_users, generator(seed, "users"), truth is not None)
        if name == "strict":  # nor could a negative be an item that nobody had adopted yet
            positives = positives[self.offers.since[positives["item"]] < positives["time"]]
        self.positives = positives.assign(group=positives.index)
        strict, rng = name == "strict", generator(seed, name, "rows")
        negatives = self.offers.draw(self.positives, NEGATIVES, rng, strict, by_popularity=strict and self.is_timed)
        rows = pd.concat([self.positives.assign(adopted=1.0), negatives.assign(adopted=0.0)])
        # Without a negative, a positive is known by its lack of one.
        self.rows = rows[rows["group"].isin(negatives["group"])].sample(frac=1, random_state=rng, ignore_index=True)

    def stage(self, name: str) -> Stage | None:
        """`validation` or `test`, if there are both classes to train on and to hold out."""
        training, held, log, cut = self._divide(name)
        if min(training["adopted"].nunique(), held["adopted"].nunique()) < 2:
            return None
        training = training.assign(outcome=training["outcome"].where(training["known"] < cut))
        # A user's return to the item of their positive row would give that row away.
        log = log[log.index.isin(self.positives.index) | ~is_among(log, self.positives)]
        examples = training.loc[training["adopted"] == 1, "group"]
        log = log.assign(outcome=log["outcome"].where(log["known"] < cut), is_example=log.index.isin(examples))
        # The longest hundredth of histories would make every row pay for their padding.
        lengths = self.past.count(training["user"].to_numpy(), training["time"].to_numpy())
        width = int(np.clip(np.quantile(lengths, 0.99), 1, MAX_HISTORY))
        remembered = self._history(training.drop_duplicates("group"), width)
        tables, has_outcomes = (self.data.users, self.data.items), training["outcome"].notna().any()
        fields = learn_fields(tables, training, remembered[remembered >= 0], self.is_timed, has_outcomes)
        joined = Timeline(log, "item")

        def described(rows: pd.DataFrame) -> Examples:
            user, item, time = (rows[column].to_numpy() for column in ("user", "item", "time"))
            participants = joined.count(item, time)
            codes = fields.codes(user, item, self._last_outcome(rows), participants)
            pairs = Pairs(user, item, time, participants, codes, self._history(rows, width))
            labels = rows.reindex(columns=["adopted", "outcome"]).to_numpy(float).T
            return Examples(pairs, *labels)

        rates = _item_rates(log[log["known"] < cut], len(self.data.items))
        stage = Stage(fields, Training(described(training), log.reset_index(drop=True), rates), described(held))
        if name == "validation":
            return stage
        if not self.is_timed:
            return stage._replace(slates=Slates(stage.held.pairs, stage.held.outcome))
        asked = held[held["adopted"] == 1]
        wide = described(self._slates(asked[:WIDE_SLATES], WIDE_SLATE, with_own=False)).pairs
        rows = self._slates(asked[:MAX_SLATES], SLATE, with_own=self.truth is None)
        pairs, _, outcome = described(rows)
        if self.truth is None:
            return stage._replace(slates=Slates(pairs, outcome), wide=wide)
        own = self.adoptions["item"].to_numpy()[rows["group"]]
        chance, own_chance = self.truth.chance(pairs.user, pairs.item), self.truth.chance(pairs.user, own)
        return stage._replace(slates=Slates(pairs, chance, self.truth.mean_chance[pairs.item], own_chance), wide=wide)

    def _divide(self, stage: str) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame, float]:
        """Rows to train on and to hold out, the adoptions that may be counted, and when training takes place."""
        rows, adoptions, (low, high) = self.rows, self.adoptions, CUTS if stage == "validation" else (CUTS[1], None)
        if self.name == "paper":
            low, high = int(low * len(rows)), int((high or 1) * len(rows))
            unseen = rows[low:].query("adopted == 1")["group"]
            return rows[:low], rows[low:high], adoptions.drop(unseen), np.inf
        if (trial := self.data.trial) is not None:
            if stage == "test":
                held = trial.assign(time=np.inf, adopted=1.0 * is_among(trial, self.data.adoptions))
                return rows, held.sample(frac=1, random_state=generator(self.seed, "trial")), adoptions, np.inf
            low, high = CUTS[1], None
        times = rows.query("adopted == 1")["time"]
        start, end = times.quantile(low), times.quantile(high) if high else np.inf
        held = rows[rows["time"].between(start, end, inclusive="left")]
        return rows[rows["time"] < start], held, adoptions[adoptions["time"] < start], start

    def _history(self, rows: pd.DataFrame, width: int) -> np.ndarray:
        return self.past.latest("item", rows["user"].to_numpy(), rows["time"].to_numpy(), width, -1).astype(np.int32)

    def _last_outcome(self, rows: pd.DataFrame) -> np.ndarray:
        if self.literal:
            return self.adoptions["outcome"].to_numpy()[rows["group"]]
        user, time = rows["user"].to_numpy(), rows["time"].to_numpy()
        outcome, known = (self.past.latest(column, user, time, 1, np.nan)[:, 0] for column in ("outcome", "known"))
        return np.where(known < time, outcome, np.nan)

    def _slates(self, asked: pd.DataFrame, size: int, with_own: bool) -> pd.DataFrame:
        """On real data the adopted item must be there, since only its outcome was seen."""
        rng = generator(self.seed, self.name, "slates", size)
        others = self.offers.draw(asked, size - with_own, rng, then_open=self.name == "strict")
        return (pd.concat([asked, others]) if with_own else others).sample(frac=1, random_state=rng)


class Undivided(Protocol):
    """Trains on every row, for a saved model."""

    def _divide(self, stage: str) -> tuple[pd.DataFrame, pd.DataFrame, pd.DataFrame, float]:
        return self.rows, self.rows.drop_duplicates("adopted"), self.adoptions, np.inf


def _item_rates(finished: pd.DataFrame, n_items: int) -> np.ndarray:
    outcomes = finished.groupby("item")["outcome"]
    return pd.concat([outcomes.count() / outcomes.size(), outcomes.mean()], axis=1).reindex(range(n_items)).to_numpy()
