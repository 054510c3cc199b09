#include "sparse/traits.h"

#include "kernels/dense/matrix_math.h"

#include <float.h>

/* Of a row's size. */
static const double NEGLIGIBLE_SUM = 1e-4;

double traits_entry(const SparseSlab *slab, int64_t i, int64_t column)
{
    int64_t low = slab->starts[i];
    for (int64_t end = slab->starts[i + 1]; low < end;) {
        int64_t middle = low + (end - low) / 2;
        if (slab->columns[middle] == column) {
            return slab->values[middle];
        }
        low = slab->columns[middle] < column ? middle + 1 : low;
        end = slab->columns[middle] < column ? end : middle;
    }
    return 0;
}

static void raise_to(double *most, double value)
{
    *most = value > *most ? value : *most;
}

double traits_row_size(const SparseSlab *slab, int64_t i)
{
    double size = 0;
    for (int64_t e = slab->starts[i]; e < slab->starts[i + 1]; e++) {
        raise_to(&size, fabs(slab->values[e]));
    }
    return size;
}

/* The matrix equals its transpose if it has that one's checksum, which takes no exchange of
 * entries. A wrong yes, at odds of 2^-64, would cost a method's choice, never a wrong answer. */
Status traits_find(World *world, const SparseSlab *slab, Traits *traits)
{
    enum { ZERO_DIAGONAL, EMPTY_ROW, FIRSTS };
    enum { LARGEST, NEGATED_LEAST, LARGEST_BALANCED, NEGATED_LEAST_BALANCED, NORM, MAXIMA };
    enum { HASH_DIFFERENCE, DOUBLES, BALANCED_ROWS, SUMS };
    int64_t first[FIRSTS] = {INT64_MAX, INT64_MAX};
    double most[MAXIMA] = {0, -INFINITY, 0, -INFINITY, 0};
    uint64_t sums[SUMS] = {0};
#pragma omp parallel for num_threads(sparse_slab_threads(slab)) reduction(min : first) reduction(+ : sums) reduction(max : most)
    for (int64_t i = 0; i < slab->rows.count; i++) {
        int64_t row = slab->rows.first + i;
        double size = traits_row_size(slab, i);
        double norm = 0;
        double sum = 0;
        if (isinf(1 / traits_diagonal(slab, i))) {
            first[ZERO_DIAGONAL] = size_min(first[ZERO_DIAGONAL], row);
        }
        if (size == 0) {
            first[EMPTY_ROW] = size_min(first[EMPTY_ROW], row);
            continue;
        }
        for (int64_t e = slab->starts[i]; e < slab->starts[i + 1]; e++) {
            double value = slab->values[e];
            sums[HASH_DIFFERENCE] +=
                entry_hash(row, slab->columns[e], value) - entry_hash(slab->columns[e], row, value);
            sums[DOUBLES] += size > FLT_MAX || value != (float)value;
            norm += fabs(value);
            sum += value;
        }
        raise_to(&most[LARGEST], size);
        raise_to(&most[NEGATED_LEAST], -size);
        raise_to(&most[NORM], norm / size);
        if (fabs(sum) < NEGLIGIBLE_SUM * size) {
            sums[BALANCED_ROWS]++;
            raise_to(&most[LARGEST_BALANCED], size);
            raise_to(&most[NEGATED_LEAST_BALANCED], -size);
        }
    }
    TRY(world_reduce(world, first, FIRSTS, REDUCE_MIN));
    TRY(world_reduce(world, (int64_t *)sums, SUMS, REDUCE_SUM));
    TRY(world_max_real(world, most, MAXIMA));
    *traits = (Traits){
        .equals_transpose = sums[HASH_DIFFERENCE] == 0,
        .is_single = sums[DOUBLES] == 0,
        .zero_diagonal = first[ZERO_DIAGONAL] == INT64_MAX ? -1 : first[ZERO_DIAGONAL],
        .empty_row = first[EMPTY_ROW] == INT64_MAX ? -1 : first[EMPTY_ROW],
        .largest = most[LARGEST],
        .row_spread = fmax(1, most[LARGEST] / -most[NEGATED_LEAST]),
        .norm = most[NORM],
        .contrast = 2 * (int64_t)sums[BALANCED_ROWS] > slab->slabs.elements
                        ? most[LARGEST_BALANCED] / -most[NEGATED_LEAST_BALANCED]
                        : 1,
    };
    return OK;
}

void traits_sum_rows(const SparseSlab *slab, double *sums)
{
#pragma omp parallel for num_threads(sparse_slab_threads(slab))
    for (int64_t i = 0; i < slab->rows.count; i++) {
        sums[i] = 0;
        for (int64_t e = slab->starts[i]; e < slab->starts[i + 1]; e++) {
            sums[i] += slab->values[e];
        }
    }
}
