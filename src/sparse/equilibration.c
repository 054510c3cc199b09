#include "sparse/equilibration.h"

#include "kernels/dense/matrix_math.h"
#include "sparse/symmetry.h"

#include <stdlib.h>

Status equilibration_column_sizes(const Equilibration *matrix, const double *weights,
                                  double **sizes)
{
    const SparseSlab *slab = matrix->slab;
    TRY(host_halo_allocate(&matrix->halo, sizes));
    for (int64_t i = 0; i < slab->rows.count; i++) {
        double weight = weights ? weights[i] : 1 / traits_row_size(slab, i);
        for (int64_t e = slab->starts[i]; e < slab->starts[i + 1]; e++) {
            double *size = *sizes + host_halo_index(&matrix->halo, slab->columns[e]);
            double entry = fabs(weight * slab->values[e]);
            *size = entry > *size ? entry : *size;
        }
    }
    return host_halo_reduce_max(&matrix->halo, *sizes);
}

static Status find_column_spread(Equilibration *matrix)
{
    double *sizes = NULL;
    Status status = equilibration_column_sizes(matrix, NULL, &sizes);
    for (int64_t j = 0; !status && j < matrix->slab->rows.count; j++) {
        matrix->column_spread = fmax(matrix->column_spread, sizes[j] > 0 ? 1 / sizes[j] : 1);
    }
    free(sizes);
    TRY(status);
    return world_max_real(matrix->world, &matrix->column_spread, 1);
}

Status equilibration_survey(World *world, const SparseSlab *slab, bool is_poisson,
                            Equilibration *matrix)
{
    *matrix = (Equilibration){
        world, slab, is_poisson, .is_symmetric = true, .column_spread = 1, .floating_row = -1};
    TRY(traits_find(world, slab, &matrix->traits));
    matrix->contrast = matrix->traits.contrast;
    if (is_poisson) {
        return OK;
    }
    TRY(host_halo_create(world, slab, &matrix->halo));
    TRY(find_column_spread(matrix));
    return matrix->traits.equals_transpose
               ? OK
               : symmetry_check(slab, &matrix->traits, &matrix->halo, &matrix->is_symmetric);
}

void equilibration_free(Equilibration *matrix)
{
    host_halo_free(&matrix->halo);
}

static Status invert_diagonal(const Equilibration *matrix, const double *weights, double **inverse)
{
    const SparseSlab *slab = matrix->slab;
    TRY(world_agree(matrix->world, ALLOCATE(*inverse, slab->rows.count)));
#pragma omp parallel for num_threads(sparse_slab_threads(slab))
    for (int64_t i = 0; i < slab->rows.count; i++) {
        (*inverse)[i] = 1 / traits_diagonal(slab, i) / (weights ? weights[i] : 1);
    }
    return OK;
}

static Status invert_column_sizes(const Equilibration *matrix, const double *weights,
                                  double **inverse)
{
    TRY(equilibration_column_sizes(matrix, weights, inverse));
    for (int64_t j = 0; j < matrix->slab->rows.count; j++) {
        (*inverse)[j] = (*inverse)[j] > 0 ? 1 / (*inverse)[j] : 0;
    }
    return OK;
}

static Status set_inverse(const Equilibration *matrix, const double *weights, Solver *solver)
{
    double *inverse = NULL;
    Status status =
        (matrix->has_jacobi ? invert_diagonal : invert_column_sizes)(matrix, weights, &inverse);
    status = status ? status : solver_set_inverse(solver, inverse);
    free(inverse);
    return status;
}

Status equilibration_precondition(const Equilibration *matrix, Solver *solver)
{
    solver->krylov.uniform = fold_unit(matrix->traits.largest);
    return matrix->has_jacobi ? set_inverse(matrix, NULL, solver) : OK;
}

Status equilibration_set_weights(const Equilibration *matrix, const double *weights, Solver *solver)
{
    TRY(solver_set_weights(solver, weights));
    return solver->method->scales_rows ? set_inverse(matrix, weights, solver) : OK;
}
