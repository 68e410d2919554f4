import numpy as np
import pytest
import torch
from scipy import sparse
from scipy.spatial.distance import cdist

from reprolib.nn.sparse import SparsePattern
from reprolib.papers.dae import model as method
from reprolib.papers.dae.layers import Autoencoder, corrupt, squared_error
from reprolib.tasks.ratings.low_rank import nearest_columns, with_biases
from reprolib.tasks.ratings.splits import cold_split


@pytest.fixture
def matrix():
    torch.manual_seed(0)
    return sparse.random_array((7, 5), density=0.4, format="csr", dtype=np.float32, rng=0)


@pytest.mark.parametrize("transposed", [False, True])
@pytest.mark.parametrize("unrated", [0.0, 0.3, 1.0])
def test_the_autoencoder_and_its_gradients_equal_the_dense_equations(matrix, transposed, unrated):
    cells, x, dense = SparsePattern.of(matrix), torch.tensor(matrix.data), torch.tensor(matrix.toarray())
    if transposed:
        cells, dense = cells.transposed, dense.T
    net, side = Autoencoder(dense.shape[1], 2, 3), torch.randn(len(dense), 2)
    for parameter in net.parameters():
        torch.nn.init.normal_(parameter)
    ours = squared_error(cells, x, net.decode(net.encode(cells, x, side)), unrated)
    restored = (torch.sigmoid(dense @ net.W + side @ net.V + net.b) - 0.5) @ net.W.T + net.b_out.T
    theirs = (torch.where(dense != 0, 1.0, unrated) * (restored - dense) ** 2).sum()
    torch.testing.assert_close(ours, theirs)
    torch.testing.assert_close(*(torch.autograd.grad(loss, list(net.parameters())) for loss in (ours, theirs)))


def test_noise_zeroes_a_share_and_keeps_the_mean():
    torch.manual_seed(0)
    noisy = corrupt(torch.full((20_000,), 3.0), 0.25)
    assert noisy.unique().tolist() == [0, 4]
    assert (noisy == 0).float().mean() == pytest.approx(0.25, abs=0.01)


def test_both_biases_join_the_product():
    p, q = with_biases(torch.tensor([[1.0, 2.0]]), torch.tensor([[10.0, 3.0]]))
    assert (p @ q.T).item() == 1 + 10 + 2 * 3


def test_nearest_items_are_those_of_the_whole_filled_matrix():
    torch.manual_seed(0)
    p, q = torch.randn(30, 4), torch.randn(12, 4)
    distances = cdist(q @ p.T, q @ p.T) / 30**0.5
    distances[np.arange(12), np.arange(12)] = distances[:, 5] = np.inf
    expected = np.where(distances <= np.sort(distances)[:, [2]], 1 / (1 + distances), 0)
    np.testing.assert_allclose(nearest_columns(p, q, 3, np.arange(12) != 5).toarray(), expected, atol=1e-5)


def test_fine_tuning_never_shows_a_rating_that_it_asks_for(side, stage, monkeypatch):
    model, shown, asked = method.Dae(side, noise=0).fit(stage.training, 1), [], []
    codes = model.codes
    monkeypatch.setattr(model, "codes", lambda inputs: shown.append(inputs != 0) or codes(inputs))
    monkeypatch.setattr(method, "squared_error", lambda *arguments: asked.append(arguments[-1] > 0) or torch.ones(()))
    list(model.losses())
    assert not (torch.stack(shown) & torch.stack(asked)).any()
    assert (torch.stack(asked).sum(dim=0) == 1).all() and torch.stack(shown).float().mean() > 0.6


@pytest.mark.parametrize(("settings", "posing", "longest"), [({}, 0.02, 0), (method.FOR_NEWCOMERS, 0.2, 59)])
def test_those_who_pose_as_new_keep_a_few_ratings_or_none(settings, posing, longest, side):
    torch.manual_seed(0)
    kept = 500 * method.Dae(side, **settings).kept_shares(np.full(100_000, 500))
    assert (kept < 500).mean() == pytest.approx(posing, rel=0.1)
    assert (kept.min(), kept[kept < 500].max()) == pytest.approx((0, longest))


@pytest.mark.parametrize("moves", [True, False])
def test_only_fine_tuning_moves_the_pretrained_encoders(moves, side, stage):
    early, late = (method.Dae(side, fine_tune=moves).fit(stage.training, iterations) for iterations in (1, 3))
    assert [not torch.equal(a.W, b.W) for a, b in zip(early.autoencoders, late.autoencoders, strict=True)] == [
        moves
    ] * 2


@pytest.mark.parametrize("differ", [True, False])
def test_newcomers_are_encoded_from_their_features_with_no_training(differ, side, stage):
    cold = cold_split(stage, 0)
    model = method.Dae(side, side_features=differ).fit(cold.training, 3)
    rows = model.score_all(np.unique(cold.new_users.user))
    assert (np.ptp(rows, axis=0).max() > 1e-3) == differ
    before = [parameter.clone() for net in (*model.autoencoders, model.predictor) for parameter in net.parameters()]
    model.fold_in(cold.revealed[5])
    torch.testing.assert_close(before, [p for net in (*model.autoencoders, model.predictor) for p in net.parameters()])


@pytest.mark.parametrize("seed", range(3))
def test_fine_tuning_does_not_blow_up_at_the_boldest_settings_that_tuning_tries(seed, side, stage):
    settings = {
        "size": 96,
        "offset": 2.0,
        "penalty": 60.0,
        "predictor_penalty": 10.0,
        "fine_tuning_learning_rate": 0.01,
    }
    losses = np.array(list(method.Dae(side, seed=seed, **settings).train(stage.training, 50)))
    assert len(losses) == 50 and losses[15:].max() < 1  # the loss of the mean rating
