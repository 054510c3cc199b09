"""What solve takes, writes and refuses."""

import gzip
import io

import h5py
import numpy as np
import pytest
import scipy.io
import scipy.sparse as sparse

from harness import launch, refusal, succeed
from products import normal
from systems import grid, irregular

BANNER = "%%MatrixMarket matrix coordinate real general\n"


def test_a_matrix_gives_the_same_bits_from_any_file(solve, tmp_path):
    a, random = sparse.coo_matrix(irregular(1, 300, [300])), np.random.default_rng(1)
    expected = solve(a).result()

    halves = [f"{i + 1} {j + 1} {v / 2:.17g}" for i, j, v in zip(a.row, a.col, a.data, strict=True)]
    lines = random.permutation([*halves, *halves, "7 9 0", "300 1 0"])
    text = f"{BANNER}300 300 {len(lines)}\n" + "\r\n".join(lines)
    (tmp_path / "a.mtx.gz").write_bytes(gzip.compress(text.encode()))
    np.save(tmp_path / "a.npy", np.asfortranarray(a.toarray()))
    np.savetxt(tmp_path / "a.csv", a.toarray(), fmt="%.17g", delimiter=",")
    scipy.io.mmwrite(tmp_path / "dense.mtx", a.toarray(), precision=17)
    with h5py.File(tmp_path / "a.h5", "w") as file:
        file["a"] = a.toarray()
    for name in ("a.mtx.gz", "a.npy", "a.csv", "dense.mtx", "a.h5"):
        assert solve(tmp_path / name, ranks=3).result() == expected, name


def test_repeated_entries_add_up_alike_in_any_order(solve, tmp_path):
    results = []
    for values in (["1e16", "1", "-1e16", "3"], ["3", "1", "-1e16", "1e16"]):
        (tmp_path / "a.mtx").write_text(BANNER + "1 1 4\n" + "".join(f"1 1 {v}\n" for v in values))
        results.append(solve(tmp_path / "a.mtx", np.ones(1)).x)
    assert results[0] == results[1] == 0.25


def test_vectors_come_in_any_format(solve, tmp_path):
    a, b = grid(9), normal(1, 9) * (np.arange(9) % 3)
    np.save(tmp_path / "row.npy", b[None])
    np.savetxt(tmp_path / "column.csv", b, fmt="%.17g")
    np.savetxt(tmp_path / "row.csv", b[None], fmt="%.17g", delimiter=",")
    scipy.io.mmwrite(tmp_path / "dense.mtx", b[:, None], precision=17)
    scipy.io.mmwrite(tmp_path / "sparse.mtx", sparse.coo_matrix(b[None]), precision=17)
    with h5py.File(tmp_path / "b.h5", "w") as file:
        file["b"] = b
    paths, expected = list(tmp_path.iterdir()), solve(a, b).result()
    for path in paths:
        assert solve(a, path, ranks=2).result() == expected, path


def test_the_solution_takes_the_format_of_its_name(solve):
    expected = solve("poisson:4x3x2", "random:24x1").x
    for name, read in [
        ("x.mtx", lambda path: scipy.io.mmread(path)[:, 0]),
        ("x.csv", np.loadtxt),
        ("x.h5", lambda path: h5py.File(path)["x"][:]),
    ]:
        found = solve("poisson:4x3x2", "random:24x1", ranks=3, output=name)
        assert read(found.path).tolist() == expected.tolist(), name


@pytest.mark.heavy
def test_public_matrix_market_files_are_solved_as_by_numpy(solve, real_files):
    solved = 0
    for path in sorted(real_files.parent.glob("matrix-market/*.mtx")):
        if "complex" in path.name or "vector" in path.name:
            assert ("complex numbers" if "complex" in path.name else "square") in refusal(
                "solve", path
            )
            continue
        lines = [line.strip() for line in path.read_text().splitlines() if line.strip()]
        text = "%%" + "\n".join(lines).lstrip("%") + "\n"
        a = sparse.coo_matrix(scipy.io.mmread(io.StringIO(text))).toarray().astype(float)
        if a.shape[0] != a.shape[1]:
            assert "square" in refusal("solve", path)
            continue
        b = a @ normal(1, len(a))
        assert a @ solve(path, b, ranks=2, tolerance=1e-12).x == pytest.approx(b, abs=1e-8), path
        solved += 1
    assert solved > 15
    assert "is 223x472" in refusal("solve", real_files.parent / "matrices" / "lp_e226.mtx")


