"""Newton's method for equilibria, of one circuit or of a line of circuits."""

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
    state_scale,
    untimed,
)


@kernel
def _iterate(
    line: Floats,
    x: Floats,
    normal: Floats,
    iterations: int,
    reach: float,
    work: Floats,
    matrix: Floats,
) -> int:
    base, direction, table = line[0], line[1], line[2]
    rate, outputs, slopes = work[0], work[1], work[2]
    n = table.shape[1]
    for _ in range(iterations):
        for j in range(len(table)):
            for i in range(n):
                table[j, i] = base[j, i] + x[n] * direction[j, i]
        field(table, x, rate, outputs, slopes)
        jacobian(table, slopes, matrix)
        # The next columns: the field's derivative along the line, then two right-hand sides.
        for i in range(n):
            matrix[i, n], matrix[i, n + 1], matrix[i, n + 2] = direction[CURRENT, i], -rate[i], 0.0
        for j in range(n):
            shift = direction[GAIN, j] * (x[j] + table[BIAS, j]) * outputs[j] * (1.0 - outputs[j])
            shift += direction[BIAS, j] * slopes[j]
            for i in range(n):
                matrix[i, n] += direction[j, i] * outputs[j] + table[j, i] * shift
        for j in range(n + 1):
            matrix[n, j] = normal[j]
        matrix[n, n + 1], matrix[n, n + 2] = 0.0, 1.0
        sign: int = eliminate(matrix)
        if sign == 0:
            break
        step = size = 0.0
        for i in range(n + 1):
            step, size = max(step, abs(matrix[i, n + 1])), max(size, abs(x[i]))
        for i in range(n + 1):
            x[i] += matrix[i, n + 1] * min(1.0, reach / step)
        if step < 1e-10 * (1.0 + size):
            return sign
    return 0


class Corrector:
    """Finds equilibria of the circuits `base + p * direction`, as points x = (state, p)."""

    def __init__(self, base: Floats, direction: Floats) -> None:
        n = base.shape[1]
        self._line = np.array([untimed(base), untimed(direction, 0), base])
        self._work, self._matrix = np.empty((3, n)), np.empty((n + 1, n + 3))
        self.along_p: Floats = np.eye(n + 1)[n]

    def correct(
        self, x: Floats, normal: Floats, iterations: int = 8, reach: float = np.inf
    ) -> tuple[Floats, int]:
        """Moves `x`, in steps no longer than `reach`, within the plane that has this `normal`.

        Returns the tangent to the curve of equilibria, and the curve's orientation: a sign that
        changes only where another curve crosses it, and is 0 if no equilibrium was found.
        """
        sign = _iterate(self._line, x, normal, iterations, reach, self._work, self._matrix)
        return self._matrix[:, -1].copy(), sign


def root_near(table: Floats, state: Floats, iterations: int = 60) -> Floats | None:
    corrector, x = Corrector(table, np.zeros_like(table)), np.append(state, 0)
    # A full step from a saturated state overshoots to the opposite saturation.
    _, sign = corrector.correct(x, corrector.along_p, iterations, 4 * state_scale(table))
    return x[:-1] if sign else None
