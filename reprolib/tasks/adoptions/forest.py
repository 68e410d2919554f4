"""Boosted trees as plain arrays, since scikit-learn saves its own only by pickle."""

from typing import NamedTuple

import numpy as np
from sklearn.ensemble import HistGradientBoostingClassifier


class Forest(NamedTuple):
    """The nodes of all trees in a row. A leaf is its own two children."""

    baseline: float
    roots: np.ndarray
    feature: np.ndarray
    threshold: np.ndarray  # infinite at a split by category: toward the side that an unseen category takes
    left: np.ndarray
    right: np.ndarray
    value: np.ndarray
    other_side: np.ndarray  # node * n_codes + code, for each category that takes the other side
    n_codes: int

    def decision_function(self, features: np.ndarray) -> np.ndarray:
        nodes = np.tile(self.roots, (len(features), 1))
        while (self.left[nodes] != nodes).any():
            values, threshold = np.take_along_axis(features, self.feature[nodes], axis=1), self.threshold[nodes]
            turns = np.isinf(threshold) & np.isin(nodes * self.n_codes + values.astype(int), self.other_side)
            nodes = np.where((values <= threshold) ^ turns, self.left[nodes], self.right[nodes])
        return self.baseline + self.value[nodes].sum(axis=1)


def exported(trees: HistGradientBoostingClassifier, n_codes: int, sample: np.ndarray) -> Forest:
    """The trees are private to scikit-learn, so the copy is checked against them on a ``sample`` of features."""
    columns, categories = np.arange(trees.n_features_in_), []
    if trees.is_categorical_ is not None:  # it moves these columns to the front, and numbers their values
        columns = np.argsort(~trees.is_categorical_, kind="stable")
        categories = trees._preprocessor.named_transformers_["encoder"].categories_
    predictors = [predictor for (predictor,) in trees._predictors]
    sizes = [len(predictor.nodes) for predictor in predictors]
    nodes, roots = np.concatenate([predictor.nodes for predictor in predictors]), np.cumsum(sizes) - sizes
    tree, is_leaf = np.repeat(np.arange(len(sizes)), sizes), nodes["is_leaf"] > 0
    threshold, other_side = nodes["num_threshold"].copy(), [np.zeros(0, int)]
    for number in np.flatnonzero(nodes["is_categorical"] & ~is_leaf):
        node = nodes[number]
        bitset = predictors[tree[number]].raw_left_cat_bitsets[node["bitset_idx"]]
        codes = categories[node["feature_idx"]]
        goes_left = np.unpackbits(bitset.astype("<u4").view(np.uint8), bitorder="little")[: len(codes)]
        threshold[number] = np.inf if node["missing_go_to_left"] else -np.inf
        other_side.append(number * n_codes + codes[goes_left != node["missing_go_to_left"]].astype(int))
    children = (np.where(is_leaf, np.arange(len(nodes)), roots[tree] + nodes[side]) for side in ("left", "right"))
    left, right = children
    splits = columns[nodes["feature_idx"]], threshold, left, right
    forest = Forest(
        trees._baseline_prediction.item(), roots, *splits, nodes["value"], np.concatenate(other_side), n_codes
    )
    if not np.allclose(forest.decision_function(sample), trees.decision_function(sample)):
        raise RuntimeError("This version of scikit-learn lays its trees out in a way that reprolib cannot save.")
    return forest
