"""A stretch of a life as an animated GIF: the world, beside traces that grow."""

import io
from collections.abc import Iterator, Sequence
from typing import Any

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.figure import Figure
from matplotlib.patches import Circle
from PIL import Image

from animat.report.behaviour import draw_scenery, value_at, view
from animat.report.film import Film, Scene, Take
from animat.report.style import BLUE, COLOURS, GREEN, GREY, INK, LIT, RED, styled
from animat.simulation import Body

_FRAME, _LAST_FRAME = 60, 1500  # milliseconds
_FRAMES_IN_A_TRIAL, _FEWEST_FRAMES, _MOST_FRAMES = 40, 120, 320
_MOST_TRIALS, _AFTER_A_CHANGE = 10, 2  # trials
_MOST_TRACES, _PALETTE = 8, 96


def _opening(take: Take) -> Sequence[Scene]:
    """From birth until the agent has had time to learn from the first change."""
    if take.tables:
        return take.scenes
    scenes = take.scenes[:_MOST_TRIALS]
    changes = [i for i, scene in enumerate(scenes) if scene.environment != scenes[0].environment]
    return scenes[: changes[0] + 1 + _AFTER_A_CHANGE] if changes else scenes


def _traces(axes: Axes, film: Film, take: Take, scenes: Sequence[Scene]) -> list[Any]:
    """The axes' lines, each in a band of its own."""
    rows, colours = slice(scenes[0].first, scenes[-1].stop), film.colours()
    traces = list(film.traces.items())
    if len(traces) > _MOST_TRACES:
        traces = traces[: _MOST_TRACES // 2] + traces[-_MOST_TRACES // 2 :]
    lines = []
    for i, (column, _) in enumerate(traces):
        values, neuron = take.columns[column][rows], column.startswith("output_")
        low, high = (0, 1) if neuron else (np.nanmin(values), np.nanmax(values))
        band = 0.75 * ((values - low) / (high - low or 1) - 0.5) - i
        colour = COLOURS[i] if take.tables else BLUE if neuron else INK
        lines += axes.plot(take.time[rows], band, color=colour, lw=1)
    for scene in scenes:
        start, end = take.time[[scene.first, min(scene.stop, len(take.time) - 1)]]
        axes.axvspan(start, end, color=colours.get(scene.environment, "white"), alpha=0.1, lw=0)
        axes.axvline(end, color=GREY, lw=0.6, ls=":", zorder=1)
    axes.set_yticks(-np.arange(len(traces)), [label for _, label in traces])
    axes.set(xlabel="time", ylim=(0.5 - len(traces), 0.5))
    axes.margins(x=0)
    axes.tick_params(axis="y", length=0)
    axes.spines["left"].set_visible(False)
    return lines


def _world(axes: Axes, scene: Scene, row: int) -> Iterator[Artist]:
    row -= scene.first
    several = sum(isinstance(shape, Body) for shape in scene.shapes) > 1
    colours = iter(COLOURS * len(scene.shapes))
    keys = {}
    for shape in scene.shapes:
        if not isinstance(shape, Body):
            keys[shape.label] = draw_scenery(axes, shape, row)
            yield keys[shape.label]
            continue
        colour = next(colours) if several else INK
        trail = np.broadcast_arrays(np.atleast_1d(shape.x), shape.y)
        yield from axes.plot(*(part[: row + 1] for part in trail), color=colour, lw=1.1, alpha=0.6)
        x, y, radius = (value_at(value, row) for value in shape[:3])
        yield axes.add_patch(Circle((x, y), radius, fc=LIT, ec=colour, lw=1.5, zorder=3))
        if shape.heading is not None:
            nose = radius * np.exp(1j * value_at(shape.heading, row))
            yield from axes.plot([x, x + nose.real], [y, y + nose.imag], color=colour, zorder=4)
    if labels := sorted(filter(None, keys)):
        handles = [keys[label] for label in labels]
        place: dict[str, Any] = {"loc": "lower center", "bbox_to_anchor": (0.5, 1), "borderpad": 0}
        yield axes.legend(handles, labels, ncols=len(labels), **place)


def _frames(film: Film, take: Take, scenes: Sequence[Scene]) -> Iterator[Image.Image]:
    figure = Figure((8, 3.3), dpi=100)
    figure.set_layout_engine("none")
    canvas: Any = FigureCanvasAgg(figure)
    world, left = None, 0.13
    if drawn := [scene.shapes for scene in scenes if scene.shapes]:
        world, left = figure.add_axes((0.085, 0.13, 0.35, 0.69)), 0.57
        limits, room = np.array(view(drawn, cropped=0)), np.reshape(world.bbox.size, (2, 1))
        halves = room * (np.diff(limits) / room).max() / 2  # equal scales, filling the frame
        across, up = limits.mean(axis=1, keepdims=True) + halves * [-1, 1]
        world.set(xlim=across, ylim=up, xlabel=film.axes[0], ylabel=film.axes[1])
        world.locator_params(nbins=5, steps=[1, 2, 5, 10])
    traces = figure.add_axes((left, 0.13, 0.98 - left, 0.75))
    lines = _traces(traces, film, take, scenes)
    whole = [line.get_xydata() for line in lines]
    cursor = traces.axvline(take.time[scenes[0].first], color=GREY, lw=0.8)
    title = figure.text(0.02, 0.92, "", size=12, weight="bold", parse_math=False)
    result = figure.text(0.98, 0.92, "", size=12, weight="bold", ha="right", parse_math=False)
    moving = [*lines, cursor, title, result]
    for artist in moving:
        artist.set_animated(True)
    canvas.draw()
    background = canvas.copy_from_bbox(figure.bbox)

    count = np.clip(_FRAMES_IN_A_TRIAL * len(scenes), _FEWEST_FRAMES, _MOST_FRAMES)
    times = np.linspace(take.time[scenes[0].first], take.time[scenes[-1].stop - 1], count)
    for row in np.searchsorted(take.time, times, "right") - 1:
        scene = next(scene for scene in scenes if row < scene.stop)
        for line, points in zip(lines, whole, strict=True):
            line.set_data(*points[: row + 1 - scenes[0].first].T)
        cursor.set_xdata([take.time[row]] * 2)
        title.set_text(scene.title + f": {scene.environment} environment" * bool(scene.environment))
        verdict, colour = {True: (": right", GREEN), False: (": wrong", RED), None: ("", INK)}[
            scene.right
        ]
        result.set(text=(scene.result + verdict) * int(row >= scene.decided), color=colour)
        shapes = list(_world(world, scene, row)) if world else []
        canvas.restore_region(background)
        for artist in *shapes, *moving:
            figure.draw_artist(artist)
        for artist in shapes:
            artist.remove()
        yield Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")


@styled
def animation(film: Film, take: Take, scenes: Sequence[Scene] | None = None) -> bytes:
    frames = list(_frames(film, take, scenes or _opening(take)))
    # With one palette for all frames, each need hold only the pixels that change.
    sample = np.vstack([np.asarray(frame) for frame in frames[::-20]])
    palette = Image.fromarray(sample).quantize(_PALETTE, Image.Quantize.FASTOCTREE)
    first, *rest = (frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames)
    buffer, durations = io.BytesIO(), [_FRAME] * len(rest) + [_LAST_FRAME]
    first.save(buffer, "GIF", save_all=True, append_images=rest, duration=durations, loop=0)
    return buffer.getvalue()
