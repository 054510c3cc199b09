#include "sparse/properties.h"

#include "kernels/common/entry_math.h"
#include "kernels/sparse/poisson_math.h"

#include <float.h>

/* A row is balanced if its sum is below this fraction of its size. */
static const double NEGLIGIBLE_SUM = 1e-4;

static void raise_to(double *most, double value)
{
    *most = value > *most ? value : *most;
}

static MatrixProperties properties_of_poisson(const GridOrder *grid)
{
    double norm = POISSON_DIAGONAL;
    for (int axis = 0; axis < 3; axis++) {
        norm += (double)size_min(2, grid->sides[axis] - 1);
    }
    return (MatrixProperties){.equals_transpose = true,
                              .is_single = true,
                              .zero_diagonal = -1,
                              .empty_row = -1,
                              .largest = POISSON_DIAGONAL,
                              .row_spread = 1,
                              .norm = norm / POISSON_DIAGONAL,
                              .contrast = 1};
}

/* Exact symmetry is tested by comparing the checksums of A and its transpose, which needs no
 * exchange of entries. A collision, at odds of 2^-64, could only cause a poor choice of method,
 * never a wrong answer. */
Status properties_find(World *world, const CsrMatrix *csr, MatrixProperties *properties)
{
    if (csr_is_implicit(csr)) {
        *properties = properties_of_poisson(&csr->grid);
        return OK;
    }
    enum { ZERO_DIAGONAL, EMPTY_ROW, FIRSTS };
    enum { LARGEST, NEGATED_LEAST, LARGEST_BALANCED, NEGATED_LEAST_BALANCED, NORM, MAXIMA };
    enum { HASH_DIFFERENCE, DOUBLES, BALANCED_ROWS, SUMS };
    int64_t first[FIRSTS] = {INT64_MAX, INT64_MAX};
    double most[MAXIMA] = {0, -INFINITY, 0, -INFINITY, 0};
    uint64_t sums[SUMS] = {0};
#pragma omp parallel for num_threads(csr_threads(csr)) reduction(min : first) reduction(+ : sums) reduction(max : most)
    for (int64_t i = 0; i < csr->rows.count; i++) {
        int64_t row = csr->rows.first + i;
        double size = csr_row_size(csr, i);
        double norm = 0;
        double sum = 0;
        if (isinf(1 / csr_diagonal(csr, i))) {
            first[ZERO_DIAGONAL] = size_min(first[ZERO_DIAGONAL], csr_input_row(csr, i));
        }
        if (size == 0) {
            first[EMPTY_ROW] = size_min(first[EMPTY_ROW], csr_input_row(csr, i));
            continue;
        }
        for (int64_t e = csr->starts[i]; e < csr->starts[i + 1]; e++) {
            double value = csr->values[e];
            sums[HASH_DIFFERENCE] +=
                entry_hash(row, csr->columns[e], value) - entry_hash(csr->columns[e], row, value);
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
    *properties = (MatrixProperties){
        .equals_transpose = sums[HASH_DIFFERENCE] == 0,
        .is_single = sums[DOUBLES] == 0,
        .zero_diagonal = first[ZERO_DIAGONAL] == INT64_MAX ? -1 : first[ZERO_DIAGONAL],
        .empty_row = first[EMPTY_ROW] == INT64_MAX ? -1 : first[EMPTY_ROW],
        .largest = most[LARGEST],
        .row_spread = fmax(1, most[LARGEST] / -most[NEGATED_LEAST]),
        .norm = most[NORM],
        .contrast = 2 * (int64_t)sums[BALANCED_ROWS] > csr->row_layout.elements
                        ? most[LARGEST_BALANCED] / -most[NEGATED_LEAST_BALANCED]
                        : 1,
    };
    return OK;
}
