"""What every model of adoptions must learn, and must not."""

import numpy as np
import optuna
import pandas as pd
import pytest

from reprolib.metrics.binary import auc
from reprolib.papers.health.paper import PAPER
from reprolib.tasks.adoptions.fields import encode
from reprolib.tasks.adoptions.networks import Neural

MODELS = {entry.name: entry for entry in PAPER.entries}
pytestmark = pytest.mark.parametrize("name", MODELS)


def fitted(name, stage, training=None, epochs=1):
    model = MODELS[name].model
    small = {"size": 8, "width": 16, "batch_size": 128, "learning_rate": 0.01, "init_range": 0.3}
    settings = small if issubclass(model, Neural) else {"trees": 15} if model.suggest else {}
    return model(stage.fields, **settings | MODELS[name].overrides).fit(training or stage.training, epochs)


def outputs(model, pairs):
    return np.column_stack([column for column in model.score(pairs) if column is not None])


def test_unseen_and_missing_values_and_no_history_score_finitely(name, stage):
    fields, pairs = stage.fields, stage.held.pairs.take(slice(2))
    strangers = pd.DataFrame({"gender": ["other", ""], "age": ["", "1e9"]})
    new_items = pd.DataFrame({"item_id": ["new", "newer"], "kind": ["fencing", ""]})
    codes = pairs.codes.copy()
    codes[:, list(fields.places())] = np.hstack([encode(fields.user, strangers), encode(fields.item, new_items)])
    unknown = pairs._replace(codes=codes, history=np.full_like(pairs.history, -1))
    assert codes[0, -1] == fields.item[-1].unknown
    assert np.isfinite(outputs(fitted(name, stage), unknown)).all()


def test_shuffled_labels_leave_it_at_chance_and_planted_ones_do_not(name, stage):
    def scored(relabel):
        examples = stage.training.examples._replace(adopted=relabel(stage.training.examples))
        model = fitted(name, stage, stage.training._replace(examples=examples), epochs=6)
        return auc(relabel(stage.held), model.score(stage.held.pairs).adoption).mean()

    assert abs(scored(lambda rows: np.random.default_rng(1).permutation(rows.adopted)) - 0.5) < 0.08
    assert scored(lambda rows: 1.0 * (rows.pairs.participants > 1)) > 0.9


def test_it_trains_without_outcomes_and_then_predicts_no_success(name, stage):
    examples, log, rates = stage.training
    blank = examples._replace(outcome=examples.outcome * np.nan), log.assign(outcome=np.nan), rates * np.nan
    assert fitted(name, stage, type(stage.training)(*blank)).score(stage.held.pairs).success is None
    has_success = fitted(name, stage).score(stage.held.pairs).success is not None
    assert has_success == (
        name in ("recommended", "item-rate") or (name.startswith("health") and name != "health-no-efficacy")
    )


def test_what_is_searched_is_a_setting(name):
    model = MODELS[name].model
    for suggest in filter(None, (model.suggest, model.suggest_for_success)):
        assert model.Config(**suggest(optuna.create_study().ask())) != model.Config()
    assert bool(model.suggest) == bool(model.Config.model_fields)
