"""A small network that scores a candidate from its features."""

from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

from reprolib.models.state import State, with_weights
from reprolib.nn.training import train


class RankingNetwork(nn.Module):
    """Learns a correction to the first feature, so that with no training examples it keeps that order."""

    def __init__(self, features: Tensor, hidden: int) -> None:
        super().__init__()
        self.mean, self.deviation = torch.zeros(features.shape[1]), torch.ones(features.shape[1])
        if len(features):
            self.mean, self.deviation = features.mean(dim=0), features.std(dim=0, correction=0).clamp(min=0.05)
        last = nn.Linear(hidden, 1)
        nn.init.zeros_(last.weight)
        self.layers = nn.Sequential(
            nn.Linear(features.shape[1], hidden), nn.ReLU(), nn.Linear(hidden, hidden), nn.ReLU(), last
        )

    def forward(self, features: Tensor) -> Tensor:
        standard = (features - self.mean) / self.deviation
        return standard[..., 0] + self.layers(standard)[..., 0]

    def state(self) -> State:
        return {"mean": self.mean, "deviation": self.deviation, "weights": self.state_dict()}

    @classmethod
    def from_state(cls, state: State) -> "RankingNetwork":
        hidden, width = state["weights"]["layers.0.weight"].shape
        network = with_weights(cls(torch.zeros(0, width), hidden), state["weights"])
        network.mean, network.deviation = torch.as_tensor(state["mean"]), torch.as_tensor(state["deviation"])
        return network


def features_at(features: Sequence[np.ndarray], row: np.ndarray, candidate: np.ndarray) -> Tensor:
    """The chosen cells of arrays that broadcast to the first one's shape, with the features on the last axis."""
    picked = [np.broadcast_to(values, features[0].shape)[row, candidate] for values in features]
    return torch.as_tensor(np.stack(picked, axis=-1, dtype=np.float32))


def softmax_loss(scores: Tensor, wanted: Tensor) -> Tensor:
    """Each query's cross-entropy. A query with many wanted candidates counts by the root of their number."""
    return -(functional.log_softmax(scores, dim=1) * wanted).sum(dim=1) / wanted.sum(dim=1).sqrt()


def trained_reranker(
    examples: Sequence[Tensor], loss: Callable[..., Tensor], batch_size: int, settings: Any, seed: int
) -> RankingNetwork:
    """``examples`` are the features, of shape (queries, candidates, features), and then their labels.

    ``loss`` takes a batch's scores and labels, and gives a loss for each query.
    """
    features, *labels = examples
    torch.manual_seed(seed)
    network = RankingNetwork(features.flatten(end_dim=1), settings.hidden)

    def losses() -> Iterator[Tensor]:
        for batch in torch.randperm(len(features)).split(batch_size):
            yield loss(network(features[batch]), *(part[batch] for part in labels))

    optimiser = torch.optim.AdamW(network.parameters(), settings.learning_rate, weight_decay=settings.weight_decay)
    list(train(network, optimiser, losses, settings.passes if len(features) else 0, average=True))
    return network
