"""The mathematics that tasks are written with.

Each function works on the kernel's vector numbers and, in float64, on floats and NumPy arrays.
"""

from animat.lanes.lane import Number
from animat.lanes.maths import (
    acos,
    asin,
    atan,
    atan2,
    clip,
    cos,
    exp,
    floor,
    hypot,
    log,
    maximum,
    minimum,
    power,
    sigmoid,
    sin,
    sqrt,
    tan,
    tanh,
    where,
)
from animat.lanes.noise import gaussian, uniform

__all__ = [
    "Number",
    "acos",
    "asin",
    "atan",
    "atan2",
    "clip",
    "cos",
    "exp",
    "floor",
    "gaussian",
    "hypot",
    "log",
    "maximum",
    "minimum",
    "power",
    "sigmoid",
    "sin",
    "sqrt",
    "tan",
    "tanh",
    "uniform",
    "where",
]
