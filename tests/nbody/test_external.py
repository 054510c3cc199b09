"""External fields, against galpy."""

import numpy as np
import pytest
from galpy import potential as galpy
from galpy.orbit import Orbit

from harness import Run, flags, refusal, succeed, write_table
from jobs import results
from reference import cluster, forces, relative_errors

pytestmark = pytest.mark.filterwarnings("ignore:Using C implementation")

G = 1.5
GADGET_G = 43007.1

# galpy's amplitudes include G.
TERMS = {
    "point(mass=2)": galpy.KeplerPotential(amp=2 * G),
    "plummer(mass=2,radius=0.3)": galpy.PlummerPotential(amp=2 * G, b=0.3),
    "hernquist(radius=0.3,mass=2)": galpy.HernquistPotential(amp=4 * G, a=0.3),
    "nfw(mass=40,radius=6)": galpy.NFWPotential(amp=40 * G, a=6),
    "miyamoto-nagai(mass=2,a=0.5,b=0.1)": galpy.MiyamotoNagaiPotential(amp=2 * G, a=0.5, b=0.1),
    "logarithmic(speed=1.2,radius=0.2,flattening=0.8)": galpy.LogarithmicHaloPotential(
        amp=1.44, core=0.2, q=0.8
    ),
}
MILKY_WAY = (
    galpy.MiyamotoNagaiPotential(amp=6.8 * GADGET_G, a=3, b=0.28)
    + galpy.HernquistPotential(amp=2 * 0.5 * GADGET_G, a=1)
    + galpy.HernquistPotential(amp=2 * 0.171 * GADGET_G, a=0.07)
    + galpy.NFWPotential(amp=54 * GADGET_G, a=15.62)
)
each_term = pytest.mark.parametrize("term", TERMS, ids=lambda term: term.partition("(")[0])


def field_of(potential, position):
    x, y, z = position.T
    radius = np.hypot(x, y)
    outward = galpy.evaluateRforces(potential, radius, z) / radius
    acceleration = np.c_[outward * x, outward * y, galpy.evaluatezforces(potential, radius, z)]
    return acceleration, galpy.evaluatePotentials(potential, radius, z)


def orbits_in(potential, position, velocity, end):
    (x, y, z), (vx, vy, vz) = position.T, velocity.T
    radius = np.hypot(x, y)
    along = (x * vx + y * vy) / radius, (x * vy - y * vx) / radius
    orbit = Orbit(np.column_stack([radius, *along, z, vz, np.arctan2(y, x)]))
    times = np.linspace(0, end, 200)
    orbit.integrate(times, potential, method="dop853_c", numcores=1, progressbar=False)
    return np.c_[orbit.x(end), orbit.y(end), orbit.z(end)]


def tracers(count, seed):
    """On orbits that keep clear of the centre."""
    _, position, other = cluster(count, seed)
    position *= 1 + 0.4 / np.linalg.norm(position, axis=1, keepdims=True)
    across = np.cross(position, other)
    return np.zeros(count), position, 1.1 * across / np.linalg.norm(across, axis=1, keepdims=True)


@each_term
def test_forces_and_energies_are_those_of_galpy(run_on_device, tmp_path, term):
    mass, position, velocity = cluster(200, seed=1)
    path = write_table(tmp_path / "in", mass, position, velocity)
    result = run_on_device(input=path, external=term, G=G, steps=0, save_forces=True)
    own, external = forces(mass, position, constant=G), field_of(TERMS[term], position)
    found = result.snapshot(0)
    assert relative_errors(found["Acceleration"], own[0] + external[0]).max() < 1e-11
    np.testing.assert_allclose(found["Potential"], own[1] + external[1], rtol=1e-11)
    row = result.diagnostics()[0]
    assert row.dtype.names[-1] == "external"
    assert row["external"] == pytest.approx(mass @ external[1], rel=1e-12)
    assert row["energy"] == pytest.approx(row["kinetic"] + row["potential"] + row["external"])


