"""The paper's five baselines. Each gets all of CPRFA's modalities and θ unless its settings say otherwise."""

from abc import abstractmethod
from dataclasses import replace
from typing import Any

import numpy as np
import optuna
import torch
from torch import Tensor, nn
from torch.nn import functional

from reprolib.models.state import State
from reprolib.papers.cprfa.training import Codes, Inputs, NeuralScorer, PairNetwork, TrainingSettings, suggest_training
from reprolib.tasks.links.graph import Graph
from reprolib.tasks.links.products import Products

WIDE_FEATURES = 1024
# The random weights of a distance are noise that Adam never quite removes, and wide features have much of it.
SMALL_START = {"init_std": 0.001}


def joined(x: Inputs) -> Tensor:
    return torch.cat(list(x.values()), dim=1) if len(x) > 1 else next(iter(x.values()))


class DistanceWithQuality(PairNetwork):
    """For methods that were published without ratings: θ_j enters as a learned linear term."""

    def __init__(self, n_theta: int) -> None:
        super().__init__()
        self.beta = nn.Parameter(torch.zeros(n_theta))

    @abstractmethod
    def content_distance(self, i: Codes, j: Codes) -> Tensor: ...

    def distance(self, i: Codes, j: Codes, theta: Tensor) -> Tensor:
        return self.content_distance(i, j) - (theta - 0.5) @ self.beta


class WnnNetwork(DistanceWithQuality):
    """s = ‖w ⊙ (x_i − x_j)‖²."""

    def __init__(self, features: int, n_theta: int) -> None:
        super().__init__(n_theta)
        self.w = nn.Linear(features, 1, bias=False)

    def encode_query(self, x: Inputs) -> Codes:
        return [joined(x)]

    def content_distance(self, i: Codes, j: Codes) -> Tensor:
        return (i[0] - j[0]).square_() @ self.w.weight[0].square()


class Wnn(NeuralScorer):
    Config = TrainingSettings

    @staticmethod
    def suggest(trial: optuna.Trial) -> dict[str, Any]:
        return suggest_training(trial, 1e-3, 5e-2)

    def build(self, sizes: dict[str, int], n_theta: int) -> PairNetwork:
        return WnnNetwork(sum(sizes.values()), n_theta)


class LmtNetwork(DistanceWithQuality):
    """McAuley et al. 2015: s = ‖(x_i − x_j) Y‖², with Y of low rank."""

    def __init__(self, features: int, n_theta: int, rank: int) -> None:
        super().__init__(n_theta)
        self.Y = nn.Linear(features, rank, bias=False)

    def encode_query(self, x: Inputs) -> Codes:
        return [self.Y(joined(x))]

    def content_distance(self, i: Codes, j: Codes) -> Tensor:
        return (i[0] - j[0]).square().sum(dim=1)


class Lmt(NeuralScorer):
    class Config(TrainingSettings):
        rank: int = 100

    @staticmethod
    def suggest(trial: optuna.Trial) -> dict[str, Any]:
        rank = trial.suggest_int("rank", 16, 256, log=True)
        return suggest_training(trial, 3e-5, 1.5e-3) | SMALL_START | {"rank": rank}

    def build(self, sizes: dict[str, int], n_theta: int) -> PairNetwork:
        return LmtNetwork(sum(sizes.values()), n_theta, self.settings.rank)


class MonomerNetwork(DistanceWithQuality):
    """He, Packer and McAuley 2016: s = Σ_k softmax(x_i U)_k ‖x_i E_0 − x_j E_k‖²."""

    shares_encoder = False

    def __init__(self, features: int, n_theta: int, rank: int, spaces: int) -> None:
        super().__init__(n_theta)
        self.E_0 = nn.Linear(features, rank, bias=False)
        self.E_k = nn.Linear(features, spaces * rank, bias=False)
        self.U = nn.Linear(features, spaces, bias=False)

    def encode_query(self, x: Inputs) -> Codes:
        features = joined(x)
        return [self.E_0(features), self.U(features).softmax(dim=1)]

    def encode_candidate(self, x: Inputs) -> Codes:
        return [self.E_k(joined(x))]

    def content_distance(self, i: Codes, j: Codes) -> Tensor:
        anchor, gate = i
        in_each_space = (anchor[:, None] - j[0].unflatten(1, (gate.shape[1], -1))).square().sum(dim=2)
        return (gate * in_each_space).sum(dim=1)


class Monomer(NeuralScorer):
    class Config(TrainingSettings):
        rank: int = 20
        spaces: int = 4

    def __init__(self, side: Products, **given: Any) -> None:
        super().__init__(side, **given)
        # Its two sides start apart by noise that grows with the width, and that Adam takes many epochs to remove.
        if sum(side.features[name].shape[1] for name in self.modalities()) > WIDE_FEATURES and "init_std" not in given:
            self.settings = self.settings.model_copy(update={"init_std": 0.001})

    @staticmethod
    def suggest(trial: optuna.Trial) -> dict[str, Any]:
        return suggest_training(trial, 4e-5, 1.5e-3) | {
            "rank": trial.suggest_int("rank", 12, 80, log=True),
            "spaces": trial.suggest_int("spaces", 2, 5),
        }

    def build(self, sizes: dict[str, int], n_theta: int) -> PairNetwork:
        return MonomerNetwork(sum(sizes.values()), n_theta, self.settings.rank, self.settings.spaces)


