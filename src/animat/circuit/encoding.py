"""How a genome, with genes in [-1, 1], describes a circuit."""

import math
from collections.abc import Sequence
from typing import Annotated, Self

import numpy as np
from pydantic import Field, model_validator

from animat.circuit.ctrnn import MOST_NEURONS, Floats, Parameters
from animat.errors import unknown
from animat.settings import Settings

Limit = Annotated[float, Field(ge=0, le=1e6)]
TimeConstant = Annotated[float, Field(gt=0, le=1e6)]


class Architecture(Settings):
    """The circuits that evolution chooses among."""

    neurons: int = Field(4, ge=1, le=MOST_NEURONS)
    """Number of neurons."""
    weight_limit: Limit = 10
    """Weights lie within plus or minus this."""
    bias_limit: Limit = 10
    """Biases lie within plus or minus this."""
    sensor_limits: dict[str, Limit] = Field(default_factory=dict)
    """The same for each named sensor's weights; others follow weight_limit."""
    time_constant_range: tuple[TimeConstant, TimeConstant] = (1, math.exp(5))
    """Time constants lie in this range, spread evenly in their logarithm."""

    @model_validator(mode="after")
    def _ordered(self) -> Self:
        if self.time_constant_range[0] > self.time_constant_range[1]:
            raise ValueError("time_constant_range should give the smaller value first.")
        return self


class Encoding:
    """Genes, in order: weights from each neuron and each sensor, biases, time constants."""

    def __init__(self, architecture: Architecture, sensors: Sequence[str]) -> None:
        for name in architecture.sensor_limits.keys() - set(sensors):
            raise unknown("sensor", name, sensors)
        self._architecture, limit = architecture, architecture.weight_limit
        limits = [limit] * architecture.neurons
        limits += [architecture.sensor_limits.get(name, limit) for name in sensors]
        self._limits = np.array(limits)[:, None]
        self.genes = architecture.neurons * (len(limits) + 2)

    def decode(self, genomes: Floats) -> Parameters:
        architecture = self._architecture
        genes = genomes.reshape(len(genomes), -1, architecture.neurons)
        fastest, slowest = architecture.time_constant_range
        return Parameters(
            weights=genes[:, :-2] * self._limits,
            biases=genes[:, -2] * architecture.bias_limit,
            time_constants=fastest * (slowest / fastest) ** ((genes[:, -1] + 1) / 2),
            gains=np.ones_like(genes[:, -1]),
        )
