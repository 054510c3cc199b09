#include "sparse/analysis.h"

#include "sparse/symmetry.h"

#include <stdlib.h>

Status analysis_column_sizes(const MatrixAnalysis *matrix, const double *weights, double *sizes)
{
    const CsrMatrix *csr = matrix->csr;
    for (int64_t i = 0; i < csr->rows.count; i++) {
        double weight = weights ? weights[i] : 1 / csr_row_size(csr, i);
        for (int64_t e = csr->starts[i]; e < csr->starts[i + 1]; e++) {
            double *size = sizes + host_halo_index(&matrix->halo, csr->columns[e]);
            double entry = fabs(weight * csr->values[e]);
            *size = entry > *size ? entry : *size;
        }
    }
    return host_halo_reduce_max(&matrix->halo, sizes);
}

static Status find_column_spread(MatrixAnalysis *matrix)
{
    double *sizes = NULL;
    Status status = host_halo_allocate(&matrix->halo, &sizes);
    status = status ? status : analysis_column_sizes(matrix, NULL, sizes);
    for (int64_t j = 0; !status && j < matrix->csr->rows.count; j++) {
        matrix->column_spread = fmax(matrix->column_spread, sizes[j] > 0 ? 1 / sizes[j] : 1);
    }
    free(sizes);
    TRY(status);
    return world_max_real(matrix->world, &matrix->column_spread, 1);
}

Status analysis_create(World *world, const CsrMatrix *csr, MatrixAnalysis *matrix)
{
    *matrix =
        (MatrixAnalysis){world, csr, .is_symmetric = true, .column_spread = 1, .floating_row = -1};
    TRY(properties_find(world, csr, &matrix->properties));
    matrix->contrast = matrix->properties.contrast;
    if (csr->is_poisson) {
        return OK;
    }
    TRY(host_halo_create(world, csr, &matrix->halo));
    TRY(find_column_spread(matrix));
    return matrix->properties.equals_transpose
               ? OK
               : symmetry_check(csr, &matrix->properties, &matrix->halo, &matrix->is_symmetric);
}

void analysis_free(MatrixAnalysis *matrix)
{
    host_halo_free(&matrix->halo);
}
