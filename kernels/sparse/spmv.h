/* The product of a sparse matrix and a vector, with the dot products that follow it.
 *
 * Both back ends add in the same order, which depends on nothing but the number of terms:
 *
 *   lanes   lane l of 32 adds terms l, l + 32, ... in turn; then the upper half of the lanes is
 *           added to the lower, five times over
 *   a row   a short one in turn. A longer one is cut into pieces that are added by lanes, and then
 *           counts as the row of those sums, with weights of 1
 *   a dot   thread t of 256 adds a tile's rows t, t + 256, ... in turn; the threads are added by
 *           lanes, and the tiles exactly */
#pragma once

#include "base/sizes.h"
#include "kernels/common/exact_sum.h"

enum {
    SUM_LANES = 32,
    TILE_THREADS = 256,
    TILE_ROW_LIMIT = 1024,
    TILE_DOT_LIMIT = 8,
    SHORT_ROW = 63, /* so that 16 bits can count a tile's entries */
    PIECE_ENTRIES = 1024,
    PIECE_LEVELS = 3, /* enough for a row of 2^30 */
};

/* A rank's rows, in tiles. */
typedef struct {
    int64_t rows;
    int64_t tile_rows;
} Tiles;

FORMULA int64_t tiles_count(Tiles tiles)
{
    return (tiles.rows + tiles.tile_rows - 1) / tiles.tile_rows;
}

FORMULA int tiles_height(Tiles tiles, int64_t tile)
{
    int64_t left = tiles.rows - tile * tiles.tile_rows;
    return (int)(left < tiles.tile_rows ? left : tiles.tile_rows);
}

/* A column that is not negative indexes the vector. Of any other, ~column indexes the extras. */
typedef struct {
    int64_t count;
    int32_t *columns;
    double *values;
} SparseEntries;

typedef struct {
    const double *vector;
    const double *extras; /* other ranks' elements, then the sums of pieces */
    int64_t rows;
    int64_t extra_count;
    const int64_t *halt; /* if that is not zero, the kernel does nothing */
} SparseSource;

FORMULA double sparse_fetch(const SparseSource *source, int32_t column)
{
    return *(column >= 0 ? source->vector + column : source->extras + ~column);
}

typedef struct {
    SparseSource source;
    SparseEntries entries;
    int64_t count;
    int64_t *starts; /* of each piece's entries, and their end */
    double *sums;
} SparsePieces;

/* A tile with rows of two kinds is visited once for each, and the others are then empty. */
typedef struct {
    int64_t first_entry;
    int32_t tile;
    bool adds; /* to what the first visit left */
    bool is_last;
} SparseVisit;

typedef struct {
    double *product;
    const double *partner;
    int dots; /* none; product . partner; and also product . product */
    ExactSum *sums;
    const double *weights; /* by which the rows are multiplied; may be NULL */
} SparseTarget;

typedef struct {
    SparseSource source;
    SparseEntries entries;
    Tiles tiles;
    int64_t count;
    SparseVisit *visits;
    uint16_t *ends; /* of a whole tile's rows for each visit, from its first entry */
    SparseTarget target;
} SparseRows;

/* Stores a row's sum, and adds its terms of the dots to `with_partner` and `with_itself`. */
FORMULA void sparse_finish_row(const SparseTarget *target, bool adds, int64_t row, double sum,
                               double *with_partner, double *with_itself)
{
    double partner = target->dots > 0 ? target->partner[row] : 0;
    sum *= target->weights ? target->weights[row] : 1;
    sum += adds ? target->product[row] : 0;
    target->product[row] = sum;
    *with_partner += sum * partner;
    *with_itself += sum * sum;
}

/* Collects the elements that other ranks need. */
typedef struct {
    const double *vector;
    int64_t rows;
    int64_t count;
    int32_t *indices;
    double *packed;
} SparseGather;

FORMULA void sparse_gather_at(const SparseGather *gather, int64_t i)
{
    gather->packed[i] = gather->vector[gather->indices[i]];
}