class FrozenEmbedding(nn.Module):
    """A learned projection of token vectors that training never changes."""

    def __init__(self, vectors: np.ndarray, units: int) -> None:
        super().__init__()
        self.vectors = nn.Buffer(torch.as_tensor(vectors), persistent=False)
        self.projection = nn.Linear(vectors.shape[1], units, bias=False)

    def forward(self, tokens: Tensor) -> Tensor:
        distinct, position = tokens.unique(return_inverse=True)
        # Scaled so that the projection starts, and moves, about as much as a learned embedding does.
        return functional.embedding(position, self.projection(self.vectors[distinct]) / self.vectors.shape[1] ** 0.5)


class BilstmNetwork(DistanceWithQuality):
    """After Ahsan et al. 2020: a bidirectional LSTM over the tokens, joined with image features, for both products."""

    def __init__(self, sizes: dict[str, int], n_theta: int, units: int, vectors: np.ndarray | None = None) -> None:
        super().__init__(n_theta)
        self.embedding: nn.Module | None = None
        if "tokens" in sizes:
            self.embedding = (
                nn.Embedding(sizes["tokens"], units) if vectors is None else FrozenEmbedding(vectors, units)
            )
        self.forwards, self.backwards = (nn.LSTM(units, units) for _ in range(2))
        self.image = nn.Linear(sizes["image"], 2 * units) if "image" in sizes else None
        self.output = nn.Linear(2 * units * len(sizes), 2 * units)

    def encode_query(self, x: Inputs) -> Codes:
        parts = [] if self.image is None else [self.image(x["image"]).tanh()]
        if self.embedding is not None:
            tokens = x["tokens"].T  # (positions, products)
            lengths = (tokens > 0).sum(dim=0)
            # Each text is reversed within its own length, so padding follows it in both directions.
            from_the_end = (lengths - 1 - torch.arange(len(tokens), device=tokens.device)[:, None]).clamp(min=0)
            share = ((tokens > 0) / lengths.clamp(min=1))[..., None]
            both_ways = self.embedding(torch.stack([tokens, tokens.gather(0, from_the_end)]))
            for lstm, embedded in zip((self.forwards, self.backwards), both_ways, strict=True):
                parts.append((lstm(embedded)[0] * share).sum(dim=0))
        return [self.output(torch.cat(parts, dim=1))]

    def content_distance(self, i: Codes, j: Codes) -> Tensor:
        return (i[0] - j[0]).square().sum(dim=1)


class LearnedBilstm(NeuralScorer):
    """Learns an embedding for each token, so a rare word can stand for its product's links."""

    reads_tokens = True

    class Config(TrainingSettings):
        init_std: float = 0.1
        units: int = 16

    @staticmethod
    def suggest(trial: optuna.Trial) -> dict[str, Any]:
        return suggest_training(trial, 1e-3, 3e-2) | {
            "init_std": trial.suggest_float("init_std", 0.005, 0.15, log=True),
            # A CPU takes half as long again over an LSTM whose size is no multiple of 8.
            "units": trial.suggest_int("units", 16, 56, step=8),
        }

    def build(self, sizes: dict[str, int], n_theta: int) -> PairNetwork:
        return BilstmNetwork(sizes, n_theta, self.settings.units)


class Bilstm(LearnedBilstm):
    """Reads the text encoder's frozen token embeddings, as the other models read its frozen features."""

    def build(self, sizes: dict[str, int], n_theta: int) -> PairNetwork:
        return BilstmNetwork(sizes, n_theta, self.settings.units, self.side.token_vectors)

    def state(self) -> State:
        return super().state() | {"token_vectors": self.side.token_vectors}

    def load_state(self, state: State, data: Graph) -> None:
        # An older saved model has no vectors, and holds the embeddings that it learned.
        self.side = replace(self.side, token_vectors=state.get("token_vectors"))
        super().load_state(state, data)


class EncoreNetwork(PairNetwork):
    """Zhang et al. 2018: z = [(m_i − m_j) E_m, (t_i − t_j) E_t, θ_j] and s = ‖tanh(z W + b) E‖²."""

    def __init__(self, sizes: dict[str, int], n_theta: int, rank: int, units: int) -> None:
        super().__init__()
        self.embeddings = nn.ModuleDict({name: nn.Linear(size, rank, bias=False) for name, size in sizes.items()})
        self.W_b = nn.Linear(len(sizes) * rank + n_theta, units)
        self.E = nn.Linear(units, rank, bias=False)

    def encode_query(self, x: Inputs) -> Codes:
        return [joined({name: embed(x[name]) for name, embed in self.embeddings.items()})]

    def distance(self, i: Codes, j: Codes, theta: Tensor) -> Tensor:
        z = torch.cat([i[0] - j[0], theta], dim=1)
        return self.E(self.W_b(z).tanh()).square().sum(dim=1)


class Encore(NeuralScorer):
    class Config(TrainingSettings):
        rank: int = 10
        units: int = 100

    @staticmethod
    def suggest(trial: optuna.Trial) -> dict[str, Any]:
        return suggest_training(trial, 5e-4, 6e-3) | {
            "rank": trial.suggest_int("rank", 32, 192, log=True),
            "units": trial.suggest_int("units", 100, 400, log=True),
        }

    def build(self, sizes: dict[str, int], n_theta: int) -> PairNetwork:
        return EncoreNetwork(sizes, n_theta, self.settings.rank, self.settings.units)
