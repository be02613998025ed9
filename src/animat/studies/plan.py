"""A study's file: its conditions and seeds, and how its runs are stopped and judged."""

import hashlib
import itertools
import math
import re
from collections import Counter
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from pydantic import Field

from animat.errors import InputError
from animat.runs import files, task_files
from animat.runs.config import Config, configure
from animat.search.problem import Floats
from animat.settings import Settings, Several, checked_seed, whole_number
from animat.simulation import BaseTask
from animat.simulation.lifetimes import MOST_LIFETIMES
from animat.workflows.evolving import usual_test

FORMAT, VERSION = "animat-study-plan", 1
MOST_RUNS, MOST_CONDITIONS = 100_000, 2000
MOST_EXAMINED = 30  # circuits in each condition
PARTS = {"seeds", "first_seed", "paper", "grid", "stop", "test", "success", "compare"}
_SECTIONS = {"task", "circuit", "search"}
_FEWEST_TESTED = 8  # lifetimes
_NOT_ONE_SEED = "A study has seeds, and not a seed: write seeds = 10, or a list."

Changes = dict[str, Any]


class Stop(Settings):
    """Ends a run early, in its last stage. A later, laxer rule lets it go on."""

    fitness: float | None = None
    """Once a generation's best is at least this."""
    last_stage: int | None = Field(None, ge=1)
    """After this many generations."""

    def met(self, history: Floats, stages: int) -> bool:
        """Whether it would have ended a run at any generation of `history`."""
        best = history[history[:, 0] == stages, 1]
        if self.fitness is not None and (best >= self.fitness).any():
            return True
        return bool(self.last_stage and len(best) >= self.last_stage)


class Test(Settings):
    """The fresh lifetimes on which each run's agent is judged."""

    lifetimes: int | None = Field(None, ge=1, le=MOST_LIFETIMES)
    protocol: str | None = None
    next_world: bool = False
    """In a world that changes, use the one that the next generation would have met."""


class _Options(Settings):
    paper: bool = False
    success: dict[str, float] | None = None
    compare: Several[str] = Field(("fitness",), min_length=1, max_length=4)


@dataclass(frozen=True)
class Condition:
    levels: Mapping[str, Any]  # by factor: a setting's value, or a level's name
    name: str
    config: Config

    @property
    def folder(self) -> str:
        """A name that is safe on any file system, whatever the order of the factors."""
        plain = ",".join(sorted(self.name.split(", ")))
        safe = re.sub(r"[^a-z0-9_.,=+-]+", "_", plain.lower()).replace("_,", ",")[:80].strip("._-")
        return safe if safe == plain else f"{safe}_{hashlib.sha256(plain.encode()).hexdigest()[:6]}"


@dataclass(frozen=True)
class Plan:
    conditions: list[Condition]
    seeds: list[int]
    stop: Stop
    test: Test
    success: Mapping[str, float] | None
    compare: tuple[str, ...]

    @property
    def factors(self) -> list[str]:
        return list(self.conditions[0].levels)

    def bars(self, condition: Condition) -> Mapping[str, float]:
        """The least values that make a run successful."""
        return condition.config.search.goals if self.success is None else self.success

    def test_of(self, condition: Condition) -> Test:
        usual = usual_test(condition.config, _FEWEST_TESTED)
        return self.test.replace(lifetimes=self.test.lifetimes or usual)


def _table(what: str, value: Any) -> Mapping[str, Any]:
    if not isinstance(value, Mapping):
        raise InputError(f"{what} should be a table, as in [{what}], but is {value!r:.60}.")
    return value


def _require_in_place(key: str) -> None:
    """TOML puts whatever follows a table's heading into that table."""
    if (name := bare(key)) in PARTS and not key.lower().startswith("task."):
        raise InputError(f"{name} is for the whole study: move it above the first [table].")


def _changes(table: Mapping[str, Any]) -> Changes:
    """Settings by their dotted names, with the task itself as `task`."""
    changes: Changes = {}
    for key, value in table.items():
        if key.lower() in _SECTIONS and isinstance(value, Mapping):
            changes |= {f"{key.lower()}.{name}": each for name, each in value.items()}
        else:
            changes[key] = value
    for key in list(changes):
        _require_in_place(key)
        if key.lower() in ("task", "task.name"):
            changes["task"] = changes.pop(key)
    return changes


def _text(value: Any) -> str:
    if isinstance(value, list | tuple):
        return f"[{','.join(map(_text, value))}]"
    if isinstance(value, float):
        return repr(float(value)).removesuffix(".0")
    if isinstance(value, BaseTask | type):
        return str(getattr(value, "name", value))
    return str(value).lower() if isinstance(value, bool) else str(value)


Level = tuple[Any, str, Changes]  # what the table shows, what the name says, and what it sets


