/* Sparse matrices that a file stores as three arrays: SciPy's .npz, PETSc's Mat, and groups in
 * HDF5. A format describes the arrays and reads ranges of them. This module checks them, and turns
 * them into entries. A rank holds one bounded piece of each array.
 *
 * A line is a row, or in a matrix that is stored by columns a column. */
#pragma once

#include "io/matrices/matrix_file.h"

typedef enum { SPARSE_COMPRESSED, SPARSE_COORDINATES, SPARSE_DIAGONALS } SparseLayout;

/*          compressed (CSR, CSC, BSR)    coordinates (COO)    diagonals (DIA)
 * major    where each line starts        each entry's line    each diagonal's offset
 * minor    each block's place in it      its place in it      none
 * values   each block's values           its value            each diagonal's, by column */
typedef enum { ARRAY_MAJOR, ARRAY_MINOR, ARRAY_VALUES, SPARSE_ARRAYS } SparseArray;

/* How a format reads an array. None of these is collective. */
typedef struct {
    /* `stream` is zeroed memory. It is closed only if this succeeds. */
    Status (*open)(const MatrixFile *file, SparseArray array, void *stream);

    /* Gives doubles of the values, and int64_t of the other arrays. Ranges mostly go forwards. */
    Status (*read)(void *stream, Range range, void *numbers);

    /* Returns `status`, or a failure that explains it. At least one rank has `verifies` set, for
     * any check that takes the whole array. */
    Status (*close)(void *stream, bool verifies, Status status);

    size_t stream_bytes;
} ArrayReader;

typedef struct {
    const char *name; /* for messages; NULL if there is no such array */
    int64_t length;
} ArrayShape;

/* The first member of a format's state. */
typedef struct {
    const ArrayReader *reader;
    SparseLayout layout;
    ArrayShape shapes[SPARSE_ARRAYS];
    bool has_lengths; /* the major array holds the lines' lengths, not their starts */

    /* The values of one index: a block of BSR, a diagonal of DIA as one row, and else 1 by 1. */
    int64_t block_rows;
    int64_t block_columns;
    bool is_fortran; /* the values' first subscript, which is their index, varies fastest */

    /* Of a symmetric CSR matrix that stores only its upper triangle of blocks: their size. Else 0.
     */
    int64_t mirrored_blocks;

    /* Set by sparse_arrays_open. Compressed lines are cut into even parts, and these are the
     * numbers of indices before each. */
    int parts;
    int64_t *part_starts;
} SparseArrays;

/* Collective, as the last step of a format's `open`, which has set the file's shape and state.
 * Checks the arrays' lengths and the lines' starts, and takes over as the file's format. */
Status sparse_arrays_open(World *world, MatrixFile *file);

/* The matrix or a window of it, with lines for rows. */
static inline Window sparse_arrays_oriented(const MatrixFile *file, Window window)
{
    return file->by_columns ? window_turned(window) : window;
}

/* The whole matrix in that orientation, counted in blocks if it is compressed. */
static inline Window sparse_arrays_extent(const MatrixFile *file)
{
    const SparseArrays *arrays = file->state;
    Window whole = sparse_arrays_oriented(file, (Window){{0, file->rows}, {0, file->columns}});
    if (arrays->layout == SPARSE_COMPRESSED) {
        whole.rows.count /= arrays->block_rows;
        whole.columns.count /= arrays->block_columns;
    }
    return whole;
}
