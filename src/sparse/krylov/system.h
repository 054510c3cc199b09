/* What the solvers of several right-hand sides share: the matrix on the devices, the
 * preconditioner, and the memory. Every call that returns a Status is collective. */
#pragma once

#include "sparse/krylov/solver.h"
#include "sparse/precondition/preconditioner.h"
#include "sparse/spmv.h"

typedef struct {
    const KrylovMethod *method; /* that all start with */
    int64_t restart;            /* of GMRES */
    const Preconditioner *preconditioner;
    int64_t columns; /* right-hand sides */
    NearNullSpace near_null;
} KrylovChoices;

/* Arrays on the device, with each solver's part in turn. All but the first wait until one needs
 * them. */
typedef struct {
    double *vectors;
    double *inverses;
    double *weights;
    double *bases;
    double *least_squares;
    ExactSum *basis_sums;
} KrylovStacks;

/* Start it zeroed. It must not move. */
struct KrylovSystem {
    Runtime *runtime;
    const MatrixAnalysis *matrix;
    KrylovChoices choices;
    int64_t stride; /* from one vector to the next */
    Spmv spmv;
    PreconditionerContext context;
    double preconditioner_seconds; /* of its set-up */

    KrylovSolver *solvers;
    KrylovStacks stacks;
    Memory memory;
    Memory diagonal_memory;
};

/* All vectors are zero. The analysis is borrowed. Call krylov_destroy afterwards, also if this
 * fails. */
Status krylov_create(Runtime *runtime, const MatrixAnalysis *matrix, KrylovChoices choices,
                     KrylovSystem *system);
void krylov_destroy(KrylovSystem *system);

/* Sets it up, in place of any earlier one. The streams must be idle, and there be no weights yet.
 */
Status krylov_set_preconditioner(KrylovSystem *system, const Preconditioner *preconditioner);

/* Those of the preconditioner, or A's alone. */
LevelSizes krylov_level_sizes(const KrylovSystem *system);

/* Changes one solver to a method that needs no further vector but its basis. krylov_restart must
 * follow. */
Status krylov_set_method(KrylovSolver *solver, const KrylovMethod *method);

/* Takes a weight for each of the rank's rows, from the host. A method that scales its rows also
 * gets the diagonal preconditioner of W A. */
Status krylov_set_weights(KrylovSolver *solver, const double *weights);

/* Whether the vector updates apply the preconditioner themselves. If not, they apply the identity.
 */
static inline bool krylov_is_fused(const KrylovSystem *system)
{
    return !system->choices.preconditioner->apply;
}

/* What a system's memory depends on. */
typedef struct {
    SlabSize slab;
    KrylovChoices choices;
    bool has_basis;
    bool has_weights;
} KrylovPlan;

/* The whole system; and what the first change to a method with a basis takes. */
void krylov_count_memory(Memory *counter, KrylovPlan plan);
void krylov_count_bases(Memory *counter, KrylovChoices choices, int64_t rows);

/* A system that has its sizes, but no arrays. */
KrylovSystem krylov_describe(KrylovChoices choices, int64_t rows);
