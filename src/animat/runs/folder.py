"""A run folder: claiming it, and making sure that it holds this run and no other."""

import functools
import hashlib
import json
import platform
from collections.abc import Iterator
from contextlib import contextmanager
from importlib import metadata
from pathlib import Path
from typing import Any

import filelock

from animat.circuit import Circuit
from animat.errors import InputError
from animat.lanes import jit
from animat.runs import checkpoint, files, task_files
from animat.runs.agent import BaseAgent
from animat.runs.config import CONFIG_FILE, Config, configure, run_folder
from animat.runs.files import PathLike
from animat.runs.task_files import TaskLike
from animat.search import Evolution
from animat.search.optimiser import State
from animat.simulation.check import digest

FORMAT, VERSION = "animat-run", 1
RECORD, HISTORY, _LOCK = "run.json", "history.csv", ".animat-lock"
STUDY_RECORD = "study.json"
_LITTER = {_LOCK, ".DS_Store", "Thumbs.db", "desktop.ini", "lost+found"}
_ELSEWHERE = "Choose another folder with --out."


@functools.cache
def environment() -> dict[str, str]:
    packages = "animat", "numpy", "numba", "llvmlite", "cmaes"
    machine = {"system": platform.system(), "cpu": f"{platform.machine()} {jit.host().cpu}"}
    versions = {name: metadata.version(name) for name in packages}
    return versions | {"python": platform.python_version()} | machine


@contextmanager
def claimed(
    folder: Path, marker: str = RECORD, format_: str = FORMAT, version: int = VERSION
) -> Iterator[dict[str, Any]]:
    """Locks a folder that is new, empty or marked as ours, and gives what its marker holds."""

    def record() -> dict[str, Any]:
        if (folder / marker).exists():
            content = files.read_json(folder / marker)
            with files.blaming(folder / marker):
                files.require_format(content, format_, version)
            return content
        names = {path.name for path in folder.iterdir() if path.suffix != files.UNFINISHED}
        if foreign := sorted(names - _LITTER - {marker}):
            raise InputError(
                f"{folder} holds other files, such as {foreign[0]!r}, and has no {marker} "
                f"to show that they are from this command. {_ELSEWHERE}"
            )
        return {"format": format_, "version": version}

    try:
        folder.mkdir(parents=True, exist_ok=True)
    except (FileExistsError, NotADirectoryError, PermissionError) as error:
        raise InputError(f"{folder} cannot be a folder: {error.strerror}. {_ELSEWHERE}") from None
    record()  # before the lock, which would leave a file in a foreign folder
    try:
        lock = filelock.FileLock(folder / _LOCK).acquire(blocking=False)
    except filelock.Timeout:
        raise InputError(f"Another process is using {folder}. {_ELSEWHERE}") from None
    with lock:
        for draft in [
            *folder.glob(f".*{files.UNFINISHED}"),
            *folder.glob(f"figures/.*{files.UNFINISHED}"),
        ]:
            draft.unlink()
        yield record()


def require_same(folder: Path, record: dict[str, Any], wanted: dict[str, Any]) -> None:
    """Notes what a claimed folder is for, and refuses it if it is for something else."""
    for name, value in wanted.items():
        if record.setdefault(name, value) != value:
            raise InputError(
                f"{folder} is for another {name}: {record[name]}, not {value}. {_ELSEWHERE}"
            )


@functools.cache
def _engine_digest() -> str:
    package = Path(__file__).parents[1]
    sources = sorted(
        path for name in ("lanes", "simulation") for path in (package / name).glob("*.py")
    )
    return hashlib.sha256(b"".join(map(Path.read_bytes, sources))).hexdigest()[:16]


