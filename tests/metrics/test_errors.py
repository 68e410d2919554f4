import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn.metrics import root_mean_squared_error

from reprolib.metrics.errors import rmse


@given(st.lists(st.tuples(st.integers(1, 5), st.integers(1, 5), st.integers(0, 4)), min_size=1))
def test_the_weighted_mean_is_scikit_learns_rmse(rows):
    truth, predicted, unit = np.array(rows).T
    _, values, weights = rmse(truth, predicted, unit)
    assert np.average(values, weights=weights) == pytest.approx(root_mean_squared_error(truth, predicted))


def test_values_lie_on_the_tangent_of_the_root():
    units, values, weights = rmse(np.array([4, 0, 0, 0]), np.zeros(4), np.array([7, 3, 3, 3]))
    assert (units.tolist(), values.tolist(), weights.tolist()) == ([3, 7], [1, 5], [3, 1])


def test_nan_predictions_raise():
    with pytest.raises(ValueError, match="NaN"):
        rmse(np.ones(1), np.array([np.nan]), np.zeros(1))
