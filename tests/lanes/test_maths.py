"""The error bounds that docs/tasks.md states, against NumPy and SciPy in float64."""

import ctypes

import numpy as np
import pytest
from scipy import special, stats

from animat import lanes
from animat.lanes import jit, noise
from animat.lanes.lane import bits_of
from animat.lanes.program import record


def compiled(function, *columns, step=0):
    """Runs `function(table, *rows)` in the kernel, on float32 columns."""
    inputs = len(columns)

    def body(table):
        results = function(table, *(table[i] for i in range(inputs)))
        for i, result in enumerate(results if isinstance(results, list) else [results]):
            table[inputs + i] = result

    code = jit.MachineCode({"f": record(body)}, inputs + 4, jit.host())
    count = len(columns[0])
    table = code.table(-(-count // code.width))
    for i, column in enumerate(columns):
        table[:, i].flat[:count] = column
    call = ctypes.CFUNCTYPE(None, *[ctypes.c_int64] * 4)(code.addresses["f"])
    call(table.ctypes.data, len(table), step, step + 1)
    return table[:, inputs:].transpose(1, 0, 2).reshape(4, -1)[:, :count].astype(float)


def apply(function, *columns):
    return compiled(lambda _, *rows: function(*rows), *columns)[0]


def grid(low, high):
    return np.linspace(low, high, 200_001).astype(np.float32).astype(float)


WIDE = np.geomspace(1e-37, 1e38, 200_001).astype(np.float32).astype(float)


@pytest.mark.parametrize(
    ("function", "exact", "x", "bound"),
    [
        (lanes.sigmoid, special.expit, grid(-200, 200), lambda x: 3e-7),
        (lanes.sigmoid, special.expit, grid(-6, 6), lambda x: 3e-7),
        (lanes.tanh, np.tanh, grid(-10, 10), lambda x: 6e-7),
        (lanes.cos, np.cos, grid(-1000, 1000), lambda x: 3e-7 + 5e-8 * abs(x)),
        (lanes.cos, np.cos, grid(-4, 4), lambda x: 3e-7 + 5e-8 * abs(x)),
        (lanes.sin, np.sin, grid(-1000, 1000), lambda x: 3e-7 + 5e-8 * abs(x)),
        (lanes.tan, np.tan, grid(-1.4, 1.4), lambda x: 2e-6 * abs(np.tan(x)) + 1e-30),
        (lanes.exp, np.exp, grid(-87, 88), lambda x: (3e-7 + 2e-8 * abs(x)) * np.exp(x)),
        (lanes.log, np.log, WIDE, lambda x: 4e-7 * np.maximum(1, abs(np.log(x)))),
        (lanes.log, np.log, grid(0.1, 10), lambda x: 4e-7 * np.maximum(1, abs(np.log(x)))),
        (lanes.sqrt, np.sqrt, WIDE, lambda x: 6e-8 * np.sqrt(x)),
        (lanes.atan, np.arctan, grid(-50, 50), lambda x: 5e-7),
        (lanes.asin, np.arcsin, grid(-1, 1), lambda x: 5e-7),
        (lanes.acos, np.arccos, grid(-1, 1), lambda x: 5e-7),
        (lanes.floor, np.floor, grid(-50, 50), lambda x: 0),
        (lambda x: lanes.clip(x, -1, 2), lambda x: np.clip(x, -1, 2), grid(-5, 5), lambda x: 0),
        (lambda x: x**3, lambda x: x**3, grid(-9, 9), lambda x: 2e-7 * abs(x**3)),
        (lambda x: x**-2, lambda x: x**-2, grid(0.1, 9), lambda x: 2e-7 * x**-2),
        (lambda x: x**1.5, lambda x: x**1.5, grid(0.01, 100), lambda x: 3e-6 * x**1.5),
        (lambda x: 2**x, np.exp2, grid(-10, 10), lambda x: 3e-6 * 2**x),
        (lambda x: x % 3, lambda x: x % 3, np.arange(-999, 999) / 8, lambda x: 0),
        (lambda x: x // -2, lambda x: x // -2, np.arange(-999, 999) / 8, lambda x: 0),
    ],
)
def test_error_bound(function, exact, x, bound):
    assert (abs(apply(function, x) - exact(x)) <= bound(x)).all()
    np.testing.assert_allclose(function(x), exact(x), rtol=1e-12, atol=1e-12)


def test_atan2_and_hypot_in_every_quadrant():
    y, x = np.random.default_rng(0).normal(size=(2, 100_000)).astype(np.float32).astype(float)
    y[:6], x[:6] = [0, 0, 0, 1, -1, -0.0], [0, 1, -1, 0, 0, -1]
    assert abs(apply(lanes.atan2, y, x) - np.arctan2(y, x)).max() < 5e-7
    np.testing.assert_allclose(apply(lanes.hypot, y, x), np.hypot(y, x), rtol=2e-7)


@pytest.mark.parametrize(
    "function",
    [
        *(lanes.sigmoid, lanes.tanh, lanes.cos, lanes.sin, lanes.exp, lanes.log, lanes.atan),
        *(lambda x: lanes.atan2(1, x), lambda x: lanes.clip(x, 0, 1), lambda x: x**0.5),
    ],
)
def test_nan_is_never_hidden(function):
    assert np.isnan(apply(function, [np.nan])[0])


def test_limits():
    assert apply(lanes.exp, [-1e4, 1e4]).tolist() == [0, np.inf]
    np.testing.assert_equal(apply(lanes.log, [0, np.inf, -1]), [-np.inf, np.inf, np.nan])
    assert apply(lambda x: x**0.5, [0]) == 0


def test_comparisons_and_logic():
    x = np.arange(-3.0, 4)
    for function in (
        lambda x: lanes.where(((x > -2) & (x <= 1)) | (x == 3), x, 9),
        lambda x: lanes.where(~(x != 0) ^ (x >= 2), 1, -x),
        lambda x: (x < 0) * x + 1,
    ):
        np.testing.assert_array_equal(apply(function, x), function(x))


@pytest.fixture(scope="module")
def draws():
    """Two Gaussians from one word, one from the next, and a uniform: by step and key."""
    keys = noise.random_keys(("test",), 20_000)

    def draw(source):
        return [source.gaussian(), source.gaussian(), source.gaussian(), source.uniform()]

    def body(table, low, high):
        return draw(noise.Draws((bits_of(low), bits_of(high)), table.step(), 0))

    kernel = np.array([compiled(body, *keys.T.view(np.float32), step=s) for s in range(3)])
    plain = np.array([draw(noise.Draws(tuple(keys.T.astype(np.int64)), s, 0)) for s in range(3)])
    return kernel, plain


def test_noise_is_the_same_uncompiled(draws):
    np.testing.assert_allclose(*draws, atol=2e-4)


def test_noise_has_its_distribution_and_no_correlation(draws):
    kernel, _ = draws
    for i, law in enumerate(["norm", "norm", "norm", "uniform"]):
        assert stats.kstest(kernel[:, i].ravel(), law).pvalue > 1e-3
    for series in kernel.reshape(12, -1), kernel.reshape(12, -1) ** 2:
        assert abs(np.corrcoef(series) - np.eye(12)).max() < 4.5 / np.sqrt(kernel.shape[2])


def test_one_key_gives_white_noise_over_time():
    steps = np.arange(100_000)
    for key in noise.random_keys(("time",), 3).tolist():
        series = noise.Draws(key, steps, 0).gaussian()
        assert stats.kstest(series, "norm").pvalue > 1e-3
        lags = [np.corrcoef(series[:-lag], series[lag:])[0, 1] for lag in range(1, 20)]
        assert np.abs(lags).max() < 4.5 / np.sqrt(len(steps))
