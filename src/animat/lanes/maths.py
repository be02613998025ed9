"""Mathematics that works both on lanes and, in float64, on floats and NumPy arrays.

On lanes each function is built from IEEE operations alone, so every processor gives the same bits.
The polynomials are minimax fits. docs/tasks.md lists the error bounds, which the tests enforce.
"""

import math
import numbers
from collections.abc import Callable, Sequence

import numpy as np
from scipy.special import expit

from animat.lanes.lane import (
    BITS,
    MASK,
    REAL,
    Known,
    Lane,
    Number,
    bits_of,
    from_bits,
    lift,
    traced,
)

LN2 = 0.6931471805599453
_ROUND = 1.5 * 2.0**23  # adding it leaves the nearest integer in the low mantissa bits
_SIGN = 0x80000000

_EXP2 = 1.0, 0.693147004, 0.240222424, 0.0555073358, 0.00967151299, 0.00132647285  # on +-1/2
_COS_PI = 1.0, -4.93479538, 4.05845118, -1.33209383, 0.220080659  # in f*f, for f in +-1/2
_SIN_PI = 3.14159274, -5.1677103, 2.55007768, -0.598292172, 0.0776594058  # likewise, times f
_LOG1P = (
    *(0.99999994, -0.500003457, 0.333356082, -0.249715596),
    *(0.198842347, -0.172124252, 0.163381487, -0.103787236),
)  # times u, for 1 + u between the roots of 1/2 and 2
_ATAN = (
    *(1.0, -0.333330721, 0.199926198, -0.142036468, 0.106409408),
    *(-0.0750430971, 0.0426917039, -0.0160687473, 0.00284991995),
)  # in r*r, times r, for r in [0, 1]


def _instruction(op: str, uncompiled: Callable[[Number], Number]) -> Callable[[Number], Number]:
    return lambda x: Lane(op, REAL, lift(x)) if traced(x) else uncompiled(x)


sqrt = _instruction("sqrt", np.sqrt)
floor = _instruction("floor", np.floor)


def where(condition: Number, x: Number, y: Number) -> Number:
    """`x` where the condition holds and `y` elsewhere. Both are always computed."""
    if type(condition) is int:
        condition = lift(condition, MASK).detail
    if isinstance(condition, bool | np.bool_ | Known):
        chosen = x if condition else y
        if traced(condition, chosen):
            return lift(chosen)
        return chosen if isinstance(chosen, np.floating) else np.float64(chosen)
    if not traced(condition, x, y):
        return np.asarray(np.where(condition, x, y))[()]
    return Lane("select", REAL, lift(condition, MASK), lift(x), lift(y))


def minimum(x: Number, y: Number) -> Number:
    """The smaller value. A NaN in `x` stays NaN."""
    return where(y < x, y, x)


def maximum(x: Number, y: Number) -> Number:
    """The larger value. A NaN in `x` stays NaN."""
    return where(y > x, y, x)


def clip(x: Number, low: Number, high: Number) -> Number:
    return minimum(maximum(x, low), high)


def polynomial(x: Number, coefficients: Sequence[float]) -> Number:
    if len(coefficients) > 5:  # two short chains, which the processor runs side by side
        square = x * x
        return polynomial(square, coefficients[::2]) + x * polynomial(square, coefficients[1::2])
    total = coefficients[-1]
    for coefficient in reversed(coefficients[:-1]):
        total = total * x + coefficient
    return total


def _split(t: Lane, offset: int = 0) -> tuple[Lane, Lane]:
    """The integer nearest `t`, plus `offset`, in the low bits of a word; and the remainder."""
    shifted = t + (_ROUND + offset)
    return bits_of(shifted), t - (shifted - (_ROUND + offset))


