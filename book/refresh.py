"""Redraw the README's picture, and copy each notebook's prose and captions into its published chapters.

Code and outputs stay as their run left them, so a reworded sentence needs no rerun.
"""

from pathlib import Path

import nbformat

from reprolib.book import scorecard
from reprolib.book.quoting import overviews
from reprolib.study import batch

BOOK = Path(__file__).parent

if __name__ == "__main__":
    for file in sorted(BOOK.glob("chapters/*/*.ipynb")):
        batch.save(batch.with_current_prose(nbformat.read(file, as_version=4), file.parent.name, file.stem), file)
    study = overviews(BOOK / "results")
    described = {"Description": scorecard.in_words(study)}  # by which a test knows that it is current
    scorecard.picture(study).savefig(BOOK / "verdicts.png", dpi=200, metadata=described)