@each_term
@pytest.mark.parametrize(
    ("method", "mass", "error"),
    [
        ({}, 0, 1e-9),
        ({}, 1e-30, 1e-9),
        ({"integrator": "hermite", "eta": 1e-3}, 0, 2e-6),
    ],
    ids=["massless", "massive", "hermite"],
)
def test_orbits_are_those_of_galpy(run_on_device, tmp_path, term, method, mass, error):
    _, position, velocity = tracers(12, seed=2)
    path = write_table(tmp_path / "in", np.full(12, mass), position, velocity)
    found = run_on_device(input=path, external=term, G=G, t_end=2, **method).snapshot(-1)
    exact = orbits_in(TERMS[term], position, velocity, 2)
    np.testing.assert_allclose(found["Coordinates"], exact, rtol=0, atol=error)


@pytest.mark.parametrize("gravity", ["direct", "tree"])
def test_the_leapfrog_chooses_a_step_for_massless_bodies_alone(run_on_device, tmp_path, gravity):
    mass, position, velocity = tracers(100, seed=3)
    term = "nfw(mass=40,radius=6)"
    options = {"external": term, "G": G, "integrator": "leapfrog", "gravity": gravity}
    path = write_table(tmp_path / "in", mass, position, velocity)
    result = run_on_device(input=path, **options, t_end=0.5, ranks=2)
    exact = orbits_in(TERMS[term], position, velocity, 0.5)
    np.testing.assert_allclose(result.snapshot(-1)["Coordinates"], exact, rtol=0, atol=1e-4)
    assert not result.warnings()
    assert "energy error" not in result.stderr  # they have no energy


@pytest.mark.parametrize(
    ("units", "kiloparsec", "external"),
    [
        ("gadget", 1, "milky-way"),
        ("cluster", 1000, "Milky_Way"),
        (
            "gadget",
            1,
            " miyamoto-nagai( mass = 6.8, a=3kpc, b=280 pc )+hernquist(mass=5e-1,radius=1)"
            " + hernquist(mass=.171,radius=0.07) + nfw(mass=5.4e+1,radius=15.62)",
        ),
    ],
)
def test_the_milky_way_is_the_published_sum(run, tmp_path, units, kiloparsec, external):
    mass, position, _ = tracers(50, seed=4)
    position = np.vstack([[8.122, 0, 0], 10 * position[1:]])
    path = write_table(tmp_path / "in", mass, position * kiloparsec)
    result = run(input=path, units=units, external=external, steps=0, save_forces=True)
    found = result.snapshot(0)["Acceleration"] * kiloparsec
    error = 1e-12 if units == "gadget" else 1e-4  # the two have their own G
    assert relative_errors(found, field_of(MILKY_WAY, position)[0]).max() < error
    assert np.sqrt(-8.122 * found[0, 0]) == pytest.approx(231.5, abs=0.1)


@pytest.mark.parametrize("integrator", ["radau", "hermite"])
@pytest.mark.parametrize("mass", [0, 1])
def test_a_radial_orbit_passes_through_a_cusp(run, tmp_path, integrator, mass):
    path = write_table(tmp_path / "in", [mass], np.array([[1.0, 0, 0]]))
    options = {"external": "hernquist(mass=1,radius=1)", "integrator": integrator}
    last = run(input=path, **options, t_end=10).snapshot(-1)
    energy = last["Velocities"][0, 0] ** 2 / 2 - 1 / (1 + abs(last["Coordinates"][0, 0]))
    assert energy == pytest.approx(-0.5, rel=1e-11 if integrator == "radau" else 1e-5)


@pytest.mark.heavy
@pytest.mark.parametrize(("integrator", "error"), [("radau", 1e-11), ("hermite", 1e-5)])
@pytest.mark.parametrize("mass", [0, 1e-30])
def test_no_step_leaps_through_a_thin_disc(run_on_device, tmp_path, integrator, error, mass):
    _, position, velocity = tracers(30, seed=5)
    path = write_table(tmp_path / "in", np.full(30, mass), position, velocity / 2)
    options = {"external": "miyamoto-nagai(mass=1,a=0.5,b=1e-6)", "integrator": integrator}
    result = run_on_device(input=path, **options, t_end=8)
    disc = galpy.MiyamotoNagaiPotential(amp=1, a=0.5, b=1e-6)
    first, last = (
        (state["Velocities"] ** 2).sum(axis=1) / 2 + field_of(disc, state["Coordinates"])[1]
        for state in map(result.snapshot, (0, -1))
    )
    np.testing.assert_allclose(last, first, rtol=error)


