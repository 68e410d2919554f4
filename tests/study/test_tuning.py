import optuna
import pandas as pd
import pytest

from reprolib.study.tuning import Search, tune


def suggest(trial):
    return {"x": trial.suggest_float("x", 0, 1)}


def search(key, tried, die_at=None):
    def attempt(settings):
        if len(tried) == die_at:
            raise KeyboardInterrupt
        tried.append(settings["x"])
        return ({"validation": 1 - abs(settings["x"] - 0.3) - abs(epoch - 7) / 100} for epoch in range(1, 21))

    return tune(attempt, Search([{"x": 0.9}], suggest, trials=12, seed=0), epochs=20, key=key)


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
    tuned = tune(lambda _: iter([{"validation": 0.5}]), Search([{}], None, trials=12, seed=0), epochs=20, key="b")
    assert len(tuned.trials) == 1


def test_a_pinned_setting_is_in_every_trial_and_steers_those_that_depend_on_it():
    def both(trial):
        wide = trial.suggest_categorical("kind", ["narrow", "wide"]) == "wide"
        return {"kind": "wide" if wide else "narrow"} | (suggest(trial) if wide else {})

    def tried(**pinned):
        search = Search([{}], both, trials=6, seed=0, pinned=pinned)
        return tune(lambda _: iter([{"validation": 0.5}]), search, epochs=1, key="c").trials["settings"].tolist()

    first, *others = tried(kind="wide")
    assert first == {"kind": "wide"} and len({one["x"] for one in others}) == 5
    assert tried(kind="narrow") == [{"kind": "narrow"}]  # nothing is left to search


def test_a_fallback_is_tried_only_if_the_fixed_settings_fail():
    def tried(*values):
        search = Search([{"x": x} for x in values], None, 0, 0, fallback=[{"x": 0.7}])
        return (
            tune(lambda settings: iter([{"validation": settings["x"]}]), search, 1, "d").trials["validation"].tolist()
        )

    assert (tried(0.1, 0.2), tried(0, 0.2)) == ([0.1, 0.2], [0, 0.2, 0.7])


def test_the_sampler_is_told_of_the_first_trial_as_far_as_it_lies_in_the_ranges(monkeypatch):
    def wider(trial):
        return suggest(trial) | {"y": trial.suggest_int("y", 1, 5), "z": trial.suggest_categorical("z", ["a", "b"])}

    study = optuna.create_study(direction="maximize")
    monkeypatch.setattr("reprolib.study.tuning._new_study", lambda *_: study)
    search = Search([{"x": 0.9}], wider, 1, 0, defaults={"x": 0.1, "y": 9, "z": "b"})
    tune(lambda _: iter([{"validation": 0.5}]), search, 1, "e")
    assert [(trial.params, trial.value) for trial in study.trials] == [({"x": 0.9, "z": "b"}, 0.5)]


def test_a_small_search_takes_the_lower_half_of_each_range_of_whole_numbers():
    def sizes(trial):
        whole = {"a": trial.suggest_int("a", 1, 9, log=True), "b": trial.suggest_int("b", 8, 40, step=8)}
        return whole | suggest(trial)

    tuned = tune(lambda _: iter([{"validation": 0.5}]), Search([], sizes, 20, 0, is_small=True), 1, "f")
    tried = pd.DataFrame(tuned.trials["settings"].tolist())
    assert ({*tried["a"]}, {*tried["b"]}) == ({1, 2, 3}, {8, 16, 24}) and tried["x"].max() > 0.5
