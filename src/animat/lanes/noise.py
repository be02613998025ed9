"""Random numbers inside a step, as a pure function of (the trial's key, the step, the draw).

Nothing depends on a thread, a lane or a generator's state, and a task run uncompiled gets the same
numbers as the kernel.
"""

import hashlib
import itertools
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import numpy as np
from numpy.typing import NDArray

from animat.lanes.lane import Number, bits_of, from_bits, lift, traced
from animat.lanes.maths import LN2, polynomial, sqrt

_WORD = 0xFFFFFFFF  # Python's integers need the mask; LLVM removes it
_MINUS_TWO_LOG = 2.00008869, 0.991562724, 0.791606724, -0.115644917, 1.4903928
_COS = 0.999993324, -4.93393803, 4.04128361, -1.22212708
_SIN = 3.14158201, -5.16714287, 2.54189897, -0.55463618


def random_word(counter: Number, key: Number, multiplier: Number) -> Number:
    """32 random bits from a counter and two random words. It suits lanes, Python and Numba."""
    # The counter goes through Wellons's "lowbias32" mixer, once for all lanes...
    x = counter * 0x9E3779B9 & _WORD
    x = (x ^ x >> 16) * 0x7FEB352D & _WORD
    x = (x ^ x >> 15) * 0x846CA68B & _WORD
    # ...and then through a permutation that the key chooses.
    x = (x ^ x >> 16 ^ key) * (multiplier | 1) & _WORD
    return x ^ x >> 16


def random_keys(stream: tuple[int | str, ...], count: int) -> NDArray[np.uint32]:
    """`count` pairs of words for `random_word`. Fewer are a prefix of more."""
    digest = hashlib.shake_128(repr(stream).encode()).digest(8 * count)
    return np.frombuffer(digest, "<u4").reshape(count, 2)


class Draws:
    """The draws of one phase of one step. Arguments are bit lanes or Python integers."""

    def __init__(self, key: tuple[Number, Number], step: Number, phase: int) -> None:
        self._key, self._step = key, step
        self._numbers = itertools.count(phase << 16)
        self._spare: Number = None

    def _word(self) -> Number:
        counter = self._step + (next(self._numbers) * 0x85EBCA6B & _WORD)
        return random_word(counter, *self._key)

    def uniform(self) -> Number:
        return _real(self._word() >> 8) * 2.0**-24

    def gaussian(self) -> Number:
        if self._spare is None:
            draw, self._spare = _box_muller(self._word())
        else:
            draw, self._spare = self._spare, None
        return draw


def _box_muller(word: Number) -> tuple[Number, Number]:
    """Two Gaussians from 20 bits of radius, which reach 5.4, and 12 bits of angle.

    Noise needs only four digits, so lanes use shorter polynomials than `log` and `cos` do.
    """
    size = _real(word >> 11 | 1)  # a uniform draw, times 2**21
    half_turns = _real(word & 0x7FF) * 2.0**-11 - (0.5 - 2.0**-12)
    if not traced(word):
        exact = np.sqrt(-2 * np.log(size * 2.0**-21)) * np.where(word & 0x800, -1, 1)[()]
        return exact * np.cos(np.pi * half_turns), exact * np.sin(np.pi * half_turns)
    short = 1 - from_bits(bits_of(size) & 0x7FFFFF | 0x3F000000)  # of the mantissa from 1
    halvings = lift(bits_of(size) >> 23) - 147
    radius = sqrt(halvings * (-2 * LN2) + short * polynomial(short, _MINUS_TWO_LOG))
    radius = from_bits(bits_of(radius) ^ (word << 20 & 0x80000000))
    square = half_turns * half_turns
    return radius * polynomial(square, _COS), radius * (polynomial(square, _SIN) * half_turns)


def _real(word: Number) -> Number:
    return lift(word) if traced(word) else np.float64(word)


_current: ContextVar[Draws] = ContextVar("draws")


@contextmanager
def drawing(draws: Draws) -> Iterator[None]:
    """Makes `draws` the source of `uniform` and `gaussian`."""
    token = _current.set(draws)
    try:
        yield
    finally:
        _current.reset(token)


def _source() -> Draws:
    if (draws := _current.get(None)) is None:
        raise TypeError("this noise is for begin, sense and act: in lifetime, draw from its rng")
    return draws


def uniform(low: Number = 0.0, high: Number = 1.0) -> Number:
    """A uniform draw, new for each agent's step."""
    return (high - low) * _source().uniform() + low


def gaussian(mean: Number = 0.0, deviation: Number = 1.0) -> Number:
    """A Gaussian draw, new for each agent's step."""
    return deviation * _source().gaussian() + mean
