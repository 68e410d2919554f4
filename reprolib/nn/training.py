"""The one torch training loop."""

import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import Any, Protocol

import torch
from torch import Tensor, nn
from torch.optim.swa_utils import get_swa_multi_avg_fn

DIVERGED_LOSS = 1e3
STEPS_BETWEEN_CHECKS = 32
LONGEST_GRADIENT = 1.0  # of a loss that is a mean over standardised targets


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
    weights = [parameter.detach() for parameter in network.parameters()]
    latest, shown, update_means = _copy(weights), _copy(weights), get_swa_multi_avg_fn()
    for _ in range(epochs):
        _assign(weights, latest)
        means, totals, examples = _copy(weights), [], 0
        network.train()
        with _flushing_denormals():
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
                    update_means(means, weights, step - 1)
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


def train_clipped(
    network: nn.Module, optimiser: torch.optim.Optimizer, losses: Callable[[], Iterable[Tensor]], epochs: int
) -> Iterator[float]:
    """Clip gradients, and cut the rates after two epochs with no fall in the training loss.

    Without both, training can improve for dozens of iterations and then blow up, sooner for one seed than another.
    """

    def clip(*_: object) -> None:
        nn.utils.clip_grad_norm_(network.parameters(), LONGEST_GRADIENT)

    optimiser.register_step_pre_hook(clip)
    rates = torch.optim.lr_scheduler.ReduceLROnPlateau(optimiser, factor=0.7, patience=1, threshold=0)
    for loss in train(network, optimiser, losses, epochs, average=True):
        rates.step(loss)
        yield loss


@contextmanager
def _flushing_denormals() -> Iterator[None]:
    """Denormals slow Adam severalfold. The switch holds for all of the thread's arithmetic, so it is put back."""
    was_on = sys.float_info.min / 2 == 0
    torch.set_flush_denormal(True)
    try:
        yield
    finally:
        torch.set_flush_denormal(was_on)


def _copy(weights: list[Tensor]) -> list[Tensor]:
    return [weight.clone() for weight in weights]


def _assign(weights: list[Tensor], values: list[Tensor]) -> None:
    for weight, value in zip(weights, values, strict=True):
        weight.copy_(value)
