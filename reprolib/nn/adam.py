"""AdamW for steps so small that the bookkeeping of torch's optimiser costs more than its arithmetic."""

from collections.abc import Iterable

import torch
from torch import Tensor
from torch.optim.adamw import adamw


class AdamW:
    """torch's fused kernel with its default betas. The rate rises in a line over the first ``warm_up`` steps."""

    def __init__(self, weights: Iterable[Tensor], rate: float, decay: float, warm_up: int = 0) -> None:
        self.weights, self.rate, self.decay, self.warm_up = list(weights), rate, decay, warm_up
        # For each weight: the means of its gradients and of their squares, and its count of steps.
        self.states = [(torch.zeros_like(one), torch.zeros_like(one), one.new_zeros(())) for one in self.weights]
        self.taken = 0

    def zero_grad(self) -> None:
        for weight in self.weights:
            weight.grad = None

    def step(self) -> None:
        share = 1 - (1 - 1 / self.warm_up) * max(0, 1 - self.taken / self.warm_up) if self.warm_up else 1
        self.taken += 1
        pairs = zip(self.weights, self.states, strict=True)
        used = [(weight.data, weight.grad, *state) for weight, state in pairs if weight.grad is not None]
        weights, gradients, means, squares, steps = map(list, zip(*used, strict=True))
        adamw(
            weights,
            gradients,
            means,
            squares,
            [],
            steps,
            fused=True,
            lr=self.rate * share,
            beta1=0.9,
            beta2=0.999,
            weight_decay=self.decay,
            eps=1e-8,
            amsgrad=False,
            maximize=False,
        )
