/* The diagonal D by which a smoother divides, and the spectral radius of D^-1 A. Each formula is
 * for one row. */
#pragma once

#include "kernels/common/atomic.h"
#include "kernels/common/random.h"
#include "kernels/multigrid/device_csr.h"

#include <float.h>

/* Whether a diagonal entry is more than the rounding error of the terms that cancelled in it. In a
 * singular matrix, a coarse row that stands for a null vector has nothing else. */
FORMULA bool is_above_rounding(double diagonal, double magnitude)
{
    return fabs(diagonal) > 16 * DBL_EPSILON * magnitude && isfinite(1 / diagonal);
}

/* D is the diagonal of a symmetric matrix, and of any other the l1 norms of its rows, with the
 * diagonal's signs. A row without a diagonal gets zeros. */
typedef struct {
    DeviceCsr matrix;
    bool is_symmetric;
    double *magnitudes; /* zero on the finest level, where they become the diagonal's */
    double *inverse;
    double *scales; /* |D|^-1/2; with ghosts */
    int64_t *bound; /* the bits of a double */
} Diagonal;

/* It raises `bound` to Gershgorin's for D^-1 A. */
FORMULA int64_t diagonal_at(const Diagonal *job, int64_t row)
{
    double diagonal = 0;
    double norm = 0;
    FOR_ENTRIES (e, job->matrix, row) {
        diagonal += job->matrix.columns[e] == row ? job->matrix.values[e] : 0;
        norm += fabs(job->matrix.values[e]);
    }
    double inverse = !is_above_rounding(diagonal, job->magnitudes[row]) ? 0
                     : job->is_symmetric                                ? 1 / diagonal
                                         : copysign(1 / norm, diagonal);
    job->magnitudes[row] = fmax(job->magnitudes[row], fabs(diagonal));
    job->inverse[row] = inverse;
    job->scales[row] = sqrt(fabs(inverse));
    raise_atomically(job->bound, bits_of_double(norm * fabs(inverse)));
    return 0;
}

/* The same bound for |D|^-1/2 A |D|^-1/2, which does not depend on the units of the unknowns. */
FORMULA int64_t scaled_bound_at(const Diagonal *job, int64_t row)
{
    double norm = 0;
    FOR_ENTRIES (e, job->matrix, row) {
        norm += fabs(job->matrix.values[e]) * job->scales[job->matrix.columns[e]];
    }
    raise_atomically(job->bound, bits_of_double(norm * job->scales[row]));
    return 0;
}

/* Whether the row's other entries add up to over five times its diagonal. */
FORMULA int64_t undominated_at(const DeviceCsr *matrix, int64_t row)
{
    double excess = 0;
    FOR_ENTRIES (e, *matrix, row) {
        excess += fabs(matrix->values[e]) * (matrix->columns[e] == row ? -5 : 1);
    }
    return excess > 0;
}

/* Lanczos steps on D^-1 A, in the inner product of |D|. Each formula returns its term of a dot
 * product as an integer, so their sum does not depend on their order. */
typedef struct {
    DeviceCsr matrix;
    const double *inverse;
    const double *scales;
    int64_t first_row;
    double unit;     /* the integer that stands for 1 */
    double *current; /* with ghosts; its norm is beta */
    double *next;    /* at first the one before, whose norm is earlier_beta */
    double alpha;
    double beta;
    double earlier_beta;
} Lanczos;

FORMULA int64_t lanczos_term(const Lanczos *job, int64_t row, double x, double y)
{
    double scale = job->scales[row];
    double term = scale > 0 ? x / scale * (y / scale) * job->unit : 0;
    return fabs(term) < 0x1p62 ? (int64_t)term : 0;
}

/* A random vector in `next`, whose elements are at most alpha. */
FORMULA int64_t lanczos_start_at(const Lanczos *job, int64_t row)
{
    int64_t bits = (int64_t)(scramble(1, (uint64_t)(job->first_row + row)) >> 11);
    double x = ((double)bits * 0x1p-52 - 1) * job->alpha * job->scales[row];
    job->current[row] = 0;
    job->next[row] = x;
    return lanczos_term(job, row, x, x);
}

FORMULA int64_t lanczos_multiply_at(const Lanczos *job, int64_t row)
{
    double sum = 0;
    FOR_ENTRIES (e, job->matrix, row) {
        sum += job->matrix.values[e] * job->current[job->matrix.columns[e]];
    }
    double x = job->inverse[row] * sum / job->beta - job->beta / job->earlier_beta * job->next[row];
    job->next[row] = x;
    return lanczos_term(job, row, x, job->current[row] / job->beta);
}

FORMULA int64_t lanczos_subtract_at(const Lanczos *job, int64_t row)
{
    double x = job->next[row] - job->alpha / job->beta * job->current[row];
    job->next[row] = x;
    return lanczos_term(job, row, x, x);
}
