"""What --preconditioner auto takes, and how it changes between Jacobi and multigrid."""

import json

import numpy as np
import pytest
import scipy.sparse as sparse
import scipy.sparse.linalg

from harness import PROGRAM, launch, succeed
from products import normal
from systems import checked, grid, residual

CHAIN = grid(17000)  # Jacobi needs as many iterations as it has rows


@pytest.mark.heavy
@pytest.mark.parametrize("columns", [1, 3])
def test_a_slow_solve_changes_to_multigrid_alike_on_any_ranks(solve, device, columns):
    b = np.squeeze(normal(1, 17000, columns))
    whole = solve(CHAIN, b, tolerance=1e-6)
    assert "Going on with multigrid after 96 iterations" in whole.stderr
    assert (whole.summary["preconditioner"], whole.summary["restarts"]) == ("amg", columns)
    assert whole.iterations < 120
    assert whole.x == pytest.approx(scipy.sparse.linalg.spsolve(CHAIN, b), rel=1e-5)
    assert list(whole.history()[0]) == list(range(whole.iterations + 1))

    how = {"device": checked(device), "code": 3}
    found = solve(CHAIN, b, ranks=2, tolerance=1e-6, max_iterations=70, **how)
    for ranks, limit in ((1, 96), (3, 99)):
        found.launch(resume=True, ranks=ranks, max_iterations=limit, **how)
    assert found.launch(resume=True, max_iterations=999).result() == whole.result()


@pytest.mark.parametrize(
    ("make", "why"),
    [
        (lambda: CHAIN + 0.01 * sparse.eye(17000), "it will be done soon"),
        (lambda: abs(CHAIN), "the constant is not near its null space"),
    ],
)
def test_jacobi_is_kept(solve, make, why):
    a, b = make(), normal(2, 17000)
    code = 0 if "soon" in why else 3
    found = solve(a, b, max_iterations=200, code=code)
    assert found.iterations > 128
    expected = solve(a, b, max_iterations=200, code=code, preconditioner="jacobi")
    assert found.result() == expected.result()


@pytest.mark.parametrize(
    ("matrix", "options", "expected"),
    [
        ("poisson:128x128x128", [], True),
        ("poisson:64x64x64", [], False),
        ("poisson:2000x2000x4", [], False),
        ("poisson:256x256x256", ["--tolerance=0.01"], False),
        ("poisson:256x256x256", ["--tolerance=1e-300"], False),
    ],
)
def test_a_grid_is_planned_with_multigrid_where_it_is_wide(matrix, options, expected):
    def planned(*words):
        plan = succeed("solve", matrix, *options, *words, "--dry-run", "--ranks=2", "--json")
        return json.loads(plan.stdout)["device_bytes"]

    assert planned() == planned("--preconditioner", "amg" if expected else "jacobi")


@pytest.mark.heavy
def test_where_multigrid_stalls_jacobi_takes_over(solve_on_device, device):
    a = grid(30, 30, wind=6)  # central differences, on which the smoother diverges
    b = a @ normal(3, 900, 2)
    whole = solve_on_device(a, b, block_size=1)
    assert "jacobi in place of multigrid: it has stalled" in whole.stderr
    assert whole.summary["preconditioner"] == "jacobi"
    assert whole.x == pytest.approx(normal(3, 900, 2), abs=1e-5)
    found = solve_on_device(a, b, ranks=3, block_size=1, max_iterations=40, code=3)
    found.launch(resume=True, ranks=2, device=device, max_iterations=9000)
    assert found.result() == whole.result()


def short_of_memory(folder, env, *words):
    folder.mkdir(exist_ok=True)
    words = ["solve", *words, "--device=cpu", "--threads=1", "--json", "--output=x.npy"]
    program = PROGRAM.parent / "tests" / "slabwise_with_scarce_memory"
    return launch(*words, ranks=2, program=program, env=env, cwd=folder)


def test_without_room_for_multigrid_jacobi_does_the_solve(tmp_path):
    words = ["poisson:32x32x32", "--block-size=1"]
    plan = succeed("solve", *words, "--preconditioner=jacobi", "--dry-run", "--ranks=2", "--json")
    plan = json.loads(plan.stdout)
    room = 2 * (2**26 + 1.1 * (plan["device_bytes"] + plan["host_bytes"]))
    result = short_of_memory(tmp_path, {"HOST_BYTES": str(room)}, *words)
    assert "jacobi in place of multigrid: not enough memory" in result.stderr
    assert json.loads(result.stdout)["solution_error"] < 1e-6


@pytest.mark.parametrize("allocation", [30, 70, 130])
def test_so_it_does_if_the_set_up_runs_out_of_memory(tmp_path, allocation):
    env = {"FAILING_ALLOCATION": str(allocation)}
    result = short_of_memory(tmp_path, env, "poisson:12x11x10", "--block-size=1")
    assert result.returncode == 0, result.stderr
    assert "jacobi in place of multigrid: " in result.stderr
    assert residual(grid(12, 11, 10), np.load(tmp_path / "x.npy")) < 1e-8
