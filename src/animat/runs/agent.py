"""An agent, and its file."""

import json
import re
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from animat.circuit import Architecture, Circuit, Encoding, Parameters
from animat.errors import InputError, unknown
from animat.runs import beer, files, task_files
from animat.runs.files import PathLike
from animat.runs.task_files import TaskLike
from animat.simulation import Task
from animat.simulation.model import require_fit
from animat.valency import Valency
from animat.valency.genome import checked_genome

FORMAT, VERSION = "animat-agent", 1
AGENT_FILE = "agent.json"
_BUNDLED = Path(__file__).parents[1] / "agents"


def bundled() -> dict[str, Path]:
    """The agents that come with animat, by name."""
    return {path.stem: path for path in sorted(_BUNDLED.glob("*.json"))}


def _located(source: PathLike) -> Path:
    """A file or folder of the user's comes before a bundled agent of the same name."""
    path = Path(source).expanduser()
    if path.exists() or path.suffix or str(source) != path.name:
        return path
    if (name := path.name.strip().lower()) not in (agents := bundled()):
        raise unknown("file, folder or bundled agent called", str(source), agents)
    return agents[name]


class BaseAgent:
    """A brain and the task that it is for."""

    task: Any

    def _brain(self) -> dict[str, Any]:
        raise NotImplementedError

    def as_json(self) -> str:
        header = {"format": FORMAT, "version": VERSION, "task": task_files.as_section(self.task)}
        text = json.dumps(header | self._brain(), indent=2)
        # One line for each row of numbers. A string holds no raw newline, so none is touched.
        return (
            re.sub(r"\[\n[-+.,\deE\s]+\]", lambda row: json.dumps(json.loads(row[0])), text) + "\n"
        )

    def save(self, path: PathLike) -> None:
        """Writes an agent file or, for a path that ends in `.ns`, Beer's format."""
        path = Path(path).expanduser()
        if path.suffix.lower() == ".ode":
            raise InputError("For XPPAUT, use `animat export` or animat.dynamics.to_ode.")
        if not beer.is_ns(path):
            files.write(path, self.as_json())
        elif isinstance(self, Agent):
            beer.write(path, self.circuit)
        else:
            raise InputError("Only a CTRNN can be written as a .ns file.")

    @staticmethod
    def load(path: PathLike, task: TaskLike | None = None) -> Any:
        """The agent in a file, a run or study folder, or the package.

        `task` stands in for the one that it names.
        """
        path = _located(path)
        if path.is_dir():
            folder, path = path, path / AGENT_FILE
            if not path.exists():
                raise InputError(
                    f"{folder} has no {AGENT_FILE}. If it is an unfinished run or study, "
                    "repeat the command that began it."
                )
            task = task or task_files.kept_in(folder, files.read_json(path).get("task"))
        if beer.is_ns(path):
            return _wired(beer.read(path), path, task)
        content = files.read_json(path)
        with files.blaming(path):
            files.require_format(content, FORMAT, VERSION)
            kind, settings = task_files.from_section(content.get("task"), task)
            return _agent(kind(**settings), content)


@dataclass(frozen=True)
class Agent(BaseAgent):
    """A CTRNN and the task that it is for."""

    task: Task
    circuit: Circuit

    def __post_init__(self) -> None:
        if not isinstance(self.task, Task) or not isinstance(self.circuit, Circuit):
            raise InputError("An agent is made of a task and a circuit: Agent(task, circuit).")
        Parameters.stack([self.circuit], self.task.sensors)  # refuses a sensor that the task lacks
        require_fit(self.task, self.circuit.neurons, self.circuit.time_constants.min())

    def _brain(self) -> dict[str, Any]:
        return {"circuit": self.circuit.as_dict()}


@dataclass(frozen=True)
class ValencyAgent(BaseAgent):
    """A homeostatic agent: its genome, and the task that says what the genes mean."""

    task: Valency
    genome: Sequence[float]

    def __post_init__(self) -> None:
        object.__setattr__(self, "genome", checked_genome(self.task, self.genome))

    def _brain(self) -> dict[str, Any]:
        return {"genome": self.genome}


def _agent(task: Any, content: dict[str, Any]) -> BaseAgent:
    header = {"format", "version", "task"}
    if isinstance(task, Valency):
        files.require_parts(content, "the agent", header | {"genome"}, set())
        return ValencyAgent(task, content["genome"])
    files.require_parts(content, "the agent", header | {"circuit"}, set())
    return Agent(task, _circuit(content))


def _circuit(content: dict[str, Any]) -> Circuit:
    needed = {"weights", "biases", "time_constants"}
    files.require_parts(content.get("circuit"), "the circuit", needed, {"sensor_weights", "gains"})
    return Circuit(**content["circuit"])


def _wired(circuit: Circuit, path: Path, named: TaskLike | None) -> Agent:
    """A circuit from a `.ns` file on a task, which may fix the sensor weights that it lacks."""
    if named is None:
        raise InputError(f"{path} does not say what task it is for: name one with --task.")
    task = named if isinstance(named, Task) else task_files.task_class(named)()
    if isinstance(task, Task) and task.sensors and not circuit.sensor_weights:
        architecture = {**task.defaults.get("circuit", {}), "neurons": circuit.neurons}
        weights = None
        with suppress(InputError):  # the task's usual layers may not fit this circuit
            weights = Encoding(Architecture(**architecture), task.sensors).fixed_sensor_weights()
        if weights is None:
            raise InputError(
                f"{task.name} needs sensor weights, which a .ns file cannot hold: "
                f"put them in {beer.sensors_beside(path)}, as docs/formats.md shows."
            )
        circuit = circuit.replace(sensor_weights=weights)
    return Agent(task, circuit)  # type: ignore[arg-type]  # it refuses other kinds of task


def load_circuit(source: "Agent | Circuit | PathLike") -> Circuit:
    """The circuit alone, for which no task need be loaded."""
    if isinstance(source, Agent | Circuit):
        return source.circuit if isinstance(source, Agent) else source
    path = _located(source)
    path = path / AGENT_FILE if path.is_dir() else path
    if beer.is_ns(path):
        return beer.read(path)
    content = files.read_json(path)
    with files.blaming(path):
        files.require_format(content, FORMAT, VERSION)
        return _circuit(content)


AgentLike = BaseAgent | PathLike


def as_agent(agent: AgentLike, task: TaskLike | None = None) -> Any:
    if isinstance(agent, BaseAgent):
        return agent
    if not isinstance(agent, str) and not hasattr(agent, "__fspath__"):
        raise InputError(
            f"{agent!r:.80} is not an agent: give an Agent, its file or its run folder."
        )
    return BaseAgent.load(agent, task)
