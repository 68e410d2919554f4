from itertools import combinations

import numpy as np
import pytest
import torch
from scipy.stats import zscore

from reprolib.nn.layers import Attention, Bilinear, Cross, Embeddings, SENet, bi_interaction, mean_of
from reprolib.papers.health.model import Health, where_known
from reprolib.tasks.adoptions.networks import Batch


@pytest.fixture
def fields():
    torch.manual_seed(0)
    return torch.randn(5, 4, 3)


def test_the_factorisation_machine_by_hand():
    # (1, 2).(3, 4) + (1, 2).(0, -1) + (3, 4).(0, -1) = 11 - 2 - 4
    assert bi_interaction(torch.tensor([[[1.0, 2], [3, 4], [0, -1]]])).tolist() == [[3, 2]]


def test_bi_interaction_is_the_sum_over_pairs(fields):
    pairs = sum(fields[:, i] * fields[:, j] for i, j in combinations(range(4), 2))
    torch.testing.assert_close(bi_interaction(fields), pairs)


def test_the_cross_network_is_its_outer_product_formula(fields):
    cross, first = Cross(3, 2), fields[:, 0]
    torch.nn.init.normal_(cross.b)
    for x0, got in zip(first, cross(first), strict=True):
        x1 = torch.outer(x0, x0) @ cross.w[0] + cross.b[0] + x0
        torch.testing.assert_close(got, torch.outer(x0, x1) @ cross.w[1] + cross.b[1] + x1)


def test_the_bilinear_layer_is_its_formula(fields):
    layer = Bilinear(4, 3)
    pairs = [(fields[:, i] @ layer.w[i]) * fields[:, j] for i, j in combinations(range(4), 2)]
    torch.testing.assert_close(layer(fields), torch.stack(pairs, 1))


def test_senet_scales_each_field_by_its_excitation(fields):
    layer = SENet(4)
    _, first, _, second = layer.excite
    squeezed = torch.tensor(zscore(fields.mean(-1).numpy(), axis=1))
    weights = ((squeezed @ first.weight.T + first.bias).relu() @ second.weight.T + second.bias).relu()
    torch.testing.assert_close(layer(fields), fields * weights[..., None])


def test_senets_weights_differ_between_rows_at_the_scale_of_new_embeddings(fields):
    small = fields / 50
    assert (SENet(4)(small) / small)[..., 0].std(0).max() > 0.05


@pytest.mark.parametrize("width", [2, 5, 50])
def test_padding_changes_neither_attention_nor_the_mean(width):
    torch.manual_seed(0)
    embed, attention, candidate = Embeddings(9, 4, 1.0, torch.arange(9)), Attention(4), torch.randn(2, 4)
    past = embed.past(torch.tensor([[3, 7] + [-1] * (width - 2), [-1] * width]))
    first = torch.cat([attention.of_past.weight, attention.of_product.weight, attention.of_candidate.weight], 1)
    expected = sum(
        attention.out(
            (first @ torch.cat([h, h * candidate[0], candidate[0]]) + attention.of_candidate.bias).relu()
        ).sigmoid()
        * 2
        * h
        for h in embed.table[[3, 7]]
    )
    torch.testing.assert_close(attention(*past, candidate), torch.stack([expected, torch.zeros(4)]))
    torch.testing.assert_close(mean_of(*past), torch.stack([embed.table[[3, 7]].mean(0), torch.zeros(4)]))


def test_only_reported_outcomes_count():
    logits = torch.zeros(3, requires_grad=True)
    loss = where_known(logits, torch.tensor([1.0, np.nan, 0.0]))
    loss.sum().backward()
    assert loss.tolist() == pytest.approx([np.log(2), 0, np.log(2)])
    assert logits.grad.tolist() == [-0.5, 0, 0.5]


def test_the_loss_has_its_three_terms(stage):
    network = Health(stage.fields, size=4, efficacy_weight=2, overall_weight=4).build(True)
    for weight in network.parameters():
        torch.nn.init.zeros_(weight)
    pairs, nan = stage.held.pairs.take(slice(3)), np.nan
    labels = [0.0, 1, 1], [nan, nan, 1], [[nan, nan], [0.5, nan], [0.5, 0.2]]
    batch = Batch(torch.tensor(pairs.codes), torch.tensor(pairs.history).long(), *map(torch.tensor, labels))
    assert (network.loss(batch) / np.log(2)).tolist() == pytest.approx([1, 1 + 2, 1 + 2 + 4])


def test_the_efficacy_tower_ignores_the_history_and_the_depth(stage):
    model = Health(stage.fields, size=4, layers=4).fit(stage.training, 0)
    pairs = stage.held.pairs
    usual, changed = model.score(pairs), model.score(pairs._replace(history=np.full_like(pairs.history, 3)))
    assert np.array_equal(usual.success, changed.success)
    assert not np.allclose(usual.adoption, changed.adoption)
    towers = model.network.decide, model.network.succeeds
    assert [sum(isinstance(layer, torch.nn.ReLU) for layer in tower) for tower in towers] == [4, 2]


def test_ablations_and_a_lack_of_outcomes_remove_their_parts(stage):
    def parts(has_outcomes=True, **settings):
        return {
            name.split(".")[0] for name, _ in Health(stage.fields, **settings).build(has_outcomes).named_parameters()
        }

    assert parts() - parts(efficacy_tower=False) == {"succeeds"}
    assert parts() - parts(senet=False, attention=False) == {"senet", "attention"}
    assert parts() - parts(has_outcomes=False) == {"succeeds", "overall", "rates"}


def test_warming_up_makes_the_first_step_a_fraction_of_the_rate(stage):
    """Adam's first step moves a weight by the rate itself, and here an epoch is one step."""

    def first_step(warm_up):
        settings = {"size": 4, "batch_size": 100_000, "learning_rate": 0.02, "warm_up": warm_up}
        before, after = (Health(stage.fields, **settings).fit(stage.training, epochs).network for epochs in (0, 1))
        return (after.adopts.bias - before.adopts.bias).abs().item()

    assert first_step(0) == pytest.approx(0.02, rel=1e-3)
    assert first_step(4) == pytest.approx(0.005, rel=1e-3)
