/* The datasets of a sparse matrix in HDF5, for this folder only. Nothing here is collective. */
#pragma once

#include "io/hdf5/h5_packing.h"
#include "io/hdf5/h5_table.h"
#include "io/matrices/sparse_arrays.h"

/* A MatrixFile's state. */
typedef struct {
    SparseArrays arrays;
    H5Table tables[SPARSE_ARRAYS];
    Packing packing; /* of the values */
} H5Arrays;

/* Checks a dataset in the group, and enters it in the file's state. */
Status h5_array_describe(H5File *h5, const char *group, const char *name, SparseArray array,
                         MatrixFile *file);

extern const ArrayReader H5_ARRAY_READER;
