/* The arrays in a .npz, which is a zip archive of .npy files. */
#pragma once

#include "io/archive.h"
#include "io/matrices/npy_header.h"
#include "io/matrices/sparse_arrays.h"

typedef struct {
    World *world;
    Archive *archive;
    int64_t bytes;
} NpzFile;

/* These three are collective. The first refuses an array that does not fill its member. */
Status npz_read_header(const NpzFile *npz, const char *name, NpyHeader *header);

/* A short string, in bytes or in Unicode. */
Status npz_read_text(const NpzFile *npz, const char *name, ShortText *text);

/* A shape: one or two integers. */
Status npz_read_shape(const NpzFile *npz, const char *name, int *dimensions, int64_t sides[2]);

/* A MatrixFile's state. Each array lies in the member of its name. */
typedef struct {
    SparseArrays arrays;
    int64_t archive_bytes;
    int64_t starts[SPARSE_ARRAYS]; /* in the members, in bytes */
    NumberType types[SPARSE_ARRAYS];
} NpzMatrix;

extern const ArrayReader NPZ_ARRAY_READER;
