"""Orbits, conserved quantities and models, against closed forms and published values."""

import numpy as np
import pytest
from scipy import stats

from harness import ROOT, write_table
from reference import cluster, forces


def test_the_figure_eight_closes(run_on_device):
    result = run_on_device(ROOT / "inputs" / "figure-eight.ini")
    first, last = result.snapshot(0), result.snapshot(-1)
    assert last["Time"] == 6.32591398
    assert np.abs(last["Coordinates"] - first["Coordinates"]).max() < 1e-5
    assert np.abs(last["Velocities"] - first["Velocities"]).max() < 1e-5
    assert result.summary["initial"]["energy"] == pytest.approx(-1.28714199, abs=1e-8)
    assert result.summary["energy_error"] < 1e-6


def test_a_circular_orbit_converges_at_second_order(run, tmp_path):
    gravity = 39.476926414  # au^3 per solar mass and Julian year squared
    speed = np.sqrt(gravity)
    path = write_table(
        tmp_path / "earth.txt", [1, 0], np.eye(3)[:2] * [[0], [1]], [[0, 0, 0], [-speed, 0, 0]]
    )
    exact = [-np.sin(0.8 * speed), np.cos(0.8 * speed), 0]
    errors = [
        np.linalg.norm(
            run(input=path, units="solar", dt=dt, t_end=0.8).snapshot(-1)["Coordinates"][1] - exact
        )
        for dt in (0.002, 0.001)
    ]
    assert errors[1] < 1e-4
    assert errors[0] / errors[1] == pytest.approx(4, rel=0.01)


def test_steps_and_diagnostics_match_a_leapfrog_in_numpy(run_on_device, tmp_path):
    mass, x, v = cluster(150, seed=6)
    path = write_table(tmp_path / "bodies.txt", mass, x, v)
    result = run_on_device(
        input=path, softening=0.05, G=1.7, precision="double", dt=0.01, t_end=0.125, ranks=3
    )
    for dt in [0.01] * 12 + [0.005]:
        v = v + forces(mass, x, 0.05, 1.7)[0] * dt / 2
        x = x + v * dt
        v = v + forces(mass, x, 0.05, 1.7)[0] * dt / 2
    np.testing.assert_allclose(result.snapshot(-1)["Coordinates"], x, atol=1e-13, rtol=0)
    np.testing.assert_allclose(result.snapshot(-1)["Velocities"], v, atol=1e-13, rtol=0)

    rows = result.diagnostics()
    assert rows["step"].tolist() == [0, 10, 13]
    assert rows["time"].tolist() == [0, 0.1, 0.125]
    last = rows[-1]
    assert last["kinetic"] == pytest.approx(mass @ (v**2).sum(axis=1) / 2, rel=1e-12)
    assert last["potential"] == pytest.approx(mass @ forces(mass, x, 0.05, 1.7)[1] / 2, rel=1e-12)
    assert last["energy_error"] == pytest.approx(abs(last["energy"] / rows["energy"][0] - 1))
    for name, expected in {"momentum": mass @ v, "angular_momentum": mass @ np.cross(x, v)}.items():
        for row in rows:
            np.testing.assert_allclose([row[f"{name}_{a}"] for a in "xyz"], expected, atol=1e-14)


@pytest.mark.heavy
def test_a_small_merger_runs_to_its_end(run_on_device):
    result = run_on_device(ROOT / "inputs" / "merger.ini", n=2000, ranks=2)
    assert result.times() == list(range(0, 22, 3))
    assert result.summary["max_energy_error"] < 2e-3

    def separation(index):
        discs = result.snapshot(index)["Coordinates"][1000:].reshape(2, 500, 3)
        return np.linalg.norm(np.subtract(*np.median(discs, axis=1)))

    assert separation(0) == pytest.approx(4, abs=0.2)
    assert separation(-1) < 0.3


@pytest.mark.heavy
@pytest.mark.parametrize("name", ["plummer", "collapse"])
def test_the_other_ready_runs_keep_their_energy(run, name):
    assert run(ROOT / "inputs" / f"{name}.ini", n=1500).summary["max_energy_error"] < 5e-3


@pytest.mark.heavy
def test_the_softened_galaxy_has_its_known_potential_energy(run_on_device, real_files):
    options = {"softening": 0.4, "steps": 0, "snapshot_every": "never"}
    summary = run_on_device(
        input=real_files / "galaxy_littleendian.dat", ranks=8, **options
    ).summary
    assert summary["initial"]["potential"] / 43007.1 == pytest.approx(-17.139107724543496, rel=2e-7)


