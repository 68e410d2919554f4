"""What keeps a run's cost down, and what it says of that cost."""

import pytest

from reprolib import InputError, Study
from reprolib.study.forecast import forecast
from reprolib.tasks.ratings.parameters import LIMITS

SMALL = {"data": "demo", "max_ratings": 2_000, "trials": 1, "repeats": 2, "jobs": 1, "protocols": "paper"}


@pytest.mark.parametrize(("extras", "ablations"), [("none", set()), ("D3", {"dae-no-noise"})])
def test_extras_run_only_for_the_named_claims(extras, ablations, monkeypatch):
    monkeypatch.setitem(LIMITS, "quick", LIMITS["quick"]._replace(iterations=1))
    study = Study("dae", **SMALL, extras=extras)
    study.lineup.entries = [entry for entry in study.lineup.entries if entry.name.startswith(("dae", "bias"))]
    rows = study.run().table("intervals")
    assert {*rows["model"]} == {"dae", "bias", *ablations} and {*rows["recipe"]} == {"tuned"}
    assert not rows["setting"].str.match("noise|unrated").any()
    verdicts = study.verdicts().query("claim == 'D3' and protocol == 'paper'").set_index("recipe")
    assert (verdicts.loc["tuned", "verdict"] == "untestable") == (extras == "none")
    assert verdicts.loc["as-published", "note"].startswith("This run leaves it out.")


def test_extras_names_claims():
    with pytest.raises(InputError, match="'H1', which is no claim"):
        Study("dae", data="demo", extras="D3,H1")


def test_quick_keeps_the_most_rated_items_and_says_so(monkeypatch):
    monkeypatch.setitem(LIMITS, "quick", LIMITS["quick"]._replace(items=50))
    study = Study("dae", data="demo")
    counts = study.task.dataset.content.ratings["item"].value_counts()
    assert len(study.rows()) == counts[:50].sum() and "50 of the" in study.task.cap_in_words


def test_only_a_long_run_has_a_forecast(capfd):
    assert not forecast(Study("dae", data="demo", profile="standard", repeats=1))
    short, long = (forecast(Study("dae", data="demo", profile="full", trials=trials)) for trials in (996, 9_996))
    first, second = (float(text.split("roughly ")[1].split()[0].replace(",", "")) for text in (short, long))
    assert second == pytest.approx(10 * first) and "-p profile quick" in long
