"""Stable hierarchies in a cluster repeat their orbits, so any bias of Hermite's steps adds up."""

import numpy as np
import pytest

from harness import write_table
from judges import elements, ias15, jacobi_system, orbiting, pole, state_of
from reference import cluster


def run_far_from_stars(run_on_device, folder, system, end):
    """The cluster is too wide to matter, but takes away the strict steps of few bodies. Its
    massless body rules out multiples, which would follow every orbit exactly."""
    mass, position, velocity = cluster(100, seed=5)
    mass[-1] = 0
    stars = 100 * mass, 1e7 * position, velocity / np.sqrt(1e5)
    bodies = [np.r_[own, theirs] for own, theirs in zip(system, stars, strict=True)]
    result = run_on_device(input=write_table(folder / "in", *bodies), t_end=end)
    assert result.summary["integrator"] == "hermite"
    return [values[: len(system[0])] for values in state_of(result.snapshot(-1))]


def degrees_apart(found, exact, groups):
    return np.degrees(np.linalg.norm(pole(found, *groups) - pole(exact, *groups)))


@pytest.mark.heavy
def test_a_binary_that_dissolves_at_each_outer_pericentre_keeps_precessing(run_on_device, tmp_path):
    triple = jacobi_system(0.6, {"m": 0.6, "a": 1.7}, {"m": 1, "a": 39, "e": 0.17, "inc": 0.4})
    found, exact = run_far_from_stars(run_on_device, tmp_path, triple, 5e4), ias15(*triple, 5e4)
    assert degrees_apart(triple, exact, ([0], [1])) > 20
    assert degrees_apart(found, exact, ([0], [1])) < 0.15


@pytest.mark.heavy
def test_and_keeps_its_eccentricity(run_on_device, tmp_path):
    """A regularised orbit is a mean one, and a dissolved one osculates."""
    triple = jacobi_system(
        1, {"m": 0.1, "a": 1, "e": 0.3, "omega": 1}, {"m": 1, "a": 70, "e": 0.6, "inc": 0.9}
    )
    found, exact = run_far_from_stars(run_on_device, tmp_path, triple, 1e5), ias15(*triple, 1e5)
    assert np.linalg.norm(elements(found, 1)[1] - elements(exact, 1)[1]) < 4e-4


@pytest.mark.heavy
def test_and_gives_the_third_star_no_energy(run_on_device, tmp_path):
    """Over 120 outer orbits, a bias of 10^-6 in each forming or dissolving would fail this."""
    triple = jacobi_system(0.6, {"m": 0.6, "a": 1.7}, {"m": 1, "a": 39, "e": 0.17, "inc": 0.4})
    found, exact = run_far_from_stars(run_on_device, tmp_path, triple, 12e4), ias15(*triple, 12e4)
    assert np.linalg.norm(found[1][2] - exact[1][2]) < 0.1 * np.linalg.norm(exact[1][2])


@pytest.mark.heavy
def test_a_star_does_not_sample_the_pull_of_its_companions_planet(run_on_device, tmp_path):
    """Its steps would otherwise last about as long as the planet's orbit."""
    planet, star = {"m": 1e-3, "a": 1, "e": 0.2}, {"m": 1, "a": 15, "e": 0.2, "inc": 0.3}
    triple = jacobi_system(1, planet, star)
    found, exact = run_far_from_stars(run_on_device, tmp_path, triple, 1e4), ias15(*triple, 1e4)
    assert elements(found, 2)[0] == pytest.approx(elements(exact, 2)[0], rel=1e-5)
    assert np.linalg.norm(found[0] @ found[2]) < 1e-5


def random_hierarchy(random, count):
    """Returns it, its size, and the two groups of each orbit."""
    if count == 1:
        return jacobi_system(random.choice([1, 0.6, 0.3, 0.1])), 0, []
    split = random.integers(1, count)
    first, first_size, first_orbits = random_hierarchy(random, split)
    second, second_size, second_orbits = random_hierarchy(random, count - split)
    mass = first[0].sum() + second[0].sum()
    reach = max(
        first_size * np.cbrt(mass / first[0].sum()), second_size * np.cbrt(mass / second[0].sum())
    )
    e, inc, node, phase = random.uniform(0, [0.4, 0.5, 6, 6])
    axis = reach * random.choice([8, 15, 30]) / (1 - e) or random.uniform(1, 2)
    orbits = first_orbits + [(a + split, b + split) for a, b in second_orbits]
    orbits.append((np.arange(split), np.arange(split, count)))
    system = orbiting(first, second, a=axis, e=e, inc=inc, Omega=node, M=phase)
    return system, axis * (1 + e), orbits


@pytest.mark.parametrize("seed", [0, 1, 2, 5])
@pytest.mark.heavy
def test_any_stable_quadruple_keeps_its_planes(run_on_device, tmp_path, seed):
    system, _, orbits = random_hierarchy(np.random.default_rng(seed), 4)
    found, exact = run_far_from_stars(run_on_device, tmp_path, system, 1e4), ias15(*system, 1e4)
    assert max(degrees_apart(system, exact, groups) for groups in orbits) > 0.5
    assert max(degrees_apart(found, exact, groups) for groups in orbits) < 0.04


@pytest.mark.heavy
def test_two_binaries_do_not_stay_regularised_while_their_orbit_lacks_precession(
    run_on_device, tmp_path
):
    """One is nearly always dissolved, so the other feels only half the reaction to its field."""
    system, _, orbits = random_hierarchy(np.random.default_rng(9), 4)
    found, exact = run_far_from_stars(run_on_device, tmp_path, system, 2e5), ias15(*system, 2e5)
    assert max(degrees_apart(found, exact, groups) for groups in orbits) < 0.06


@pytest.mark.heavy
def test_planets_in_a_cluster_keep_their_places(run_on_device, tmp_path):
    giants = {"m": 1e-3, "a": 1, "e": 0.05}, {"m": 3e-4, "a": 1.84, "e": 0.05, "inc": 0.03, "M": 2}
    system = jacobi_system(1, *giants, {"m": 4e-5, "a": 3.7, "e": 0.05, "M": 4})
    found = run_far_from_stars(run_on_device, tmp_path, system, 3e3)
    np.testing.assert_allclose(found[1], ias15(*system, 3e3)[1], rtol=0, atol=3e-4)


@pytest.mark.heavy
@pytest.mark.parametrize("integrator", ["hermite", "radau"])
@pytest.mark.parametrize("light", [0, 1e-3])
def test_close_orbits_keep_their_size_in_a_galaxy(run_on_device, tmp_path, integrator, light):
    """As 1 au does at 8 kpc: a position's rounding is 10^-6 of the least distance."""
    system = jacobi_system(1, {"m": light, "a": 1, "e": 0.8}, {"m": 0.5, "a": 20, "e": 0.3})
    far = system[0], system[1] + [1.6e9, 0, 0], system[2] + [0, 7, 0]
    result = run_on_device(
        input=write_table(tmp_path / "in", *far), integrator=integrator, t_end=1e3, dt=1e3
    )
    found = elements(state_of(result.snapshot(-1)), 1)[0]
    assert found == pytest.approx(elements(ias15(*system, 1e3), 1)[0], rel=1e-5)
