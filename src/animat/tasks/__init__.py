"""The built-in tasks."""

from animat.simulation import BaseTask
from animat.tasks.categorise import Categorise
from animat.tasks.homeostasis import Homeostasis
from animat.tasks.pairing import Pairing
from animat.tasks.thermotaxis import Thermotaxis
from animat.tasks.walker import Walker
from animat.valency import Valency

BUILT_IN: dict[str, type[BaseTask]] = {
    task.name: task for task in (Thermotaxis, Valency, Walker, Categorise, Pairing, Homeostasis)
}

__all__ = ["BUILT_IN", "Categorise", "Homeostasis", "Pairing", "Thermotaxis", "Valency", "Walker"]
