"""Hermite steps against known orbits, SciPy and themselves."""

import json
import shutil

import h5py
import numpy as np
import pytest
from scipy.integrate import solve_ivp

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
from jobs import read_summary, results
from reference import cluster, forces

HERMITE = {"integrator": "hermite"}
PROBLEM = HERMITE | {
    "model": "merger",
    "n": 411,
    "softening": "1:0.02,2:0",
    "eta": 0.2,
    "dt": 0.04,
    "t_end": 0.15,
    "snapshot_every": 0.07,
    "diagnostics_every": "2steps",
    "save_forces": True,
}


def energy_of(state, softening=0.0):
    mass = state["Masses"]
    potential = forces(mass, state["Coordinates"], softening)[1]
    return mass @ ((state["Velocities"] ** 2).sum(axis=1) + potential) / 2


def orbits(mass, position, velocity, end, softening=0.0, constant=1.0):
    def motion(_, state):
        x, v = state.reshape(2, -1, 3)
        return np.ravel([v, forces(mass, x, softening, constant)[0]])

    start = np.ravel([position, velocity])
    found = solve_ivp(motion, [0, end], start, method="DOP853", rtol=1e-12, atol=1e-13)
    return found.y[:, -1].reshape(2, -1, 3)[0]


@pytest.mark.heavy
def test_an_unsoftened_cluster_keeps_its_energy(run_on_device, real_files):
    result = run_on_device(input=real_files / "nbabel_input2k", **HERMITE, t_end=1)
    first, last = (energy_of(result.snapshot(index)) for index in (0, -1))
    assert abs(last / first - 1) < 1e-6
    assert result.summary["energy_error"] == pytest.approx(abs(last / first - 1), abs=1e-12)
    assert result.summary["body_steps"] < 2048 * result.summary["block_steps"] / 10


def test_the_figure_eight_closes(run_on_device):
    eight = ROOT / "inputs" / "figure-eight.txt"
    result = run_on_device(input=eight, **HERMITE, eta=1e-3, t_end=6.32591398)
    assert result.summary["final"]["energy"] == pytest.approx(-1.28714199, abs=1e-7)
    first, last = (result.snapshot(index)["Coordinates"] for index in (0, -1))
    np.testing.assert_allclose(last, first, atol=1e-6)


@pytest.mark.heavy
def test_the_pythagorean_problem_passes_its_close_encounters(run_on_device, tmp_path):
    position = np.array([[1, 3, 0], [-2, -1, 0], [1, -1, 0.0]])
    path = write_table(tmp_path / "three.txt", [3, 4, 5], position)
    result = run_on_device(input=path, **HERMITE, eta=1e-4, t_end=20, snapshot_every=10)
    found = [result.snapshot(index)["Coordinates"][0] for index in (1, 2)]
    known = [[0.7784804101, 0.1413923003, 0], [3.0042926367, 0.5119252350, 0]]
    np.testing.assert_allclose(found, known, rtol=0, atol=1e-6)


def test_the_error_falls_as_the_sixth_power_of_the_steps(run_on_device, tmp_path):
    """A quarter of eta halves every step. The softening keeps Kepler's solution out of it."""
    position = np.array([[0.75, 0, 0], [-0.75, 0, 0]])
    velocity = np.array([[0, 1, 0], [0, -1, 0]]) / np.sqrt(12)
    path = write_table(tmp_path / "pair.txt", [0.5, 0.5], position, velocity)
    exact = orbits(np.full(2, 0.5), position, velocity, 2 * np.pi, 0.01)
    options = HERMITE | {"input": path, "softening": 0.01, "dt": 2 * np.pi, "steps": 1}
    errors = []
    for eta in (1.024, 0.256, 0.064):
        last = run_on_device(**options, eta=eta).snapshot(-1)
        errors.append(np.abs(last["Coordinates"] - exact).max())
    assert -np.diff(np.log2(errors)) == pytest.approx([6, 6], abs=0.7)


