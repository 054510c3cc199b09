"""The leapfrog's individual steps, with open boundaries."""

import json
import re
import shutil
import signal
import time

import numpy as np
import pytest

from harness import (
    ROOT,
    Run,
    flags,
    need_transport,
    read_snapshot,
    refusal,
    succeed,
    write_table,
    write_typed_snapshot,
)
from jobs import Job, read_summary, results
from judges import ias15, state_of
from reference import cluster

CASES = ROOT / "tests" / "data" / "cases" / "orbits"


def core_and_halo(count, seed, core_share=0.1):
    """A tenth of the bodies are in a core that is 30 times as small, so they step far oftener."""
    mass, position, velocity = cluster(count, seed)
    core = np.random.default_rng(seed).random(count) < core_share
    position[core] /= 30
    velocity[core] *= np.sqrt(30 * core_share)
    return mass, position, velocity


def has_levels(summary):
    return summary["force_evaluations"] > summary["body_steps"]


@pytest.fixture(scope="module", params=["direct", "tree"])
def problem(request, tmp_path_factory, device):
    """Three types, of which one is massless, and one heavy body. A GPU needs more bodies before a
    second level pays."""
    folder = tmp_path_factory.mktemp("problem")
    count = 1500 if device == "cpu" else {"direct": 40000, "tree": 1500000}[request.param]
    mass, position, velocity = core_and_halo(count, seed=3)
    mass[-count // 5 :] = 0
    mass[7] = 0.3
    counts = [0, count // 2, count // 2 - count // 5, count // 5]
    path = write_typed_snapshot(folder / "in.hdf5", counts, mass, position, velocity)
    options = {"input": path, "gravity": request.param, "softening": "1:0.02,2:0.01,3:0.03"}
    dt = 2**-6 if device == "cpu" else 2**-9
    options |= {"time_steps": "individual", "dt": dt, "t_end": 2.5 * dt, "snapshot_at": 1.5 * dt}
    options |= {"external": "plummer(mass=1,radius=2)"}
    run = Run(folder, **options, device=device)
    assert has_levels(run.summary)
    return options, run


@pytest.mark.heavy
@pytest.mark.parametrize(
    ("ranks", "transport"), [(2, "mpi"), (3, "staged"), (3, "nccl"), (5, "peer"), (8, "auto")]
)
def test_ranks_change_no_bit(run_on_device, device, problem, ranks, transport):
    need_transport(device, transport)
    options, alone = problem
    found = run_on_device(**options, ranks=ranks, transport=transport)
    assert results(found.dir) == results(alone.dir)
    assert found.summary["force_evaluations"] == alone.summary["force_evaluations"]


@pytest.mark.heavy
def test_a_resume_on_other_ranks_changes_no_bit(run_on_device, device, problem):
    options, unbroken = problem
    first = run_on_device(**options | {"t_end": options["snapshot_at"]}, ranks=2)
    succeed(
        "nbody",
        "--resume",
        "--dir",
        first.dir,
        "--t-end",
        options["t_end"],
        "--device",
        device,
        ranks=3,
    )
    assert results(first.dir) == results(unbroken.dir)
    assert read_summary(first.dir)["body_steps"] == unbroken.summary["body_steps"]


@pytest.mark.heavy
def test_snapshots_fall_when_asked_and_change_no_bit(run_on_device, problem):
    options, plain = problem
    times = [0.0001, options["dt"], 1.75 * options["dt"]]
    more = {"snapshot_at": ",".join(map(str, times)), "diagnostics_every": "1step"}
    crowded = run_on_device(**options | more, save_forces=True)
    assert crowded.times() == [0, *times, options["t_end"]]
    assert crowded.summary["checksum"] == plain.summary["checksum"]


@pytest.mark.parametrize("gravity", ["direct", "tree"])
def test_the_streams_of_all_levels_are_in_order(run, tmp_path, gravity):
    path = write_table(tmp_path / "in", *core_and_halo(1200, seed=1))
    options = {"input": path, "gravity": gravity, "softening": 0.02, "t_end": 0.04}
    checked = run(**options, device="check", ranks=3)
    assert has_levels(checked.summary)
    assert checked.summary["checksum"] == run(**options).summary["checksum"]


@pytest.mark.parametrize("seed", range(3))
def test_kicks_are_mutual(run, tmp_path, seed):
    path = write_table(tmp_path / "in", *core_and_halo(1100, seed))
    result = run(input=path, softening=0.01, precision="double", t_end=0.05, ranks=seed + 1)
    assert has_levels(result.summary)
    rows = result.diagnostics()
    for name in rows.dtype.names:
        assert "momentum" not in name or np.ptp(rows[name]) < 1e-14


@pytest.mark.heavy
@pytest.mark.parametrize("gravity", ["direct", "tree"])
def test_they_converge_on_the_true_paths_at_second_order(run, tmp_path, gravity):
    bodies = core_and_halo(1100, seed=2)
    exact = ias15(*bodies, 0.04, softening=0.02)[1]
    options = {"input": write_table(tmp_path / "in", *bodies), "softening": 0.02, "t_end": 0.04}
    options |= {"gravity": gravity, "time_steps": "individual"}
    errors = []
    for eta, dt in [(0.025, 0.04), (0.025 / 16, 0.01)]:
        result = run(**options, eta=eta, dt=dt)
        assert has_levels(result.summary)
        errors.append(np.linalg.norm(state_of(result.snapshot(-1))[1] - exact, axis=1))
    assert errors[0].max() < 2e-3
    assert 8 < errors[0].mean() / errors[1].mean() < 32


@pytest.mark.parametrize("gravity", ["direct", "tree"])
def test_a_heavy_body_steps_with_those_that_it_holds(run_on_device, tmp_path, gravity):
    """It has no acceleration. Left on the longest step, it would pull only that often."""
    radius = np.r_[0.05, np.linspace(5, 10, 1200)]
    angle = np.arange(len(radius))
    out = np.column_stack([np.cos(angle), np.sin(angle), 0 * angle])
    along = np.cross([0, 0, 1], out)
    rate = (radius**2 + 0.01**2) ** -0.75
    position = np.vstack([[0, 0, 0], radius[:, None] * out])
    velocity = np.vstack([[0, 0, 0], (rate * radius)[:, None] * along])
    path = write_table(tmp_path / "in", np.r_[1, 0 * radius], position, velocity)
    result = run_on_device(input=path, softening=0.01, gravity=gravity, t_end=0.2)
    found = result.snapshot(-1)["Coordinates"][1:]
    turn = (0.2 * rate)[:, None]
    exact = radius[:, None] * (np.cos(turn) * out + np.sin(turn) * along)
    assert (np.linalg.norm(found - exact, axis=1) / radius).max() < 0.03


def test_an_external_field_gives_each_orbit_its_own_steps(run, tmp_path):
    radius = np.r_[0.01, np.linspace(1, 2, 3000)]
    zero = 0 * radius
    position = np.column_stack([radius, zero, zero])
    velocity = np.column_stack([zero, radius**-0.5, zero])
    path = write_table(tmp_path / "in", zero, position, velocity)
    result = run(input=path, softening=0.01, gravity="tree", external="point(mass=1)", t_end=0.02)
    turn = 0.02 * radius**-1.5
    exact = radius[:, None] * np.column_stack([np.cos(turn), np.sin(turn), zero])
    errors = np.linalg.norm(result.snapshot(-1)["Coordinates"] - exact, axis=1) / radius
    assert errors.max() < 0.02
    assert result.summary["body_steps"] < 3 * len(radius)


@pytest.mark.heavy
@pytest.mark.parametrize("centre", ["body", "field"])
def test_eccentric_orbits_keep_their_energy(run_on_device, tmp_path, centre):
    """With steps that followed each orbit, some would lose a percent in these ten periods."""
    random = np.random.default_rng(5)
    count = 1100
    axis, e = random.uniform(1, 3, count), np.r_[[0.93] * 10, random.uniform(0, 0.8, count - 10)]
    axis[:10] = np.linspace(1, 1.1, 10)
    position = np.outer(axis * (1 + e), [1, 0, 0])
    velocity = np.outer(np.sqrt((1 - e) / (1 + e) / axis), [0, 1, 0])
    bodies, options = (0 * e, position, velocity), {"external": "plummer(mass=1,radius=0.01)"}
    if centre == "body":
        options = {}
        bodies = [
            np.concatenate([[a], b]) for a, b in zip((1, [0] * 3, [0] * 3), bodies, strict=True)
        ]
    result = run_on_device(
        input=write_table(tmp_path / "in", *bodies), softening=0.01, t_end=20, **options
    )
    energies = []
    for _, x, v in (state_of(result.snapshot(k)) for k in (0, -1)):
        energies.append(((v**2).sum(1) / 2 - ((x**2).sum(1) + 1e-4) ** -0.5)[-count:])
    np.testing.assert_allclose(energies[1][:10], energies[0][:10], rtol=1e-5)
    np.testing.assert_allclose(*energies, rtol=3e-3)


def comets_of_the_last_star(stars, count, most_e, mass=0):
    """Their period is 2 pi. The other stars are far away, and the first ten are heavier."""
    e = np.linspace(0.8, most_e, count)
    masses = np.r_[np.where(np.arange(stars) < min(10, stars - 1), 1.5, 1), mass + 0 * e]
    position = np.r_[np.outer(1e5 * np.arange(stars)[::-1], [0, 0, 1]), np.outer(1 + e, [1, 0, 0])]
    velocity = np.r_[np.zeros((stars, 3)), np.outer(np.sqrt((1 - e) / (1 + e)), [0, 1, 0])]
    return masses, position, velocity


@pytest.mark.heavy
@pytest.mark.parametrize(
    ("stars", "count", "most_e", "mass", "softening"),
    [(12, 1100, 0.93, 0, 0.01), (70, 1000, 0.9, 1e-12, 0.02), (1100, 50, 0.999, 0, 0.1)],
    ids=["massless", "light", "more stars than centres"],
)
def test_they_do_so_about_any_of_many_stars(
    run_on_device, tmp_path, stars, count, most_e, mass, softening
):
    bodies = comets_of_the_last_star(stars, count, most_e, mass)
    path = write_table(tmp_path / "in", *bodies)
    result = run_on_device(input=path, softening=softening, t_end=6)
    energies = []
    for _, x, v in (state_of(result.snapshot(k)) for k in (0, -1)):
        energies.append(((v**2).sum(1) / 2 - ((x**2).sum(1) + softening**2) ** -0.5)[-count:])
    np.testing.assert_allclose(*energies, rtol=1e-5)


@pytest.mark.heavy
def test_a_heavy_moon_keeps_its_orbit_among_many_planets(run_on_device, tmp_path):
    """A tenth of its planet's mass, for five periods. The other planets are far away, and so is
    the middle, from which single precision would count."""
    mass, position, velocity = comets_of_the_last_star(10, 1, 0.9, mass=0.1)
    position[:9] = np.outer(np.arange(500, 5000, 500), [1, 1, 1])
    velocity[-1] = [0, np.sqrt(1.1 * 0.1 / 1.9), 0]
    position[-1] = [1.9, 0, 0]
    path = write_table(tmp_path / "in", mass, position, velocity)
    result = run_on_device(input=path, softening=0.02, t_end=10 * np.pi / np.sqrt(1.1))
    _, x, v = state_of(result.snapshot(-1))
    energy = np.sum((v[-1] - v[-2]) ** 2) / 2 - 1.1 / np.hypot(np.linalg.norm(x[-1] - x[-2]), 0.02)
    assert energy == pytest.approx(1.1 * 0.05 / 1.9 - 1.1 / np.hypot(1.9, 0.02), rel=1e-6)


@pytest.mark.heavy
@pytest.mark.parametrize("weight", [60, 1], ids=["a lone centre", "no centre"])
def test_a_close_orbit_far_from_the_middle_keeps_its_energy(run, tmp_path, weight):
    """From apocentre, with an eccentricity of 0.9, for one period."""
    _, position, velocity = cluster(1030, seed=9)
    mass, position[0] = np.r_[weight, 0, np.ones(1028)] / 1030, [1, 0.5, 0.3]
    axis, softening = 2e-5, 2e-6
    position[1] = position[0] + 1.9 * axis * np.array([0.8, 0.6, 0])
    velocity[1] = velocity[0] + [0, 0, np.sqrt(mass[0] / (19 * axis))]
    path = write_table(tmp_path / "in", mass, position, velocity)
    result = run(input=path, softening=softening, t_end=2 * np.pi * np.sqrt(axis**3 / mass[0]))
    energies = []
    for _, x, v in (state_of(result.snapshot(k)) for k in (0, -1)):
        distance = np.hypot(np.linalg.norm(x[1] - x[0]), softening)
        energies.append(np.sum((v[1] - v[0]) ** 2) / 2 - mass[0] / distance)
    assert energies[1] == pytest.approx(energies[0], rel=1e-4)


@pytest.mark.heavy
@pytest.mark.parametrize(("ranks", "hosts"), [(1, 1), (3, 1), (2, 1 / 400)])
def test_the_whole_step_resolves_holders_only_if_they_hold(run, tmp_path, ranks, hosts):
    mass, position, velocity = cluster(1400, seed=9)
    mass[::12] = 0
    mass[1::12] *= hosts
    options = {"softening": 1e-4, "t_end": 1e-5, "ranks": ranks}

    def whole_step():
        result = run(input=write_table(tmp_path / "in", mass, position, velocity), **options)
        return float(re.search(r"^dt = (.*)", (result.dir / "run.ini").read_text(), re.M)[1])

    closest = np.sqrt(2 * 0.025 * 1e-4**3 / (0.385 * mass.max()))
    assert whole_step() > 3 * closest
    position[::12] = position[1::12] + np.array([1e-3, 0, 0])
    velocity[::12] = velocity[1::12]
    assert whole_step() < closest


@pytest.mark.parametrize("gravity", ["direct", "tree"])
def test_many_centres_change_no_bit_on_any_ranks(run_on_device, device, tmp_path, gravity):
    mass, position, velocity = core_and_halo(1200, seed=8)
    mass[::30] *= np.random.default_rng(8).choice([40, 80], 40)
    options = {"input": write_table(tmp_path / "in", mass, position, velocity), "gravity": gravity}
    options |= {"softening": 0.02, "t_end": 0.01}
    alone = run_on_device(**options)
    shared = run_on_device(**options, ranks=3, device="check" if device == "cpu" else device)
    assert shared.summary["checksum"] == alone.summary["checksum"]


@pytest.mark.heavy
@pytest.mark.parametrize("parts", [1, 1000], ids=["a point", "a cluster"])
def test_a_fast_fly_by_gives_the_right_heat(run, tmp_path, parts):
    mass, position, velocity = cluster(1100, seed=6)
    other = [values[:parts] for values in cluster(1000, seed=7)]
    bodies = (
        np.r_[mass, np.full(parts, 1 / parts)],
        np.r_[position, 0.3 * other[1] + [-6, 0.3, 0]],
        np.r_[velocity, other[2] + [30, 0, 0]],
    )
    options = {"input": write_table(tmp_path / "in", *bodies), "softening": 0.05, "t_end": 0.4}
    found, exact = (run(**options, **more).snapshot(-1) for more in ({}, {"dt": 0.001}))
    unperturbed = run(
        input=write_table(tmp_path / "alone", mass, position, velocity),
        softening=0.05,
        t_end=0.4,
        dt=0.01,
    )
    before = unperturbed.snapshot(-1)["Velocities"]
    heat = [np.mean((state["Velocities"][:1100] - before) ** 2) for state in (found, exact)]
    assert heat[0] == pytest.approx(heat[1], rel=0.02)


@pytest.mark.parametrize("count", [50, 2000])
def test_a_quarter_of_eta_halves_every_step(run, count):
    usual, fine = (
        run(model="plummer", n=count, t_end=0.1, eta=eta).summary for eta in (0.025, 0.00625)
    )
    assert fine["body_steps"] >= 1.7 * usual["body_steps"]


@pytest.mark.heavy
def test_a_cluster_round_a_host_takes_few_steps(run_on_device):
    """A step of 2e-6 would take 10,000."""
    options = {"input": CASES / "cluster-round-host.txt", "units": "gadget", "softening": "1pc"}
    result = run_on_device(**options, t_end=0.02)
    assert result.summary["force_evaluations"] < 500 * result.summary["bodies"]
    assert result.summary["max_energy_error"] < 1e-6


def test_steps_follow_a_collapse(run):
    early = run(model="cube", n=1500, t_end=0.2).summary
    whole = run(model="cube", n=1500, t_end=0.8).summary
    assert whole["body_steps"] > 1.5 * 4 * early["body_steps"]
    assert whole["max_energy_error"] < 2e-3


@pytest.mark.heavy
def test_encounters_of_few_bodies_are_not_skipped(run):
    """With the acceleration's criterion alone, each step would cross seven softening lengths."""
    summary = run(model="plummer", n=1100, softening=0.001, t_end=1).summary
    assert summary["max_energy_error"] < 5e-5


@pytest.mark.parametrize(
    ("options", "chosen"),
    [
        ({"t_end": 0.1}, "individual"),
        ({"t_end": 0.1, "dt": 0.05}, "fixed"),
        ({"steps": 2}, "fixed"),
        ({"t_end": 0.1, "time_steps": "fixed"}, "fixed"),
        ({"steps": 2, "time_steps": "individual"}, "individual"),
        ({"t_end": 0.001, "softening": 0, "integrator": "leapfrog"}, "fixed"),
    ],
)
def test_the_run_file_records_what_auto_chose(run, options, chosen):
    result = run(model="plummer", n=50, **options)
    assert f"time-steps = {chosen}\n" in (result.dir / "run.ini").read_text()
    assert ("force_evaluations" in result.summary) == (chosen == "individual")
    assert result.summary["integrator"] == "leapfrog"


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"time_steps": "individual", "softening": 0, "dt": 0.1}, "needs a softening length"),
        ({"time_steps": "fixed", "integrator": "hermite"}, "is for the leapfrog"),
        ({"eta": 1e-9}, "rounding would set the steps"),
    ],
)
def test_what_does_not_fit_is_refused(tmp_path, options, message):
    words = flags({"model": "plummer", "n": 50, "t_end": 1, "dir": tmp_path} | options)
    assert message in refusal("nbody", *words, ranks=2)


