"""Several right-hand sides in one solve: each is right, and has the bits that it has alone."""

import json

import numpy as np
import pytest
import scipy.sparse as sparse

from harness import flags, refusal, succeed
from products import normal
from systems import checked, grid, irregular, residual


def loads(seed, rows, columns):
    """Of very different sizes, with a zero one and one that converges early."""
    b = normal(seed, rows, columns) * 10.0 ** np.linspace(-100, 100, columns)
    b[:, 1], b[:, 2] = 0, np.sin(np.pi * np.arange(1, rows + 1) / (rows + 1))
    return b


def in_units(a, seed):
    """Scales that make the solves take weights."""
    scales = sparse.diags(10 ** np.random.default_rng(seed).uniform(-2, 2, a.shape[0]))
    return scales @ a @ scales


CASES = {
    "cg": (lambda: in_units(grid(15, 14), 1), {"reorder": "on"}),
    "minres": (lambda: grid(15, 14) - sparse.eye(210), {"method": "minres"}),
    "bicgstab": (lambda: in_units(irregular(1, 210, [100, 210], symmetric=False), 2), {}),
    "gmres": (lambda: grid(15, 14, wind=0.5), {"method": "gmres", "gmres_restart": 7}),
    "amg": (lambda: grid(30, 21), {"preconditioner": "amg"}),
}


@pytest.mark.parametrize("name", CASES)
def test_each_has_the_bits_that_it_has_alone_across_ranks_and_a_resume(solve, device, name):
    make, options = CASES[name]
    a = make()
    b = loads(1, a.shape[0], 10)
    whole = solve(a, b, **options)
    each = whole.summary["per_right_hand_side"]
    assert all(residual(a, whole.x[:, c], b[:, c]) <= 1e-8 for c in (0, *range(2, 10)))
    assert not whole.x[:, 1].any()
    assert whole.iterations == max(it["iterations"] for it in each) == whole.history()[0][-1]
    assert whole.summary["residual"] == max(it["residual"] for it in each)
    for c in (2, 9):
        alone = solve(a, b[:, c], **options)
        assert np.array_equal(alone.x, whole.x[:, c])
        assert alone.iterations == each[c]["iterations"]

    limit, device = whole.iterations - 3, checked(device)
    found = solve(a, b, ranks=2, device=device, max_iterations=limit, code=3, **options)
    found.launch(resume=True, ranks=3, device=device, max_iterations=9999)
    assert found.result() == whole.result()


def test_only_those_that_break_down_change_their_method(solve_on_device, device):
    a = sparse.block_diag([grid(12, 12), grid(6, 6) - sparse.eye(36)])
    b = normal(2, 180, 3)
    b[144:, [0, 2]] = 0
    whole = solve_on_device(a, b)
    assert [it["method"] for it in whole.summary["per_right_hand_side"]] == ["cg", "gmres", "cg"]
    assert whole.x == pytest.approx(np.linalg.solve(a.toarray(), b), abs=1e-5)
    found = solve_on_device(a, b, ranks=3, max_iterations=25, code=3)
    found.launch(resume=True, ranks=2, device=device, max_iterations=999)
    assert found.result() == whole.result()


def test_one_that_fails_is_named_and_the_others_are_kept(solve):
    a, b = sparse.diags([1.0, 2, 0]), np.array([[1.0, 1, 2], [4, 4, 6], [0, 1, 0]])
    found = solve(a, b, ranks=5, code=3)
    assert "1 of 3 right-hand sides failed, first column 2: not converged" in found.stderr
    assert found.x[:2, [0, 2]] == pytest.approx(np.array([[1, 2], [2, 3]]))
    assert found.summary["ending"] == found.summary["per_right_hand_side"][1]["ending"]


def test_guesses_and_text_have_a_column_for_each(solve):
    a, x = grid(9), normal(3, 9, 2)
    guess = np.c_[x[:, 0], np.zeros(9)]
    found = solve(a, a @ x, ranks=2, initial_guess=guess, output="x.csv")
    assert np.loadtxt(found.path, delimiter=",") == pytest.approx(x)
    assert [it["iterations"] for it in found.summary["per_right_hand_side"]] == [0, 9]


@pytest.mark.parametrize(("rows", "first"), [(9, 1), (2, 0)])
def test_a_column_that_counts_the_rows_is_not_solved_unasked(solve, tmp_path, rows, first):
    a = grid(rows).toarray()
    table = np.c_[first + np.arange(rows), 7 - 3 * np.arange(rows) ** 2]
    files = tmp_path / "a.csv", tmp_path / "b.csv"
    np.savetxt(files[0], a, delimiter=",")
    np.savetxt(files[1], table, "%d", ",")
    assert "b.csv: column 1 may be data" in refusal("solve", *files, "--dir", tmp_path / "run")
    x = np.linalg.solve(a, table)
    assert solve(*files, row_labels="yes", ranks=2).x == pytest.approx(x[:, 1])
    assert solve(*files, row_labels="no").x == pytest.approx(x)


def test_they_share_their_exchanges_and_are_planned(solve):
    words = ["poisson:20x20x20", "random:8000x12"]
    found = solve(*words, ranks=2, tolerance=1e-300, max_iterations=20, code=3)
    plan = json.loads(succeed("solve", *words, "--dry-run", "--ranks=2", "--json").stdout)
    assert plan["device_bytes"] == pytest.approx(found.summary["per_rank"][0]["peak_memory"], 0.1)
    counts = succeed("solve", *words, "--dry-run", "--ranks=2", "--traffic", "--json").stdout
    step = json.loads(counts)["step"]
    assert (step["exchanges"], step["bytes"]) == (2, 12 * 400 * 8)


@pytest.mark.parametrize(
    ("b", "guess", "cause"),
    [
        (np.ones((2, 12)), None, "transpose it"),
        (np.ones((12, 2)), np.ones(12), "the initial guess must be 2 columns of 12"),
        (np.r_[np.ones((11, 2)), [[1, np.inf]]], None, "element 12 of column 2: inf"),
    ],
)
def test_vectors_that_do_not_fit_are_refused(tmp_path, b, guess, cause):
    options = {"dir": tmp_path / "run"}
    np.save(tmp_path / "b.npy", b)
    if guess is not None:
        options["initial_guess"] = tmp_path / "guess.npy"
        np.save(options["initial_guess"], guess)
    assert cause in refusal("solve", "poisson:3x2x2", tmp_path / "b.npy", *flags(options), ranks=2)
