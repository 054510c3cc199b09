/* Preconditioned conjugate gradients (Hestenes and Stiefel 1952).
 *
 * The correction d lags one step behind: it takes alpha p in the next iteration's first update,
 * which reads p anyway. A fused preconditioner computes z = M^-1 r wherever it is needed, and never
 * stores it. */
#include "sparse/krylov/methods.h"
#include "sparse/krylov/steps.h"

/* z = M^-1 r, for a preconditioner that is not fused */
static Status precondition(KrylovSolver *solver, VectorName r)
{
    solver->z_is_current = true;
    return krylov_apply(solver, r);
}

static Status start(KrylovSolver *solver)
{
    /* r = q;  p = 0;  rho = r . z */
    if (krylov_is_fused(solver)) {
        return krylov_update_and_recur(solver, UPDATE_CG_START, RECUR_START);
    }
    TRY(precondition(solver, VECTOR_Q));
    return krylov_update_and_recur(solver, UPDATE_UNFUSED_CG_START, RECUR_START);
}

static Status update_direction(KrylovSolver *solver)
{
    if (krylov_is_fused(solver)) {
        return krylov_update(solver, UPDATE_CG_DIRECTION);
    }
    TRY(solver->z_is_current ? OK : precondition(solver, VECTOR_R));
    return krylov_update(solver, UPDATE_UNFUSED_CG_DIRECTION);
}

static Status update_residual(KrylovSolver *solver)
{
    if (krylov_is_fused(solver)) {
        return krylov_update_and_recur(solver, UPDATE_CG_RESIDUAL, RECUR_CG_BETA);
    }
    TRY(krylov_update(solver, UPDATE_UNFUSED_CG_RESIDUAL));
    TRY(precondition(solver, VECTOR_R));
    return krylov_update_and_recur(solver, UPDATE_UNFUSED_CG_DOTS, RECUR_CG_BETA);
}

static Status iterate(KrylovSolver *solver, int64_t inner)
{
    (void)inner;

    /* d += alpha p;  p = z + beta p */
    TRY(update_direction(solver));

    /* q = A p;  alpha = rho / (p . q) */
    TRY(krylov_multiply_and_recur(solver, (KrylovProduct){VECTOR_P, VECTOR_Q, VECTOR_P, 1},
                                  RECUR_CG_ALPHA));

    /* r -= alpha q;  z = M^-1 r;  beta = (r . z) / rho;  rho = r . z */
    return update_residual(solver);
}

static Status form_iterate(KrylovSolver *solver)
{
    /* Z = x + d + alpha p */
    return krylov_update(solver, UPDATE_CG_ITERATE);
}

const KrylovMethod CG_METHOD = {
    .vectors = VECTOR_V,
    .products = 1,
    .reductions = 2,
    .dots = 3,
    .start = start,
    .iterate = iterate,
    .form_iterate = form_iterate,
};
