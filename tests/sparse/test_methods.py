"""Solutions and iteration counts, against NumPy, SciPy and closed forms."""

import numpy as np
import pytest
import scipy.io
import scipy.sparse as sparse
import scipy.sparse.linalg

from products import normal
from systems import METHODS, grid, irregular, residual

EACH_METHOD = pytest.mark.parametrize("method", METHODS)


@pytest.mark.parametrize("sides", [(9, 5, 7), (1, 1, 1), (40, 1, 1), (1, 6, 11)])
def test_poisson_is_the_seven_point_laplacian(solve_on_device, sides):
    a = grid(*sides)
    b = normal(1, a.shape[0])
    found = solve_on_device("poisson:{}x{}x{}".format(*sides), b, ranks=3, tolerance=1e-13)
    assert found.x == pytest.approx(np.linalg.solve(a.toarray(), b), abs=1e-11)
    assert [found.summary[key] for key in ("method", "symmetric")] == ["cg", True]
    assert found.summary["nonzeros"] == a.count_nonzero()


@pytest.mark.heavy
@EACH_METHOD
@pytest.mark.parametrize("preconditioner", ["jacobi", "none"])
def test_the_history_is_that_of_scipys_method(solve_on_device, method, preconditioner):
    scales = sparse.diags(np.linspace(1, 2, 900))
    a = scales @ grid(30, 30, wind=0 if method == "cg" else 0.2) @ scales
    b, expected = normal(2, 900), [1]
    inverse = sparse.diags(1 / a.diagonal() if preconditioner == "jacobi" else np.ones(900))
    if method == "gmres":  # SciPy preconditions from the left
        how = {"callback": expected.append, "callback_type": "pr_norm", "restart": 5, "maxiter": 3}
        scipy.sparse.linalg.gmres(a @ inverse, b, atol=0, **how)
    else:
        how = {"callback": lambda x: expected.append(residual(a, x, b)), "maxiter": 15}
        getattr(scipy.sparse.linalg, method)(a, b, M=inverse, atol=0, **how)

    options = {"method": method, "preconditioner": preconditioner, "gmres_restart": 5}
    found = solve_on_device(a, b, ranks=2, **options)
    iterations, residuals = found.history()
    assert residuals[:16] == pytest.approx(expected, rel=1e-6)
    assert list(iterations) == list(range(found.iterations + 1))
    assert residuals[-1] == found.summary["residual"] <= 1e-8 < residuals[-2]
    assert found.summary["residual"] == pytest.approx(residual(a, found.x, b), rel=1e-4)


@EACH_METHOD
def test_rows_of_every_length_are_summed_right(solve_on_device, method):
    lengths = [62, 63, 64, 65, 1023, 1024, 1025, 2049, 64511, 64513, 70000]
    a, b = irregular(3, 70000, lengths, symmetric=method == "cg"), normal(3, 70000)
    found = solve_on_device(a, b, ranks=3, method=method, tolerance=1e-12)
    assert residual(a, found.x, b) < 1.1e-12


@pytest.mark.parametrize("method", ["cg", "gmres"])
def test_tiles_of_more_rows_than_threads_are_summed_right(solve_on_device, method):
    rows = 2**22 + 333
    options = {"method": method, "gmres_restart": 2, "checkpoint_every": "never"}
    b = normal(4, rows)
    found = solve_on_device(f"poisson:{rows}x1x1", b, ranks=2, tolerance=0.05, **options)
    expected = residual(grid(rows) + 4 * sparse.eye(rows), found.x, b)
    assert found.summary["residual"] == pytest.approx(expected, rel=1e-9)
    assert found.iterations == 2


@EACH_METHOD
def test_as_many_eigenvalues_take_as_many_iterations(solve_on_device, method):
    diagonal = np.tile([1.0, 2, 5, 9], 50)
    found = solve_on_device(sparse.diags(diagonal), method=method, preconditioner="none")
    assert found.iterations == 4
    assert found.x == pytest.approx(np.ones(200))