def test_a_resume_keeps_the_kind_of_steps(run):
    folder = run(model="plummer", n=50, t_end=0.01).dir
    words = ["--resume", "--dir", folder, "--t-end", 1, "--time-steps", "fixed"]
    assert "time-steps is fixed, but the run has individual" in refusal("nbody", *words)


def test_the_first_format_with_individual_steps_still_resumes(tmp_path):
    """It is t = 1 of a massless body's circular orbit in a point field, whose period is 2 pi."""
    shutil.copy(ROOT / "tests" / "data" / "checkpoint-v8.hdf5", tmp_path / "checkpoint.hdf5")
    succeed("nbody", "--resume", "--dir", tmp_path, "--t-end", np.pi / 2, "--device", "cpu")
    found = read_snapshot(tmp_path / "snapshot_0002.hdf5")["Coordinates"]
    np.testing.assert_allclose(found, [[0, 1, 0]], atol=2e-3)
    assert read_summary(tmp_path)["body_steps"] > 30


@pytest.mark.heavy
@pytest.mark.parametrize("gravity", ["direct", "tree"])
@pytest.mark.parametrize("end", [0.3, 0.6], ids=["within a shorter last step", "within a step"])
def test_a_stop_gives_up_a_long_step_and_changes_no_bit(
    run_on_device, device, tmp_path, gravity, end
):
    path = write_table(tmp_path / "in", *core_and_halo(1100, seed=4))
    options = {"input": path, "gravity": gravity, "softening": 0.02, "t_end": end}
    options |= {"time_steps": "individual", "dt": 0.5}
    with Job(tmp_path / "run", 2, **options, device=device, link_latency="20ms") as job:
        time.sleep(1.5)
        job.signal(1, signal.SIGUSR1)
        assert job.expect_stop("SIGUSR1") == 0
    assert len(job.lines("Giving up the step")) == 1
    succeed("nbody", "--resume", "--dir", job.dir, "--device", device)
    assert results(job.dir) == results(run_on_device(**options).dir)


