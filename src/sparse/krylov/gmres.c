/* Restarted GMRES (Saad and Schultz 1986), with right preconditioning. With row weights, A stands
 * for W A.
 *
 * The Arnoldi process uses classical Gram-Schmidt twice (CGS2). That is as orthogonal as modified
 * Gram-Schmidt, and takes two reductions however long the basis is. The second pass's subtraction
 * is delayed to the next iteration, and fused there with the normalisation. */
#include "kernels/sparse/table.h"
#include "sparse/krylov/methods.h"
#include "sparse/krylov/steps.h"

static Status gram_schmidt(KrylovSolver *solver, GramSchmidt step)
{
    Stream *compute = solver->runtime->compute;
    step.krylov = solver->data;
    step.basis = solver->basis;
    TRY_COMPUTE(compute, "orthogonalize",
                sparse_kernels(compute->device).gram_schmidt(compute, &step));
    return OK;
}

static Status start(KrylovBundle bundle)
{
    /* v_0 = r;  g = |r| e_0;  alpha = 1 / |r| */
    FOR_BUNDLE (solver, bundle) {
        TRY(stream_copy(solver->runtime->compute, solver->basis,
                        krylov_vector(&solver->data, VECTOR_Q),
                        BYTES_OF(double, solver->rows.count)));
        TRY(krylov_recur(solver, RECUR_GMRES_START, 0, NULL));
    }
    return OK;
}

static double *basis_vector(const KrylovSolver *solver, int64_t j)
{
    return solver->basis + j * solver->data.stride;
}

/* V is the basis so far; h1 and h2 are the coefficients of the two passes. */
static Status orthogonalize(KrylovSolver *solver, int64_t j)
{
    double *h1 = least_squares_list(solver->least_squares, LIST_FIRST_PASS);
    double *h2 = least_squares_list(solver->least_squares, LIST_SECOND_PASS);
    double *w = basis_vector(solver, j + 1);

    /* h1 = V^T w */
    TRY(gram_schmidt(solver, (GramSchmidt){.target = w, .projected = j + 1}));
    TRY(krylov_recur(solver, RECUR_NOTHING, j + 1, h1));

    /* w -= V h1;  h2 = V^T w, followed by w . w */
    TRY(gram_schmidt(
        solver,
        (GramSchmidt){.target = w, .coefficients = h1, .subtracted = j + 1, .projected = j + 2}));

    /* Column j of the Hessenberg matrix is h1 + h2, above |w - V h2| = 1 / alpha. Givens rotations
     * turn it into column j of R, and update g. */
    return krylov_recur(solver, RECUR_GMRES_COLUMN, j + 2, h2);
}

/* Each solver has its own j, as they restart at different times. */
static Status iterate(KrylovBundle bundle, int64_t queued)
{
    SparseTarget products[BUNDLE_LIMIT];
    for (int v = 0; v < bundle.width; v++) {
        KrylovSolver *solver = bundle.each[v];
        int64_t j = solver->state->inner + queued;
        double *h2 = least_squares_list(solver->least_squares, LIST_SECOND_PASS);

        /* v_j = alpha (v_j - V h2);  z = M^-1 v_j */
        TRY(gram_schmidt(solver, (GramSchmidt){.target = basis_vector(solver, j),
                                               .coefficients = h2,
                                               .subtracted = j,
                                               .normalizes = true}));
        products[v] = (SparseTarget){.product = basis_vector(solver, j + 1),
                                     .weights = krylov_row_scales(solver)};
    }
    TRY(krylov_finish_preconditioning(bundle));

    /* w = A z, which will become v_(j+1) */
    TRY(krylov_multiply(bundle, VECTOR_Z, products));
    FOR_BUNDLE (solver, bundle) {
        TRY(orthogonalize(solver, solver->state->inner + queued));
    }
    return OK;
}

static Status form_iterate(KrylovBundle bundle)
{
    FOR_BUNDLE (solver, bundle) {
        /* y = -R^-1 g */
        double *y = least_squares_list(solver->least_squares, LIST_SOLUTION);
        TRY(krylov_recur(solver, RECUR_GMRES_SOLUTION, 0, NULL));

        /* d = 0 - V y */
        TRY(krylov_clear(solver, VECTOR_CORRECTION));
        TRY(gram_schmidt(solver,
                         (GramSchmidt){.target = krylov_vector(&solver->data, VECTOR_CORRECTION),
                                       .coefficients = y,
                                       .subtracted = solver->state->inner}));
    }

    /* Z = x + M^-1 d */
    return krylov_add_correction(bundle);
}

const KrylovMethod GMRES_METHOD = {
    .vectors = VECTOR_R,
    .has_basis = true,
    .scales_rows = true,
    .products = 1,
    .reductions = 2,
    .dots = 3,
    .start = start,
    .iterate = iterate,
    .form_iterate = form_iterate,
};
