import numpy as np
import pytest

from reprolib import Results, Study
from reprolib.errors import InputError
from reprolib.papers.health.claims import judge_runs
from reprolib.tasks.adoptions import parameters


@pytest.fixture
def judged(run_notebook, monkeypatch):
    """The claims that the notebook can test under each protocol, with next to no training."""
    monkeypatch.setitem(parameters.LIMITS, "standard", parameters.Limits(None, 1))
    monkeypatch.setattr("reprolib.papers.health.paper.PUBLISHED_EPOCHS", 1)

    def run(data):
        study, _ = run_notebook("health", data=str(data), results_dir="out", repeats=2, trials=1)
        return study.verdicts().query("verdict != 'untestable'").groupby("protocol")["claim"].agg(set).to_dict()

    return run


def test_a_bare_table_without_outcomes_runs_to_the_end(judged, write_tables):
    """No side tables, one adoption a user, and too few moments for the strict cuts."""
    items = np.random.default_rng(0).integers(6, size=120)
    lines = ["user_id,item_id,timestamp,outcome", *(f"={n},<i>{item},2024-01-31," for n, item in enumerate(items))]
    assert judged(write_tables(adoptions=lines)) == {"paper": {"H1", "H2", "H4", "H6", "H7"}}


def test_randomised_outcomes_decide_h8_alone(judged, coat_folder):
    assert judged(coat_folder) == {"strict": {"H8"}}
    saved = Results.read("out")
    figures = saved.table("intervals").query("model == 'recommended' and setting == ''").set_index("metric")["mean"]
    assert figures["efficacy-measured"] > 2 * figures["efficacy-random"]
    assert saved.manifest["evidence"] == "own"
    assert set(judge_runs({"coat": saved})["verdict"]) == {"untestable"}


def test_outcomes_that_come_too_late_for_strict_still_serve_paper(write_tables):
    lines = [f"{n},{n % 7},{n},{n % 2},9999" for n in range(300)]
    folder = write_tables(adoptions=["user_id,item_id,timestamp,outcome,outcome_timestamp", *lines])
    study = Study("health", data=str(folder))
    assert (study.protocols, study.task.with_outcomes) == (["paper", "strict"], ["paper"])
    assert "lacks: enough outcomes" in study.record.findings(study.paper.claims[2], "strict", "tuned")[0].missing


def test_too_few_users_are_refused(judged, write_tables):
    with pytest.raises(InputError, match="Too little to train on: 2 users"):
        judged(write_tables(adoptions=["user_id,item_id,timestamp,outcome", "1,a,1,true", "2,b,2,"]))


def test_the_whole_simulator_is_no_preview():
    profiles = [parameters.AdoptionParameters(data=data).profile_for("synthetic") for data in ("simulated", "demo")]
    assert profiles == ["standard", "quick"]
