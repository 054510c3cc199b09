"""Light bodies near a dominant mass keep their own gravity, by NumPy's direct sum."""

import numpy as np
import pytest

from harness import refusal, write_table, write_typed_snapshot
from reference import cluster, forces

EVALUATE = {"integrator": "leapfrog", "steps": 0, "save_forces": True, "precision": "single"}
SOLVERS = [("direct", 1e-5), ("tree", 1e-3)]  # and the median error of each
CENTRES = {  # the masses and x coordinates of the dominant bodies
    "star": ([1], [0]),
    "binary": ([0.5, 0.5], [-0.1, 0.1]),
    "planet": ([1e-3, 1], [1.02, 0]),
}


def ring(count, centre, ring_mass=1e-6):
    """Masses and positions, and which bodies are light."""
    random = np.random.default_rng(1)
    place = random.uniform(0.9, 1.1, count) * np.exp(2j * np.pi * random.uniform(size=count))
    position = np.c_[place.real, place.imag, random.normal(0, 0.01, count)]
    mass = np.full(count, ring_mass / count)
    masses, along = CENTRES[centre]
    heavy = [count // 3, count - 1][: len(masses)]
    mass[heavy], position[heavy] = masses, np.outer(along, [1, 0, 0])
    return mass, position, ~np.isin(np.arange(count), heavy)


def light_errors(state, is_light, softening, constant=1.0, targets=slice(None)):
    """Of the accelerations and the potentials, over those from the light bodies alone."""
    mass, position = state["Masses"], state["Coordinates"]
    targets = np.arange(len(mass))[targets]
    acceleration, potential = forces(mass, position, softening, constant, targets)
    light, light_potential = forces(mass * is_light, position, softening, constant, targets)
    miss = state["Acceleration"][targets] - acceleration
    return (
        np.linalg.norm(miss, axis=1) / np.linalg.norm(light, axis=1),
        np.abs((state["Potential"][targets] - potential) / light_potential),
    )


@pytest.mark.parametrize("centre", CENTRES)
@pytest.mark.parametrize(("gravity", "bound"), SOLVERS)
def test_a_ring_keeps_its_self_gravity(run_on_device, tmp_path, gravity, bound, centre):
    mass, position, is_light = ring(4000, centre)
    path = write_typed_snapshot(tmp_path / "ring.hdf5", [0, 3000, 1000], mass, position)
    result = run_on_device(
        **EVALUATE, input=path, softening="1:0.01,2:0.03", G=3, gravity=gravity, ranks=2
    )
    lengths = np.repeat([0.01, 0.03], [3000, 1000])
    for errors in light_errors(result.snapshot(0), is_light, lengths, 3, slice(3, None, 14)):
        assert np.median(errors) < bound
        assert np.quantile(errors, 0.99) < 5 * bound
    assert "warning: the force" not in result.stderr


@pytest.mark.parametrize(("gravity", "bound"), SOLVERS)
def test_the_kicks_carry_it(run_on_device, tmp_path, gravity, bound):
    """After one step from rest, the velocity is the step times the mean of two accelerations."""
    mass, position, is_light = ring(400, "star")
    path = write_table(tmp_path / "ring.txt", mass, position)
    problem = EVALUATE | {"input": path, "softening": 0.01, "steps": 1, "dt": 0.01}
    end = run_on_device(**problem, gravity=gravity).snapshot(-1)
    mean = (forces(mass, position, 0.01)[0] + forces(mass, end["Coordinates"], 0.01)[0]) / 2
    miss = np.linalg.norm(end["Velocities"] / 0.01 - mean, axis=1)
    light = np.linalg.norm(forces(mass * is_light, position, 0.01)[0], axis=1)
    assert np.median(miss / light) < bound


@pytest.mark.parametrize("gravity", ["direct", "tree"])
@pytest.mark.heavy
def test_any_ranks_give_the_same_bits(run_on_device, device, tmp_path, gravity):
    path = write_table(tmp_path / "ring.txt", *ring(101, "binary")[:2])
    problem = EVALUATE | {"input": path, "softening": 0.01, "gravity": gravity}
    problem |= {"steps": 2, "dt": 0.01, "snapshot_every": 0.013}
    one, *others = (run_on_device(**problem, ranks=ranks) for ranks in (1, 2, 3, 5, 8))
    if device == "cpu":
        others.append(run_on_device(**problem, ranks=3, device="check"))
    for other in others:
        assert other.output() == one.output()
        assert other.summary["force_error"] == one.summary["force_error"]


@pytest.mark.parametrize("gravity", ["direct", "tree"])
def test_the_check_reports_the_error_of_the_self_gravity(run_on_device, tmp_path, gravity):
    mass, position, is_light = ring(900, "planet")
    path = write_table(tmp_path / "ring.txt", mass, position)
    result = run_on_device(**EVALUATE, input=path, softening=0.01, gravity=gravity, ranks=3)
    errors, _ = light_errors(result.snapshot(0), is_light, 0.01)
    found = result.summary["force_error"]
    assert [found["median"], found["p99"]] == pytest.approx(np.quantile(errors, [0.5, 0.99]), 0.02)


def test_a_default_run_takes_double_where_single_loses_it(run_on_device, tmp_path):
    """Single precision cannot resolve both clumps, whose own forces are 1e-5 of the star's."""
    mass, position, _ = cluster(1200, seed=1)
    mass, position = 1e-15 * mass, 1e-5 * position + [1, 0, 0]
    position[800:, 0] -= 2
    mass[0], position[0] = 1, 0
    path = write_table(tmp_path / "clumps.txt", mass, position)
    problem = EVALUATE | {"input": path, "softening": 2e-7, "steps": 1, "dt": 1e-6}
    assert "warning: the force errors" in run_on_device(**problem).stderr
    result = run_on_device(**problem | {"precision": "auto"})
    assert "Chose --precision double: in single" in result.stderr
    errors, _ = light_errors(result.snapshot(0), mass < 1, 2e-7, targets=slice(1, None, 10))
    assert errors.max() < 1e-6


@pytest.mark.parametrize("gravity", ["direct", "tree"])
def test_a_body_at_an_unsoftened_star_is_named(device, tmp_path, gravity):
    mass, position, _ = ring(90, "star")
    position[70] = 0
    path = write_table(tmp_path / "ring.txt", mass, position)
    words = ["nbody", "--input", path, "--gravity", gravity, "--precision=single", "--steps=0"]
    assert "bodies 31 and 71" in refusal(*words, "--device", device, ranks=2, cwd=tmp_path)


def test_a_distant_host_does_not_set_the_step(run, tmp_path):
    """A cluster's radii are those of a step ten times as short as the one that it chooses."""
    mass, position, velocity = cluster(1100, seed=3)
    position = np.vstack([[0, 0, 0], position + np.array([1600, 0, 0])])
    velocity = np.vstack([[0, 0, 0], velocity + np.array([0, 75, 0])])
    path = write_table(tmp_path / "in", np.r_[9e6, mass], position, velocity)
    chosen = run(input=path, softening=0.1, t_end=0.5)
    assert chosen.summary["steps"] <= 100
    fine = run(input=path, softening=0.1, t_end=0.5, dt=0.05 / chosen.summary["steps"])
    found, exact = (result.snapshot(-1)["Coordinates"][1:] for result in (chosen, fine))
    radii = [np.linalg.norm(x - np.median(x, axis=0), axis=1) for x in (found, exact)]
    np.testing.assert_allclose(*(np.percentile(r, [10, 50, 90]) for r in radii), rtol=1e-3)
