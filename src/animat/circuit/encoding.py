"""How a genome, with genes in [-1, 1], describes a circuit."""

import fnmatch
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from animat.circuit.architecture import Architecture
from animat.circuit.ctrnn import Circuit, Floats, Parameters
from animat.errors import InputError, unknown

_BIAS, _TIME_CONSTANT, _GAIN = -3, -2, -1


def _table(circuit: Circuit, sensors: Sequence[str]) -> Floats:
    return np.vstack([array[0] for array in Parameters.stack([circuit], sensors)])


class Encoding:
    """Parameters form a table with a column for each neuron. Its rows are the weights from each
    neuron and each sensor, the biases, the time constants and the gains. Genes follow that order.
    """

    def __init__(self, architecture: Architecture, sensors: Sequence[str]) -> None:
        for name in {*architecture.sensor_limits, *architecture.unmirrored} - set(sensors):
            raise unknown("sensor", name, sensors)
        self._architecture, self._sensors = architecture, sensors
        numbers = range(1, architecture.neurons + 1)
        rows = [*(f"weight_{source}" for source in (*numbers, *sensors))]
        rows += "bias", "time_constant", "gain"
        self._names = [f"{row}_{i}" for row in rows for i in numbers]
        self._shape = len(rows), architecture.neurons

        try:
            start = None if architecture.start is None else Circuit(**architecture.start)
        except TypeError:
            raise InputError("start should name an agent, or hold its circuit's table.") from None
        if start and start.neurons != architecture.neurons:
            raise InputError(f"start has {start.neurons} neurons, not {architecture.neurons}.")
        given = None if start is None else _table(start, sensors)
        self.low, self.high = self._bounds(given)
        free = self.low < self.high
        groups, gene_of_free = np.unique(self._groups()[free], return_inverse=True)
        self.genes = len(groups)
        self._gene = np.zeros(self._shape, int)
        self._gene[free] = gene_of_free
        if not self.genes:
            raise InputError("Every parameter of the circuit is fixed, so nothing can evolve.")
        self.start = None if given is None else self._encode(given)

    @property
    def fastest(self) -> float:
        """The smallest time constant that a genome can give."""
        return float(self.low[_TIME_CONSTANT].min())

    def _matching(self, pattern: str) -> NDArray[np.bool_]:
        if not (matched := set(fnmatch.filter(self._names, pattern))):
            raise unknown("parameter that matches", pattern, self._names[:: self._shape[1]])
        return np.reshape([name in matched for name in self._names], self._shape)

    def _bounds(self, start: Floats | None) -> tuple[Floats, Floats]:
        a = self._architecture
        limits = [a.weight_limit] * a.neurons
        limits += [a.sensor_limits.get(name, a.weight_limit) for name in self._sensors]
        ranges = [(-limit, limit) for limit in (*limits, a.bias_limit)]
        bounds = np.array([[*ranges, a.time_constant_range, a.gain_range]] * a.neurons, float).T
        for pattern, ends in a.ranges.items():
            bounds[:, self._matching(pattern)] = np.array(ends)[:, None]
        bounds[:, :_BIAS][:, ~self._connections()] = 0
        for pattern, value in a.fixed.items():
            bounds[:, self._matching(pattern)] = value
        for pattern in a.frozen:
            assert start is not None
            bounds[:, self._matching(pattern)] = start[self._matching(pattern)]
        low, high = bounds
        if (low[_TIME_CONSTANT] <= 0).any() or (low[_GAIN] * high[_GAIN] <= 0).any():
            raise InputError("Time constants must stay above 0, and no gain's range may include 0.")
        return low, high

    def _layer(self) -> NDArray[np.intp]:
        sizes = self._architecture.layer_sizes
        return np.repeat(np.arange(1, len(sizes) + 1), sizes)

    def _connections(self) -> NDArray[np.bool_]:
        a, target = self._architecture, self._layer()
        source = np.concatenate([target, np.zeros(len(self._sensors), int)])[:, None]
        recurrent = np.isin(target, a.recurrent_layers if a.layers else [1])
        exists: NDArray[np.bool_] = (target == source + 1) | ((target == source) & recurrent)
        if a.mask:
            if len(a.mask) not in (a.neurons, len(source)) or {*map(len, a.mask)} != {a.neurons}:
                raise InputError(f"mask needs {a.neurons} or {len(source)} rows of {a.neurons}.")
            exists[: len(a.mask)] &= np.array(a.mask)
        return exists

    def _groups(self) -> NDArray[np.intp]:
        """For each parameter, the place of the first one that it shares a gene with."""
        a, group = self._architecture, np.arange(len(self._names)).reshape(self._shape)
        if a.mirror:
            layer = self._layer()
            columns = np.lexsort((-np.arange(a.neurons), layer))
            rows = np.arange(self._shape[0])
            rows[: a.neurons] = columns
            paired = [a.neurons + i for i, s in enumerate(self._sensors) if s not in a.unmirrored]
            rows[paired] = paired[::-1]
            group = np.minimum(group, group[rows][:, columns])
        for pattern in a.shared:
            together = np.isin(group, group[self._matching(pattern)])
            group[together] = group[together].min()
        for bound in self.low, self.high:
            if (unlike := bound != bound.flat[group]).any():
                i = int(unlike.argmax())
                raise InputError(
                    f"{self._names[group.flat[i]]} and {self._names[i]} share a gene, through "
                    "mirror or shared, so they need the same range and the same mask."
                )
        return group

    def _values(self, genomes: Floats) -> Floats:
        genes, low, high = genomes[:, self._gene], self.low, self.high
        values = (low + high) / 2 + genes * ((high - low) / 2)
        fastest, slowest = low[_TIME_CONSTANT], high[_TIME_CONSTANT]
        values[:, _TIME_CONSTANT] = fastest * (slowest / fastest) ** (
            (genes[:, _TIME_CONSTANT] + 1) / 2
        )
        return values

    def decode(self, genomes: Floats) -> Parameters:
        values = self._values(genomes)
        return Parameters(values[:, :_BIAS], *values[:, _BIAS:].transpose(1, 0, 2))

    def _encode(self, values: Floats) -> Floats:
        scaled = np.array([self.low, values, self.high])
        scaled[:, _TIME_CONSTANT] = np.log(scaled[:, _TIME_CONSTANT])
        free = self.low < self.high
        low, value, high = scaled[:, free]
        genome = np.zeros(self.genes)
        genome[self._gene[free]] = np.clip(2 * (value - low) / (high - low) - 1, -1, 1)
        if (lost := ~np.isclose(self._values(genome[None])[0], values, 1e-4, 1e-6)).any():
            i = int(lost.argmax())
            raise InputError(
                f"start has {self._names[i]} = {values.flat[i]:g}, which the architecture cannot "
                f"give: its range is {self.low.flat[i]:g} to {self.high.flat[i]:g}, and it may "
                "share a gene. Widen it with ranges, or keep it with frozen."
            )
        return genome

    def fixed_sensor_weights(self) -> dict[str, Floats] | None:
        """The sensors' weights, if none of them evolves."""
        low, high = (bound[self._shape[1] : _BIAS] for bound in (self.low, self.high))
        return dict(zip(self._sensors, low, strict=True)) if (low == high).all() else None
