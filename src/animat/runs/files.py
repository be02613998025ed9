"""Reading users' files with clear errors, and writing files whole or not at all."""

import json
import os
import tomllib
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

from animat.errors import InputError, unknown

PathLike = str | os.PathLike[str]

MOST_BYTES = 4 * 2**20
UNFINISHED = ".animat-unfinished"  # the suffix of a file that is still being written


@contextmanager
def replacing(path: Path) -> Iterator[IO[bytes]]:
    """A file that takes the place of `path` only once it is whole, and on the disk."""
    draft = path.with_name(f".{path.name}.{os.getpid()}{UNFINISHED}")
    try:
        with draft.open("wb") as file:
            yield file
            file.flush()
            os.fsync(file.fileno())
        draft.replace(path)
    except OSError as error:
        raise OSError(error.errno, error.strerror, str(path)) from None
    finally:
        draft.unlink(missing_ok=True)


def write(path: Path, content: str | bytes) -> None:
    with replacing(path) as file:
        file.write(content.encode() if isinstance(content, str) else content)


def write_json(path: Path, content: Mapping[str, Any]) -> None:
    write(path, json.dumps(content, indent=2) + "\n")


def require_new(path: Path) -> None:
    if path.exists():
        raise InputError(f"{path} already exists: choose another name, or remove it first.")
    if not path.parent.is_dir():
        raise InputError(f"There is no folder {path.parent} to write {path.name} in.")


@contextmanager
def blaming(path: PathLike | None) -> Iterator[None]:
    """Names the file, or the part of one, in any complaint about what it holds."""
    try:
        yield
    except InputError as error:
        raise type(error)(f"{path}: {error}" if path else str(error)) from None


def read_text(path: Path) -> str:
    try:
        if path.stat().st_size > MOST_BYTES:
            raise InputError(f"{path} is larger than the limit of {MOST_BYTES >> 20} MB.")
        return path.read_text("utf-8-sig")
    except OSError as error:
        raise InputError(f"Cannot read {path}: {error.strerror}.") from None
    except UnicodeDecodeError:
        raise InputError(f"{path} is not UTF-8 text: save it with that encoding.") from None


def _parsed(path: Path, language: str, parse: Callable[[str], Any]) -> dict[str, Any]:
    text = read_text(path)
    try:
        content = parse(text)
    except ValueError as error:
        raise InputError(f"{path} is not valid {language}, or is cut short: {error}.") from None
    except RecursionError:
        raise InputError(f"{path} is nested far too deeply to be a file of animat's.") from None
    if not isinstance(content, dict):
        raise InputError(f"{path} should hold one {language} object, with named parts.")
    return content


def _without_repeats(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    content = {}
    for key, value in pairs:
        if key in content:
            raise ValueError(f"the key {key!r} appears twice")
        content[key] = value
    return content


def read_json(path: Path) -> dict[str, Any]:
    return _parsed(path, "JSON", lambda text: json.loads(text, object_pairs_hook=_without_repeats))


def read_toml(path: Path) -> dict[str, Any]:
    return _parsed(path, "TOML", tomllib.loads)


def require_format(content: Mapping[str, Any], name: str, version: int) -> None:
    if content.get("format") != name:
        raise InputError(f"Its format is {content.get('format')!r}, where {name!r} is needed.")
    if content.get("version") != version:
        raise InputError(
            f"Its version is {content.get('version')!r}, and this animat reads version {version}. "
            "If a newer animat wrote it, upgrade."
        )


def require_parts(content: Any, what: str, needed: set[str], optional: set[str]) -> None:
    if not isinstance(content, Mapping):
        raise InputError(f"{what} should have named parts, but is {content!r:.60}.")
    for name in sorted(content.keys() - needed - optional):
        raise unknown(f"part of {what} called", name, needed | optional)
    if missing := sorted(needed - content.keys()):
        raise InputError(f"{what} lacks {', '.join(missing)}.")
