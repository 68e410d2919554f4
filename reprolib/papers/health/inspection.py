"""Looking inside a trained model: its layers, its attention and its calibration."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
import torch
from scipy.special import expit
from sklearn.linear_model import LogisticRegression
from sklearn.manifold import TSNE
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from reprolib.metrics.units import by_unit
from reprolib.papers.health.model import Health, HealthNetwork, Layers
from reprolib.tasks.adoptions.evaluation import auc_by_user
from reprolib.tasks.adoptions.model import AdoptionModel, Pairs
from reprolib.tasks.adoptions.stages import Stage

PROBED_ROWS, MAPPED_ROWS, SHOWN_CANDIDATES, BINS = 8_000, 800, 3, 8


def layer_outputs(model: Health, pairs: Pairs, name: str) -> np.ndarray:
    network = _network(model)
    return model.apply(lambda *inputs: getattr(network.layers(*inputs)[0], name), pairs)


def probe_layers(model: Health, stage: Stage) -> pd.DataFrame:
    """For each layer, the held-out AUC of a logistic regression that is fitted on training rows."""
    (pairs, adopted, _), tables = stage.training.examples, []
    for name in Layers._fields:
        probe = make_pipeline(StandardScaler(), LogisticRegression(C=0.01, max_iter=500))
        probe.fit(layer_outputs(model, pairs.take(slice(PROBED_ROWS)), name), adopted[:PROBED_ROWS])
        logits = probe.decision_function(layer_outputs(model, stage.held.pairs, name))
        tables.append(by_unit({"probe-auc": auc_by_user(stage.held, logits)}, setting=f"layer={name}"))
    return pd.concat(tables, ignore_index=True)


def layer_maps(model: Health, stage: Stage) -> pd.DataFrame:
    pairs, adopted = stage.held.pairs.take(slice(MAPPED_ROWS)), stage.held.adopted[:MAPPED_ROWS]
    tsne = TSNE(perplexity=min(30, len(adopted) / 4), init="random", max_iter=500, random_state=model.seed)
    places = {name: tsne.fit_transform(layer_outputs(model, pairs, name)) for name in Layers._fields}
    return pd.concat(
        pd.DataFrame(xy, columns=["x", "y"]).assign(layer=name, adopted=adopted) for name, xy in places.items()
    )


def attention_weights(model: Health, stage: Stage, items: Sequence[int]) -> pd.DataFrame:
    """The weights of a made-up history of these items, against each of the first three as the candidate."""
    network, past, candidates = _network(model), np.array(items[SHOWN_CANDIDATES:]), list(items[:SHOWN_CANDIDATES])
    if network.attention is None or not len(past):
        return pd.DataFrame()
    vectors, mask = network.embed.past(torch.tensor(np.tile(past, (len(candidates), 1)), device=model.device).long())
    asked = network.embed(torch.tensor(stage.fields.item_codes[candidates, -1], device=model.device))
    weights = network.attention.weights(vectors, mask, asked).detach().cpu().numpy()
    pairs = {"candidate": np.repeat(candidates, len(past)), "past": np.tile(past, len(candidates))}
    return pd.DataFrame(pairs | {"weight": weights.ravel()})


def calibration(model: AdoptionModel, stage: Stage) -> pd.DataFrame:
    """The predicted and the observed share, in bins of equally many held-out rows."""
    scores, tables = model.score(stage.held.pairs), []
    for output, logits, labels in zip(scores._fields, scores, stage.held[1:], strict=True):
        if logits is not None:
            rows = pd.DataFrame({"predicted": expit(logits), "observed": labels}).dropna().sort_values("predicted")
            bins = rows.groupby(np.arange(len(rows)) * BINS // len(rows))
            tables.append(bins.mean().assign(rows=bins.size(), output=output))
    return pd.concat(tables)


def _network(model: Health) -> HealthNetwork:
    assert isinstance(model.network, HealthNetwork)
    return model.network
