"""Matrix files: what is read, what is refused, and what is written."""

import gzip
import io

import h5py
import numpy as np
import pytest
import scipy.io
import scipy.sparse

from harness import inspect, refusal
from products import normal

SMALL = np.array([[1.5, -2, 0], [4, 0.25, 6]])
BANNER = "%%MatrixMarket matrix coordinate real general\n"
ARRAY = BANNER.replace("coordinate", "array")


@pytest.fixture
def read(multiply):
    """A file's entries, by way of its product with the identity."""

    def entries(name, columns, **options):
        return multiply(name, np.eye(columns), **options).c

    return entries


def npy_bytes(matrix, version=None):
    out = io.BytesIO()
    np.lib.format.write_array(out, matrix, version)
    return out.getvalue()


@pytest.mark.parametrize(
    ("kind", "order", "version"),
    [("<f8", "F", 1), (">f8", "C", 2), (">f4", "F", 3), ("<f2", "C", 1), (">f2", "F", 1),
     ("<i8", "C", 1), (">i2", "C", 1), ("i1", "F", 1), (">u4", "C", 1), ("?", "C", 1)],
)  # fmt: skip
def test_npy_of_any_type_and_order_is_read(read, tmp_path, kind, order, version):
    values = normal(1, 13, 21) * np.logspace(-6, 1.4, 21)
    matrix = np.array(np.abs(values) if "u" in kind else values, kind, order=order)
    (tmp_path / "named.wrongly").write_bytes(npy_bytes(matrix, (version, 0)))
    found = read(tmp_path / "named.wrongly", 21, ranks=4, grid_columns=2)
    assert (found == matrix).all()


@pytest.mark.parametrize(
    ("kinds", "expected"), [("ff", "f"), ("fe", "f"), ("fd", "d"), ("fi", "d"), ("ii", "d")]
)
def test_the_precision_is_single_when_both_factors_are(multiply, kinds, expected):
    assert multiply(*(np.ones((2, 2), kind) for kind in kinds)).c.dtype == expected


@pytest.mark.parametrize("output", ["c.npy", "c.h5"])
@pytest.mark.parametrize("shapes", [[(37, 23), (23,)], [(23,), (23, 37)]])
def test_a_vector_gives_a_vector(multiply, shapes, output):
    a, b = (np.round(10 * normal(1, *shape)) for shape in shapes)
    product = multiply(a, b, ranks=4, grid_columns=2, output=output)
    found = product.c if output == "c.npy" else h5py.File(product.path)["C"][:]
    np.testing.assert_array_equal(found, a @ b, strict=True)


def test_hdf5_gives_the_named_dataset_or_its_only_matrix(read, tmp_path):
    matrix, path = normal(1, 30, 17), tmp_path / "data.h5"
    with h5py.File(path, "w", userblock_size=1024) as file:
        file.create_dataset("deep/x", data=matrix, dtype=">f8", chunks=(7, 5), compression="gzip")
        file["axis"] = np.arange(17) > 4
    assert (read(path, 17, ranks=6, grid_columns=3) == matrix).all()
    assert (read(f"{path}:/axis", 17) == (np.arange(17) > 4)).all()
    assert inspect(path)["dataset"] == "/deep/x"

    with h5py.File(path, "r+") as file:
        file["z"], file["cube"] = np.ones((2, 2), complex), np.ones((2, 2, 2))
        file.create_dataset("zipped", data=np.ones(99), compression="lzf")
    for name, message in [
        ("", "/deep/x, /z, /zipped, which is not one matrix"),
        (":/y", "has no dataset /y; it holds /axis"),
        (":/z", "/z: holds complex numbers"),
        (":/zipped", "is compressed with 'lzf'"),
        (":/cube", "has 3 dimensions"),
    ]:
        assert message in refusal("inspect", f"{path}{name}", ranks=2)
    path.write_bytes(path.read_bytes()[:-100])
    assert "truncated" in refusal("matmul", f"{path}:/deep/x", "random:17x2", cwd=tmp_path)