def _factors(grid: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, list[Level]]]:
    """A factor is a list of one setting's values, or a table of named levels."""
    for key, values in grid.items():
        _require_in_place(name := prefix + key)
        if isinstance(values, Mapping) and values:
            if name.lower() in _SECTIONS or not all(
                isinstance(each, Mapping) for each in values.values()
            ):
                if prefix.count(".") > 2:
                    raise InputError(f"The grid's {name} is nested too deeply to be a setting.")
                yield from _factors(values, f"{name}.")
            else:
                yield name, [(label, label, _changes(each)) for label, each in values.items()]
        elif isinstance(values, str) or not hasattr(values, "__len__") or not len(values):
            raise InputError(
                f"The grid's {name} is {values!r:.60}, but should be a list of values, as in "
                f"{name} = [1, 2], or a table of named levels that each hold settings."
            )
        else:
            shown = (v if isinstance(v, int | float) else _text(v) for v in values)
            pairs = zip(shown, values, strict=True)
            yield name, [(cell, f"{name}={_text(v)}", {name: v}) for cell, v in pairs]


def _seeds(content: Mapping[str, Any]) -> list[int]:
    seeds, first = content.get("seeds", 10), checked_seed(content.get("first_seed", 0))
    if not isinstance(seeds, list | tuple | range):
        return list(range(first, first + whole_number("seeds", seeds, 1, MOST_RUNS)))
    if "first_seed" in content:
        raise InputError("seeds is a list, so a first seed cannot apply: give a count of seeds.")
    whole_number("The number of seeds", len(seeds), 1, MOST_RUNS)
    seed, count = Counter(map(checked_seed, seeds)).most_common(1)[0]
    if count > 1:
        raise InputError(f"seeds has {seed} twice, which would count one run as two.")
    return [int(seed) for seed in seeds]


def bare(key: str) -> str:
    """A setting's name without its section."""
    section, _, rest = key.strip().lower().replace("-", "_").partition(".")
    return rest if section in _SECTIONS and rest else key.strip().lower()


def _conditions(
    base: Changes, factors: Mapping[str, list[Level]], paper: bool, home: Path
) -> Iterator[Condition]:
    kinds: dict[str, Any] = {}  # so that a task's file runs once
    for combination in itertools.product(*factors.values()):
        name = ", ".join(label for _, label, _ in combination) or "all"
        changes = dict(base)
        for _, _, level in combination:
            changes = {key: changes[key] for key in changes if key not in level} | level
        if (task := changes.pop("task", None)) is None:
            raise InputError('It names no task. Add one, as in: [task] name = "thermotaxis"')
        if "seed" in changes:
            raise InputError(_NOT_ONE_SEED)
        if isinstance(task, str | Path):
            path = home / Path(task).expanduser() if str(task).lower().endswith(".py") else task
            task = kinds[str(task)] = kinds.get(str(task)) or task_files.task_class(path)
        for key, value in changes.items():
            if bare(key) == "start" and isinstance(value, str) and (home / value).exists():
                changes[key] = home / value
        with files.blaming(name if factors else None):
            config = configure(task, changes, paper)
        levels = {factor: cell for factor, (cell, _, _) in zip(factors, combination, strict=True)}
        yield Condition(levels, name, config)


def make_plan(content: Mapping[str, Any], changes: Mapping[str, Any], home: Path) -> Plan:
    """`changes` come before the file's own settings, and paths in it start from `home`."""
    lowered = {key.lower(): value for key, value in content.items()}
    if len(lowered) < len(content):
        raise InputError("It has one part twice, in different letter case: keep one.")
    content = {"format": FORMAT, "version": VERSION, **lowered}
    files.require_format(content, FORMAT, VERSION)
    if "seed" in content:
        raise InputError(_NOT_ONE_SEED)
    files.require_parts(content, "the study", set(), PARTS | _SECTIONS | {"format", "version"})
    settings = {}
    for key, value in changes.items():
        part, _, entry = key.partition(".")
        if part not in PARTS:
            settings[key] = value
        else:
            content[part] = (
                {**_table(part, content.get(part, {})), entry: value} if entry else value
            )
    options = _Options(**{key: content[key] for key in _Options.model_fields if key in content})
    factors, seeds = dict(_factors(_table("grid", content.get("grid", {})))), _seeds(content)
    count = math.prod(map(len, factors.values()))
    if count > MOST_CONDITIONS or count * len(seeds) > MOST_RUNS:
        raise InputError(
            f"{count:,} conditions by {len(seeds):,} seeds is over the limit of "
            f"{MOST_CONDITIONS:,} conditions, or {MOST_RUNS:,} runs."
        )
    owners = dict.fromkeys(map(bare, settings), "the command")
    for factor, levels in factors.items():
        for key in {bare(key) for _, _, level in levels for key in level}:
            if (owner := owners.setdefault(key, factor)) != factor:
                raise InputError(f"{key} is set by both {owner} and the grid's {factor}: keep one.")
    base = _changes({key: content[key] for key in sorted(_SECTIONS & content.keys())})
    conditions = list(_conditions(base | _changes(settings), factors, options.paper, home))
    seen: dict[str, Condition] = {}
    for each in conditions:
        if seen.setdefault(each.folder, each) is not each:
            raise InputError(f"The grid has {each.name} twice: keep one.")
    stop, test = (_table(part, content.get(part, {})) for part in ("stop", "test"))
    return Plan(conditions, seeds, Stop(**stop), Test(**test), options.success, options.compare)
