"""The interactive page: a film's numbers, packed beside the scripts that play them."""

import base64
import json
import zlib
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from plotly.offline import get_plotlyjs

from animat.circuit import Circuit
from animat.experiments import Machine
from animat.report import circuit as wiring
from animat.report import machine as automaton
from animat.report.behaviour import drawable
from animat.report.dynamics_marks import incomplete_note, stretches
from animat.report.film import Film, Take
from animat.report.page import TEMPLATES
from animat.report.style import COLOURS, KINDS
from animat.simulation import Shape

_MOST_WIRES = 150


class _Numbers:
    """Gathers arrays into one of float32, which is the kernel's own precision."""

    def __init__(self) -> None:
        self.data = bytearray()

    def __call__(self, values: Any) -> Any:
        """What stands for `values` in JSON. The page's `unpack` turns it back."""
        if isinstance(values, np.generic):
            return values.item()
        flat = np.asarray(values, "<f4").ravel()
        self.data += flat.tobytes()
        return {"$floats": [len(self.data) // 4 - len(flat), len(flat)]}


def _packed(data: bytes | bytearray) -> str:
    return base64.b64encode(zlib.compress(data)).decode()


def _shape(shape: Shape) -> dict[str, Any]:
    def number(value: ArrayLike) -> Any:
        values = drawable(value)
        return values if len(values) > 1 or np.isnan(values[0]) else values[0]  # JSON has no NaN

    parts = shape._asdict().items()
    return {"shape": type(shape).__name__} | {
        name: value if value is None or isinstance(value, str) else number(value)
        for name, value in parts
    }


def _circuit(circuit: Circuit) -> dict[str, Any]:
    places, sensor_places, radii = wiring.layout(circuit)
    strongest = sorted(wiring.wires(circuit), key=lambda wire: abs(wire.share))[-_MOST_WIRES:]
    return {
        "places": list(places),
        "radii": radii,
        "sensors": list(zip(circuit.sensor_weights, sensor_places, strict=True)),
        "wires": [
            wire._asdict()
            | ({} if isinstance(wire.source, str) else {"source": f"output_{wire.source + 1}"})
            for wire in strongest
        ],
    }


def _machine(machine: Machine) -> dict[str, Any]:
    places, labels = automaton.layout(machine), automaton.meanings(machine)
    return {
        "states": [
            {"name": name, "meaning": labels[name], "kind": kind, "chooses": chooses}
            for name, kind, chooses in machine.states[["state", "kind", "chooses"]].to_numpy()
        ],
        "places": places,
        "arrows": automaton.drawn_transitions(machine).to_numpy().tolist(),
        "fidelity": machine.overall["next state"],
    }


def _branches(film: Film) -> list[dict[str, Any]]:
    return [
        {
            "title": title,
            "vary": diagram.vary,
            "stable": stable,
            "values": branch.values[rows],
            "states": list(branch.states[rows].T),
            "outputs": list(branch.outputs[rows].T),
        }
        for title, diagram in film.diagrams.items()
        for branch in diagram.branches
        for rows, stable in stretches(branch)
    ]


def _take(take: Take, circuits: list[Circuit]) -> dict[str, Any]:
    if take.circuit and take.circuit not in circuits:
        circuits.append(take.circuit)
    return {
        "life": take.life,
        "condition": take.condition,
        "generation": take.generation,
        "fitness": f"{take.fitness:.3f}",
        "time": take.time,
        "columns": list(take.columns.items()),
        "scenes": [s._asdict() | {"shapes": list(map(_shape, s.shapes))} for s in take.scenes],
        "moments": [moment._asdict() for moment in take.moments],
        "circuit": take.circuit and circuits.index(take.circuit),
        "machineStates": take.machine_states,
        "tables": take.tables and take.tables._asdict(),
    }


def player_html(film: Film) -> str:
    numbers, limits = _Numbers(), film.limits()
    circuits: list[Circuit] = []
    content = {
        "takes": [_take(take, circuits) for take in film.takes],
        "circuits": list(map(_circuit, circuits)),
        "machine": film.machine and _machine(film.machine),
        "branches": _branches(film),
        "telling": film.telling_neurons(),
        "traces": list(film.traces.items()),
        "motors": list(film.motors.items()),
        "axes": film.axes,
        "limits": limits,
        "pace": film.pace(),
        "environments": list(film.colours().items()),
        "kinds": KINDS,
        "palette": COLOURS,
    }
    text = json.dumps(content, default=numbers, separators=(",", ":"), allow_nan=False)
    parts = {"film": text.encode(), "numbers": numbers.data, "plotly": get_plotlyjs().encode()}
    return TEMPLATES.get_template("view.html").render(
        page=film,
        drawn=limits is not None,
        incomplete=incomplete_note(film.diagrams),
        parts={name: _packed(data) for name, data in parts.items()},
    )
