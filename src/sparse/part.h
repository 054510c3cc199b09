/* A slab's interior rows, or its boundary rows, on the device and in the form of
 * kernels/sparse/spmv.h. A boundary row has a column of another rank. */
#pragma once

#include "sparse/halo.h"

typedef enum { INTERIOR, BOUNDARY, ROW_KINDS } RowKind;

static inline RowKind part_kind_of(const SparseSlab *slab, Range entries)
{
    bool is_interior =
        entries.count == 0 || (range_holds(slab->rows, slab->columns[entries.first]) &&
                               range_holds(slab->rows, slab->columns[range_end(entries) - 1]));
    return is_interior ? INTERIOR : BOUNDARY;
}

/* Start it zeroed. */
typedef struct {
    SparseRows rows;
    SparsePieces pieces[PIECE_LEVELS];
    double *extras; /* those of boundary rows begin with the ghosts */
    int64_t extra_count;
    char *memory; /* of all the above */
    int64_t bytes;
} Part;

/* Release part->memory afterwards, also if this fails. */
Status part_create(Runtime *runtime, const SparseSlab *slab, const Ghosts *ghosts, RowKind kind,
                   Part *part);
