/* One rank's rectangle of a dense matrix, on the host or on the device. */
#pragma once

#include "kernels/dense/matrix.h"

/* The most rows, or columns. */
#define MATRIX_SIDE_LIMIT ((int64_t)1 << 30)

typedef struct {
    Precision precision;
    int64_t rows; /* of the whole matrix */
    int64_t columns;
    Window own;     /* no two ranks' windows overlap */
    int64_t stride; /* entries from one row to the next */
    void *data;
} MatrixBlock;

/* Aligns the rows as the GPU's libraries prefer. */
static inline int64_t matrix_stride(int64_t columns)
{
    return size_round_up(columns, columns >= 512 ? 32 : 4);
}

/* These rows of a vector of doubles. */
static inline MatrixBlock matrix_block_column(int64_t size, Range rows, void *data)
{
    return (MatrixBlock){PRECISION_DOUBLE, size, 1, {rows, {0, 1}}, 1, data};
}

static inline int64_t matrix_block_bytes(const MatrixBlock *block)
{
    return block->own.rows.count * block->stride * precision_bytes(block->precision);
}

/* Bytes for plans, whose sizes may be past any integer: of the block, and of the whole matrix. */
static inline double matrix_block_size(const MatrixBlock *block)
{
    return (double)(block->own.rows.count * block->stride) *
           (double)precision_bytes(block->precision);
}

static inline double matrix_whole_size(const MatrixBlock *block)
{
    return (double)(block->rows * block->columns) * (double)precision_bytes(block->precision);
}

/* The part of the block that lies in `window`, which may be none of it. */
View matrix_block_view(const MatrixBlock *block, Window window);

/* Of a block on the host. The row and the column are the whole matrix's. */
static inline double matrix_block_get(const MatrixBlock *block, int64_t row, int64_t column)
{
    int64_t at = (row - block->own.rows.first) * block->stride + column - block->own.columns.first;
    return block->precision == PRECISION_SINGLE ? ((const float *)block->data)[at]
                                                : ((const double *)block->data)[at];
}

static inline void matrix_block_set(MatrixBlock *block, int64_t row, int64_t column, double value)
{
    int64_t at = (row - block->own.rows.first) * block->stride + column - block->own.columns.first;
    if (block->precision == PRECISION_SINGLE) {
        ((float *)block->data)[at] = (float)value;
    } else {
        ((double *)block->data)[at] = value;
    }
}

/* Of a block on the host, as the kernel finds it on the device. Parts add up modulo 2^64. */
uint64_t matrix_block_checksum(const MatrixBlock *block);
