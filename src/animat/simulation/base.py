"""What runs, tests and reports need of every task, whatever kind of brain it is for."""

import re
from collections.abc import Mapping
from typing import Any, ClassVar, Self

from animat.errors import unknown
from animat.settings import Settings
from animat.statistics import Estimate


class BaseTask(Settings):
    # By default, the class's name in snake case.
    name: ClassVar[str]
    # The conditions of `animat test`, as changes to the settings. The first is the headline.
    protocols: ClassVar[Mapping[str, Mapping[str, Any]]] = {"last_stage": {}}
    test_lifetimes: ClassVar[int] = 1000
    # Shaping stages, which count from 1. The last is the whole task.
    stages: ClassVar[int] = 1
    # Defaults for the other sections of a run's settings, and what `--paper` changes in them.
    defaults: ClassVar[Mapping[str, Mapping[str, Any]]] = {}
    paper: ClassVar[Mapping[str, Mapping[str, Any]]] = {}

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if "__init__" in vars(cls):
            raise TypeError(
                "a task needs no __init__: annotate its settings, as in `size: float = 1`"
            )
        if "name" not in vars(cls):
            cls.name = re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", cls.__name__).lower()

    def under(self, protocol: str) -> Self:
        """This task as one of its test protocols sets it."""
        if protocol not in self.protocols:
            raise unknown("protocol", protocol, self.protocols)
        return self.replace(**self.protocols[protocol])

    def more_defaults(self) -> Mapping[str, Mapping[str, Any]]:
        """Changes to `defaults` that suit this task's own settings."""
        return {}

    def protocol_names(self) -> list[str]:
        return list(self.protocols)

    def in_generation(self, generation: int) -> Self:
        """This task as it is in a given generation, for a world that changes as evolution goes."""
        return self

    def verdict(self, scores: Mapping[str, Mapping[str, Estimate]]) -> str:
        """What a test says about the agent, in a sentence. Scores are by protocol and measure."""
        name, value = next(iter(next(iter(scores.values())).items()))
        return f"This agent's {name} is {value.mean:.4g}."
