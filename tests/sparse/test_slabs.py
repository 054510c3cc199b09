"""However a solve is cut among ranks and launches, its bits are the same."""

import json
import shutil

import h5py
import numpy as np
import pytest
import scipy.io
import scipy.sparse as sparse

from harness import (
    PROGRAM,
    ROOT,
    ends_during,
    flags,
    inspect,
    launch,
    need_transport,
    refusal,
    succeed,
)
from jobs import read_summary, stop_during_a_checkpoint
from products import normal
from systems import METHODS, checked, grid, irregular, residual

EACH_METHOD = pytest.mark.parametrize("method", METHODS)


def hard_for(method):
    a = irregular(1, 3001, [64, 1025, 3001], symmetric=method == "cg") + 4 * grid(3001)
    return a, normal(1, 3001)


@EACH_METHOD
@pytest.mark.parametrize("small", [False, True])
def test_any_ranks_give_the_same_bits(solve, device, method, small):
    system = (irregular(2, 14), normal(2, 14)) if small else hard_for(method)
    options = {"method": method, "gmres_restart": 6, "device": checked(device)}
    expected = solve(*system, **options).result()
    for ranks in (2, 3, 5, 8):
        assert solve(*system, ranks=ranks, **options).result() == expected, ranks


@pytest.mark.heavy
@pytest.mark.parametrize(
    ("name", "ranks"), [("LFAT5", 8), ("nos7", 5), ("west0067", 2), ("bcsstk14", 3)]
)
def test_public_matrices_give_the_same_bits_on_ranks(solve_on_device, real_files, name, ranks):
    path = real_files.parent / "matrices" / f"{name}.mtx"
    expected = solve_on_device(path).result()
    assert solve_on_device(path, ranks=ranks).result() == expected


@pytest.mark.parametrize("seed", range(9))
def test_any_system_on_any_ranks_matches_numpy(solve, seed):
    random = np.random.default_rng(seed)
    rows, method = int(2 ** random.uniform(0, 10)), METHODS[seed % 3]
    a, b = irregular(seed, rows, [rows], symmetric=method == "cg"), normal(seed, rows)
    options = {"method": method, "device": "check", "tolerance": 1e-13}
    found = solve(a, b, ranks=random.integers(2, 8), **options)
    assert found.x == pytest.approx(np.linalg.solve(a.toarray(), b), abs=1e-10)
    assert found.result() == solve(a.toarray(), b, **options).result()


def test_ranks_may_own_nothing(solve_on_device):
    assert solve_on_device(grid(3), np.array([1.0, 0, 1]), ranks=8).x == pytest.approx([1, 1, 1])


@pytest.mark.parametrize("transport", ["mpi", "staged", "nccl", "peer"])
def test_every_transport_gives_the_same_bits(solve, device, transport):
    need_transport(device, transport)
    system, options = hard_for("bicgstab"), {"device": checked(device)}
    expected = solve(*system, **options).result()
    assert solve(*system, ranks=4, transport=transport, **options).result() == expected
    options |= {"transport": transport, "overlap": "off"}
    assert solve(*system, ranks=3, **options).result() == expected


@pytest.mark.parametrize("transport", ["nccl", "peer"])
def test_long_halos_on_some_ranks_and_a_short_one_on_another(solve, device, transport):
    """So only the last rank's exchange runs on its compute stream."""
    need_transport(device, transport)
    rows = 240_000
    links = np.r_[np.ones(60_000), np.zeros(100_000)]
    weights = sparse.diags([np.ones(rows - 1), links], [1, 80_000], format="csr")
    system = sparse.identity(rows) * 3.1 - weights - weights.T, np.cos(np.arange(rows))
    expected = solve(*system, device=device).result()
    assert solve(*system, device=device, ranks=3, transport=transport).result() == expected


@pytest.mark.heavy
@EACH_METHOD
def test_threads_do_not_change_the_bits(solve, method):
    options = {"method": method, "max_iterations": 12, "code": 3}
    results = [solve("poisson:41x37x29", threads=t, **options).result() for t in (1, 2, 5)]
    assert results[0] == results[1] == results[2]


def test_threads_that_set_a_matrix_up_do_not_change_the_bits(solve):
    a = irregular(4, 70000, [63, 64, 1025, 70000])
    expected = solve(a, threads=1).result()
    assert solve(a, threads=5).result() == expected
    assert solve(a, threads=3, ranks=2).result() == expected


@pytest.mark.gpu
@EACH_METHOD
def test_cpu_and_gpu_give_the_same_bits(solve, method):
    lengths = [63, 64, 1025, 70000]
    options = {"method": method, "max_iterations": 11, "tolerance": 1e-30, "code": 3}
    options["preconditioner"] = "jacobi"
    for a in (irregular(3, 70000, lengths), "poisson:7x6x5", "poisson:211x199x201"):
        on_gpu = solve(a, device="gpu", gmres_restart=10, **options)
        assert on_gpu.result() == solve(a, ranks=2, gmres_restart=10, **options).result()


@pytest.mark.parametrize("transport", ["mpi", "staged"])
def test_dropping_any_one_wait_of_an_iteration_is_noticed(transport):
    program = PROGRAM.parent / "tests" / "test_halo_waits"
    result = succeed("--device", "check", "--transport", transport, ranks=3, program=program)
    assert int(result.stdout) == 2 * 3  # a halo and two reductions


