#include "dense/matrix_block.h"

#include "kernels/dense/matrix_math.h"

View matrix_block_view(const MatrixBlock *block, Window window)
{
    Range rows = range_overlap(window.rows, block->own.rows);
    Range columns = range_overlap(window.columns, block->own.columns);
    bool is_empty = rows.count == 0 || columns.count == 0;
    rows.first = is_empty ? 0 : rows.first - block->own.rows.first;
    columns.first = is_empty ? 0 : columns.first - block->own.columns.first;
    return view_part((View){.data = block->data, .stride = block->stride}, block->precision, rows,
                     columns);
}

uint64_t matrix_block_checksum(const MatrixBlock *block)
{
    Window own = block->own;
    uint64_t sum = 0;
    for (int64_t row = own.rows.first; row < range_end(own.rows); row++) {
        for (int64_t column = own.columns.first; column < range_end(own.columns); column++) {
            sum += entry_hash(row, column, matrix_block_get(block, row, column));
        }
    }
    return sum;
}
