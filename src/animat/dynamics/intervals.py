"""Interval branch and bound: each box is shown to hold no equilibrium or just one, or is split.

Rounding is not directed. Every bound is widened instead by `noise`, a generous bound on the
rounding error of one neuron's equation.
"""

from typing import NamedTuple

import numpy as np

from animat.circuit.ctrnn import Floats
from animat.dynamics.field import (
    BIAS,
    CURRENT,
    GAIN,
    eliminate,
    field,
    jacobian,
    kernel,
    output,
    trapping_box,
    untimed,
)

_RESOLUTION = 1e-6  # of a sigmoid's argument; doubles cannot tell much closer roots apart
_CUT = 0.4871  # off centre, because symmetric circuits have an equilibrium at the centre
_MOST_CUTS = 56  # of one side, before its width is down to the noise


@kernel
def _widest(box: Floats) -> float:
    width = 0.0
    for i in range(box.shape[1]):
        width = max(width, box[1, i] - box[0, i])
    return width


@kernel
def _contract(table: Floats, noise: Floats, box: Floats, work: Floats) -> bool:
    """Shrinks `box` to the states that its own outputs can sustain. False if there are none."""
    n = table.shape[1]
    for i in range(n):
        work[0, i], work[1, i] = output(table, i, box[0, i]), output(table, i, box[1, i])
    shrinking = True
    while shrinking:
        shrinking = False
        for i in range(n):
            centre, radius = table[CURRENT, i], noise[i]
            for j in range(n):
                centre += 0.5 * table[j, i] * (work[0, j] + work[1, j])
                radius += 0.5 * abs(table[j, i] * (work[1, j] - work[0, j]))
            width = box[1, i] - box[0, i]
            box[0, i], box[1, i] = max(box[0, i], centre - radius), min(box[1, i], centre + radius)
            if box[0, i] > box[1, i]:
                return False
            if box[1, i] - box[0, i] < 0.9 * width:
                shrinking = True
            work[0, i], work[1, i] = output(table, i, box[0, i]), output(table, i, box[1, i])
    return True


@kernel
def _krawczyk(table: Floats, noise: Floats, box: Floats, work: Floats, matrix: Floats) -> bool:
    """Shrinks `box`, to a point if it has just one equilibrium. False if it has none.

    Krawczyk's test: with C the inverse of the middle of the interval Jacobian J, all equilibria
    in a box X with centre m lie in K = m - C f(m) + (1 - C J)(X - m). If K is inside X, there is
    exactly one.
    """
    n = table.shape[1]
    y, radius, rate, outputs, slopes = work[0], work[1], work[2], work[3], work[4]
    bend, doubt = work[5], work[6]  # how far each output, and each equation, is from linear
    widest = _widest(box)
    for j in range(n):
        # The test is made on a larger box, or it could never pass for a root on a face.
        y[j] = 0.5 * (box[0, j] + box[1, j])
        radius[j] = 0.55 * (box[1, j] - box[0, j]) + 0.01 * widest + 100.0 * noise[j]
        a, b = output(table, j, y[j] - radius[j]), output(table, j, y[j] + radius[j])
        least = min(a * (1.0 - a), b * (1.0 - b))
        most = 0.25 if (a - 0.5) * (b - 0.5) <= 0.0 else max(a * (1.0 - a), b * (1.0 - b))
        slopes[j] = 0.5 * table[GAIN, j] * (most + least)
        bend[j] = 0.5 * abs(table[GAIN, j]) * (most - least) * radius[j]
    for i in range(n):
        doubt[i] = noise[i]
        for j in range(n):
            doubt[i] += abs(table[j, i]) * bend[j]
            matrix[i, n + j] = 1.0 if i == j else 0.0
    jacobian(table, slopes, matrix)
    if eliminate(matrix) == 0:
        return True

    field(table, y, rate, outputs, slopes)
    inside = True
    for i in range(n):
        step = spread = 0.0
        for j in range(n):
            step -= matrix[i, n + j] * rate[j]
            spread += abs(matrix[i, n + j]) * doubt[j]
        spread += 1e-6 * abs(step)  # C is itself rounded
        box[0, i] = max(box[0, i], y[i] + step - spread)
        box[1, i] = min(box[1, i], y[i] + step + spread)
        if box[0, i] > box[1, i]:
            return False
        if not abs(step) + 2.0 * spread < radius[i]:
            inside = False
    if not inside:
        return True
    for _ in range(60):  # the factor 2 above makes each of these steps halve the error, at least
        for i in range(n):
            for j in range(n):
                y[i] -= matrix[i, n + j] * rate[j]
        field(table, y, rate, outputs, slopes)
    for i in range(n):
        box[0, i] = box[1, i] = y[i]
    return True


