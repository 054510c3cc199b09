/* The Jacobi preconditioner: M is the diagonal of the matrix. */
#include "sparse/precondition/preconditioner.h"

#include <inttypes.h>

static Status check(const MatrixAnalysis *matrix)
{
    int64_t row = matrix->properties.zero_diagonal;
    return row < 0 ? OK
                   : bad_input("row %" PRId64 " has a zero on the diagonal, which --preconditioner "
                               "jacobi would divide by; use none",
                               row + 1);
}

static Status invert_diagonal(const MatrixAnalysis *matrix, const double *weights, double **inverse)
{
    const CsrMatrix *csr = matrix->csr;
    TRY(world_agree(matrix->world, ALLOCATE(*inverse, csr->rows.count)));
#pragma omp parallel for num_threads(csr_threads(csr))
    for (int64_t i = 0; i < csr->rows.count; i++) {
        (*inverse)[i] = 1 / csr_diagonal(csr, i) / (weights ? weights[i] : 1);
    }
    return OK;
}

const Preconditioner JACOBI_PRECONDITIONER = {.check = check, .diagonal = invert_diagonal};
