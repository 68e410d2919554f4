import numpy as np
import pandas as pd
import pytest
from scipy import stats

from reprolib.study.intervals import Estimate, estimate, paired_difference, weighted_sum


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
    # Between repeats and between units the standard error is 1 each, with one degree of freedom: t is 12.706.
    figure = estimate([units([0, 2]), units([2, 4])])
    assert figure == pytest.approx((2, 1, 1, 1, 1))
    assert figure.interval()[1] == pytest.approx(2 + 12.706 * 2**0.5, abs=1e-3)


def test_estimates_from_separate_data_combine_with_the_fewer_degrees_of_freedom():
    parts = [Estimate(5, 3, 2, 6, 90), Estimate(1, 4, 4, 8, 50)]
    assert weighted_sum(parts, [1, -1]) == pytest.approx((4, 5, 2, 10, 50))


def test_units_weigh_as_many_rows_as_they_have():
    assert estimate([units([1, 0], [3, 1])] * 2).mean == 0.75


def test_one_repeat_decides_nothing():
    assert estimate([units([1, 2, 3])]).interval() == (-np.inf, np.inf)


def test_pairing_different_units_is_refused():
    with pytest.raises(ValueError, match="same units"):
        paired_difference([units([1, 2])], [units([1, 2, 3])])