@pytest.mark.parametrize("symmetry", ["general", "symmetric", "skew-symmetric"])
@pytest.mark.parametrize("layout", ["array", "coordinate"])
def test_matrix_market_is_read_as_scipy_writes_it(read, tmp_path, layout, symmetry):
    matrix = normal(1, 700, 700) * (normal(2, 700, 700) > (-9 if layout == "array" else 0))
    matrix = matrix + {"general": 0, "symmetric": 1, "skew-symmetric": -1}[symmetry] * matrix.T
    out = io.BytesIO()
    stored = matrix if layout == "array" else scipy.sparse.coo_array(matrix)
    scipy.io.mmwrite(out, stored, symmetry=symmetry, precision=17)
    path = tmp_path / "a.mtx"
    path.write_bytes(gzip.compress(out.getvalue(), 1) if symmetry == "general" else out.getvalue())
    assert (read(path, 700, ranks=3) == matrix).all()


def test_repeated_entries_add_up_in_the_files_order_on_any_ranks(read, tmp_path):
    random = np.random.default_rng(1)
    rows, columns = random.integers(0, 9, (2, 200000))
    values = random.standard_normal(200000)
    lines = [f"{i + 1} {j + 1} {v:.17g}" for i, j, v in zip(rows, columns, values, strict=True)]
    path = tmp_path / "a.mtx"
    path.write_text(f"{BANNER}9 9 200000\n" + "\n".join(lines))
    expected = np.zeros((9, 9))
    np.add.at(expected, (rows, columns), values)
    for ranks in (1, 5):
        assert (read(path, 9, ranks=ranks) == expected).all()

    lines[150000] = "1 10 1"
    path.write_text(f"{BANNER}9 9 200000\n" + "\n".join(lines))
    assert "line 150003: the column 10 is not one of 1 to 9" in refusal("inspect", path, ranks=3)


def test_public_matrix_market_files_are_read_as_by_scipy(read, real_files):
    paths = [
        *real_files.parent.glob("matrix-market/*.mtx"),
        real_files.parent / "matrices" / "lp_e226.mtx",
    ]
    assert len(paths) > 20
    for path in paths:
        if "complex" in path.name:
            assert "holds complex numbers" in refusal("inspect", path)
            continue
        if "vector" in path.name:
            expected = np.array([101, 202, 0, 404])
        else:
            lines = [line.strip() for line in path.read_text().splitlines() if line.strip()]
            text = "%%" + "\n".join(lines).lstrip("%") + "\n"
            expected = scipy.sparse.coo_array(scipy.io.mmread(io.StringIO(text))).toarray()
        assert (read(path, expected.shape[-1]) == expected).all(), path


def test_a_public_harwell_boeing_file_is_refused_as_that(real_files):
    assert "Harwell-Boeing" in refusal("inspect", real_files.parent / "matrices" / "bcsstk01.rsa")


def test_inspect_counts_what_is_not_zero_without_making_the_matrix_dense(tmp_path):
    path = tmp_path / "a.mtx"
    entries = "1 1 2\n5 1 3\n7 7 0\n1000000 2 1\n1000000 2 -1\n"
    path.write_text(BANNER.replace("general", "symmetric") + "1000000 1000000 5\n" + entries)
    found = inspect(path, ranks=3)
    assert [found[key] for key in ("format", "rows", "columns", "nonzeros")] == [
        "matrix-market",
        10**6,
        10**6,
        3,
    ]


def test_a_row_of_csv_may_be_longer_than_a_block(multiply, tmp_path):
    matrix = np.round(normal(1, 9, 40000) * 1e6)
    np.savetxt(tmp_path / "a.csv", matrix, delimiter=",")
    product = multiply(tmp_path / "a.csv", np.ones((40000, 2)), ranks=3)
    assert (product.c == matrix.sum(axis=1, keepdims=True)).all()


