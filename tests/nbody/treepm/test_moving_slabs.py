"""Migration, moving cuts and resumes change no bit."""

import json

import numpy as np
import pytest

from boxes import clustered_bodies, random_bodies
from harness import PROGRAM, Run, ends_during, need_transport, refusal, succeed, write_table
from jobs import results

LCDM = {"model": "lcdm", "n": "18^3", "box": "12Mpc", "dt": 0.1, "z_end": 0, "snapshot_z": "9,1"}


@pytest.fixture(scope="module")
def alone(tmp_path_factory, device):
    return Run(tmp_path_factory.mktemp("alone"), **LCDM, save_forces=True, device=device)


@pytest.mark.parametrize(
    ("ranks", "how"),
    [
        (2, {"transport": "nccl"}),
        (2, {"threads": 2, "overlap": "off"}),
        (3, {"transport": "mpi"}),
        (5, {"transport": "staged"}),
        (5, {"transport": "peer"}),
        (8, {}),
    ],
)
@pytest.mark.heavy
def test_a_cosmological_run_has_the_same_bits(run_on_device, device, alone, ranks, how):
    need_transport(device, how.get("transport", "auto"))
    result = run_on_device(**LCDM, save_forces=True, ranks=ranks, **how)
    assert result.output() == alone.output()
    assert result.summary["checksum"] == alone.summary["checksum"]


@pytest.mark.own_process
def test_so_has_one_on_pencils_of_which_a_rank_has_none(run):
    short = LCDM | {"dt": 1.5, "snapshot_z": "9"}
    assert run(**short, ranks=17).output() == run(**short).output()


@pytest.mark.heavy
def test_output_does_not_change_it(run_on_device, alone):
    silent = {key: value for key, value in LCDM.items() if key != "snapshot_z"}
    result = run_on_device(**silent, snapshot_every="never", diagnostics_every="never", ranks=2)
    assert result.summary["checksum"] == alone.summary["checksum"]
    assert not list(result.dir.glob("power*"))


@pytest.mark.heavy
def test_it_resumes_on_other_rank_counts(run_on_device, device, alone):
    folder = run_on_device(**LCDM | {"z_end": 9}, save_forces=True, ranks=3).dir
    for ranks, end in ((5, 1), (2, 0)):
        succeed(
            "nbody", "--resume", "--dir", folder, "--z-end", end, "--device", device, ranks=ranks
        )
    assert results(folder) == results(alone.dir)
    for change in ("--omega-m=0.31", "--mesh=64", "--box=13Mpc", "--accuracy=1e-3", "--sigma8=1"):
        error = refusal("nbody", "--resume", "--dir", folder, "--device", device, change)
        assert change[2:].partition("=")[0] in error


def test_so_does_a_box_without_expansion(run_on_device, device):
    problem = {"model": "cube", "n": 900, "box": 2, "dt": 0.05}
    whole, folder = (
        run_on_device(**problem, steps=20),
        run_on_device(**problem, steps=10, snapshot_every="never").dir,
    )
    for steps in (20, 20):  # the second has nothing left to do
        succeed("nbody", "--resume", "--dir", folder, "--steps", steps, "--device", device, ranks=3)
        summary = json.loads((folder / "summary.json").read_text())
        for key in ("checksum", "energy_error"):
            assert summary[key] == whole.summary[key]


@pytest.mark.gpu
def test_the_cpu_and_the_gpu_agree_to_rounding(run):
    results = [run(**LCDM, device=device) for device in ("gpu", "cpu")]
    found, expected = (result.snapshot(1)["Velocities"] for result in results)
    assert np.median(np.abs(found - expected)) < 1e-5 * expected.std()


def test_the_cuts_follow_a_clump_through_the_box(run_on_device, tmp_path):
    mass, position = clustered_bodies(3000)
    position[:2000] = 0.05 * random_bodies(2000)[1]
    velocity = np.zeros_like(position)
    velocity[:2000, 0] = 100
    table = write_table(tmp_path / "bodies.txt", mass, position, velocity)
    problem = {"input": table, "box": 1, "mesh": 64, "softening": 0.01, "dt": 1e-3, "steps": 7}
    one, three = (run_on_device(**problem, ranks=ranks) for ranks in (1, 3))
    assert three.output() == one.output()
    assert three.summary["recuts"] >= 3
    assert any(abs(cut - 0.725) < 0.1 for cut in three.summary["cuts"])


def test_test_particles_cross_many_slabs_and_boxes_in_a_step(run_on_device, tmp_path):
    mass, position = random_bodies(300)
    velocity = np.random.default_rng(2).normal(0, 3, position.shape)
    table = write_table(tmp_path / "bodies.txt", 1e-12 * mass, position, velocity)
    result = run_on_device(input=table, box=1, softening=0.01, dt=0.5, steps=3, ranks=5)
    last = result.snapshot(-1)
    np.testing.assert_allclose(last["Coordinates"], (position + 1.5 * velocity) % 1, atol=1e-8)
    assert list(last["ParticleIDs"]) == list(range(1, 301))


