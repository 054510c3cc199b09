"""Draws a run into DIR/plots/: the bodies, orbits, Lagrangian radii and energy of nbody, a box's
density and power spectrum, an animation, the residuals and multigrid levels of solve, and one step
of a --trace DIR/trace.json."""

import argparse
import json
import math
import os
import re
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator
from numpy.typing import NDArray
from PIL.Image import Image

from animation import save_gif
from plot_bodies import MOST_MARKED, film_bodies, plot_bodies
from plot_box import film_density, plot_density, plot_power
from plot_centre import DENSEST, Centre, follow, is_travelling
from plot_orbits import plot_clump_orbit, plot_orbits
from plot_radii import plot_radii
from snapshots import PANELS, Snapshot, label, spread
from timeline import draw_step

Picture = tuple[str, Figure | Iterator[Image]]  # with the name of its file

OPTIONAL = re.compile(r"(bodies(_type\d)?|orbits|radii|density|power|levels)\.png|animation\.gif")


def read_rows(path: Path) -> NDArray[np.void]:
    """A run that was killed may have left half a row."""
    return np.genfromtxt(path, delimiter=",", names=True, ndmin=1, invalid_raise=False)


def plot_energy(path: Path, clock: str) -> Figure:
    rows = read_rows(path)
    figure = Figure(figsize=(7, 6), layout="constrained")
    energies, errors = figure.subplots(2, sharex=True)
    marker = "." if len(rows) < 30 else ""
    has_field = "external" in (rows.dtype.names or ()) and rows["external"].any()
    for name in ("kinetic", "potential", "energy", *(["external"] if has_field else [])):
        energies.plot(rows["time"], rows[name], label=name, marker=marker)
    energies.set_ylabel("energy")
    energies.legend()
    errors.plot(rows["time"], rows["energy_error"], color="black", marker=marker)
    errors.set(xlabel=clock, ylabel="relative energy error")
    errors.ticklabel_format(axis="y", style="sci", scilimits=(-2, 2))
    return figure


def plot_residuals(folder: Path, summary: dict[str, Any]) -> Figure:
    rows = read_rows(folder / "diagnostics.csv")
    figure = Figure(figsize=(7, 4.5), layout="constrained")
    panel = figure.subplots()
    shown = rows[rows["residual"] > 0]  # a logarithmic axis has no zero
    panel.plot(shown["iteration"], shown["residual"], marker="." if len(rows) < 60 else "")
    panel.set(xlabel="iteration", ylabel="relative residual")
    panel.xaxis.set_major_locator(MaxNLocator(integer=True))
    panel.grid(alpha=0.3)

    if "tolerance" in summary:
        panel.axhline(summary["tolerance"], color="black", linestyle="--", label="tolerance")
        panel.legend()
        outcome = summary["ending"] or summary["status"]
        panel.set_title(
            f"{outcome} at {summary['residual']:.3g}; the last method was {summary['method']}"
        )
    panel.set_yscale("log")
    return figure


def plot_levels(summary: dict[str, Any]) -> Figure:
    figure = Figure(figsize=(7, 4.5), layout="constrained")
    panel = figure.subplots()
    for name, marker in (("nonzeros", "s"), ("rows", "o")):
        panel.semilogy([level[name] for level in summary["per_level"]], marker=marker, label=name)
    panel.set(xlabel="level", title=f"operator complexity {summary['operator_complexity']:.2f}")
    panel.xaxis.set_major_locator(MaxNLocator(integer=True))
    panel.grid(alpha=0.3)
    panel.legend()
    return figure


def solve_pictures(folder: Path) -> Iterator[Picture]:
    path = folder / "summary.json"
    summary = json.loads(path.read_text()) if path.exists() else {}
    yield "residual.png", plot_residuals(folder, summary)
    if summary.get("levels", 1) > 1:
        yield "levels.png", plot_levels(summary)


@dataclass
class Framing:
    """What the user asked to see."""

    centre: Centre | None
    width: float | None
    types: list[str] | None


def read_series(folder: Path) -> list[Snapshot]:
    paths = sorted(folder.glob("snapshot_*.hdf5"), key=lambda path: (len(path.name), path.name))
    return [Snapshot(path) for path in paths]


def select(series: list[Snapshot], types: list[str] | None) -> list[Snapshot]:
    for name in types or []:
        if name not in series[0].types:
            raise ValueError(f"it has no bodies of type {name[-1]}")
    return [snapshot.only(types) for snapshot in series] if types else series


def box_pictures(whole: list[Snapshot], framing: Framing) -> Iterator[Picture]:
    if framing.centre is not None or framing.width:
        raise ValueError("--centre and --width are for isolated systems, and it is a periodic box")
    series = select(whole, framing.types)
    yield "density.png", plot_density(spread(series, PANELS))
    if power := plot_power(spread(whole, PANELS)):
        yield "power.png", power
    if len(series) > 1:
        yield "animation.gif", film_density(series)


