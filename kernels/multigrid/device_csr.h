/* A rank's rows of a sparse matrix on the device, in compressed sparse row (CSR) form.
 *
 * Local column numbers keep the order of the global ones. The rank's own columns count from 0, the
 * ghosts after them go on from there, and the ghosts before them are negative. So a row is summed
 * in one order on any number of ranks, and a vector has its ghosts in a margin on each side. */
#pragma once

#include "base/sizes.h"
#include "kernels/common/portable.h"

typedef struct {
    int64_t rows;
    int64_t count;
    int64_t *starts;  /* of each row's entries, and their end */
    int32_t *columns; /* ascending in each row */
    double *values;
    float *singles; /* in their place, in a matrix that only the cycle still reads; else NULL */
} DeviceCsr;

/* An entry on its way between ranks. */
typedef struct {
    int64_t row;
    int64_t column;
    double value;
} GlobalEntry;

typedef struct {
    Range own;
    int64_t *ghosts; /* their global numbers, ascending */
    int64_t ghost_count;
    int64_t below; /* the ghosts before the own columns */
} ColumnNumbers;

FORMULA int64_t row_length(const DeviceCsr *matrix, int64_t row)
{
    return matrix->starts[row + 1] - matrix->starts[row];
}

FORMULA bool column_is_own(const ColumnNumbers *numbers, int64_t local)
{
    return local >= 0 && local < numbers->own.count;
}

/* Between a ghost's local column and its place in the list of ghosts. */
FORMULA int64_t ghost_of_column(const ColumnNumbers *numbers, int64_t local)
{
    return numbers->below + (local < 0 ? local : local - numbers->own.count);
}

FORMULA int32_t column_of_ghost(const ColumnNumbers *numbers, int64_t ghost)
{
    return (int32_t)(ghost - numbers->below + (ghost < numbers->below ? 0 : numbers->own.count));
}

FORMULA int64_t global_column(const ColumnNumbers *numbers, int64_t local)
{
    return column_is_own(numbers, local) ? numbers->own.first + local
                                         : numbers->ghosts[ghost_of_column(numbers, local)];
}

/* The column must be an own one or a ghost. */
FORMULA int32_t local_column(const ColumnNumbers *numbers, int64_t global)
{
    if (column_is_own(numbers, global - numbers->own.first)) {
        return (int32_t)(global - numbers->own.first);
    }
    int64_t low = 0;
    for (int64_t high = numbers->ghost_count; low < high;) {
        int64_t middle = (low + high) / 2;
        if (numbers->ghosts[middle] < global) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return column_of_ghost(numbers, low);
}

/* Shell's sort of a row by its columns. `values` may be NULL. */
FORMULA void sort_row(int32_t *columns, double *values, int64_t count)
{
    int64_t gap = 1;
    while (9 * gap < count) {
        gap = 3 * gap + 1;
    }
    for (; gap > 0; gap /= 3) {
        for (int64_t next = gap; next < count; next++) {
            int32_t column = columns[next];
            double value = values ? values[next] : 0;
            int64_t at = next;
            for (; at >= gap && columns[at - gap] > column; at -= gap) {
                columns[at] = columns[at - gap];
                if (values) {
                    values[at] = values[at - gap];
                }
            }
            columns[at] = column;
            if (values) {
                values[at] = value;
            }
        }
    }
}

/* Over the places of a row's entries. */
#define FOR_ENTRIES(e, matrix, row)                                                                \
    for (int64_t e = (matrix).starts[row], end_ = (matrix).starts[(row) + 1]; (e) < end_; (e)++)
