"""The paper's five baselines. Each gets all of CPRFA's modalities and θ unless its settings say otherwise."""

from abc import abstractmethod
from typing import Any

import optuna
import torch
from torch import Tensor, nn

from reprolib.papers.cprfa.training import Codes, Inputs, NeuralScorer, PairNetwork, TrainingSettings, suggest_training
from reprolib.tasks.links.products import Products

WIDE_FEATURES = 1024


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
        return suggest_training(trial, 2e-4, 4e-3) | {"rank": trial.suggest_categorical("rank", [32, 64, 128])}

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
        return suggest_training(trial, 3e-4, 5e-3) | {
            "rank": trial.suggest_categorical("rank", [20, 40]),
            "spaces": trial.suggest_int("spaces", 2, 4),
        }

    def build(self, sizes: dict[str, int], n_theta: int) -> PairNetwork:
        return MonomerNetwork(sum(sizes.values()), n_theta, self.settings.rank, self.settings.spaces)


class BilstmNetwork(DistanceWithQuality):
    """After Ahsan et al. 2020: a bidirectional LSTM over the tokens, joined with image features, for both products."""

    def __init__(self, sizes: dict[str, int], n_theta: int, units: int) -> None:
        super().__init__(n_theta)
        self.embedding = nn.Embedding(sizes["tokens"], units) if "tokens" in sizes else None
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
            for lstm, ordered in ((self.forwards, tokens), (self.backwards, tokens.gather(0, from_the_end))):
                parts.append((lstm(self.embedding(ordered))[0] * share).sum(dim=0))
        return [self.output(torch.cat(parts, dim=1))]

    def content_distance(self, i: Codes, j: Codes) -> Tensor:
        return (i[0] - j[0]).square().sum(dim=1)


class Bilstm(NeuralScorer):
    reads_tokens = True

    class Config(TrainingSettings):
        init_std: float = 0.1
        units: int = 16

    @staticmethod
    def suggest(trial: optuna.Trial) -> dict[str, Any]:
        return suggest_training(trial, 3e-3, 3e-2) | {"units": trial.suggest_categorical("units", [16, 32])}

    def build(self, sizes: dict[str, int], n_theta: int) -> PairNetwork:
        return BilstmNetwork(sizes, n_theta, self.settings.units)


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
        return suggest_training(trial, 1e-3, 1e-2) | {"rank": trial.suggest_categorical("rank", [16, 32, 64])}

    def build(self, sizes: dict[str, int], n_theta: int) -> PairNetwork:
        return EncoreNetwork(sizes, n_theta, self.settings.rank, self.settings.units)
