"""The built-in models, judged by their definitions and by equilibrium."""

import numpy as np
import pytest
from scipy import stats

from harness import ROOT

SOLAR_G = 39.476926


def state(result, index=0):
    bodies = result.snapshot(index)
    return bodies["Masses"], bodies["Coordinates"], bodies["Velocities"]


def lengths(vectors):
    return np.linalg.norm(vectors, axis=1)


def elements(x, v, pull):
    """Of relative orbits about a mass of `pull` / G. Angles are in turns, but for i."""
    a = 1 / (2 / lengths(x) - lengths(v) ** 2 / pull)
    spin = np.cross(x, v)
    towards_pericentre = np.cross(v, spin) / pull - x / lengths(x)[:, None]
    e = lengths(towards_pericentre)
    anomaly = np.arctan2((x * v).sum(axis=1) / np.sqrt(pull * a), 1 - lengths(x) / a)
    node = np.cross([0, 0, 1], spin)
    along_node = (towards_pericentre * node).sum(axis=1)
    angles = [
        anomaly - e * np.sin(anomaly),
        np.arctan2(node[:, 1], node[:, 0]),
        np.arctan2(towards_pericentre[:, 2] * lengths(spin), along_node),
    ]
    return a, e, np.arccos(spin[:, 2] / lengths(spin)), np.array(angles) / (2 * np.pi) % 1


def is_uniform(values):
    return 0 <= values.min() < values.max() <= 1 and stats.kstest(values, "uniform").pvalue > 1e-3


@pytest.mark.heavy
@pytest.mark.parametrize("model", ["belt", "binaries", "stream", "hernquist", "merger"])
def test_a_model_has_the_same_bits_on_any_number_of_ranks(run, model):
    runs = [run(model=model, n=1219, steps=0, ranks=ranks) for ranks in (1, 2, 3, 5, 8)]
    assert len({result.summary["checksum"] for result in runs}) == 1


@pytest.mark.parametrize("model", ["merger", "belt"])
def test_a_model_has_the_same_bits_on_any_number_of_threads(run, model):
    """It has enough bodies for three threads."""
    runs = [run(model=model, n=17000, steps=0, threads=threads) for threads in (1, 3)]
    assert runs[0].summary["checksum"] == runs[1].summary["checksum"]


def test_the_belt_has_the_giant_planets_and_massless_asteroids(run):
    result = run(model="belt", n=4005, steps=0)
    mass, x, v = state(result)
    planets = np.loadtxt(ROOT / "inputs" / "outer-solar-system.txt", skiprows=6)
    np.testing.assert_allclose(np.column_stack([mass, x, v])[:5], planets, rtol=1e-14)
    assert list(result.snapshot(0)["NumPart_ThisFile"][:3]) == [0, 5, 4000]
    assert not mass[5:].any()

    a, e, i, angles = elements(x[5:] - x[0], v[5:] - v[0], SOLAR_G * mass[0])
    assert is_uniform((a - 2.1) / 1.2)
    for values, mode, most in [(e, 0.12, 0.3), (np.degrees(i), 7, 30)]:
        assert is_uniform(stats.rayleigh.cdf(values, 0, mode) / stats.rayleigh.cdf(most, 0, mode))
    assert all(map(is_uniform, angles))


def test_a_tenth_of_the_stars_are_in_hard_thermal_binaries(run):
    n = 10019  # the last star would be a binary's first
    mass, x, v = state(run(model="binaries", n=n, steps=0))
    dx, dv = np.diff(x, axis=0), np.diff(v, axis=0)
    binding_in_kT = (1 / n**2 / lengths(dx) - lengths(dv) ** 2 / (4 * n)) * 6 * n
    first = np.flatnonzero(binding_in_kT > 1)
    assert len(first) == 500
    assert is_uniform(np.log10(binding_in_kT[first]) - 1)
    _, e, i, angles = elements(dx[first], dv[first], 2 / n)
    assert all(map(is_uniform, [e**2, (1 + np.cos(i)) / 2, *angles]))

    x[first], v[first] = x[first] + dx[first] / 2, v[first] + dv[first] / 2
    plain_mass, *plain = state(run(model="plummer", n=n, softening=0, steps=0))
    assert np.array_equal(mass, plain_mass)
    for ours, theirs in zip((x, v), plain, strict=True):
        assert np.ptp(np.delete(ours - theirs, first + 1, axis=0), axis=0).max() < 1e-12


