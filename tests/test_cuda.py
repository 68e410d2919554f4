"""Each chapter's networks and the encoder give on a GPU what they give on the CPU."""

import numpy as np
import pytest

from reprolib.metrics.binary import auc
from reprolib.nn.encoders import encode_texts
from reprolib.papers.cprfa.model import Cprfa
from reprolib.papers.dae.model import Dae
from reprolib.tasks.links import splits as link_protocol
from reprolib.tasks.ratings import datasets, evaluation, splits
from reprolib.tasks.ratings.parameters import RatingParameters
from reprolib.tasks.ratings.side_features import side_features

pytestmark = pytest.mark.cuda
DEVICES = ("cpu", "cuda")


def test_encoding(text_encoder, tmp_path, monkeypatch):
    vectors = []
    for device in DEVICES:
        monkeypatch.setenv("REPROLIB_CACHE", str(tmp_path / device))
        vectors.append(encode_texts(["wool shirt", "slim boots"], text_encoder, 8, device))
    np.testing.assert_allclose(*vectors, atol=1e-3)


def test_cprfa(catalogue, products):
    stage = link_protocol.split(catalogue, "paper", 0, 0).test
    (query, candidate, label), settings = stage.pairs, {"optimiser": "adam", "learning_rate": 0.01, "rescaled": True}
    models = [Cprfa(products, device=device, **settings).fit(stage.training, 10) for device in DEVICES]
    on_cpu, on_gpu = (auc(label, model.score(query, candidate)).mean() for model in models)
    assert on_gpu == pytest.approx(on_cpu, abs=0.03) and on_cpu > 0.7


def test_the_autoencoders_and_their_ranking():
    """The devices draw other noise, so only the quality can agree."""
    data = datasets.load(RatingParameters(data="demo")).content
    stage, figures = splits.random_split(splits.all_ratings(data), 0).test, []
    for device in DEVICES:
        model = Dae(side_features(data), device=device).fit(stage.training, 10)
        errors = evaluation.rmse_units(model.score(stage.held_out.user, stage.held_out.item), stage)
        recalls = evaluation.recall_units(model.rank, stage).query("metric == 'recall@50'")
        figures.append([errors["value"].mean(), recalls["value"].mean()])
    np.testing.assert_allclose(*figures, atol=0.03)
