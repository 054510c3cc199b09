"""Pictures of a periodic box."""

import math

import numpy as np
from matplotlib import colormaps
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, NullFormatter

from snapshots import UNIT_NAMES, Array, Snapshot, label

COLUMNS = 3
DEPTH = 32  # of a slice, in mean spacings: a deeper one would blur the web


def project(snapshot: Snapshot, depth: float) -> Array:
    """The surface density of a slice, over the box's mean, smoothed to about the mean spacing."""
    side = int(np.clip(2 * round(snapshot.count ** (1 / 3)), 8, 1024))
    density, total = np.zeros(side * side), 0.0
    types = snapshot.types
    for at, mass in zip(snapshot.positions(types), snapshot.values("Masses", types), strict=True):
        total += float(mass.sum())
        inside = at[:, 2] <= depth
        within, pixel = np.modf(at[inside, :2] * side / snapshot.box + 0.5)
        for corner in ((0, 0), (0, 1), (1, 0), (1, 1)):
            x, y = ((pixel.astype(int) - corner) % side).T
            weight = mass[inside] * np.abs(within - corner).prod(axis=1)
            density += np.bincount(y * side + x, weight, side * side)
    image = density.reshape(side, side) * side**2 / (total * depth / snapshot.box)
    for axis in (0, 1):  # a lattice has a body in every other pixel
        image = (np.roll(image, 1, axis) + 2 * image + np.roll(image, -1, axis)) / 4
    return image


def plot_density(snapshots: list[Snapshot]) -> Figure:
    first = snapshots[0]
    depth = first.box * min(1, DEPTH / first.count ** (1 / 3))
    in_mpc = first.growth and first.units == "gadget"
    unit = 1000 if in_mpc else 1
    name = "Mpc" if in_mpc else UNIT_NAMES.get(first.units, [""])[0]

    columns = min(COLUMNS, len(snapshots)) if len(snapshots) != 4 else 2
    rows = math.ceil(len(snapshots) / columns)
    figure = Figure(figsize=(4.4 * columns + 1.2, 4.4 * rows + 0.4), layout="constrained")
    images = [project(snapshot, depth) for snapshot in snapshots]
    norm = LogNorm(0.1, max(3.0, *(np.percentile(image, 99.95) for image in images)), clip=True)
    for number, (snapshot, image) in enumerate(zip(snapshots, images, strict=True)):
        panel = figure.add_subplot(rows, columns, number + 1)
        shown = panel.imshow(
            np.maximum(image, 0.1),
            origin="lower",
            extent=(0, first.box / unit, 0, first.box / unit),
            cmap="inferno",
            norm=norm,
        )
        x, y = (f"{a} [{name}/h]" if first.growth else label(a, first.units, 0) for a in "xy")
        panel.set(title=snapshot.title, xlabel=x, ylabel=y)
    caption = f"density over the mean, in a slice {depth / unit:.3g} deep"
    figure.colorbar(shown, ax=figure.axes, label=caption, shrink=0.8, aspect=40)
    return figure


def plot_power(snapshots: list[Snapshot]) -> Figure | None:
    """Linear theory is the first spectrum, grown. So it has the box's own random scatter."""
    paths = [s.path.with_name(s.path.stem.replace("snapshot", "power") + ".csv") for s in snapshots]
    if not all(path.is_file() for path in paths):
        return None
    tables = [np.genfromtxt(path, delimiter=",", names=True, ndmin=1) for path in paths]
    first = snapshots[0]
    resolved = np.arange(1, len(tables[0]) + 1) < first.count ** (1 / 3) / 2

    figure = Figure(figsize=(7, 5.5), layout="constrained")
    panel = figure.subplots()
    colours = colormaps["viridis"](np.linspace(0.85, 0, len(snapshots)))
    for snapshot, table, colour in zip(snapshots, tables, colours, strict=True):
        shown = table["power"] > 0
        panel.plot(table["k"][shown], table["power"][shown], color=colour, label=snapshot.title)
        if snapshot.growth and first.growth:
            linear = tables[0][resolved]
            grown = linear["power"] * (snapshot.growth / first.growth) ** 2
            panel.plot(linear["k"], grown, color=colour, linestyle="--", linewidth=1)
    if first.growth:
        panel.plot([], [], color="grey", linestyle="--", linewidth=1, label="linear theory")
        panel.set(xlabel="k [h/Mpc]", ylabel="P(k) [(Mpc/h)³]")
    else:
        panel.set(xlabel="k", ylabel="P(k)")
    panel.set(xscale="log", yscale="log")
    panel.xaxis.set_minor_formatter(NullFormatter())
    panel.xaxis.set_major_locator(LogLocator(subs=(1, 3)))
    panel.xaxis.set_major_formatter("{x:g}")
    panel.legend()
    return figure