def falling_logistic(t: Number) -> Number:
    """1 / (1 + 2**t), which is sigmoid(-t ln 2). A NaN gives 0 or 1."""
    if not traced(t):
        return expit(-LN2 * t)
    # Clamp to +-60 as integers, which leaves the multiply-add units free.
    word = Lane("smin", BITS, bits_of(t), lift(0x42700000, BITS))
    word = Lane("umin", BITS, word, lift(0xC2700000, BITS))
    n, f = _split(from_bits(word), offset=127)
    # 2**f is above/below, a Pade form, so one division serves for it and for the logistic.
    even = f * f + 25.0389805
    above, below = f * 8.67779541 + even, f * -8.67779541 + even
    return below / (from_bits(n << 23) * above + below)


def sigmoid(x: Number) -> Number:
    return falling_logistic(x * (-1 / LN2)) + 0.0 * clip(x, -1, 1)  # the last term keeps a NaN


def tanh(x: Number) -> Number:
    if not traced(x):
        return np.tanh(x)
    near_zero = polynomial(x * x, (1, -1 / 3, 2 / 15, -17 / 315)) * x
    return where(abs(x) < 0.2, near_zero, 2 * sigmoid(2 * x) - 1)


def exp(x: Number) -> Number:
    if not traced(x):
        return np.exp(x)
    n, f = _split(x * (1 / LN2), offset=127)
    value = polynomial(f, _EXP2) * from_bits(n << 23)
    return where(x > 88.0, math.inf, where(x < -87.0, 0.0, value))


def log(x: Number) -> Number:
    if not traced(x):
        return np.log(x)
    root_half = 0x3F3504F3
    shifted = bits_of(lift(x)) + (0x3F800000 - root_half)
    u = from_bits((shifted & 0x7FFFFF) + root_half) - 1.0
    value = where(x < math.inf, u * polynomial(u, _LOG1P) + lift((shifted >> 23) - 127) * LN2, x)
    return where(x < 0, math.nan, where(abs(x) < 2.0**-126, -math.inf, value))


def power(x: Number, exponent: Number) -> Number:
    """`x ** exponent`. Unless the exponent is a fixed whole number, `x` must not be negative."""
    if not traced(x, exponent):
        return np.power(np.float64(x), exponent)
    if isinstance(exponent, numbers.Real) and float(exponent).is_integer():
        n = int(float(exponent))
        if n <= 1:
            return x if n == 1 else 1.0 if n == 0 else 1 / power(x, -n)
        half = power(x, n // 2)
        return half * half * x if n % 2 else half * half
    return where(exponent == 0, 1.0, exp(exponent * log(lift(x))))


def _flip_if_odd(value: Lane, n: Lane) -> Lane:
    return from_bits(bits_of(value) ^ (n << 31))


def cos(angle: Number) -> Number:
    if not traced(angle):
        return np.cos(angle)
    n, f = _split(angle * (1 / math.pi))
    return _flip_if_odd(polynomial(f * f, _COS_PI), n)


def sin(angle: Number) -> Number:
    if not traced(angle):
        return np.sin(angle)
    n, f = _split(angle * (1 / math.pi))
    return _flip_if_odd(polynomial(f * f, _SIN_PI) * f, n)


def tan(angle: Number) -> Number:
    return sin(angle) / cos(angle)


def atan2(y: Number, x: Number) -> Number:
    if not traced(y, x):
        return np.arctan2(y, x)
    y, x = lift(y), lift(x)
    steep = abs(y) > abs(x)
    # The floor makes 0/0 give 0, and the order of the operands passes on a NaN in either.
    ratio = minimum(abs(y), abs(x)) / maximum(abs(x), maximum(abs(y), 2.0**-126))
    angle = polynomial(ratio * ratio, _ATAN) * ratio
    angle = where(steep, math.pi / 2 - angle, angle)
    angle = where(bits_of(x) >= _SIGN, math.pi - angle, angle)
    return from_bits(bits_of(angle) ^ (bits_of(y) & _SIGN))


def atan(x: Number) -> Number:
    return atan2(x, 1.0)


def asin(x: Number) -> Number:
    return atan2(x, sqrt((1 - x) * (1 + x)))


def acos(x: Number) -> Number:
    return atan2(sqrt((1 - x) * (1 + x)), x)


def hypot(x: Number, y: Number) -> Number:
    return sqrt(x * x + y * y)
