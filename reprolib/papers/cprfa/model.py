"""CPRFA, in the paper's symbols. B is the number of pairs, i the query and j the candidate."""

from typing import Any, Literal

import numpy as np
import optuna
import torch
from torch import Tensor, nn

from reprolib.papers.cprfa.training import Codes, Inputs, NeuralScorer, PairNetwork, TrainingSettings, suggest_training


class CprfaSettings(TrainingSettings):
    init_std: float = 0.1
    attention: bool = True
    layers: int = 1  # K
    size: int = 64  # d
    attention_units: int = 4  # n
    rank: int = 32  # the columns of E_M and E_T
    fusion_units: int = 256  # f_e
    squared: bool = False  # whether d_m and d_t are squared, coordinate by coordinate
    activation: Literal["relu", "tanh"] = "relu"
    rescaled: bool = False  # α times d, so that the weights average 1 and not 1/d


class Attention(nn.Module):
    """§2.4: o_k = wᵀ ReLU(W (f_k ⊙ l_i ⊙ l_j) + b) + c and α = softmax(o), with f_k the k-th one-hot vector."""

    def __init__(self, d: int, n: int) -> None:
        super().__init__()
        self.W_b = nn.Linear(d, n)
        self.w_c = nn.Linear(n, 1)
        # With inputs in (0, 1), a negative bias would leave a unit dead from the start.
        nn.init.constant_(self.W_b.bias, 0.1)

    def forward(self, l_i: Tensor, l_j: Tensor) -> Tensor:
        # f_k keeps one coordinate, so W (f_k ⊙ x) is column k of W times x_k.
        W, b = self.W_b.weight[:, None, :], self.W_b.bias[:, None, None]
        hidden = torch.addcmul(b, W, l_i * l_j).relu_()  # (n, B, d)
        o = (self.w_c.weight @ hidden.flatten(1)).view_as(l_i) + self.w_c.bias  # (B, d)
        return o.softmax(dim=1)


class Modality(nn.Module):
    """One modality, images or text, from frozen features to its distance vector."""

    def __init__(self, features: int, s: CprfaSettings) -> None:
        super().__init__()
        # §2.3.2: the two sides share no weights, so the relation is asymmetric.
        self.query_mlp = sigmoid_mlp(features, s.size, s.layers)
        self.candidate_mlp = sigmoid_mlp(features, s.size, s.layers)
        self.attention = Attention(s.size, s.attention_units) if s.attention else None
        self.E = nn.Linear(s.size, s.rank, bias=False)
        self.scale, self.squared = s.size if s.rescaled else 1, s.squared

    def forward(self, l_i: Tensor, l_j: Tensor) -> Tensor:
        """§2.5: d = (α ⊙ (l_i − l_j)) E."""
        difference = l_i - l_j  # (B, d)
        if self.attention is not None:
            difference = self.attention(l_i, l_j) * difference * self.scale
        d = self.E(difference)  # (B, rank)
        return d.square() if self.squared else d


class CprfaNetwork(PairNetwork):
    shares_encoder = False

    def __init__(self, sizes: dict[str, int], n_theta: int, s: CprfaSettings) -> None:
        super().__init__()
        self.modalities: Any = nn.ModuleDict({name: Modality(size, s) for name, size in sizes.items()})
        self.W_b = nn.Linear(len(sizes) * s.rank + n_theta, s.fusion_units)
        self.activation = nn.ReLU(inplace=True) if s.activation == "relu" else nn.Tanh()
        self.W_2 = nn.Linear(s.fusion_units, 1, bias=False)

    def encode_query(self, x: Inputs) -> Codes:
        return [modality.query_mlp(x[name]) for name, modality in self.modalities.items()]

    def encode_candidate(self, x: Inputs) -> Codes:
        return [modality.candidate_mlp(x[name]) for name, modality in self.modalities.items()]

    def distance(self, i: Codes, j: Codes, theta: Tensor) -> Tensor:
        """§2.6: y = [d_m, d_t, θ_j] and s = activation(y W + b) W_2."""
        d = [modality(l_i, l_j) for modality, l_i, l_j in zip(self.modalities.values(), i, j, strict=True)]
        y = torch.cat([*d, theta], dim=1)
        return self.W_2(self.activation(self.W_b(y))).squeeze(1)  # (B,)


def sigmoid_mlp(features: int, d: int, layers: int) -> nn.Sequential:
    widths = [features] + [d] * (layers - 1)
    return nn.Sequential(*(part for width in widths for part in (nn.Linear(width, d), nn.Sigmoid())))


class Cprfa(NeuralScorer):
    Config = CprfaSettings

    @staticmethod
    def suggest(trial: optuna.Trial) -> dict[str, Any]:
        return suggest_training(trial, 1e-3, 1.5e-2) | {
            "rescaled": True,
            "size": trial.suggest_int("size", 48, 320, log=True),
            "squared": trial.suggest_categorical("squared", [False, True]),
        }

    def build(self, sizes: dict[str, int], n_theta: int) -> PairNetwork:
        return CprfaNetwork(sizes, n_theta, self.settings)

    @torch.no_grad()
    def attention(self, query: np.ndarray, candidate: np.ndarray) -> dict[str, np.ndarray]:
        """α for each pair, by modality."""
        network: Any = self.network
        sides = zip(network.modalities.items(), *self.codes(), strict=True)
        return {name: part.attention(l_i[query], l_j[candidate]).cpu().numpy() for (name, part), l_i, l_j in sides}
