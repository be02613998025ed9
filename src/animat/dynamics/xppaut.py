"""A circuit as an `.ode` file for XPPAUT."""

import re
from collections.abc import Iterator, Sequence

import numpy as np
from numpy.typing import ArrayLike

from animat.circuit import Circuit
from animat.dynamics import arguments
from animat.errors import InputError

# XPPAUT's limits, with room to spare.
_LONGEST_NAME = 9
_MOST_PARAMETERS = 180
_TERMS_PER_LINE = 16


def _plain(text: str) -> str:
    """XPPAUT expands brackets and joins lines even in comments."""
    return re.sub(r"\W", "_", text, flags=re.ASCII)


def _equation(i: int, terms: Sequence[str], tau: str) -> Iterator[str]:
    """Neuron i's equation, with a long sum cut into named parts."""
    if len(terms) > _TERMS_PER_LINE:
        starts = range(0, len(terms), _TERMS_PER_LINE)
        for k, start in enumerate(starts, 1):
            yield f"p{i}_{k}={'+'.join(terms[start : start + _TERMS_PER_LINE])}"
        terms = [f"p{i}_{k}" for k in range(1, len(starts) + 1)]
    yield f"y{i}'=({'+'.join(terms)}-y{i})/{tau}"


def to_ode(
    circuit: Circuit, inputs: arguments.Inputs = None, start: ArrayLike | None = None
) -> str:
    """The text of an `.ode` file, with sensors at `inputs` and the state at `start`, or 0.

    XPPAUT takes few parameters, so in a large circuit the weights are written as plain numbers,
    and in a larger one so are the other constants. Sensors are always parameters.
    """
    inputs, n = arguments.held(circuit, inputs), circuit.neurons
    circuit.sensory_input(inputs)  # refuses unknown sensors
    state = arguments.states("start", np.zeros(n) if start is None else start, n)
    # The number keeps names distinct when cut short or read without case, and off reserved words.
    sensors = {
        name: f"s{k}_{_plain(str(name))}"[:_LONGEST_NAME]
        for k, name in enumerate(circuit.sensor_weights, 1)
    }
    if len(sensors) > _MOST_PARAMETERS:
        raise InputError(f"XPPAUT cannot take {len(sensors)} sensors: {_MOST_PARAMETERS} at most.")
    parameters = {short: inputs.get(name, 0.0) for name, short in sensors.items()}
    name_constants = len(sensors) + 4 * n <= _MOST_PARAMETERS
    name_weights = len(sensors) + (4 + n + len(sensors)) * n <= _MOST_PARAMETERS

    def constant(name: str, value: float, named: bool = name_constants) -> str:
        if named:
            parameters[name] = float(value)
        return name if named else f"({float(value)!r})"

    sources = [(f"w{j}", f"o{j}", row) for j, row in enumerate(circuit.weights, 1)]
    sources += [
        (f"v{k}", sensors[name], row)
        for k, (name, row) in enumerate(circuit.sensor_weights.items(), 1)
    ]
    outputs, equations = [], list[str]()
    for i, (bias, gain, tau) in enumerate(
        zip(circuit.biases, circuit.gains, circuit.time_constants, strict=True), 1
    ):
        activation = f"{constant(f'g{i}', gain)}*(y{i}+{constant(f'b{i}', bias)})"
        outputs.append(f"o{i}=0.5+0.5*tanh(0.5*{activation})")  # the logistic, without overflow
        terms = [constant(f"i{i}", 0)]
        for stem, source, row in sources:
            terms.append(f"{constant(f'{stem}_{i}', row[i - 1], name_weights)}*{source}")
        equations += _equation(i, terms, constant(f"tau{i}", tau))

    step, total = circuit.time_constants.min() / 20, 100 * circuit.time_constants.max()
    every = max(1, int(total / step / 20_000))
    lines = [
        "# A CTRNN written by animat. Neuron k has state yk, output ok, bias bk, gain gk,",
        "# time constant tauk and current ik. wj_k is the weight from neuron j to neuron k,",
        "# and vj_k the weight from sensor j.",
        *(f"# {short} is the sensor {_plain(str(name)):.80}" for name, short in sensors.items()),
        *(f"par {name}={value!r}" for name, value in parameters.items()),
        *outputs,
        *equations,
        *(f"init y{i}={y!r}" for i, y in enumerate(state.tolist(), 1)),
        f"@ meth=rungekutta,dt={step:g},total={total:g},nout={every},maxstor=50000,bound=1e12",
        "done",
    ]
    return "\n".join(lines) + "\n"
