#include "cli/bench/judge.h"

#include "dense/blocks.h"
#include "kernels/dense/matrix_math.h"

#include <stdlib.h>

static double entry_of(Precision precision, uint64_t key, int64_t row, int64_t column)
{
    double value = entry_random(key, row, column);
    return precision == PRECISION_SINGLE ? (float)value : value;
}

static void sum_lattice(Judge *judge, int64_t n, const double *rows, const double *columns)
{
    for (int64_t i = 0; i < judge->count; i++) {
        for (int64_t j = 0; j < judge->count; j++) {
            long double exact = 0;
            double size = 0;
            for (int64_t k = 0; k < n; k++) {
                exact += (long double)rows[i * n + k] * columns[j * n + k];
                size += fabs(rows[i * n + k] * columns[j * n + k]);
            }
            judge->exact[i][j] = exact;
            judge->size[i][j] = size;
        }
    }
}

Status judge_create(int64_t n, Precision precision, int64_t seed, Judge **created)
{
    TRY(ALLOCATE(*created, 1));
    Judge *judge = *created;
    judge->count = size_min(n, LATTICE);
    double *rows;
    TRY(ALLOCATE(rows, 2 * judge->count * n));
    double *columns = rows + judge->count * n;

    /* The sampled rows and columns are unevenly spaced, so that they do not all fall at one
     * place within the tiles. */
    for (int64_t i = 0; i < judge->count; i++) {
        Range chunk = range_part((Range){0, n}, judge->count, i);
        int64_t place = chunk.first + i * 37 % chunk.count;
        judge->places[i] = place;
        for (int64_t k = 0; k < n; k++) {
            rows[i * n + k] = entry_of(precision, entry_key(seed, MATRIX_A), place, k);
            columns[i * n + k] = entry_of(precision, entry_key(seed, MATRIX_B), k, place);
        }
    }
    sum_lattice(judge, n, rows, columns);
    free(rows);
    return OK;
}

static Status judge_rows(const Judge *judge, Stream *stream, const MatrixBlock *block,
                         MatrixBlock *row, double *error)
{
    for (int64_t i = 0; i < judge->count; i++) {
        row->own.rows = (Range){judge->places[i], 1};
        View view = matrix_block_view(block, row->own);
        TRY(stream_copy(stream, row->data, view.data, view_bytes(view, block->precision)));
        TRY(stream_synchronize(stream));
        for (int64_t j = 0; view.rows > 0 && j < judge->count; j++) {
            if (range_holds(row->own.columns, judge->places[j])) {
                double found = matrix_block_get(row, judge->places[i], judge->places[j]);
                double wrong = fabs((double)(found - judge->exact[i][j])) / judge->size[i][j];
                *error = isnan(wrong) ? INFINITY : fmax(*error, wrong);
            }
        }
    }
    return OK;
}

Status judge_error(const Judge *judge, Stream *stream, const MatrixBlock *block, double *error)
{
    MatrixBlock row = *block;
    TRY(host_allocate(row.stride, sizeof(double), &row.data));
    *error = 0;
    Status status = judge_rows(judge, stream, block, &row, error);
    free(row.data);
    return status;
}
