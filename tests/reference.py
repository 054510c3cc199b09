"""Gravity in NumPy, as the independent judge."""

import numpy as np


def forces(mass, position, softening=0.0, constant=1.0, targets=None):
    """The accelerations and potentials of the targets, by default of all bodies, in float64.

    The softening is one length, or one for each body.
    """
    halves = np.broadcast_to(np.square(softening) / 2, len(mass))
    targets = range(len(mass)) if targets is None else targets
    acceleration, potential = [], []
    for target in targets:
        apart = np.ascontiguousarray((position - position[target]).T)
        squared = (apart**2).sum(axis=0) + (halves + halves[target])
        squared[target] = np.inf
        weight = constant * mass / np.sqrt(squared)
        acceleration.append((weight / squared * apart).sum(axis=1))
        potential.append(-weight.sum())
    return np.array(acceleration), np.array(potential)


def relative_errors(found, exact):
    return np.linalg.norm(found - exact, axis=1) / np.linalg.norm(exact, axis=1)


def cluster(count, seed):
    """Masses, positions and velocities of a cluster of about unit mass and radius."""
    random = np.random.default_rng(seed)
    radius = 0.6 / np.sqrt(random.uniform(0.001, 0.99, count) ** (-2 / 3) - 1)
    direction = random.normal(size=(count, 3))
    position = direction * (radius / np.linalg.norm(direction, axis=1))[:, None]
    return random.uniform(0.2, 1.8, count) / count, position, random.normal(0, 0.4, (count, 3))
