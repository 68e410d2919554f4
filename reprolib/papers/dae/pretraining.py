"""Models that encode users and items with autoencoders, and how an autoencoder is trained."""

from collections.abc import Iterator
from typing import Any

import numpy as np
import optuna
import torch
from torch import Tensor

from reprolib.nn.sparse import SparsePattern
from reprolib.nn.training import train
from reprolib.papers.dae.layers import Autoencoder, corrupt, squared_error
from reprolib.tasks.ratings.data import Ratings, Scale
from reprolib.tasks.ratings.low_rank import Factors, FillingSettings, LowRank

USERS, ITEMS = 0, 1  # whose rows an autoencoder reads
BATCHES = 8  # in each pass over the rows
INPUT_SCALE = 0.3  # or a few hundred ratings saturate the sigmoid
# Biases and the weights of side features are few, and each rests on many ratings.
PENALTY_SHARES = {"b": 0.1, "b_out": 0.1, "V": 0.1}


class AutoencoderSettings(FillingSettings):
    size: int = 64
    side_features: bool = True
    noise: float = 0.0  # q
    offset: float = 0.5  # added to the inputs, in deviations: it lets a code tell which cells are rated
    learning_rate: float = 0.01
    penalty: float = 30.0  # on the squared weights, against the summed squared error


def suggest_autoencoder(trial: optuna.Trial, sizes: tuple[int, int], penalties: tuple[float, float]) -> dict[str, Any]:
    return {
        "size": trial.suggest_int("size", *sizes, step=32),
        "offset": trial.suggest_float("offset", 0.0, 2.0),
        "penalty": trial.suggest_float("penalty", *penalties, log=True),
    }


class AutoencoderModel(LowRank):
    """A code is a function of ratings and features, so newcomers need no training."""

    def start(self, data: Ratings) -> None:
        torch.manual_seed(self.seed)
        self.scale = Scale.of(data)
        self.fold_in(data)

    def fold_in(self, data: Ratings) -> None:
        width = None if self.settings.side_features else 0
        self.features = [
            torch.tensor(rows[:, :width], device=self.device) for rows in (self.side.users, self.side.items)
        ]
        self.read(data)
        self.inputs = self.as_inputs(self.x)

    def as_inputs(self, x: Tensor) -> Tensor:
        return INPUT_SCALE * (x + self.settings.offset)

    def new_autoencoder(self, rows: int, kind: type[Autoencoder] = Autoencoder) -> Autoencoder:
        counts = self.data.item_counts if rows == USERS else self.data.user_counts
        network = kind(len(counts), self.features[rows].shape[1], self.settings.size)
        with torch.no_grad():
            network.W[counts == 0] = 0  # or a newcomer's ratings would add noise to everyone's code
        return network.to(self.device)

    def pretrain(self, network: Autoencoder, rows: int, epochs: int) -> Iterator[float]:
        """Train an autoencoder to restore rows of the rating matrix from noisy copies."""
        settings, matrix = self.settings, self.data.matrix(self.targets(self.data))
        matrix = matrix if rows == USERS else matrix.T.tocsr()
        rated = np.random.default_rng(self.seed).permutation(np.flatnonzero(np.diff(matrix.indptr)))
        batches = []
        for batch in np.array_split(rated, min(BATCHES, len(rated))):
            x = torch.as_tensor(matrix[batch].data, device=self.device)
            batches.append(
                (SparsePattern.of(matrix[batch], self.device), x, self.as_inputs(x), self.features[rows][batch])
            )

        def losses() -> Iterator[Tensor]:
            for number in torch.randperm(len(batches)).tolist():
                cells, x, inputs, side = batches[number]
                restored = network.decode(network.encode(cells, corrupt(inputs, settings.noise), side))
                yield squared_error(cells, x, restored, settings.unrated)[None] * (len(batches) / matrix.nnz)

        optimiser = torch.optim.Adam(self.penalised(network, settings.penalty), settings.learning_rate, fused=True)
        return train(network, optimiser, losses, epochs, average=True)

    def penalised(self, network: torch.nn.Module, penalty: float) -> list[dict[str, Any]]:
        """Optimiser groups for a loss that is the mean over the ratings."""
        groups: dict[float, list[Tensor]] = {}
        for name, parameter in network.named_parameters():
            groups.setdefault(PENALTY_SHARES.get(name.rpartition(".")[2], 1.0), []).append(parameter)
        decay = 2 * penalty / len(self.data)
        return [{"params": parameters, "weight_decay": share * decay} for share, parameters in groups.items()]

    def encode(self, network: Autoencoder, rows: int, inputs: Tensor) -> Tensor:
        return network.encode(self.cells if rows == USERS else self.cells.transposed, inputs, self.features[rows])

    def restore(self, network: Autoencoder, rows: int) -> Factors:
        left, right = network.decode(self.encode(network, rows, self.inputs))
        return (left, right) if rows == USERS else (right, left)
