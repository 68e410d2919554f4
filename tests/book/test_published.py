"""The published files agree with each other, and with what the pages say."""

import copy
import re
import subprocess

import pytest
from PIL import Image

from _ext import scorecard
from _ext.quoting import Quotes, StaleError
from reprolib.cli.verify import verify_study
from reprolib.papers.cprfa.claims import AMAZON
from reprolib.registry import CHAPTERS, parameters_of
from reprolib.study.judge import VERDICTS
from reprolib.study.plan import Plan

VERDICT = "|".join(verdict for verdict in VERDICTS if verdict != "mixed")  # which is also an ordinary word


def test_the_verdicts_follow_from_the_runs(book):
    outcomes = verify_study(Plan.read(book / "study.yml").runs, book / "study.yml", record=False, tolerance=None)
    assert [outcome.in_words() for outcome in outcomes if outcome.faults] == []


def test_a_chapters_verdict_on_one_deciding_run_is_that_runs_own(study):
    for overview in study:
        across = overview.claims.query("comparison != 'all'").set_index(["dataset", "claim", "protocol", "recipe"])
        own = overview.stacked("claims").query("comparison == 'all'").set_index(across.index.names)
        assert across["verdict"].to_dict() == own["verdict"][across.index].to_dict()
        overall = overview.claims.query("comparison == 'all'").set_index(across.index.names)
        alone = overall.index.intersection(across.index)
        assert overall["verdict"][alone].to_dict() == across["verdict"][alone].to_dict()


def test_all_claims_but_three_are_judged_on_real_data(study):
    rows = scorecard.verdicts(study)
    judged = rows[rows["verdict"] != "untestable"]
    assert rows["claim"].nunique() == 27 and set(rows["claim"]) - set(judged["claim"]) <= {"C6", "C7", "W1"}
    assert set(judged["evidence"]) <= {"original", "subset", "stand-in"}
    assert set(judged["profile"]) <= {"standard", "full"}
    assert (rows.loc[rows["verdict"] == "untestable", "note"] != "").all()


def test_every_listed_run_is_published_and_verified(study, book):
    runs = {(overview.name, name): run for overview in study for name, run in overview.runs.items()}
    assert {(entry.chapter, entry.name) for entry in Plan.read(book / "study.yml").runs} == runs.keys()
    assert [
        key for key, run in runs.items() if not run.source.verification() or run.source.verification()["faults"]
    ] == []


def test_the_official_study_has_what_the_untestable_claims_need(book):
    entries = Plan.read(book / "official/study.yml").runs
    given = [parameters_of(entry.chapter).checked(entry.parameters) for entry in entries]
    assert {one.category for one in given if one.data == "amazon"} == set(AMAZON) and given[-1].data == "lastfm"


@pytest.mark.parametrize("chapter", CHAPTERS)
def test_a_discussion_states_each_verdict_and_no_other_than_the_results_have(chapter, study, book):
    page, overview = (book / f"{chapter}.md").read_text(encoding="utf-8"), study[CHAPTERS.index(chapter)]
    stated = set()
    for method, arguments in re.findall(r"{eval}`q\.(says|gap)\((.*?)\)`", page):
        words = re.findall(r'"(.*?)"', arguments)
        getattr(Quotes(overview), method)(*words)
        stated |= set(words[1].split())
    assert {claim.id for claim in overview.declared} <= stated
    assert not re.findall(VERDICT, re.sub(r"{eval}`.*?`", "", page)), "State a verdict through q.says."


def test_a_verdict_that_has_changed_is_refused(study):
    overview = copy.copy(study[-1])
    overview.claims = overview.claims.assign(verdict="inconclusive")
    assert repr(Quotes(overview).says("inconclusive", "W4 W5")) == "inconclusive"
    with pytest.raises(StaleError, match="W5 under paper is inconclusive"):
        Quotes(overview).says("contradicted", "W5")
    with pytest.raises(StaleError, match="takes it to be untestable"):
        Quotes(overview).gap("untestable", "mrr@20 over bpr", "paper")
    with pytest.raises(StaleError, match="0 rows"):
        Quotes(overview).mean("nobody", "mrr@20", "paper")


def test_the_readme_is_fresh(study, book):
    """`make pages` refreshes the picture."""
    assert Image.open(book / "verdicts.png").info["Description"] == scorecard.in_words(study)
    counts = scorecard.tally(study).loc["strict"]
    sentence = "{reproduced} are reproduced, {contradicted} contradicted and {inconclusive} inconclusive"
    assert sentence.format(**counts) in (book.parent / "README.md").read_text(encoding="utf-8")


def test_the_repository_is_small_and_holds_no_data(book):
    if not (book.parent / ".git").exists():
        pytest.skip("this is not a clone")
    names = subprocess.check_output(["git", "ls-files"], cwd=book.parent, text=True).splitlines()
    assert sum((book.parent / name).stat().st_size for name in names) < 30e6
    names = [name for name in names if not re.fullmatch(r"book/results/\w+/[\w-]+/(blocks|work)\.parquet", name)]
    assert not [name for name in names if re.search(r"\.(zip|gz|parquet|dat|data|tsv|ascii|jpg|b|sqlite)$", name)]
    assert all(name.startswith("tests/serving/released/") for name in names if name.endswith(".safetensors"))
