"""What the agent can do without: neurons, connections, senses and parts of its world."""

from collections.abc import Iterable

import numpy as np
import pandas as pd

from animat.experiments.experiment import Experiment
from animat.simulation.rows import numbered

_MOST_CUTS = 48


def _effects(intact: Experiment, changed: Iterable[tuple[str, str, Experiment]]) -> pd.DataFrame:
    baseline, rows = intact.run(), []
    for kind, name, experiment in changed:
        outcome = experiment.run()
        scores = outcome.scores()
        for measure, change in outcome.minus(baseline).items():
            rows.append((kind, name, measure, scores[measure].mean, *change))
    return pd.DataFrame(rows, columns=["kind", "name", "measure", "value", "change", "low", "high"])


def variants(experiment: Experiment) -> pd.DataFrame:
    """Each score under each of the task's changed worlds, and its paired change."""
    changes = experiment.task.dissection().variants.items()
    return _effects(experiment, (("world", name, experiment.changing(c)) for name, c in changes))


def mean_readings(experiment: Experiment) -> dict[str, float]:
    """Each channel's mean over the first few lives."""
    usual = experiment.scripting(experiment.lives[:16])
    channels = experiment.rollout.channels(experiment.circuit.neurons)
    tape = usual.read(channels, every=max(1, int(usual.lifetimes.steps.mean()) // 100))
    return dict(zip(channels, np.nan_to_num(tape.mean(axis=1, dtype=float)), strict=True))


def lesions(experiment: Experiment) -> pd.DataFrame:
    """Each score, and its paired change, with one part taken away.

    A neuron or sensor is held at its mean, which removes its signal and keeps its steady drive.
    Of the connections, only the strongest are cut if there are many.
    """
    circuit, sensors = experiment.circuit, list(experiment.circuit.sensor_weights)
    outputs, means = numbered("output", circuit.neurons), mean_readings(experiment)
    changed = [
        ("neuron", f"neuron {i}", experiment.holding({name: means[name]}))
        for i, name in enumerate(outputs, 1)
    ]
    changed += [("sensor", name, experiment.holding({name: means[name]})) for name in sensors]
    sources: list[int | str] = [*range(1, circuit.neurons + 1), *sensors]
    sizes = np.abs(np.vstack([circuit.weights, *circuit.sensor_weights.values()]))
    for index in sorted(np.argsort(-sizes, axis=None)[: min(_MOST_CUTS, np.count_nonzero(sizes))]):
        source, target = sources[index // circuit.neurons], int(index % circuit.neurons) + 1
        changed.append(("connection", f"{source} → {target}", experiment.cutting(source, target)))
    return _effects(experiment, changed)
