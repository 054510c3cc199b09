/* Preconditioned MINRES (Paige and Saunders 1975), for symmetric matrices that need not be
 * definite. The preconditioner must be.
 *
 * The method minimises the residual in the norm of M^-1. It also updates the residual itself, by
 * the recurrence of Choi (2006), whose own norm is the one that the tolerance is for. */
#include "sparse/krylov/methods.h"
#include "sparse/krylov/steps.h"

/* z = M^-1 v */
static Status precondition(KrylovPanel panel)
{
    if (panel_is_fused(panel)) {
        return krylov_update(panel, UPDATE_MINRES_PRECONDITION);
    }
    return krylov_apply_for_next(panel, VECTOR_V);
}

/* beta^2 = v . M^-1 v */
static Status find_beta(KrylovPanel panel, RecurrenceKind recurrence)
{
    if (panel_is_fused(panel)) {
        return krylov_update_and_recur(panel, UPDATE_MINRES_NORM, recurrence);
    }
    TRY(precondition(panel));
    return krylov_update_and_recur(panel, UPDATE_MINRES_UNFUSED_NORM, recurrence);
}

static Status start(KrylovPanel panel)
{
    /* r = v = q */
    TRY(krylov_update(panel, UPDATE_MINRES_START));
    return find_beta(panel, RECUR_MINRES_START);
}

static Status iterate(KrylovPanel panel, int64_t queued)
{
    (void)queued;
    TRY(krylov_z_is_current(panel) ? OK : precondition(panel));

    /* q = A z;  alpha = (z . q) / beta^2 */
    TRY(krylov_multiply_and_recur(panel, (KrylovProduct){VECTOR_Z, VECTOR_Q, VECTOR_Z, 1},
                                  RECUR_MINRES_ALPHA));

    /* v = (q - alpha v) / beta - beta / earlier_beta v_earlier;  p = z / beta - epsilon w - delta p
     */
    TRY(krylov_update(panel, UPDATE_MINRES_LANCZOS));
    TRY(find_beta(panel, RECUR_MINRES_BETA));

    /* p /= gamma;  d += phi p;  r = sine^2 r - phi / gamma v */
    return krylov_update_and_recur(panel, UPDATE_MINRES_RESIDUAL, RECUR_MINRES_RESIDUAL);
}

static Status form_iterate(KrylovPanel panel)
{
    /* Z = x + d */
    return krylov_update(panel, UPDATE_MINRES_ITERATE);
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
