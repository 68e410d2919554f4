"""The paper's network, by the sections of its §3."""

from typing import Any, NamedTuple

import optuna
import torch
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits as cross_entropy

from reprolib.nn.layers import Attention, SENet, hidden, weighted_sum
from reprolib.tasks.adoptions.fields import Fields
from reprolib.tasks.adoptions.networks import Batch, Network, NetworkSettings, Neural

P = 2  # efficacy embeddings: of the share who report, and of the share who did well


class HealthSettings(NetworkSettings):
    # Its parts, which the ablations turn off:
    overall_efficacy: bool = True
    efficacy_tower: bool = True
    senet: bool = True
    attention: bool = True
    # The paper gives neither.
    efficacy_weight: float = 1.0
    overall_weight: float = 1.0


class Layers(NamedTuple):
    embeddings: Tensor
    needs: Tensor
    interest: Tensor  # joined to the needs, as the adoption tower reads it
    decision: Tensor


class HealthNetwork(Network):
    def __init__(self, fields: Fields, settings: HealthSettings) -> None:
        super().__init__(fields, settings)
        self.settings, self.n_user_fields = settings, fields.n_user_fields
        size, width, p = settings.size, settings.width, P * settings.overall_efficacy
        of_item, of_needs = (fields.n_fields - fields.n_user_fields) * size, (fields.n_fields + p) * size
        self.overall = nn.ModuleList(hidden(of_item, width, 1, 0) + hidden(width, size, 1, 0) for _ in range(p))
        self.rates = nn.ModuleList(nn.Linear(size, 1) for _ in range(p))
        self.senet = SENet(fields.n_fields) if settings.senet else nn.Identity()
        self.attention = Attention(size) if settings.attention else None
        self.decide = hidden(of_needs + size, width, settings.layers, settings.dropout)
        self.adopts = nn.Linear(width, 1)
        self.succeeds = None
        if settings.efficacy_tower:
            self.succeeds = hidden(of_needs, width, 2, settings.dropout).append(nn.Linear(width, 1))

    def layers(self, codes: Tensor, history: Tensor) -> tuple[Layers, list[Tensor]]:
        fields = self.embed(codes)  # §3.1: (B, F, D)
        challenge = fields[:, self.n_user_fields :].flatten(1)
        overall = [network(challenge) for network in self.overall]  # §3.2: p of (B, D)
        needs = torch.cat([self.senet(fields).flatten(1), *overall], 1)  # §3.3: (B, (F + p) D)
        past, mask = self.embed.past(history)  # (B, T, D)
        interest = self.attention(past, mask, fields[:, -1]) if self.attention else weighted_sum(past, mask)  # §3.4
        both = torch.cat([needs, interest], 1)
        return Layers(fields.flatten(1), needs, both, self.decide(both)), overall  # §3.5

    def towers(self, layers: Layers) -> Tensor:
        """(B, 2): the logits of adoption and, unless that tower is off, of success."""
        return torch.cat([self.adopts(layers.decision), *([self.succeeds(layers.needs)] if self.succeeds else [])], 1)

    def forward(self, codes: Tensor, history: Tensor) -> Tensor:
        return self.towers(self.layers(codes, history)[0])

    def loss(self, batch: Batch) -> Tensor:
        layers, overall = self.layers(batch.codes, batch.history)
        logits = self.towers(layers)
        loss = cross_entropy(logits[:, 0], batch.adopted, reduction="none")
        if self.succeeds:
            loss = loss + self.settings.efficacy_weight * where_known(logits[:, 1], batch.outcome)
        if overall:
            rates = torch.cat([rate(vector) for rate, vector in zip(self.rates, overall, strict=True)], 1)
            loss = loss + self.settings.overall_weight * where_known(rates, batch.item_rates).mean(1)
        return loss


def where_known(logits: Tensor, labels: Tensor) -> Tensor:
    """Cross-entropy, and 0 where the label is NaN."""
    return cross_entropy(logits, labels.nan_to_num(), (~labels.isnan()).float(), reduction="none")


class Health(Neural):
    Config = HealthSettings

    @staticmethod
    def suggest(trial: optuna.Trial) -> dict[str, Any]:
        weights = {"efficacy_weight": (0.1, 30.0), "overall_weight": (0.003, 3.0)}
        return Neural.suggest(trial) | {
            name: trial.suggest_float(name, *ends, log=True) for name, ends in weights.items()
        }

    def build(self, has_outcomes: bool) -> HealthNetwork:
        if not has_outcomes:
            self.settings = self.settings.model_copy(update={"overall_efficacy": False, "efficacy_tower": False})
        return HealthNetwork(self.side, self.settings)
