"""Every setting of a run, from defaults, a file and the user's changes."""

import hashlib
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import tomli_w

from animat.circuit import Architecture, Circuit
from animat.errors import InputError, unknown
from animat.runs import files, task_files
from animat.runs.agent import Agent, load_circuit
from animat.runs.task_files import TaskLike
from animat.search import Search
from animat.settings import Settings, checked_seed
from animat.simulation import BaseTask, Task
from animat.tasks import BUILT_IN

FORMAT, VERSION = "animat-config", 1
CONFIG_FILE = "config.toml"

Sections = dict[str, dict[str, Any]]


def _flat(values: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for name, value in values.items():
        if isinstance(value, Mapping):
            yield from _flat(value, f"{prefix}{name}.")
        else:
            yield prefix + name, value


@dataclass(frozen=True)
class Config:
    task: Any
    search: Search
    seed: int
    circuit: Architecture | None = None

    def as_dict(self) -> dict[str, Any]:
        circuit = (
            {"circuit": self.circuit.model_dump(mode="json", exclude_none=True)}
            if self.circuit
            else {}
        )
        return {
            "seed": self.seed,
            "task": task_files.as_section(self.task),
            **circuit,
            "search": self.search.model_dump(mode="json"),
        }

    def as_toml(self) -> str:
        return tomli_w.dumps({"format": FORMAT, "version": VERSION} | self.as_dict())

    def flat(self) -> dict[str, Any]:
        """Each setting by its dotted name."""
        return dict(_flat(self.as_dict()))

    def identity(self) -> dict[str, Any]:
        """The settings that a run must keep. Only its length may change."""
        return {key: value for key, value in self.flat().items() if key != "search.generations"}

    def default_folder(self) -> Path:
        """A folder that the same settings always come back to, and other settings never do."""
        name = "".join(c if c.isalnum() else "_" for c in self.task.name)
        name += f"-seed{self.seed}"
        identity = self.identity()
        if identity != configure(type(self.task), {"seed": self.seed}).identity():
            name += "-" + hashlib.sha256(repr(sorted(identity.items())).encode()).hexdigest()[:6]
        return Path("runs", name)


def section_models(kind: type[BaseTask]) -> dict[str, type[Settings]]:
    circuit = {"circuit": Architecture} if issubclass(kind, Task) else {}
    return {"task": kind, **circuit, "search": Search}


def _apply(sections: Sections, models: Mapping[str, type[Settings]], key: str, value: Any) -> None:
    """Sets `section.name`, `name` or `name.entry`, the last for one entry of a table."""
    owners, (name, _, entry) = list(models), key.strip().partition(".")
    if name.lower() in models and entry:
        owners, (name, _, entry) = [name.lower()], entry.partition(".")
    known = {field: None for owner in owners for field in models[owner].model_fields}
    if name not in known:
        name = name.lower().replace("-", "_")
    owners = [owner for owner in owners if name in models[owner].model_fields]
    if not owners:
        raise unknown("setting here called", name, known)
    if len(owners) > 1:
        raise InputError(f"{name!r} is ambiguous: write {owners[0]}.{name} or {owners[1]}.{name}.")
    section = sections.setdefault(owners[0], {})
    if entry:
        table = section.get(name)
        value = {**(table if isinstance(table, Mapping) else {}), entry: value}
    section[name] = value


def changed_task(task: Any, changes: Mapping[str, Any]) -> Any:
    """`task` with settings changed, which are named as in `configure`."""
    sections = {"task": task.model_dump()}
    for key, value in changes.items():
        _apply(sections, {"task": type(task)}, key, value)
    return type(task)(**sections["task"])


def _merge(sections: Sections, more: Mapping[str, Mapping[str, Any]]) -> None:
    for name, values in more.items():
        sections.setdefault(name, {}).update(values)


def _read(path: Path, task: TaskLike | None) -> tuple[type[BaseTask], Sections, Any]:
    content = files.read_toml(path)
    with files.blaming(path):
        # A file written by hand may leave out its format.
        files.require_format({"format": FORMAT, "version": VERSION} | content, FORMAT, VERSION)
        optional = {"format", "version", "seed", "circuit", "search"}
        files.require_parts(content, "the file", {"task"}, optional)
        kind, settings = task_files.from_section(content["task"], task)
        sections = {"task": settings}
        for name in content.keys() & {"circuit", "search"}:
            if name not in section_models(kind) or not isinstance(content[name], dict):
                raise InputError(f"{kind.name} has no use for {name} = {content[name]!r:.60}.")
            sections[name] = content[name]
    return kind, sections, content.get("seed", 0)


def _resolve_start(sections: Sections, kind: Any, changes: Mapping[str, Any]) -> None:
    """Puts the circuit itself in the settings, so that they alone can repeat the run."""
    circuit = sections.get("circuit", {})
    if isinstance(start := circuit.get("start"), Agent | Circuit | str | Path):
        circuit["start"] = (loaded := load_circuit(start)).as_dict()
        if not {"neurons", "circuit.neurons"} & changes.keys():
            circuit["neurons"] = loaded.neurons
        # The usual first steps would scatter the start, and early stages would undo it.
        sections["search"] = {"sigma": 0.02, "first_stage": kind.stages} | sections.get(
            "search", {}
        )


def run_folder(source: TaskLike) -> Path | None:
    """The run folder that `source` names. A built-in task's name never means a folder."""
    if not isinstance(source, str | Path) or source in BUILT_IN:
        return None
    return Path(source) if Path(source, CONFIG_FILE).is_file() else None


def configure(
    source: TaskLike,
    changes: Mapping[str, Any],
    paper: bool = False,
    task: TaskLike | None = None,
) -> Config:
    """The settings of `source`: a task, its name or file, a TOML file, or a run folder.

    `task` stands in for the task that a TOML file names.
    """
    seed = 0
    given: Sections = {}
    path = Path(source) if isinstance(source, str | Path) else None
    if folder := run_folder(source):
        path, task = folder / CONFIG_FILE, task_files.kept_in(folder) if task is None else task
    if path and path.suffix.lower() == ".toml":
        kind, given, seed = _read(path, task)
    else:
        kind = task_files.task_class(source)
        if isinstance(source, BaseTask):
            given = {"task": source.model_dump()}
    sections: Sections = {}
    for layer in kind.defaults, given, kind.paper if paper else {}:
        _merge(sections, layer)
    for key, value in changes.items():
        if key == "seed":
            seed = value
        else:
            _apply(sections, section_models(kind), key, value)
    _resolve_start(sections, kind, changes)
    built: dict[str, Any] = {
        name: model(**sections.get(name, {})) for name, model in section_models(kind).items()
    }
    return Config(seed=checked_seed(seed), **built)
