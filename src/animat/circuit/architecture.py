"""The circuits that evolution chooses among."""

import math
from typing import Annotated, Any, Self

from pydantic import AfterValidator, Field, model_validator

from animat.circuit.ctrnn import MOST_NEURONS
from animat.settings import Settings, Several


def _ordered(ends: tuple[float, float]) -> tuple[float, float]:
    if ends[0] > ends[1]:
        raise ValueError("it should give the smaller value first")
    return ends


Limit = Annotated[float, Field(ge=0, le=1e6)]
Positive = Annotated[float, Field(gt=0, le=1e6)]
Value = Annotated[float, Field(ge=-1e6, le=1e6)]
Range = Annotated[tuple[Value, Value], AfterValidator(_ordered)]
PositiveRange = Annotated[tuple[Positive, Positive], AfterValidator(_ordered)]


class Architecture(Settings):
    """Parameters have names such as weight_1_2 (from 1 to 2), weight_food_2, bias_1,
    time_constant_1 and gain_1. A pattern may use *, ? and [1-7], as in a shell."""

    neurons: int = Field(4, ge=1, le=MOST_NEURONS)
    """Number of neurons."""
    weight_limit: Limit = 10
    """Weights lie within plus or minus this."""
    bias_limit: Limit = 10
    """Biases lie within plus or minus this."""
    sensor_limits: dict[str, Limit] = Field(default_factory=dict)
    """The same for each named sensor's weights; others follow weight_limit."""
    time_constant_range: PositiveRange = (1, math.exp(5))
    """Time constants lie in this range, spread evenly in their logarithm."""
    gain_range: PositiveRange = (1, 1)
    """Gains lie in this range."""
    ranges: dict[str, Range] = Field(default_factory=dict)
    """Ranges for the parameters that match each pattern. Later ones win."""
    fixed: dict[str, Value] = Field(default_factory=dict)
    """Values for the parameters that match each pattern, which then do not evolve."""
    shared: Several[str] = ()
    """The parameters that match each of these patterns share one gene."""
    layers: Several[Annotated[int, Field(ge=0)]] = ()
    """Sizes of layers, each feeding the next; sensors feed the first. A 0 takes the rest."""
    recurrent_layers: Several[int] = ()
    """The layers, counted from 1, whose neurons also feed each other."""
    mask: tuple[tuple[bool, ...], ...] = ()
    """Which connections exist: a row from each neuron, and optionally then from each sensor."""
    mirror: bool = False
    """Mirror symmetry: reversing the sensors and each layer leaves the circuit as it was."""
    unmirrored: Several[str] = ()
    """Sensors that have no mirror image, such as a battery."""
    start: dict[str, Any] | None = None
    """An agent file or run folder from whose circuit the search starts."""
    frozen: Several[str] = ()
    """The parameters that match these patterns keep their values from start."""

    @model_validator(mode="after")
    def _consistent(self) -> Self:
        sizes = self.layer_sizes
        if sum(sizes) != self.neurons or min(sizes) < 1 or self.layers.count(0) > 1:
            raise ValueError(f"layers of {self.layers} do not make {self.neurons} neurons.")
        if not all(1 <= layer <= len(sizes) for layer in self.recurrent_layers):
            raise ValueError(f"recurrent_layers should be from 1 to {len(sizes)}.")
        if self.frozen and self.start is None:
            raise ValueError("frozen keeps values from start, so give that too, or use fixed.")
        return self

    @property
    def layer_sizes(self) -> list[int]:
        return [size or self.neurons - sum(self.layers) for size in self.layers or (0,)]
