import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from reprolib.study.blocks import BLOCKS, Blocks, Run, block_of, summed
from reprolib.study.intervals import Estimate, estimate, weighted_sum


def repeats(values, weights=1.0):
    """From a row of the blocks' means for each repeat."""
    values = np.array(values, float)
    weights = np.broadcast_to(weights, values.shape)
    return dict(enumerate(np.stack([values * weights, weights], axis=1)))


def test_identical_repeats_give_a_paired_t_interval_over_blocks():
    first, second = np.random.default_rng(0).normal(size=(2, BLOCKS))
    ours = estimate(repeats([first] * 3), repeats([second] * 3)).interval()
    assert ours == pytest.approx(tuple(stats.ttest_rel(first, second).confidence_interval()))


def test_identical_blocks_give_a_t_interval_over_repeats():
    ours = estimate(repeats([[mean] * 5 for mean in (1, 2, 6)])).interval()
    assert ours == pytest.approx(tuple(stats.ttest_1samp([1, 2, 6], 0).confidence_interval()))


def test_noise_that_changes_with_the_repeat_is_not_counted_again_for_the_blocks():
    # The repeats' means are 1 and 4, the blocks' 1 and 4, and the residual mean square is 1.
    figure = estimate(repeats([[0, 2], [2, 6]]))
    assert figure == pytest.approx((2.5, (4.5 / 2) ** 0.5, 1, ((4.5 - 1 / 2) / 2) ** 0.5, 1))
    assert figure.interval()[1] == pytest.approx(2.5 + 12.706 * (2.25 + 2) ** 0.5, abs=1e-3)
    assert estimate(repeats([[0, 2], [2, 0]])).unit_error == 0


def test_uneven_blocks_by_hand():
    # The mean is 0.75, so the cells are 0.75 + 2 * (3 - 2.25) / 4 and 0.75 + 2 * (0 - 0.75) / 4.
    figure = estimate(repeats([[1, 0]] * 2, [3, 1]))
    assert (figure.mean, figure.unit_error) == pytest.approx((0.75, 0.375))


def test_blocks_that_are_empty_or_outweighed_add_no_degrees_of_freedom():
    values = np.random.default_rng(0).normal(size=(3, BLOCKS))
    assert estimate(repeats(values, np.arange(BLOCKS) < 6)) == pytest.approx(estimate(repeats(values[:, :6])))
    assert estimate(repeats(values, np.where(np.arange(BLOCKS) < 4, 1_000, 1))).unit_freedom == pytest.approx(
        3, abs=0.01
    )
    assert estimate(repeats(values, np.linspace(1, 2, BLOCKS))).unit_freedom == BLOCKS - 1


def test_a_difference_takes_the_repeats_that_both_have():
    first, second = repeats([[1, 1], [2, 2], [9, 9]]), repeats([[0, 0], [0, 0]])
    assert estimate(first, second).mean == 1.5


def test_estimates_from_separate_data_combine_with_the_fewer_degrees_of_freedom():
    parts = [Estimate(5, 3, 2, 6, 90), Estimate(1, 4, 4, 8, 50)]
    assert weighted_sum(parts, [1, -1]) == pytest.approx((4, 5, 2, 10, 50))


def test_one_repeat_or_one_unit_decides_nothing():
    assert estimate(repeats([[1, 2, 3]])).interval() == estimate(repeats([[1], [2]])).interval() == (-np.inf, np.inf)


def test_a_units_block_follows_from_its_id_alone():
    """Stored blocks could not be paired with new ones if these moved."""
    assert block_of(pd.Series(["1", "42", "user_000001", "é"])).tolist() == [6, 28, 1, 7]


@given(st.lists(st.tuples(st.integers(0, BLOCKS - 1), st.floats(-5, 5), st.integers(1, 9)), min_size=1))
def test_blocks_keep_the_weighted_mean_through_their_table(units):
    (block, values, weights), blocks, run = np.array(units).T, Blocks(), Run("paper", "tuned", "a")
    blocks.add(run, 3, {("", "", "auc"): summed(block.astype(int), values, weights)})
    stored = Blocks.of_table(blocks.table()).repeats(run, "auc")
    assert list(stored) == [3] and estimate(stored).mean == pytest.approx(np.average(values, weights=weights), abs=1e-5)
