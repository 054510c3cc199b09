"""Sparse matrices in SciPy's .npz, PETSc's binary format and HDF5, against SciPy."""

import io
import zipfile
from unittest import mock

import numpy as np
import pytest
import scipy.sparse as sparse
from batch import read_tables

from harness import inspect, refusal
from sparse_files import arrays_of, hdf5_bytes, npz_bytes, petsc_bytes
from systems import grid, residual

RANDOM = np.random.default_rng(1)
DENSE = RANDOM.integers(-9, 9, (6, 12)) * (RANDOM.random((6, 12)) < 0.4) / 8
DENSE[[0, 3]], DENSE[4], DENSE[:, 2] = 0, np.arange(12) + 0.5, 0
CSR, CSC, COO = sparse.csr_matrix(DENSE), sparse.csc_matrix(DENSE), sparse.coo_matrix(DENSE)
SQUARE = CSR[:, :6]
B = np.arange(6) - 2.5
MESSY = sparse.csr_matrix(([1e16, 5, -1e16, 0, 3, 4], [2, 0, 2, 1, 1, 1], [0, 4, 4, 6]), (3, 3))
ANNDATA = {"encoding-type": "csr_matrix", "shape": CSR.shape}
MATLAB = {"MATLAB_class": np.bytes_("double"), "MATLAB_sparse": np.uint64(6)}


def changed(array, at, value):
    array = array.copy()
    array[at] = value
    return array


def as_zip64(matrix, compressed):
    with mock.patch.object(zipfile, "ZIP64_LIMIT", 10):
        content = npz_bytes(matrix, compressed)
    assert b"PK\6\6" in content
    return content


def good_npz():
    padded = np.arange(1.0, 57).reshape(4, 14)
    padded[0, 11] = np.nan
    diagonals = sparse.dia_matrix((padded, [-2, 0, 3, 11]), CSR.shape)
    blocks = CSR.tobsr((2, 3))
    matrices = [CSR, CSC, COO, blocks, blocks.T, diagonals, CSR.todia(), MESSY, MESSY.T]
    matrices += [MESSY.tocoo(), sparse.csr_array(CSR), sparse.coo_array(COO), CSR[4:5]]
    matrices += [(8 * CSR).astype(kind) for kind in ("f4", "i1", "i8", "u2", "?")]
    matrices += [sparse.csr_matrix((2, 3)), sparse.coo_matrix((2, 3)), sparse.dia_matrix((2, 3))]
    matrices += [sparse.coo_array(B), sparse.csr_array(B)]
    files = [npz_bytes(matrix, compressed) for matrix in matrices for compressed in (True, False)]
    files += [
        as_zip64(CSR, True),
        as_zip64(CSC, False),
        npz_bytes(CSR, indices=CSR.indices.astype("i8"), indptr=CSR.indptr.astype(">i8")),
        npz_bytes(CSR, format="csr"),
        npz_bytes(blocks, data=np.asfortranarray(blocks.data)),
        npz_bytes(diagonals, data=np.asfortranarray(padded)),
        npz_bytes(COO, row=None, col=None, coords=np.array([COO.row, COO.col])),
    ]
    return [(file, sparse.load_npz(io.BytesIO(file))) for file in files]


def as_sbaij(size):
    """A symmetric matrix, and what PETSc writes of it."""
    whole = (SQUARE + SQUARE.T).toarray() + np.eye(6)
    blocks = np.arange(6) // size
    upper = sparse.bsr_matrix(whole * (blocks[:, None] <= blocks), blocksize=(size, size))
    return whole, upper.tocsr()


