/* What each vector update does to one row; src/sparse/krylov/ has the formula of each step. The
 * diagonal preconditioner M^-1 is fused into them. Every formula loads before it stores, so that a
 * GPU has all its loads in flight together. */
#pragma once

#include "kernels/sparse/krylov.h"

typedef struct {
    double alpha;
    double beta;
    double omega;
    MinresScalars minres;
} UpdateScalars;

FORMULA UpdateScalars update_scalars(const KrylovState *state)
{
    UpdateScalars scalars = {state->alpha, state->beta, state->omega, state->minres};
    return scalars;
}

FORMULA double krylov_inverse(const KrylovData *krylov, int64_t row)
{
    return krylov->inverse ? krylov->inverse[row] : krylov->uniform;
}

FORMULA double krylov_weight(const KrylovData *krylov, int64_t row)
{
    return krylov->weights ? krylov->weights[row] : 1;
}

#define AT(name) krylov_vector(krylov, VECTOR_##name)[row]

/* CG adds alpha p to the correction one iteration late, in the pass that reads p anyway. */
FORMULA void update_cg(UpdateKind kind, const KrylovData *krylov, UpdateScalars s, int64_t row,
                       double *first, double *second)
{
    if (kind == UPDATE_CG_START) {
        double r = AT(Q);
        *first += r * (krylov_inverse(krylov, row) * r);
        AT(R) = r;
        AT(P) = 0;
    } else if (kind == UPDATE_CG_DIRECTION) {
        double z = krylov_inverse(krylov, row) * AT(R);
        double p = AT(P);
        AT(CORRECTION) += s.alpha * p;
        AT(P) = z + s.beta * p;
    } else if (kind == UPDATE_CG_RESIDUAL) {
        double r = AT(R) - s.alpha * AT(Q);
        double weighted = krylov_weight(krylov, row) * r;
        *first += weighted * weighted;
        *second += r * (krylov_inverse(krylov, row) * r);
        AT(R) = r;
    } else {
        AT(Z) = AT(X) + (AT(CORRECTION) + s.alpha * AT(P)) / krylov->scale;
    }
}

/* Van der Vorst (1992). His s is stored in R, and his t in Q. */
FORMULA void update_bicgstab(UpdateKind kind, const KrylovData *krylov, UpdateScalars s,
                             int64_t row, double *first, double *second)
{
    if (kind == UPDATE_BICGSTAB_START) {
        double r = AT(Q);
        *first += r * r;
        AT(R) = r;
        AT(SHADOW) = r;
        AT(P) = 0;
        AT(V) = 0;
    } else if (kind == UPDATE_BICGSTAB_DIRECTION) {
        double p = AT(R) + s.beta * (AT(P) - s.omega * AT(V));
        AT(Z) = krylov_inverse(krylov, row) * p;
        AT(P) = p;
    } else if (kind == UPDATE_BICGSTAB_HALF) {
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

/* For a preconditioner that is applied between these updates, and leaves its result in Z. */
FORMULA void update_unfused(UpdateKind kind, const KrylovData *krylov, UpdateScalars s, int64_t row,
                            double *first, double *second)
{
    if (kind == UPDATE_UNFUSED_REMOVE_WEIGHTS) {
        AT(Q) = AT(Z) / krylov_weight(krylov, row);
    } else if (kind == UPDATE_UNFUSED_ITERATE) {
        AT(Z) = AT(X) + AT(Z) / krylov->scale;
    } else if (kind == UPDATE_UNFUSED_CG_START) {
        double r = AT(Q);
        *first += r * AT(Z);
        AT(R) = r;
        AT(P) = 0;
    } else if (kind == UPDATE_UNFUSED_CG_DIRECTION) {
        double z = AT(Z);
        double p = AT(P);
        AT(CORRECTION) += s.alpha * p;
        AT(P) = z + s.beta * p;
    } else if (kind == UPDATE_UNFUSED_CG_RESIDUAL) {
        AT(R) -= s.alpha * AT(Q);
    } else {
        double r = AT(R);
        double weighted = krylov_weight(krylov, row) * r;
        *first += weighted * weighted;
        *second += r * AT(Z);
    }
}

/* V and SHADOW are the last two Lanczos vectors, before they are normalised. P and W are the last
 * two directions. */
FORMULA void update_minres(UpdateKind kind, const KrylovData *krylov, MinresScalars s, int64_t row,
                           double *first)
{
    if (kind == UPDATE_MINRES_START) {
        AT(R) = AT(V) = AT(Q);
        AT(SHADOW) = AT(P) = AT(W) = 0;
    } else if (kind == UPDATE_MINRES_PRECONDITION) {
        AT(Z) = krylov_inverse(krylov, row) * AT(V);
    } else if (kind == UPDATE_MINRES_LANCZOS) {
        double v = AT(V);
        double p = AT(P);
        double next =
            (s.sign * AT(Q) - s.alpha * v) * (1 / s.beta) - s.beta / s.earlier_beta * AT(SHADOW);
        AT(P) = s.sign / s.beta * AT(Z) - s.epsilon * AT(W) - s.delta * p;
        AT(W) = p;
        AT(SHADOW) = v;
        AT(V) = next;
    } else if (kind == UPDATE_MINRES_NORM) {
        *first += AT(V) * (krylov_inverse(krylov, row) * AT(V));
    } else if (kind == UPDATE_MINRES_UNFUSED_NORM) {
        *first += AT(V) * AT(Z);
    } else if (kind == UPDATE_MINRES_RESIDUAL) {
        double p = AT(P) * (1 / s.gamma);
        double r = s.sine * s.sine * AT(R) - s.phi / s.gamma * AT(V);
        double weighted = krylov_weight(krylov, row) * r;
        *first += weighted * weighted;
        AT(CORRECTION) += s.phi * p;
        AT(P) = p;
        AT(R) = r;
    } else {
        AT(Z) = AT(X) + AT(CORRECTION) / krylov->scale;
    }
}

/* Adds the row's terms of the dot products to `first` and `second`. */
FORMULA void update_at(UpdateKind kind, const KrylovData *krylov, UpdateScalars s, int64_t row,
                       double *first, double *second)
{
    if (kind == UPDATE_TRUE_RESIDUAL) { /* Q holds A x, and gets b - A x */
        double r = (AT(B) - AT(Q)) * krylov->scale;
        double weighted = krylov_weight(krylov, row) * r;
        *first += r * r;
        *second += weighted * weighted;
        AT(Q) = r;
    } else if (kind == UPDATE_APPLY_WEIGHTS) {
        AT(Q) *= krylov_weight(krylov, row);
    } else if (kind == UPDATE_ITERATE) { /* x + M^-1 d */
        AT(Z) = AT(X) + krylov_inverse(krylov, row) * AT(CORRECTION) / krylov->scale;
    } else if (kind < UPDATE_BICGSTAB_START) {
        update_cg(kind, krylov, s, row, first, second);
    } else if (kind < UPDATE_UNFUSED_REMOVE_WEIGHTS) {
        update_bicgstab(kind, krylov, s, row, first, second);
    } else if (kind < UPDATE_MINRES_START) {
        update_unfused(kind, krylov, s, row, first, second);
    } else {
        update_minres(kind, krylov, s.minres, row, first);
    }
}

FORMULA void gram_schmidt_store(const GramSchmidt *step, int64_t row, double value)
{
    const KrylovData *krylov = &step->krylov;
    if (step->normalizes) {
        value *= krylov->state->alpha;
        AT(Z) = krylov_inverse(krylov, row) * value;
    }
    step->target[row] = value;
}

#undef AT
