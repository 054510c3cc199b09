"""Hermite steps with regularised multiples: compact triples, and encounters of binaries."""

import numpy as np
import pytest

from harness import Run, succeed, write_table
from jobs import results
from judges import CASES, elements, ias15, jacobi_system, orbiting, pole, regularised, state_of
from reference import cluster

HERMITE = {"integrator": "hermite"}


def within_cluster(system):
    """In place of the cluster's first star."""
    mass, position, velocity = cluster(32, seed=5)
    return (
        np.r_[system[0], mass[1:]],
        np.r_[system[1] + position[0], position[1:]],
        np.r_[system[2] + velocity[0], velocity[1:]],
    )


def compact_triple(axis=1e-4, mass=0.01):
    inner = {"m": 0.8 * mass, "a": axis, "e": 0.3, "omega": 1}
    return jacobi_system(mass, inner, {"m": 0.6 * mass, "a": 6 * axis, "e": 0.2, "inc": 0.5})


@pytest.mark.heavy
def test_a_compact_triple_neither_spoils_a_cluster_nor_sets_its_steps(run_on_device, tmp_path):
    """Over 350 inner orbits."""
    bodies = within_cluster(compact_triple(axis=2e-4))
    result = run_on_device(input=write_table(tmp_path / "in", *bodies), t_end=0.05)
    found, exact = result.snapshot(-1)["Coordinates"], ias15(*bodies, 0.05)[1]
    np.testing.assert_allclose(found[:3] - found[0], exact[:3] - exact[0], rtol=0, atol=1e-7)
    np.testing.assert_allclose(found, exact, rtol=0, atol=1e-7)
    assert regularised(result) == [0, 1, 2]
    assert result.summary["block_steps"] < 500
    assert result.summary["energy_error"] < 1e-7


def test_the_pythagorean_problem_ends_in_the_right_escape(run_on_device):
    result = run_on_device(input=CASES / "pythagorean.txt", **HERMITE, t_end=70)
    x, y, _ = result.snapshot(-1)["Coordinates"][0]
    assert np.degrees(np.arctan2(y, x)) == pytest.approx(71.11, abs=0.05)
    assert result.summary["max_energy_error"] < 1e-9


@pytest.mark.parametrize("count", [3, 4, 5, 6])
@pytest.mark.parametrize("seed", [1, 2])
def test_any_few_stars_follow_ias15_as_one_multiple(run_on_device, tmp_path, count, seed):
    """Their chaos makes an error up to a million times larger."""
    mass, position, velocity = cluster(count, seed=seed)
    bodies = mass, position, velocity / 2
    result = run_on_device(input=write_table(tmp_path / "in", *bodies), **HERMITE, dt=4, steps=1)
    np.testing.assert_allclose(result.snapshot(-1)["Coordinates"], ias15(*bodies, 4)[1], atol=1e-4)
    assert regularised(result) == list(range(count))


@pytest.mark.heavy
def test_a_multiple_feels_the_tide_of_a_field(run_on_device, tmp_path):
    """Against Gauss-Radau steps, which know nothing of multiples."""
    path = write_table(tmp_path / "in", *within_cluster(compact_triple(axis=4e-4)))
    options = {"input": path, "t_end": 0.1, "dt": 0.05}
    field = {"external": "plummer(mass=3e4,radius=10)"}
    result = run_on_device(**options, **field, **HERMITE)
    found, exact, free = (
        np.diff(run.snapshot(-1)["Coordinates"][:3], axis=0)
        for run in (
            result,
            run_on_device(**options, **field, integrator="radau"),
            run_on_device(**options, integrator="radau"),
        )
    )
    assert np.abs(found - exact).max() < 0.05 * np.abs(free - exact).max()
    assert regularised(result) == [0, 1, 2]


def test_a_binary_comes_out_of_an_encounter_regularised_alone(run_on_device, tmp_path):
    star = {"m": 0.01, "a": -3e-4, "e": 2.3, "M": -300}
    bodies = within_cluster(jacobi_system(0.01, {"m": 0.01, "a": 1e-4, "e": 0.4}, star))
    result = run_on_device(input=write_table(tmp_path / "in", *bodies), t_end=0.02)
    found, exact = elements(state_of(result.snapshot(-1)), 1), elements(ias15(*bodies, 0.02), 1)
    assert found[0] == pytest.approx(exact[0], rel=1e-3)
    assert np.linalg.norm(found[1] - exact[1]) < 0.02 * np.linalg.norm(
        exact[1] - elements(bodies, 1)[1]
    )
    assert regularised(result) == [0, 1]
    assert result.summary["block_steps"] < 600
    assert result.summary["energy_error"] < 1e-5


@pytest.mark.heavy
@pytest.mark.parametrize("distance", [6e-4, 1.2e-3])
def test_a_star_round_a_triple_precesses(run_on_device, tmp_path, distance):
    inner = {"m": 0.01, "a": 1e-5}, {"m": 0.01, "a": 5e-5, "inc": 0.2}
    four = jacobi_system(0.01, *inner, {"m": 0.01, "a": distance, "e": 0.1, "inc": 0.9})
    result = run_on_device(input=write_table(tmp_path / "in", *within_cluster(four)), t_end=0.004)
    first, exact, found = (
        np.cross(x[3] - x[:3].mean(axis=0), v[3] - v[:3].mean(axis=0))
        for _, x, v in (four, ias15(*four, 0.004), state_of(result.snapshot(-1)))
    )
    assert np.linalg.norm(found - exact) < 0.02 * np.linalg.norm(exact - first)
    assert result.summary["block_steps"] < 2000


