"""The options that commands share."""

import json
import sys
import tomllib
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout, suppress
from pathlib import Path
from typing import Annotated, Any

from typer import Argument, Option

from animat.errors import InputError

AgentName = Annotated[
    str,
    Argument(
        metavar="AGENT",
        help="An agent or .ns file, a run or study folder, or a bundled agent's name.",
    ),
]
Out = Annotated[Path | None, Option(metavar="DIR", help="The folder to write.")]
Seed = Annotated[int | None, Option(metavar="N", help="Random seed.  [default: 0]")]
Threads = Annotated[int | None, Option(metavar="N", help="Threads to use.  [default: all cores]")]
Device = Annotated[str, Option(metavar="NAME", help="cpu, or cuda for an NVIDIA GPU.")]
Neurons = Annotated[int | None, Option(metavar="N", help="Neurons in the circuit.")]
Generations = Annotated[int | None, Option(metavar="N", help="The most generations to run.")]
Lifetimes = Annotated[int | None, Option(metavar="N", help="Lifetimes in each evaluation.")]
Set = Annotated[
    list[str] | None,
    Option(
        "--set", metavar="KEY=VALUE", help="Change any setting; see `animat tasks`. Repeatable."
    ),
]
Paper = Annotated[bool, Option("--paper", help="Use the paper's own search.")]
TaskName = Annotated[
    str | None,
    Option("--task", metavar="TASK", help="The task, or its FILE.py, for a file that needs one."),
]
Scheduler = Annotated[
    str | None,
    Option(metavar="ADDRESS", help="Run on this Dask scheduler, and not on this machine's cores."),
]
Json = Annotated[bool, Option("--json", help="Print one JSON object, and nothing else.")]


def _value(text: str) -> Any:
    """As in TOML, except that words need no quotes and lists no brackets."""
    for form in text, f"[{text}]" if "," in text else "":
        with suppress(ValueError, RecursionError):
            return tomllib.loads(f"value = {form}")["value"]
    return text.strip()


def changes(assignments: list[str] | None, **options: Any) -> dict[str, Any]:
    """The settings from `--set` and from named options."""
    settings = {name: value for name, value in options.items() if value is not None}
    for assignment in assignments or []:
        key, equals, text = assignment.partition("=")
        if not equals:
            raise InputError(f"--set needs KEY=VALUE, such as --set noise=0.1; it got {key!r}.")
        if settings.setdefault(key.strip(), value := _value(text)) is not value:
            raise InputError(f"{key.strip()} is given twice: keep one.")
    return settings


@contextmanager
def quiet_stdout() -> Iterator[None]:
    """Standard output is for results, so whatever a user's task prints goes to standard error."""
    with redirect_stdout(sys.stderr):
        yield


def show(result: Any, as_json: bool, *more: str) -> None:
    print(json.dumps(result.as_dict()) if as_json else "\n".join([repr(result), *more]))
