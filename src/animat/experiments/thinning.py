"""Chooses the few rows of a long recording that still tell its story."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from animat.circuit.ctrnn import Floats

_JUMP = 0.25  # of a column's range, in one step


def thinned(values: Floats, labels: NDArray[Any], rows: int) -> NDArray[np.intp]:
    """About `rows` indices into `values`, which has a row for each quantity.

    They crowd where things move. Both sides of every change in any row of `labels` are kept,
    however many that takes, and so are each quantity's extremes and the largest jumps.
    """
    count = values.shape[1]
    if count <= rows:
        return np.arange(count)
    kept, motion = np.zeros(count, bool), np.zeros(count - 1)
    for row in values:
        row = np.where(np.isfinite(row), row, 0)
        kept[[row.argmin(), row.argmax()]] = True
        motion = np.maximum(motion, np.abs(np.diff(row)) / (np.ptp(row) or 1))
    changes = (labels[:, 1:] != labels[:, :-1]).any(axis=0)
    jumps = np.flatnonzero((motion > _JUMP) & ~changes)
    changes[jumps[np.argsort(-motion[jumps], kind="stable")[: rows // 4]]] = True
    kept[1:] |= changes
    kept[:-1] |= changes
    # Half of the remaining rows go evenly through time, and half evenly through movement.
    motion[changes] = 0
    progress = np.append(0, np.cumsum(1 + motion / (motion.mean() or 1)))
    marks = np.linspace(0, progress[-1], max(rows - int(kept.sum()), rows // 2, 2))
    kept[np.searchsorted(progress, marks)] = True
    return np.flatnonzero(kept)
