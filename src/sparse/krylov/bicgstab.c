/* BiCGSTAB (van der Vorst 1992), with right preconditioning. With row weights, A stands for W A.
 * The correction d is accumulated before the preconditioner: the iterate is x + M^-1 d. */
#include "sparse/krylov/methods.h"
#include "sparse/krylov/steps.h"

static Status start(KrylovBundle bundle)
{
    /* r = shadow = q;  p = v = 0;  rho = r . r */
    return krylov_update_and_recur(bundle, UPDATE_BICGSTAB_START, RECUR_START);
}

static Status iterate(KrylovBundle bundle, int64_t queued)
{
    (void)queued;

    /* p = r + beta (p - omega v);  z = M^-1 p */
    TRY(krylov_update(bundle, UPDATE_BICGSTAB_DIRECTION));
    TRY(krylov_finish_preconditioning(bundle));

    /* v = A z;  alpha = rho / (v . shadow) */
    TRY(krylov_multiply_and_recur(bundle, (KrylovProduct){VECTOR_Z, VECTOR_V, VECTOR_SHADOW, 1},
                                  RECUR_BICGSTAB_ALPHA));

    /* s = r - alpha v, in R;  z = M^-1 s */
    TRY(krylov_update(bundle, UPDATE_BICGSTAB_HALF));
    TRY(krylov_finish_preconditioning(bundle));

    /* t = A z, in Q;  omega = (t . s) / (t . t) */
    TRY(krylov_multiply_and_recur(bundle, (KrylovProduct){VECTOR_Z, VECTOR_Q, VECTOR_R, 2},
                                  RECUR_BICGSTAB_OMEGA));

    /* d += alpha p + omega s;  r = s - omega t;
     * beta = (r . shadow) / rho * alpha / omega;  rho = r . shadow */
    return krylov_update_and_recur(bundle, UPDATE_BICGSTAB_RESIDUAL, RECUR_BICGSTAB_BETA);
}

const KrylovMethod BICGSTAB_METHOD = {
    .vectors = VECTOR_W,
    .scales_rows = true,
    .products = 2,
    .reductions = 3,
    .dots = 5,
    .start = start,
    .iterate = iterate,
    .form_iterate = krylov_add_correction,
};
