"""Pictures of an isolated system's bodies."""

import math
from collections.abc import Iterable, Iterator

import numpy as np
from matplotlib.artist import Artist
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from PIL.Image import Image

from animation import COLOURS, DOTS, film
from snapshots import PANELS, Array, Snapshot, label, spread

SAMPLE = 100_000
FEW_BODIES = 500


class View:
    """A cube that holds most bodies at all these times, whatever the outliers."""

    def __init__(self, snapshots: list[Snapshot], types: list[str]) -> None:
        count = snapshots[0].count
        self.types = types
        self.dotted = count <= FEW_BODIES
        self.bins = int(np.clip(1.5 * math.sqrt(count), 100, 600))

        stride = max(1, count // SAMPLE)
        sample = np.concatenate([part for s in snapshots for part in s.positions(types, stride)])
        tail = 0 if self.dotted else 2
        low, high = np.percentile(sample, [tail, 100 - tail], axis=0)
        self.width = 1.2 * float((high - low).max()) or 2.0
        self.corner = (low + high - self.width) / 2

    def limits(self, axis: int) -> tuple[float, float]:
        return self.corner[axis], self.corner[axis] + self.width

    def project(self, snapshot: Snapshot) -> Array:
        """The bodies in each pixel, face on and edge on."""
        side = self.bins + 2  # a rim takes those outside
        counts = np.zeros((2, side * side))
        for part in snapshot.positions(self.types):
            pixel = np.clip((part - self.corner) * (self.bins / self.width) + 1, 0, side - 1)
            x, *ups = pixel.astype(np.int32).T
            counts += [np.bincount(up * side + x, minlength=side * side) for up in ups]
        return counts.reshape(2, side, side)[:, 1:-1, 1:-1]

    def draw(
        self, panels: Iterable[Axes], snapshot: Snapshot, brightest: float | None = None
    ) -> list[Artist]:
        """Face on and edge on. Without `brightest`, each panel has its own colour scale."""
        counts = None if self.dotted else self.project(snapshot)
        drawn: list[Artist] = []
        for up, panel in enumerate(panels, 1):
            if counts is None:
                for part in snapshot.positions(self.types):
                    drawn.append(panel.scatter(part[:, 0], part[:, up], s=12, color=DOTS))
            else:
                image = panel.imshow(
                    np.ma.masked_equal(counts[up - 1], 0),
                    origin="lower",
                    extent=(*self.limits(0), *self.limits(up)),
                    cmap=COLOURS,
                    norm=LogNorm(0.2, max(2.0, brightest or counts[up - 1].max())),
                )
                drawn.append(image)
            panel.set(xlim=self.limits(0), ylim=self.limits(up), aspect="equal", facecolor="black")
        return drawn


def plot_bodies(snapshots: list[Snapshot], types: list[str]) -> Figure:
    """Face on and edge on, one column for each time."""
    view = View(snapshots, types)
    figure = Figure(figsize=(2.8 * len(snapshots) + 0.6, 6), layout="constrained")
    panels = figure.subplots(2, len(snapshots), sharex=True, sharey="row", squeeze=False)
    units = snapshots[0].units
    for column, snapshot in enumerate(snapshots):
        view.draw(panels[:, column], snapshot)
        panels[0, column].set_title(snapshot.title)
        panels[1, column].set_xlabel(label("x", units, 0))
    panels[0, 0].set_ylabel(label("y", units, 0))
    panels[1, 0].set_ylabel(label("z", units, 0))
    return figure


def film_bodies(snapshots: list[Snapshot]) -> Iterator[Image]:
    first = snapshots[0]
    scouts = spread(snapshots, max(PANELS, SAMPLE // first.count))
    view = View(scouts, first.types)
    brightest = None if view.dotted else max(view.project(scout).max() for scout in scouts)

    figure = Figure(figsize=(9.6, 4.9))
    panels = figure.subplots(1, 2)
    for panel, up in zip(panels, "yz", strict=True):
        panel.set(xlabel=label("x", first.units, 0), ylabel=label(up, first.units, 0))
    return film(figure, snapshots, lambda snapshot: view.draw(panels, snapshot, brightest))
