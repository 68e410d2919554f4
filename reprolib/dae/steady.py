"""Training that stays stable at the high rates which 50 short iterations call for."""

from collections.abc import Callable, Iterable, Iterator

import torch
from torch import Tensor, nn

from reprolib.training import train

LONGEST_GRADIENT = 1.0  # of a loss that is the mean over standardised ratings


def train_steadily(
    network: nn.Module, optimiser: torch.optim.Optimizer, losses: Callable[[], Iterable[Tensor]], epochs: int
) -> Iterator[float]:
    """Clip gradients, and cut the rates after two epochs with no fall in the training loss.

    Without both, fine-tuning can improve for dozens of iterations and then blow up, sooner for one seed than another.
    """

    def clip(*_: object) -> None:
        nn.utils.clip_grad_norm_(network.parameters(), LONGEST_GRADIENT)

    optimiser.register_step_pre_hook(clip)
    rates = torch.optim.lr_scheduler.ReduceLROnPlateau(optimiser, factor=0.7, patience=1, threshold=0)
    for loss in train(network, optimiser, losses, epochs, average=True):
        rates.step(loss)
        yield loss
