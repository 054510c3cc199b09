"""Reads snapshots for the plots."""

from collections.abc import Iterator
from functools import cached_property
from pathlib import Path
from typing import Any

import h5py
import numpy as np
from numpy.typing import NDArray

Array = NDArray[np.float64]
Body = tuple[str, int]  # its type, and its row there, which is the same in all of a run's snapshots

PANELS = 8  # times in one picture
ROWS_AT_ONCE = 1 << 20
UNIT_NAMES = {  # of length and of time
    "gadget": ("kpc", "0.978 Gyr"),
    "gadget-mpc": ("Mpc", "978 Gyr"),
    "cluster": ("pc", "0.978 Myr"),
    "solar": ("au", "yr"),
    "si": ("m", "s"),
}


class Snapshot:
    """One snapshot's header, and its datasets read a bounded piece at a time.

    It holds only the bodies of `types`, if those are given. Positions count from `origin`.
    """

    def __init__(self, path: Path, types: list[str] | None = None) -> None:
        self.path = path
        self.origin: Array | None = None
        with h5py.File(path) as file:
            self.time = float(file["Header"].attrs["Time"])
            self.units = str(file["Slabwise"].attrs["Units"].decode())
            self.types = types or [name for name in file if name.startswith("PartType")]
            self.count = sum(len(file[name]["Masses"]) for name in self.types)
            self.box = float(file["Header"].attrs["BoxSize"])
            self.redshift = float(file["Header"].attrs["Redshift"])
            self.growth: float | None = file["Slabwise"].attrs.get("GrowthFactor")  # if comoving

    def only(self, types: list[str]) -> "Snapshot":
        part = Snapshot(self.path, types)
        part.origin = self.origin
        return part

    @property
    def title(self) -> str:
        return f"z = {self.redshift:.3g}" if self.growth else f"t = {self.time:.6g}"

    def axis_label(self, axis: str) -> str:
        is_shifted = self.origin is not None and self.origin.any()
        return label(f"{axis} from the centre" if is_shifted else axis, self.units, 0)

    def pieces(self, dataset: str, stride: int = 1) -> Iterator[tuple[Body, NDArray[Any]]]:
        """Runs of rows, each with its first body."""
        with h5py.File(self.path) as file:
            for name in self.types:
                rows = file[name][dataset]
                for first in range(0, len(rows), ROWS_AT_ONCE):
                    yield (name, first), rows[first : first + ROWS_AT_ONCE : stride]

    def from_origin(self, at: NDArray[Any]) -> Array:
        return at.astype(np.float64) - (0 if self.origin is None else self.origin)

    def positions(self, stride: int = 1) -> Iterator[Array]:
        return (self.from_origin(at) for _, at in self.pieces("Coordinates", stride))

    def thinned(self, enough: int) -> Array:
        """The positions of every so many bodies, whatever their masses."""
        return np.concatenate([*self.positions(max(1, self.count // enough))])

    def positions_of(self, bodies: list[Body]) -> Array:
        with h5py.File(self.path) as file:
            at = [file[name]["Coordinates"][row] for name, row in bodies]
        return self.from_origin(np.reshape(at, (-1, 3)))

    def id_of(self, body: Body) -> int:
        with h5py.File(self.path) as file:
            return int(file[body[0]]["ParticleIDs"][body[1]])

    def mass_of(self, body: Body) -> float:
        with h5py.File(self.path) as file:
            return float(file[body[0]]["Masses"][body[1]])

    def find(self, identifier: int) -> Body:
        for (name, first), ids in self.pieces("ParticleIDs"):
            for row in np.flatnonzero(ids == identifier):
                return name, first + int(row)
        raise ValueError(f"no body has the id {identifier}")

    def few_bodies(self, most: int) -> list[Body]:
        """All bodies, or else those with mass, if they are no more than `most`; otherwise none."""
        found: list[Body] = []
        for (name, first), mass in self.pieces("Masses"):
            rows = np.flatnonzero((mass > 0) | (self.count <= most))
            if len(found) + len(rows) > most:
                return []
            found += [(name, first + int(row)) for row in rows]
        return found

    @cached_property
    def mass(self) -> float:
        return sum(float(mass.sum(dtype=np.float64)) for _, mass in self.pieces("Masses"))

    def weights(self) -> Iterator[Array]:
        """Each body's share of the mass. Where no body has mass, all count alike."""
        for _, mass in self.pieces("Masses"):
            yield mass / np.float64(self.mass) if self.mass else np.full(len(mass), 1 / self.count)

    def draw(self, count: int) -> Array:
        """Positions that each stand for an equal share of the mass.

        The masses, end to end, are cut into equal shares, and each gives a body at random. So no
        heavy body is missed, and a run's snapshots all give the same ones.
        """
        marks = (np.arange(count) + np.random.default_rng(0).random(count)) / count
        chosen, passed = [], 0.0
        for at, weight in zip(self.positions(), self.weights(), strict=True):
            ends = passed + np.cumsum(weight, dtype=np.float64)
            here = marks[(passed <= marks) & (marks < ends[-1])]
            chosen.append(at[np.searchsorted(ends, here, side="right")])
            passed = ends[-1]
        return np.concatenate(chosen)

    def sample(self, most: int) -> tuple[Array, Array]:
        """Positions and weights that stand for the mass; those of all bodies, up to `most`."""
        if self.count <= most:
            return np.concatenate([*self.positions()]), np.concatenate([*self.weights()])
        at = self.draw(most)
        return at, np.ones(len(at))


def spread(snapshots: list[Snapshot], most: int) -> list[Snapshot]:
    """The first, the last, and others evenly between."""
    chosen = np.linspace(0, len(snapshots) - 1, min(most, len(snapshots))).round().astype(int)
    return [snapshots[index] for index in chosen]


def label(name: str, units: str, which: int) -> str:
    return f"{name} [{UNIT_NAMES[units][which]}]" if units in UNIT_NAMES else name
