from pathlib import Path

import matplotlib.pyplot as plt
import nbformat
import numpy as np
import pytest

from reprolib.errors import InputError
from reprolib.health import experiment, parameters
from reprolib.health.chapter import Chapter
from reprolib.health.claims import judge_study
from reprolib.study.parameters import BUDGETS, Budget
from reprolib.study.result_files import SavedRun

NOTEBOOK = Path(__file__).parents[2] / "notebooks" / "health.ipynb"


@pytest.fixture
def run_notebook(monkeypatch):
    """Its cells in this process, with next to no training."""
    monkeypatch.setitem(BUDGETS, "standard", Budget(2, 1, 2))
    monkeypatch.setitem(parameters.LIMITS, "standard", parameters.Limits(None, 1))
    monkeypatch.setattr(experiment, "PUBLISHED_EPOCHS", 1)
    monkeypatch.setattr(plt, "show", plt.close)

    def run(data):
        namespace = {}
        for cell in (cell for cell in nbformat.read(NOTEBOOK, 4).cells if cell.cell_type == "code"):
            exec(cell.source, namespace)
            namespace.update(data=str(data), results_dir="out", jobs=1)
        claims = SavedRun(Path("out")).table("claims").query("comparison == 'all' and verdict != 'untestable'")
        return claims.groupby("protocol")["claim"].agg(set).to_dict()

    return run


def test_a_bare_table_without_outcomes_runs_to_the_end(run_notebook, write_tables):
    """No side tables, one adoption a user, and too few moments for the strict cuts."""
    items = np.random.default_rng(0).integers(6, size=120)
    lines = ["user_id,item_id,timestamp,outcome", *(f"={n},<i>{item},2024-01-31," for n, item in enumerate(items))]
    assert run_notebook(write_tables(adoptions=lines)) == {"paper": {"H1", "H2", "H4", "H6", "H7"}}


def test_randomised_outcomes_decide_h8_alone(run_notebook, coat_folder):
    assert run_notebook(coat_folder) == {"strict": {"H8"}}
    saved = SavedRun(Path("out"))
    figures = saved.table("intervals").query("model == 'recommended' and setting == ''").set_index("metric")["mean"]
    assert figures["efficacy-measured"] > 2 * figures["efficacy-random"]
    assert saved.manifest["evidence"] == "own"
    assert set(judge_study({"coat": saved})["verdict"]) == {"untestable"}


def test_outcomes_that_come_too_late_for_strict_still_serve_paper(write_tables):
    lines = [f"{n},{n % 7},{n},{n % 2},9999" for n in range(300)]
    folder = write_tables(adoptions=["user_id,item_id,timestamp,outcome,outcome_timestamp", *lines])
    chapter = Chapter(parameters.HealthParameters(data=str(folder)))
    assert (list(chapter.experiment.stages), chapter.with_outcomes) == (["paper", "strict"], ["paper"])
    assert "lacks: enough outcomes" in chapter.findings(chapter.claims[2], "strict", "tuned")[0].missing


def test_too_few_users_are_refused(run_notebook, write_tables):
    with pytest.raises(InputError, match="Too little to train on: 2 users"):
        run_notebook(write_tables(adoptions=["user_id,item_id,timestamp,outcome", "1,a,1,true", "2,b,2,"]))


def test_the_whole_simulator_is_no_preview():
    profiles = [parameters.HealthParameters(data=data).profile_for("synthetic") for data in ("simulated", "demo")]
    assert profiles == ["standard", "quick"]
