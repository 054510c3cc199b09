"""Isolated systems that strain a tree: masses and positions."""

import numpy as np

from reference import cluster


def plummer(count):
    return cluster(count, 1)[:2]


def cube(count):
    return np.full(count, 1 / count), np.random.default_rng(2).uniform(size=(count, 3))


def lattice(count):
    side = np.arange(round(count ** (1 / 3)), dtype=float) / 16
    position = np.stack(np.meshgrid(side, side, side), axis=-1).reshape(-1, 3)
    return np.full(len(position), 1 / count), position


def disc(count):
    mass, position = plummer(count)
    return mass, position * [1, 1, 0.01]


def clumps(count):
    """Sixty clusters, whose sizes span a factor of 300."""
    random = np.random.default_rng(3)
    mass, position = plummer(count)
    home = random.integers(0, 60, count)
    sizes, centres = 10 ** random.uniform(-3.5, -1, 60), random.normal(size=(60, 3))
    return mass, centres[home] + position * sizes[home, None]


def black_hole(count):
    mass, position = plummer(count)
    mass[0], position[0] = 10, 0
    return mass, position


def tracers(count):
    mass, position = plummer(count)
    mass[count // 20 :] = 0
    return mass, position


def crowd(count):
    """Ten thousand bodies at one point of a cluster."""
    mass, position = plummer(count)
    position[:10_000] = 0.1, 0.2, 0.3
    return mass, position


def outlier(count):
    """It shares a cell with the few bodies that reach past zero."""
    mass, position = plummer(count)
    position -= 1.5
    position[5] = 1e9, 3e8, 2e8
    return mass, position


def far_pair(count):
    mass, position = plummer(count)
    position[::2] += 1e9
    return mass, position


def random_line(count):
    """With softening, its force passes through zero again and again."""
    along = np.random.default_rng(1).uniform(-1, 1, count)
    return np.full(count, 1 / count), along[:, None] * [0.3, -0.5, 0.81]


def line(count):
    """Evenly spaced, so that nearly all of each body's pulls cancel."""
    return np.full(count, 1 / count), np.linspace(0, 1, count)[:, None] * [1, 0.5, 0.3]
