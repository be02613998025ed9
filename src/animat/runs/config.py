"""Every setting of a run, from defaults, a file and the user's changes."""

import hashlib
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import tomli_w

from animat.circuit import Architecture, Circuit
from animat.errors import InputError, unknown
from animat.runs import files, task_files
from animat.runs.agent import Agent, ValencyAgent, load_circuit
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


def short_code(settings: Mapping[str, Any]) -> str:
    """For a folder's name."""
    return hashlib.sha256(repr(sorted(settings.items())).encode()).hexdigest()[:6]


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
        content = self.as_dict()
        if unset := [name for name, value in content["task"].items() if value is None]:
            kept = {name: value for name, value in content["task"].items() if name not in unset}
            content["task"] = kept | {"unset": unset}  # TOML has no None
        return tomli_w.dumps({"format": FORMAT, "version": VERSION} | content)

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
        identity, usual = self.identity(), None
        with suppress(InputError):  # a task may have a setting with no default
            usual = configure(type(self.task), {"seed": self.seed}).identity()
        if identity != usual:
            name += f"-{short_code(identity)}"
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
    if not owners and name in {*Architecture.model_fields, *Search.model_fields}:
        raise InputError(f"{name} is a setting for evolving a circuit, and does not apply here.")
    if not owners:
        raise unknown("setting here called", name, known)
    if len(owners) > 1:
        raise InputError(f"{name!r} is ambiguous: write {owners[0]}.{name} or {owners[1]}.{name}.")
    section = sections.setdefault(owners[0], {})
    if entry:
        table = section.get(name)
        value = {**(table if isinstance(table, Mapping) else {}), entry: value}
    section[name] = value


def changed_agent(agent: Any, changes: Mapping[str, Any], protocol: str | None = None) -> Any:
    """`agent` under a protocol, and then with settings of its task changed."""
    task = agent.task if protocol is None else agent.task.under(protocol)
    sections = {"task": task.model_dump()}
    for key, value in changes.items():
        _apply(sections, {"task": type(task)}, key, value)
    changed = type(task)(**sections["task"])
    if isinstance(agent, ValencyAgent) and changed.model != task.model:
        raise InputError(f"This agent's genes are for model {task.model}, so model cannot change.")
    return replace(agent, task=changed)


def _merge(sections: Sections, more: Mapping[str, Mapping[str, Any]]) -> None:
    for name, values in more.items():
        sections.setdefault(name, {}).update(values)


def _unpack(
    content: Mapping[str, Any], task: TaskLike | None
) -> tuple[type[BaseTask], Sections, Any]:
    # A file written by hand may leave out its format.
    files.require_format({"format": FORMAT, "version": VERSION, **content}, FORMAT, VERSION)
    optional = {"format", "version", "seed", "circuit", "search"}
    files.require_parts(content, "the file", {"task"}, optional)
    kind, settings = task_files.from_section(content["task"], task)
    sections = {"task": settings}
    for name in content.keys() & {"circuit", "search"}:
        if name not in section_models(kind) or not isinstance(content[name], dict):
            raise InputError(f"{kind.name} has no use for {name} = {content[name]!r:.60}.")
        sections[name] = content[name]
    return kind, sections, content.get("seed", 0)


def _require_no_clash(given: Sections, paper: Mapping[str, Mapping[str, Any]]) -> None:
    for section, values in paper.items():
        for name, value in values.items():
            if given.get(section, {}).get(name, value) not in (value, [value]):
                raise InputError(
                    f"It has {name} = {given[section][name]!r}, but --paper means {value!r}. "
                    f"Drop --paper, or move that setting from the file to --set."
                )


def _resolve_start(sections: Sections, kind: Any, changes: Mapping[str, Any]) -> Sections:
    """Puts the circuit itself in the settings, so that they alone can repeat the run.

    Returns the defaults that suit a start.
    """
    circuit = sections.get("circuit", {})
    if not isinstance(start := circuit.get("start"), Agent | Circuit | str | Path):
        return {}
    circuit["start"] = (loaded := load_circuit(start)).as_dict()
    if not {"neurons", "circuit.neurons"} & changes.keys():
        circuit["neurons"] = loaded.neurons
    # The usual first steps would scatter the start, and early stages would undo it.
    return {"search": {"sigma": 0.02, "first_stage": kind.stages}}


def run_folder(source: TaskLike) -> Path | None:
    """The run folder that `source` names. A built-in task's name never means a folder."""
    if not isinstance(source, str | Path) or source in BUILT_IN:
        return None
    folder = Path(source).expanduser()
    return folder if (folder / CONFIG_FILE).is_file() else None


def configure(
    source: TaskLike | Mapping[str, Any],
    changes: Mapping[str, Any],
    paper: bool = False,
    task: TaskLike | None = None,
) -> Config:
    """The settings of `source`: a task, its name or file, a run folder, or a TOML file or its
    content. `task` stands in for the task that such a file names.
    """
    seed = 0
    given: Sections = {}
    if isinstance(source, Mapping):
        kind, given, seed = _unpack(source, task)
    elif (folder := run_folder(source)) or str(source).lower().endswith(".toml"):
        path = folder / CONFIG_FILE if folder else Path(str(source)).expanduser()
        content = files.read_toml(path)
        task = task or (folder and task_files.kept_in(folder, content.get("task")))
        with files.blaming(path):
            kind, given, seed = _unpack(content, task)
            _require_no_clash(given, kind.paper if paper else {})
    else:
        kind = task_files.task_class(source)
        if isinstance(source, BaseTask):
            given = {"task": source.model_dump()}
    seed = changes.get("seed", seed)

    def layered(*suited: Mapping[str, Mapping[str, Any]]) -> Sections:
        sections: Sections = {}
        for layer in kind.defaults, *suited, given, kind.paper if paper else {}:
            _merge(sections, layer)
        for key in changes:
            if key != "seed":
                _apply(sections, section_models(kind), key, changes[key])
        return sections

    # Some defaults depend on other settings, so those are settled first.
    suited = kind(**layered().get("task", {})).more_defaults()
    sections = layered(suited)
    sections["search"] = layered(suited, _resolve_start(sections, kind, changes)).get("search", {})
    built: dict[str, Any] = {
        name: model(**sections.get(name, {})) for name, model in section_models(kind).items()
    }
    return Config(seed=checked_seed(seed), **built)
