import numpy as np
import pytest

from reprolib import Results, Study, load
from reprolib.errors import InputError
from reprolib.papers.health import experiments
from reprolib.papers.health.claims import TRIALS
from reprolib.study.findings import findings
from reprolib.tasks.adoptions import parameters


@pytest.fixture
def judged(run_notebook, monkeypatch):
    """The claims that the notebook can test under each protocol, with next to no training."""
    monkeypatch.setitem(parameters.LIMITS, "standard", parameters.Limits(None, 1))
    monkeypatch.setattr("reprolib.papers.health.paper.PUBLISHED_EPOCHS", dict.fromkeys(["quick", "standard"], 1))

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


def test_a_users_own_trial_is_measured_and_served_by_success(judged, write_tables):
    rng = np.random.default_rng(0)
    arms = rng.choice(["control", "reminder"], 600, p=[0.7, 0.3])
    worked = rng.random(600) < np.where(arms == "control", 0.2, 0.8)
    lines = [f"{n},{arm},{worked[n]},{0.7 if arm == 'control' else 0.3}" for n, arm in enumerate(arms)]
    assert judged(write_tables(adoptions=["user_id,item_id,outcome,propensity", *lines])) == {"strict": {"H8"}}
    figures = Results.read("out").select(model="recommended").set_index("metric")["mean"]
    assert figures[["efficacy-measured", "efficacy-random"]].tolist() == pytest.approx([0.8, 0.5], abs=0.08)
    lists = load("out", "recommended").recommend(all=True, k=1)
    assert set(lists["item_id"]) == {"reminder"} and lists["score"].mean() == pytest.approx(0.8, abs=0.08)


def test_adoptions_with_no_times_run_and_list_only_lifestyle_items(write_tables):
    rng = np.random.default_rng(0)
    taken = [(user, item) for user in range(150) for item in 2 * rng.permutation(10)[:5] + user % 2]
    lines = [f"{user},i{item},{rng.random() < (0.9 if user % 3 else 0.1)}" for user, item in taken]
    items = ["item_id,type", *(f"i{item},{'Lifestyle' if item < 4 else 'Other'}" for item in range(20))]
    folder = write_tables(adoptions=["user_id,item_id,outcome", *lines], items=items)
    study = Study("health", data=folder, profile="quick", models="recommended", trials=1, repeats=2, jobs=1)
    figures = study.run("strict").select(model="recommended").set_index("metric")["mean"]
    assert figures["auc"] > 0.7 and figures["efficacy-auc"] > 0.7
    assert set(experiments.shown_items(study)["item"]) == {"i0", "i1", "i2", "i3"}
    served = study.fit("recommended")
    happy, unhappy = (served.recommend(history=dict.fromkeys(("i0", "i2", "i4"), word), k=3) for word in ("yes", "no"))
    assert all(int(item[1:]) % 2 == 0 for item in happy["item_id"]) and happy["score"][0] > 2 * unhappy["score"][0]


@pytest.mark.parametrize(
    ("name", "protocols"),
    [("nootroflix", ["paper", "strict"]), *((name, ["strict"]) for name in TRIALS)],
)
def test_the_real_health_sets_are_recognised(name, protocols, real_data):
    study = Study("health", data=real_data / f"{name}.zip", profile="quick")
    assert (study.task.dataset.name, study.task.evidence, study.protocols) == (name, "stand-in", protocols)


def test_outcomes_that_come_too_late_for_strict_still_serve_paper(write_tables):
    lines = [f"{n},{n % 7},{n},{n % 2},9999" for n in range(300)]
    folder = write_tables(adoptions=["user_id,item_id,timestamp,outcome,outcome_timestamp", *lines])
    study = Study("health", data=str(folder))
    assert (study.protocols, study.task.with_outcomes) == (["paper", "strict"], ["paper"])
    assert "lacks: enough outcomes" in findings(study.paper.claims[2], study.results, ("strict", "tuned"))[0].missing


@pytest.mark.parametrize(("n_people", "n_successes", "message"), [(60, 30, "Too little"), (400, 4, "has too few")])
def test_a_trial_that_some_fold_could_not_run_is_refused_at_once(n_people, n_successes, message, write_tables):
    lines = [f"{n},{'ab'[n % 2]},{n < n_successes},0.5" for n in range(n_people)]
    with pytest.raises(InputError, match=message):
        Study("health", data=write_tables(adoptions=["user_id,item_id,outcome,propensity", *lines]))


def test_too_few_users_are_refused(judged, write_tables):
    with pytest.raises(InputError, match="Too little to train on: 2 users"):
        judged(write_tables(adoptions=["user_id,item_id,timestamp,outcome", "1,a,1,true", "2,b,2,"]))


def test_the_whole_simulator_is_no_preview():
    profiles = [parameters.AdoptionParameters(data=data).profile_for("synthetic") for data in ("simulated", "demo")]
    assert profiles == ["standard", "quick"]
