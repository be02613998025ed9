"""A search's state on disk: NumPy arrays and JSON in a zip file, with no pickles."""

import io
import json
import warnings
import zipfile
from pathlib import Path

import numpy as np

from animat.runs import files
from animat.search.optimiser import State

FORMAT, VERSION = "animat-checkpoint", 1
NEWEST, PREVIOUS = "checkpoint.npz", "checkpoint.previous.npz"


def save(folder: Path, state: State) -> None:
    """Keeps the checkpoint before this one too, in case the disk damages this one."""
    arrays = {name: value for name, value in state.items() if isinstance(value, np.ndarray)}
    rest = {name: value for name, value in state.items() if name not in arrays}
    text = json.dumps({"format": FORMAT, "version": VERSION} | rest, default=np.generic.item)
    if (folder / NEWEST).exists():
        (folder / NEWEST).replace(folder / PREVIOUS)
    with files.replacing(folder / NEWEST) as file:
        # The JSON goes last, so that damage to the zip's index cannot hide an array but not it.
        np.savez(file, allow_pickle=False, **arrays, json=np.frombuffer(text.encode(), np.uint8))


def _read(path: Path) -> State:
    with zipfile.ZipFile(path) as archive:
        # Whole members, since NumPy reads only what a header claims, and may miss the checksum.
        members = {Path(each).stem: io.BytesIO(archive.read(each)) for each in archive.namelist()}
    state: State = {name: np.load(data, allow_pickle=False) for name, data in members.items()}
    state |= json.loads(state.pop("json").tobytes())
    return state


def load(folder: Path, resuming: bool = True) -> State | None:
    """The newest whole checkpoint. A run is deterministic, so an older one only costs time.

    Unless `resuming`, the folder is left exactly as it is.
    """
    for path in folder / NEWEST, folder / PREVIOUS:
        if not path.exists():
            continue
        try:
            state = _read(path)
        except Exception:  # damage can lead the zip reader to any of its codecs' errors
            if resuming:
                warnings.warn(f"{path} is damaged, so the run repeats what it held.", stacklevel=1)
                path.replace(path.with_suffix(".damaged"))
            continue
        with files.blaming(path):
            files.require_format(state, FORMAT, VERSION)
        return state
    return None
