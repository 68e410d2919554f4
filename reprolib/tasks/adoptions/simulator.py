"""A made-up fitness community with the paper's counts, in which every chance of success is known.

The design is independent of any model: success is logistic in a few traits, and people choose by a noisy utility.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.optimize import brentq
from scipy.special import expit
from scipy.stats import zscore

from reprolib.data.adoptions import OFFERED_IN
from reprolib.seeds import generator
from reprolib.storage import write_files

SUCCESS_RATE = 0.4392
SLATE, TOP = 16, 3  # a recommendation is the best 3 of 16, as Coat's design dictates
KINDS = ("running", "walking", "strength", "yoga", "diet", "water")
KIND_EFFECTS = np.array([0.2, 0.0, 0.0, -0.2, 0.3, -0.3])
SUITS_OLDER = np.array([-1.0, 1.0, -1.0, 1.0, 0.0, 0.0])
APPEALS_TO_WOMEN = np.array([0.0, 0.3, -0.6, 0.6, 0.0, 0.0])
START, DAY, MONTH = 1_577_836_800, 86_400, 30 * 86_400


class Size(NamedTuple):
    users: int = 124_269
    challenges: int = 7_606
    participations: int = 204_978
    regulars: int = 5_746  # users who join more than five
    public: int = 67_771  # users who report their outcomes
    months: int = 36


class Dials(NamedTuple):
    personal_effect: float = 0.1  # an oracle's gain in success over the best ranking that is the same for everyone
    self_selection: float = 1.0  # how strongly people choose what fits them, and the motivated what is hard


@dataclass(frozen=True, eq=False)
class Truth:
    disposition: np.ndarray  # (users,)
    quality: np.ndarray  # (challenges,)
    needs: np.ndarray  # (users, 3), from observed fields alone
    offers: np.ndarray  # (challenges, 3), from observed fields alone
    intercept: float = 0.0
    strength: float = 0.0

    def fit(self, user: np.ndarray, item: np.ndarray) -> np.ndarray:
        return np.einsum("...k,...k->...", self.needs[user], self.offers[item]) / np.sqrt(3)

    def chance(self, user: np.ndarray, item: np.ndarray) -> np.ndarray:
        return expit(
            self.intercept + self.disposition[user] + self.quality[item] + self.strength * self.fit(user, item)
        )

    @cached_property
    def mean_chance(self) -> np.ndarray:
        """Of each challenge over a sample of users: the best ranking that is the same for everyone."""
        users = np.arange(min(len(self.needs), 1_000))
        return self.chance(users[:, None], np.arange(len(self.quality))[None]).mean(axis=0)


def simulate(folder: Path, size: Size, dials: Dials, seed: int) -> Truth:
    """Write the community as a user's own tables. With one seed, the dials change nothing but what they name."""
    rng = generator(seed, "community")
    motivation = rng.normal(size=size.users)  # hidden, though the motivated post more
    users, items = _people(rng, motivation), _challenges(rng, size)
    kind, intensity = items["kind"].map(KINDS.index).to_numpy(int), zscore(items["intensity"].to_numpy())
    age, bmi, activity = (zscore(users[name].to_numpy()) for name in ("age", "bmi", "activity"))
    by_author = rng.normal(size=size.challenges)[items["author"]]
    truth = Truth(
        disposition=0.6 * motivation + 0.15 * activity,
        quality=KIND_EFFECTS[kind] + 0.05 * items["tasks"].to_numpy() + 0.15 * (by_author + rng.normal(size=len(kind))),
        # Hard exercise suits the light and active, a diet the heavy, and gentle exercise the old.
        needs=np.column_stack([zscore(activity - bmi), bmi, age]),
        offers=np.column_stack([intensity, zscore(1.0 * (kind == KINDS.index("diet"))), zscore(SUITS_OLDER[kind])]),
    )
    user, month = _participations(rng, size)
    appeal, favourite = rng.normal(size=size.challenges), rng.integers(len(KINDS), size=size.users)
    is_woman, item = (users["gender"] == "F").to_numpy(), np.empty_like(user)
    for number in range(size.months):
        rows, offer = rng.permutation(np.flatnonzero(month == number)), np.flatnonzero(items[OFFERED_IN] == number)
        who = user[rows, None]
        taste = appeal[offer] + 1.5 * (favourite[who] == kind[offer]) + is_woman[who] * APPEALS_TO_WOMEN[kind[offer]]
        selection = 0.3 * truth.fit(who, offer[None]) + 0.5 * motivation[who] * intensity[offer]
        item[rows] = offer[(taste + dials.self_selection * selection + rng.gumbel(size=taste.shape)).argmax(axis=1)]
        item[rows[: len(offer)]] = offer[: len(rows)]  # every challenge has a participant
    truth = _calibrated(truth, user, item, dials.personal_effect, rng)
    worked, is_public = rng.random(len(user)) < truth.chance(user, item), rng.permutation(size.users) < size.public
    adoptions = {
        "user_id": users["user_id"].to_numpy()[user],
        "item_id": items["item_id"].to_numpy()[item],
        "timestamp": START + MONTH * month + rng.integers(MONTH, size=len(user)),
        "outcome": np.where(is_public[user], np.where(worked, "true", "false"), ""),
        "outcome_timestamp": START + MONTH * (month + 1) + DAY * items["days"].to_numpy()[item],
    }
    tables = {"users": users, "items": items.assign(author="author " + items["author"].astype(str))}
    tables["adoptions"] = pd.DataFrame(adoptions)
    write_files(folder, {f"{name}.csv": table.to_csv(index=False).encode() for name, table in tables.items()})
    return truth


