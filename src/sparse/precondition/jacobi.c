/* The Jacobi preconditioner: M is the diagonal of the matrix. */
#include "kernels/sparse/poisson_math.h"
#include "sparse/precondition/preconditioner.h"

static Status check(const MatrixAnalysis *matrix)
{
    return preconditioner_check_diagonal(matrix, "jacobi");
}

static Status invert_diagonal(const MatrixAnalysis *matrix, const double *weights, double **inverse)
{
    const CsrMatrix *csr = matrix->csr;
    TRY(world_agree(matrix->world, ALLOCATE(*inverse, csr->rows.count)));
#pragma omp parallel for num_threads(csr_threads(csr))
    for (int64_t i = 0; i < csr->rows.count; i++) {
        (*inverse)[i] = 1 / (csr->is_poisson ? POISSON_DIAGONAL : csr_diagonal(csr, i)) /
                        (weights ? weights[i] : 1);
    }
    return OK;
}

const Preconditioner JACOBI_PRECONDITIONER = {.check = check, .diagonal = invert_diagonal};
