"""Nothing but the problem decides a bit of the result."""

import numpy as np
import pytest

from harness import Run, need_transport, write_table
from reference import cluster

PROBLEM = {
    "model": "merger",
    "n": 1111,
    "dt": 0.02,
    "t_end": 0.25,
    "snapshot_every": 0.07,
    "diagnostics_every": "4steps",
    "save_forces": True,
}


@pytest.fixture(scope="module")
def on_one_rank(tmp_path_factory, device):
    folder = tmp_path_factory.mktemp("one-rank")
    return {
        precision: Run(folder, **PROBLEM, precision=precision, device=device, threads=1)
        for precision in ("single", "double")
    }


def assert_same(run, other):
    assert len(run.paths) > 1
    assert run.output() == other.output()
    assert run.summary["checksum"] == other.summary["checksum"]


@pytest.mark.parametrize("ranks", [2, 3, 5, 8])
@pytest.mark.parametrize("transport", ["mpi", "staged", "nccl", "peer"])
def test_ranks_and_transport(run_on_device, device, on_one_rank, ranks, transport):
    need_transport(device, transport)
    result = run_on_device(**PROBLEM, ranks=ranks, transport=transport)
    assert (result.summary["ranks"], result.summary["transport"]) == (ranks, transport)
    assert_same(result, on_one_rank["single"])


@pytest.mark.parametrize("ranks", [2, 3, 5, 8])
def test_ranks_in_double(run_on_device, on_one_rank, ranks):
    assert_same(run_on_device(**PROBLEM, precision="double", ranks=ranks), on_one_rank["double"])


@pytest.mark.parametrize("transport", ["mpi", "staged", "nccl", "peer"])
def test_overlap_off(run_on_device, device, on_one_rank, transport):
    need_transport(device, transport)
    result = run_on_device(**PROBLEM, ranks=4, transport=transport, overlap="off")
    assert_same(result, on_one_rank["single"])


@pytest.mark.parametrize(("ranks", "threads"), [(1, 2), (1, 7), (3, 3)])
@pytest.mark.heavy
def test_threads(run, ranks, threads):
    problem = {"model": "hernquist", "n": 17000 if ranks == 1 else 3000, "steps": 2}
    assert_same(run(**problem, ranks=ranks, threads=threads), run(**problem, threads=1))


@pytest.mark.parametrize("ranks", [1, 4, 5])
def test_the_check_device_finds_nothing_and_equals_the_cpu(run, ranks):
    assert_same(run(**PROBLEM, ranks=ranks, device="check"), run(**PROBLEM))


def test_snapshot_and_diagnostics_schedules(run_on_device, on_one_rank):
    usual = on_one_rank["single"]
    changed = PROBLEM | {"snapshot_every": 0.013, "snapshot_at": "0.21,0.14", "ranks": 2}
    crowded = run_on_device(**changed | {"diagnostics_every": "1step"})
    by_time = dict(zip(crowded.times(), crowded.paths, strict=True))
    for time, path in zip(usual.times(), usual.paths, strict=True):
        assert time == 0.07 or by_time[time].read_bytes() == path.read_bytes()

    bare = run_on_device(**PROBLEM | {"snapshot_every": "never", "diagnostics_every": "never"})
    assert not bare.paths
    assert bare.summary["checksum"] == usual.summary["checksum"]
    assert bare.summary["final"] == usual.summary["final"]


@pytest.mark.parametrize(
    ("count", "transport"), [(1, "staged"), (3, "mpi"), (3, "nccl"), (3, "peer"), (70, "staged")]
)
def test_ranks_with_no_bodies(run_on_device, device, tmp_path, count, transport):
    need_transport(device, transport)
    problem = {"input": write_table(tmp_path / "few.txt", *cluster(count, seed=5)), "steps": 5}
    assert_same(run_on_device(**problem, ranks=8, transport=transport), run_on_device(**problem))


@pytest.mark.heavy
def test_ranks_on_large_tiles(run_on_device, device):
    problem = {"model": "merger", "n": 33000 if device == "cpu" else 200000, "steps": 1}
    problem["gravity"] = "direct"
    assert_same(run_on_device(**problem, ranks=3), run_on_device(**problem))


def test_going_on_from_a_snapshot_equals_not_stopping(run_on_device):
    whole = run_on_device(model="plummer", n=700, dt=0.125, t_end=1, snapshot_every=0.5)
    rest = run_on_device(input=whole.paths[1], dt=0.125, t_end=1, ranks=3)
    assert rest.paths[-1].read_bytes() == whole.paths[-1].read_bytes()


def test_the_checksum_tells_runs_apart(run):
    changes = [{}, {"seed": 2}, {"dt": 0.0100001}, {"precision": "double"}]
    problem = {"model": "plummer", "n": 100, "steps": 1, "dt": 0.01}
    assert len({run(**problem | change).summary["checksum"] for change in changes}) == len(changes)


@pytest.mark.parametrize("ranks", [1, 3])
@pytest.mark.parametrize(
    "problem",
    [
        {"model": "belt", "n": 4200, "gravity": "direct", "softening": 0.001},
        {"model": "belt", "n": 13001, "gravity": "tree", "softening": 0.001},
        {"model": "cube", "n": 13001, "box": 1},
        {"model": "plummer", "n": 2, "gravity": "tree"},
    ],
    ids=["direct", "tree", "box", "an empty rank"],
)
def test_the_checksum_is_the_sum_of_the_bodies_hashes(run_on_device, problem, ranks):
    """The run ends within a step, where the hosts and the devices swap their states."""
    xxh64 = pytest.importorskip("xxhash").xxh64_intdigest
    result = run_on_device(**problem, dt=1e-3, t_end=5e-4, save_forces=True, ranks=ranks)
    bodies = result.snapshot(-1)
    ids = bodies["ParticleIDs"].view(float)
    rows = np.column_stack([bodies["Coordinates"], bodies["Velocities"], bodies["Masses"], ids])
    total = sum(xxh64(row.tobytes(), seed=index) for index, row in enumerate(rows))
    assert result.summary["checksum"] == f"{total % 2**64:016x}"
