/* Formulas that make, renumber, export and transpose matrices; setup.h says how they run. */
#pragma once

#include "kernels/common/atomic.h"
#include "kernels/multigrid/device_csr.h"

/* For each entry. */
typedef struct {
    const int64_t *global;
    ColumnNumbers numbers;
    int32_t *local;
} Localize;

FORMULA int64_t localize_at(const Localize *job, int64_t e)
{
    job->local[e] = local_column(&job->numbers, job->global[e]);
    return 0;
}

/* For each entry. */
typedef struct {
    int32_t *columns;
    ColumnNumbers from;
    ColumnNumbers to;
} Renumber;

FORMULA int64_t renumber_at(const Renumber *job, int64_t e)
{
    job->columns[e] = local_column(&job->to, global_column(&job->from, job->columns[e]));
    return 0;
}

/* Takes entries to the host, in no fixed order. While `entries` is NULL, they are only counted. */
typedef struct {
    GlobalEntry *entries;
    int64_t *count;
} EntryList;

FORMULA int64_t entry_list_add(const EntryList *list, GlobalEntry entry)
{
    if (!list->entries) {
        return 1;
    }
    list->entries[add_atomically(list->count, 1)] = entry;
    return 0;
}

/* A matrix with a 1 in one column of each row, or none if that column is negative. */
typedef struct {
    const int64_t *column_of_row;
    ColumnNumbers numbers;
    DeviceCsr matrix;
    EntryList ghosts;
} Incidence;

FORMULA int64_t incidence_ghosts_at(const Incidence *job, int64_t row)
{
    GlobalEntry entry = {row, job->column_of_row[row], 1};
    job->matrix.starts[row] = entry.column >= 0;
    return entry.column < 0 || column_is_own(&job->numbers, entry.column - job->numbers.own.first)
               ? 0
               : entry_list_add(&job->ghosts, entry);
}

FORMULA int64_t incidence_fill_at(const Incidence *job, int64_t row)
{
    FOR_ENTRIES (e, job->matrix, row) {
        job->matrix.columns[e] = local_column(&job->numbers, job->column_of_row[row]);
        job->matrix.values[e] = 1;
    }
    return 0;
}

/* For each of some rows: first its length in `starts`, and after a scan its entries. */
typedef struct {
    DeviceCsr matrix;
    ColumnNumbers numbers;
    int64_t first_row;   /* the global number of the rank's first */
    const int32_t *rows; /* NULL for all */
    int64_t *starts;
    GlobalEntry *entries;
} Export;

FORMULA int64_t export_rows_at(const Export *job, int64_t k)
{
    int64_t row = job->rows ? job->rows[k] : k;
    if (!job->entries) {
        job->starts[k] = row_length(&job->matrix, row);
        return 0;
    }
    GlobalEntry *next = job->entries + job->starts[k];
    FOR_ENTRIES (e, job->matrix, row) {
        GlobalEntry entry = {job->first_row + row,
                             global_column(&job->numbers, job->matrix.columns[e]),
                             job->matrix.values[e]};
        *next++ = entry;
    }
    return 0;
}

/* A counting sort by column, which drops zeros. The entries in ghost columns leave for their
 * owners, and others arrive, both already transposed. */
typedef struct {
    DeviceCsr matrix;
    ColumnNumbers numbers;
    int64_t first_row;
    EntryList leaving;
    GlobalEntry *arrived;
    ColumnNumbers result_numbers;
    DeviceCsr result; /* until it has columns, its rows are only counted */
    int64_t *cursors;
} Transpose;

FORMULA int64_t transpose_leaving_at(const Transpose *job, int64_t row)
{
    int64_t count = 0;
    FOR_ENTRIES (e, job->matrix, row) {
        int32_t column = job->matrix.columns[e];
        if (!column_is_own(&job->numbers, column) && job->matrix.values[e] != 0) {
            GlobalEntry entry = {global_column(&job->numbers, column), job->first_row + row,
                                 job->matrix.values[e]};
            count += entry_list_add(&job->leaving, entry);
        }
    }
    return count;
}

FORMULA void transpose_place(const Transpose *job, int64_t row, int32_t column, double value)
{
    int64_t at = add_atomically(&job->cursors[row], 1);
    if (job->result.columns) {
        job->result.columns[at] = column;
        job->result.values[at] = value;
    }
}

/* For each row, and then for each entry that has arrived. */
FORMULA int64_t transpose_at(const Transpose *job, int64_t k)
{
    if (k >= job->matrix.rows) {
        GlobalEntry entry = job->arrived[k - job->matrix.rows];
        transpose_place(job, entry.row - job->numbers.own.first,
                        local_column(&job->result_numbers, entry.column), entry.value);
        return 0;
    }
    FOR_ENTRIES (e, job->matrix, k) {
        if (column_is_own(&job->numbers, job->matrix.columns[e]) && job->matrix.values[e] != 0) {
            transpose_place(job, job->matrix.columns[e], (int32_t)k, job->matrix.values[e]);
        }
    }
    return 0;
}

FORMULA int64_t sort_rows_at(const DeviceCsr *matrix, int64_t row)
{
    int64_t first = matrix->starts[row];
    sort_row(matrix->columns + first, matrix->values + first, row_length(matrix, row));
    return 0;
}

/* For each entry. */
FORMULA int64_t round_values_at(const DeviceCsr *matrix, int64_t e)
{
    matrix->singles[e] = (float)matrix->values[e];
    return 0;
}

/* For each row: marks its tile if it has a ghost column. */
typedef struct {
    DeviceCsr matrix;
    ColumnNumbers numbers;
    int64_t tile_rows;
    int64_t *marks;
} BoundaryTiles;

FORMULA int64_t boundary_tiles_at(const BoundaryTiles *job, int64_t row)
{
    const int32_t *columns = job->matrix.columns + job->matrix.starts[row];
    int64_t length = row_length(&job->matrix, row);
    if (length > 0 && (columns[0] < 0 || columns[length - 1] >= job->numbers.own.count)) {
        raise_atomically(&job->marks[row / job->tile_rows], 1);
    }
    return 0;
}
