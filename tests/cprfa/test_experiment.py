from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from reprolib.cprfa.experiment import Experiment
from reprolib.cprfa.jobs import follow_training
from reprolib.cprfa.model import Cprfa
from reprolib.cprfa.neural import NeuralScorer
from reprolib.cprfa.protocol import Splits, split
from reprolib.study.results import Run


@pytest.mark.parametrize("protocol", ["paper", "strict"])
@pytest.mark.parametrize("model", ["lmt", "category-pair", "recommended"])
def test_other_test_links_change_no_choice(catalogue, products, protocol, model):
    test = split(catalogue, protocol, 0, 0).test
    # Half of the test links become non-links.
    altered = replace(catalogue, links=np.unique(np.vstack([test.training.links, test.held_out[::2]]), axis=0))
    first, second = (Experiment(Splits(data, 0), products, "quick", "cpu") for data in (catalogue, altered))
    if protocol == "strict" and model == "lmt":
        # The first trial comes from the paper protocol's own split, which is not under test here.
        published = Run("paper", "as-published", model)
        second.results.tuning[published] = first.tuned(published)
    run = Run(protocol, "tuned", model)
    assert first.chosen(run) == second.chosen(run)
    pd.testing.assert_frame_equal(first.tuned(run).trials, second.tuned(run).trials)


def test_a_run_that_diverges_does_not_pass_for_converged(catalogue, products):
    class Diverging(Cprfa):
        def train(self, data, epochs):
            yield from super().train(data, 10)
            yield np.inf

    model = Diverging(products, {"optimiser": "adam", "rate": 0.01, "rescaled": True}, 0)
    units = follow_training(model, split(catalogue, "paper", 0, 0).validation, epochs=20, every=10)
    accuracy = units.groupby("epoch")["value"].mean()
    assert accuracy[10] > 0.7 and accuracy[20] == 0.5


def test_a_second_run_trains_nothing_and_another_seed_does(catalogue, products, monkeypatch):
    def metrics(seed):
        experiment = Experiment(Splits(catalogue, seed), products, "quick", "cpu")
        experiment.test([Run("cold", "tuned", "lmt")])
        return experiment.results.metrics()

    first = metrics(0)
    monkeypatch.setattr(NeuralScorer, "train", lambda *_: 1 / 0)
    pd.testing.assert_frame_equal(metrics(0), first)
    with pytest.raises(ZeroDivisionError):
        metrics(1)
