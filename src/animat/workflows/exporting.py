"""Writes a circuit for other programs."""

from pathlib import Path

from animat.dynamics import to_ode
from animat.errors import InputError
from animat.runs import beer, files
from animat.runs.agent import Agent, load_circuit


def export(source: str, path: Path, task: str | None) -> list[Path]:
    """Returns the files written. None that exists is replaced."""
    files.require_new(path)
    if path.suffix.lower() == ".json":
        Agent.load(source, task).save(path)
        return [path]
    circuit = load_circuit(source) if task is None else load_circuit(Agent.load(source, task))
    if path.suffix.lower() == ".ode":
        files.write(path, to_ode(circuit))
        return [path]
    if not beer.is_ns(path):
        raise InputError(f"Cannot tell what to write to {path}: end it in .ns, .ode or .json.")
    files.require_new(beside := beer.sensors_beside(path))
    beer.write(path, circuit)
    return [written for written in (path, beside) if written.exists()]
