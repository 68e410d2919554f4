from dataclasses import replace
from math import log

import numpy as np
import pandas as pd
import pytest

from reprolib.tasks.links import baselines
from reprolib.tasks.links.graph import Graph
from reprolib.tasks.links.products import Products

ITEMS = pd.DataFrame({"text": ["red hat", "red hat", "blue sock", "", "a"], "category": list("aabbb")})
PRODUCTS = Products(ITEMS, {}, None, None, None)
GRAPH = Graph(np.array([[0, 2], [1, 2], [0, 3], [3, 1], [4, 3]]), np.ones(5, bool), matched=False)


def scores(model, pairs, graph=GRAPH, **settings):
    return model(PRODUCTS, **settings).fit(graph, 1).score(*np.array(pairs).T).tolist()


def test_popularity_is_the_candidate_s_degree_over_the_mean():
    assert scores(baselines.Popularity, [(0, 2), (4, 2), (0, 1), (1, 4)]) == [2, 2, 1, 0]


def test_adamic_adar_ignores_direction():
    assert scores(baselines.AdamicAdar, [(0, 1), (4, 0), (2, 4)]) == pytest.approx(
        [1 / log(2) + 1 / log(3), 1 / log(3), 0]
    )


def test_tfidf_is_a_cosine():
    assert scores(baselines.Tfidf, [(0, 1), (0, 2), (3, 4)]) == pytest.approx([1, 0, 0])


def test_category_pairs_are_set_against_the_protocol_s_negatives():
    # All three links from a go to b, which is 3 of 5 products and the target of 4 of 5 links.
    for graph, expected in ((GRAPH, 3 * 3 / 5), (replace(GRAPH, matched=True), 3 * 4 / 5)):
        assert scores(baselines.CategoryPair, [(0, 4)], graph, both_directions=False) == pytest.approx(
            [log(4 / (expected + 1))]
        )
