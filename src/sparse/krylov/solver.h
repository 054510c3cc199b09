/* A Krylov method's vectors and scalars on the devices, and how the host starts, runs and measures
 * it. kernels/sparse/krylov.h describes the state. Every call that returns a Status is collective.
 */
#pragma once

#include "kernels/sparse/krylov.h"
#include "runtime/replay.h"
#include "sparse/precondition/preconditioner.h"
#include "sparse/spmv.h"

typedef struct KrylovSolver KrylovSolver;

typedef struct {
    VectorName vectors; /* it uses those before this one */
    bool has_basis;
    bool scales_rows; /* it solves W A x = W b; else the weights only enter its residual's norm */
    bool needs_definite; /* its preconditioner, so a diagonal one loses its signs */
    int products;        /* in an iteration, without the preconditioner's */
    int reductions;
    int dots; /* in those; with a basis, in the first iteration */

    /* Each of these only queues work. */
    Status (*start)(KrylovSolver *solver); /* from the residual in Q */
    Status (*iterate)(KrylovSolver *solver, int64_t inner);
    Status (*form_iterate)(KrylovSolver *solver); /* x plus its correction, in Z */
} KrylovMethod;

/* Start it zeroed. It must not move. */
struct KrylovSolver {
    Runtime *runtime;
    const MatrixAnalysis *matrix;
    const KrylovMethod *method;
    int64_t size; /* rows on all ranks */
    Range rows;
    Spmv spmv;

    KrylovData data;
    double *totals;
    double *basis;
    LeastSquares least_squares;
    KrylovState *state; /* the host's copy */

    const Preconditioner *preconditioner;
    PreconditionerContext context;
    double preconditioner_seconds; /* of its set-up */
    bool z_is_current; /* for CG and MINRES with `apply`: Z holds what the next iteration needs */

    Memory memory;
    Memory method_memory;
    Memory diagonal_memory;
    Replay iterations;
};

typedef struct {
    const KrylovMethod *method;
    int64_t restart; /* of GMRES */
    const Preconditioner *preconditioner;
    NearNullSpace near_null;
} KrylovChoices;

/* All vectors are zero. The analysis is borrowed. Call krylov_destroy afterwards, also if this
 * fails. */
Status krylov_create(Runtime *runtime, const MatrixAnalysis *matrix, KrylovChoices choices,
                     KrylovSolver *solver);
void krylov_destroy(KrylovSolver *solver);

/* Changes to a method that needs no further vector but its basis. krylov_restart must follow. */
Status krylov_set_method(KrylovSolver *solver, const KrylovMethod *method);

/* Sets it up, in place of any earlier one. The streams must be idle, and there be no weights yet.
 */
Status krylov_set_preconditioner(KrylovSolver *solver, const Preconditioner *preconditioner);

/* Those of the preconditioner, or A's alone. */
LevelSizes krylov_level_sizes(const KrylovSolver *solver);

/* Takes a weight for each of the rank's rows, from the host. A method that scales its rows also
 * gets the diagonal preconditioner of W A. */
Status krylov_set_weights(KrylovSolver *solver, const double *weights);

/* What a solver's memory depends on. */
typedef struct {
    SlabSize slab;
    const KrylovMethod *method;
    int64_t restart;
    const Preconditioner *preconditioner;
    bool has_weights;
} KrylovPlan;

/* The whole solver; and what krylov_set_method takes. */
void krylov_count_memory(Memory *counter, KrylovPlan plan);
void krylov_count_method(Memory *counter, const KrylovMethod *method, int64_t restart,
                         int64_t rows);

/* A solver that has its sizes, but no arrays. */
KrylovSolver krylov_describe(const KrylovMethod *method, int64_t restart, int64_t rows);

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

/* At least one iteration and at most `most`, which is within HISTORY_LIMIT; fewer after a halt. */
Status krylov_iterate(KrylovSolver *solver, int64_t most);
