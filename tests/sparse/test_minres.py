"""MINRES, against SciPy and direct solutions."""

import numpy as np
import pytest
import scipy.sparse as sparse
import scipy.sparse.linalg

from products import normal
from systems import checked, grid, residual


def saddle_point(unit=1.0):
    """Constraints on the differences of some neighbours, in units of their own."""
    constraints = unit * sparse.diags([1.0, -1], [0, 1], (300, 300)).tocsr()[:-1:3]
    a = sparse.bmat([[grid(20, 15), constraints.T], [constraints, None]], format="csr")
    return a, normal(1, 400) * np.r_[np.ones(300), np.full(100, unit)]


@pytest.mark.heavy
@pytest.mark.parametrize("preconditioner", ["jacobi", "none"])
def test_the_history_is_that_of_scipys_method(solve_on_device, preconditioner):
    scales = sparse.diags(np.linspace(1, 1.5, 600))
    a = scales @ (grid(30, 20) - sparse.diags(np.tile([0.5, 0.5, 7], 200))) @ scales
    b, expected = normal(2, 600), [1]
    inverse = sparse.diags(1 / abs(a.diagonal())) if preconditioner == "jacobi" else None
    how = {"callback": lambda x: expected.append(residual(a, x, b)), "maxiter": 15}
    scipy.sparse.linalg.minres(a, b, M=inverse, **how)
    found = solve_on_device(a, b, ranks=2, method="minres", preconditioner=preconditioner)
    assert found.history()[1][:16] == pytest.approx(expected, rel=1e-6)
    assert residual(a, found.x, b) <= 1e-8


@pytest.mark.parametrize("unit", [1, -1e-9, 1e9])
def test_the_units_of_constraints_cost_neither_digits_nor_many_iterations(solve_on_device, unit):
    units = np.r_[np.ones(300), np.full(100, unit)]
    a, b = saddle_point()
    exact = np.linalg.solve(a.toarray(), b)
    found = solve_on_device(*saddle_point(unit), ranks=3, method="minres")
    assert found.summary["preconditioner"] == "schur"
    assert found.x * units == pytest.approx(exact, abs=1e-5)
    assert found.iterations < 300


def test_ranks_and_a_resume_change_no_bit(solve, device):
    system, options = saddle_point(), {"method": "minres", "device": checked(device)}
    expected = solve(*system, method="minres").result()
    found = solve(*system, ranks=2, max_iterations=5, code=3, **options)
    for ranks, limit in ((3, 11), (5, 40)):
        found.launch(resume=True, ranks=ranks, max_iterations=limit, code=3, **options)
    assert found.launch(resume=True, ranks=8, max_iterations=999, **options).result() == expected


def test_a_singular_tridiagonal_factor_is_a_breakdown(solve_on_device):
    found = solve_on_device(sparse.diags([1.0, -2, 0, 3]), np.ones(4), method="minres", code=3)
    assert "singular" in found.stderr
    assert found.summary["residual"] == pytest.approx(0.5)
