"""Homeostatic agents whose rewards or values evolve: Damoulas et al. (2005)."""

from animat.valency.task import Valency

__all__ = ["Valency"]