@pytest.mark.parametrize("gravity", ["direct", "tree"])
@pytest.mark.heavy
def test_a_cluster_in_the_milky_way_has_the_same_bits_on_any_ranks_and_across_a_resume(
    tmp_path, device, gravity
):
    options = {"model": "stream", "n": 700, "external": "milky-way", "gravity": gravity}
    options |= {"device": device, "dt": 1e-4, "snapshot_every": 6e-4, "save_forces": True}
    unbroken = Run(tmp_path, **options, steps=12)
    assert 0 < unbroken.summary["energy_error"] < 1e-6
    for ranks in (2, 5, 8):
        assert results(Run(tmp_path, **options, steps=12, ranks=ranks).dir) == results(unbroken.dir)
    folder = Run(tmp_path, **options, steps=6).dir
    resume = ["nbody", "--resume", "--dir", folder, "--steps", 12, "--device", device]
    assert 'external is "none", but the run has' in refusal(*resume, "--external", "none")
    succeed(*resume, ranks=3)
    assert results(folder) == results(unbroken.dir)


@pytest.mark.parametrize("name", ["snapshot_0001.hdf5", "checkpoint.hdf5"])
def test_a_run_from_a_runs_output_does_not_lose_its_field(run, tmp_path, name):
    path = run(model="cube", n=9, external="plummer(mass=1,radius=1)", steps=1).dir / name
    error = refusal("nbody", "--input", path, "--steps", 1, "--dry-run")
    assert "give --external TERMS, or --external none" in error
    free = run(input=path, external="none", steps=1)
    assert run(input=free.paths[-1], steps=1).summary["final"]["external"] == 0


@pytest.mark.parametrize(
    ("external", "more", "message"),
    [
        ("nwf(mass=1,radius=1)", {}, "there is no term 'nwf'"),
        ("hernqist(mass=1,radius=1)", {}, "did you mean hernquist?"),
        ("kepler(mass=1)", {}, "the terms are point, "),
        ("point(mass=1) +", {}, "there is no term ''; the terms are point, "),
        ("nfw(mass=1)", {}, "nfw: radius is missing"),
        ("point", {}, "point: mass is missing"),
        ("point(mass=-1)", {}, "point: mass is -1, but must be above zero"),
        ("plummer(mass=1,radius=-2)", {}, "radius is -2, but must not be negative"),
        ("point(mass=nan)", {}, "mass is 'nan', but must be a number"),
        ("point(mass=1e10Msun)", {}, "must be a number in the run's units"),
        ("point(mass=1,mass=2)", {}, "mass is given twice"),
        ("nfw(54,15.6)", {}, "'54' is no parameter with a value; it takes mass, radius"),
        ("point(mass=1", {}, "bracket is never closed"),
        ("point(mass=1) point(mass=1)", {}, "expected + before 'point"),
        ("plummer(mass=1,radius=1kpc)", {}, "radius has a physical unit"),
        ("plummer(mass=1,radius=1ly)", {"units": "gadget"}, "'1ly' is not a length"),
        ("milky-way", {}, "milky-way has physical sizes"),
        ("milky-way(mass=2)", {"units": "gadget"}, "takes no parameters"),
        ("+".join(["point(mass=1)"] * 13), {}, "over 12 terms"),
        ("point(mass=1)", {"box": 5}, "needs open boundaries, but the run has a periodic box"),
    ],
)
def test_bad_fields_are_refused_by_name(external, more, message):
    options = {"model": "cube", "steps": 1, "dry_run": True, "device": "cpu", "external": external}
    error = refusal("nbody", *flags(options | more), ranks=2)
    assert "--external" in error
    assert message in error


def test_a_second_field_does_not_replace_the_first():
    twice = ["--external", "point(mass=1)"] * 2
    assert "give it once, with + between" in refusal(
        "nbody", "--model", "cube", "--steps", 1, *twice
    )


@pytest.mark.parametrize(
    ("x", "code", "message"), [(0, 2, "is at the origin"), (1, 1, "of the external field's centre")]
)
def test_a_body_on_a_point_field_or_falling_into_it_is_named(tmp_path, x, code, message):
    path = write_table(tmp_path / "in", [0, 0], np.array([[9.0, 0, 0], [x, 0, 0]]))
    options = {"input": path, "external": "point(mass=1)", "t_end": 2, "dir": tmp_path / "run"}
    error = refusal("nbody", *flags(options), "--device", "cpu", code=code, ranks=2)
    assert "body 2 (id 2)" in error
    assert message in error
