/* The steps that Krylov methods are made of. Each only queues work on the compute stream. All ranks
 * must take the same steps. */
#pragma once

#include "sparse/krylov/system.h"

/* The weights, if the method multiplies the rows by them; else NULL. */
static inline const double *krylov_row_scales(const KrylovSolver *solver)
{
    return solver->method->scales_rows ? solver->data.weights : NULL;
}

static inline bool bundle_is_fused(KrylovBundle bundle)
{
    return krylov_is_fused(bundle.each[0]->system);
}

Status krylov_clear(KrylovSolver *solver, VectorName name);
Status krylov_copy(KrylovSolver *solver, VectorName target, VectorName source);

/* A vector update. If it has dot products, a recurrence must take them next. */
Status krylov_update(KrylovBundle bundle, UpdateKind kind);

/* An SpMV, with a target for each solver. The same holds for their dot products. */
Status krylov_multiply(KrylovBundle bundle, VectorName vector, const SparseTarget *targets);

/* Sums `count` dot products over all ranks into `totals`, and runs a scalar recurrence on them. */
Status krylov_recur(KrylovSolver *solver, RecurrenceKind kind, int64_t count, double *totals);

Status krylov_update_and_recur(KrylovBundle bundle, UpdateKind update, RecurrenceKind recurrence);

/* product = W A vector, with product . dot_with, and if `dots` is 2 also product . product. */
typedef struct {
    VectorName vector;
    VectorName product;
    VectorName dot_with;
    int dots;
} KrylovProduct;

Status krylov_multiply_and_recur(KrylovBundle bundle, KrylovProduct step,
                                 RecurrenceKind recurrence);

/* Z = M^-1 source, by the preconditioner's `apply`. */
Status krylov_apply(KrylovBundle bundle, VectorName source);

/* For CG and MINRES: the same, for a Z that the next iteration needs. Until a measurement
 * overwrites it, the second function is then true. */
Status krylov_apply_for_next(KrylovBundle bundle, VectorName source);
bool krylov_z_is_current(KrylovBundle bundle);

/* For BiCGSTAB and GMRES, after an update that preconditions a vector into Z. If that was not
 * fused, Z becomes M^-1 W^-1 Z, which is the preconditioner of W A, and Q is overwritten. */
Status krylov_finish_preconditioning(KrylovBundle bundle);

/* For the same methods: Z = x + M^-1 d, for the correction d. */
Status krylov_add_correction(KrylovBundle bundle);
