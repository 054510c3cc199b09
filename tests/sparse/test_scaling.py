"""Exit 0 means that x is right, whatever the units of the rows and of the unknowns."""

import re
import shutil

import h5py
import numpy as np
import pytest
import scipy.io
import scipy.sparse as sparse
import scipy.sparse.linalg

from harness import ROOT, flags, launch, refusal, succeed
from jobs import read_summary
from products import normal
from systems import grid, irregular

CASES = ROOT / "tests" / "data" / "cases" / "systems"


def case(name):
    return CASES / f"{name}.mtx.gz", CASES / f"{name}-b.npy"


def error(x, expected):
    return abs(x - expected).max() / abs(expected).max()


@pytest.mark.parametrize(
    "name", ["penalty5", "plate-1e8", "conv-penalty", "layers-1e7", "stokes-mantle"]
)
@pytest.mark.heavy
def test_penalties_layers_and_si_units_give_the_right_x(solve_on_device, name):
    found, expected = solve_on_device(*case(name)), np.load(CASES / f"{name}-x.npy")
    is_pressure = scipy.io.mmread(case(name)[0]).diagonal() == 0
    for field in np.unique(is_pressure):
        assert error(found.x[is_pressure == field], expected[is_pressure == field]) < 1e-6
    assert solve_on_device(*case(name), ranks=3).result() == found.result()


@pytest.mark.parametrize("ranks", [1, 3])
@pytest.mark.heavy
def test_a_residual_that_stops_falling_names_a_tolerance_within_reach(solve_on_device, ranks):
    found = solve_on_device(*case("neumann-f32"), ranks=ranks, code=3)
    assert (found.summary["ending"], found.iterations < 2000) == ("stagnation", True)
    tolerance = float(re.search(r"--tolerance ([\d.e-]+\d)", found.stderr)[1])
    assert 1.02e-7 < tolerance < 1e-6
    assert solve_on_device(*case("neumann-f32"), tolerance=tolerance).iterations < 2000


@pytest.mark.heavy
def test_a_scaling_study_gets_its_iterations_all_the_same(solve):
    options = {"method": "gmres", "gmres_restart": 20, "max_iterations": 1500, "code": 3}
    assert solve(*case("neumann-f32"), **options).iterations < 1500
    assert solve(*case("neumann-f32"), tolerance=1e-300, **options).iterations == 1500


