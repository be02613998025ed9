"""Estimates with 95% confidence intervals."""

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from scipy.special import bdtr, ndtri, stdtrit


class Estimate(NamedTuple):
    """A mean and its 95% interval. The interval is NaN where there is only one sample."""

    mean: float
    low: float
    high: float

    def text(self, form: str) -> str:
        ends = "" if math.isnan(self.low) else f" [{self.low:{form}}, {self.high:{form}}]"
        return f"{self.mean:{form}}{ends}"

    def __str__(self) -> str:
        return self.text(".4f")


def average(totals: ArrayLike, counts: ArrayLike = 1) -> Estimate:
    """The mean per trial, from each lifetime's total and its number of trials.

    Trials of one life share a brain state, so the lifetime is the independent sample: this is
    the ratio estimator, with Student's t.
    """
    totals, counts = np.broadcast_arrays(np.asarray(totals, float), np.asarray(counts, float))
    mean, n = float(totals.sum() / counts.sum()), len(totals)
    if n < 2:
        return Estimate(mean, math.nan, math.nan)
    error = np.std(totals - mean * counts, ddof=1) / counts.mean() / math.sqrt(n)
    margin = float(stdtrit(n - 1, 0.975) * error)
    return Estimate(mean, mean - margin, mean + margin)


def estimate(totals: ArrayLike, counts: ArrayLike = 1) -> Estimate:
    """The same, but within 0 and 1 if every sample is."""
    totals, counts = np.broadcast_arrays(np.asarray(totals, float), np.asarray(counts, float))
    found, is_share = average(totals, counts), ((totals >= 0) & (totals <= counts)).all()
    return Estimate(*np.clip(found, 0, 1).tolist()) if is_share else found


def difference(one: ArrayLike, other: ArrayLike) -> Estimate:
    """The difference between the means of two independent samples, with Welch's interval."""
    samples = np.asarray(one, float), np.asarray(other, float)
    gap = float(samples[0].mean() - samples[1].mean())
    variances = np.array([sample.var(ddof=1) / len(sample) for sample in samples])
    if not variances.any():
        return Estimate(gap, gap, gap)
    freedom = variances.sum() ** 2 / sum(variances**2 / [len(sample) - 1 for sample in samples])
    margin = float(stdtrit(freedom, 0.975) * math.sqrt(variances.sum()))
    return Estimate(gap, gap - margin, gap + margin)


def hedges_g(one: ArrayLike, other: ArrayLike) -> float:
    """The difference between two means in pooled deviations, corrected for small samples."""
    samples = np.asarray(one, float), np.asarray(other, float)
    freedom = sum(map(len, samples)) - 2
    squares = sum(len(sample) * sample.var() for sample in samples)
    if not squares > 0:
        return math.nan
    gap = samples[0].mean() - samples[1].mean()
    return float(gap / math.sqrt(squares / freedom) * (1 - 3 / (4 * freedom - 1)))


def median(values: ArrayLike) -> Estimate:
    """The median, with the interval between order statistics, which needs six values."""
    ordered = np.sort(np.asarray(values, float))
    if not (n := len(ordered)):
        return Estimate(math.nan, math.nan, math.nan)
    outside = int(np.sum(bdtr(np.arange(n), n, 0.5) <= 0.025)) - 1
    ends = ordered[[outside, -1 - outside]].tolist() if outside >= 0 else [math.nan] * 2
    return Estimate(float(np.median(ordered)), *ends)


def jackknife(values: ArrayLike) -> Estimate:
    """Any statistic, from its value on all samples and then on all but each in turn."""
    whole, *rest = np.asarray(values, float).tolist()
    if (n := len(rest)) < 2:
        return Estimate(whole, math.nan, math.nan)
    margin = float(stdtrit(n - 1, 0.975) * np.std(rest) * math.sqrt(n - 1))
    return Estimate(whole, whole - margin, whole + margin)


def proportion(outcomes: ArrayLike) -> Estimate:
    """The share of independent outcomes that are true, with Wilson's interval."""
    n, share = np.size(outcomes), float(np.mean(np.asarray(outcomes)))
    weight = float(ndtri(0.975)) ** 2 / n
    middle = (share + weight / 2) / (1 + weight)
    margin = math.sqrt(weight * share * (1 - share) + weight**2 / 4) / (1 + weight)
    return Estimate(share, max(0.0, middle - margin), min(1.0, middle + margin))


def proportion_difference(one: ArrayLike, other: ArrayLike) -> Estimate:
    """The difference between two independent shares, with Newcombe's interval."""
    a, b = proportion(one), proportion(other)
    gap = a.mean - b.mean
    below = math.hypot(a.mean - a.low, b.high - b.mean)
    return Estimate(gap, gap - below, gap + math.hypot(a.high - a.mean, b.mean - b.low))