SPHERES = {  # the share of the mass within a radius, and the share that the model keeps
    "plummer": (lambda r: (r / np.hypot(r, 3 * np.pi / 16)) ** 3, 0.999),
    "hernquist": (lambda r: (r / (r + 1 / 3)) ** 2, 0.99),
}


@pytest.mark.heavy
@pytest.mark.parametrize("model", SPHERES)
def test_spheres_have_their_profile_and_are_in_equilibrium(run, model):
    within, kept = SPHERES[model]
    result = run(model=model, n=20000, softening=0, steps=0, ranks=2)
    bodies = result.snapshot(0)
    centred = bodies["Coordinates"] - np.median(bodies["Coordinates"], axis=0)
    radii = np.linalg.norm(centred, axis=1)
    assert stats.kstest(radii, lambda r: within(r) / kept).pvalue > 0.001
    assert result.summary["initial"]["kinetic"] == pytest.approx(0.25, rel=0.03)
    assert result.summary["initial"]["potential"] == pytest.approx(-0.5, rel=0.03)
    assert np.abs(bodies["Masses"] @ bodies["Velocities"]).max() < 1e-15


@pytest.mark.heavy
def test_hernquist_speeds_follow_the_jeans_equation(run):
    bodies = run(model="hernquist", n=30000, softening=0, steps=0).snapshot(0)
    s = 3 * np.linalg.norm(bodies["Coordinates"] - np.median(bodies["Coordinates"], axis=0), axis=1)
    # Hernquist (1990), equation 10
    series = s / (1 + s) * (25 + 52 * s + 42 * s**2 + 12 * s**3)
    variance = (12 * s * (1 + s) ** 3 * np.log1p(1 / s) - series) / 4
    ratio = (bodies["Velocities"] ** 2).sum(axis=1) / (3 * variance)
    for low, high in [(0.05, 0.3), (0.3, 1), (1, 5), (5, 50)]:
        assert ratio[(s > low) & (s < high)].mean() == pytest.approx(1, abs=0.06)


def test_the_cube_is_cold_and_uniform(run):
    initial = run(model="cube", n=8000, softening=0, steps=0).summary["initial"]
    assert initial["kinetic"] == 0
    assert initial["potential"] == pytest.approx(-0.941156, rel=0.01)


def test_a_model_stays_in_equilibrium_in_other_units(run):
    initial = run(model="plummer", n=5000, units="gadget", softening=0, steps=0).summary["initial"]
    assert 2 * initial["kinetic"] / initial["potential"] == pytest.approx(-1, abs=0.05)


@pytest.mark.parametrize("count", [1, 2, 3, 5])
def test_a_merger_of_very_few_bodies_has_unit_mass(run, count):
    assert run(model="merger", n=count, steps=1).summary["mass"] == pytest.approx(1, rel=1e-15)


@pytest.mark.parametrize(
    "problem",
    [
        {"input": ROOT / "inputs" / "figure-eight.txt", "t_end": 6},
        {"model": "cube", "n": 1500, "t_end": 1},
    ],
)
def test_the_default_step_is_printed_and_keeps_the_energy(run, problem):
    result = run(**problem)
    assert "Chose --dt" in result.stderr
    assert result.summary["max_energy_error"] < 3e-3
    assert result.summary["steps"] < 5000


def test_a_large_energy_error_gets_one_warning(run):
    result = run(model="cube", n=300, softening=0.001, dt=0.1, steps=40, ranks=2)
    assert result.stderr.count("try a smaller --dt than 0.1") == 1


@pytest.mark.parametrize(
    ("options", "times", "steps"),
    [
        ({"t_end": 0.3, "snapshot_every": 0.1}, [0, 0.1, 0.2, 0.3], 3),
        ({"t_end": 0.35, "snapshot_at": "0.31,0.02,0.03,0.35,0,9"}, [0, 0.02, 0.03, 0.31, 0.35], 4),
        ({"steps": 7, "snapshot_every": 0.3, "snapshot_at": "0.6"}, [0, 0.3, 0.6, 0.7], 7),
        ({"t_end": 0.04}, [0, 0.04], 1),
        ({"t_end": 0}, [0], 0),
    ],
)
def test_snapshots_fall_at_exactly_the_times_asked(run, tmp_path, options, times, steps):
    path = write_table(tmp_path / "free.txt", [1], np.zeros((1, 3)), [[2, 0, 0]])
    result = run(input=path, dt=0.1, **options)
    assert result.times() == times
    assert result.summary["steps"] == result.diagnostics()["step"][-1] == steps
    for index, time in enumerate(times):
        assert result.snapshot(index)["Coordinates"][0, 0] == pytest.approx(2 * time, abs=1e-15)
