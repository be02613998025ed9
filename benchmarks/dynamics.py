"""The complete equilibrium search against SciPy from 100 starts, and the cost of one diagram.

Run `python benchmarks/dynamics.py`. All times are CPU times from this one run, once compiled.
"""

import time
from collections.abc import Callable
from typing import Any

import numpy as np
from scipy.optimize import fsolve
from scipy.special import expit
from threadpoolctl import threadpool_limits

from animat import dynamics
from animat.circuit import Circuit

CIRCUITS, STARTS = 30, 100
LEAST_SPEEDUP, MOST_SECONDS = 5, 0.1


def timed(function: Callable[..., Any], *args: Any) -> tuple[float, Any]:
    start = time.process_time()
    result = function(*args)
    return time.process_time() - start, result


def random_circuit(neurons: int, rng: np.random.Generator) -> Circuit:
    """Near centre-crossing, where equilibria are most numerous and the search is hardest."""
    weights = rng.uniform(-10, 10, (neurons, neurons))
    biases = -weights.sum(0) / 2 + rng.uniform(-3, 3, neurons)
    sensors = {"light": rng.uniform(-1, 1, neurons)}
    return Circuit(weights, biases, rng.uniform(1, 10, neurons), sensors)


def multi_start(circuit: Circuit, rng: np.random.Generator) -> list[np.ndarray]:
    """SciPy at its best: bare arrays, and the exact Jacobian."""
    w, biases, identity = circuit.weights.T.copy(), circuit.biases, np.eye(circuit.neurons)

    def field(y: np.ndarray) -> np.ndarray:
        return w @ expit(y + biases) - y

    def jacobian(y: np.ndarray) -> np.ndarray:
        outputs = expit(y + biases)
        return w * (outputs * (1 - outputs)) - identity

    starts = rng.uniform(np.minimum(w, 0).sum(1), np.maximum(w, 0).sum(1), (STARTS, len(w)))
    results = (fsolve(field, start, fprime=jacobian, full_output=True) for start in starts)
    return [y for y, info, *_ in results if np.abs(info["fvec"]).max() < 1e-7]


def compare(neurons: int) -> None:
    rng, rows = np.random.default_rng(neurons), []
    for _ in range(CIRCUITS):
        circuit = random_circuit(neurons, rng)
        ours, found = timed(dynamics.equilibria, circuit)
        theirs, roots = timed(multi_start, circuit, rng)
        diagram, _ = timed(dynamics.bifurcations, circuit, "light", (-15, 15))
        states = np.array([point.state for point in found])
        same = np.abs(np.reshape(roots, (-1, 1, neurons)) - states).max(2) < 1e-4
        rows.append((ours, theirs, diagram, len(found), sum(~same.any(0)), sum(~same.any(1))))
    ours, theirs, diagram, total, they_missed, we_missed = np.transpose(rows)
    print(
        f"{neurons} neurons, {CIRCUITS} circuits\n"
        f"  search   {1e3 * ours.mean():.2f} ms, against {1e3 * theirs.mean():.1f} ms for SciPy: "
        f"{theirs.sum() / ours.sum():.0f}x (target {LEAST_SPEEDUP}x)\n"
        f"           of {total.sum():.0f} equilibria, SciPy missed {they_missed.sum():.0f}; "
        f"the search missed {we_missed.sum():.0f} of SciPy's\n"
        f"  diagram  median {np.median(diagram):.3f} s, worst {diagram.max():.3f} s "
        f"(target {MOST_SECONDS} s): {diagram.sum() / theirs.sum():.1f}x the time of SciPy's starts"
    )


def main() -> None:
    circuit = random_circuit(2, np.random.default_rng(0))
    seconds, _ = timed(dynamics.bifurcations, circuit, "light", (-1, 1))
    print(f"Compiling the search and the continuation: {seconds:.1f} s")
    for neurons in 4, 5:
        compare(neurons)


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
