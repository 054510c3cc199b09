"""Turns snapshots into the frames of a GIF."""

import math
from collections.abc import Callable, Iterator
from pathlib import Path

import numpy as np
from matplotlib import colormaps
from matplotlib.artist import Artist
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.colors import to_rgb
from matplotlib.figure import Figure
from PIL import Image

from snapshots import Snapshot

COLOURS = "inferno"
DOTS = "gold"
FRAMES = 300  # Pillow holds them all in memory
SECONDS = 8  # for the whole, as far as the limits on a frame allow
FRAME_MILLISECONDS = (40, 400)


def palette() -> Image.Image:
    """One for all frames, or their colours would flicker. The greys are for text."""
    shades = colormaps[COLOURS](np.linspace(0, 1, 223))[:, :3]
    colours = np.vstack([shades, np.linspace((0, 0, 0), (1, 1, 1), 32), to_rgb(DOTS)])
    image = Image.new("P", (1, 1))
    image.putpalette((255 * colours).round().astype(np.uint8).tobytes())
    return image


def film(
    figure: Figure, snapshots: list[Snapshot], draw: Callable[[Snapshot], list[Artist]]
) -> Iterator[Image.Image]:
    """`draw` adds a snapshot to the figure and returns what it added."""
    canvas, colours = FigureCanvasAgg(figure), palette()
    title = figure.suptitle("")
    figure.set_layout_engine("constrained", w_pad=0.12)
    stride = max(1, math.ceil((len(snapshots) - 1) / (FRAMES - 1)))
    for snapshot in [*snapshots[:-1:stride], snapshots[-1]]:
        drawn = draw(snapshot)
        title.set_text(snapshot.title)
        if snapshot is snapshots[0]:
            figure.draw_without_rendering()  # the layout of square panels needs a second pass
        canvas.draw()
        figure.set_layout_engine("none")  # the axes stay where the first frame has them
        frame = Image.fromarray(np.asarray(canvas.buffer_rgba())).convert("RGB")
        yield frame.quantize(palette=colours, dither=Image.Dither.NONE)
        for artist in drawn:
            artist.remove()


def save_gif(frames: Iterator[Image.Image], path: Path) -> None:
    first, *rest = frames
    duration = int(np.clip(1000 * SECONDS / (1 + len(rest)), *FRAME_MILLISECONDS))
    first.save(path, save_all=True, append_images=rest, duration=duration, loop=0, optimize=False)