def well_conditioned(random, kind):
    n = random.integers(2, 80)
    if kind == "orthogonal":
        left, right = (np.linalg.qr(random.standard_normal((n, n)))[0] for _ in range(2))
        return left * random.uniform(1, 10, n) @ right
    if kind == "saddle":
        constraints = sparse.eye(n, 2 * n) + 0.4 * sparse.eye(n, 2 * n, n // 3 + 1)
        stiffness = grid(2 * n) + sparse.eye(2 * n)
        return sparse.bmat([[stiffness, constraints.T], [constraints, None]]).toarray()
    if kind == "banded":
        return (grid(5 * n, wind=0.3) + sparse.eye(5 * n) / 2).toarray()
    a = irregular(random.integers(1000), n, symmetric=kind == "definite").toarray()
    return {"triangular": np.triu(a), "permuted": random.permutation(a)}.get(kind, a)


KINDS = ["sparse", "definite", "orthogonal", "saddle", "banded", "triangular", "permuted"]


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.heavy
def test_scales_of_30_decades_give_the_right_x_or_none(tmp_path, kind):
    converged = 0
    for seed in range(6):
        random = np.random.default_rng([seed, KINDS.index(kind)])
        a = well_conditioned(random, kind)
        b, graded = random.standard_normal(len(a)), np.logspace(-15, 15, len(a))
        rows, columns = [
            (random.permutation(graded), random.permutation(graded)),
            (random.permutation(graded),) * 2,
            (graded, graded),
            10 ** random.uniform(-15, 15, (2, len(a))),
            (1 / graded, graded),
            (graded, 1 / graded),
        ][seed]
        b[1:] *= random.random(len(a) - 1) < (0.2 if seed == 3 else 1)
        np.save(tmp_path / "a.npy", rows[:, None] * a * columns)
        np.save(tmp_path / "b.npy", rows * b)
        words = ["a.npy", "b.npy", "--output", f"{seed}.npy", "--device", "check"]
        result = launch("solve", *words, ranks=3 if seed == 0 else 1, cwd=tmp_path)
        assert result.returncode in (0, 3), result.stderr
        if result.returncode == 0:
            converged += 1
            assert error(columns * np.load(tmp_path / f"{seed}.npy"), np.linalg.solve(a, b)) < 1e-5
    assert converged >= 5


@pytest.mark.heavy
@pytest.mark.parametrize("method", ["auto", "gmres"])
@pytest.mark.parametrize("unit", [1e2, 1e15])
@pytest.mark.parametrize("diagonal", [2.5, 3])
def test_uncoupled_fields_each_get_their_digits(solve_on_device, diagonal, unit, method):
    a = sparse.block_diag([diagonal * sparse.eye(300), grid(300) + sparse.eye(300) / 2]).tocsr()
    order = np.random.default_rng(5).permutation(600)
    a, b, units = a[order][:, order], normal(6, 600), np.where(order < 300, 1 / unit, unit)
    found = solve_on_device(a, b / units, method=method)
    assert error(units * found.x, np.linalg.solve(a.toarray(), b)) < 1e-5
    assert solve_on_device(a, b / units, method=method, ranks=3).result() == found.result()


@pytest.mark.parametrize(("penalty", "coupling"), [(1e30, 0), (1.0, 1e-17)])
def test_a_field_in_small_units_is_solved_beside_one_in_large(solve_on_device, penalty, coupling):
    """A step of heat at 300 K, and a species of 1e-6 that diffuses from the boundary."""
    lines, edge = grid(20, 20), sparse.diags(penalty * (np.arange(400) < 20))
    heat, species = lines + sparse.eye(400) + edge, 1e-9 * (lines + edge)
    a = sparse.bmat([[heat, coupling * lines], [coupling * lines, species]]).tocsc()
    b = np.r_[300 + 400 * edge.diagonal(), 1e-15 * edge.diagonal()]
    found = solve_on_device(a, b, ranks=3)
    assert error(found.x[400:], scipy.sparse.linalg.spsolve(a, b)[400:]) < 1e-4


def test_a_dust_of_axial_load_on_a_beam_is_solved_too(solve_on_device):
    bending = grid(40) @ grid(40)
    a, b = sparse.block_diag([bending, 1e3 * grid(40)]), np.zeros(80)
    b[[20, 79]] = 1, np.cos(np.pi / 2)
    found, expected = solve_on_device(a, b), np.linalg.solve(a.toarray(), b)
    assert max(error(found.x[:40], expected[:40]), error(found.x[40:], expected[40:])) < 1e-6
    assert solve_on_device(a, b, ranks=3).result() == found.result()


@pytest.mark.heavy
def test_a_source_that_decays_to_nothing_does_not_hide_another_field(solve):
    blocks = [grid(400) + 8 * sparse.eye(400), grid(400) + sparse.eye(400) / 100]
    sources = [np.exp(-np.arange(400.0)), np.full(400, 1e-11)]
    found = solve(sparse.block_diag(blocks), np.concatenate(sources), ranks=3)
    assert error(found.x[400:], np.linalg.solve(blocks[1].toarray(), sources[1])) < 1e-5


def test_a_multiplier_that_outweighs_every_row_does_not_hide_them(solve_on_device):
    """Two wells in a closed reservoir, in SI units, at a given mean pressure."""
    lines, ones = grid(20, 20), sparse.csr_matrix(np.ones(400))
    closed = lines - sparse.diags(lines @ np.ones(400))
    wells = 1e-3 * (np.eye(400)[42] - np.eye(400)[357])
    a = sparse.bmat([[1e-10 * closed, ones.T], [ones, None]])
    found = solve_on_device(a, np.r_[wells, 400 * 1e7], ranks=3)
    about_mean = np.linalg.solve(closed.toarray() + 1 / 400, 1e10 * wells)
    assert error(found.x[:400], 1e7 + about_mean) < 1e-6


def test_the_advice_on_rows_of_the_identity_among_stiff_ones_works(solve):
    is_fixed = 1.0 * (np.arange(400) < 20)
    a = sparse.diags(2e11 * (1 - is_fixed)) @ grid(20, 20) + sparse.diags(is_fixed)
    assert "Multiply the rows that fix values" in solve(a, is_fixed, code=3).stderr
    factors = np.where(is_fixed, 2e11, 1.0)
    a, b = (sparse.diags(factors) @ a).tocsc(), factors * is_fixed
    assert error(solve(a, b).x, scipy.sparse.linalg.spsolve(a, b)) < 1e-6


@pytest.mark.heavy
def test_a_fluid_at_rest_is_solved(solve):
    a = scipy.io.mmread(case("stokes-mantle")[0])
    pressure = np.load(CASES / "stokes-mantle-x.npy") * (a.diagonal() == 0)
    assert error(solve(a, a @ pressure).x, pressure) < 1e-6


@pytest.mark.parametrize("width", [0.01, 3])
def test_a_solution_that_decays_to_nothing_is_solved(solve, width):
    a = scipy.io.mmread(case("conv-penalty")[0]) + 10 * sparse.eye(4096)
    i, j = np.divmod(np.arange(4096), 64)
    b = np.exp(-((i - 30) ** 2 + (j - 20) ** 2) / width**2)
    found = solve(a, b)
    assert error(found.x, scipy.sparse.linalg.spsolve(a.tocsc(), b)) < 1e-7
    assert found.iterations < 60


def test_one_field_need_not_be_followed_down_the_tails_of_its_source(solve_on_device):
    a, b = grid(900) + sparse.eye(900), np.exp(-(np.linspace(-9, 9, 900) ** 2))
    found = solve_on_device(a, b, ranks=3)
    assert error(found.x, np.linalg.solve(a.toarray(), b)) < 1e-7
    assert found.iterations < 20


def test_the_reported_errors_are_numpys(solve_on_device):
    scales = sparse.diags(10 ** np.linspace(-3, 3, 400))
    a = (scales @ (grid(20, 20) + sparse.eye(400)) @ scales).toarray()
    found = solve_on_device(a, ranks=3, tolerance=1e-4)
    b, sizes, roots = a.sum(axis=1), abs(a).max(axis=1), np.sqrt(a.diagonal())
    r, norm = b - a @ found.x, np.linalg.norm
    bound = norm(a / sizes[:, None], np.inf) * abs(found.x).max() + abs(b / sizes).max()
    terms = abs(a) @ abs(found.x) + abs(b)
    skeel = norm(r / terms) / norm(b / terms)
    expected = {
        "residual": norm(r) / norm(b),
        "scaled_residual": norm(r / sizes) / norm(b / sizes),
        "equilibrated_residual": max(norm(r / roots) / norm(b / roots), skeel / 16),
        "backward_error": abs(r / sizes).max() / bound,
        "solution_error": abs(found.x - 1).max(),
    }
    assert {key: found.summary[key] for key in expected} == pytest.approx(expected, rel=1e-3)
    assert f"x is within {expected['solution_error']:.3g} of all ones" in found.stderr
    assert solve_on_device(a, b).summary["solution_error"] is None


@pytest.mark.parametrize("ranks", [1, 3])
@pytest.mark.parametrize(
    ("precision", "noise", "is_symmetric"),
    [(np.float64, 1e-15, True), (np.float64, 1e-9, False), (np.float32, 2e-7, True)],
)
def test_a_matrix_is_symmetric_to_its_rounding(solve, ranks, precision, noise, is_symmetric):
    a = (grid(9, 9) / 3).toarray()
    a[0, 80] = noise  # of terms that should have cancelled, and with no mirror image
    a[30, 31] *= 1 + noise
    found = solve(a.astype(precision), ranks=ranks)
    assert found.summary["symmetric"] == is_symmetric
    assert found.summary["method"] == ("cg" if is_symmetric else "bicgstab")


@pytest.mark.parametrize("mirror", [0, 0.5])
def test_one_far_entry_makes_a_matrix_unsymmetric(solve, mirror):
    a = grid(9, 9).toarray()
    a[80, 0], a[0, 80], a[0, 0] = 0.25, mirror, 1e30
    assert not solve(a, ranks=3).summary["symmetric"]


def test_bicgstab_that_wanders_gives_way_to_gmres(solve):
    a, b = np.linalg.qr(normal(1, 3600).reshape(60, 60))[0], normal(2, 60)
    found = solve(a, b, preconditioner="none", ranks=2)
    assert "going on with gmres" in found.stderr
    assert error(found.x, a.T @ b) < 1e-7


def test_a_guess_that_only_fits_the_large_rows_is_not_taken_for_x(solve):
    found = solve(*case("penalty5"), initial_guess=np.array([300.0, 0, 0, 0, 400]))
    assert found.x == pytest.approx([300, 325, 350, 375, 400])


def test_a_default_b_of_zero_is_refused(tmp_path):
    np.save(tmp_path / "a.npy", [[1.0, -1], [-1, 1]])
    assert "give a right-hand side" in refusal("solve", "a.npy", ranks=3, cwd=tmp_path)


@pytest.mark.parametrize(
    ("name", "limits"),
    [("plate-1e8", (1, 50)), ("conv-penalty", (9, 30)), ("stokes-mantle", (150, 850))],
)
@pytest.mark.heavy
def test_weights_survive_a_resume(solve_on_device, device, name, limits):
    found = solve_on_device(*case(name), max_iterations=limits[0], code=3)
    found.launch(resume=True, ranks=3, max_iterations=limits[1], code=3, device=device)
    found.launch(resume=True, max_iterations=9999, device=device)
    assert found.result() == solve_on_device(*case(name)).result()


@pytest.mark.parametrize(("name", "version"), [("v2-penalty", 2), ("v6", 6)])
def test_checkpoints_of_a_penalty_end_with_the_right_x(tmp_path, name, version):
    # penalty5. The first claims to have converged after one iteration; the second has taken two.
    shutil.copy(ROOT / "tests" / "data" / f"checkpoint-{name}.hdf5", tmp_path / "checkpoint.hdf5")
    with h5py.File(tmp_path / "checkpoint.hdf5") as file:
        assert file["Slabwise"].attrs["FormatVersion"] == version
    options = {"resume": True, "dir": tmp_path, "output": tmp_path / "x.npy", "max_iterations": 13}
    succeed("solve", *flags(options), ranks=2)
    assert np.load(tmp_path / "x.npy") == pytest.approx([300, 325, 350, 375, 400])
    assert read_summary(tmp_path)["ending"] == "converged"
