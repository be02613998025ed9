"""The look that all figures share, and a figure together with its caption and data."""

import functools
import io
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, ParamSpec, TypeVar

import matplotlib as mpl
import pandas as pd
from matplotlib.figure import Figure

# Okabe and Ito's palette, which readers with any common colour blindness can tell apart.
BLUE, ORANGE, GREEN, RED, PURPLE = "#0072B2", "#E69F00", "#009E73", "#D55E00", "#CC79A7"
SKY, YELLOW, INK, GREY, PALE = "#56B4E9", "#F0E442", "#1a1a1a", "#8a8a8a", "#e4e4e4"
COLOURS = BLUE, RED, GREEN, PURPLE, ORANGE, SKY, INK, YELLOW
LIT = "#ffd75e"  # whatever is active now, in a moving picture
KINDS = {"good": GREEN, "bad": RED, "plain": GREY}

_STYLE: Any = {
    "font.size": 9,
    "axes.titlesize": 9.5,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.prop_cycle": f"cycler(color={COLOURS})",
    "legend.frameon": False,
    "lines.linewidth": 1.1,
    "figure.constrained_layout.use": True,
    "savefig.dpi": 160,
    "pdf.fonttype": 42,  # journals refuse the default, Type 3
    "text.parse_math": False,  # users' names stay text
    "axes.formatter.use_mathtext": False,
}

P = ParamSpec("P")
T = TypeVar("T")


def styled(function: Callable[P, T]) -> Callable[P, T]:
    """Applies our style for one call, and leaves the user's own settings alone."""

    @functools.wraps(function)
    def wrapper(*args: P.args, **kwargs: P.kwargs) -> T:
        with mpl.rc_context(_STYLE):
            return function(*args, **kwargs)

    return wrapper


@dataclass(frozen=True, repr=False)
class Exhibit:
    """A Matplotlib figure with its words and numbers. A notebook displays it."""

    name: str  # of its files
    title: str
    caption: str
    figure: Figure
    data: pd.DataFrame | None = None

    @styled
    def image(self, format_: str) -> bytes:
        buffer = io.BytesIO()
        undated = {"CreationDate": None} if format_ == "pdf" else None
        self.figure.savefig(buffer, format=format_, metadata=undated)
        self.figure.set_layout_engine("none")  # it is laid out now, and that is half the cost
        return buffer.getvalue()

    def _repr_png_(self) -> bytes:
        return self.image("png")

    def __repr__(self) -> str:
        return f"<Figure: {self.title}>"