@pytest.mark.parametrize("simd", ["plain", "avx2", "avx512"])
def test_types_and_test_particles_follow_scipy_between_steps(run_on_device, tmp_path, simd):
    mass, position, velocity = cluster(14, seed=3)
    mass[[2, 9, 13]] = 0
    counts, lengths = [0, 9, 3, 2], [0, 0.3, 0.05, 0]
    result = run_on_device(
        input=write_typed_snapshot(tmp_path / "few.hdf5", counts, mass, position, velocity),
        **HERMITE | {"softening": "1:0.3,2:0.05,3:0", "G": 2, "eta": 1e-3, "dt": 0.25},
        t_end=0.6,
        env={"SLABWISE_SIMD": simd},
    )
    exact = orbits(mass, position, velocity, 0.6, np.repeat(lengths, counts), 2)
    np.testing.assert_allclose(result.snapshot(-1)["Coordinates"], exact, atol=1e-7)


def test_many_tiles_and_rounds_agree_with_short_leapfrog_steps(run_on_device, device):
    problem = {"model": "merger", "n": 700 if device == "cpu" else 20000, "t_end": 0.02}
    problem |= {"softening": "1:0.1,2:0.05", "precision": "double"}
    ours = run_on_device(**problem, **HERMITE, eta=2e-3, dt=0.01).snapshot(-1)
    theirs = run_on_device(**problem, dt=2e-4).snapshot(-1)
    np.testing.assert_allclose(ours["Velocities"], theirs["Velocities"], rtol=0, atol=1e-7)


@pytest.mark.parametrize("mass", [[1e-9], [1e-9, 0]])
def test_a_body_that_nothing_pulls_moves_straight(run_on_device, tmp_path, mass):
    _, position, velocity = cluster(len(mass), seed=1)
    path = write_table(tmp_path / "free.txt", mass, position, velocity)
    last = run_on_device(input=path, **HERMITE, t_end=2.5, ranks=len(mass) + 1).snapshot(-1)
    np.testing.assert_allclose(last["Coordinates"][0], position[0] + 2.5 * velocity[0], atol=1e-13)


@pytest.mark.parametrize("offset", [0, 1e9])
def test_pulls_that_cancel_do_not_shorten_the_step(run_on_device, tmp_path, offset):
    """A star amid a ring feels only rounding errors."""
    ring = np.r_[0, np.exp(2j * np.pi * np.arange(7) / 7)]
    position, velocity = (np.c_[z.real, z.imag, np.zeros(8)] for z in (ring, 1j * ring))
    path = write_table(tmp_path / "ring.txt", [1] + [1e-4] * 7, position + offset, velocity)
    result = run_on_device(input=path, **HERMITE, dt=1, steps=3)
    assert result.summary["block_steps"] < 400
    assert np.abs(result.snapshot(-1)["Coordinates"][0] - offset).max() < 1e-12 + 1e-15 * offset


def test_units_do_not_change_the_steps(run, tmp_path):
    mass, position, velocity = cluster(20, seed=2)
    found = []
    for length, period in [(1, 1), (2.0**70, 2.0**55)]:
        scaled = mass * length**3 / period**2, position * length, velocity * length / period
        path = write_table(tmp_path / "bodies.txt", *scaled)
        result = run(input=path, **HERMITE, dt=period / 4, steps=2)
        found.append(result.snapshot(-1)["Coordinates"] / length)
    np.testing.assert_allclose(*found, rtol=1e-11)


@pytest.mark.parametrize(("eta", "dt"), [(1e-4, 1e-2), (1e-4, 1e-4), (1e-6, 1e-2), (1e-8, 1e-3)])
def test_rounding_holds_back_no_body_that_crosses_a_point_without_force(run_on_device, eta, dt):
    """The figure eight starts so. Its time scale is about 0.1, and 30 steps lead up to it."""
    eight = ROOT / "inputs" / "figure-eight.txt"
    result = run_on_device(input=eight, **HERMITE, eta=eta, dt=dt, steps=1)
    assert result.summary["block_steps"] < 100 + 16 * dt / (0.1 * np.sqrt(eta))


@pytest.mark.parametrize("ranks", [1, 2])
def test_a_collision_that_is_not_regularised_ends_the_run_and_names_the_pair(
    device, tmp_path, ranks
):
    """A massless body falls straight into a star."""
    position = np.array([[0, 40, 0], [1, 0, 0], [0, -40, 0], [-1, 0, 0.0]])
    path = write_table(tmp_path / "fall.txt", [1e-30, 2, 1e-30, 0], position)
    options = HERMITE | {"input": path, "dt": 1, "t_end": 5, "dir": tmp_path / "run"}
    error = refusal("nbody", *flags(options), "--device", device, code=1, ranks=ranks)
    assert "step 3: a body's step shrinks without end: bodies 2 and 4 " in error


