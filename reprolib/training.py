"""The one torch training loop."""

from collections.abc import Callable, Iterable, Iterator
from typing import Any, Protocol

import torch
from torch import Tensor, nn

DIVERGED_LOSS = 1e3
STEPS_BETWEEN_CHECKS = 32


class Optimiser(Protocol):
    def zero_grad(self) -> None: ...

    def step(self) -> Any: ...


def train(
    network: nn.Module,
    optimiser: Optimiser,
    losses: Callable[[], Iterable[Tensor]],
    epochs: int,
    average: bool = False,
) -> Iterator[float]:
    """Take a step for each batch of per-example losses in ``losses()``, and yield each epoch's mean loss.

    A batch's losses are summed, so that an SGD rate means what it does with one example a step. With ``average``, the
    network holds the mean of the epoch's weights whenever it is handed back. An epoch that diverges is undone, yields
    infinity and is the last.
    """
    torch.set_flush_denormal(True)  # denormals slow Adam severalfold
    weights = [parameter.detach() for parameter in network.parameters()]
    latest, shown = _copy(weights), _copy(weights)
    for _ in range(epochs):
        _assign(weights, latest)
        means, totals, examples = _copy(weights), [], 0
        network.train()
        for step, loss in enumerate(losses(), 1):
            optimiser.zero_grad()
            total = loss.sum()
            total.backward()
            optimiser.step()
            totals.append(total.detach())
            examples += len(loss)
            if step % STEPS_BETWEEN_CHECKS == 0 and not total.isfinite():
                break
            if average:
                torch._foreach_lerp_(means, weights, 1 / step)
        network.eval()
        mean_loss = torch.stack(totals).sum().item() / examples
        if not (mean_loss < DIVERGED_LOSS and all(weight.isfinite().all() for weight in weights)):
            _assign(weights, shown)
            yield float("inf")
            return
        latest = _copy(weights)
        shown = means if average else latest
        _assign(weights, shown)
        yield mean_loss


def _copy(weights: list[Tensor]) -> list[Tensor]:
    return [weight.clone() for weight in weights]


def _assign(weights: list[Tensor], values: list[Tensor]) -> None:
    for weight, value in zip(weights, values, strict=True):
        weight.copy_(value)