@pytest.mark.heavy
@EACH_METHOD
def test_a_solve_goes_on_past_its_limit_without_its_input(solve_on_device, device, method):
    system, options = hard_for(method), {"method": method, "gmres_restart": 4}
    expected = solve_on_device(*system, **options).result()
    found = solve_on_device(*system, ranks=3, max_iterations=4, code=3, **options)
    for path in found.operands:
        path.unlink()
    found.launch(resume=True, ranks=5, max_iterations=7, code=3, device=device)
    assert (
        found.launch(resume=True, ranks=2, max_iterations=999, device=device).result() == expected
    )


@pytest.mark.parametrize(("tolerance", "code"), [(1e-8, 0), (1e-19, 3)])
@EACH_METHOD
def test_resuming_a_solve_that_has_ended_changes_nothing(solve, method, tolerance, code):
    found = solve(grid(9, 9), method=method, tolerance=tolerance, max_iterations=5, code=3)
    expected = found.launch(resume=True, max_iterations=1000, code=code).result()
    assert found.launch(resume=True, ranks=2, code=code).result() == expected
    assert f"Going on from step {found.iterations}," in found.stderr
    words = ["--resume", "--dir", found.dir, "--max-iterations", 6]
    assert f"the run has taken {found.iterations}" in refusal("solve", *words)


def test_a_solve_goes_on_after_its_change_of_method(solve_on_device, device):
    a = grid(40) - 1.3 * sparse.eye(40)
    found = solve_on_device(a, max_iterations=12, code=3)
    assert found.summary["method"] == "gmres"
    found.launch(resume=True, ranks=3, max_iterations=1000, device=device)
    assert found.result() == solve_on_device(a).result()


@EACH_METHOD
def test_a_signal_stops_a_solve_and_leaves_no_output(solve_on_device, device, tmp_path, method):
    output, folder = tmp_path / "x.npy", tmp_path / "run"
    options = {"a": "poisson:30x30x1", "output": output, "method": method}
    options["device"] = checked(device)
    step = stop_during_a_checkpoint(folder, "solve", "2steps", **options)
    assert not list(tmp_path.glob("x.npy*"))
    found = inspect(folder / "checkpoint.hdf5")
    assert (found["step"], found["rows"], found["nonzeros"]) == (step, 900, 4380)
    assert step > 0

    succeed("solve", *flags(options), "--dir", folder, "--resume", ranks=3)
    unbroken = solve_on_device(options["a"], method=method)
    assert output.read_bytes() == unbroken.path.read_bytes()
    assert read_summary(folder)["iterations"] == unbroken.iterations
    assert (folder / "diagnostics.csv").read_bytes() == unbroken.result()[-1]


@pytest.mark.parametrize(
    "change",
    [("method", "gmres"), ("preconditioner", "none"), ("tolerance", 0.1), ("a", "poisson:3x2x4")],
)
def test_a_resumed_solve_keeps_its_problem(tmp_path, change):
    (tmp_path / "stop").touch()
    assert launch("solve", "poisson:2x3x4", "--dir", tmp_path).returncode == 75
    error = refusal("solve", f"--{change[0]}", change[1], "--dir", tmp_path, "--resume")
    assert f"--resume: {change[0]} is {change[1]}" in error


@EACH_METHOD
def test_checkpoints_of_format_2_go_on(tmp_path, method):
    # The second difference on 12 points, with b = 1, 2, ... 12, after three iterations
    path = tmp_path / "checkpoint.hdf5"
    shutil.copy(ROOT / "tests" / "data" / f"checkpoint-v2-{method}.hdf5", path)
    with h5py.File(path) as file:
        assert [file["Slabwise"].attrs[name] for name in ("FormatVersion", "Step")] == [2, 3]
    options = {"resume": True, "dir": tmp_path, "output": tmp_path / "x.npy", "max_iterations": 13}
    succeed("solve", *flags(options), ranks=2)
    assert residual(grid(12), np.load(tmp_path / "x.npy"), np.arange(1, 13)) < 1e-8


def test_slabs_have_equally_many_nonzeros(tmp_path):
    a = sparse.csr_matrix(sparse.block_diag([np.ones((100, 100)), sparse.eye(5000)]))
    scipy.io.mmwrite(tmp_path / "a.mtx", a)
    words = flags({"dry_run": True, "json": True, "ranks": 3})
    plan = json.loads(succeed("solve", tmp_path / "a.mtx", *words, ranks=2).stdout)
    shares = np.diff(a.indptr[np.cumsum([0, *plan["slabs"]])])
    assert shares == pytest.approx([5000] * 3, abs=100 * plan["tile"])


def test_a_nonzero_takes_under_16_bytes_besides_the_vectors(solve_on_device):
    for ranks in (1, 4):
        summary = solve_on_device("poisson:40x40x40", ranks=ranks, tolerance=0.5).summary
        vectors = 8 * 8 * summary["rows"]
        for rank in summary["per_rank"]:
            assert 12 < (ranks * rank["peak_memory"] - vectors) / summary["nonzeros"] < 14


@pytest.mark.heavy
@pytest.mark.parametrize("overlap", ["on", "off"])
def test_halos_travel_during_interior_rows_only_with_overlap(device, tmp_path, overlap):
    options = {"device": device, "threads": 1, "overlap": overlap, "trace": tmp_path / "trace.json"}
    # On busy cores, only a kernel that outlasts a time slice lets MPI's thread run meanwhile.
    matrix = "poisson:40x40x2500" if device == "cpu" else "poisson:128x128x2048"
    options |= {"max_iterations": 20, "checkpoint_every": "never", "dir": tmp_path / "run"}
    options["preconditioner"] = "jacobi"
    assert launch("solve", matrix, *flags(options), ranks=2).returncode == 3
    assert bool(ends_during(options["trace"], "halo", "interior rows")) == (overlap == "on")