def test_buffers_grow_when_all_bodies_meet_in_one_slab(run_on_device, tmp_path):
    mass, position = random_bodies(90_000)
    velocity = np.zeros_like(position)
    velocity[:, 0] = 0.99 * (0.6 - position[:, 0])
    table = write_table(tmp_path / "bodies.txt", 1e-9 * mass, position, velocity)
    problem = {"input": table, "box": 1, "softening": 0.001, "dt": 1, "steps": 2}
    assert run_on_device(**problem, ranks=4).output() == run_on_device(**problem).output()


def test_a_state_that_overflows_is_named(device, tmp_path):
    mass, position = random_bodies(20)
    velocity = np.zeros_like(position)
    velocity[11, 1] = 1e150
    table = write_table(tmp_path / "bodies.txt", mass, position, velocity)
    words = ["nbody", "--input", table, "--box=1", "--dt=1e200", "--steps=1", "--device", device]
    assert "no longer finite" in refusal(*words, code=1, ranks=2, cwd=tmp_path)


@pytest.mark.heavy
@pytest.mark.parametrize("ranks", [1, 2, 3, 8])
def test_no_access_is_unordered_or_out_of_bounds(run, ranks):
    run(**LCDM | {"dt": 0.5}, device="check", ranks=ranks)


def test_dropping_any_wait_that_a_step_needs_is_noticed():
    program = PROGRAM.parent / "tests" / "test_box_waits"
    exchanges = 8  # migrants, ghosts twice, the heaviest cell; patches and a transpose each way
    waits = int(succeed("--device", "check", ranks=4, program=program).stdout)
    assert waits == 2 * exchanges + 1


@pytest.mark.heavy
@pytest.mark.parametrize("overlap", ["on", "off"])
def test_transfers_run_during_kernels_only_with_overlap(run_on_device, device, tmp_path, overlap):
    side, mesh = (128, 32) if device == "gpu" else (64, 64)
    problem = {"model": "lcdm", "n": f"{side}^3", "box": "64Mpc", "snapshot_every": "never"}
    trace = tmp_path / "trace.json"
    # Only a kernel that outlasts a time slice lets MPI's thread run meanwhile on busy cores, or
    # the other rank on a shared card. A coarse mesh makes the short-range kernels long.
    run_on_device(**problem, mesh=mesh, threads=1, steps=4, ranks=2, overlap=overlap, trace=trace)
    assert bool(ends_during(trace, "ghosts", "trees", "interior cells")) == (overlap == "on")
    assert bool(ends_during(trace, "transpose", "cells")) == (overlap == "on")


@pytest.mark.heavy
def test_eight_ranks_each_need_under_half_of_the_memory_as_planned(run_on_device, device):
    problem = {"model": "lcdm", "n": "64^3", "box": "64Mpc", "steps": 1}
    peaks = {}
    for ranks in (1, 8):
        ran = run_on_device(**problem, checkpoint_every="never", ranks=ranks)
        peaks[ranks] = max(rank["peak_memory"] for rank in ran.summary["per_rank"])
        words = [ran.dir / "run.ini", "--dry-run", "--json", "--ranks", ranks, "--device", device]
        planned = json.loads(succeed("nbody", *words).stdout)["device_bytes"]
        assert (0.95 if ranks == 1 else 0.7) < peaks[ranks] / planned < 1.01  # it allows for haloes
    assert peaks[8] < peaks[1] / 2


@pytest.mark.parametrize("axis", range(3))
def test_a_sheet_is_shared_out_whichever_way_it_lies(run_on_device, tmp_path, axis):
    mass, position = random_bodies(6000)
    position[:, axis] = 0.31 + 1e-3 * position[:, axis]
    table = write_table(tmp_path / "bodies.txt", mass, position)
    problem = {"input": table, "box": 1, "mesh": 128, "softening": 0.01, "dt": 1e-4, "steps": 2}
    ran = run_on_device(**problem, snapshot_every="never", checkpoint_every="never", ranks=4)

    # Four slabs of 27 planes, each of 27 columns along z.
    columns = (27 * position[:, :2]).astype(int) @ [27, 1]
    counts, _ = np.histogram(columns + 0.5, 27**2 * np.array(ran.summary["cuts"]))
    assert counts.max() < 1.25 * counts.mean()


def test_a_dry_run_warns_when_ranks_would_share_tiles():
    words = ["nbody", "--model=lcdm", "--n=128^3", "--box=64Mpc", "--z-end=0", "--dry-run"]
    assert "poor fit" not in succeed(*words, "--ranks=8").stderr
    assert "With 8, 100%" in succeed(*words, "--ranks=64").stderr
