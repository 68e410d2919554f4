"""What every model of links must learn, and must not."""

from dataclasses import replace
from functools import cache

import numpy as np
import optuna
import pytest

from reprolib.metrics import binary
from reprolib.papers.cprfa import batches
from reprolib.papers.cprfa.paper import PAPER
from reprolib.tasks.links.evaluation import score_catalogue
from reprolib.tasks.links.products import ORDERS
from reprolib.tasks.links.splits import split

MODELS = {entry.name: entry for entry in PAPER.entries if ORDERS not in entry.needs}
every_model = pytest.mark.parametrize("name", MODELS)
# These two cannot see kind, material or colour.
LEAST_AUC = {"popularity": 0.55, "adamic-adar": 0.55}


def build(name, products, seed=0):
    scorer = MODELS[name].model
    trial = optuna.create_study(sampler=optuna.samplers.RandomSampler(0)).ask()
    settings = scorer.suggest(trial) if scorer.suggest else {}
    if "batch_size" in settings:
        settings |= {"batch_size": 128, "learning_rate": 0.01}  # enough steps on a small shop
    return scorer(products, seed=seed, **settings | MODELS[name].overrides)


def auc(model, pairs):
    return binary.auc(pairs.label, model.score(pairs.query, pairs.candidate)).mean()


@pytest.fixture(scope="module")
def products(products):
    vectors = np.random.default_rng(0).normal(size=(products.tokens.max() + 1, 48)).astype(np.float32)
    return replace(products, token_vectors=vectors)


@pytest.fixture(scope="module")
def stage(catalogue):
    return split(catalogue, "paper", 0, 0).test


@pytest.fixture(scope="module")
def fitted(products, stage):
    return cache(lambda name: build(name, products).fit(stage.training, 6))


@every_model
def test_it_finds_the_planted_structure(name, fitted, stage):
    area = auc(fitted(name), stage.pairs)
    assert area == 0.5 if name == "random" else area > LEAST_AUC.get(name, 0.65)


@every_model
def test_a_row_scores_the_same_alone_in_a_batch_and_in_a_whole_catalogue(name, fitted, products):
    model, everything = fitted(name), np.arange(len(products))
    whole = model.score(np.full(len(products), 3), everything)
    assert whole.shape == everything.shape and np.isfinite(whole).all()
    mixed = model.score(np.array([9, 3, 3]), np.array([1, 50, 7]))
    alone = model.score(np.array([3]), np.array([7]))
    np.testing.assert_allclose([*mixed[1:], *alone], whole[[50, 7, 7]], atol=1e-4)


@every_model
def test_new_products_get_finite_scores_and_do_not_shape_training(name, catalogue, products):
    training, _, pairs, _ = vars(split(catalogue, "cold", 0, 0).test).values()
    model = build(name, products).fit(training, 1)
    assert np.isfinite(model.score(pairs.query, pairs.candidate)).all()
    features = {key: np.where(training.known[:, None], values, values + 9) for key, values in products.features.items()}
    other = build(name, replace(products, features=features)).fit(training, 1)
    old = training.links[:50].T
    np.testing.assert_allclose(other.score(*old), model.score(*old), atol=1e-5)


@pytest.mark.parametrize("modality", ["text", "image"])
def test_every_model_that_is_offered_runs_on_one_patchy_modality(modality, products, stage):
    features = products.features[modality].copy()
    features[::7] = np.nan
    items = products.items.assign(category="", tags="", **({"text": ""} if modality == "image" else {}))
    tokens = products.tokens if modality == "text" else None
    bare = replace(products, items=items, features={modality: features}, tokens=tokens, quality=None, rated=None)
    names = [name for name, entry in MODELS.items() if {*entry.needs} <= {modality}]
    assert {"cprfa", "bilstm", "recommended"} <= set(names) and not {"cprfa-ma", "category-pair"} & set(names)
    for name in names:
        assert np.isfinite(build(name, bare).fit(stage.training, 1).score(*stage.pairs[:2])).all(), name


