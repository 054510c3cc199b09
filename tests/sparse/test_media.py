"""Stiff regions with weak ties to a fixed value: x is right there, or the solve says otherwise."""

import re

import numpy as np
import pytest
import scipy.io
import scipy.sparse as sparse
import scipy.sparse.linalg

from harness import refusal
from systems import grid

SIDE = 28
DEPTH = np.arange(SIDE**2) // SIDE
UPPER, LOWER = sparse.triu(grid(SIDE, SIDE), 1).nonzero()


def darcy(conductances, wind=0.0):
    """Held at 1 on top, so that the pressure is 1 everywhere."""
    faces = sparse.coo_matrix((conductances, (UPPER, LOWER)), (SIDE**2, SIDE**2))
    faces = (1 + wind) * faces + faces.T
    b = 2.0 * (DEPTH == 0)
    return sparse.diags(np.ravel(faces.sum(axis=1)) + b) - faces, b


def cells(permeability, wind=0.0):
    return darcy(2 / (1 / permeability[UPPER] + 1 / permeability[LOWER]), wind)


def layers(contrast, wind=0.0):
    return cells(np.where(DEPTH // 4 % 2, 1 / contrast, 1), wind)


def fault(contrast):
    return darcy(np.where((DEPTH[UPPER] == 13) & (DEPTH[LOWER] == 14), 1 / contrast, 1))


def with_unit_diagonal(a, b):
    return sparse.diags(1 / a.diagonal()) @ a, b / a.diagonal()


def with_storage(a, b):
    return a + 1e-9 * sparse.eye(SIDE**2), b + 1e-9


def shuffled(a, b):
    order = np.random.default_rng(3).permutation(SIDE**2)
    return a.tocsr()[order][:, order], b[order]


def constrained(a, b, weights):
    """Rows of `weights` times the pressure are held to what they are, by Lagrange multipliers."""
    return sparse.bmat([[a, weights.T], [weights, None]]), np.r_[b, weights @ np.ones(SIDE**2)]


def cell(depth):
    return sparse.eye(1, SIDE**2, depth * SIDE)


MEDIA = {
    "layers": layers(1e10),
    "layers with a unit diagonal": with_unit_diagonal(*layers(1e8)),
    "layers with storage": with_storage(*layers(1e8)),
    "a sealing fault": fault(1e9),
    "a shuffled fault": shuffled(*fault(1e9)),
    "a weak direction": darcy(np.where(DEPTH[UPPER] == DEPTH[LOWER], 1, 1e-8)),
    "a tight fault, and a value fixed within": constrained(*fault(1e15), 1e-3 * cell(20)),
}


@pytest.mark.parametrize("name", MEDIA)
@pytest.mark.heavy
def test_a_stiff_region_is_not_left_behind(solve_on_device, name):
    found = solve_on_device(*MEDIA[name])
    assert abs(found.x[: SIDE**2] - 1).max() < 1e-4
    assert solve_on_device(*MEDIA[name], ranks=3).result() == found.result()


def test_a_small_residual_is_not_convergence_while_a_layer_is_behind(solve):
    found = solve(*layers(1e9, wind=0.01), max_iterations=300, code=3)
    assert found.summary["scaled_residual"] < 1e-8 < 0.5 < abs(found.x - 1).max()
    assert re.search(r"a contrast of \de\+09", found.stderr)


@pytest.mark.parametrize("weights", [cell(3), cell(20) - cell(25)], ids=["above", "within"])
@pytest.mark.heavy
def test_a_constraint_that_fixes_no_value_behind_a_fault_does_not_hide_it(solve, weights):
    system = constrained(*fault(1e8), weights)
    assert "a larger --gmres-restart" in solve(*system, code=3).stderr
    assert abs(solve(*system, gmres_restart=400, ranks=3).x[:-1] - 1).max() < 1e-4


@pytest.mark.heavy
@pytest.mark.parametrize("weight", [1e-3, 1e12])
def test_a_constraint_on_the_mean_does_not_hide_a_fault(solve, weight):
    a, held = fault(1e8)
    closed, mean = a - sparse.diags(held), sparse.csr_matrix(np.full(SIDE**2, weight))
    b = np.r_[(cell(2) - cell(9)).toarray()[0], weight * SIDE**2]
    system = sparse.bmat([[closed, mean.T], [mean, None]])
    assert "a contrast of" in solve(system, b, max_iterations=600, code=3).stderr


@pytest.mark.heavy
def test_a_penalty_on_a_sum_of_unknowns_leaves_their_difference_right(solve):
    pairs = sparse.eye(SIDE, SIDE**2) + 0.6 * sparse.eye(SIDE, SIDE**2, SIDE)
    a = grid(SIDE, SIDE) + 1e9 * pairs.T @ pairs
    b = 1 + 1e9 * pairs.T @ np.ones(SIDE)
    expected = scipy.sparse.linalg.spsolve(a.tocsc(), b)
    assert solve(a, b, ranks=3).x == pytest.approx(expected, abs=1e-3)


FLOATING = {
    "layers": (layers(1e16), 8),
    "a unit diagonal": (with_unit_diagonal(*layers(1e13)), 8),
    "a fault": (fault(1e13), 14),
    "a constraint": (constrained(*fault(1e13), cell(20) - cell(25)), 14),
    "small steps": (cells(10.0 ** -np.maximum(0, 14 - 2 * abs(DEPTH - 8))), 15),
}


@pytest.mark.parametrize("ranks", [1, 3])
@pytest.mark.parametrize("name", FLOATING)
def test_a_region_whose_ties_are_lost_to_rounding_is_refused(tmp_path, name, ranks):
    (a, _), depth = FLOATING[name]
    scipy.io.mmwrite(tmp_path / "a.mtx", a, precision=17)
    message = refusal("solve", "a.mtx", ranks=ranks, cwd=tmp_path)
    assert DEPTH[int(re.search(r"to within rounding: row (\d+)", message)[1]) - 1] >= depth


def test_stiff_layers_that_touch_a_fixed_value_may_have_any_contrast(solve):
    a, b = layers(1e16)
    edge = 1.0 * (np.arange(SIDE**2) % SIDE == 0)
    assert abs(solve(a + sparse.diags(edge), b + edge, ranks=3).x - 1).max() < 1e-6


def test_at_the_floor_of_rounding_the_advised_tolerance_gives_the_right_x(solve):
    """The load is small beside the stiff layers' terms."""
    a, b = layers(1e7)[0], 1.0 * (DEPTH == SIDE - 1)
    tolerance = float(re.search(r"Try --tolerance ([\d.e-]+\d)", solve(a, b, code=3).stderr)[1])
    expected = scipy.sparse.linalg.spsolve(a.tocsc(), b)
    assert abs(solve(a, b, tolerance=tolerance).x - expected).max() < 1e-5 * expected.max()
