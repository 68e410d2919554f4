import pandas as pd
import pytest

from reprolib.study.tuning import tune


def suggest(trial):
    return {"x": trial.suggest_float("x", 0, 1)}


def search(key, tried, die_at=None):
    def attempt(settings):
        if len(tried) == die_at:
            raise KeyboardInterrupt
        tried.append(settings["x"])
        return ({"validation": 1 - abs(settings["x"] - 0.3) - abs(epoch - 7) / 100} for epoch in range(1, 21))

    return tune(attempt, [{"x": 0.9}], suggest, trials=12, epochs=20, seed=0, key=key)


def test_the_published_settings_come_first_and_the_best_epoch_is_kept():
    tried = []
    tuned = search("a", tried)
    assert tried[0] == 0.9 and len(tried) == 12
    assert tuned.settings["x"] == min(tried, key=lambda x: abs(x - 0.3))
    assert (tuned.best["epoch"], len(tuned.curve)) == (7, 11)
    assert tuned.trials["epochs"].min() == 3


def test_a_resumed_search_repeats_no_trial_and_equals_an_unbroken_one():
    before, after = [], []
    with pytest.raises(KeyboardInterrupt):
        search("broken", before, die_at=7)
    pd.testing.assert_frame_equal(search("broken", after).trials, search("unbroken", []).trials)
    assert (len(before), len(after)) == (7, 5)


def test_a_model_with_nothing_to_tune_runs_once():
    tuned = tune(lambda _: iter([{"validation": 0.5}]), [{}], None, trials=12, epochs=20, seed=0, key="b")
    assert len(tuned.trials) == 1