def isolated_pictures(whole: list[Snapshot], framing: Framing) -> Iterator[Picture]:
    series, width = select(whole, framing.types), framing.width
    first = series[0]
    bodies = first.few_bodies(MOST_MARKED)
    follows_itself = framing.centre is None and not bodies and is_travelling(series)
    centre = DENSEST if follows_itself else framing.centre
    if centre is not None:
        path = follow(centre, series, whole)
        if follows_itself:
            yield "orbits.png", plot_clump_orbit(series[-1], path)
        for snapshot, origin in zip(series, path, strict=True):
            snapshot.origin = origin
    if bodies and len(series) > 1:
        yield "orbits.png", plot_orbits(series, bodies, width)

    snapshots = spread(series, PANELS)
    yield "bodies.png", plot_bodies(snapshots, width)
    for name in first.types if len(first.types) > 1 else []:
        yield f"bodies_type{name[-1]}.png", plot_bodies(select(snapshots, [name]), width)
    yield "radii.png", plot_radii(series)
    if len(series) > 1:
        yield "animation.gif", film_bodies(series, width)


def pictures(folder: Path, framing: Framing) -> Iterator[Picture]:
    if (folder / "trace.json").is_file() and (step := draw_step(folder / "trace.json")):
        yield "timeline.png", step
    if not (folder / "diagnostics.csv").is_file():
        return
    with (folder / "diagnostics.csv").open() as file:
        if file.readline().startswith("iteration,"):
            yield from solve_pictures(folder)
            return
    series = read_series(folder)
    units = series[0].units if series else "nbody"
    run_file = folder / "run.ini"
    expands = run_file.is_file() and b"\ncomoving = on\n" in run_file.read_bytes()
    clock = "scale factor" if expands else label("time", units, 1)
    yield "energy.png", plot_energy(folder / "diagnostics.csv", clock)
    if series:
        yield from (box_pictures if series[0].box else isolated_pictures)(series, framing)


def parse_width(text: str) -> float:
    with suppress(ValueError):
        if 0 < float(text) < math.inf:
            return float(text)
    raise argparse.ArgumentTypeError(f"'{text}' is not a length above zero")


def parse_types(text: str) -> list[str]:
    if not re.fullmatch(r"[0-5](,[0-5])*", text):
        raise argparse.ArgumentTypeError(f"'{text}' is not a list of types from 0 to 5, as in 1,2")
    return [f"PartType{digit}" for digit in sorted(set(text.split(",")))]


def parse_centre(text: str) -> Centre:
    if text == DENSEST:
        return DENSEST
    if text.isdecimal():
        return int(text)
    with suppress(ValueError):
        point = np.array(text.split(","), float)
        if len(point) == 3 and np.isfinite(point).all():
            return point
    raise argparse.ArgumentTypeError(f"'{text}' is not X,Y,Z, a body's id or {DENSEST}")


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog=os.environ.get("SLABWISE_TOOL"), description=__doc__)
    parser.add_argument("dir", metavar="DIR", type=Path, help="the run's folder")
    parser.add_argument(
        "--centre",
        "--center",
        type=parse_centre,
        metavar=f"X,Y,Z|ID|{DENSEST}",
        help="a point, or a body or the densest clump to follow; write --centre=-1,0,0 if X is "
        "negative",
    )
    parser.add_argument("--width", type=parse_width, help="of each panel, in the run's units")
    parser.add_argument(
        "--types",
        type=parse_types,
        metavar="TYPE,...",
        help="of the bodies to draw; by default all",
    )
    return parser


def main() -> int:
    parser = make_parser()
    arguments = parser.parse_args()
    folder, framing = arguments.dir, Framing(arguments.centre, arguments.width, arguments.types)
    if not any((folder / name).is_file() for name in ("diagnostics.csv", "trace.json")):
        parser.error(f"{folder} holds no run to draw: it has no diagnostics.csv and no trace.json")
    try:
        (folder / "plots").mkdir(exist_ok=True)
        for stale in (folder / "plots").iterdir():
            if OPTIONAL.fullmatch(stale.name):
                stale.unlink()
        for name, picture in pictures(folder, framing):
            if isinstance(picture, Figure):
                picture.savefig(folder / "plots" / name, dpi=110)
            else:
                save_gif(picture, folder / "plots" / name)
            print(folder / "plots" / name)
    except (OSError, KeyError, ValueError, IndexError) as error:
        print(f"{parser.prog}: error: cannot plot {folder}: {error}", file=sys.stderr)
        return 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
