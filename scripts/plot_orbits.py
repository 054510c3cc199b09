"""The paths of a few bodies, or of a clump, from snapshot to snapshot."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from plot_bodies import SAMPLE, enclose
from plot_radii import HANDFUL
from snapshots import Array, Body, Snapshot

SHARPEST_TURN = np.radians(30)


def is_resolved(path: Array) -> bool:
    """Whether straight lines between its points look like the orbit: whether most turn little."""
    chords = np.diff(path, axis=0)
    lengths = np.linalg.norm(chords, axis=1)
    products = (chords[1:] * chords[:-1]).sum(axis=1)
    is_sharp = products < np.cos(SHARPEST_TURN) * lengths[1:] * lengths[:-1]
    return bool(2 * is_sharp.sum() < len(is_sharp))


def draw_path(panels: list[Axes], path: Array, colour: str, name: str) -> None:
    """A line, or dots where the snapshots are too far apart for one, and a disc at its end."""
    line, marker = ("-", "") if is_resolved(path) else ("", ".")
    for up, panel in enumerate(panels, 1):
        panel.plot(
            path[:, 0], path[:, up], color=colour, linestyle=line, lw=0.8, marker=marker, ms=2.5
        )
        panel.plot(path[-1, 0], path[-1, up], "o", color=colour, ms=5, label=name)


def make_panels(last: Snapshot, corner: Array, width: float) -> tuple[Figure, list[Axes]]:
    figure = Figure(figsize=(11.5, 5.4), layout="constrained")
    figure.suptitle(f"until {last.title}")
    panels = list(figure.subplots(1, 2))
    for up, panel in enumerate(panels, 1):
        panel.set(xlabel=last.axis_label("x"), ylabel=last.axis_label("xyz"[up]), aspect="equal")
        panel.set(xlim=(corner[0], corner[0] + width), ylim=(corner[up], corner[up] + width))
    return figure, panels


def draw_crowd(panels: list[Axes], at: Array) -> None:
    for up, panel in enumerate(panels, 1):
        panel.scatter(at[:, 0], at[:, up], s=1, color="black", alpha=0.4, linewidths=0)


def plot_orbits(series: list[Snapshot], bodies: list[Body], width: float | None) -> Figure:
    """Face on and edge on, over any other bodies as the last snapshot has them."""
    last = series[-1]
    paths = np.stack([snapshot.positions_of(bodies) for snapshot in series], axis=1)
    crowd = last.thinned(SAMPLE) if last.count > len(bodies) else np.empty((0, 3))
    bulk = np.percentile(crowd, [2, 98], axis=0) if len(crowd) else crowd
    figure, panels = make_panels(last, *enclose(np.vstack([*paths, bulk]), last, width))
    draw_crowd(panels, crowd)
    masses = np.array([last.mass_of(body) for body in bodies])
    heaviest = np.argsort(-masses, kind="stable")[:HANDFUL]
    for path in np.delete(paths, heaviest, axis=0):
        draw_path(panels, path, "silver", "")
    for colour, number in enumerate(sorted(heaviest)):
        draw_path(panels, paths[number], f"C{colour}", str(last.id_of(bodies[number])))
    entries = panels[0].get_legend_handles_labels()
    figure.legend(*entries, title="body", loc="outside right upper")
    return figure


def plot_clump_orbit(last: Snapshot, path: Array) -> Figure:
    """Face on and edge on, with the bodies as the last snapshot has them."""
    crowd = last.thinned(SAMPLE)
    bulk = np.percentile(crowd, [0.5, 99.5], axis=0)
    figure, panels = make_panels(last, *enclose(np.vstack([path, bulk]), last, None))
    draw_path(panels, path, "lightskyblue", "")
    draw_crowd(panels, crowd)
    return figure
