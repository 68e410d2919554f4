"""The paper's way to hold rows out, and a strict one for each kind of data."""

from typing import ClassVar

import numpy as np
import pandas as pd

from reprolib.data.adoptions import AdoptionSet
from reprolib.data.periods import most_cuts, window, with_validation
from reprolib.seeds import generator
from reprolib.tasks.adoptions.protocol import Describe, Division, Protocol
from reprolib.tasks.adoptions.sampling import Popular, is_among, latest_adoptions, some_of
from reprolib.tasks.adoptions.stages import Slates, Stage

HELD_SHARE = 0.2  # the paper's test share, and the same again of the rest for validation
LATEST_SHARE, VALIDATION_SHARE = 0.4, 0.1  # of the adoptions, in all test windows together and in the one before each
MIN_POSITIVES_OF_WINDOW = 50  # with fewer, there are fewer and longer windows
FOLDS = 5
MAX_TRIAL_PAIRS = 500_000  # of a held-out person and an arm


def protocol_of(name: str, data: AdoptionSet) -> type[Protocol]:
    if name == "paper":
        return Shuffled
    if data.is_trial:
        return Trial
    return ByTime if data.is_timed else ByUser if data.assigned is None else BesideAssigned


class Shuffled(Protocol):
    """Each user's latest adoption, with uniform negatives. The rows are split at random, a user's among them."""

    def choose_positives(self) -> pd.DataFrame:
        return some_of(latest_adoptions(self.adoptions, self.random("latest")), self.cap, self.random(), self.truth)

    def divide(self, part: str) -> Division:
        rows = self.rows
        low, high = int((1 - HELD_SHARE) * len(rows)), len(rows)
        if part == "validation":
            low, high = int((1 - HELD_SHARE) * low), low
        return Division(rows[:low], rows[low:high], self.adoptions.drop(rows[low:].query("adopted == 1")["group"]))


class ByTime(Protocol):
    """Any adoption of an item that is new to its user, with negatives that were as popular then. Split by time."""

    popular, then_open = "lately", True

    def choose_positives(self) -> pd.DataFrame:
        fresh = self.adoptions.drop_duplicates(["user", "item"])
        fresh = fresh[self.offers.since[fresh["item"]] < fresh["time"]]  # a negative is never new to everyone
        self._times, drawn_share = fresh["time"].to_numpy(), min((self.cap or np.inf) / max(len(fresh), 1), 1)

        def is_usable(cut: int, n_cuts: int) -> bool:
            counts = np.bincount(np.searchsorted(self._moments(cut, n_cuts), self._times, "right"), minlength=3)[:3]
            return counts.min() * drawn_share >= MIN_POSITIVES_OF_WINDOW

        self.n_cuts = most_cuts(is_usable) if len(fresh) else 1
        return some_of(fresh, self.cap, self.random(), self.truth)

    def divide(self, part: str) -> Division:
        rows, adoptions = self.rows, self.adoptions
        moments = self._moments(self.repeat % self.n_cuts, self.n_cuts) if len(rows) else (0, 0, 0)
        start, end = moments[:2] if part == "validation" else moments[1:]
        held = rows[rows["time"].between(start, end, inclusive="left")]
        return Division(rows[rows["time"] < start], held, adoptions[adoptions["time"] < start], start)

    def _moments(self, cut: int, n_cuts: int) -> tuple[float, float, float]:
        return with_validation(self._times, window(self._times, LATEST_SHARE, cut, n_cuts), VALIDATION_SHARE)


class ByUser(Protocol):
    """For data with no times. Every adoption is a positive, and each repeat tests one of five folds of the users."""

    popular: ClassVar[Popular | None] = "ever"

    def choose_positives(self) -> pd.DataFrame:
        return some_of(self.adoptions, self.cap, self.random(), None)

    def divide(self, part: str) -> Division:
        n_users = len(self.data.users)
        fold = generator(self.seed, "folds", self.repeat // FOLDS).permutation(n_users) % FOLDS
        is_held = is_unseen = fold == self.repeat % FOLDS
        if part == "validation":
            is_held = ~is_unseen & (self.random("validation").random(n_users) < HELD_SHARE)
            is_unseen = is_unseen | is_held
        rows, adoptions = self.rows, self.adoptions
        return Division(
            rows[~is_unseen[rows["user"]]], rows[is_held[rows["user"]]], adoptions[~is_unseen[adoptions["user"]]]
        )


class Trial(ByUser):
    """People were given their items at random. A model picks one arm for each held-out person."""

    negatives, popular = 1, None

    def with_slates(self, stage: Stage, held: pd.DataFrame, described: Describe) -> Stage:
        given = held[held["adopted"] == 1].assign(term=lambda rows: self.offers.term[rows["item"]])
        arms = pd.DataFrame({"item": np.arange(len(self.data.items)), "term": self.offers.term})
        people = given.drop_duplicates(["user", "term"])[["user", "term", "group", "time"]]
        rows = people[: max(MAX_TRIAL_PAIRS // arms["term"].value_counts().max(), 1)].merge(arms)
        # Someone who was given an arm several times counts each time.
        rows = rows.join(_weighted_outcomes(given, ["user", "item"]), ["user", "item"])
        rows = rows.sample(frac=1, random_state=self.random("arms"))
        pairs, _, outcome = described(rows)
        in_training = _weighted_outcomes(stage.training.log, ["item"])["outcome"].reindex(pairs.item, fill_value=0)
        chance = self.truth.chance(pairs.user, pairs.item) if self.truth else None
        return stage._replace(
            slates=Slates(pairs, outcome, 0, rows["weight"].to_numpy(), in_training.to_numpy(), chance=chance)
        )


class BesideAssigned(Protocol):
    """Coat's design: every chosen item is a positive, and the items that were assigned at random are the test."""

    def choose_positives(self) -> pd.DataFrame:
        return self.adoptions

    def divide(self, part: str) -> Division:
        rows, adoptions, assigned = self.rows, self.adoptions, self.data.assigned
        assert assigned is not None
        if part == "test":
            held = assigned.assign(time=np.inf, adopted=1.0 * is_among(assigned, self.data.adoptions))
            return Division(rows, held.sample(frac=1, random_state=self.random("assigned")), adoptions)
        start = adoptions["time"].quantile(1 - HELD_SHARE)
        return Division(
            rows[rows["time"] < start], rows[rows["time"] >= start], adoptions[adoptions["time"] < start], start
        )

    def with_slates(self, stage: Stage, held: pd.DataFrame, described: Describe) -> Stage:
        return stage._replace(slates=Slates(stage.held.pairs, stage.held.outcome))


def _weighted_outcomes(rows: pd.DataFrame, by: list[str]) -> pd.DataFrame:
    """For each group, the sum of 1 / propensity over its known outcomes, and their mean under those weights."""
    known = rows.dropna(subset="outcome")
    sums = known.assign(weight=1 / known["propensity"], outcome=known["outcome"] / known["propensity"])
    sums = sums.groupby(by)[["weight", "outcome"]].sum()
    return sums.assign(outcome=sums["outcome"] / sums["weight"])