def require_same_run(folder: Path, config: Config, record: dict[str, Any]) -> None:
    """Checks against the record, and not config.toml, which users may edit."""
    stored = record["settings"].get("task", {})
    ours = task_files.as_section(config.task)
    if any(stored.get(key) != ours.get(key) for key in ("name", "custom")):
        raise InputError(
            f"{folder} holds a run of another task, {stored.get('name')}. {_ELSEWHERE}"
        )
    copy, source = task_files.kept_in(folder, stored), task_files.source_of(config.task)
    remedy = f" To go on with the task as it was, run: animat evolve {folder}" if copy else ""
    edited = InputError(f"The task has changed since {folder} was begun. {_ELSEWHERE}{remedy}")
    if copy and source and files.read_text(copy) != source:
        raise edited
    old = configure(record["settings"], {}, task=type(config.task)).identity()
    new = config.identity()
    if changed := [key for key in old | new if old.get(key) != new.get(key)]:
        listed = "; ".join(f"{k} was {old.get(k)} and is now {new.get(k)}" for k in changed)
        raise InputError(f"{folder} holds a run with other settings: {listed}. {_ELSEWHERE}")
    # A digest covers the engine's arithmetic too, so only the same engine's can be compared.
    same_engine = record.get("engine_digest") == _engine_digest()
    if same_engine and record.get("task_digest") != digest(config.task):
        raise edited  # in a notebook, or through a module that it imports


def resumed(folder: Path, config: Config, record: dict[str, Any]) -> State | None:
    """The checkpoint in a claimed folder, which must hold this run or none."""
    if "settings" in record:
        require_same_run(folder, config, record)
    state = checkpoint.load(folder)
    # The history still tells how far a run went if its checkpoints are gone.
    rows = (folder / HISTORY).read_bytes().count(b"\n") - 1 if (folder / HISTORY).exists() else 0
    if (done := max(len(state["history"]) if state else 0, rows)) > config.search.generations:
        raise InputError(
            f"{folder} already holds {done:,} generations, and {config.search.generations:,} "
            f"would cut it short. Ask for at least as many. {_ELSEWHERE}"
        )
    return state


def describe(folder: Path, config: Config, record: dict[str, Any], host: dict[str, str]) -> None:
    """Writes what a claimed folder's run is, and notes that it runs in the environment `host`."""
    record["settings"] = config.as_dict()
    if not task_files.is_built_in(config.task):
        record |= {"task_digest": digest(config.task), "engine_digest": _engine_digest()}
    if host not in (environments := record.setdefault("environments", [])):
        environments.append(host)
    files.write_json(folder / RECORD, record)
    if source := task_files.source_of(config.task):
        files.write(folder / task_files.TASK_COPY, source)
    files.write(folder / CONFIG_FILE, config.as_toml())


@contextmanager
def opened(folder: Path, config: Config, evolution: Evolution) -> Iterator[None]:
    """Claims `folder` for this run, and brings `evolution` up to its checkpoint."""
    with claimed(folder) as record:
        if state := resumed(folder, config, record):
            evolution.restore(state)
        describe(folder, config, record, environment())
        yield


def save(folder: Path, state: State) -> None:
    """Writes the checkpoint, and the history, which is only ever derived from it."""
    checkpoint.save(folder, state)
    with files.replacing(folder / HISTORY) as file:
        file.write(b"generation,stage,best,mean\n")
        for start in range(0, len(state["history"]), 10_000):
            rows = enumerate(state["history"][start : start + 10_000].tolist(), start)
            file.write(b"".join(b"%d,%d,%.8g,%.8g\n" % (i, *row) for i, row in rows))


def best_run_of(folder: Path) -> Path:
    """The run folder that a study's agent came from. Any other folder stands for itself."""
    if not (folder / STUDY_RECORD).is_file():
        return folder
    return folder / str(files.read_json(folder / STUDY_RECORD).get("best", ""))


def chosen(source: TaskLike, out: PathLike | None) -> Path | None:
    """Where a run goes: to `out`, or else on in the run folder that it was started from."""
    if out is not None:
        return Path(out).expanduser()
    folder = run_folder(source)
    return folder if folder and (folder / RECORD).exists() else None


def identity_of(subject: BaseAgent | Circuit) -> str:
    """A short text that differs between agents."""
    text = subject.as_json() if isinstance(subject, BaseAgent) else json.dumps(subject.as_dict())
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def beside(source: Path, subject: BaseAgent | Circuit, kind: str) -> Path:
    """The default folder for an agent's analysis. Another agent never gets the same one."""
    name = f"{kind}-{identity_of(subject)[:6]}"
    return source / name if source.is_dir() else Path("runs", f"{source.stem}-{name}")
