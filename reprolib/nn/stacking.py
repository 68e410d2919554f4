"""Several copies of a network as one, so that a GPU launches each kernel once for all of them."""

import gc
from collections.abc import Callable, Sequence

import torch
from torch import Tensor, nn
from torch.func import functional_call, stack_module_state, vmap


class Stack(nn.Module):
    """Its weights, inputs and outputs each have one more first dimension, which counts the copies."""

    def __init__(self, copies: Sequence[nn.Module]) -> None:
        super().__init__()
        self.copies = list(copies)  # a plain list, so that their own weights are not trained
        weights, _ = stack_module_state(self.copies)
        self.names, self.weights = list(weights), nn.ParameterList(weights.values())

    def forward(self, *inputs: Tensor) -> Tensor:
        def one(weights: list[Tensor], own: tuple[Tensor, ...]) -> Tensor:
            return functional_call(
                self.copies[0].train(self.training), dict(zip(self.names, weights, strict=True)), own
            )

        return vmap(one, randomness="different")(list(self.weights), inputs)

    @torch.no_grad()
    def unstack(self) -> None:
        """Give each copy its weights."""
        for number, copy in enumerate(self.copies):
            for name, stacked in zip(self.names, self.weights, strict=True):
                copy.get_parameter(name).copy_(stacked[number])
            copy.eval()


def captured(network: nn.Module, sample: Sequence[Tensor]) -> Callable[..., Tensor]:
    """On a GPU, inputs of the ``sample``'s shape replay both passes from CUDA graphs."""
    if not sample[0].is_cuda:
        return network
    eager = network.forward
    gc.collect()  # an earlier network's graphs, if freed during a capture, would spoil it
    with torch.cuda.device(sample[0].device):
        torch.cuda.make_graphed_callables(network, tuple(part.clone() for part in sample), allow_unused_input=True)
    return lambda *inputs: (network if inputs[0].shape == sample[0].shape else eager)(*inputs)
