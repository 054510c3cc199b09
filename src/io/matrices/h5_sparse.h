/* Sparse matrices as HDF5 groups, for this folder only: data, indices and indptr as in SciPy, or
 * MATLAB's data, ir and jc. A group's name may end in :csr or :csc, to say which it is. */
#pragma once

#include "io/hdf5/h5.h"
#include "io/matrices/matrix_file.h"

bool h5_sparse_is_group(const H5File *h5, const char *name);

typedef enum {
    H5_SPARSE_NO_PART,
    H5_SPARSE_POINTERS, /* each sparse group has one */
    H5_SPARSE_OTHER_PART
} H5SparsePart;

/* What a dataset is to the group that holds it. */
H5SparsePart h5_sparse_part(const H5File *h5, const char *group, const char *dataset);

/* Not collective. Describes the group that is the file's `dataset`, for sparse_arrays_open. */
Status h5_sparse_describe(H5File *h5, MatrixFile *file);
