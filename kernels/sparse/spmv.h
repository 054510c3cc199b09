/* The sparse matrix-vector product (SpMV), fused with the dot products that follow it. The format
 * is CSR with 16-bit row ends within each tile of rows.
 *
 * Both back ends add in the same order, which depends on nothing but the number of terms:
 *
 *   by lanes     lane l of 32 adds terms l, l + 32, ... in turn; then the upper half of the lanes
 *                is added to the lower, five times over
 *   a short row  in turn
 *   a long row   is cut into segments that are added by lanes, and then counts as a row of those
 *                sums, with entries of 1. That row may be long again, up to SEGMENT_LEVELS times
 *   a dot        thread t of 256 adds a tile's rows t, t + 256, ... in turn; the threads are added
 *                by lanes, and the tiles exactly */
#pragma once

#include "base/sizes.h"
#include "kernels/common/bundle.h"
#include "kernels/common/exact_sum.h"

enum {
    SUM_LANES = 32,
    TILE_THREADS = 256,
    TILE_ROW_LIMIT = 1024,
    TILE_DOT_LIMIT = 8,
    SHORT_ROW = 63, /* so that 16 bits can count a tile's entries */
    SEGMENT_ENTRIES = 1024,
    SEGMENT_LEVELS = 3, /* enough for a row of 2^30 */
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
    double *extras; /* the ghosts, and then the sums of segments */
    int64_t length; /* of the vector */
    int64_t extra_count;
    const int64_t *halt; /* if that is not zero, kernels leave this vector out */
} SparseSource;

FORMULA double sparse_fetch(const SparseSource *source, int32_t column)
{
    return *(column >= 0 ? source->vector + column : source->extras + ~column);
}

typedef struct {
    int width;
    SparseSource each[BUNDLE_LIMIT];
} SparseSources;

typedef struct {
    SparseSources sources;
    SparseEntries entries;
    int64_t count;
    int64_t *starts;   /* of each segment's entries, and their end */
    int64_t first_sum; /* among the extras */
} SparseSegments;

/* One pass over a tile. A tile with both interior and boundary rows may get a pass for each kind,
 * in which the rows of the other kind are empty. */
typedef struct {
    int64_t first_entry;
    int32_t tile;
    bool adds;    /* to what the first pass left */
    bool is_last; /* so the rows are complete, and count in the dots */
} TilePass;

typedef struct {
    double *product;
    const double *dot_with;
    int dots; /* 0; 1 for product . dot_with; 2 for product . product as well */
    ExactSum *sums;
    const double *weights; /* by which the rows are multiplied; may be NULL */
} SparseTarget;

typedef struct {
    SparseSources sources;
    SparseEntries entries;
    Tiles tiles;
    int64_t count;
    TilePass *passes;
    uint16_t *ends; /* for each pass, where each row ends, from first_entry */
    SparseTarget targets[BUNDLE_LIMIT];
} SparseRows;

/* Stores a row's sum, and adds its terms of the two dot products. */
FORMULA void sparse_finish_row(const SparseTarget *target, bool adds, int64_t row, double sum,
                               double *with_other, double *with_itself)
{
    double dot_with = target->dots > 0 ? target->dot_with[row] : 0;
    sum *= target->weights ? target->weights[row] : 1;
    sum += adds ? target->product[row] : 0;
    target->product[row] = sum;
    *with_other += sum * dot_with;
    *with_itself += sum * sum;
}

/* Packs the elements that other ranks have as ghosts. */
typedef struct {
    const double *vector;
    int64_t length;
    int64_t count;
    int32_t *indices;
    double *packed;
} SparseGather;

FORMULA void sparse_gather_at(const SparseGather *gather, int64_t i)
{
    gather->packed[i] = gather->vector[gather->indices[i]];
}
