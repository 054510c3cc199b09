/* No preconditioner. Once the rows are weighted, it still equilibrates the columns: the largest
 * entry of each column of W A M^-1 is 1. */
#include "sparse/precondition/preconditioner.h"

static Status scale_columns(const MatrixAnalysis *matrix, const double *weights, double **inverse)
{
    if (!weights) {
        return OK;
    }
    TRY(host_halo_allocate(&matrix->halo, inverse));
    TRY(analysis_column_sizes(matrix, weights, *inverse));
    for (int64_t j = 0; j < matrix->csr->own_columns.count; j++) {
        (*inverse)[j] = (*inverse)[j] > 0 ? 1 / (*inverse)[j] : 0;
    }
    return OK;
}

const Preconditioner NO_PRECONDITIONER = {.diagonal = scale_columns};
