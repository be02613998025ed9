"""What a circuit does when its inputs are held still: equilibria, bifurcations, cycles, basins.

>>> from animat.circuit import Circuit
>>> switch = Circuit(weights=[[8]], biases=[-4], time_constants=[1])
>>> [point.stable for point in equilibria(switch)]
[True, False, True]
"""

from animat.dynamics.attraction import Basins, attractors, basins
from animat.dynamics.chaos import Exponent, lyapunov
from animat.dynamics.cycles import LimitCycle, NoCycleError, limit_cycle
from animat.dynamics.diagram import Bifurcation, Branch, Diagram, Interval, bifurcations
from animat.dynamics.fixed_points import Equilibria, Equilibrium, Region, equilibria
from animat.dynamics.plane import PhasePlane, phase_plane
from animat.dynamics.xppaut import to_ode

__all__ = [
    "Basins",
    "Bifurcation",
    "Branch",
    "Diagram",
    "Equilibria",
    "Equilibrium",
    "Exponent",
    "Interval",
    "LimitCycle",
    "NoCycleError",
    "PhasePlane",
    "Region",
    "attractors",
    "basins",
    "bifurcations",
    "equilibria",
    "limit_cycle",
    "lyapunov",
    "phase_plane",
    "to_ode",
]
