"""Sedhain, Menon, Sanner and Xie (2015), "AutoRec: Autoencoders Meet Collaborative Filtering", as a declaration."""

import math
from typing import ClassVar

from model import ItemAutorec, UserAutorec

from reprolib import Arm, Claim, Comparison, Entry, Paper
from reprolib.tasks.ratings import Blend, RatingsTask, Split, Svd, random_split

MOVIELENS = "all of MovieLens 1M"
UNDER = (("paper", "tuned"),)
ITEMS = Arm("i-autorec")


class NinetyTen(RatingsTask):
    """The ratings task with one protocol: each repeat tests on another random tenth of the ratings."""

    protocol_needs: ClassVar = {"paper": ""}

    def make_split(self, protocol: str, repeat: int) -> Split:
        return random_split(self.ratings, self.split_seed(repeat), test_share=0.1)

    def features(self) -> dict[str, bool]:
        return {MOVIELENS: self.evidence == "original"}


def lower_than(rival: str, by: float) -> tuple[Comparison]:
    return (Comparison(f"rmse below {rival}", "rmse", ITEMS, Arm(rival), above=-math.inf, below=0.0, paper_value=by),)


NEAR = Comparison("rmse minus 0.831", "rmse", ITEMS, 0.831, above=-0.006, below=0.006, same_data=True)

PAPER = Paper(
    "autorec",
    "AutoRec",
    NinetyTen,
    entries=(
        Entry("i-autorec", ItemAutorec, "paper"),
        Entry("u-autorec", UserAutorec, "baseline"),
        Entry("svd", Svd, "baseline"),
        Entry("recommended", Blend, "recommended"),
    ),
    claims=(
        Claim("A1", "I-AutoRec has an RMSE of 0.831", (NEAR,), needs=frozenset({MOVIELENS}), conditions=UNDER),
        Claim("A2", "It beats U-AutoRec", lower_than("u-autorec", 0.043), conditions=UNDER),
        Claim("A3", "It beats biased matrix factorisation", lower_than("svd", 0.014), conditions=UNDER),
    ),
    value_format="{:g}",
)