@pytest.fixture(scope="module")
def on_one_rank(tmp_path_factory, device):
    return Run(tmp_path_factory.mktemp("one-rank"), **PROBLEM, device=device, threads=1)


@pytest.mark.parametrize(
    ("ranks", "transport"),
    [(1, "mpi"), (2, "mpi"), (3, "staged"), (3, "nccl"), (5, "peer"), (8, "auto")],
)
def test_ranks_and_threads_change_no_bit(run_on_device, device, on_one_rank, ranks, transport):
    need_transport(device, transport)
    threads = 3 if ranks == 1 else 1
    result = run_on_device(**PROBLEM, ranks=ranks, transport=transport, threads=threads)
    assert results(result.dir) == results(on_one_rank.dir)


def test_the_schedule_changes_no_bit(run_on_device, on_one_rank):
    crowded = run_on_device(
        **PROBLEM | {"snapshot_at": "0.001,0.08,0.1", "diagnostics_every": "1step"}
    )
    assert crowded.times() == [0, 0.001, 0.07, 0.08, 0.1, 0.14, 0.15]
    assert crowded.paths[5].read_bytes() == on_one_rank.paths[2].read_bytes()
    for key in ("checksum", "block_steps", "body_steps"):
        assert crowded.summary[key] == on_one_rank.summary[key]


@pytest.mark.parametrize("end", [0, 0.14])
def test_a_resume_on_other_ranks_changes_no_bit(run_on_device, device, on_one_rank, end):
    device = "check" if device == "cpu" else device
    folder = run_on_device(**PROBLEM | {"t_end": end}, ranks=3 if end else 1, device=device).dir
    resume = ["nbody", "--resume", "--dir", folder, "--t-end", 0.15, "--device", device]
    assert "eta is 0.01, but the run has 0.2" in refusal(*resume, "--eta", 0.01)
    succeed(*resume, ranks=2)
    assert results(folder) == results(on_one_rank.dir)
    assert read_summary(folder)["body_steps"] == on_one_rank.summary["body_steps"]


def test_the_first_format_with_hermite_steps_still_resumes(tmp_path):
    """It is t = 1 of a circular orbit of two masses of 1/2, 1 apart, whose period is 2 pi."""
    shutil.copy(ROOT / "tests" / "data" / "checkpoint-v5.hdf5", tmp_path / "checkpoint.hdf5")
    with h5py.File(tmp_path / "checkpoint.hdf5") as file:
        assert file["Slabwise"].attrs["FormatVersion"] == 5
        np.testing.assert_allclose(file["Jerks"], -file["Velocities"][:], atol=1e-5)
    succeed("nbody", "--resume", "--dir", tmp_path, "--t-end", np.pi / 2, "--device", "cpu")
    found = read_snapshot(tmp_path / "snapshot_0002.hdf5")["Coordinates"]
    np.testing.assert_allclose(found, [[0, 0.5, 0], [0, -0.5, 0]], atol=1e-7)


def test_a_dry_run_foresees_the_memory(run_on_device, device):
    problem = HERMITE | {"model": "plummer", "n": 3000, "steps": 0}
    words = flags(problem | {"dry_run": True, "ranks": 2, "json": True, "device": device})
    plan = json.loads(succeed("nbody", *words).stdout)
    used = run_on_device(**problem, ranks=2).summary["per_rank"][0]["peak_memory"]
    assert plan["device_bytes"] == pytest.approx(used, rel=0.01)


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"box": 10}, "has open boundaries"),
        ({"model": "lcdm", "box": "50Mpc"}, "has open boundaries"),
        ({"gravity": "treepm"}, "needs --gravity direct"),
        ({"precision": "single"}, "needs --precision double"),
        ({"eta": 1e-12}, "rounding would set the steps"),
        ({"n": "17M"}, "at most 16777216 bodies"),
    ],
)
def test_what_it_cannot_do_is_refused(change, message):
    options = HERMITE | {"model": "cube", "steps": 1, "dry_run": True, "device": "cpu"} | change
    assert message in refusal("nbody", *flags(options))
