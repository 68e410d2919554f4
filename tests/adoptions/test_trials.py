"""The weighted estimate of a trial, against the simulator's known truth."""

from itertools import product

import numpy as np
import pytest

from reprolib.study.blocks import block_of, figures_of, summed
from reprolib.study.intervals import estimate
from reprolib.tasks.adoptions import success
from reprolib.tasks.adoptions.datasets import Community
from reprolib.tasks.adoptions.evaluation import evaluate_success
from reprolib.tasks.adoptions.recommended import Recommended
from reprolib.tasks.adoptions.simulator import Dials, Size
from reprolib.tasks.adoptions.splits import Trial

SIZE = Size(5_000, 240, 10_000, regulars=375, public=5_000, months=12)
ESTIMATED = {success.MEASURED: success.KNOWN, success.TRUE_PERSONAL: success.KNOWN_PERSONAL}


def measured(effect, seed):
    """The figures of `recommended` over five folds."""
    data, truth = Community(SIZE, Dials(effect), seed, is_trial=True).build()
    block, repeats = block_of(data.users["user_id"]), {}
    for repeat in range(5):
        stage = Trial(data, truth, None, 0, repeat).stage("test")
        units = evaluate_success(Recommended(stage.fields, trees=1).fit(stage.training), stage)
        for (*_, metric), blocks in figures_of(units, block[units["unit"]]).items():
            repeats.setdefault(metric, {})[repeat] = blocks
    return {metric: estimate(blocks) for metric, blocks in repeats.items()}


@pytest.mark.parametrize("effect", [0.0, 0.15])
def test_the_estimate_covers_the_truth_and_finds_a_personal_gain_only_where_there_is_one(effect):
    trials, covered = [measured(effect, seed) for seed in range(3)], []
    for figures, (found, known) in product(trials, ESTIMATED.items()):
        low, high = figures[found].interval()
        covered.append(low <= figures[known].mean <= high)
        assert high - low < 0.2
    assert sum(covered) >= 5  # of six 95% intervals, one may miss
    is_found = [figures[success.TRUE_PERSONAL].interval()[0] > 0 for figures in trials]
    assert is_found == [effect > 0] * 3
    assert effect or max(figures[success.CLAIMED_PERSONAL].mean for figures in trials) < 0.005


def test_over_many_trials_the_interval_covers_the_truth_and_an_unweighted_rate_does_not():
    data, truth = Community(SIZE, Dials(0.15), 0, is_trial=True).build()
    rng, block, covered, plain = np.random.default_rng(0), block_of(data.users["user_id"]), [], []
    people, chances = np.arange(SIZE.users), np.array([0.7, 0.1, 0.05, 0.05, 0.05, 0.05])
    # A rule that gives the common arm to those who would do badly anyway.
    pick = np.where(truth.disposition < 0, 0, truth.chance(people[:, None], np.arange(1, 6)[None]).argmax(axis=1) + 1)
    known = truth.chance(people, pick).mean()
    for _ in range(200):
        arm = rng.choice(6, SIZE.users, p=chances)
        worked, folds = 1.0 * (rng.random(SIZE.users) < truth.chance(people, arm)), {}
        for fold in range(5):
            rows = people[fold::5]
            values = success.rate(rows, worked[rows], (arm == pick)[rows] / chances[arm[rows]])
            folds[fold] = summed(block[rows], values.to_numpy(), np.ones(len(rows)))
        low, high = estimate(folds).interval()
        covered.append(low <= known <= high)
        plain.append(worked[arm == pick].mean())
    assert np.mean(covered) >= 0.93 and np.mean(plain) < known - 0.1
