import numpy as np
import pandas as pd
import pytest
import torch

from reprolib.health import measures
from reprolib.health.experiment import Experiment
from reprolib.health.jobs import Choice
from reprolib.health.lineup import MODELS
from reprolib.health.model import Health
from reprolib.health.neural import Neural
from reprolib.health.together import Loss, fit_together
from reprolib.stacking import Stack
from reprolib.study.parallel import SERIAL
from reprolib.study.parameters import Budget
from reprolib.study.results import Run

NETWORKS = [name for name, entry in MODELS.items() if issubclass(entry.model, Neural)]
SMALL = {"size": 4, "width": 8, "batch": 256, "rate": 0.01, "decay": 0.1, "warm_up": 1, "averaged": True}
DEVICES = ["cpu", pytest.param("cuda", marks=pytest.mark.cuda)]


def repeats(model, stage, device="cpu", **changes):
    return [model(stage.fields, SMALL | changes, seed, device) for seed in (3, 4, 5)]


def scores(models, stage):
    return np.stack([model.score(stage.held.pairs).adoption for model in models])


@pytest.mark.parametrize("name", NETWORKS)
def test_one_step_has_each_copys_own_loss_and_gradients(stage, name):
    models = repeats(MODELS[name].model, stage)
    for model in models:
        model.start(stage.training)
    copies = [Loss(model.network) for model in models]
    stack, batches = Stack(copies), [column[:96].unflatten(0, (3, 32)) for column in models[0].rows(stage.training)]
    together = stack(*batches)
    together.sum().backward()
    for number, copy in enumerate(copies):
        alone = copy(*(column[number] for column in batches))
        alone.sum().backward()
        torch.testing.assert_close(together[number], alone)
        for weight, stacked in zip(copy.parameters(), stack.weights, strict=True):
            torch.testing.assert_close(None if stacked.grad is None else stacked.grad[number], weight.grad)


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize("name", ["health", "deepfm", "din"])
def test_stacked_repeats_equal_separate_ones_on_the_cpu(stage, name, device):
    stacked, model = repeats(MODELS[name].model, stage, device), MODELS[name].model
    fit_together(stacked, stage.training, 2)
    separate = scores([one.fit(stage.training, 2) for one in repeats(model, stage)], stage)
    np.testing.assert_allclose(scores(stacked, stage), separate, atol=1e-3)
    assert np.abs(separate[0] - separate[1]).max() > 0.05


def test_dropout_is_on_in_training_and_off_in_scoring(stage):
    plain, dropped = repeats(Health, stage), repeats(Health, stage, dropout=0.4)
    for models in (plain, dropped):
        fit_together(models, stage.training, 1)
    assert not np.allclose(scores(plain, stage), scores(dropped, stage), atol=1e-3)
    np.testing.assert_array_equal(scores(dropped, stage), scores(dropped, stage))


def test_repeats_that_diverge_end_as_they_would_alone(stage):
    stacked = repeats(Health, stage, rate=1e6)
    fit_together(stacked, stage.training, 2)
    separate = [one.fit(stage.training, 2) for one in repeats(Health, stage, rate=1e6)]
    np.testing.assert_array_equal(scores(stacked, stage), scores(separate, stage))


def test_an_experiment_that_stacks_its_repeats_has_the_same_results(stage, monkeypatch):
    def metrics():
        experiment = Experiment({"paper": {"test": stage}}, [], Budget(2, 1, 2), 1, False, 0, "cpu", SERIAL)
        experiment._test([Run("paper", "as-published", "health")], measures.measure_auc)
        return experiment.results.metrics()

    monkeypatch.setattr(Experiment, "chosen", lambda *_: Choice(SMALL, 1))
    separate = metrics()
    monkeypatch.setattr(Experiment, "stacks_repeats", True)
    monkeypatch.setattr(Neural, "train", lambda *_: 1 / 0)
    pd.testing.assert_frame_equal(metrics(), separate, atol=1e-4)