@kernel
def _explore(
    table: Floats,
    noise: Floats,
    stack: Floats,
    depth: int,
    leaves: Floats,
    work: Floats,
    matrix: Floats,
) -> tuple[int, int]:
    """Examines as many boxes as `leaves` has rows. Returns the new depth and the leaves' count."""
    n = table.shape[1]
    found = 0
    for _ in range(len(leaves)):
        if depth == 0:
            break
        depth -= 1
        box = stack[depth]
        if not _contract(table, noise, box, work):
            continue
        before = _widest(box)
        if not _krawczyk(table, noise, box, work, matrix):
            continue
        if 0.0 < _widest(box) < 0.5 * before:  # it is closing in: look again before splitting
            depth += 1
            continue
        # Split the neuron whose output leaves the most doubt about what the neurons receive.
        chosen, most = -1, -1.0
        for j in range(n):
            width = box[1, j] - box[0, j]
            if width * abs(table[GAIN, j]) > _RESOLUTION and width > 4.0 * noise[j]:
                reach = 1e-3
                for i in range(n):
                    reach += abs(table[j, i] * table[GAIN, i])
                reach *= abs(output(table, j, box[1, j]) - output(table, j, box[0, j]))
                if reach > most:
                    chosen, most = j, reach
        copy = leaves[found] if chosen < 0 else stack[depth + 1]
        for i in range(n):
            copy[0, i], copy[1, i] = box[0, i], box[1, i]
        if chosen < 0:
            found += 1
        else:
            cut = box[0, chosen] + _CUT * (box[1, chosen] - box[0, chosen])
            box[0, chosen] = copy[1, chosen] = cut
            depth += 2
    return depth, found


class Survey(NamedTuple):
    roots: Floats  # some may be repeated
    undecided: Floats  # boxes too small to split: (box, corner, neuron)
    finished: bool


def affordable_boxes(neurons: int) -> int:
    """About a second's work."""
    return 10**9 // (neurons + 6) ** 3


def survey(table: Floats, most_boxes: int) -> Survey:
    table, n = untimed(table), table.shape[1]
    size = np.abs(table[:BIAS]).sum(0) + np.abs(table[CURRENT]) + 1e-3
    noise = 2 * (n + 4) * np.finfo(float).eps * size
    stack = np.empty((_MOST_CUTS * n + 2, 2, n))
    stack[0] = trapping_box(table) + np.array([-noise, noise])
    batch = np.empty((min(most_boxes, affordable_boxes(n) // 50), 2, n))  # so Ctrl-C is heard
    work, matrix = np.empty((7, n)), np.empty((n, 2 * n))
    depth, found = 1, []
    while depth and most_boxes > 0:
        depth, count = _explore(table, noise, stack, depth, batch[:most_boxes], work, matrix)
        found.append(batch[:count].copy())
        most_boxes -= len(batch)
    leaves = np.concatenate(found)
    points = (leaves[:, 0] == leaves[:, 1]).all(1)
    return Survey(leaves[points, 0], leaves[~points], depth == 0)