@pytest.mark.heavy
def test_progress_shows_the_levels(tmp_path):
    path = write_table(tmp_path / "in", *core_and_halo(1100, seed=4))
    with Job(tmp_path / "run", input=path, softening=0.02, t_end=1e4, device="cpu") as job:
        job.wait_for(lambda: " left, " in job.said(), "a line of progress")
        assert re.search(r"bodies x steps: 1100 x \d+, \d+ x \d+", job.said())


@pytest.mark.parametrize(
    "problem",
    [
        {"model": "hernquist", "n": 3000, "t_end": 0.5},
        {"model": "plummer", "n": 300, "softening": 0, "t_end": 0.5},
        {"model": "plummer", "n": 300, "t_end": 0.05},
        {"input": CASES / "planets.txt", "units": "solar", "t_end": 5},
        {"model": "lcdm", "n": "8^3", "box": "32Mpc", "z_end": 0},
    ],
)
def test_a_dry_run_estimates_the_steps(run, problem):
    planned = succeed("nbody", *flags(problem), "--dry-run", "--json", ranks=2)
    plan, result = json.loads(planned.stdout), run(**problem)
    assert 0.5 < plan["body_steps"] / result.summary["body_steps"] < 2
    assert plan["steps"] in (None, result.summary["steps"])
    assert f"G = {plan['G']:g}" in planned.stderr
    assert plan["options"].keys() >= {"units", "gravity", "integrator", "softening"}


def test_a_dry_run_does_not_miss_the_star_in_a_ring(run, tmp_path):
    angle = np.arange(7000)
    out = np.column_stack([np.cos(angle), np.sin(angle), 0 * angle])
    mass, velocity = 0.0 * angle, np.cross([0, 0, 1], out)
    mass[4001], out[4001], velocity[4001] = 1, 0, 0
    problem = {
        "input": write_table(tmp_path / "in", mass, out, velocity),
        "softening": 0.01,
        "t_end": 1,
    }
    plan = json.loads(succeed("nbody", *flags(problem), "--dry-run", "--json").stdout)
    assert 0.5 < plan["body_steps"] / run(**problem).summary["body_steps"] < 2
