"""Hermite steps where Kepler's solution helps them: binaries, close encounters and planets."""

import shutil

import h5py
import numpy as np
import pytest

from harness import ROOT, Run, read_snapshot, succeed, write_table, write_typed_snapshot
from jobs import read_summary, results
from judges import (
    CASES,
    SOLAR_G,
    elements,
    ias15,
    jacobi_system,
    orbiting,
    pole,
    read_case,
    regularised,
    state_of,
)
from reference import cluster, forces

HERMITE = {"integrator": "hermite"}


def energy_of(snapshot):
    mass, position, velocity = state_of(snapshot)
    return mass @ ((velocity**2).sum(axis=1) + forces(mass, position)[1]) / 2


def test_binaries_neither_spoil_a_clusters_energy_nor_set_its_cost(run_on_device, tmp_path):
    result = run_on_device(input=CASES / "binaries.txt", t_end=1)
    assert result.summary["integrator"] == "hermite"
    assert energy_of(result.snapshot(-1)) == pytest.approx(energy_of(result.snapshot(0)), rel=1e-5)

    mass, *vectors = read_case("binaries.txt")
    body = np.r_[np.arange(50) // 2, np.arange(25, 256)]
    joined = np.bincount(body, mass)
    centres = [np.array([np.bincount(body, mass * x) / joined for x in v.T]).T for v in vectors]
    plain = run_on_device(input=write_table(tmp_path / "joined", joined, *centres), t_end=1)
    assert result.summary["body_steps"] < 2 * plain.summary["body_steps"]
    assert result.summary["block_steps"] < 5 * plain.summary["block_steps"]


@pytest.mark.parametrize("eccentricity", [0, 0.6, 0.9999, 1.0001, 2.5])
def test_a_lone_pair_follows_any_conic_in_few_steps(run_on_device, tmp_path, eccentricity):
    orbit = {"m": 0.3, "a": np.sign(1 - eccentricity), "e": eccentricity, "M": -2, "inc": 1}
    bodies = jacobi_system(1, orbit)
    result = run_on_device(input=write_table(tmp_path / "in", *bodies), **HERMITE, dt=25, steps=2)
    found = result.snapshot(-1)["Coordinates"]
    np.testing.assert_allclose(found, ias15(*bodies, 50)[1], rtol=0, atol=1e-6)
    assert result.summary["block_steps"] < 200


def test_stars_that_meet_head_on_rebound(run_on_device, tmp_path):
    """As on the limit of ever narrower ellipses. Their period is 2 pi / sqrt 2."""
    position = np.array([[0, 90, 0], [1, 0, 0], [0, -90, 0], [-1, 0, 0.0]])
    path = write_table(tmp_path / "fall.txt", [30, 1, 30, 1], position)
    result = run_on_device(input=path, **HERMITE, t_end=np.pi * np.sqrt(2))
    np.testing.assert_allclose(result.snapshot(-1)["Coordinates"][1::2], position[1::2], atol=1e-3)
    assert result.summary["energy_error"] < 1e-7


@pytest.mark.parametrize("others", [0, 40])
@pytest.mark.parametrize("sideways", [0, 1e-8, 1e-4])
def test_a_narrow_orbit_may_start_at_its_apocentre(run_on_device, tmp_path, sideways, others):
    """Half a period on in eccentric anomaly, its stars all but collide."""
    way, across = np.array([0.6, 0.48, 0.64]), np.array([0.48, -0.6, 0])
    pair = [0.01, 0.01], np.outer([1, -1], 5e-5 * way), np.outer([1, -1], 7 * sideways * across)
    stars = [values[:others] for values in cluster(40, seed=5)]
    bodies = [np.r_[own, theirs] for own, theirs in zip(pair, stars, strict=True)]
    result = run_on_device(input=write_table(tmp_path / "in", *bodies), **HERMITE, dt=5e-3, steps=2)
    found = elements(state_of(result.snapshot(-1)), 1)[0]
    assert found == pytest.approx(elements(bodies, 1)[0], rel=1e-8)


def test_a_distant_star_still_turns_a_regularised_binary(run_on_device, tmp_path):
    """The start of a Lidov-Kozai cycle, over 1,600 inner orbits."""
    inner = {"m": 0.5, "a": 1, "e": 0.3, "inc": 1.2, "omega": 0.7}
    bodies = jacobi_system(1, inner, {"m": 1, "a": 40})
    path = write_table(tmp_path / "in", *bodies)
    result = run_on_device(input=path, **HERMITE, dt=64, t_end=8192)
    first, exact, found = (
        elements(state, 1)[1]
        for state in (bodies, ias15(*bodies, 8192), state_of(result.snapshot(-1)))
    )
    assert np.linalg.norm(found - exact) < 0.03 * np.linalg.norm(exact - first)
    assert np.linalg.norm(exact - first) > 0.02
    assert result.summary["block_steps"] < 1600
    rows = result.diagnostics()
    momentum = np.column_stack([rows[f"angular_momentum_{axis}"] for axis in "xyz"])
    assert np.abs(momentum - momentum[0]).max() < 2e-4


@pytest.mark.heavy
def test_the_octupole_makes_a_round_binary_eccentric(run_on_device, tmp_path):
    """The orbits lie in one plane, so the quadrupole would leave it round."""
    bodies = jacobi_system(1, {"m": 0.1, "a": 1}, {"m": 2, "a": 80, "e": 0.6})
    result = run_on_device(input=write_table(tmp_path / "in", *bodies), **HERMITE, t_end=6e4)
    found, exact = (
        elements(state_of(result.snapshot(-1)), 1)[1],
        elements(ias15(*bodies, 6e4), 1)[1],
    )
    assert np.linalg.norm(found - exact) < 0.03 * np.linalg.norm(exact)
    assert np.linalg.norm(exact) > 0.003
    assert result.summary["block_steps"] < 30000


@pytest.mark.heavy
@pytest.mark.parametrize("mass", [0, 0.1], ids=["a massless planet", "a third star"])
def test_a_body_round_a_binary_precesses(run_on_device, tmp_path, mass):
    """The planet feels both members, and the star only their mean field."""
    bodies = jacobi_system(1, {"m": 0.6, "a": 1, "e": 0.2}, {"m": mass, "a": 30, "inc": 0.4})
    result = run_on_device(
        input=write_table(tmp_path / "in", *bodies), **HERMITE, dt=64, t_end=8192
    )
    first, exact, found = (
        np.cross(state[1][2], state[2][2])
        for state in (bodies, ias15(*bodies, 8192), state_of(result.snapshot(-1)))
    )
    assert np.linalg.norm(found - exact) < 0.02 * np.linalg.norm(exact - first)


@pytest.mark.heavy
def test_a_circumbinary_planet_with_a_moon_follows_ias15_among_many_bodies(run_on_device, tmp_path):
    """Neither has the binary for its neighbour."""
    others = [{"m": 1e-11, "a": 300 + k, "f": k} for k in range(32)]
    planet = {"m": 1e-3, "a": 30, "inc": 0.4}
    mass, position, velocity = jacobi_system(1, {"m": 0.6, "a": 1, "e": 0.2}, planet, *others)
    bodies = (
        np.r_[mass, 5e-4],
        np.vstack([position, position[2] + [0.3, 0, 0]]),
        np.vstack([velocity, velocity[2] + [0, np.sqrt(1.5e-3 / 0.3), 0]]),
    )
    result = run_on_device(input=write_table(tmp_path / "in", *bodies), t_end=1000)
    assert result.summary["integrator"] == "hermite"
    found, exact = result.snapshot(-1)["Coordinates"], ias15(*bodies, 1000)[1]
    np.testing.assert_allclose(found, exact, rtol=0, atol=1e-5)


def among_far_stars(bodies):
    """So many that the bodies' own stars are no hosts."""
    mass, position, velocity = cluster(100, seed=5)
    far = 100 * mass, 1e5 * position + 1e5, velocity * np.sqrt(100 / 1e5)
    return tuple(np.concatenate(both) for both in zip(bodies, far, strict=True))


@pytest.mark.parametrize("mass", [0, 4e-8], ids=["massless", "massive"])
def test_a_planet_and_its_moon_both_feel_a_regularised_binary(run_on_device, tmp_path, mass):
    """Each is the other's neighbour. The planet's orbit turns by 6 degrees."""
    moon = jacobi_system(3e-6, {"m": mass, "a": 0.012, "e": 0.05, "inc": 0.5})
    inner = orbiting(jacobi_system(1, {"m": 0.8, "a": 1, "e": 0.2}), moon, a=6, e=0.1, inc=0.5)
    bodies = orbiting(inner, jacobi_system(1), a=200, inc=0.2)
    result = run_on_device(input=write_table(tmp_path / "in", *among_far_stars(bodies)), t_end=500)
    assert regularised(result) == [0, 1]
    found, exact = state_of(result.snapshot(-1)), ias15(*bodies, 500)
    assert np.linalg.norm(pole(found, [0, 1], [2]) - pole(exact, [0, 1], [2])) < 1e-4
    assert elements(found, 3, about=2)[0] == pytest.approx(elements(exact, 3, about=2)[0], rel=1e-3)


def test_a_binary_and_a_softened_body_feel_each_other_softened(run_on_device, tmp_path):
    """Deep in that body's core, the binary's centre swings as in a harmonic well."""
    mass, position, velocity = jacobi_system(0.6, {"m": 0.4, "a": 1, "e": 0.1})
    heavy, radius, squared_length = 1e6, 1e3, 1e10 / 2
    rate = np.sqrt((heavy + 1) / (radius**2 + squared_length) ** 1.5)
    stars = among_far_stars(
        (mass, position + np.r_[radius, 0, 0], velocity + np.r_[0, radius * rate, 0])
    )
    stars[0][2:] *= 1e5  # so that the heavy body is no host
    stars[1][2:] *= 1e7
    core = [heavy], np.zeros((1, 3)), np.zeros((1, 3))
    bodies = [np.concatenate(both) for both in zip(stars, core, strict=True)]
    source = write_typed_snapshot(tmp_path / "in.hdf5", [0, 102, 1], *bodies)
    result = run_on_device(input=source, **HERMITE, softening="1:0,2:1e5", t_end=2e4)
    found = result.snapshot(-1)["Coordinates"]
    turned = radius * np.r_[np.cos(2e4 * rate), np.sin(2e4 * rate), 0]
    np.testing.assert_allclose(mass @ found[:2] - found[-1], turned, rtol=0, atol=1e-3)
    assert regularised(result) == [0, 1]


def test_a_round_orbit_just_clear_of_a_binary_takes_long_steps(run_on_device, tmp_path):
    """It would feel the members within 23.7. They go round 1,600 times."""
    bodies = jacobi_system(0.6, {"m": 0.4, "a": 1, "e": 0.1}, {"m": 0, "a": 23.9})
    result = run_on_device(input=write_table(tmp_path / "in", *among_far_stars(bodies)), t_end=1e4)
    assert regularised(result) == [0, 1]
    assert result.summary["block_steps"] < 4 * 1600


def test_a_moon_feels_two_regularised_pairs(run_on_device, tmp_path):
    """Its planet with an inner moon, and the binary that they orbit."""
    moons = jacobi_system(3e-6, {"m": 1e-8, "a": 0.001}, {"m": 0, "a": 0.012, "inc": 0.3})
    inner = orbiting(jacobi_system(1, {"m": 0.8, "a": 1, "e": 0.2}), moons, a=6, e=0.1, inc=0.5)
    bodies = orbiting(inner, jacobi_system(1), a=200, inc=0.2)
    result = run_on_device(input=write_table(tmp_path / "in", *among_far_stars(bodies)), t_end=200)
    assert regularised(result) == [0, 1, 2, 3]
    found, exact = result.snapshot(-1)["Coordinates"], ias15(*bodies, 200)[1]
    np.testing.assert_allclose(found[4] - found[2], exact[4] - exact[2], rtol=0, atol=1e-4)


@pytest.mark.heavy
def test_a_binary_feels_the_tide_of_all_bodies(run_on_device, tmp_path):
    """Eight on a ring round it, of which its neighbour would give an eighth."""
    pair = jacobi_system(1, {"m": 1, "a": 1, "e": 0.3, "inc": 0.8})
    angle = np.arange(8) * np.pi / 4
    ring = 40 * np.c_[np.cos(angle), np.sin(angle), 0 * angle]
    moving = np.sqrt(2.014 / 40) * np.c_[-np.sin(angle), np.cos(angle), 0 * angle]
    bodies = np.r_[pair[0], [0.005] * 8], np.r_[pair[1], ring], np.r_[pair[2], moving]
    result = run_on_device(input=write_table(tmp_path / "in", *among_far_stars(bodies)), t_end=8000)
    assert regularised(result) == [0, 1]
    first, exact, found = (
        pole(state, [0], [1])
        for state in (bodies, ias15(*bodies, 8000), state_of(result.snapshot(-1)))
    )
    assert np.linalg.norm(found - exact) < 0.02 * np.linalg.norm(exact - first)


@pytest.mark.heavy
def test_a_binary_feels_the_octupole_of_a_field(run, run_on_device, tmp_path):
    """Against Gauss-Radau steps. The quadrupole would leave it round."""
    mass, position, velocity = jacobi_system(1, {"m": 0.1, "a": 1})
    moved = mass, position + np.array([128, 0, 0]), velocity + np.array([0, np.sqrt(0.8 / 128), 0])
    options = {
        "input": write_table(tmp_path / "in", *moved),
        "external": "point(mass=2)",
        "t_end": 2e4,
    }
    result = run_on_device(**options, **HERMITE)
    exact = run(**options, integrator="radau")
    assert regularised(result) == [0, 1]
    found, exact = (elements(state_of(each.snapshot(-1)), 1)[1] for each in (result, exact))
    assert np.linalg.norm(found - exact) < 0.05 * np.linalg.norm(exact)


@pytest.mark.heavy
def test_a_regularised_binary_keeps_its_phase_in_a_weak_tide(run_on_device, tmp_path):
    """The tide shifts it by about 2e-3 over these 12,000 orbits."""
    inner = {"m": 0.5, "a": 1, "e": 0.05, "inc": 1, "omega": 0.7, "M": 1}
    bodies = jacobi_system(1, inner, {"m": 1, "a": 300, "e": 0.3})
    result = run_on_device(input=write_table(tmp_path / "in", *bodies), **HERMITE, t_end=6e4)
    found, exact = result.snapshot(-1)["Coordinates"], ias15(*bodies, 6e4)[1]
    assert np.linalg.norm(found[1] - found[0] - exact[1] + exact[0]) < 3e-5
    assert result.summary["block_steps"] < 1000


# REBOUND's iteration stalls at the rounding of so close a moon, far below what is asked here.
@pytest.mark.filterwarnings("ignore:At least 10 predictor corrector loops")
@pytest.mark.parametrize(
    ("host", "moon", "apart", "distance", "end"),
    [(3e-6, 3.7e-8, 2.57e-3, 1, 30), (1e-12, 1e-12, 3e-4, 44, 1000), (1e-13, 0, 1e-5, 2.5, 30)],
    ids=["the Moon", "a binary in the Kuiper belt", "an asteroid's massless moon"],
)
def test_the_sun_hides_no_moon_among_many_bodies(
    run_on_device, tmp_path, host, moon, apart, distance, end
):
    others = [{"m": 1e-11, "a": 100 + k, "f": k} for k in range(32)]
    mass, position, velocity = jacobi_system(1, {"m": host, "a": distance}, *others)
    speed = np.sqrt((host + moon) / apart)
    bodies = (
        np.r_[mass, moon],
        np.vstack([position, position[1] + [apart, 0, 0]]),
        np.vstack([velocity, velocity[1] + [0, 0.99 * speed, 0.1 * speed]]),
    )
    result = run_on_device(input=write_table(tmp_path / "in", *bodies), t_end=end)
    assert result.summary["integrator"] == "hermite"
    found, exact = result.snapshot(-1)["Coordinates"], ias15(*bodies, end)[1]
    assert np.linalg.norm(found[-1] - found[1] - exact[-1] + exact[1]) < 1e-4 * apart


def test_a_galaxy_hides_no_encounters_within_a_cluster(run_on_device, tmp_path):
    """Jacobi's integral, against the cluster's own energy, which is 10^-4 of its orbit's."""
    mass, position, velocity = cluster(60, seed=7)
    place, motion = np.array([1000, 0, 0]), np.array([0, 50, 0])
    path = write_table(tmp_path / "in", mass, position + place, velocity + motion)
    rows = run_on_device(input=path, external="point(mass=2.5e6)", t_end=5).diagnostics()
    assert np.ptp(rows["energy"] - 0.05 * rows["angular_momentum_z"]) < 1e-5 * -rows["potential"][0]


def test_auto_takes_hermite_for_a_hard_binary_among_few_stars(run, tmp_path):
    bodies = jacobi_system(1, {"m": 0.7, "a": 1e-5, "e": 0.5}, {"m": 1, "a": 1})
    result = run(input=write_table(tmp_path / "in", *bodies), t_end=10, ranks=2)
    assert result.summary["integrator"] == "hermite"
    assert "integrator = hermite" in (result.dir / "run.ini").read_text()
    assert result.summary["block_steps"] < 1e4
    outer = ias15(*jacobi_system(1.7, {"m": 1, "a": 1}), 10)[1][1]
    np.testing.assert_allclose(result.snapshot(-1)["Coordinates"][2], outer, atol=1e-7)


def test_a_binary_comes_through_a_close_flyby(run_on_device, tmp_path):
    """It is regularised, dissolved as the third star nears, and regularised again."""
    bodies = jacobi_system(1, {"m": 1, "a": 1, "e": 0.4}, {"m": 1, "a": -3, "e": 2.3, "M": -40})
    result = run_on_device(input=write_table(tmp_path / "in", *bodies), **HERMITE, dt=8, t_end=400)
    found, exact = state_of(result.snapshot(-1)), ias15(*bodies, 400)
    change = elements(exact, 1)[1] - elements(bodies, 1)[1]
    assert np.linalg.norm(elements(found, 1)[1] - elements(exact, 1)[1]) < 0.02 * np.linalg.norm(
        change
    )
    assert elements(found, 1)[0] == pytest.approx(elements(exact, 1)[0], rel=1e-3)
    assert result.summary["energy_error"] < 2e-6


def test_massless_bodies_feel_both_stars_of_a_regularised_binary(run_on_device):
    result = run_on_device(input=CASES / "comet.txt", **HERMITE, units="solar", t_end=50)
    exact = ias15(*read_case("comet.txt"), 50, SOLAR_G)
    np.testing.assert_allclose(result.snapshot(-1)["Coordinates"], exact[1], rtol=0, atol=1e-4)
    assert not result.warnings()


def test_long_steps_fail_the_checks_of_the_energy_and_of_massless_bodies(run, tmp_path):
    """Well before the leapfrog's bound of 1%."""
    position, velocity = [[1, 0, 0], [0, 0, 2]], [[0, 0.3, 0], [0.1, 0, 0]]
    options = HERMITE | {"external": "plummer(mass=1,radius=0.2)", "dt": 1, "t_end": 200}
    path = write_table(tmp_path / "in", [1e-9, 0], position, velocity)
    assert not run(input=path, **options).warnings()
    result = run(input=path, **options, eta=3)
    assert 1e-4 < result.summary["max_energy_error"] < 1e-2
    said = "\n".join(result.warnings())
    assert "the energy error is" in said
    assert "a massless body's error" in said
    assert said.count("try a smaller --eta than 3") == 2
    assert "soften" not in said


@pytest.mark.heavy
def test_mercury_keeps_its_axis_and_its_perihelion_advances(run):
    result = run(input=CASES / "planets.txt", **HERMITE, units="solar", t_end=100)
    states = state_of(result.snapshot(-1)), ias15(*read_case("planets.txt"), 100, SOLAR_G)
    found, exact = (elements(state, 1, constant=SOLAR_G) for state in states)
    assert found[0] == pytest.approx(exact[0], abs=1e-8)
    np.testing.assert_allclose(found[1], exact[1], rtol=0, atol=1e-7)


@pytest.mark.heavy
def test_mercury_does_not_drift_in_1000_years(run):
    options = {"units": "solar", "t_end": 1000, "diagnostics_every": "never"}
    last = run(input=CASES / "planets.txt", **HERMITE, **options, threads=1).snapshot(-1)
    exact = elements(ias15(*read_case("planets.txt"), 1000, SOLAR_G), 1, constant=SOLAR_G)[0]
    assert elements(state_of(last), 1, constant=SOLAR_G)[0] == pytest.approx(exact, abs=1e-9)


@pytest.mark.parametrize("dt", [0.02, 0.3, 1])
@pytest.mark.heavy
def test_the_figure_eight_keeps_its_energy_for_a_hundred_periods(run, dt):
    options = {"dt": dt, "t_end": 632.6, "diagnostics_every": "100steps"}
    result = run(input=ROOT / "inputs" / "figure-eight.txt", **HERMITE, **options)
    assert result.summary["max_energy_error"] < 1e-10


@pytest.fixture(scope="module")
def problem(tmp_path_factory, device):
    """Binaries form and dissolve, beside massless bodies and in a field."""
    folder = tmp_path_factory.mktemp("binaries")
    mass, position, velocity = read_case("binaries.txt")
    mass[50::7] = 0
    order = np.random.default_rng(1).permutation(len(mass))
    path = write_table(folder / "in", mass[order], position[order], velocity[order])
    options = {"input": path, "external": "nfw(mass=3,radius=2)", "eta": 0.05, "t_end": 0.07}
    options |= {"snapshot_every": 0.03, "diagnostics_every": "1step"}
    return options, Run(folder, **options, device=device, threads=1)


@pytest.mark.parametrize("ranks", [2, 3, 5, 8])
def test_ranks_change_no_bit(run_on_device, problem, ranks):
    options, on_one_rank = problem
    assert results(run_on_device(**options, ranks=ranks).dir) == results(on_one_rank.dir)


def test_a_resume_on_other_ranks_changes_no_bit(run_on_device, device, problem):
    options, unbroken = problem
    device = "check" if device == "cpu" else device
    folder = run_on_device(**options | {"t_end": 0.06}, ranks=2, device=device).dir
    with h5py.File(folder / "checkpoint.hdf5") as file:
        assert 20 < np.count_nonzero(file["Partners"]) <= 50
    succeed("nbody", "--resume", "--dir", folder, "--t-end", 0.07, "--device", device)
    assert results(folder) == results(unbroken.dir)
    assert read_summary(folder)["body_steps"] == unbroken.summary["body_steps"]


def test_the_first_format_with_binaries_still_resumes(tmp_path):
    """It is t = 1 of a circular orbit of two masses of 1/2, 1 apart, whose period is 2 pi."""
    shutil.copy(
        ROOT / "tests" / "data" / "checkpoint-v7-hermite.hdf5", tmp_path / "checkpoint.hdf5"
    )
    with h5py.File(tmp_path / "checkpoint.hdf5") as file:
        assert (file["Slabwise"].attrs["FormatVersion"], *np.ravel(file["Partners"])) == (7, 2, 1)
    succeed("nbody", "--resume", "--dir", tmp_path, "--t-end", np.pi / 2, "--device", "cpu")
    found = read_snapshot(tmp_path / "snapshot_0002.hdf5")["Coordinates"]
    np.testing.assert_allclose(found, [[0, 0.5, 0], [0, -0.5, 0]], atol=1e-13)
