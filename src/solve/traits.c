#include "solve/traits.h"

#include "kernels/math/matrix.h"

static double diagonal_of(const SparseSlab *slab, int64_t i)
{
    for (int64_t e = slab->starts[i]; e < slab->starts[i + 1]; e++) {
        if (slab->columns[e] == slab->rows.first + i) {
            return slab->values[e];
        }
    }
    return 0;
}

/* The matrix is symmetric if it has the checksum of its transpose, which takes no exchange of
 * entries. A wrong yes, at odds of 2^-64, would cost a method's choice, never a wrong answer. */
Status traits_find(World *world, const SparseSlab *slab, Traits *traits)
{
    enum { ZERO_DIAGONAL, EMPTY_ROW, QUESTIONS };
    int64_t first[QUESTIONS] = {INT64_MAX, INT64_MAX};
    uint64_t difference = 0;
    double largest = 0;
#pragma omp parallel for num_threads(sparse_slab_threads(slab)) reduction(min : first) reduction(+ : difference) reduction(max : largest)
    for (int64_t i = 0; i < slab->rows.count; i++) {
        int64_t row = slab->rows.first + i;
        if (isinf(1 / diagonal_of(slab, i))) {
            first[ZERO_DIAGONAL] = size_min(first[ZERO_DIAGONAL], row);
        }
        if (sparse_slab_row(slab, i).count == 0) {
            first[EMPTY_ROW] = size_min(first[EMPTY_ROW], row);
        }
        for (int64_t e = slab->starts[i]; e < slab->starts[i + 1]; e++) {
            double value = slab->values[e];
            difference +=
                entry_hash(row, slab->columns[e], value) - entry_hash(slab->columns[e], row, value);
            largest = fabs(value) > largest ? fabs(value) : largest;
        }
    }
    TRY(world_reduce(world, first, QUESTIONS, REDUCE_MIN));
    TRY(world_reduce(world, (int64_t *)&difference, 1, REDUCE_SUM));
    TRY(world_max_real(world, &largest, 1));
    *traits =
        (Traits){difference == 0, first[ZERO_DIAGONAL] == INT64_MAX ? -1 : first[ZERO_DIAGONAL],
                 first[EMPTY_ROW] == INT64_MAX ? -1 : first[EMPTY_ROW], largest};
    return OK;
}

void traits_invert_diagonal(const SparseSlab *slab, double *inverse)
{
#pragma omp parallel for num_threads(sparse_slab_threads(slab))
    for (int64_t i = 0; i < slab->rows.count; i++) {
        inverse[i] = 1 / diagonal_of(slab, i);
    }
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
