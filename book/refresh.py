"""Redraw the README's picture from the published verdicts."""

from pathlib import Path

from _ext import scorecard
from _ext.quoting import overviews

BOOK = Path(__file__).parent

if __name__ == "__main__":
    study = overviews(BOOK / "results")
    described = {"Description": scorecard.in_words(study)}  # by which a test knows that it is current
    scorecard.picture(study).savefig(BOOK / "verdicts.png", dpi=200, metadata=described)
