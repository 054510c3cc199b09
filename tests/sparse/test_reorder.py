"""Reordering shrinks the halos, and shows nowhere else: not in x, a message or a rank count."""

import gzip
import json

import numpy as np
import pytest
import scipy.io
import scipy.sparse as sparse
from scipy.sparse.linalg import spsolve

from harness import ROOT, flags, launch, refusal, succeed
from jobs import read_summary
from products import normal
from systems import METHODS, grid, irregular, residual


def shuffled(a, seed=0):
    order = np.random.default_rng(seed).permutation(a.shape[0])
    return sparse.csr_matrix(a)[order][:, order]


def step_of(a, folder, ranks, **options):
    if sparse.issparse(a):
        scipy.io.mmwrite(folder / "a.mtx", a)
        a = folder / "a.mtx"
    options |= {"dry_run": True, "traffic": True, "json": True, "ranks": ranks, "device": "cpu"}
    return json.loads(succeed("solve", a, *flags(options)).stdout)["step"]


def awkward(seed):
    """A mesh with fixed rows and a hub, a chain, small blocks, lone rows, and no structure."""
    random = np.random.default_rng(seed)
    mesh = sparse.lil_matrix(grid(*random.integers(12, 30, 2), wind=0.2))
    for row in random.choice(mesh.shape[0], 20):
        mesh[row] = 0
    mesh[5] = 1e-3
    parts = [mesh, grid(random.integers(1, 200)), sparse.kron(sparse.eye(30), grid(3))]
    a = sparse.block_diag([*parts, sparse.eye(9), irregular(seed, 100, symmetric=False)])
    return shuffled(a + sparse.eye(a.shape[0]), seed)


@pytest.mark.parametrize("seed", range(4))
def test_any_matrix_gives_scipys_x_and_the_same_bits_on_any_ranks(solve, seed):
    a = awkward(seed)
    b, guess = normal(seed, a.shape[0]), normal(seed + 9, a.shape[0])
    options = {"reorder": "on", "initial_guess": guess, "tolerance": 1e-12, "device": "check"}
    found = solve(a, b, **options)
    assert found.summary["reordered"]
    assert found.x == pytest.approx(spsolve(a.tocsc(), b), abs=1e-9)
    assert solve(a, b, ranks=(2, 3, 5, 8)[seed], **options).result() == found.result()


@pytest.mark.parametrize("rows", [1, 3])
def test_ranks_may_own_nothing(solve, rows):
    b = np.arange(1.0, rows + 1)
    assert residual(grid(rows), solve(grid(rows), b, reorder="on", ranks=5).x, b) < 1e-8


def test_a_grid_gives_scipys_x_and_the_same_bits_on_any_ranks(solve_on_device):
    a, b = grid(23, 11, 19), normal(3, 23 * 11 * 19)
    found = solve_on_device("poisson:23x11x19", b, initial_guess=b[::-1], tolerance=1e-12)
    assert found.summary["reordered"]
    assert found.x == pytest.approx(spsolve(a.tocsc(), b), abs=1e-9)
    again = solve_on_device("poisson:23x11x19", b, initial_guess=b[::-1], tolerance=1e-12, ranks=5)
    assert again.result() == found.result()


@pytest.mark.parametrize("a", ["poisson:20x21x22", shuffled(grid(110, 84))], ids=["grid", "file"])
def test_before_an_iteration_the_order_changes_neither_x_nor_its_checksum(solve, a):
    options = {"initial_guess": "random:9240x1", "max_iterations": 0, "code": 3}
    plain, reordered = solve(a, reorder="off", **options), solve(a, ranks=3, **options)
    assert (plain.summary["reordered"], reordered.summary["reordered"]) == (False, True)
    assert reordered.path.read_bytes() == plain.path.read_bytes()
    assert reordered.summary["checksum"] == plain.summary["checksum"]


def test_threads_do_not_change_the_order(solve):
    a, options = shuffled(grid(190, 190)), {"max_iterations": 5, "code": 3}
    assert solve(a, threads=4, **options).result() == solve(a, threads=1, **options).result()


@pytest.mark.parametrize(
    "a",
    [grid(90, 90), shuffled(grid(60, 60)), irregular(1, 9000) + shuffled(grid(9000))],
    ids=["banded", "small", "without-separators"],
)
def test_auto_keeps_an_order_that_it_cannot_much_improve(solve, a):
    assert not solve(a, max_iterations=0, code=3).summary["reordered"]


@pytest.mark.parametrize(("sides", "ranks"), [((200, 200), 7), ((200, 200), 32), ((36,) * 3, 8)])
def test_a_shuffled_meshs_halo_is_near_a_squares_or_a_cubes(tmp_path, sides, ranks):
    a, dimensions = shuffled(grid(*sides)), len(sides)
    surface = 2 * dimensions * (a.shape[0] / ranks) ** (1 - 1 / dimensions)
    assert step_of(a, tmp_path, ranks)["bytes"] < 8 * 2.5 * surface


