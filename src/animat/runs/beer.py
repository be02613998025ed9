"""Randall Beer's `.ns` circuit files.

They hold N, and then N time constants, N biases, N gains and N x N weights, row by source. They
have no place for sensor weights, so those go in a file beside them.
"""

import json
import warnings
from pathlib import Path

import numpy as np

from animat.circuit import MOST_NEURONS, Circuit
from animat.errors import InputError
from animat.runs import files

FORMAT, VERSION = "animat-sensors", 1


def is_ns(path: Path) -> bool:
    return path.name.lower().endswith((".ns", ".ns.dat"))


def sensors_beside(path: Path) -> Path:
    return path.with_name(f"{path.name}.sensors.json")


def read(path: Path) -> Circuit:
    """The first circuit in the file."""
    words = files.read_text(path).split()
    sensor_weights = None
    if (beside := sensors_beside(path)).exists():
        content = files.read_json(beside)
        with files.blaming(beside):
            files.require_format(content, FORMAT, VERSION)
            files.require_parts(content, "the file", {"format", "version", "sensor_weights"}, set())
        sensor_weights = content["sensor_weights"]
    with files.blaming(path):
        size = _number(words, 0) if words else 0
        if size not in range(1, MOST_NEURONS + 1):
            raise InputError(
                f"It should open with the number of neurons, 1 to {MOST_NEURONS}, not {size:g}."
            )
        n = int(size)
        if len(words) < (needed := 1 + 3 * n + n * n):
            raise InputError(f"It has {len(words)} numbers, but {n} neurons need {needed}.")
        rows = np.reshape([_number(words, i) for i in range(1, needed)], (-1, n))
        circuit = Circuit(rows[3:], rows[1], rows[0], sensor_weights, rows[2])
    if extra := len(words) - needed:
        warnings.warn(
            f"{path}: {extra} values after its first circuit were not read.", stacklevel=1
        )
    return circuit


def _number(words: list[str], index: int) -> float:
    try:
        return float(words[index])
    except ValueError:
        raise InputError(
            f"Item {index + 1}, {words[index]!r:.40}, is not a number. Numbers are parted by "
            "white space, and use a decimal point."
        ) from None


def write(path: Path, circuit: Circuit) -> None:
    values = circuit.as_dict()
    rows = [values[name] for name in ("time_constants", "biases", "gains")] + values["weights"]
    lines = [" ".join(map(repr, row)) for row in rows]
    # Also when there are none to write, if an older export's would otherwise be read with this one.
    if circuit.sensor_weights or sensors_beside(path).exists():
        content = {"format": FORMAT, "version": VERSION, "sensor_weights": values["sensor_weights"]}
        files.write(sensors_beside(path), json.dumps(content, indent=2) + "\n")
    files.write(path, "\n\n".join([str(circuit.neurons), *lines[:3], "\n".join(lines[3:])]) + "\n")
