"""The repeats of a network, trained at once."""

import math
from collections.abc import Iterator, Sequence

import numpy as np
import torch
from torch import Tensor, nn

from reprolib.health.base import Training
from reprolib.health.neural import Batch, Network, Neural
from reprolib.stacking import Stack, captured
from reprolib.training import train


class Loss(nn.Module):
    def __init__(self, network: Network) -> None:
        super().__init__()
        self.network = network

    def forward(self, *columns: Tensor) -> Tensor:
        return self.network.loss(Batch(*columns))


def fit_together(models: Sequence[Neural], data: Training, epochs: int) -> None:
    """The ``models`` differ in their seeds alone. Each ends as if fitted by itself, but for dropout's random draws."""
    for model in models:
        model.start(data)
    first, stack = models[0], Stack([Loss(model.network) for model in models])
    rows, batch, shufflers = first.rows(data), first.settings.batch, [np.random.default_rng(m.seed) for m in models]
    step = captured(stack, [torch.stack([column[:batch]] * len(models)) for column in rows])

    def losses() -> Iterator[Tensor]:
        order = torch.tensor(np.stack([rng.permutation(len(rows.codes)) for rng in shufflers]), device=first.device)
        for columns in zip(*(column[order].split(batch, dim=1) for column in rows), strict=True):
            yield step(*columns).sum(0)

    optimiser = first.optimiser(stack, len(rows.codes))
    if math.inf in list(train(stack, optimiser, losses, epochs, first.settings.averaged)):
        for model in models:  # one that diverged has stopped them all
            model.fit(data, epochs)
    else:
        stack.unstack()