def test_a_hub_and_fixed_rows_do_not_spoil_the_order(tmp_path):
    """The hub's own halo is a tenth of the rows."""
    is_free = np.random.default_rng(0).random(40000) > 0.05
    a = sparse.lil_matrix(sparse.diags(1.0 * is_free) @ grid(200, 200) + sparse.eye(40000))
    a[7, ::10] = 1e-3
    a[::10, 7] = 1e-3
    assert step_of(shuffled(a), tmp_path, 8, method="cg")["bytes"] < 8 * (4000 + 600)


def test_many_long_rows_are_spread_over_the_ranks(tmp_path):
    """On one rank, their columns would make a halo of nearly 10,000 elements."""
    random = np.random.default_rng(0)
    rows = np.repeat(random.choice(40000, 100, replace=False), 100)
    wells = sparse.coo_matrix((0 * rows + 1e-3, (rows, random.choice(40000, 10000))), (40000,) * 2)
    step = step_of(shuffled(grid(200, 200) + wells + wells.T), tmp_path, 32, method="cg")
    assert step["bytes"] < 8 * 1500
    assert step["work"] < 1.1 * step["mean_work"]


@pytest.mark.heavy
def test_a_billion_points_on_a_thousand_ranks_are_nearly_cubes(tmp_path):
    step = step_of("poisson:1000x1000x1000", tmp_path, 1000)
    assert 8 * 6e4 <= step["bytes"] < 8 * 1e5
    assert step["messages"] <= 26
    assert 0.9 < step["covering_share"] <= 0.98**3
    assert step["work"] < 1.01 * step["mean_work"]


@pytest.mark.parametrize("more", [[], ["--traffic"]])
def test_a_dry_run_refuses_more_rows_than_a_rank_can_number(more):
    error = refusal("solve", "poisson:2048x2048x2048", "--dry-run", "--ranks=4", *more)
    assert "2147483648 rows or ghosts, and the limit is 2^30" in error


def test_a_grid_of_2_to_the_40_points_is_counted(tmp_path):
    """Each slab is about a cube, with two inner faces."""
    step = step_of("poisson:1024x1024x1048576", tmp_path, 1024)
    assert (step["messages"], step["bytes"]) == (2, pytest.approx(2 * 8 * 1024**2, rel=0.5))


@pytest.mark.parametrize(
    ("entries", "words"),
    [
        ({(7, 7): 0, (300, 300): 0}, "row 8 has a zero on the diagonal"),
        ({(r, c): 1e308 for r in (40, 350) for c in (r, r + 1)}, "the sum of row 41 overflows"),
    ],
)
def test_messages_number_rows_as_the_input_does(tmp_path, entries, words):
    a = sparse.lil_matrix(shuffled(grid(20, 20)))
    for place, value in entries.items():
        a[place] = value
    scipy.io.mmwrite(tmp_path / "a.mtx", a)
    command = ["solve", "a.mtx", "--reorder=on", "--preconditioner=jacobi"]
    assert words in refusal(*command, ranks=3, cwd=tmp_path)


@pytest.mark.parametrize("method", METHODS)
def test_a_reordered_solve_resumes_on_other_ranks_without_its_input(solve, method):
    a = "poisson:17x16x18" if method == "cg" else awkward(7)
    b = normal(1, 17 * 16 * 18 if method == "cg" else a.shape[0])
    options = {"method": method, "reorder": "on", "gmres_restart": 9}
    found = solve(a, b, ranks=3, max_iterations=4, code=3, **options)
    for path in found.dir.parent.glob("[ab].*"):
        path.unlink()
    found.launch(resume=True, ranks=2, max_iterations=999)
    assert found.result() == solve(a, b, **options).result()
    assert "reorder is off" in refusal("solve", "--resume", "--dir", found.dir, "--reorder=off")


def test_a_checkpoint_from_before_reordering_keeps_its_order(solve, tmp_path):
    """It is of poisson:17x16x16, after five iterations."""
    packed = ROOT / "tests" / "data" / "checkpoint-v2-poisson.hdf5.gz"
    (tmp_path / "checkpoint.hdf5").write_bytes(gzip.decompress(packed.read_bytes()))
    for limit in (9, 999):
        options = {"resume": True, "dir": tmp_path, "max_iterations": limit, "device": "cpu"}
        launch("solve", *flags(options), ranks=2)
    expected = solve("poisson:17x16x16", reorder="off").summary
    assert read_summary(tmp_path)["checksum"] == expected["checksum"]
    assert solve("poisson:17x16x16").summary["checksum"] != expected["checksum"]


def test_a_file_of_over_2_to_the_32_rows_is_planned(tmp_path):
    rows = 2**35
    banner = "%%MatrixMarket matrix coordinate real general\n"
    entries = f"{rows} {rows} 2\n{rows // 4} 1 1\n{rows} {rows} 1\n"
    (tmp_path / "a.mtx").write_text(banner + entries)
    words = ["solve", tmp_path / "a.mtx", "--dry-run", "--ranks=64", "--json", "--device=cpu"]
    slabs = json.loads(succeed(*words).stdout)["slabs"]
    assert sum(slabs) == rows
    assert slabs[0] == pytest.approx(rows / 4, rel=1e-4)
