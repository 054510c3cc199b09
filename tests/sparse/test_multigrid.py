"""Algebraic multigrid: few iterations, right solutions, and the same bits on any ranks."""

import itertools
import json
import shutil

import h5py
import numpy as np
import pytest
import scipy.sparse as sparse
import scipy.sparse.linalg

from harness import PROGRAM, ROOT, flags, need_transport, refusal, succeed
from products import normal
from systems import checked, grid, irregular, residual

AMG = {"preconditioner": "amg"}


def laplacian(weights):
    weights = sparse.csr_matrix(weights + weights.T)
    return sparse.csr_matrix(sparse.diags(np.ravel(weights.sum(axis=1))) - weights)


def medium(conductivity, fixed=1.0):
    """Finite volumes, with the first cell tied to a fixed value."""
    links = sparse.triu(grid(*conductivity.shape[::-1]), 1).tocoo()
    k = conductivity.ravel()
    links.data = 2 / (1 / k[links.row] + 1 / k[links.col])
    return laplacian(links) + sparse.diags(fixed * (np.arange(k.size) == 0))


def blocks(contrast):
    stiff = np.random.default_rng(1).random((4, 4, 4)) < 0.3
    return np.kron(np.where(stiff, contrast, 1.0), np.ones((4, 4, 4)))


def beam(*cells):
    """Linear elasticity on unit cubes or squares, clamped at x = 0, and the nodes' coordinates."""
    dimensions = len(cells)
    corners = np.array(list(itertools.product((0, 1), repeat=dimensions)))
    signs, element = 2 * corners - 1, 0
    for point in signs / np.sqrt(3):
        factors = (1 + signs * point) / 2
        slopes = signs * factors.prod(axis=1, keepdims=True) / factors
        pairs = np.einsum("ai,bj->aibj", slopes, slopes)
        element += 1.5 * pairs + pairs.transpose(0, 3, 2, 1)
        element += np.einsum("ak,bk,ij->aibj", slopes, slopes, np.eye(dimensions))
    shape = [count + 1 for count in cells]
    origins = np.indices(cells).reshape(dimensions, -1).T
    nodes = np.ravel_multi_index((origins[:, None] + corners).T, shape).T
    unknowns = (dimensions * nodes[:, :, None] + np.arange(dimensions)).reshape(len(nodes), -1)
    size = unknowns.shape[1]
    places = (np.repeat(unknowns, size, axis=1).ravel(), np.tile(unknowns, size).ravel())
    a = sparse.csr_matrix((np.tile(element.ravel(), len(nodes)), places))
    clamped = np.prod(shape[1:])
    a = a[dimensions * clamped :, dimensions * clamped :]
    return (a + a.T) / 2, np.indices(shape).reshape(dimensions, -1).T[clamped:].astype(float)


def hubs(n):
    """A graph whose degrees follow a power law, so a smoothed prolongator would fill in."""
    ends = (n * np.random.default_rng(2).random(3 * n) ** 4).astype(int)
    links = sparse.coo_matrix((np.ones(3 * n), (np.tile(np.arange(n), 3), ends)), (n, n))
    return laplacian(links) + 1e-3 * sparse.eye(n)


def upwind(n, peclet):
    back = sparse.diags([-1.0, 1], [-1, 0], (n, n))
    return grid(n, n) + peclet * sparse.kronsum(back, back / 2)


def error(found, a, b):
    exact = scipy.sparse.linalg.spsolve(sparse.csc_matrix(a), b)
    return np.linalg.norm(found.x - exact) / np.linalg.norm(exact)


# Jacobi takes several times each limit.
SCALAR_PROBLEMS = {
    "a chain": (lambda: grid(3000), 18),
    "anisotropy": (lambda: sparse.kronsum(grid(70), 1e-4 * grid(70)), 14),
    "jumps": (lambda: medium(blocks(1e6)), 30),
    "convection": (lambda: grid(70, 70, wind=0.9), 16),
    "convection alone": (lambda: upwind(70, 1000), 30),
    "negative and tiny": (lambda: -1e-200 * grid(60, 60), 13),
}


@pytest.mark.parametrize("name", SCALAR_PROBLEMS)
def test_it_needs_few_iterations_for_the_right_x(solve_on_device, name):
    make, most = SCALAR_PROBLEMS[name]
    a = make()
    b = a @ (1 + normal(1, a.shape[0]) / 10)
    found = solve_on_device(a, b, ranks=2, **AMG)
    assert error(found, a, b) < 1e-5
    assert found.iterations <= most


def test_a_finer_grid_takes_few_more_iterations(solve_on_device):
    coarse, fine = (solve_on_device(f"poisson:{n}x{n}x{n}", **AMG).summary for n in (12, 48))
    assert fine["iterations"] <= coarse["iterations"] + 3 <= 12
    assert fine["solution_error"] < 1e-6
    sizes = fine["per_level"]
    assert sizes[0] == {"rows": 48**3, "nonzeros": fine["nonzeros"]}
    assert fine["levels"] == len(sizes) > coarse["levels"]
    total = sum(level["nonzeros"] for level in sizes) / fine["nonzeros"]
    assert fine["operator_complexity"] == pytest.approx(total)
    assert total < 1.5


