"""The bytes of sparse matrices in SciPy's .npz, PETSc's binary format and HDF5."""

import io

import h5py
import numpy as np
import scipy.sparse as sparse

PETSC_VEC, PETSC_MAT, PETSC_IS = 1211214, 1211216, 1211218


def npz_bytes(matrix, compressed=True, **changes):
    """What save_npz writes, with these arrays replaced, or left out for None."""
    out = io.BytesIO()
    sparse.save_npz(out, matrix, compressed)
    if changes:
        arrays = dict(np.load(io.BytesIO(out.getvalue()))) | changes
        out = io.BytesIO()
        save = np.savez_compressed if compressed else np.savez
        save(out, **{name: array for name, array in arrays.items() if array is not None})
    return out.getvalue()


def petsc_bytes(*objects, integer=">i4", scalar=">f8"):
    """Sparse matrices become a Mat, arrays a dense Mat or a Vec, and lists an IS."""

    def encode(it):
        if isinstance(it, list):
            integers, scalars = [PETSC_IS, len(it), *it], []
        elif sparse.issparse(it):
            it = sparse.csr_matrix(it)
            integers = [PETSC_MAT, *it.shape, it.nnz, *np.diff(it.indptr), *it.indices]
            scalars = it.data
        else:
            integers = [PETSC_VEC, len(it)] if it.ndim == 1 else [PETSC_MAT, *it.shape, -1]
            scalars = it
        return np.array(integers, integer).tobytes() + np.array(scalars, scalar).tobytes()

    return b"".join(map(encode, objects))


def hdf5_bytes(datasets, attributes, group="A", heading=b"", **storage):
    """A file with one group. A heading goes into its user block."""
    out = io.BytesIO()
    with h5py.File(out, "w", userblock_size=512 if heading else None) as file:
        file.require_group(group).attrs.update(attributes)
        for name, values in datasets.items():
            if values is not None:
                file[group].create_dataset(name, data=values, **storage)
    return heading + out.getvalue()[len(heading) :]


def arrays_of(matrix, **changes):
    return {"data": matrix.data, "indices": matrix.indices, "indptr": matrix.indptr} | changes
