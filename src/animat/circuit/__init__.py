"""The continuous-time recurrent neural network (CTRNN)."""

from animat.circuit.ctrnn import MOST_NEURONS, Circuit, Parameters
from animat.circuit.encoding import Architecture, Encoding

__all__ = ["MOST_NEURONS", "Architecture", "Circuit", "Encoding", "Parameters"]