def binary(mass, other, **orbit):
    return jacobi_system(mass, {"m": other, **orbit})


TIGHT = binary(0.01, 0.01, a=1e-5, e=0.2)
QUADRUPLES = {
    "a wider pair": orbiting(TIGHT, binary(0.01, 0.01, a=5e-5, inc=0.3), a=4e-4, e=0.1, inc=0.8),
    "a planet with a moon": orbiting(TIGHT, binary(1e-4, 5e-5, a=4e-6), a=3e-4, inc=0.5),
}


@pytest.mark.parametrize("round_it", QUADRUPLES)
@pytest.mark.heavy
def test_a_binary_and_a_pair_round_it_turn_each_other(run_on_device, tmp_path, round_it):
    """If only neighbours were coupled, the planes would be off by 8 and 1.2 degrees."""
    four = QUADRUPLES[round_it]
    result = run_on_device(input=write_table(tmp_path / "in", *within_cluster(four)), t_end=0.01)
    found, exact = state_of(result.snapshot(-1)), ias15(*four, 0.01)
    for groups in [([0], [1]), ([2], [3]), ([0, 1], [2, 3])]:
        assert np.linalg.norm(pole(found, *groups) - pole(exact, *groups)) < np.radians(0.6)


def test_what_a_binary_has_neglected_is_kept_across_a_resume(run_on_device, device, tmp_path):
    """It is still regularised at the first end, and has joined the others by the second."""
    path = write_table(tmp_path / "in", *within_cluster(QUADRUPLES["a wider pair"]))
    unbroken = run_on_device(input=path, **HERMITE, dt=1e-4, t_end=1.2e-3, snapshot_every=2e-4)
    first = run_on_device(input=path, **HERMITE, dt=1e-4, t_end=2e-4, snapshot_every=2e-4, ranks=3)
    assert regularised(first) == [0, 1]
    succeed("nbody", "--resume", "--dir", first.dir, "--t-end", 1.2e-3, "--device", device)
    assert regularised(first) == [0, 1, 2, 3]
    assert results(first.dir) == results(unbroken.dir)


def test_many_triples_are_regularised_at_once(run_on_device, tmp_path):
    """They hold three quarters of the stars. By chance, a star orbits one of them."""
    mass, position, velocity = cluster(60, seed=5)
    parts = [(mass[30:], position[30:], velocity[30:])]
    for k in range(30):
        m, x, v = compact_triple(axis=5e-5 * (1 + k / 30), mass=0.007)
        parts.append((m, x + position[k], v + velocity[k]))
    path = write_table(tmp_path / "in", *map(np.concatenate, zip(*parts, strict=True)))
    result = run_on_device(input=path, t_end=0.01)
    assert len(regularised(result)) == 3 * 29
    assert result.summary["steps"] < 10
    assert result.summary["energy_error"] < 1e-6


@pytest.mark.heavy
@pytest.mark.parametrize("light", [0, 1e-12])
def test_a_planet_of_a_triple_feels_all_three_stars(run_on_device, tmp_path, light):
    mass, position, velocity = compact_triple()
    planet = jacobi_system(mass.sum(), {"m": light, "a": 3e-3, "inc": 0.3})
    bodies = within_cluster(
        [np.r_[own, of[1:]] for own, of in zip((mass, position, velocity), planet, strict=True)]
    )
    result = run_on_device(input=write_table(tmp_path / "in", *bodies), t_end=0.005)
    found, exact = result.snapshot(-1)["Coordinates"], ias15(*bodies, 0.005)[1]
    np.testing.assert_allclose(found[3] - found[2], exact[3] - exact[2], rtol=0, atol=1e-6)


@pytest.fixture(scope="module")
def problem(tmp_path_factory, device):
    """Two triples, of which one is unstable, in no order."""
    folder = tmp_path_factory.mktemp("multiples")
    mass, position, velocity = within_cluster(compact_triple(axis=3e-4))
    unstable = jacobi_system(0.01, {"m": 0.01, "a": 3e-4}, {"m": 0.01, "a": 7e-4, "e": 0.4})
    mass[3:6], position[3:6], velocity[3:6] = unstable[0], unstable[1] + 1, unstable[2]
    order = np.random.default_rng(2).permutation(len(mass))
    path = write_table(folder / "in", mass[order], position[order], velocity[order])
    options = {"input": path, **HERMITE, "dt": 0.02, "t_end": 0.07, "snapshot_every": 0.03}
    return options, Run(folder, **options, device=device, threads=1)


@pytest.mark.parametrize("ranks", [2, 3, 5, 8])
def test_ranks_change_no_bit(run_on_device, problem, ranks):
    options, on_one_rank = problem
    assert results(run_on_device(**options, ranks=ranks).dir) == results(on_one_rank.dir)


def test_a_resume_on_other_ranks_changes_no_bit(run_on_device, device, problem):
    options, unbroken = problem
    device = "check" if device == "cpu" else device
    first = run_on_device(**options | {"t_end": 0.06}, ranks=2, device=device)
    assert len(regularised(first)) >= 5
    succeed("nbody", "--resume", "--dir", first.dir, "--t-end", 0.07, "--device", device)
    assert results(first.dir) == results(unbroken.dir)
