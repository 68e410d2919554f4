import numpy as np
import pytest
import torch

from reprolib.nn.stacking import Stack
from reprolib.papers.health.model import Health
from reprolib.papers.health.paper import PAPER
from reprolib.tasks.adoptions.networks import Loss, Neural

MODELS = {entry.name: entry for entry in PAPER.entries}
NETWORKS = [name for name, entry in MODELS.items() if issubclass(entry.model, Neural)]
SMALL = {
    "size": 4,
    "width": 8,
    "batch_size": 256,
    "learning_rate": 0.01,
    "weight_decay": 0.1,
    "warm_up": 1,
    "averaged": True,
}
DEVICES = ["cpu", pytest.param("cuda", marks=pytest.mark.cuda)]


def repeats(model, stage, device="cpu", **changes):
    return [model(stage.fields, seed=seed, device=device, **SMALL | changes) for seed in (3, 4, 5)]


def scores(models, stage):
    return np.stack([model.score(stage.held.pairs).adoption for model in models])


@pytest.mark.parametrize("name", NETWORKS)
def test_one_step_has_each_copys_own_loss_and_gradients(stage, name):
    models = repeats(MODELS[name].model, stage, **MODELS[name].overrides)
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
    Neural.fit_together(stacked, stage.training, 2)
    separate = scores([one.fit(stage.training, 2) for one in repeats(model, stage)], stage)
    np.testing.assert_allclose(scores(stacked, stage), separate, atol=1e-3)
    assert np.abs(separate[0] - separate[1]).max() > 0.05


def test_dropout_is_on_in_training_and_off_in_scoring(stage):
    plain, dropped = repeats(Health, stage), repeats(Health, stage, dropout=0.4)
    for models in (plain, dropped):
        Neural.fit_together(models, stage.training, 1)
    assert not np.allclose(scores(plain, stage), scores(dropped, stage), atol=1e-3)
    np.testing.assert_array_equal(scores(dropped, stage), scores(dropped, stage))


def test_repeats_that_diverge_end_as_they_would_alone(stage):
    stacked = repeats(Health, stage, learning_rate=1e6)
    Neural.fit_together(stacked, stage.training, 2)
    separate = [one.fit(stage.training, 2) for one in repeats(Health, stage, learning_rate=1e6)]
    np.testing.assert_array_equal(scores(stacked, stage), scores(separate, stage))
