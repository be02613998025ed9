"""One line of progress on standard error, for terminals, notebooks and log files."""

import shutil
import sys
import time

_BAR = 20


class Progress:
    """With `shown` at None, it shows only where someone is watching."""

    def __init__(self, shown: bool | None) -> None:
        self._live = sys.stderr.isatty() or "ipykernel" in sys.modules
        self._shown = self._live if shown is None else shown
        self._began, self._next, self._width = time.monotonic(), 0.0, 0

    @property
    def due(self) -> bool:
        return self._shown and time.monotonic() >= self._next

    def update(self, text: str, share: float | None = None, now: bool = False) -> None:
        """Replaces the line, if it is due. A log file gets a new line, and far less often."""
        if not (self.due or (now and self._shown)):
            return
        self._next = time.monotonic() + (0.1 if self._live else 5)
        if share is not None:
            text = f"[{'#' * int(share * _BAR):.<{_BAR}}] {text}"
        self._write(text, "" if self._live else "\n")

    def say(self, text: str) -> None:
        """Writes a line that stays."""
        if self._shown:
            self._write(text, "\n")

    def clear(self) -> None:
        if self._width:
            print("\r" + " " * self._width, end="\r", file=sys.stderr, flush=True)
            self._width = 0

    def _write(self, text: str, end: str) -> None:
        minutes, seconds = divmod(int(time.monotonic() - self._began), 60)
        text = f"{minutes:2}:{seconds:02} {text}"
        self.clear()
        if not end:
            text = text[: shutil.get_terminal_size((120, 1)).columns - 1]
            self._width = len(text)
        print(text, end=end, file=sys.stderr, flush=True)
