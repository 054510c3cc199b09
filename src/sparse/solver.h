/* A Krylov method's vectors and scalars on the devices, and the steps that all methods are made of.
 * kernels/sparse/krylov.h describes the state. All calls but solver_vector, solver_row_scales,
 * solver_clear and solver_destroy are collective. */
#pragma once

#include "kernels/sparse/krylov.h"
#include "sparse/operator.h"

typedef struct Solver Solver;

/* Each of these only queues work. */
typedef struct {
    VectorName vectors; /* the first that it does without */
    bool has_basis;
    bool scales_rows; /* by the weights; else those only measure its residual */
    int products;     /* in an iteration */
    int reductions;

    Status (*start)(Solver *solver); /* from the residual in Q */
    Status (*iterate)(Solver *solver, int64_t age);
    Status (*form_iterate)(Solver *solver); /* x and its correction, in Z */
} KrylovMethod;

/* Start it zeroed. */
struct Solver {
    Runtime *runtime;
    const KrylovMethod *method;
    int64_t size; /* rows on all ranks */
    Range rows;
    Operator matrix;
    Krylov krylov;
    double *totals;
    double *basis;
    LeastSquares least_squares;
    KrylovState *state; /* the host's copy */
};

/* What a method takes on a rank. */
double solver_vector_count(const KrylovMethod *method, int64_t restart);

/* All vectors are zero. Call solver_destroy afterwards, also if this fails. */
Status solver_create(Runtime *runtime, const SparseSlab *slab, const KrylovMethod *method,
                     int64_t restart, Solver *solver);
void solver_destroy(Solver *solver);

/* Each takes a value for each of the rank's rows, from the host; see Krylov. */
Status solver_set_inverse(Solver *solver, const double *inverse);
Status solver_set_weights(Solver *solver, const double *weights);

static inline const double *solver_row_scales(const Solver *solver)
{
    return solver->method->scales_rows ? solver->krylov.weights : NULL;
}

/* Copies the rank's part of a vector from the device or to it, and waits for it. */
Status solver_download(Solver *solver, const double *vector, double *host);
Status solver_upload(Solver *solver, double *vector, const double *host);

/* Changes to a method that needs no further vector but its basis. solver_restart must follow. */
Status solver_adopt(Solver *solver, const KrylovMethod *method);

/* As a column, on the device. */
MatrixBlock solver_vector(const Solver *solver, VectorName name);

Status solver_clear(Solver *solver, VectorName name);

/* Each of the next six ends with the host's copy of the state up to date. Norms are scaled. */

/* Sets the scale from B, and leaves its norm in state->measured. */
Status solver_weigh_b(Solver *solver, double largest);

/* Leaves the iterate in Z, or x alone, its true residual in Q, and the norms of that in
 * state->measured and state->weighted. The iterations may go on afterwards as if nothing had
 * happened. */
Status solver_measure(Solver *solver, bool corrected);

/* The same for Z as it is, after a change of the weights. */
Status solver_measure_again(Solver *solver);

/* Lets CG go on without a restart from what was just measured, under its present weights. */
Status solver_go_on(Solver *solver, double target);

/* Makes what was just measured the new x. */
Status solver_restart(Solver *solver, double target);

/* At least one iteration and at most `most`, which is within HISTORY_LIMIT; fewer after a halt. */
Status solver_iterate(Solver *solver, int64_t most);

/* For methods. A decision first sums its `count` dots over all ranks. */
Status solver_sweep(Solver *solver, SweepKind kind);
Status solver_multiply(Solver *solver, VectorName vector, SparseTarget target);
Status solver_decide(Solver *solver, DecisionKind kind, int64_t count, double *totals);
