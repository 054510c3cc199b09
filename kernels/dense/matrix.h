/* Kernels on dense matrices: making, copying, multiplying and checking them. */
#pragma once

#include "device/device.h"
#include "kernels/common/portable.h"
#include "kernels/common/precision.h"

/* Rows of entries, in the kernel's precision. Each row starts on a multiple of 16 bytes, and has
 * memory up to a multiple of four entries. */
typedef struct {
    void *data;
    int64_t rows;
    int64_t columns;
    int64_t stride; /* entries from one row to the next */
} View;

/* A block-cyclic selection of a view's columns: equal blocks at equal distances. */
typedef struct {
    int block_bits; /* a block has 2^block_bits columns */
    int64_t period; /* columns from one block to the next */
    int64_t skip;   /* selected columns that lie before the view */
    int64_t offset; /* of the first block, in the view; may be negative */
} BlockCyclic;

#define EVERY_COLUMN ((BlockCyclic){0, 1, 0, 0})

FORMULA int64_t cyclic_column(BlockCyclic cyclic, int64_t index)
{
    index += cyclic.skip;
    int64_t block = index >> cyclic.block_bits;
    return cyclic.offset + block * cyclic.period + (index - (block << cyclic.block_bits));
}

/* Standard normal entries, which depend on the key and their place in the whole matrix alone. */
typedef struct {
    uint64_t key;
    int64_t first_row;
    int64_t first_column;
    View target;
} MatrixRandom;

/* Fills the target from the selected columns of the source. */
typedef struct {
    View source;
    BlockCyclic cyclic;
    View target;
} MatrixPack;

/* Adds each entry's hash, keyed by its place in the whole matrix, to the sum. */
typedef struct {
    int64_t first_row;
    int64_t first_column;
    View source;
    int64_t *sum;
} MatrixChecksum;

/* A double-double number, high + low, and a bound on the magnitudes that went into it. */
typedef struct {
    double high;
    double low;
    double size;
} DoubleDouble;

/* A matrix-vector product in double-double. Each result's size is the sum over its row of |entry|
 * times the element's size, or with `norms` the row's Euclidean norm. */
typedef struct {
    View source;
    bool norms;
    const DoubleDouble *vector; /* for each column */
    DoubleDouble *results;      /* for each row */
} MatrixVector;

/* The address space that OpenBLAS maps for each thread that calls it. */
enum { BLAS_THREAD_BYTES = 128 << 20 };

/* The GPU memory that an open Blas holds as cuBLAS's workspace. */
enum { BLAS_WORKSPACE_BYTES = 1 << 18 };

/* The back end's library of matrix products, bound to one device. */
typedef struct {
    char name[64];
    bool assumes_old_processor; /* it has chosen the kernels of a much older one */
    void *state;
} Blas;

/* c = a b, or c += a b. Each tile of c is one call to the library, whose bits depend on the tile's
 * shape and on nothing else. */
typedef struct {
    Blas *blas;
    Precision precision;
    bool tf32; /* on a GPU: round the factors to 11 bits, and use the tensor cores */
    bool adds;
    int64_t tile_rows;
    int64_t tile_columns;
    View a;
    View b;
    View c;
} MatrixMultiply;

static inline View view_part(View view, Precision precision, Range rows, Range columns)
{
    int64_t offset = (rows.first * view.stride + columns.first) * precision_bytes(precision);
    View part = {(char *)view.data + offset, rows.count, columns.count, view.stride};
    return part;
}

/* From the first entry to the last. */
static inline int64_t view_bytes(View view, Precision precision)
{
    bool empty = view.rows == 0 || view.columns == 0;
    return empty ? 0 : ((view.rows - 1) * view.stride + view.columns) * precision_bytes(precision);
}

static inline int64_t multiply_tile_count(const MatrixMultiply *whole)
{
    return size_divide_up(whole->c.rows, whole->tile_rows) *
           size_divide_up(whole->c.columns, whole->tile_columns);
}

static inline MatrixMultiply multiply_tile(const MatrixMultiply *whole, int64_t index)
{
    int64_t across = size_divide_up(whole->c.columns, whole->tile_columns);
    Range rows = {index / across * whole->tile_rows, whole->tile_rows};
    Range columns = {index % across * whole->tile_columns, whole->tile_columns};
    Range depth = {0, whole->a.columns};
    rows.count = size_min(rows.count, whole->c.rows - rows.first);
    columns.count = size_min(columns.count, whole->c.columns - columns.first);

    MatrixMultiply tile = *whole;
    tile.a = view_part(whole->a, whole->precision, rows, depth);
    tile.b = view_part(whole->b, whole->precision, depth, columns);
    tile.c = view_part(whole->c, whole->precision, rows, columns);
    return tile;
}

#define READS_VIEW(view, precision) READS((view).data, view_bytes(view, precision))
#define WRITES_VIEW(view, precision) WRITES((view).data, view_bytes(view, precision))