def good_petsc():
    widths = [{"integer": i, "scalar": s} for i in (">i4", ">i8") for s in (">f4", ">f8")]
    cases = [(petsc_bytes(it, **how), it) for it in (CSR, B, DENSE) for how in widths]
    cases += [(petsc_bytes(CSR, B, [3, 1], -B, **how), CSR) for how in widths]
    cases += [((petsc_bytes(CSR, B, [3, 1], -B, **how), ":4"), -B) for how in widths]

    # With the Vec, these have the size of a Mat alone whose scalars are twice as wide.
    for scalar, nonzeros in (">f4", 8), (">f8", 7):
        mat = sparse.csr_matrix((np.arange(36) >= 36 - nonzeros).reshape(6, 6) * 1.5)
        cases += [(petsc_bytes(mat, B, scalar=scalar), mat)]
    for whole, upper in map(as_sbaij, (1, 2, 3)):
        cases += [((petsc_bytes(upper), ":sbaij"), whole)]
        cases += [((petsc_bytes(B, upper), ":2:aij"), upper)]
    cases += [(petsc_bytes(sparse.diags(B)), np.diag(B))]
    return [*cases, ((petsc_bytes(CSR, SQUARE), ":2"), SQUARE)]


def good_hdf5():
    h5sparse = {"h5sparse_format": "csc", "h5sparse_shape": CSC.shape}
    unmarked = hdf5_bytes(arrays_of(SQUARE), {"shape": (6, 6)})
    of_matlab = {"data": CSC.data, "ir": CSC.indices.astype("u8"), "jc": CSC.indptr.astype("u8")}
    return [
        (hdf5_bytes(arrays_of(CSR), ANNDATA, "X", chunks=(3,), compression="gzip"), CSR),
        ((hdf5_bytes(arrays_of(CSC), h5sparse, "a/b"), ":/a/b"), CSC),
        (hdf5_bytes(arrays_of(MESSY, b=B), {"format": np.bytes_("csr"), "shape": (3, 3)}), MESSY),
        (hdf5_bytes(arrays_of(CSC, shape=CSC.shape), {}, "/"), CSC),
        (hdf5_bytes(arrays_of(CSR != 0), {"shape": CSR.shape}), CSR != 0),
        (hdf5_bytes(arrays_of(sparse.csr_matrix((6, 1))), {"shape": (6, 1)}), np.zeros(6)),
        ((unmarked, ":/A:csr"), SQUARE),
        ((unmarked, ":A:csc"), SQUARE.T),
        (hdf5_bytes(of_matlab, MATLAB, heading=b"MATLAB 7.3 MAT-file"), CSC),
        (hdf5_bytes({"jc": np.zeros(3, "u8")}, MATLAB), np.zeros((6, 2))),
    ]


def damaged_arrays():
    """Changes to the arrays of CSR, by the words of their refusal."""
    return [
        ("not monotone from 0: element 5 is", {"indptr": changed(CSR.indptr, 5, 1)}),
        ("starts at 1, not at 0; if", {"indptr": CSR.indptr + 1, "indices": CSR.indices + 1}),
        ("is 12, not one of 0 to 11", {"indices": changed(CSR.indices, -1, 12)}),
        ("is -1, not one of 0 to 11", {"indices": changed(CSR.indices, 0, -1)}),
        ("by the shape it should have 7", {"indptr": CSR.indptr[:-1]}),
        (f"it should have {CSR.nnz}", {"data": CSR.data[:-1]}),
        (f"there are {CSR.nnz - 1} entries", {"indptr": changed(CSR.indptr, -1, CSR.nnz - 1)}),
        ("there are more than", {"indptr": changed(CSR.indptr, -1, CSR.nnz + 1)}),
        ("there are at least", {"indptr": changed(CSR.indptr.astype("i8"), -1, 2**63 - 1)}),
        ("indices that are not integers", {"indices": CSR.indices / 1}),
        ("holds complex numbers", {"data": CSR.data * 1j}),
        ("has 2 dimensions, not 1", {"data": CSR.data[None]}),
        ("is missing", {"indices": None}),
    ]


def with_field(content, offset, value):
    """Sets four bytes of data.npy's record in the zip directory."""
    at = content.rindex(b"data.npy") - 46 + offset
    return content[:at] + value.to_bytes(4, "little") + content[at + 4 :]


