import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import accuracy_score, log_loss, roc_auc_score

from reprolib.metrics import binary

scored_rows = st.lists(st.tuples(st.booleans(), st.integers(-3, 3)), max_size=30).map(
    lambda rows: [np.array(column) for column in zip((True, 0), (False, 1), *rows, strict=True)]
)


def test_hand_worked_values():
    labels, scores = np.array([1, 1, 0, 0]), np.array([0.9, 0.4, 0.5, 0.1])
    # Placements are 1, 1/2, 1/2, 1; each lies twice as far from the AUC as a pseudo-value.
    assert binary.auc(labels, scores).tolist() == [1.25, 0.25, 0.25, 1.25]
    assert binary.auc(labels, scores).mean() == 0.75
    assert binary.accuracy(labels, scores, 0.45).tolist() == [1, 0, 0, 1]
    assert binary.best_threshold(labels, np.array([4, 3, 2, 1])) == 2.5


@given(scored_rows)
def test_agrees_with_scikit_learn(rows):
    labels, scores = rows
    assert binary.auc(labels, scores).mean() == pytest.approx(roc_auc_score(labels, scores))
    assert binary.accuracy(labels, scores).mean() == pytest.approx(accuracy_score(labels, scores > 0))


@given(scored_rows)
def test_no_threshold_among_the_scores_beats_the_best(rows):
    labels, scores = rows
    best = binary.accuracy(labels, scores, binary.best_threshold(labels, scores)).mean()
    assert best == max(accuracy_score(labels, scores > threshold) for threshold in scores)


def test_equal_scores_give_chance():
    assert binary.auc(np.arange(100) == 3, np.ones(100)).mean() == 0.5


def test_standard_error_of_auc_matches_its_spread_over_samples():
    rng, labels = np.random.default_rng(0), np.arange(300) < 60
    samples = [binary.auc(labels, rng.normal(size=300) + labels) for _ in range(500)]
    claimed = np.mean([values.std(ddof=1) / 300**0.5 for values in samples])
    assert claimed == pytest.approx(np.std([values.mean() for values in samples]), rel=0.1)


@pytest.mark.parametrize("metric", [binary.auc, binary.accuracy, binary.best_threshold])
def test_nan_scores_raise(metric):
    with pytest.raises(ValueError, match="NaN"):
        metric(np.array([1, 0]), np.array([np.nan, 0]))


def test_group_auc_and_log_loss_match_scikit_learn():
    rng = np.random.default_rng(0)
    labels, scores, groups = rng.integers(2, size=200), rng.integers(-3, 4, size=200) / 2, rng.integers(60, size=200)
    mixed = [group for group in range(60) if len(set(labels[groups == group])) == 2]
    expected = {group: roc_auc_score(labels[groups == group], scores[groups == group]) for group in mixed}
    assert binary.group_auc(labels, scores, groups).to_dict() == pytest.approx(expected)
    assert binary.log_loss(labels, scores).mean() == pytest.approx(log_loss(labels, 1 / (1 + np.exp(-scores))))