def test_a_singular_laplacian_of_many_parts_is_solved(solve_on_device):
    random = np.random.default_rng(3)
    sides = random.integers(2, 25, 20)
    a = sparse.block_diag([medium(10 ** random.uniform(-2, 2, (n, n)), fixed=0.0) for n in sides])
    b = a @ normal(3, a.shape[0])
    found = solve_on_device(a, b, ranks=3, **AMG)
    assert residual(a, found.x, b) < 1e-8
    assert (found.summary["method"], found.summary["ending"]) == ("cg", "converged")
    assert found.iterations < 40


def test_hubs_do_not_fill_the_coarse_matrices_in(solve_on_device):
    a, b = hubs(20000), normal(4, 20000)
    found = solve_on_device(a, b, ranks=2, **AMG)
    assert residual(a, found.x, b) < 1e-8
    assert found.summary["operator_complexity"] < 2


@pytest.mark.parametrize("method", ["cg", "minres", "bicgstab", "gmres"])
def test_every_method_takes_it_and_resumes_with_it(solve_on_device, device, method):
    a, b = grid(40, 30), normal(5, 1200)
    unbroken = solve_on_device(a, b, method=method, **AMG)
    assert error(unbroken, a, b) < 1e-7
    assert unbroken.iterations <= 12
    found = solve_on_device(a, b, ranks=3, method=method, max_iterations=3, code=3, **AMG)
    found.launch(resume=True, ranks=2, max_iterations=99, device=device)
    assert found.result() == unbroken.result()


def with_coordinates(folder, places):
    np.save(folder / "places.npy", places)
    return {"coordinates": folder / "places.npy"}


@pytest.mark.parametrize("cells", [(24, 3, 3), (70, 5)])
def test_rigid_body_modes_solve_a_beam_wherever_it_lies(solve_on_device, tmp_path, cells):
    a, places = beam(*cells)
    b = normal(6, a.shape[0])
    found = solve_on_device(a, b, ranks=3, **with_coordinates(tmp_path, places + 1e12))
    assert found.summary["preconditioner"] == "amg"
    assert error(found, a, b) < 1e-7
    assert found.iterations <= 24
    assert solve_on_device(a, b, block_size=len(cells)).iterations > 1.5 * found.iterations


def test_near_null_vectors_undo_a_scaling_even_if_they_repeat(solve_on_device, tmp_path):
    scales = 10 ** np.random.default_rng(7).uniform(-2, 2, 3600)
    a, b = sparse.diags(scales) @ grid(60, 60) @ sparse.diags(scales), scales * normal(7, 3600)
    np.savetxt(tmp_path / "modes.csv", np.c_[1 / scales, -2 / scales], delimiter=",")
    found = solve_on_device(a, b, ranks=2, near_null=tmp_path / "modes.csv")
    assert error(found, a, b) < 1e-6
    assert found.iterations <= 25 < solve_on_device(a, b, **AMG).iterations / 2


@pytest.mark.parametrize("name", ["a shared coarse level", "a reordered beam", "one coarse row"])
def test_any_ranks_give_the_same_bits(solve, device, tmp_path, name):
    a, options = "poisson:42x39x37" if "shared" in name else grid(3), {}
    if "beam" in name:
        a, places = beam(14, 3, 2)
        options = with_coordinates(tmp_path, places) | {"reorder": "on"}
    expected = solve(a, **options, **AMG, threads=3).result()
    for ranks in (2, 3, 5, 8):
        found = solve(a, ranks=ranks, device=checked(device), **options, **AMG)
        assert found.result() == expected, ranks


@pytest.mark.parametrize("transport", ["mpi", "staged", "nccl", "peer"])
def test_shared_and_replicated_levels_agree_on_every_transport(device, transport):
    need_transport(device, transport)
    words = ["--device", checked(device), "--transport", transport]
    succeed(*words, ranks=3, program=PROGRAM.parent / "tests" / "test_cycle")


@pytest.mark.parametrize("seed", range(6))
def test_any_system_on_any_ranks_matches_numpy(solve, seed):
    random = np.random.default_rng(seed)
    size, nodes = int(random.integers(1, 4)), int(2 ** random.uniform(0, 9))
    a = irregular(seed, size * nodes, [size * nodes], symmetric=seed % 2 == 0)
    b, options = normal(seed, size * nodes), {"block_size": size, "tolerance": 1e-13}
    found = solve(a, b, ranks=random.choice([2, 3, 5, 8]), device="check", **options)
    assert found.x == pytest.approx(np.linalg.solve(a.toarray(), b), abs=1e-10)
    assert found.result() == solve(a, b, **options).result()


