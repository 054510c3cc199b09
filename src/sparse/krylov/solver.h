/* A Krylov method's vectors and scalars on the devices, for one right-hand side, and how the host
 * starts, runs and measures it. kernels/sparse/krylov.h describes the state, and system.h makes
 * the solvers. Every call that returns a Status is collective. */
#pragma once

#include "kernels/sparse/krylov.h"
#include "runtime/replay.h"

typedef struct KrylovSystem KrylovSystem;
typedef struct KrylovSolver KrylovSolver;

/* Solvers of one system and one method, whose iterations share their passes over the matrices. */
typedef struct {
    int width;
    KrylovSolver *each[BUNDLE_LIMIT];
} KrylovBundle;

/* NOLINTBEGIN(bugprone-macro-parentheses): it declares `solver` */
#define FOR_BUNDLE(solver, bundle)                                                                 \
    for (KrylovSolver *const *at_ = (bundle).each, *solver;                                        \
         at_ < (bundle).each + (bundle).width && (solver = *at_); at_++)
/* NOLINTEND(bugprone-macro-parentheses) */

static inline KrylovBundle krylov_alone(KrylovSolver *solver)
{
    return (KrylovBundle){1, {solver}};
}

typedef struct {
    VectorName vectors; /* it uses those before this one */
    bool has_basis;
    bool scales_rows; /* it solves W A x = W b; else the weights only enter its residual's norm */
    bool needs_definite; /* its preconditioner, so a diagonal one loses its signs */
    int products;        /* in an iteration, without the preconditioner's */
    int reductions;
    int dots; /* in those; with a basis, in the first iteration */

    /* Each of these only queues work. */
    Status (*start)(KrylovBundle bundle); /* from the residual in Q */
    Status (*iterate)(KrylovBundle bundle,
                      int64_t queued);           /* after so many since the host's states */
    Status (*form_iterate)(KrylovBundle bundle); /* x plus its correction, in Z */
} KrylovMethod;

/* Its arrays are parts of the system's. */
struct KrylovSolver {
    KrylovSystem *system;
    Runtime *runtime;
    const KrylovMethod *method;
    int64_t size; /* rows on all ranks */
    Range rows;

    KrylovData data;
    double *totals;
    double *basis;
    LeastSquares least_squares;
    KrylovState *state; /* the host's copy */

    bool z_is_current; /* for CG and MINRES with `apply`: Z holds what the next iteration needs */
    Replay iterations; /* of a bundle that begins with it */
};

/* Copies the rank's part of a vector from the device or to it, and waits for it. */
Status krylov_download(KrylovSolver *solver, const double *vector, double *host);
Status krylov_upload(KrylovSolver *solver, double *vector, const double *host);

/* Each of the next six ends with the host's copy of the state up to date. Norms are scaled. */

/* Sets the scale from the largest magnitude in B, and leaves B's norm in state->measured. */
Status krylov_scale_b(KrylovSolver *solver, double largest);

/* Leaves x in Z, with its correction if `corrected`; the true residual of that in Q; and its norms
 * in state->measured and state->weighted. The iterations may go on afterwards, unaffected. */
Status krylov_measure(KrylovSolver *solver, bool corrected);

/* The same for Z as it is, after a change of the weights. */
Status krylov_measure_again(KrylovSolver *solver);

/* After a measurement, lets CG or MINRES go on towards a new target without a restart. */
Status krylov_continue(KrylovSolver *solver, double target);

/* After a measurement, makes Z the new x, and starts the method from its true residual. */
Status krylov_restart(KrylovSolver *solver, double target);

/* At most `most` iterations of each solver, which is within HISTORY_LIMIT. All may take fewer once
 * one has halted. */
Status krylov_iterate(KrylovBundle bundle, int64_t most);
