"""A solve that does not converge says why, and keeps its last iterate."""

import numpy as np
import pytest
import scipy.sparse as sparse

from products import normal
from systems import METHODS, grid, residual


def assert_ends(found, ending, *words):
    assert (found.summary["status"], found.summary["ending"]) == ("not-converged", ending)
    assert np.isfinite(found.x).all()
    error = next(line for line in found.stderr.splitlines() if "slabwise: error" in line)
    assert [word for word in (*words, str(found.path)) if word not in error] == []


@pytest.mark.parametrize("method", METHODS)
def test_a_tolerance_below_rounding_is_stagnation(solve_on_device, method):
    a, b = grid(15, 15), normal(1, 225)
    found = solve_on_device(a, b, ranks=2, method=method, tolerance=1e-18, code=3)
    assert_ends(found, "stagnation", "rounding", "--tolerance")
    assert 1e-18 < found.summary["residual"] < 1e-14
    assert residual(a, found.x, b) < 1e-14


@pytest.mark.heavy
def test_a_plateau_is_stagnation_only_if_restarts_cannot_leave_it(solve_on_device):
    # GMRES gains nothing on a cyclic shift until its last iteration.
    a, b = sparse.csr_matrix(np.roll(np.eye(150), 1, axis=0)), np.eye(150)[0]
    found = solve_on_device(a, b, method="gmres", gmres_restart=150)
    assert list(found.history()[1]) == [1] * 150 + [0]
    short = solve_on_device(a, b, ranks=2, method="gmres", code=3)
    assert_ends(short, "stagnation", "a larger --gmres-restart")


@pytest.mark.parametrize(
    ("method", "a", "cause"),
    [
        ("cg", grid(40) - 1.3 * sparse.eye(40), "not definite"),
        ("bicgstab", grid(40, wind=1) - grid(40), "orthogonal"),
    ],
)
def test_auto_gets_past_a_breakdown_that_ends_a_named_method(solve_on_device, method, a, cause):
    b = np.arange(40.0) % 7
    assert_ends(solve_on_device(a, b, method=method, code=3), "breakdown", cause, "--method gmres")
    found = solve_on_device(a, b, ranks=3)
    assert f"warning: {method} broke down" in found.stderr
    assert found.summary["method"] == "gmres"
    assert residual(a, found.x, b) < 1e-8


def test_a_system_with_no_solution_ends_at_its_least_residual(solve_on_device):
    a, b = sparse.diags([1.0, 2, 0, 3]), np.ones(4)
    found = solve_on_device(a, b, ranks=2, code=3)
    assert "row 3 is all zeros" in found.stderr
    assert_ends(found, "breakdown", "singular", "has a solution")
    assert found.summary["residual"] == pytest.approx(0.5)


def floating(*sides):
    """A Laplacian with no fixed boundary, which takes constants to zero."""
    return grid(*sides) - sparse.diags(np.ravel(grid(*sides).sum(axis=1)))


@pytest.mark.parametrize("sides", [(50,), (10, 10), (30, 30)])
def test_a_missing_boundary_is_not_blamed_on_the_tolerance(solve_on_device, sides):
    a = floating(*sides)
    b = normal(2, a.shape[0]) + 0.2
    found = solve_on_device(a, b, max_iterations=400, code=3)
    assert "has a solution" in found.stderr
    assert "--tolerance" not in found.stderr
    least = abs(b.sum()) / np.sqrt(len(b)) / np.linalg.norm(b)
    assert least <= residual(a, found.x, b) < 1.1 * least


def test_a_singular_system_with_a_solution_is_solved(solve):
    a = floating(30)
    b = a @ normal(2, 30)
    assert residual(a, solve(a, b).x, b) < 1e-8


def test_a_diagonal_that_spoils_jacobi_gets_the_advice_that_works(solve):
    a, b = grid(30).tolil(), normal(3, 30)
    a[7, 7] = 1e-20
    assert "Try --preconditioner none" in solve(a, b, code=3).stderr
    assert residual(a, solve(a, b, preconditioner="none").x, b) < 1e-8


def test_a_solution_out_of_range_is_not_blamed_on_the_tolerance(solve):
    found = solve(1e-200 * grid(9), np.full(9, 1e200), code=3)
    assert_ends(found, "stagnation", "within a double's range")


def test_a_matrix_of_zeros_ends_at_once(solve):
    found = solve(sparse.csr_matrix((5, 5)), np.ones(5), ranks=2, code=3)
    assert_ends(found, "breakdown", "singular")
    assert found.iterations < 5


@pytest.mark.parametrize("most", [0, 7])
def test_the_limit_of_iterations_leaves_that_iterate(solve_on_device, most):
    found = solve_on_device("poisson:9x9x9", max_iterations=most, code=3)
    assert_ends(found, "max-iterations", "--max-iterations", "--resume")
    assert found.iterations == most
    assert found.summary["residual"] == pytest.approx(residual(grid(9, 9, 9), found.x))
