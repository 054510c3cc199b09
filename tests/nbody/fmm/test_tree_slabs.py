"""The domain decomposition, locally essential trees and resumes change no bit."""

import json

import numpy as np
import pytest

import shapes
from harness import (
    PROGRAM,
    Run,
    ends_during,
    need_transport,
    refusal,
    succeed,
    write_table,
)
from jobs import read_summary, results

MERGER = {"model": "merger", "n": 5001, "gravity": "tree", "softening": "1:0.05,2:0.02"}
MERGER |= {"dt": 0.125, "t_end": 2, "snapshot_at": "0.3,1", "save_forces": True}


@pytest.fixture(scope="module")
def alone(tmp_path_factory, device):
    return Run(tmp_path_factory.mktemp("alone"), **MERGER, device=device)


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
def test_a_merger_has_the_same_bits(run_on_device, device, alone, ranks, how):
    need_transport(device, how.get("transport", "auto"))
    result = run_on_device(**MERGER, ranks=ranks, **how)
    assert result.output() == alone.output()
    assert result.summary["checksum"] == alone.summary["checksum"]


def test_output_does_not_change_it(run_on_device, alone):
    silent = {key: value for key, value in MERGER.items() if key != "snapshot_at"}
    result = run_on_device(**silent, snapshot_every="never", diagnostics_every="never", ranks=2)
    assert result.summary["checksum"] == alone.summary["checksum"]


@pytest.mark.heavy
def test_it_resumes_on_other_rank_counts(run_on_device, device, alone):
    folder = run_on_device(**MERGER | {"t_end": 0.3}, ranks=3).dir
    resume = ["nbody", "--resume", "--dir", folder, "--device", device]
    succeed(*resume, "--t-end", 1, ranks=5)
    succeed(*resume, "--t-end", 2, "--gravity=auto", ranks=2)  # auto keeps a run's own method
    assert results(folder) == results(alone.dir)
    for change in ("--accuracy=2e-3", "--gravity=direct"):
        assert change[2:].partition("=")[0] in refusal(*resume, change)


def test_it_follows_direct_gravity(run_on_device, alone):
    direct = run_on_device(**MERGER | {"gravity": "direct"})
    found, expected = (result.snapshot(2)["Velocities"] for result in (alone, direct))
    assert np.median(np.abs(found - expected)) < 1e-3 * expected.std()


@pytest.mark.parametrize("shape", [shapes.line, shapes.outlier, shapes.clumps])
def test_hard_shapes_have_the_same_bits(run_on_device, tmp_path, shape):
    table = write_table(tmp_path / "bodies.txt", *shape(4000))
    problem = {"input": table, "gravity": "tree", "softening": 0.01, "dt": 1e-3, "steps": 2}
    assert run_on_device(**problem, ranks=5).output() == run_on_device(**problem).output()


def test_the_rounds_of_a_decomposition_do_not_depend_on_the_last_ones(
    run_on_device, device, tmp_path
):
    """A body comes in from afar and leaves again. A resumed run knows of no last rounds."""
    mass, position = shapes.cube(3000)
    velocity = np.zeros_like(position)
    position[0], velocity[0] = 2.0**40, -(2.0**49)
    table = write_table(tmp_path / "bodies.txt", mass, position, velocity)
    problem = {"input": table, "gravity": "tree", "softening": 0.01, "dt": 2.0**-10}
    folder = run_on_device(**problem, steps=2, ranks=3).dir
    succeed("nbody", "--resume", "--dir", folder, "--device", device, "--steps", 4)
    unbroken = run_on_device(**problem, steps=4, ranks=2)
    assert read_summary(folder)["checksum"] == unbroken.summary["checksum"]


def test_the_cuts_share_the_work_and_not_the_bodies(run_on_device, tmp_path):
    """Bodies without mass have no near field, so they are cheap."""
    mass, position = shapes.cube(16_000)
    mass[8000:], position[8000:] = 0, position[8000:] - 100
    table = write_table(tmp_path / "bodies.txt", mass, position)
    result = run_on_device(input=table, gravity="tree", softening=1e-3, dt=1e-3, steps=2, ranks=2)
    assert 0.15 < abs(result.summary["cuts"][1] - 0.5) < 0.25


@pytest.mark.parametrize(("ranks", "n"), [(1, 3000), (3, 3000), (8, 70)])
def test_no_access_is_unordered_or_out_of_bounds(run, ranks, n):
    run(**MERGER | {"n": n, "t_end": 0.4}, device="check", ranks=ranks)


@pytest.mark.parametrize(("ranks", "transport"), [(7, "peer"), (9, "staged")])
def test_common_parts_replace_messages_and_change_no_bit(device, ranks, transport):
    need_transport(device, transport)
    options = ["--device", "check" if device == "cpu" else device, "--transport", transport]
    result = succeed(*options, ranks=ranks, program=PROGRAM.parent / "tests" / "test_common_parts")
    checksums, common, others = zip(
        *(map(int, line.split()) for line in result.stdout.splitlines()), strict=True
    )
    assert len(set(checksums)) == 1
    assert common[0] == common[3] == 0 < common[2] <= common[1] == ranks
    assert others[0] == others[3] > others[2] > others[1] == 0


def test_dropping_any_wait_that_a_step_needs_is_noticed():
    program = PROGRAM.parent / "tests" / "test_tree_waits"
    # the extent, five rounds of counts, migrants, roots, their boxes, locally essential trees
    exchanges, forks = 10, 1
    result = succeed("--device", "check", ranks=3, program=program, timeout=60)
    assert int(result.stdout) == 2 * exchanges + forks


@pytest.mark.parametrize("overlap", ["on", "off"])
def test_locally_essential_trees_travel_during_the_local_walk(
    run_on_device, device, tmp_path, overlap
):
    """Ranks that share a GPU take turns on it, so there the kernels must outlast a turn."""
    n, accuracy = ("16M", 1e-4) if device == "gpu" else ("128k", 0.01)
    problem = {"model": "cube", "n": n, "accuracy": accuracy}
    problem |= {"gravity": "tree", "snapshot_every": "never", "checkpoint_every": "never"}
    trace = tmp_path / "trace.json"
    run_on_device(**problem, dt=1e-3, threads=1, steps=4, ranks=2, overlap=overlap, trace=trace)
    assert bool(ends_during(trace, "essential tree", "own cells")) == (overlap == "on")


@pytest.mark.heavy
def test_eight_ranks_each_need_under_a_third_of_the_memory_as_planned(run_on_device, device):
    problem = {"model": "plummer", "n": "2M" if device == "gpu" else "512k", "gravity": "tree"}
    problem |= {"dt": 1e-3, "steps": 1, "snapshot_every": "never", "checkpoint_every": "never"}
    peaks = {}
    for ranks in (1, 8):
        ran = run_on_device(**problem, ranks=ranks)
        peaks[ranks] = max(rank["peak_memory"] for rank in ran.summary["per_rank"])
        words = [ran.dir / "run.ini", "--dry-run", "--json", "--ranks", ranks, "--device", device]
        planned = json.loads(succeed("nbody", *words).stdout)["device_bytes"]
        assert peaks[ranks] == pytest.approx(planned, rel=0.2)
    assert peaks[8] < peaks[1] / 3