def test_the_streams_cluster_has_the_mass_size_and_motion_of_palomar_5(run):
    result = run(model="stream", n=4000, steps=0)
    mass, x, v = state(result)
    assert mass.sum() == pytest.approx(2e-6)
    assert x.mean(axis=0) == pytest.approx([7.197, 0.224, 15.726])
    assert v.mean(axis=0) == pytest.approx([-45.7, -149.9, -11.3])
    projected = lengths((x - np.median(x, axis=0))[:, :2])
    assert np.median(projected) == pytest.approx(0.02, rel=0.05)


@pytest.mark.parametrize(
    ("model", "units", "mass", "length", "speed"),
    [
        ("belt", "si", 1.98841e30, 1.495978707e11, 4740.47),
        ("stream", "cluster", 1e10, 1000, 1),
    ],
)
def test_a_physical_model_is_converted_to_other_units(run, model, units, mass, length, speed):
    own = run(model=model, n=200, steps=0)
    converted = run(model=model, n=200, steps=0, units=units)
    for before, after, factor in zip(
        state(own), state(converted), (mass, length, speed), strict=True
    ):
        np.testing.assert_allclose(after, before * factor, rtol=5e-4)
    potentials = [result.summary["initial"]["potential"] for result in (own, converted)]
    assert potentials[1] == pytest.approx(potentials[0] * mass * speed**2, rel=1e-3)


@pytest.mark.heavy
@pytest.mark.parametrize(
    ("model", "softening"),
    [("plummer", 0.3), ("hernquist", 0), ("hernquist", 0.05), ("hernquist", 1), ("stream", "10pc")],
)
def test_a_sphere_obeys_the_jeans_equation_under_the_runs_own_forces(run, model, softening):
    """Its moments: for any weight w(r), the mean of (w + r w'/3) v^2 is that of -w x.a."""
    result = run(model=model, n=20000, softening=softening, steps=0, save_forces=True)
    _, x, v = state(result)
    x, v = x - np.median(x, axis=0), v - v.mean(axis=0)
    r, pull = lengths(x), -(x * result.snapshot(0)["Acceleration"]).sum(axis=1)
    for reach in np.quantile(r, [0.1, 0.5, 0.9]):
        weight = np.exp(-r / reach)
        pressure = weight * (1 - r / reach / 3) @ (v * v).sum(axis=1)
        assert pressure / (weight @ pull) == pytest.approx(1, abs=0.03)


def test_a_softened_cusp_keeps_its_lagrangian_radii(run):
    result = run(model="hernquist", n=3000, softening=0.1, dt=0.025, t_end=2)
    radii = []
    for index in (0, -1):
        _, x, _ = state(result, index)
        radii.append(np.quantile(lengths(x - np.median(x, axis=0)), [0.1, 0.25, 0.5]))
    assert radii[1] == pytest.approx(radii[0], rel=0.08)


@pytest.mark.heavy
@pytest.mark.parametrize("softening", ["0.015", "0.1", "1:0.2,2:0.02"])
def test_a_mergers_halo_and_disc_balance_the_runs_own_forces(run, softening):
    """Of the first galaxy, whose disc is not tilted. The other's tide is small inside r = 0.8."""
    n = 32000
    bodies = run(model="merger", n=n, softening=softening, steps=0, save_forces=True).snapshot(0)
    x, v, a = (bodies[name] for name in ("Coordinates", "Velocities", "Acceleration"))
    halo, disc = slice(n // 4), slice(n // 2, 3 * n // 4)
    x, v, a = x - x[disc].mean(axis=0), v - v[disc].mean(axis=0), a - a[disc].mean(axis=0)
    r, kinetic, virial = lengths(x), v * v, -x * a

    weight = np.exp(-r[halo] / 0.4)
    pressure = weight * (1 - r[halo] / 0.4 / 3) @ kinetic[halo].sum(axis=1)
    assert pressure / (weight @ virial[halo].sum(axis=1)) == pytest.approx(1, abs=0.03)
    for inner, outer in [(0, 0.2), (0.2, 0.4), (0.4, 0.8)]:
        ring = (inner < r[disc]) & (r[disc] < outer)
        motion, force = kinetic[disc][ring].sum(axis=0), virial[disc][ring].sum(axis=0)
        assert motion[:2].sum() / force[:2].sum() == pytest.approx(1, abs=0.04)
        assert motion[2] / force[2] == pytest.approx(1, abs=0.15)
