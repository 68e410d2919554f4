"""A small network that scores a candidate from its features."""

import torch
from torch import Tensor, nn

from reprolib.models.state import State, with_weights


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
