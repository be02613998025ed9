"""What each model's genes mean: Figs. 2 to 4 of the paper."""

from typing import Any

import numpy as np

from animat.errors import InputError
from animat.lanes import sigmoid
from animat.search.problem import Floats, Genes
from animat.valency.task import Valency
from animat.valency.world import EFFECTS, STATES

_FIRST_VALUE = 1.0  # of every Q
# The axes of one drive's reward table: the state, the behaviour, and the state that follows.
_STATE, _BEHAVIOUR, _NEXT = np.indices((STATES, len(EFFECTS), STATES))


def _network_inputs(task: Valency) -> int:
    return 4 + (task.drives > 1)


def genes(task: Valency) -> Genes:
    values = task.drives * STATES * len(EFFECTS)
    acquired = (_FIRST_VALUE,) * values * task.lamarckian
    if task.model == "1b":
        return Genes(task.hidden * (_network_inputs(task) + 1) + 1, -5, 5, False, acquired)
    return Genes(0 if task.model == "drive_reduction" else values, 0, 10, True, acquired)


def checked_genome(task: Valency, genome: Any) -> tuple[float, ...]:
    expected = genes(task)
    length = expected.length + len(expected.acquired)
    try:
        values = np.array(genome, float)
    except (TypeError, ValueError, OverflowError):
        raise InputError("The genome should be a list of numbers.") from None
    if values.shape != (length,):
        raise InputError(
            f"The genome has {values.size} genes, but model {task.model} with these settings "
            f"(drives, hidden and lamarckian) needs a list of {length}."
        )
    if not (np.abs(values) < 1e100).all():
        raise InputError("The genome holds a value that is not finite, or is far too large.")
    return tuple(values.tolist())


def values_at_birth(task: Valency, genomes: Floats) -> Floats:
    """Q by genome, drive, state and behaviour."""
    shape = len(genomes), task.drives, STATES, len(EFFECTS)
    if task.learns and not task.lamarckian:
        return np.full(shape, _FIRST_VALUE)
    return genomes[:, -task.drives * STATES * len(EFFECTS) :].reshape(shape)


def rewards(task: Valency, genomes: Floats) -> Floats:
    """Reward by genome, drive, state, behaviour and next state."""
    inborn = genomes[:, : genes(task).length]
    table: Floats
    if task.model == "1a":  # by transition, whatever behaviour made it
        table = inborn.reshape(len(genomes), task.drives, STATES, 3)
        table = table[:, :, _STATE, np.sign(_NEXT - _STATE) + 1]
    elif task.model == "1b":
        table = _network(task, inborn)
    else:  # Keramati and Gutkin: the fall in a drive that is convex in the deficit
        drive = ((STATES - 1 - np.arange(STATES)) / STATES) ** (4 / 3)
        table = np.tile(drive[_STATE] - drive[_NEXT], (len(genomes), task.drives, 1, 1, 1))
    return np.ascontiguousarray(table)


def _network(task: Valency, weights: Floats) -> Floats:
    count = _network_inputs(task)
    drive = np.linspace(0, 1, task.drives)[:, None, None, None]
    inputs = (_STATE + 1) / STATES, (_NEXT + 1) / STATES, _BEHAVIOUR - 1, 1, drive
    columns = np.reshape(np.broadcast_arrays(*inputs), (len(inputs), -1))[:count]
    to_hidden = weights[:, : task.hidden * count].reshape(-1, task.hidden, count)
    to_output, bias = weights[:, None, task.hidden * count : -1], weights[:, None, -1:]
    output = sigmoid(to_output @ sigmoid(to_hidden @ columns) + bias)
    reward: Floats = (output > 2 / 3).astype(float) - (output < 1 / 3)
    return reward.reshape(len(weights), task.drives, *_STATE.shape)
