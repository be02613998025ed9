"""The built-in tasks."""

from animat.simulation import BaseTask
from animat.tasks.thermotaxis import Thermotaxis
from animat.valency import Valency

BUILT_IN: dict[str, type[BaseTask]] = {task.name: task for task in (Thermotaxis, Valency)}

__all__ = ["BUILT_IN", "Thermotaxis", "Valency"]
