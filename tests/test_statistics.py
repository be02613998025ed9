import numpy as np
import pytest
from scipy import stats

from animat.statistics import difference, estimate, jackknife, proportion

ONE, OTHER = np.random.default_rng(0).normal([[0], [1]], [[1], [3]], (2, 15))


def test_intervals_match_scipy():
    student = tuple(stats.ttest_1samp(ONE, 0).confidence_interval())
    assert estimate(ONE)[1:] == pytest.approx(student)
    left_out = [np.delete(ONE, i).mean() for i in range(len(ONE))]
    assert jackknife([ONE.mean(), *left_out])[1:] == pytest.approx(student)
    welch = stats.ttest_ind(ONE, OTHER[:9], equal_var=False).confidence_interval()
    assert difference(ONE, OTHER[:9])[1:] == pytest.approx(tuple(welch))
    wilson = stats.binomtest(3, 20).proportion_ci(method="wilson")
    assert proportion(np.arange(20) < 3)[1:] == pytest.approx(tuple(wilson))


def test_the_interval_covers_the_truth_when_trials_share_a_life():
    rng, covered = np.random.default_rng(1), 0
    for _ in range(1000):
        counts = rng.integers(1, 30, 100)
        _, low, high = estimate(rng.binomial(counts, rng.uniform(0, 1, 100)), counts)
        covered += low < 0.5 < high
    assert 925 < covered < 970
