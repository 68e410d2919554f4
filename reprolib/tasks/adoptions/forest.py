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
        """A tree at a time, each row going down only until it reaches its leaf."""
        values, totals = features.ravel(), np.full(len(features), self.baseline)
        children, is_leaf = np.column_stack([self.right, self.left]), self.left == np.arange(len(self.left))
        by_category = np.isinf(self.threshold)
        for root in self.roots:
            rows, nodes = np.arange(len(features)), np.full(len(features), root)
            while len(rows):
                if (arrived := is_leaf[nodes]).any():
                    totals[rows[arrived]] += self.value[nodes[arrived]]
                    rows, nodes = rows[~arrived], nodes[~arrived]
                asked = values[rows * features.shape[1] + self.feature[nodes]]
                goes_left, splits = asked <= self.threshold[nodes], np.flatnonzero(by_category[nodes])
                if len(splits):
                    keys = nodes[splits] * self.n_codes + asked[splits].astype(int)
                    near = self.other_side[(keys.min() <= self.other_side) & (self.other_side <= keys.max())]
                    goes_left[splits] ^= np.isin(keys, near)
                nodes = children.ravel()[2 * nodes + goes_left]
        return totals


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