def bad_npz():
    dense, stored = io.BytesIO(), npz_bytes(CSR, compressed=False)
    np.savez(dense, a=DENSE)
    wild = changed(CSR.indices, 0, 99)
    return [(npz_bytes(CSR, **changes), words) for words, changes in damaged_arrays()] + [
        (dense.getvalue(), "such as numpy.savez writes"),
        (npz_bytes(CSR, format=None), "whether it is CSR or CSC"),
        (npz_bytes(CSR, format=b"lil"), "has the format 'lil'"),
        (npz_bytes(CSR, shape=(2**62, 12)), "0 to 2^40 rows"),
        (npz_bytes(CSR, shape=(6, -12)), "0 to 2^40 rows"),
        (npz_bytes(COO, shape=(6, 12, 1)), "has 3 dimensions"),
        (npz_bytes(COO, row=changed(COO.row, 9, 6)), "element 10 of row.npy is 6"),
        (npz_bytes(COO, row=COO.row[1:]), "the counts disagree"),
        (npz_bytes(CSR.tobsr((2, 3)), shape=(6, 13)), "blocks of 2x3 do not tile"),
        (npz_bytes(CSR)[:-30], "is truncated"),
        (with_field(npz_bytes(CSR), 16, 0), "data.npy: is damaged: CRC error"),
        (with_field(npz_bytes(CSR), 24, 2**31), "data.npy: is damaged: it claims 2147483648"),
        (stored.replace(CSR.data.tobytes(), (-CSR.data).tobytes()), "data.npy: is damaged: CRC"),
        (stored.replace(CSR.indices.tobytes(), wild.tobytes()), "indices.npy: is damaged: CRC"),
    ]


def bad_petsc():
    whole = petsc_bytes(CSR, B)

    def with_integer(at, value):
        return changed(np.frombuffer(whole, ">i4"), at, value).tobytes()

    return [
        (whole[:10], "it ends in a header"),
        (whole[:100], "object 1 would end at"),
        (whole[:-1], "object 2 would end at"),
        (whole + bytes(8), f"another class than Mat, Vec and IS at byte {len(whole)}"),
        (with_integer(1, -6), "negative size"),
        (with_integer(3, 2**31 - 1), "is truncated"),
        (with_integer(4, -1), "row 1 has a negative length"),
        (with_integer(4, 1), "the counts disagree"),
        (with_integer(10, 12), "element 1 of the column indices is 12"),
        (petsc_bytes(CSR, B, scalar=">c16"), "holds complex numbers"),
        (petsc_bytes(CSR, CSR), "holds 2 Mat and 0 Vec"),
        (petsc_bytes(B, B), "holds 0 Mat and 2 Vec"),
        ((whole, ":3"), "numbered from 1 to 2"),
        ((petsc_bytes(CSR, [1]), ":2"), "is an IS"),
        *((petsc_bytes(as_sbaij(size)[1]), "may be half of a symmetric") for size in (1, 2, 3)),
        ((petsc_bytes(as_sbaij(1)[1].T), ":sbaij"), "is not of type SBAIJ"),
    ]


def bad_hdf5():
    whole = hdf5_bytes(arrays_of(CSR), ANNDATA)
    cases = [(hdf5_bytes(arrays_of(CSR, **it), ANNDATA), words) for words, it in damaged_arrays()]
    return [
        *cases,
        (whole[:-9], "truncated"),
        ((whole, ":/A:csc"), "its encoding-type is 'csr_matrix', not csc"),
        ((whole, ":/B"), "has no dataset /B; it holds /A"),
        (hdf5_bytes(arrays_of(CSR, other=DENSE), ANNDATA), "holds /A, /A/other, which is not one"),
        (hdf5_bytes(arrays_of(SQUARE), {"shape": (6, 6)}), "name it as FILE:/A:csr or"),
        (hdf5_bytes(arrays_of(CSR), {}), "has no shape"),
        (hdf5_bytes(arrays_of(CSR), {"shape": (6, 2**62)}), "from 0 to 2^40"),
        (hdf5_bytes(arrays_of(CSC), ANNDATA), "by the shape it should have 7"),
        (hdf5_bytes(arrays_of(CSR), ANNDATA | {"format": "bsr"}), "its format is 'bsr'"),
    ]