@EACH_METHOD
@pytest.mark.parametrize("preconditioner", ["jacobi", "none"])
def test_units_do_not_matter(solve, method, preconditioner):
    a, b = grid(9, 8), normal(4, 72)
    options = {"method": method, "preconditioner": preconditioner}
    expected = solve(a, b, **options).x
    for of_a, of_b in [(2.0**700, 2.0**900), (2.0**-700, 2.0**-900), (-1, 1)]:
        assert (solve(a * of_a, b * of_b, **options).x == expected * (of_b / of_a)).all()


@EACH_METHOD
def test_b_of_zero_gives_x_of_zero_whatever_the_guess(solve_on_device, method):
    guess = np.ones(12)
    found = solve_on_device(grid(12), np.zeros(12), ranks=2, method=method, initial_guess=guess)
    assert (found.iterations, found.summary["residual"], found.x.any()) == (0, 0, False)


def test_a_good_guess_saves_iterations(solve_on_device):
    a, b = grid(20, 20), normal(5, 400)
    first = solve_on_device(a, b)
    assert solve_on_device(a, b, initial_guess=first.x).iterations == 0
    closer = solve_on_device(a, b, initial_guess=first.x, tolerance=1e-10, ranks=2)
    assert 0 < closer.iterations < first.iterations / 2
    assert residual(a, closer.x, b) < 1e-10


def test_bicgstab_restarts_its_way_through_a_strong_wind(solve):
    a = grid(60, 60, wind=5)
    found = solve(a, method="bicgstab")
    assert found.summary["restarts"] > 0
    assert residual(a, found.x) < 1e-8


@pytest.mark.heavy
@pytest.mark.parametrize(
    ("name", "plain", "jacobi"),
    [
        ("LFAT5", 20, 7),
        ("mesh3e1", 22, 16),
        ("nos4", 84, 77),
        ("nos1", 2022, 379),
        ("1138_bus", 2173, 936),
        ("bcsstk14", 5539, 297),
        ("bcsstk18", None, 947),
        ("cage5", 13, 9),
    ],
)
def test_public_matrices_take_scipys_iterations_and_as_many_more_as_x_needs(
    solve_on_device, real_files, name, plain, jacobi
):
    path = real_files.parent / "matrices" / f"{name}.mtx"
    for preconditioner, scipys, most in [("none", plain, 2.6), ("jacobi", jacobi, 1.42)]:
        if scipys:
            found = solve_on_device(path, preconditioner=preconditioner)
            assert 0.95 * scipys - 1 <= found.iterations <= most * scipys
            assert residual(scipy.io.mmread(path), found.x) <= 1e-8
            assert abs(found.x - 1).max() < 1e-3
            assert found.summary["method"] == ("bicgstab" if name == "cage5" else "cg")


def test_nos7_is_not_taken_at_its_recurred_word(solve_on_device, real_files):
    path = real_files.parent / "matrices" / "nos7.mtx"
    found = solve_on_device(path)
    assert found.summary["restarts"] > 0
    assert found.history()[1][96:101].max() > 1e-8
    assert residual(scipy.io.mmread(path), found.x) < 1.2e-8  # its own rounding is about 1e-9


def test_only_unrestarted_gmres_solves_west0067(solve_on_device, real_files):
    path = real_files.parent / "matrices" / "west0067.mtx"
    found = solve_on_device(path, ranks=3)
    assert "bicgstab broke down" in found.stderr
    assert [found.summary[key] for key in ("method", "preconditioner")] == ["gmres", "none"]
    assert residual(scipy.io.mmread(path), found.x) < 1e-8
    assert solve_on_device(path, method="gmres").iterations <= 67
    assert "Try --method gmres" in solve_on_device(path, method="bicgstab", code=3).stderr
    short = solve_on_device(path, method="gmres", gmres_restart=20, code=3)
    assert "a larger --gmres-restart" in short.stderr
