"""AdamW for steps so small that the bookkeeping of torch's optimiser costs more than its arithmetic."""

from collections.abc import Iterable

import torch
from torch import Tensor


class AdamW:
    """torch's fused kernel with its default betas. The rate rises in a line over the first ``warm_up`` steps."""

    def __init__(self, weights: Iterable[Tensor], rate: float, decay: float, warm_up: int = 0) -> None:
        self.weights, self.rate, self.decay, self.warm_up = list(weights), rate, decay, warm_up
        self.moments = [(torch.zeros_like(weight), torch.zeros_like(weight)) for weight in self.weights]
        self.taken, self.count = 0, self.weights[0].new_zeros(())

    def zero_grad(self) -> None:
        for weight in self.weights:
            weight.grad = None

    def step(self) -> None:
        share = 1 - (1 - 1 / self.warm_up) * max(0, 1 - self.taken / self.warm_up) if self.warm_up else 1
        self.taken += 1
        self.count.fill_(self.taken)
        pairs = zip(self.weights, self.moments, strict=True)
        used = [(weight.data, weight.grad, *moments) for weight, moments in pairs if weight.grad is not None]
        weights, gradients, means, squares = zip(*used, strict=True)
        torch._fused_adamw_(
            *(weights, gradients, means, squares, (), (self.count,) * len(used)),
            lr=self.rate * share,
            beta1=0.9,
            beta2=0.999,
            weight_decay=self.decay,
            eps=1e-8,
            amsgrad=False,
            maximize=False,
        )
