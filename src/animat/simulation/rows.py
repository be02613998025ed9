"""The table in which every number of a life has a row."""

from collections.abc import Iterable, Sequence
from typing import Protocol

from animat.lanes import Number, where


class Rows(Protocol):
    """Either a recording `Table`, which becomes the kernel, or a `Life`, which holds floats."""

    def __getitem__(self, index: int) -> Number: ...
    def __setitem__(self, index: int, value: Number) -> None: ...
    def end_pass(self) -> None: ...
    def step(self, ahead: int = 0) -> Number: ...
    def time(self, dt: float, ahead: int = 0) -> Number: ...


class Layout:
    """Hands out rows in order."""

    def __init__(self) -> None:
        self.size = 0

    def take(self, count: int) -> list[int]:
        self.size += count
        return list(range(self.size - count, self.size))


def get(table: Rows, rows: Iterable[int]) -> list[Number]:
    return [table[row] for row in rows]


def put(table: Rows, rows: Iterable[int], values: Sequence[Number]) -> None:
    for row, value in zip(rows, values, strict=True):
        table[row] = value


def unless_held(value: Number, held: Number) -> Number:
    """`held` is None where a channel is never held, and NaN where it is free just now."""
    return value if held is None else where(held == held, held, value)


def numbered(prefix: str, neurons: int) -> list[str]:
    """Channel names for each neuron. They count from 1, as in the papers."""
    return [f"{prefix}_{i + 1}" for i in range(neurons)]
