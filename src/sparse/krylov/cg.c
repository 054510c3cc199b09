/* Preconditioned conjugate gradients (Hestenes and Stiefel 1952).
 *
 * The correction d lags one step behind: it takes alpha p in the next iteration's first update,
 * which reads p anyway. A fused preconditioner computes z = M^-1 r wherever it is needed, and never
 * stores it. */
#include "sparse/krylov/methods.h"
#include "sparse/krylov/steps.h"

static Status start(KrylovBundle bundle)
{
    /* r = q;  p = 0;  rho = r . z */
    if (bundle_is_fused(bundle)) {
        return krylov_update_and_recur(bundle, UPDATE_CG_START, RECUR_START);
    }
    TRY(krylov_apply_for_next(bundle, VECTOR_Q));
    return krylov_update_and_recur(bundle, UPDATE_UNFUSED_CG_START, RECUR_START);
}

static Status update_direction(KrylovBundle bundle)
{
    if (bundle_is_fused(bundle)) {
        return krylov_update(bundle, UPDATE_CG_DIRECTION);
    }
    TRY(krylov_z_is_current(bundle) ? OK : krylov_apply_for_next(bundle, VECTOR_R));
    return krylov_update(bundle, UPDATE_UNFUSED_CG_DIRECTION);
}

static Status update_residual(KrylovBundle bundle)
{
    if (bundle_is_fused(bundle)) {
        return krylov_update_and_recur(bundle, UPDATE_CG_RESIDUAL, RECUR_CG_BETA);
    }
    TRY(krylov_update(bundle, UPDATE_UNFUSED_CG_RESIDUAL));
    TRY(krylov_apply_for_next(bundle, VECTOR_R));
    return krylov_update_and_recur(bundle, UPDATE_UNFUSED_CG_DOTS, RECUR_CG_BETA);
}

static Status iterate(KrylovBundle bundle, int64_t queued)
{
    (void)queued;

    /* d += alpha p;  p = z + beta p */
    TRY(update_direction(bundle));

    /* q = A p;  alpha = rho / (p . q) */
    TRY(krylov_multiply_and_recur(bundle, (KrylovProduct){VECTOR_P, VECTOR_Q, VECTOR_P, 1},
                                  RECUR_CG_ALPHA));

    /* r -= alpha q;  z = M^-1 r;  beta = (r . z) / rho;  rho = r . z */
    return update_residual(bundle);
}

static Status form_iterate(KrylovBundle bundle)
{
    /* Z = x + d + alpha p */
    return krylov_update(bundle, UPDATE_CG_ITERATE);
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
