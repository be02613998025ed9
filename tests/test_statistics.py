import numpy as np
import pytest
from scipy import special, stats

from animat.statistics import (
    difference,
    estimate,
    hedges_g,
    jackknife,
    median,
    proportion,
    proportion_difference,
)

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


def test_newcombes_interval_is_the_published_one():
    # Newcombe (1998), Table II, method 10: 56/70 against 48/80.
    found = proportion_difference(np.arange(70) < 56, np.arange(80) < 48)
    assert found == pytest.approx((0.2, 0.0524, 0.3339), abs=1e-4)


def test_hedges_g_follows_from_students_t():
    one, other = np.random.default_rng(0).normal([[1], [0]], 1, (2, 12))
    d = stats.ttest_ind(one, other).statistic * np.sqrt(2 / 12)
    exact = special.gamma(11) / special.gamma(10.5) / np.sqrt(11)
    assert hedges_g(one, other) == pytest.approx(d * exact, rel=1e-3)


@pytest.mark.parametrize("count", [5, 6, 15, 40])
def test_the_medians_interval_is_scipys(count):
    values = np.random.default_rng(count).normal(size=count)
    expected = stats.quantile_test(values).confidence_interval()
    np.testing.assert_allclose(median(values), [np.median(values), *expected])