def fares_as(reading, right):
    if isinstance(right, str):
        return right in reading.refusal
    dense = right.toarray() if sparse.issparse(right) else right
    return reading.rows == dense.reshape(len(dense), -1).tolist()


def test_any_number_of_ranks_reads_what_scipy_does_or_names_the_damage(tmp_path):
    cases = good_npz() + good_petsc() + good_hdf5() + bad_npz() + bad_petsc() + bad_hdf5()
    files = [file if isinstance(file, tuple) else (file,) for file, _ in cases]
    tables = [(*file, way) for way in ("--matrix", "--csr") for file in files]
    readings = read_tables(tmp_path, tables, ranks=(3, 8))
    judged = enumerate(zip(readings, 2 * [right for _, right in cases], strict=True))
    assert not [(at, found, right) for at, (found, right) in judged if not fares_as(found, right)]


def test_a_system_larger_than_the_buffers_has_one_solution_in_every_format(solve, tmp_path):
    a = grid(260, 100, wind=0.3) + 9 * sparse.identity(26000)
    b = np.cos(np.arange(26000))
    blocks = a.tobsr((2, 1))
    files = {
        "csc.npz": npz_bytes(a.tocsc()),
        "coo.npz": npz_bytes(a.tocoo(), compressed=False),
        "bsr.npz": npz_bytes(blocks, data=np.asfortranarray(blocks.data)),
        "a.h5": hdf5_bytes(arrays_of(a), ANNDATA | {"shape": a.shape}, compression="gzip"),
        "a.petsc": petsc_bytes(a, b),
    }
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    alone = solve(tmp_path / "csc.npz", b)
    assert residual(a, alone.x, b) < 1e-8
    for name in files:
        assert solve(tmp_path / name, f"{tmp_path}/a.petsc:2", ranks=3).result() == alone.result()


@pytest.mark.parametrize(
    ("content", "more"),
    [
        (npz_bytes(CSC), {"format": "npz"}),
        (petsc_bytes(CSR, B), {"format": "petsc", "right_hand_side": 2}),
        (hdf5_bytes(arrays_of(CSR), ANNDATA), {"format": "hdf5", "dataset": "/A"}),
    ],
    ids=["npz", "petsc", "hdf5"],
)
def test_inspect_and_matmul_take_each_format(multiply, tmp_path, content, more):
    (tmp_path / "a").write_bytes(content)
    common = {"rows": 6, "columns": 12, "nonzeros": CSR.nnz, "precision": "double", "vector": False}
    assert inspect(tmp_path / "a", ranks=2) == common | more
    assert np.array_equal(multiply(tmp_path / "a", DENSE.T.copy(), ranks=2).c, DENSE @ DENSE.T)


def test_the_vec_after_a_mat_is_its_right_hand_side_also_after_a_resume(solve, tmp_path):
    a, b, path = grid(5, 4), np.arange(20.0), tmp_path / "system"
    path.write_bytes(petsc_bytes(a, b, -b))
    named = solve(path, path)
    assert residual(a, named.x, b) < 1e-8
    default = solve(path, max_iterations=2, code=3)
    assert default.launch(path, resume=True, max_iterations=99, ranks=2).result() == named.result()


def test_damage_that_only_the_last_rank_finds_is_reported_once(tmp_path):
    (tmp_path / "a.npz").write_bytes(with_field(npz_bytes(SQUARE), 16, 0))
    error = refusal("solve", "a.npz", "--dry-run", "--device", "cpu", ranks=3, cwd=tmp_path)
    assert error == "slabwise: error: a.npz: data.npy: is damaged: CRC error"


def test_a_file_that_petsc_wrote_is_its_five_point_laplacian(solve, real_files):
    path = real_files.parent / "matrices" / "petsc_spd-real-int32-float64"
    b = np.arange(12.0)
    assert residual(grid(3, 4), solve(path, b, ranks=2).x, b) < 1e-8
