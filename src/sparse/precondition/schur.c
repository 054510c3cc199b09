/* A positive diagonal for a symmetric saddle-point matrix [A B^T; B -C]: that of A, and that of the
 * Schur complement C + B diag(A)^-1 B^T. The rows of A are those whose diagonal has the commoner
 * sign. For a definite matrix it is Jacobi's. */
#include "sparse/precondition/preconditioner.h"

#include <stdlib.h>

/* Leaves the diagonal of A with its ghosts, and zeros in the other rows. */
static Status find_leading_diagonal(const MatrixAnalysis *matrix, double *diagonal)
{
    const CsrMatrix *csr = matrix->csr;
    int64_t excess = 0;
    for (int64_t i = 0; i < csr->rows.count; i++) {
        diagonal[i] = csr_diagonal(csr, i);
        excess += (diagonal[i] > 0) - (diagonal[i] < 0);
    }
    TRY(world_reduce(matrix->world, &excess, 1, REDUCE_SUM));
    for (int64_t i = 0; i < csr->rows.count; i++) {
        diagonal[i] = fmax(0, excess < 0 ? -diagonal[i] : diagonal[i]);
    }
    return host_halo_fill_ghosts(&matrix->halo, diagonal);
}

static double schur_diagonal(const MatrixAnalysis *matrix, const double *leading, int64_t i)
{
    const CsrMatrix *csr = matrix->csr;
    double sum = fabs(csr_diagonal(csr, i));
    for (int64_t e = csr->starts[i]; e < csr->starts[i + 1]; e++) {
        double pivot = leading[host_halo_index(&matrix->halo, csr->columns[e])];
        sum += pivot > 0 ? csr->values[e] / pivot * csr->values[e] : 0;
    }
    return sum;
}

/* A row for which that is zero, or out of range, gets its size. An empty one gets A's largest. */
static Status invert_diagonal(const MatrixAnalysis *matrix, const double *weights, double **inverse)
{
    const CsrMatrix *csr = matrix->csr;
    if (csr->is_poisson) {
        return JACOBI_PRECONDITIONER.diagonal(matrix, weights, inverse);
    }
    double *leading = NULL;
    TRY(world_agree(matrix->world, ALLOCATE(*inverse, csr->rows.count)));
    Status status = host_halo_allocate(&matrix->halo, &leading);
    status = status ? status : find_leading_diagonal(matrix, leading);
    for (int64_t i = 0; !status && i < csr->rows.count; i++) {
        double diagonal = leading[i] > 0 ? leading[i] : schur_diagonal(matrix, leading, i);
        diagonal = isnormal(diagonal) ? diagonal : csr_row_size(csr, i);
        diagonal = isnormal(diagonal) ? diagonal : fmax(1, matrix->properties.largest);
        (*inverse)[i] = 1 / diagonal / (weights ? weights[i] : 1);
    }
    free(leading);
    return status;
}

const Preconditioner SCHUR_PRECONDITIONER = {.diagonal = invert_diagonal};