def test_a_resume_needs_no_coordinates_and_refuses_others(solve_on_device, device, tmp_path):
    a, places = beam(20, 4)
    options = with_coordinates(tmp_path, places) | {"reorder": "on"}
    expected = solve_on_device(a, **options).result()
    found = solve_on_device(a, ranks=2, max_iterations=4, code=3, **options)
    other = flags(with_coordinates(tmp_path, 2 * places))
    assert "is not the file" in refusal("solve", "--resume", "--dir", found.dir, *other)
    options["coordinates"].unlink()
    assert found.launch(resume=True, ranks=3, max_iterations=99, device=device).result() == expected


def test_the_first_format_with_modes_minres_and_columns_still_resumes(tmp_path):
    # The second difference on 12 points, with b = 1, 2, ... 12 and b², after two iterations
    path = tmp_path / "checkpoint.hdf5"
    shutil.copy(ROOT / "tests" / "data" / "checkpoint-v9.hdf5", path)
    with h5py.File(path) as file:
        assert [file["Slabwise"].attrs[name] for name in ("FormatVersion", "Step")] == [9, 2]
        assert file["NearNull"].shape == (12, 2)
    options = {"resume": True, "dir": tmp_path, "output": tmp_path / "x.npy", "max_iterations": 9}
    succeed("solve", *flags(options), ranks=2)
    b = np.arange(1, 13)[:, None] ** [1, 2]
    assert residual(grid(12), np.load(tmp_path / "x.npy"), b) < 1e-8


def test_auto_keeps_it_for_a_body_whose_residual_is_slow_to_fall(solve):
    a, _ = beam(150, 2)
    found = solve(a, normal(8, a.shape[0]), block_size=2, tolerance=1e-5)
    assert found.history()[1][33:65].min() > found.history()[1][1:33].min() / 3
    assert found.summary["preconditioner"] == "amg"


def test_a_column_that_is_good_at_the_limit_goes_on_with_the_others(solve):
    a, b = medium(blocks(1e4)[:8, :8, :8]), normal(2, 512, 2)
    b[:, 1] = a @ b[:, 1]
    found = solve(a, b, max_iterations=9, code=3, **AMG)
    assert found.summary["per_right_hand_side"][0]["ending"] == "converged"
    whole = solve(a, b, **AMG)
    assert found.launch(resume=True, max_iterations=99).result() == whole.result()


def test_minres_with_modes_resumes_a_reordered_solve(solve, tmp_path):
    a, places = beam(8, 2)
    options = with_coordinates(tmp_path, places) | {"reorder": "on", "method": "minres"}
    found = solve(a, max_iterations=2, code=3, **options)
    assert found.launch(resume=True, max_iterations=99).result() == solve(a, **options).result()


def test_an_indefinite_cycle_is_named_when_it_breaks_minres_down(solve):
    found = solve(grid(20, 20) - sparse.eye(400), method="minres", code=3, **AMG)
    assert "its preconditioner is not definite. Try --method gmres" in found.stderr


def test_memory_is_under_twice_jacobis_and_about_as_planned(solve):
    a = "poisson:50x50x50"
    jacobi, amg = (
        solve(a, preconditioner=name, tolerance=0.1).summary["per_rank"][0]["peak_memory"]
        for name in ("jacobi", "amg")
    )
    assert amg < 2 * jacobi
    plan = json.loads(succeed("solve", a, *flags(AMG), "--dry-run", "--json").stdout)
    assert amg < plan["device_bytes"] < 1.3 * amg


@pytest.mark.parametrize(
    ("option", "value", "cause"),
    [
        ("block_size", 5, "12 rows, which are no multiple of --block-size 5"),
        ("coordinates", np.ones((5, 3)), "is 5x3, but --coordinates needs a row of 2 or 3"),
        ("coordinates", np.ones((12, 1)), "is 12x1, but --coordinates needs a row of 2 or 3"),
        ("coordinates", np.r_[np.ones((3, 3)), [[0, np.nan, 0]]], "row 4: nan is not a finite"),
        ("near_null", np.ones((2, 12)), "is 2x12, but --near-null needs 1 to 32 columns of 12"),
    ],
)
def test_modes_that_do_not_fit_are_refused(tmp_path, option, value, cause):
    if option != "block_size":
        np.save(tmp_path / "modes.npy", value)
        value = tmp_path / "modes.npy"
    words = flags({option: value, "dir": tmp_path / "run"})
    assert cause in refusal("solve", "poisson:3x2x2", *words, ranks=3)


def test_what_it_cannot_do_is_refused(tmp_path):
    np.save(tmp_path / "a.npy", [[1.0, 1], [1, 0]])
    words = [*flags(AMG), "--dir", tmp_path / "run"]
    assert "row 2 has a zero on the diagonal" in refusal("solve", tmp_path / "a.npy", *words)
    assert "cannot count" in refusal("solve", "poisson:9x9x9", *words, "--dry-run", "--traffic")
