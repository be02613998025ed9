"""The command line. It imports the rest only once a command runs, so that help is instant."""

import os
import signal
import sys
import warnings
from typing import Any

from animat.cli.commands import app
from animat.errors import InputError


def _stop(*_: Any) -> None:
    # Files are whole at every moment, so there is nothing to finish. An exception would not do:
    # one raised while Numba compiles can be swallowed.
    os.write(2, b"\nStopped. Repeat the command to go on from the last checkpoint, if any.\n")
    os._exit(130)


def main() -> None:
    signal.signal(signal.SIGINT, _stop)
    # A study's process pool would complain, after Ctrl-C, of the locks that it then tidies away.
    os.environ.setdefault("PYTHONWARNINGS", "ignore:resource_tracker")
    # Dask logs a traceback on losing its scheduler, which we report in a line.
    os.environ.setdefault("DASK_LOGGING__DISTRIBUTED", "critical")
    warnings.formatwarning = lambda message, *_, **__: f"Warning: {message}\n"
    try:
        app(prog_name="animat")
    except InputError as error:
        print(f"Error: {error}", file=sys.stderr)
        sys.exit(2)
    except OSError as error:
        place = f" ({error.filename})" if error.filename else ""
        advice = "Finished work is kept: put that right, and repeat the command."
        print(f"Error: {error.strerror or error}{place}. {advice}", file=sys.stderr)
        sys.exit(1)
