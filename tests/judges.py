"""Orbits from REBOUND's IAS15, and their elements."""

import h5py
import numpy as np
import rebound

from harness import ROOT

CASES = ROOT / "tests" / "data" / "cases" / "orbits"
SOLAR_G = 1.32712440018e26 * 31557600.0**2 / 1.495978707e13**3


def read_case(name):
    table = np.loadtxt(CASES / name, skiprows=1)
    return table[:, 0], table[:, 1:4], table[:, 4:]


def state_of(snapshot):
    return snapshot["Masses"], snapshot["Coordinates"], snapshot["Velocities"]


def regularised(result):
    """The bodies that ended in a binary or a multiple."""
    with h5py.File(result.dir / "checkpoint.hdf5") as file:
        return np.flatnonzero(file["Partners"]).tolist()


def ias15(mass, position, velocity, end, constant=1.0, softening=0.0):
    """The state at the end, in the same order."""
    order = np.argsort(np.asarray(mass) == 0, kind="stable")
    simulation = rebound.Simulation()
    simulation.G, simulation.softening = constant, softening
    for i in order:
        (x, y, z), (vx, vy, vz) = position[i], velocity[i]
        simulation.add(m=mass[i], x=x, y=y, z=z, vx=vx, vy=vy, vz=vz)
    simulation.N_active = np.count_nonzero(mass)
    simulation.integrate(end)
    found = np.array([[body.xyz, body.vxyz] for body in simulation.particles])[np.argsort(order)]
    return np.asarray(mass), found[:, 0], found[:, 1]


def elements(state, body, about=0, constant=1.0):
    """The semi-major axis and the eccentricity vector."""
    mass, position, velocity = state
    r, v = position[body] - position[about], velocity[body] - velocity[about]
    strength, radius = constant * (mass[body] + mass[about]), np.linalg.norm(r)
    return 1 / (2 / radius - v @ v / strength), np.cross(v, np.cross(r, v)) / strength - r / radius


def jacobi_system(first_mass, *orbits):
    """Bodies that each orbit all before them; an orbit is a dict of REBOUND's elements."""
    simulation = rebound.Simulation()
    simulation.add(m=first_mass)
    for orbit in orbits:
        simulation.add(**orbit)
    simulation.move_to_com()
    bodies = simulation.particles
    return tuple(np.array([getattr(b, name) for b in bodies]) for name in ("m", "xyz", "vxyz"))


def orbiting(first, second, **orbit):
    """Two systems whose centres of mass orbit each other."""
    _, position, velocity = jacobi_system(first[0].sum(), {"m": second[0].sum(), **orbit})
    return (
        np.r_[first[0], second[0]],
        np.r_[first[1] + position[0], second[1] + position[1]],
        np.r_[first[2] + velocity[0], second[2] + velocity[1]],
    )


def pole(state, first, second):
    """The unit normal of the orbit of two groups of bodies."""
    mass, *vectors = state
    apart = [
        np.average(of[second], 0, mass[second]) - np.average(of[first], 0, mass[first])
        for of in vectors
    ]
    return np.cross(*apart) / np.linalg.norm(np.cross(*apart))
