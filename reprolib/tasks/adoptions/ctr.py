"""The usual networks for click-through rates: Wide & Deep, DeepFM, NFM, DCN, FiBiNET and DIN."""

from typing import Any, ClassVar

import torch
from torch import Tensor, nn

from reprolib.models.base import Settings
from reprolib.nn.layers import Attention, Bilinear, Cross, SENet, bi_interaction, hidden, mean_of
from reprolib.tasks.adoptions.fields import Fields
from reprolib.tasks.adoptions.networks import Network, NetworkSettings, Neural

CROSS_LAYERS = 2


class FieldSettings(NetworkSettings):
    history: bool = False  # whether the user's past items are one more field


class FieldNetwork(Network):
    def __init__(self, fields: Fields, settings: FieldSettings) -> None:
        super().__init__(fields, settings)
        self.settings = settings
        self.n_fields, self.size = fields.n_fields + getattr(settings, "history", 0), settings.size
        self.weights = nn.Parameter(torch.zeros(fields.n_codes))
        self.compose()

    def compose(self) -> None:
        self.deep = self.tower(self.n_fields * self.size)

    def tower(self, inputs: int) -> nn.Sequential:
        width = self.settings.width
        return hidden(inputs, width, self.settings.layers, self.settings.dropout).append(nn.Linear(width, 1))

    def wide(self, codes: Tensor) -> Tensor:
        return self.weights.index_select(0, codes.flatten()).view(codes.shape).sum(1, keepdim=True)

    def fields(self, codes: Tensor, history: Tensor) -> Tensor:
        if not self.settings.history:
            return self.embed(codes)
        return torch.cat([self.embed(codes), mean_of(*self.embed.past(history))[:, None]], 1)


class WideAndDeepNetwork(FieldNetwork):
    """With no hand-made crosses, as in the paper."""

    def forward(self, codes: Tensor, history: Tensor) -> Tensor:
        return self.wide(codes) + self.deep(self.fields(codes, history).flatten(1))


class DeepFMNetwork(FieldNetwork):
    def forward(self, codes: Tensor, history: Tensor) -> Tensor:
        fields = self.fields(codes, history)
        if self.settings.history or codes.numel() < len(self.weights):
            second_order = bi_interaction(fields).sum(1, keepdim=True)
        else:  # the batch has more vectors than the table, so their squares are summed there
            squares = self.embed.table.square().sum(1).index_select(0, codes.flatten()).view(codes.shape)
            second_order = (fields.sum(1).square().sum(1, keepdim=True) - squares.sum(1, keepdim=True)) / 2
        return self.wide(codes) + second_order + self.deep(fields.flatten(1))


class NFMNetwork(FieldNetwork):
    def compose(self) -> None:
        self.deep = self.tower(self.size)

    def forward(self, codes: Tensor, history: Tensor) -> Tensor:
        return self.wide(codes) + self.deep(bi_interaction(self.fields(codes, history)))


class DCNNetwork(FieldNetwork):
    def compose(self) -> None:
        inputs = self.n_fields * self.size
        self.deep, self.cross = self.tower(inputs), nn.Sequential(Cross(inputs, CROSS_LAYERS), nn.Linear(inputs, 1))

    def forward(self, codes: Tensor, history: Tensor) -> Tensor:
        flat = self.fields(codes, history).flatten(1)
        return self.cross(flat) + self.deep(flat)


class FiBiNETNetwork(FieldNetwork):
    def compose(self) -> None:
        self.senet = SENet(self.n_fields)
        self.plain, self.reweighted = Bilinear(self.n_fields, self.size), Bilinear(self.n_fields, self.size)
        self.deep = self.tower(self.n_fields * (self.n_fields - 1) * self.size)

    def forward(self, codes: Tensor, history: Tensor) -> Tensor:
        fields = self.fields(codes, history)
        products = self.plain(fields).flatten(1), self.reweighted(self.senet(fields)).flatten(1)
        # The first layer reads the two halves in turn, since joining them would take a fifth of a step.
        first: Any = self.deep[0]
        of_plain, of_reweighted = first.weight.chunk(2, 1)
        units = torch.addmm(nn.functional.linear(products[0], of_plain, first.bias), products[1], of_reweighted.T)
        return self.wide(codes) + self.deep[1:](units)


class DINNetwork(FieldNetwork):
    def compose(self) -> None:
        self.attention, self.deep = Attention(self.size), self.tower((self.n_fields + 1) * self.size)

    def forward(self, codes: Tensor, history: Tensor) -> Tensor:
        fields = self.embed(codes)
        interest = self.attention(*self.embed.past(history), fields[:, -1])
        return self.deep(torch.cat([fields.flatten(1), interest], 1))


class Baseline(Neural):
    Config: ClassVar[type[Settings]] = FieldSettings
    architecture: ClassVar[type[FieldNetwork]]

    def build(self, has_outcomes: bool) -> Network:
        return self.architecture(self.side, self.settings)


class Wdl(Baseline):
    architecture = WideAndDeepNetwork


class DeepFm(Baseline):
    architecture = DeepFMNetwork


class Nfm(Baseline):
    architecture = NFMNetwork


class Dcn(Baseline):
    architecture = DCNNetwork


class FiBiNet(Baseline):
    architecture = FiBiNETNetwork


class Din(Baseline):
    architecture, Config = DINNetwork, NetworkSettings
