from collections import Counter
from dataclasses import replace
from types import SimpleNamespace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from reprolib.data.catalogue import links_within
from reprolib.errors import InputError
from reprolib.papers.cprfa import batches
from reprolib.tasks.links.evaluation import evaluate
from reprolib.tasks.links.graph import Graph, Pairs
from reprolib.tasks.links.recommended import hidden_links
from reprolib.tasks.links.splits import FOLDS, Stage, split

seeds = st.integers(0, 1000)
protocols = st.sampled_from(["paper", "strict", "cold"])


def as_set(links):
    return set(map(tuple, links.tolist()))


def both_ways(links):
    return as_set(links) | as_set(links[:, ::-1])


@pytest.fixture(scope="module")
def outfits(catalogue):
    rng = np.random.default_rng(0)
    sets = np.array([(number, item) for number in range(200) for item in rng.choice(200, 4, replace=False)])
    return replace(catalogue, sets=sets, links=links_within(sets))


@given(protocols, seeds)
def test_folds_and_validation_share_out_the_links(catalogue, protocol, seed):
    splits = [split(catalogue, protocol, repeat, seed) for repeat in range(FOLDS)]
    for one in splits:
        parts = [one.validation.training.links, one.validation.held_out, one.test.held_out]
        assert sorted(np.vstack(parts).tolist()) == catalogue.links.tolist()
        assert as_set(one.test.training.links) == as_set(np.vstack(parts[:2]))
    if protocol != "cold":
        tested = [link for one in splits for link in one.test.held_out.tolist()]
        assert sorted(tested) == catalogue.links.tolist()


@given(st.sampled_from(["strict", "cold"]), seeds, st.booleans())
def test_strict_test_pairs_are_unknown_in_both_directions(catalogue, outfits, protocol, seed, from_sets):
    parts = split(outfits if from_sets else catalogue, protocol, 0, seed)
    for stage in (parts.validation, parts.test):
        assert not both_ways(stage.training.links) & as_set(np.column_stack(stage.pairs[:2]))


def test_sets_stay_whole(outfits):
    training = split(outfits, "strict", 0, 0).test.training
    assert set(Counter(training.sets[:, 0]).values()) == {4} and len(training.sets) < len(outfits.sets)
    assert as_set(training.links) == as_set(links_within(training.sets))


@given(protocols, seeds)
def test_each_test_link_has_one_negative_that_is_no_link(catalogue, protocol, seed):
    query, candidate, label = split(catalogue, protocol, 0, seed).test.pairs
    assert query[label].tolist() == query[~label].tolist() and (query != candidate).all()
    assert not as_set(np.column_stack([query, candidate])[~label]) & as_set(catalogue.links)


def test_matched_negatives_are_exactly_the_positives_candidates(catalogue):
    _, candidate, label = split(catalogue, "strict", 0, 0).test.pairs
    assert Counter(candidate[label]) == Counter(candidate[~label])


def test_cold_pairs_all_hold_a_new_product_and_training_none(catalogue):
    test = split(catalogue, "cold", 0, 0).test
    known = test.training.known
    assert not (known[test.pairs.query] & known[test.pairs.candidate]).any()
    for batch in batches.epoch(test.training, 64, np.random.default_rng(0)):
        assert known[np.concatenate(batch)].all()


@pytest.mark.parametrize("protocol", ["paper", "strict"])
def test_an_epoch_has_every_link_once_and_negatives_of_the_protocol_s_kind(catalogue, protocol):
    graph, rng = split(catalogue, protocol, 0, 0).test.training, np.random.default_rng(0)
    epochs = [np.hstack([np.array(batch) for batch in batches.epoch(graph, 100, rng)]) for _ in range(30)]
    assert sorted(epochs[0][:2].T.tolist()) == graph.links.tolist()
    query, positive, negative = np.hstack(epochs)
    assert graph.rules_out(query, negative).mean() < 0.01
    follows_popularity = np.corrcoef(np.bincount(positive, minlength=200), np.bincount(negative, minlength=200))[0, 1]
    assert follows_popularity > 0.8 if graph.matched else follows_popularity < 0.1


@pytest.mark.parametrize("protocol", ["paper", "strict"])
def test_the_ranker_never_learns_from_a_pair_whose_link_is_in_its_graph(catalogue, outfits, protocol):
    for data in (catalogue, outfits):
        graph = split(data, protocol, 0, 0).test.training
        examples = list(hidden_links(graph, np.random.default_rng(0)))
        assert len(examples) == 5
        for rest, pairs in examples:
            positives = as_set(np.column_stack(pairs[:2])[pairs.label])
            assert positives <= as_set(graph.links) and not positives & both_ways(rest.links)


def test_hand_worked_ranking_of_the_whole_catalogue(products):
    # Lower rows score higher. Query 0 knows 1 and 2, so 3 comes first and 4 second; 20 is out of the top ten.
    training = Graph(np.array([[0, 1], [2, 0]]), np.ones(len(products), bool), matched=True)
    pairs = Pairs(np.zeros(4, int), np.array([4, 20, 10, 30]), np.array([1, 1, 0, 0], bool))
    stage = Stage(training, np.array([[0, 4], [0, 20]]), pairs)
    units = evaluate(
        SimpleNamespace(side=products, score=lambda query, candidate: 25.0 - candidate), stage, 0, queries=5, seed=0
    )
    expected = {"acc": 0.75, "auc": 0.75, "precision@5": 0.2, "precision@10": 0.1, "recall@10": 0.5, "ndcg@10": 0.3869}
    assert dict(units[units["slice"] == ""][["metric", "value"]].to_numpy()) == pytest.approx(expected, abs=1e-4)


def test_too_few_links_are_refused(catalogue):
    with pytest.raises(InputError, match="Too little data"):
        split(replace(catalogue, links=catalogue.links[:30]), "paper", 0, 0)