def simulate_trial(folder: Path, size: Size, dials: Dials, seed: int) -> Truth:
    """Write a trial in the same community: each person is given one of a few challenges, by unequal chances."""
    truth, rng = simulate(folder, size, dials, seed), generator(seed, "trial")
    users, items = (pd.read_csv(folder / f"{name}.csv") for name in ("users", "items"))
    arms = items.drop_duplicates("kind").drop(columns=OFFERED_IN)
    truth = replace(truth, quality=truth.quality[arms.index], offers=truth.offers[arms.index])
    chances = np.arange(2.0, len(arms) + 2) / np.arange(2.0, len(arms) + 2).sum()
    arm = rng.choice(len(arms), len(users), p=chances)
    worked = rng.random(len(users)) < truth.chance(np.arange(len(users)), arm)
    given = users[["user_id"]].assign(item_id=arms["item_id"].to_numpy()[arm], outcome=worked, propensity=chances[arm])
    tables = {"items.csv": arms, "adoptions.csv": given}
    write_files(folder, {name: table.to_csv(index=False).encode() for name, table in tables.items()})
    return truth


def oracle_gain(truth: Truth, user: np.ndarray, slates: np.ndarray) -> float:
    """The oracle's success minus that of the best common ranking, with one row of ``slates`` for each user."""
    chance = truth.chance(user[:, None], slates)
    common = np.take_along_axis(chance, np.argsort(truth.mean_chance[slates])[:, -TOP:], axis=1)
    return float(np.sort(chance)[:, -TOP:].mean() - common.mean())


def _calibrated(truth: Truth, user: np.ndarray, item: np.ndarray, gain: float, rng: np.random.Generator) -> Truth:
    """Solve for the paper's success rate among the participations, and for the oracle's gain."""
    sample = rng.integers(len(truth.needs), size=20_000), rng.integers(len(truth.quality), size=(20_000, SLATE))

    def at(strength: float) -> Truth:
        def excess(intercept: float) -> float:
            return replace(truth, intercept=intercept, strength=strength).chance(user, item).mean() - SUCCESS_RATE

        return replace(truth, intercept=brentq(excess, -20, 20, xtol=1e-5), strength=strength)

    return at(brentq(lambda strength: oracle_gain(at(strength), *sample) - gain, 0, 4, xtol=1e-4) if gain else 0.0)


def _people(rng: np.random.Generator, motivation: np.ndarray) -> pd.DataFrame:
    count, sociability = len(motivation), rng.normal(size=len(motivation))
    return pd.DataFrame(
        {
            "user_id": [f"u{number:06d}" for number in range(count)],
            "gender": rng.choice(["F", "M"], count, p=[0.7, 0.3]),
            "age": rng.integers(18, 71, count),
            "bmi": rng.normal(30, 5, count).clip(18, 50).round(1),
            "activity": rng.integers(1, 4, count),
            "followers": rng.poisson(np.exp(1.5 + sociability)),
            "following": rng.poisson(np.exp(1.5 + sociability)),
            "posts": rng.poisson(np.exp(1.5 + 0.5 * motivation + 0.7 * sociability)),
        }
    )


def _challenges(rng: np.random.Generator, size: Size) -> pd.DataFrame:
    """The kind and the intensity stand for what a title and a summary say."""
    count = size.challenges
    table = pd.DataFrame(
        {
            "item_id": [f"c{number:04d}" for number in range(count)],
            "kind": rng.choice(KINDS, count),
            "intensity": rng.integers(1, 4, count),
            "tasks": rng.integers(1, 7, count),
            "author": rng.integers(max(count // 20, 2), size=count),
            "days": rng.choice([7, 14, 30, 60], count),
            OFFERED_IN: np.arange(count) * size.months // count,
        }
    )
    return table.assign(title=table["days"].astype(str) + "-day " + table["kind"] + " challenge")


def _participations(rng: np.random.Generator, size: Size) -> tuple[np.ndarray, np.ndarray]:
    """Each one's user and month. Nobody joins twice in a month."""
    casual = size.users - size.regulars
    spare = size.participations - casual - 6 * size.regulars
    more = np.bincount(rng.choice(4 * casual, spare - spare // 3, replace=False) // 4, minlength=casual)
    most = np.bincount(rng.integers(size.regulars, size=spare // 3), minlength=size.regulars)
    joins = rng.permutation(np.concatenate([1 + more, 6 + most]))
    user, month = np.nonzero(rng.random((size.users, size.months)).argsort(axis=1) < joins[:, None])
    return user, month
