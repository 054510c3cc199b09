/* The sparse matrix product C = A B (SpGEMM), row by row (Gustavson 1978). An entry of C adds its
 * terms in the order of A's columns. Zeros of A are skipped.
 *
 * Each worker is one thread with a hash table of its own, and takes runs of rows in turn. The
 * latency of the tables bounds the speed. */
#pragma once

#include "kernels/multigrid/device_csr.h"

typedef struct {
    int32_t column;
    int32_t stamp; /* one more than the row that has filled it; tables start zeroed */
    double sum;
} HashSlot;

typedef struct {
    DeviceCsr a;
    ColumnNumbers inner; /* of A's columns */
    DeviceCsr b;
    DeviceCsr ghost_rows; /* B's rows for A's ghosts, with B's column numbers */
    DeviceCsr c;
    int64_t workers;
    int64_t run;
    int slot_bits;
    int64_t filled_length; /* rows up to this long are done */
    HashSlot *slots;
} Product;

typedef struct {
    const int32_t *columns;
    const double *values;
    int64_t count;
} RowView;

/* The row of B that an entry of A multiplies. */
FORMULA RowView product_terms(const Product *job, int64_t e)
{
    int64_t column = job->a.columns[e];
    bool is_own = column_is_own(&job->inner, column);
    const DeviceCsr *from = is_own ? &job->b : &job->ghost_rows;
    int64_t row = is_own ? column : ghost_of_column(&job->inner, column);
    RowView view = {from->columns + from->starts[row], from->values + from->starts[row],
                    job->a.values[e] == 0 ? 0 : row_length(from, row)};
    return view;
}

/* For each row: its multiplications. */
FORMULA int64_t product_work_at(const Product *job, int64_t row)
{
    int64_t work = 0;
    FOR_ENTRIES (e, job->a, row) {
        work += product_terms(job, e).count;
    }
    return work;
}

/* The slot that has the column, or would get it. */
FORMULA HashSlot *hash_find(HashSlot *table, int bits, int32_t stamp, int32_t column)
{
    uint32_t at = (uint32_t)column * 0x9e3779b1U >> (32 - bits);
    while (table[at].column != column && table[at].stamp == stamp) {
        at = (at + 1) & ((1U << bits) - 1);
    }
    return &table[at];
}

/* A row may fill a quarter of its table. */
FORMULA int64_t product_longest_row(const Product *job)
{
    return ((int64_t)1 << job->slot_bits) / 4;
}

/* Leaves the row's length in c.starts, unless it is too long for the table. */
FORMULA bool product_count_row(const Product *job, HashSlot *table, int64_t row)
{
    int bits = job->slot_bits;
    int32_t stamp = (int32_t)row + 1;
    int64_t length = 0;
    FOR_ENTRIES (e, job->a, row) {
        RowView terms = product_terms(job, e);
        for (int64_t k = 0; k < terms.count; k++) {
            HashSlot *slot = hash_find(table, bits, stamp, terms.columns[k]);
            length += slot->stamp != stamp;
            slot->stamp = stamp;
            slot->column = terms.columns[k];
            if (length > product_longest_row(job)) {
                return false;
            }
        }
    }
    job->c.starts[row] = length;
    return true;
}

/* A short row uses only the front of the table, which stays in the cache. */
FORMULA void product_fill_row(const Product *job, HashSlot *table, int64_t row)
{
    int32_t *columns = job->c.columns + job->c.starts[row];
    int bits = 2;
    while (bits < job->slot_bits && (int64_t)1 << bits < 16 * row_length(&job->c, row)) {
        bits++;
    }
    int32_t stamp = (int32_t)row + 1;
    int64_t length = 0;
    FOR_ENTRIES (e, job->a, row) {
        RowView terms = product_terms(job, e);
        double factor = job->a.values[e];
        for (int64_t k = 0; k < terms.count; k++) {
            HashSlot *slot = hash_find(table, bits, stamp, terms.columns[k]);
            if (slot->stamp != stamp) {
                HashSlot fresh = {terms.columns[k], stamp, 0};
                *slot = fresh;
                columns[length++] = fresh.column;
            }
            slot->sum += factor * terms.values[k];
        }
    }
    sort_row(columns, NULL, length);
    FOR_ENTRIES (e, job->c, row) {
        job->c.values[e] = hash_find(table, bits, stamp, job->c.columns[e])->sum;
    }
}

/* Until C has columns, it counts a row whose length is still zero. Returns whether the row needs a
 * larger table. */
FORMULA bool product_row(const Product *job, HashSlot *table, int64_t row)
{
    if (!job->c.columns) {
        return job->c.starts[row] == 0 && !product_count_row(job, table, row);
    }
    int64_t length = row_length(&job->c, row);
    if (length > job->filled_length && length <= product_longest_row(job)) {
        product_fill_row(job, table, row);
    }
    return length > product_longest_row(job);
}

/* For each worker: how many of its rows need a larger table. */
FORMULA int64_t product_at(const Product *job, int64_t worker)
{
    HashSlot *table = job->slots + (worker << job->slot_bits);
    int64_t too_long = 0;
    for (int64_t first = worker * job->run; first < job->a.rows; first += job->workers * job->run) {
        for (int64_t row = first; row < first + job->run && row < job->a.rows; row++) {
            too_long += product_row(job, table, row);
        }
    }
    return too_long;
}
