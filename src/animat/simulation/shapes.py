"""The shapes in which a task draws its world. `kind` is "good", "bad" or "plain"."""

from typing import NamedTuple

from animat.lanes import Number


class Body(NamedTuple):
    """The agent. It leaves a trail."""

    x: Number
    y: Number
    radius: Number
    heading: Number = None


class Disc(NamedTuple):
    x: Number
    y: Number
    radius: Number
    kind: str = "plain"
    label: str = ""


class Box(NamedTuple):
    """A rectangle. An infinite side reaches the edge of the picture."""

    left: Number
    right: Number
    bottom: Number
    top: Number
    kind: str = "plain"
    label: str = ""


class Line(NamedTuple):
    x: Number
    y: Number
    to_x: Number
    to_y: Number
    kind: str = "plain"
    label: str = ""


Shape = Body | Disc | Box | Line
