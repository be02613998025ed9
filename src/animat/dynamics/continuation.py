"""Follows curves of equilibria by pseudo-arclength continuation.

The curves are made to land on *stations*, values of the parameter at which every equilibrium is
known. Any equilibrium there that no curve has landed on starts a new curve.
"""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from animat.circuit.ctrnn import Floats
from animat.dynamics.field import TAU, activation, state_scale
from animat.dynamics.fixed_points import Equilibria
from animat.dynamics.newton import Corrector

_FEWEST_STEPS = 50  # across the whole range
_SHARPEST_TURN = 0.2  # radians in one step
_CROSSING = 1e-3  # of a full stride: curves that pass closer than this are taken to cross


class Node(NamedTuple):
    x: Floats  # the state, and then the parameter
    tangent: Floats
    orientation: int
    activation: Floats


class Family:
    """The circuits `base + p * direction`, for p from `low` to `high`."""

    def __init__(self, base: Floats, direction: Floats, low: float, high: float) -> None:
        self.base, self.direction, self.low, self.high = base, direction, low, high
        self._corrector = Corrector(base, direction)
        self.varies_time = bool(direction[TAU].any())

    def table(self, p: float) -> Floats:
        return self.base + p * self.direction

    def node(self, guess: Floats, heading: Floats, fix_p: bool = False) -> Node | None:
        """The equilibrium abreast of `guess`, with its tangent pointing along `heading`."""
        x = guess.copy()
        tangent, sign = self._corrector.correct(x, self._corrector.along_p if fix_p else heading)
        if not sign:
            return None
        if fix_p:
            x[-1] = guess[-1]  # to the last bit
            if tangent @ heading < 0:
                tangent, sign = -tangent, -sign
        tangent /= math.sqrt(tangent @ tangent)
        return Node(x, tangent, sign, activation(self.table(x[-1]), x[:-1]))

    def between(self, a: Node, b: Node) -> Node | None:
        return self.node((a.x + b.x) / 2, a.tangent)

    def stride(self, a: Node, b: Node) -> float:
        """The distance from a to b, where 1 is the longest safe step.

        All curvature comes from the sigmoids, so a step is short where any of them is steep.
        """
        safe = 0.3 + 0.2 * np.minimum(np.abs(a.activation), np.abs(b.activation))
        along_p = abs(b.x[-1] - a.x[-1]) * _FEWEST_STEPS / (self.high - self.low)
        if self.varies_time:  # eigenvalues go as its inverse, so it is ratios that count
            along_p = max(along_p, 5 * abs(math.log(b.x[-1] / a.x[-1])))
        return float(max(along_p, (np.abs(b.activation - a.activation) / safe).max()))


class Tracer:
    """Traces every curve through the `seeds` at the `stations`, the range's ends among them."""

    def __init__(
        self, family: Family, stations: list[float], seeds: Sequence[Equilibria], most_steps: int
    ) -> None:
        self._family, self._stations, self._steps_left = family, stations, most_steps
        self._seeds = {
            p: [point for point in found if not point.degenerate]
            for p, found in zip(stations, seeds, strict=True)
        }
        self._reached = {p: np.empty((0, family.base.shape[1] + 1)) for p in stations}
        self._same = 1e-7 * state_scale(family.table(family.high))
        self.complete = not any(found.exhausted for found in seeds)

    def curves(self) -> Iterator[list[Node]]:
        seeds = [(p, point) for p, found in self._seeds.items() for point in found]
        # Stable ones first, in case the steps run out.
        for p, point in sorted(seeds, key=lambda seed: not seed[1].stable):
            x = np.append(point.state, p)
            if not self._claim(x):
                continue
            start = self._family.node(x, np.eye(len(x))[-1], fix_p=True)
            if start is None or self._steps_left <= 0:
                self.complete = False
                continue
            ahead = self._follow(start)
            if ahead and np.abs(ahead[-1].x - x).max() < self._same:  # a closed loop
                yield [start, *ahead]
            else:
                behind = [_reversed(node) for node in self._follow(_reversed(start))]
                yield [*behind[::-1], start, *ahead]

    def _claim(self, x: Floats) -> bool:
        """Notes that a curve has reached this point of a station. False if one had already."""
        reached = self._reached[x[-1]]
        if (np.abs(reached - x).max(1) < self._same + 1e-12 * np.abs(x).max()).any():
            return False
        self._reached[x[-1]] = np.vstack([reached, x])
        return True

    def _follow(self, node: Node) -> list[Node]:
        family, nodes = self._family, list[Node]()
        width = family.high - family.low
        step = min(0.05, width / _FEWEST_STEPS)
        while node.x[-1] != (family.high if node.tangent[-1] >= 0 else family.low):
            self._steps_left -= 1
            if self._steps_left < 0 or step < 1e-13 * (1 + abs(node.x[-1])):
                # A bifurcation exactly on an end of the range cannot be landed on. No loss.
                to_end = min(node.x[-1] - family.low, family.high - node.x[-1])
                self.complete &= bool(self._steps_left >= 0 and to_end < 1e-6 * width)
                break
            new, step = self._step(node, step)
            if new is not None:
                nodes.append(node := new)
                if node.x[-1] in self._reached and not self._claim(node.x):
                    break
        return nodes

    def _step(self, node: Node, step: float) -> tuple[Node | None, float]:
        """Tries one step. Returns the new node if it is safe, and the length to try next."""
        p, speed, stations = float(node.x[-1]), float(node.tangent[-1]), self._stations
        below = stations[max(bisect_left(stations, p) - 1, 0)]
        above = stations[min(bisect_right(stations, p), len(stations) - 1)]
        station = above if speed >= 0 else below
        landing = abs(step * speed) >= abs(station - p)
        length = (station - p) / speed if landing else step
        guess = node.x + length * node.tangent
        if landing:
            guess[-1] = station
        new = self._family.node(guess, node.tangent, fix_p=landing)
        if new is None:
            return None, length / 2
        stride = self._family.stride(node, new)
        turn, miss = new.tangent - node.tangent, new.x - guess
        bend = max(math.sqrt(turn @ turn), math.sqrt(miss @ miss) / (length + self._same))
        strain = max(stride, bend / _SHARPEST_TURN)
        jumped = new.orientation != node.orientation and stride > _CROSSING
        skipped = not landing and (
            not below < new.x[-1] < above or (p in self._reached and (new.x[-1] - p) * speed < 0)
        )
        if strain > 1 or jumped or skipped:
            return None, length / 2
        return new, step if landing else step * 0.8 / max(strain, 0.4)


def _reversed(node: Node) -> Node:
    return node._replace(tangent=-node.tangent, orientation=-node.orientation)
