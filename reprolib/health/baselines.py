"""The paper's five baselines, each also with the mean of the history as one more field, and DIN."""

from typing import ClassVar

import torch
from torch import Tensor, nn

from reprolib.health.fields import Fields
from reprolib.health.layers import Attention, Bilinear, Cross, SENet, bi_interaction, hidden, mean_of
from reprolib.health.neural import Network, NetworkSettings, Neural

CROSS_LAYERS = 2


class FieldNetwork(Network):
    def __init__(self, fields: Fields, settings: NetworkSettings, reads_history: bool) -> None:
        super().__init__(fields, settings)
        self.settings, self.reads_history = settings, reads_history
        self.n_fields, self.size = fields.n_fields + reads_history, settings.size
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
        if not self.reads_history:
            return self.embed(codes)
        return torch.cat([self.embed(codes), mean_of(*self.embed.past(history))[:, None]], 1)


class WideAndDeepNetwork(FieldNetwork):
    """With no hand-made crosses, as in the paper."""

    def forward(self, codes: Tensor, history: Tensor) -> Tensor:
        return self.wide(codes) + self.deep(self.fields(codes, history).flatten(1))


class DeepFMNetwork(FieldNetwork):
    def forward(self, codes: Tensor, history: Tensor) -> Tensor:
        fields = self.fields(codes, history)
        return self.wide(codes) + bi_interaction(fields).sum(1, keepdim=True) + self.deep(fields.flatten(1))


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
        products = torch.cat([self.plain(fields), self.reweighted(self.senet(fields))], 1)
        return self.wide(codes) + self.deep(products.flatten(1))


class DINNetwork(FieldNetwork):
    def compose(self) -> None:
        self.attention, self.deep = Attention(self.size), self.tower(self.n_fields * self.size)

    def forward(self, codes: Tensor, history: Tensor) -> Tensor:
        fields = self.embed(codes)
        interest = self.attention(*self.embed.past(history), fields[:, -1])
        return self.deep(torch.cat([fields.flatten(1), interest], 1))


class Baseline(Neural):
    architecture: ClassVar[type[FieldNetwork]]
    reads_history: ClassVar[bool] = False

    def build(self, has_outcomes: bool) -> Network:
        return self.architecture(self.side, self.settings, self.reads_history)


class Wdl(Baseline):
    architecture = WideAndDeepNetwork


class WdlWithHistory(Wdl):
    reads_history = True


class DeepFm(Baseline):
    architecture = DeepFMNetwork


class DeepFmWithHistory(DeepFm):
    reads_history = True


class Nfm(Baseline):
    architecture = NFMNetwork


class NfmWithHistory(Nfm):
    reads_history = True


class Dcn(Baseline):
    architecture = DCNNetwork


class DcnWithHistory(Dcn):
    reads_history = True


class FiBiNet(Baseline):
    architecture = FiBiNETNetwork


class FiBiNetWithHistory(FiBiNet):
    reads_history = True


class Din(Baseline):
    architecture, reads_history = DINNetwork, True
