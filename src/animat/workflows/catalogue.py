"""The tasks, with their settings and defaults."""

import inspect
import json
import textwrap
from typing import Any

from animat.runs.agent import bundled
from animat.runs.config import configure, section_models
from animat.tasks import BUILT_IN


def _entry(source: str) -> dict[str, Any]:
    config = configure(source, {})
    values, task = config.as_dict(), config.task
    settings = {
        section: {
            name: {
                "default": values[section].get(name),
                "help": " ".join((field.description or "").split()),
            }
            for name, field in model.model_fields.items()
        }
        for section, model in section_models(type(task)).items()
    }
    about = inspect.cleandoc(type(task).__doc__ or "").partition("\n")[0]
    return {"name": task.name, "about": about, "protocols": task.protocols, "settings": settings}


def _assignment(name: str, value: Any) -> str:
    if isinstance(value, dict) and value:
        return ", ".join(_assignment(f"{name}.{key}", each) for key, each in value.items())
    return f"{name}={value if isinstance(value, str) else json.dumps(value, separators=(',', ':'))}"


class Catalogue:
    """All built-in tasks in brief, or one task with the settings of its circuit and search too."""

    def __init__(self, task: str | None = None) -> None:
        self._brief = task is None
        self._entries = [_entry(name) for name in (BUILT_IN if task is None else [task])]

    def as_dict(self) -> dict[str, Any]:
        return {entry["name"]: entry for entry in self._entries}

    def __repr__(self) -> str:
        lines = []
        for entry in self._entries:
            lines.append(f"{entry['name']}: {entry['about']}")
            for section, settings in list(entry["settings"].items())[: 1 if self._brief else None]:
                lines += [] if self._brief else [f"\n[{section}]"]
                for name, setting in settings.items():
                    text = f"  {_assignment(name, setting['default']):22}  {setting['help']}"
                    lines.append(textwrap.fill(text, 100, subsequent_indent=" " * 26))
            if not self._brief:
                lines.append("\nProtocols of `animat test`:")
                for name, changes in entry["protocols"].items():
                    changed = " ".join(_assignment(*pair) for pair in changes.items())
                    lines.append(f"  {name:22}  {changed or 'the task as it is'}")
            lines.append("")
        hint = "`animat tasks NAME` adds the settings of the circuit, the search and the test."
        agents = textwrap.fill(f"Bundled agents: {', '.join(bundled())}.", 100)
        return "\n".join([*lines, agents, hint] if self._brief else lines[:-1])
