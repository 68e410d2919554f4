import math
import sys

import pytest
import torch

from reprolib.nn.training import train


def descend(rate, epochs, average):
    """Minimise w²/2 from w = 1, in two steps an epoch; each step multiplies w by 1 − rate."""
    network = torch.nn.Linear(1, 1, bias=False)
    torch.nn.init.ones_(network.weight)
    optimiser = torch.optim.SGD(network.parameters(), rate)
    epochs = train(network, optimiser, lambda: (network.weight[0] ** 2 / 2 for _ in range(2)), epochs, average)
    return [(loss, network.weight.item()) for loss in epochs]


def test_plain_steps():
    assert descend(0.5, 2, average=False) == [(0.3125, 0.25), (0.3125 / 16, 0.0625)]


def test_averaging_shows_the_mean_but_training_goes_on_from_the_last_step():
    assert [weight for _, weight in descend(0.5, 2, average=True)] == [0.375, 0.09375]


def test_a_diverging_epoch_is_undone_and_ends_training():
    assert descend(6, 5, average=False) == [(pytest.approx(6.5), 25), (math.inf, 25)]


@pytest.mark.parametrize("before", [False, True])
def test_denormals_are_flushed_only_during_the_steps(before):
    def is_flushing():
        return sys.float_info.min / 2 == 0

    def losses():
        during.append(is_flushing())
        yield network.weight[0] ** 2

    network, during = torch.nn.Linear(1, 1), []
    torch.set_flush_denormal(before)
    between = [is_flushing() for _ in train(network, torch.optim.SGD(network.parameters(), 0.1), losses, 2)]
    torch.set_flush_denormal(False)
    assert (during, between) == ([True, True], [before, before])
