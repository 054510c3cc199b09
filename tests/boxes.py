"""Independent answers for periodic boxes, and bodies to ask about."""

import itertools

import numpy as np
from scipy.integrate import quad
from scipy.special import erfc


def softening_integral(softening, side):
    """Of Plummer's potential less Newton's, without their signs, over a cube around a unit mass."""
    u = (np.arange(100) + 0.5) / 100  # along a quarter of a face
    slant = np.sqrt(1 + u[:, None] ** 2 + u**2)
    r = side / 2 * slant
    along_ray = (r * np.hypot(r, softening) - r**2 - softening**2 * np.arcsinh(r / softening)) / 2
    return 24 * np.mean(along_ray / slant**3)


def ewald(mass, position, targets, softening=0.0):
    """Accelerations and potentials of some bodies in a unit box, for G = 1, to about 1e-6.

    The potential has a mean of zero, and holds a body's own images.
    """
    alpha, reach = 7.0, 9
    n = np.arange(-reach, reach + 1)
    squared = n[:, None, None] ** 2 + n[:, None] ** 2 + n**2
    green = np.exp(-((np.pi / alpha) ** 2) * squared) / (np.pi * np.maximum(squared, 1))
    green[reach, reach, reach] = 0
    x, y, z = np.exp(2j * np.pi * position.T[:, :, None] * n)
    field = green * np.array([(y * (mass * row)[:, None]).T @ z for row in x.T]).conj()
    # Softening reaches the further images too, if it is long.
    images = np.array(list(itertools.product((0, -1, 1) if softening > 0.005 else (0,), repeat=3)))
    background = np.pi / alpha**2
    if softening > 0:
        background += softening_integral(softening, side=np.cbrt(len(images)))

    accelerations, potentials = [], []
    for i in targets:
        waves = field * x[i][:, None, None] * y[i][:, None] * z[i]
        sums = [waves.imag.sum(axes) @ n for axes in ((1, 2), (0, 2), (0, 1))]
        acceleration = -2 * np.pi * np.array(sums)
        potential = -waves.real.sum() + background * mass.sum()
        potential += 2 * alpha / np.sqrt(np.pi) * mass[i]
        others = np.arange(len(mass)) != i
        nearest = position[others] - position[i]
        for image in images:
            apart = nearest - np.round(nearest) + image
            r = np.maximum(np.linalg.norm(apart, axis=1), 1e-30)
            soft = np.hypot(r, softening)
            smooth = (1 - erfc(alpha * r)) / r
            smooth = np.where(alpha * r < 1e-3, 2 * alpha / np.sqrt(np.pi), smooth)
            slope = (smooth - 2 * alpha / np.sqrt(np.pi) * np.exp(-((alpha * r) ** 2))) / r**2
            slope = np.where(alpha * r < 1e-3, 0, slope)
            acceleration += (mass[others] * (soft**-3 - slope)) @ apart
            potential -= mass[others] @ (1 / soft - smooth)
        accelerations.append(acceleration)
        potentials.append(potential)
    return np.array(accelerations), np.array(potentials)


def random_bodies(count, seed=1):
    generator = np.random.default_rng(seed)
    return generator.uniform(0.5, 1.5, count) / count, generator.random((count, 3))


def clustered_bodies(count, seed=1):
    """Four fifths of them are in cuspy haloes of all sizes, and one of those is on a corner."""
    generator = np.random.default_rng(seed)
    mass, position = random_bodies(count, seed)
    members = 4 * count // 5
    shares = 1 / np.arange(1, 41)
    halo = generator.choice(len(shares), members, p=shares / shares.sum())
    centres = np.vstack([np.zeros(3), generator.random((len(shares) - 1, 3))])
    root = np.sqrt(generator.uniform(0, 0.8, members))
    radius = 0.006 * np.cbrt(shares[halo]) * root / (1 - root)
    direction = generator.normal(size=(members, 3))
    direction /= np.linalg.norm(direction, axis=1)[:, None]
    position[:members] = (centres[halo] + radius[:, None] * direction) % 1
    return mass, position


def growth(a, omega_m, omega_lambda):
    """Heath's (1977) integral; it tends to a early on."""

    def rate(a):
        return np.sqrt(omega_m / a**3 + (1 - omega_m - omega_lambda) / a**2 + omega_lambda)

    return 2.5 * omega_m * rate(a) * quad(lambda b: (b * rate(b)) ** -3, 0, a, epsabs=0)[0]