@pytest.mark.parametrize(
    ("entries", "words"),
    [
        ("2 3 1\n1 1 1\n", "a.mtx: is 2x3, and solve needs a square matrix"),
        ("2 2 2\n1 1 1\n3 2 1\n", "a.mtx: line 4: the row 3 is not one of 1 to 2"),
        ("2 2 2\n1 0 1\n2 2 1\n", "a.mtx: line 3: the column 0 is not one of 1 to 2"),
        ("2 2 3\n1 1 1\n2 2 1\n", "a.mtx: is truncated: it ends at line 4, after 2 of 3 entries"),
        ("2 2 1\n1 1 1\n2 2 1\n", "has more than the 1 entries"),
        ("2 2 2\n1 1 1\n2 2 nan\n", "a.mtx: line 4: nan is not a finite number"),
        ("1 1 2\n1 1 1e308\n1 1 1e308\n", "row 1, column 1: inf is not a finite number"),
        ("2 2 3\n1 1 1e308\n1 2 1e308\n2 2 1\n", "the sum of row 1 overflows"),
        ("0 0 0\n", "has no rows"),
    ],
)
def test_a_bad_matrix_is_refused_with_the_place_and_the_cause(tmp_path, entries, words):
    (tmp_path / "a.mtx").write_text(BANNER + entries)
    (tmp_path / "x.npy").write_text("mine")
    command = ["solve", "a.mtx", "--output", "x.npy", "--overwrite"]
    assert words in refusal(*command, ranks=3, cwd=tmp_path)
    assert (tmp_path / "x.npy").read_text() == "mine"


@pytest.mark.parametrize(
    ("words", "error"),
    [
        ([], "solve needs a matrix"),
        (["poisson:2x2"], "poisson:NXxNYxNZ"),
        (["poisson:20000x20000x20000"], "2^40 points"),
        (
            ["poisson:2x2x2", "b.npy"],
            "is a vector of 3, but the right-hand side must be one vector of 8",
        ),
        (["poisson:2x2x2", "--initial-guess", "random:8x2"], "is 8x2, but the initial guess"),
        (["poisson:1x1x1", "poisson:1x1x1"], "is a matrix"),
        (["poisson:3x1x1", "b.npy"], "b.npy: element 2: inf is not a finite number"),
        (["swap.npy", "--preconditioner", "jacobi"], "row 1 has a zero on the diagonal"),
        (["swap.npy", "--output", "swap.npy", "--overwrite"], "swap.npy"),
        (["nan.npy"], "nan.npy: row 2, column 1: nan is not a finite number"),
        (["swap.npy", "--tolerance", 0], "--tolerance"),
    ],
)
def test_a_bad_system_is_refused(tmp_path, words, error):
    np.save(tmp_path / "b.npy", [1, np.inf, 3])
    np.save(tmp_path / "nan.npy", [[1, 0], [np.nan, 1]])
    np.save(tmp_path / "swap.npy", [[0.0, 1], [1, 0]])
    assert error in refusal("solve", *words, ranks=2, cwd=tmp_path)


def test_a_system_too_large_for_memory_is_refused_at_once(tmp_path):
    words = ["poisson:1024x1024x1024", "--method", "gmres", "--gmres-restart", 10000]
    assert "not enough memory" in refusal("solve", *words, code=1, cwd=tmp_path)


@pytest.mark.host_memory
def test_reading_takes_host_memory_in_proportion_to_the_nonzeros(solve):
    small, large = (solve(grid(side, side), max_iterations=0, code=3).summary for side in (9, 500))
    peaks = [summary["per_rank"][0]["peak_host_memory"] for summary in (small, large)]
    vectors = 8 * 2 * 8 * large["rows"]  # and a checkpoint's copy of them
    assert 16 < (peaks[1] - peaks[0] - vectors) / large["nonzeros"] < 48


def test_run_ini_repeats_a_solve(solve, tmp_path):
    first = solve(grid(7, 8, wind=0.3), normal(1, 56), initial_guess=np.ones(56), tolerance=1e-5)
    again = ["solve", first.dir / "run.ini", "--device", "cpu"]
    succeed(*again, "--output", "again.npy", cwd=tmp_path)
    assert (tmp_path / "again.npy").read_bytes() == first.path.read_bytes()
    assert launch(*again, cwd=tmp_path).returncode == 2  # its output exists