BAD_FILES = {
    "is truncated: it has 168 bytes": npy_bytes(SMALL)[:-8],
    "is truncated: it ends in its header": npy_bytes(SMALL)[:40],
    "has more than one array": npy_bytes(SMALL) * 2,
    "bad: holds complex numbers": npy_bytes(SMALL.astype(complex)),
    "has 3 dimensions": npy_bytes(np.ones((2, 3, 1))),
    "holds the type '<U1'": npy_bytes(np.array([["a"]])),
    "holds records": npy_bytes(np.zeros(2, "f8,i4")),
    "has no 'shape'": npy_bytes(SMALL).replace(b"(2, 3)", b"(2,-3)"),
    "its zip directory cannot be read": b"PK\3\4" + bytes(40),
    "unknown format": bytes(range(200)),
    "the file is empty": b"",
    "line 1: holds complex numbers": BANNER.replace("real", "complex") + "2 3 1\n1 1 1 0\n",
    "after 2 of 3 entries": BANNER + "2 3 3\n1 1 1\n2 2 1\n",
    "too short for its 1000000000000 entries": ARRAY + "1000000 1000000\n1\n",
    "more than the 1 entries": BANNER + "2 3 1\n1 1 1\n2 2 1\n",
    "line 4: 2 numbers, where an entry has 3": BANNER + "2 3 2\n1 1 1\n2 2",
    "line 3: the row 0 is not one of 1 to 2": BANNER + "2 3 1\n0 1 1\n",
    "must be square": BANNER.replace("general", "symmetric") + "2 3 1\n1 1 1\n",
    "the banner's symmetry": BANNER.replace("general", "diagonal") + "2 3 1\n1 1 1\n",
    "the limit is 2^30": BANNER + "3000000000000 3 1\n1 1 1\n",
    "cannot be unpacked": gzip.compress((BANNER + "2 3 1\n1 1 1\n").encode())[:-6],
    "line 2: 2 columns, where the first row has 3": "1,2,3\n4,5",
    "line 2: column 2 is empty": "1,2,3\n4,,6\n",
    "is a MAT-file": b"MATLAB 7.3 MAT-file".ljust(600, b"\0"),
}


@pytest.mark.parametrize("message", BAD_FILES)
def test_a_bad_file_is_refused_by_name_and_the_output_is_left(tmp_path, message):
    content = BAD_FILES[message]
    (tmp_path / "bad").write_bytes(content.encode() if isinstance(content, str) else content)
    (tmp_path / "c.npy").write_text("precious")
    words = ["bad", "random:3x2", "--output", "c.npy", "--overwrite", "--device", "cpu"]
    error = refusal("matmul", *words, ranks=2, cwd=tmp_path)
    assert error.startswith("slabwise: error: bad: ")
    assert message in error
    assert sorted(path.name for path in tmp_path.iterdir()) == ["bad", "c.npy"]
    assert (tmp_path / "c.npy").read_text() == "precious"


READERS = {
    "c.npy": np.load,
    "c.csv": lambda path: np.loadtxt(path, delimiter=","),
    "c.mtx": scipy.io.mmread,
    "deep/c.mtx.gz": scipy.io.mmread,
    "c.h5": lambda path: h5py.File(path)["C"][:],
    "c.hdf5:/my/result": lambda path: h5py.File(str(path).partition(":")[0])["my/result"][:],
}


@pytest.mark.parametrize("kind", [np.float32, np.float64])
@pytest.mark.parametrize("output", READERS)
def test_each_format_of_output_keeps_every_bit(multiply, output, kind):
    matrix = kind(normal(1, 610, 435) * np.logspace(-30, 30, 435))
    product = multiply(matrix, np.eye(435, dtype=kind), ranks=4, grid_columns=2, output=output)
    assert (kind(READERS[output](product.path)) == matrix).all()
    assert not list(product.folder.rglob("*.part*"))


def test_no_break_spaces_count_as_spaces(tmp_path):
    (tmp_path / "a.mtx").write_text(BANNER.replace(" ", "\u00a0") + "2 3 1\n2 3 4\n")
    assert inspect(tmp_path / "a.mtx")["columns"] == 3
    (tmp_path / "a.csv").write_text(",a,b\n\u00a0\nx,1,2\u00a0\n\u00a0\n")
    assert [inspect(tmp_path / "a.csv")[key] for key in ("rows", "columns")] == [1, 2]
