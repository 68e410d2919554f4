import numpy as np
import pandas as pd
import pytest
from scipy import stats

from reprolib.study.intervals import Estimate, estimate, paired_difference


def units(values, weights=1):
    return pd.DataFrame({"unit": range(len(values)), "value": values, "weight": weights})


def test_identical_repeats_give_a_paired_t_interval():
    first, second = np.random.default_rng(0).normal(size=(2, 12))
    ours = paired_difference([units(first)] * 3, [units(second)] * 3).interval()
    assert ours == pytest.approx(tuple(stats.ttest_rel(first, second).confidence_interval()))


def test_identical_units_give_a_t_interval_over_repeats():
    ours = estimate([units([mean] * 5) for mean in (1, 2, 6)]).interval()
    assert ours == pytest.approx(tuple(stats.ttest_1samp([1, 2, 6], 0).confidence_interval()))


def test_both_kinds_of_noise_add_up():
    # Between units and between repeats the variance of the mean is 1 each, with one degree of freedom.
    assert estimate([units([0, 2]), units([2, 4])]) == pytest.approx((2, 2**0.5, 2))


def test_independent_estimates_give_welch_s_interval():
    first, second = [1.0, 2, 6], [0.0, 1, 1, 3, 2]
    ours = estimate([units(first)] * 2).minus_independent(estimate([units(second)] * 2)).interval()
    assert ours == pytest.approx(tuple(stats.ttest_ind(first, second, equal_var=False).confidence_interval()))


def test_the_mean_of_independent_estimates():
    assert Estimate.mean_of_independent([Estimate(1, 2, 5), Estimate(3, 2, 5)]) == pytest.approx((2, 2**0.5, 10))


def test_units_weigh_as_many_rows_as_they_have():
    assert estimate([units([1, 0], [3, 1])] * 2).mean == 0.75


def test_one_repeat_decides_nothing():
    assert estimate([units([1, 2, 3])]).interval() == (-np.inf, np.inf)


def test_pairing_different_units_is_refused():
    with pytest.raises(ValueError, match="same units"):
        paired_difference([units([1, 2])], [units([1, 2, 3])])
