"""Draws a run into DIR/plots/: the bodies and the energy of nbody, a box's density and power
spectrum, the residuals of solve, and one step of a --trace DIR/trace.json."""

import argparse
import json
import math
import re
import sys
from collections.abc import Iterator
from pathlib import Path

import numpy as np
from matplotlib.axes import Axes
from matplotlib.colors import LogNorm
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray

from plot_box import plot_density, plot_power
from snapshots import Array, Snapshot, label
from timeline import draw_step

PANELS = 8
SAMPLE = 100_000
FEW_BODIES = 500


def field_of_view(snapshots: list[Snapshot], types: list[str]) -> tuple[Array, float]:
    """A centre and a half-width that hold most bodies at all times, whatever the outliers."""
    stride = max(1, snapshots[0].count // SAMPLE)
    sample = np.concatenate([part for s in snapshots for part in s.positions(types, stride)])
    tail = 0 if snapshots[0].count <= FEW_BODIES else 2
    low, high = np.percentile(sample, [tail, 100 - tail], axis=0)
    return (low + high) / 2, 0.6 * float((high - low).max()) or 1.0


def draw_projection(
    panel: Axes, snapshot: Snapshot, types: list[str], up: int, view: tuple[Array, float]
) -> None:
    centre, reach = view
    limits = [(centre[axis] - reach, centre[axis] + reach) for axis in (0, up)]
    if snapshot.count <= FEW_BODIES:
        for part in snapshot.positions(types):
            panel.scatter(part[:, 0], part[:, up], s=12, color="gold")
    else:
        bins = int(np.clip(1.5 * math.sqrt(snapshot.count), 100, 600))
        counts = np.zeros((bins, bins))
        for part in snapshot.positions(types):
            counts += np.histogram2d(part[:, 0], part[:, up], bins, limits)[0]
        panel.imshow(
            np.ma.masked_equal(counts.T, 0),
            origin="lower",
            extent=(*limits[0], *limits[1]),
            cmap="inferno",
            norm=LogNorm(0.2, max(2.0, counts.max())),
        )
    panel.set(xlim=limits[0], ylim=limits[1], aspect="equal", facecolor="black")


def plot_bodies(snapshots: list[Snapshot], types: list[str]) -> Figure:
    """Face on and edge on, one column for each time."""
    view = field_of_view(snapshots, types)
    figure = Figure(figsize=(2.8 * len(snapshots) + 0.6, 6), layout="constrained")
    panels = figure.subplots(2, len(snapshots), sharex=True, sharey="row", squeeze=False)
    units = snapshots[0].units
    for column, snapshot in enumerate(snapshots):
        for up in (1, 2):
            draw_projection(panels[up - 1, column], snapshot, types, up, view)
        panels[0, column].set_title(snapshot.title)
        panels[1, column].set_xlabel(label("x", units, 0))
    panels[0, 0].set_ylabel(label("y", units, 0))
    panels[1, 0].set_ylabel(label("z", units, 0))
    return figure


def read_rows(path: Path) -> NDArray[np.void]:
    """A run that was killed may have left half a row."""
    return np.genfromtxt(path, delimiter=",", names=True, ndmin=1, invalid_raise=False)


def plot_energy(path: Path, clock: str) -> Figure:
    rows = read_rows(path)
    figure = Figure(figsize=(7, 6), layout="constrained")
    energies, errors = figure.subplots(2, sharex=True)
    marker = "." if len(rows) < 30 else ""
    for name in ("kinetic", "potential", "energy"):
        energies.plot(rows["time"], rows[name], label=name, marker=marker)
    energies.set_ylabel("energy")
    energies.legend()
    errors.plot(rows["time"], rows["energy_error"], color="black", marker=marker)
    errors.set(xlabel=clock, ylabel="relative energy error")
    errors.ticklabel_format(axis="y", style="sci", scilimits=(-2, 2))
    return figure


def plot_residuals(folder: Path) -> Figure:
    rows = read_rows(folder / "diagnostics.csv")
    figure = Figure(figsize=(7, 4.5), layout="constrained")
    panel = figure.subplots()
    shown = rows[rows["residual"] > 0]  # a logarithmic axis has no zero
    panel.plot(shown["iteration"], shown["residual"], marker="." if len(rows) < 60 else "")
    panel.set(xlabel="iteration", ylabel="‖b - Ax‖ / ‖b‖")
    panel.xaxis.set_major_locator(MaxNLocator(integer=True))
    panel.grid(alpha=0.3)

    path = folder / "summary.json"
    summary = json.loads(path.read_text()) if path.exists() else {}
    if "tolerance" in summary:
        panel.axhline(summary["tolerance"], color="black", linestyle="--", label="tolerance")
        panel.legend()
        outcome = summary["ending"] or summary["status"]
        panel.set_title(
            f"{outcome} at {summary['residual']:.3g}; the last method was {summary['method']}"
        )
    panel.set_yscale("log")
    return figure


def figures(folder: Path) -> Iterator[tuple[str, Figure]]:
    if (folder / "trace.json").is_file() and (step := draw_step(folder / "trace.json")):
        yield "timeline.png", step
    if not (folder / "diagnostics.csv").is_file():
        return
    with (folder / "diagnostics.csv").open() as file:
        if file.readline().startswith("iteration,"):
            yield "residual.png", plot_residuals(folder)
            return
    paths = sorted(folder.glob("snapshot_*.hdf5"), key=lambda path: (len(path.name), path.name))
    chosen = np.linspace(0, len(paths) - 1, min(PANELS, len(paths))).round().astype(int)
    snapshots = [Snapshot(paths[index]) for index in chosen]
    if snapshots and snapshots[0].box:
        yield "density.png", plot_density(snapshots)
        if power := plot_power(snapshots):
            yield "power.png", power
    elif snapshots:
        types = snapshots[0].types
        yield "bodies.png", plot_bodies(snapshots, types)
        for name in types if len(types) > 1 else []:
            yield f"bodies_type{name[-1]}.png", plot_bodies(snapshots, [name])
    units = snapshots[0].units if snapshots else "nbody"
    run_file = folder / "run.ini"
    expands = run_file.is_file() and b"\ncomoving = on\n" in run_file.read_bytes()
    clock = "scale factor" if expands else label("time", units, 1)
    yield "energy.png", plot_energy(folder / "diagnostics.csv", clock)


def main() -> int:
    parser = argparse.ArgumentParser(prog="scripts/plot", description=__doc__)
    parser.add_argument("dir", metavar="DIR", type=Path, help="the run's folder")
    folder = parser.parse_args().dir
    if not any((folder / name).is_file() for name in ("diagnostics.csv", "trace.json")):
        parser.error(f"{folder} holds no run to draw: it has no diagnostics.csv and no trace.json")
    try:
        (folder / "plots").mkdir(exist_ok=True)
        for stale in (folder / "plots").glob("*.png"):
            if re.fullmatch(r"(bodies(_type\d)?|density|power)\.png", stale.name):
                stale.unlink()
        for name, figure in figures(folder):
            figure.savefig(folder / "plots" / name, dpi=110)
            print(folder / "plots" / name)
    except (OSError, KeyError, ValueError, IndexError) as error:
        print(f"scripts/plot: error: cannot plot {folder}: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
