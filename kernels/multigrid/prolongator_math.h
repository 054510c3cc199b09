/* The tentative prolongator of smoothed aggregation, and the operator that smooths it (Vanek,
 * Mandel and Brezina 1996). */
#pragma once

#include "kernels/multigrid/aggregation_math.h"

/* Vectors with an element for each row, one after the other. */
typedef struct {
    int64_t count;
    int64_t stride;
    double *values;
} VectorSet;

/* For each aggregate: the QR factorisation of its rows of the near-null vectors, by modified
 * Gram-Schmidt, twice. The columns of Q become rows of the transposed prolongator, and R the rows
 * of the coarse vectors, which start zeroed. A vector that the earlier ones span gets a column of
 * zeros. */
typedef struct {
    DeviceCsr members; /* a row for each aggregate */
    VectorSet fine;    /* with the ghosts of those columns */
    DeviceCsr transposed;
    VectorSet coarse;
} Tentative;

FORMULA double short_dot(const double *x, const double *y, int64_t count)
{
    double sum = 0;
    for (int64_t i = 0; i < count; i++) {
        sum += x[i] * y[i];
    }
    return sum;
}

/* Of the vector that follows `earlier` orthonormal ones. `r` gets its column of R. */
FORMULA void orthonormalize(double *vectors, int64_t length, int64_t earlier, double *r)
{
    const double least_new_part = 1e-10;
    double *q = vectors + earlier * length;
    double before = sqrt(short_dot(q, q, length));
    for (int64_t step = 0; step < 2 * earlier; step++) {
        const double *other = vectors + step % earlier * length;
        double along = short_dot(other, q, length);
        r[step % earlier] += along;
        for (int64_t i = 0; i < length; i++) {
            q[i] -= along * other[i];
        }
    }
    double norm = sqrt(short_dot(q, q, length));
    r[earlier] = norm > least_new_part * before ? norm : 0;
    for (int64_t i = 0; i < length; i++) {
        q[i] = r[earlier] > 0 ? q[i] / norm : 0;
    }
}

FORMULA int64_t tentative_at(const Tentative *job, int64_t aggregate)
{
    int64_t modes = job->fine.count;
    int64_t length = row_length(&job->members, aggregate);
    int64_t first = modes * job->members.starts[aggregate];
    int64_t at = first;
    for (int64_t mode = 0; mode < modes; mode++) {
        FOR_ENTRIES (e, job->members, aggregate) {
            int32_t row = job->members.columns[e];
            job->transposed.columns[at] = row;
            job->transposed.values[at++] = job->fine.values[mode * job->fine.stride + row];
        }
        job->transposed.starts[aggregate * modes + mode + 1] = at;
        orthonormalize(job->transposed.values + first, length, mode,
                       job->coarse.values + mode * job->coarse.stride + aggregate * modes);
    }
    return 0;
}

/* For each row: its entries in the damped Jacobi operator I - omega D^-1 A. */
typedef struct {
    DeviceCsr matrix;
    const double *inverse;
    double omega;
    const uint8_t *links;
    double *values;
} JacobiOperator;

FORMULA int64_t jacobi_operator_at(const JacobiOperator *job, int64_t row)
{
    FOR_ENTRIES (e, job->matrix, row) {
        job->values[e] = (job->matrix.columns[e] == row) -
                         job->omega * job->inverse[row] * job->matrix.values[e];
    }
    return 0;
}

/* The same for the filtered matrix, whose weak entries are added to its diagonal. That is raised to
 * the sum of the strong ones if it is less, so no eigenvalue of D^-1 A exceeds 2. */
FORMULA int64_t filtered_operator_at(const JacobiOperator *job, int64_t row)
{
    double sign = job->inverse[row] < 0 ? -1 : 1;
    double lumped = 0;
    double strong = 0;
    FOR_ENTRIES (e, job->matrix, row) {
        double value = sign * job->matrix.values[e];
        lumped += job->links[e] == LINK_WEAK ? value : 0;
        strong -= job->links[e] == LINK_WEAK ? 0 : value;
    }
    double diagonal = lumped > strong ? lumped : strong;
    FOR_ENTRIES (e, job->matrix, row) {
        job->values[e] = job->matrix.columns[e] == row ? 1 - job->omega
                         : job->links[e] == LINK_WEAK
                             ? 0
                             : -job->omega * (sign * job->matrix.values[e] / diagonal);
    }
    return 0;
}

/* For each coarse row: the magnitude of the terms that cancel in its diagonal entry. A row of an
 * orthonormal restriction weighs them by its squares. */
typedef struct {
    DeviceCsr restriction;
    bool is_orthonormal;
    const double *fine; /* with ghosts */
    double *coarse;
} Magnitudes;

FORMULA int64_t magnitudes_at(const Magnitudes *job, int64_t row)
{
    double sum = 0;
    FOR_ENTRIES (e, job->restriction, row) {
        double weight = fabs(job->restriction.values[e]);
        sum += (job->is_orthonormal ? weight : 1) * weight * job->fine[job->restriction.columns[e]];
    }
    job->coarse[row] = sum;
    return 0;
}
