/* What each sweep does to one row. M is the preconditioner, and d the correction. Every formula
 * loads before it stores, so that a GPU's loads are under way together. */
#pragma once

#include "kernels/sparse/krylov.h"

typedef struct {
    double alpha;
    double beta;
    double omega;
} SweepScalars;

FORMULA SweepScalars sweep_scalars(const KrylovState *state)
{
    SweepScalars scalars = {state->alpha, state->beta, state->omega};
    return scalars;
}

FORMULA double krylov_inverse(const Krylov *krylov, int64_t row)
{
    return krylov->inverse ? krylov->inverse[row] : krylov->uniform;
}

FORMULA double krylov_weight(const Krylov *krylov, int64_t row)
{
    return krylov->weights ? krylov->weights[row] : 1;
}

#define AT(name) krylov_vector(krylov, VECTOR_##name)[row]

/* CG's d lags by one step, alpha p, which it takes when p is read anyway. */
FORMULA void sweep_cg(SweepKind kind, const Krylov *krylov, SweepScalars s, int64_t row,
                      double *first, double *second)
{
    if (kind == SWEEP_CG_START) {
        double r = AT(Q);
        *first += r * (krylov_inverse(krylov, row) * r);
        AT(R) = r;
        AT(P) = 0;
    } else if (kind == SWEEP_CG_DIRECTION) {
        double z = krylov_inverse(krylov, row) * AT(R);
        double p = AT(P);
        AT(CORRECTION) += s.alpha * p;
        AT(P) = z + s.beta * p;
    } else if (kind == SWEEP_CG_UPDATE) {
        double r = AT(R) - s.alpha * AT(Q);
        double weighted = krylov_weight(krylov, row) * r;
        *first += weighted * weighted;
        *second += r * (krylov_inverse(krylov, row) * r);
        AT(R) = r;
    } else {
        AT(Z) = AT(X) + (AT(CORRECTION) + s.alpha * AT(P)) / krylov->scale;
    }
}

/* Van der Vorst (1992), with s in the place of r, and t in Q. */
FORMULA void sweep_bicgstab(SweepKind kind, const Krylov *krylov, SweepScalars s, int64_t row,
                            double *first, double *second)
{
    if (kind == SWEEP_BICGSTAB_START) {
        double r = AT(Q);
        *first += r * r;
        AT(R) = r;
        AT(SHADOW) = r;
        AT(P) = 0;
        AT(V) = 0;
    } else if (kind == SWEEP_BICGSTAB_DIRECTION) {
        double p = AT(R) + s.beta * (AT(P) - s.omega * AT(V));
        AT(Z) = krylov_inverse(krylov, row) * p;
        AT(P) = p;
    } else if (kind == SWEEP_BICGSTAB_HALF) {
        double half = AT(R) - s.alpha * AT(V);
        AT(Z) = krylov_inverse(krylov, row) * half;
        AT(R) = half;
    } else {
        double r = AT(R) - s.omega * AT(Q);
        *first += r * r;
        *second += r * AT(SHADOW);
        AT(CORRECTION) += s.alpha * AT(P) + s.omega * AT(R);
        AT(R) = r;
    }
}

/* Adds the row's terms of the dot products to `first` and `second`. */
FORMULA void sweep_at(SweepKind kind, const Krylov *krylov, SweepScalars s, int64_t row,
                      double *first, double *second)
{
    if (kind == SWEEP_RESIDUAL) { /* of the product in Q, in its place */
        double r = (AT(B) - AT(Q)) * krylov->scale;
        double weighted = krylov_weight(krylov, row) * r;
        *first += r * r;
        *second += weighted * weighted;
        AT(Q) = r;
    } else if (kind == SWEEP_WEIGH) {
        AT(Q) *= krylov_weight(krylov, row);
    } else if (kind == SWEEP_ITERATE) { /* x + M d */
        AT(Z) = AT(X) + krylov_inverse(krylov, row) * AT(CORRECTION) / krylov->scale;
    } else if (kind < SWEEP_BICGSTAB_START) {
        sweep_cg(kind, krylov, s, row, first, second);
    } else {
        sweep_bicgstab(kind, krylov, s, row, first, second);
    }
}

FORMULA void gram_schmidt_store(const GramSchmidt *step, int64_t row, double value)
{
    const Krylov *krylov = &step->krylov;
    if (step->normalizes) {
        value *= krylov->state->alpha;
        AT(Z) = krylov_inverse(krylov, row) * value;
    }
    step->target[row] = value;
}

#undef AT
