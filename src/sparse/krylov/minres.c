/* Preconditioned MINRES (Paige and Saunders 1975), for symmetric matrices that need not be
 * definite. The preconditioner must be.
 *
 * The method minimises the residual in the norm of M^-1. It also updates the residual itself, by
 * the recurrence of Choi (2006), whose own norm is the one that the tolerance is for. */
#include "sparse/krylov/methods.h"
#include "sparse/krylov/steps.h"

/* z = M^-1 v */
static Status precondition(KrylovBundle bundle)
{
    if (bundle_is_fused(bundle)) {
        return krylov_update(bundle, UPDATE_MINRES_PRECONDITION);
    }
    return krylov_apply_for_next(bundle, VECTOR_V);
}

/* beta^2 = v . M^-1 v */
static Status find_beta(KrylovBundle bundle, RecurrenceKind recurrence)
{
    if (bundle_is_fused(bundle)) {
        return krylov_update_and_recur(bundle, UPDATE_MINRES_NORM, recurrence);
    }
    TRY(precondition(bundle));
    return krylov_update_and_recur(bundle, UPDATE_MINRES_UNFUSED_NORM, recurrence);
}

static Status start(KrylovBundle bundle)
{
    /* r = v = q */
    TRY(krylov_update(bundle, UPDATE_MINRES_START));
    return find_beta(bundle, RECUR_MINRES_START);
}

static Status iterate(KrylovBundle bundle, int64_t queued)
{
    (void)queued;
    TRY(krylov_z_is_current(bundle) ? OK : precondition(bundle));

    /* q = A z;  alpha = (z . q) / beta^2 */
    TRY(krylov_multiply_and_recur(bundle, (KrylovProduct){VECTOR_Z, VECTOR_Q, VECTOR_Z, 1},
                                  RECUR_MINRES_ALPHA));

    /* v = (q - alpha v) / beta - beta / earlier_beta v_earlier;  p = z / beta - epsilon w - delta p
     */
    TRY(krylov_update(bundle, UPDATE_MINRES_LANCZOS));
    TRY(find_beta(bundle, RECUR_MINRES_BETA));

    /* p /= gamma;  d += phi p;  r = sine^2 r - phi / gamma v */
    return krylov_update_and_recur(bundle, UPDATE_MINRES_RESIDUAL, RECUR_MINRES_RESIDUAL);
}

static Status form_iterate(KrylovBundle bundle)
{
    /* Z = x + d */
    return krylov_update(bundle, UPDATE_MINRES_ITERATE);
}

const KrylovMethod MINRES_METHOD = {
    .vectors = VECTOR_NAMES,
    .needs_definite = true,
    .products = 1,
    .reductions = 3,
    .dots = 3,
    .start = start,
    .iterate = iterate,
    .form_iterate = form_iterate,
};
