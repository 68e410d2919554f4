"""Each network against its equations, written out one pair at a time."""

import numpy as np
import pandas as pd
import pytest
import torch

from reprolib.papers.cprfa import baselines
from reprolib.papers.cprfa.model import Attention, CprfaNetwork, CprfaSettings
from reprolib.tasks.links.products import quality

SIZES = {"image": 5, "text": 3}


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def attention_by_one_hot_vectors(layer, l_i, l_j):
    W, b, w, c = layer.W_b.weight, layer.W_b.bias, layer.w_c.weight[0], layer.w_c.bias[0]
    o = torch.stack([w @ torch.relu(W @ (f_k * l_i * l_j) + b) + c for f_k in torch.eye(len(l_i))])
    return o.exp() / o.exp().sum()


def check(network, distance):
    """``distance`` takes one pair's features and θ, and gives s."""
    for weights in network.parameters():
        torch.nn.init.normal_(weights, std=0.4)
    x_i, x_j = ({name: torch.randn(6, size) for name, size in SIZES.items()} for _ in range(2))
    theta = torch.rand(6, 1)
    P = network(network.encode_query(x_i), network.encode_candidate(x_j), theta).sigmoid()
    for row in range(6):
        i, j = ({name: values[row] for name, values in x.items()} for x in (x_i, x_j))
        torch.testing.assert_close(P[row], 1 / (1 + torch.exp(distance(i, j, theta[row]) - network.eta_z)))


def both(x):
    return torch.cat([x["image"], x["text"]])


def test_attention_equals_a_loop_over_one_hot_vectors_and_so_do_its_gradients():
    layer, (l_i, l_j), pull = Attention(d=7, n=4), torch.rand(2, 5, 7), torch.randn(5, 7)
    for weights in layer.parameters():
        torch.nn.init.normal_(weights)
    literal = torch.stack([attention_by_one_hot_vectors(layer, *pair) for pair in zip(l_i, l_j, strict=True)])
    fast = layer(l_i, l_j)
    torch.testing.assert_close(fast, literal)
    torch.testing.assert_close(
        *(torch.autograd.grad(alpha, list(layer.parameters()), pull) for alpha in (fast, literal))
    )


@pytest.mark.parametrize(("attends", "rescaled", "squared"), [(1, 0, 0), (1, 1, 0), (1, 1, 1), (0, 1, 0)])
def test_cprfa(attends, rescaled, squared):
    network = CprfaNetwork(
        SIZES, 1, CprfaSettings(size=4, rank=2, fusion_units=6, rescaled=rescaled, squared=squared, attention=attends)
    )

    def distance(i, j, theta):
        d = []
        for name, part in network.modalities.items():
            l_i = torch.sigmoid(part.query_mlp[0].weight @ i[name] + part.query_mlp[0].bias)
            l_j = torch.sigmoid(part.candidate_mlp[0].weight @ j[name] + part.candidate_mlp[0].bias)
            alpha = attention_by_one_hot_vectors(part.attention, l_i, l_j) * (4 if rescaled else 1) if attends else 1
            d.append(((alpha * (l_i - l_j)) @ part.E.weight.T) ** (2 if squared else 1))
        return torch.relu(torch.cat([*d, theta]) @ network.W_b.weight.T + network.W_b.bias) @ network.W_2.weight[0]

    check(network, distance)


def test_wnn():
    net = baselines.WnnNetwork(8, 1)
    check(net, lambda i, j, theta: (net.w.weight[0] * (both(i) - both(j))).norm() ** 2 - net.beta @ (theta - 0.5))


def test_lmt():
    net = baselines.LmtNetwork(8, 1, rank=2)

    def distance(i, j, theta):
        difference, M = both(i) - both(j), net.Y.weight.T @ net.Y.weight
        return difference @ M @ difference - net.beta @ (theta - 0.5)

    check(net, distance)


def test_monomer():
    net = baselines.MonomerNetwork(8, 1, rank=2, spaces=3)

    def distance(i, j, theta):
        gate, anchor = (net.U.weight @ both(i)).softmax(0), net.E_0.weight @ both(i)
        mixed = sum(p * (anchor - E @ both(j)).norm() ** 2 for p, E in zip(gate, net.E_k.weight.split(2), strict=True))
        return mixed - net.beta @ (theta - 0.5)

    check(net, distance)


def test_encore():
    net = baselines.EncoreNetwork(SIZES, 1, rank=2, units=4)

    def distance(i, j, theta):
        z = torch.cat([*(net.embeddings[name].weight @ (i[name] - j[name]) for name in SIZES), theta])
        return (net.E.weight @ torch.tanh(net.W_b.weight @ z + net.W_b.bias)).norm() ** 2

    check(net, distance)


@pytest.mark.parametrize("length", [3, 5, 50])
def test_bilstm_equals_torch_s_bidirectional_lstm_whatever_the_padding(length):
    net, reference = baselines.BilstmNetwork({"tokens": 9}, 0, units=4), torch.nn.LSTM(4, 4, bidirectional=True)
    backwards = {f"{name}_reverse": weights for name, weights in net.backwards.state_dict().items()}
    reference.load_state_dict(net.forwards.state_dict() | backwards)
    tokens = torch.zeros(2, length, dtype=torch.long)
    tokens[0, :3] = torch.tensor([3, 7, 1])
    (codes,) = net.encode_query({"tokens": tokens})
    torch.testing.assert_close(codes[0], net.output(reference(net.embedding(tokens[0, :3]))[0].mean(0)))
    assert codes[1].isfinite().all()


def test_quality_is_the_mean_under_a_uniform_prior():
    ratings = pd.DataFrame({"item": [0, 0, 2], "rating": [5, 3, 1], "count": [3, 1, 2]})
    theta, rated = quality(ratings, 3, good_above=3)
    np.testing.assert_allclose(theta, [4 / 6, 1 / 2, 1 / 4])
    assert rated.tolist() == [True, False, True]