@pytest.fixture(scope="module")
def random_shop(catalogue, products):
    """6,000 random links, each listed both ways, among 1,000 products."""
    rng, n = np.random.default_rng(0), 1000
    pairs = rng.permutation(np.column_stack(np.triu_indices(n, 1)))[:6000]
    rows = rng.integers(len(products), size=n)
    features = {name: rng.normal(size=(n, 24)).astype(np.float32) for name in products.features}
    items = products.items.iloc[rows].reset_index(drop=True)
    shop = replace(catalogue, items=items, links=np.vstack([pairs, pairs[:, ::-1]]), ratings=None)
    described = {name: getattr(products, name)[rows] for name in ("tokens", "quality", "rated")}
    return shop, replace(products, items=items, features=features, **described)


@every_model
@pytest.mark.parametrize("protocol", ["strict", "cold"])
def test_random_links_leave_it_at_chance(name, protocol, random_shop):
    shop, products = random_shop
    test = split(shop, protocol, 0, 0).test
    assert 0.45 < auc(build(name, products).fit(test.training, 3), test.pairs) < 0.55


def test_the_paper_s_protocol_does_leak_on_those_links(random_shop):
    test = split(random_shop[0], "paper", 0, 0).test
    known_in_reverse = test.training.directed[test.pairs.candidate, test.pairs.query]
    assert binary.auc(test.pairs.label, known_in_reverse).mean() > 0.85


@pytest.mark.parametrize(
    ("name", "settings", "deviation"),
    [("monomer", {}, 0.001), ("monomer-image", {}, 0.01), ("monomer", {"init_std": 0.1}, 0.1)],
)
def test_monomer_starts_smaller_on_wide_features_unless_told_otherwise(name, settings, deviation, products):
    features = {modality: np.zeros((len(products), 768), np.float32) for modality in ("image", "text")}
    model = MODELS[name].model(replace(products, features=features), **settings | MODELS[name].overrides)
    assert model.settings.init_std == deviation


def test_bilstm_alone_reads_frozen_embeddings_and_saves_them(fitted, products, stage):
    frozen, learned = (fitted(name).network.embedding for name in ("bilstm", "bilstm-learned"))
    assert [name for name, _ in frozen.named_parameters()] == ["projection.weight"] and learned.weight.requires_grad
    for name in ("bilstm", "bilstm-learned"):  # the second is what an older saved bilstm holds
        loaded = MODELS["bilstm"].model.from_state(
            fitted(name).saved(), replace(products, token_vectors=None), stage.training
        )
        np.testing.assert_allclose(loaded.score(*stage.pairs[:2]), fitted(name).score(*stage.pairs[:2]))


@pytest.mark.parametrize("links_per_product", [0, 1.5, 1000])
def test_thinning_keeps_one_seeded_sample_of_the_links(links_per_product, catalogue, products, monkeypatch):
    training, epoch, seen = split(catalogue, "cold", 0, 0).test.training, batches.epoch, []

    def watched(graph, *others):
        seen.append(set(map(tuple, graph.links)))
        return epoch(graph, *others)

    monkeypatch.setattr(batches, "epoch", watched)
    for seed, epochs in ((0, 2), (0, 1), (1, 1)):
        MODELS["cprfa"].model(products, seed=seed, links_per_product=links_per_product).fit(training, epochs)
    is_thinned = links_per_product == 1.5
    assert len(seen[0]) == (int(1.5 * training.known.sum()) if is_thinned else len(training.links))
    assert seen[0] == seen[1] == seen[2] <= set(map(tuple, training.links)) and (seen[3] != seen[0]) == is_thinned


def test_recommended_learns_from_its_lists_that_a_new_product_has_all_its_links_to_come(catalogue, products):
    training = split(catalogue, "cold", 0, 0).test.training
    model, shares = MODELS["recommended"].model(products).fit(training), []
    for query in np.flatnonzero(training.known)[:50]:
        scores, allowed = score_catalogue(model.score, query, training)
        shares.append(1 - training.known[np.argsort(np.where(allowed, -scores, np.inf))[:10]].mean())
    assert np.mean(shares) > 1.5 * (1 - training.known.mean())


@pytest.mark.parametrize("name", [name for name, entry in MODELS.items() if entry.model.suggest])
def test_a_search_names_its_parameters_as_the_settings(name):
    trial = optuna.create_study().ask()
    assert MODELS[name].model.suggest(trial).items() >= trial.params.items()
