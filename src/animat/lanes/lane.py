"""The vector number.

Arithmetic on a `Lane` computes nothing: it records an expression for `codegen` to compile.
"""

from __future__ import annotations

import itertools
import numbers
from collections.abc import Callable, Iterable
from typing import Any, NoReturn

import numpy as np

REAL, MASK, BITS = "real", "mask", "bits"  # float32, bool, uint32

# A Lane while a task is traced; a float or a NumPy array when it runs uncompiled.
Number = Any


def _operator(op: str, result: str | None = None, swap: bool = False) -> Callable[..., Any]:
    def method(x: Lane, y: object) -> Any:
        if not isinstance(y, Lane | numbers.Real | np.bool_):
            return NotImplemented
        kind = BITS if x.kind == BITS else MASK if op in ("and", "or", "xor") else REAL
        if op in ("add", "sub") and x.kind == MASK == getattr(y, "kind", None):
            # NumPy would read the sum as "or", so the two ways of running would disagree.
            raise TypeError("conditions cannot be added or subtracted: use where(condition, 1, 0)")
        a, b = (lift(value, kind) for value in ((y, x) if swap else (x, y)))
        if kind == REAL and op in ("add", "sub"):
            # Fusing here, and never in LLVM, gives every processor the same roundings.
            if b.op == "mul":
                factor, other = b.operands
                return Lane("fma", REAL, factor if op == "add" else -factor, other, a)
            if a.op == "mul":
                return Lane("fma", REAL, *a.operands, b if op == "add" else -b)
        return Lane(op, result or kind, a, b)

    return method


class Lane:
    """One number per agent, known only once the kernel runs."""

    __slots__ = ("detail", "kind", "op", "operands", "serial")
    __array_ufunc__ = None  # NumPy scalars defer to the operators below
    _serials = itertools.count()

    def __init__(self, op: str, kind: str, *operands: Lane, detail: Any = None) -> None:
        self.op, self.kind, self.operands, self.detail = op, kind, operands, detail
        self.serial = next(self._serials)

    __add__, __radd__ = _operator("add"), _operator("add", swap=True)
    __sub__, __rsub__ = _operator("sub"), _operator("sub", swap=True)
    __mul__, __rmul__ = _operator("mul"), _operator("mul", swap=True)
    __truediv__, __rtruediv__ = _operator("div"), _operator("div", swap=True)
    __lt__, __le__ = _operator("<", MASK), _operator("<=", MASK)
    __gt__, __ge__ = _operator(">", MASK), _operator(">=", MASK)
    __eq__, __ne__ = _operator("==", MASK), _operator("!=", MASK)
    __and__ = __rand__ = _operator("and")
    __or__ = __ror__ = _operator("or")
    __xor__ = __rxor__ = _operator("xor")
    __lshift__, __rshift__ = _operator("shl"), _operator("shr")

    def __pos__(self) -> Lane:
        return self

    def __neg__(self) -> Lane:
        return Lane("neg", REAL, lift(self))

    def __abs__(self) -> Lane:
        return Lane("fabs", REAL, lift(self))

    def __invert__(self) -> Any:
        return self ^ (0xFFFFFFFF if self.kind == BITS else True)

    def __pow__(self, exponent: Number) -> Any:
        from animat.lanes.maths import power

        return power(self, exponent)

    def __rpow__(self, base: Number) -> Any:
        return lift(base) ** self

    def __floordiv__(self, divisor: Number) -> Lane:
        return Lane("floor", REAL, self / divisor)

    def __rfloordiv__(self, dividend: Number) -> Lane:
        return lift(dividend) // self

    def __mod__(self, divisor: Number) -> Any:
        return self - (self // divisor) * divisor

    def __rmod__(self, dividend: Number) -> Any:
        return lift(dividend) % self

    def __bool__(self) -> NoReturn:
        raise TypeError(
            "this value changes as the agent lives, so if, while, and, or, not, min and max cannot "
            "decide on it: use &, |, ~, and where(condition, a, b), minimum or maximum from "
            "animat.lanes"
        )

    def __float__(self) -> NoReturn:
        raise TypeError(
            "this value changes as the agent lives, so it is not a Python number: "
            "use the functions in animat.lanes, not those in math"
        )

    __int__ = __index__ = __float__


class Known(Lane):
    """A condition whose answer is the same for every agent, and is known while tracing."""

    __slots__ = ()

    def __init__(self, answer: bool) -> None:
        super().__init__("constant", MASK, detail=answer)

    def __bool__(self) -> bool:  # type: ignore[override]
        return bool(self.detail)

    def __and__(self, other: Any) -> Any:
        return lift(other, MASK) if self else self

    def __or__(self, other: Any) -> Any:
        return self if self else lift(other, MASK)

    def __invert__(self) -> Known:
        return Known(not self)


def lift(value: Number, kind: str = REAL) -> Lane:
    """`value` as a Lane of the given kind."""
    if not isinstance(value, Lane):
        if kind == MASK and type(value) is int and value < 0:
            raise TypeError("~ turns Python's True into -2: for a setting, write `not` instead")
        return Lane("constant", kind, detail={REAL: float, MASK: bool, BITS: int}[kind](value))
    if value.kind == kind:
        return value
    if kind == BITS:
        raise TypeError("random bits and real numbers cannot be mixed")
    if kind == MASK:
        return Lane("!=", MASK, value, lift(0, value.kind))
    if value.kind == MASK:
        return Lane("select", REAL, value, lift(1.0), lift(0.0))
    return Lane("to_real", REAL, value)  # bits are read as a signed integer


def traced(*values: Number) -> bool:
    return any(isinstance(value, Lane) for value in values)


def bits_of(x: Lane) -> Lane:
    return Lane("bitcast", BITS, x)


def from_bits(x: Lane) -> Lane:
    return Lane("bitcast", REAL, x)


def row(index: int) -> Lane:
    """A row of the kernel's table, which has one column per agent."""
    return Lane("row", REAL, detail=index)


def in_order(results: Iterable[Lane]) -> list[Lane]:
    """Everything that `results` depend on, oldest first."""
    found: dict[int, Lane] = {}
    pending = list(results)
    while pending:
        lane = pending.pop()
        if lane.serial not in found:
            found[lane.serial] = lane
            pending.extend(lane.operands)
    return [found[serial] for serial in sorted(found)]


def listing(results: Iterable[Lane]) -> tuple[Any, ...]:
    """A value that is equal for two recordings just when they compute alike."""
    results = list(results)
    lanes = in_order(results)
    place = {lane.serial: i for i, lane in enumerate(lanes)}
    lines = [
        (lane.op, repr(lane.detail), *(place[operand.serial] for operand in lane.operands))
        for lane in lanes
    ]
    return *lines, *(place[lane.serial] for lane in results)
