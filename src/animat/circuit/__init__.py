"""The continuous-time recurrent neural network (CTRNN)."""

from animat.circuit.architecture import Architecture
from animat.circuit.ctrnn import MOST_NEURONS, Circuit, Parameters
from animat.circuit.encoding import Encoding

__all__ = ["MOST_NEURONS", "Architecture", "Circuit", "Encoding", "Parameters"]
