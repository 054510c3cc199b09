/* A preconditioner M for A x = b, and the table of those that have a name.
 *
 * M^-1 must be one fixed linear operator, and for CG symmetric and definite. To keep the same bits
 * on any number of ranks, it must not depend on the layouts. */
#pragma once

#include "runtime/memory.h"
#include "sparse/analysis.h"
#include "sparse/near_null.h"
#include "sparse/spmv.h"

enum { LEVEL_LIMIT = 32 };

/* The matrices of a multilevel method, from A down. */
typedef struct {
    int count;
    int64_t rows[LEVEL_LIMIT];
    int64_t nonzeros[LEVEL_LIMIT];
} LevelSizes;

/* The nonzeros of all levels over those of A. */
double operator_complexity(const LevelSizes *sizes);

typedef struct {
    Runtime *runtime;
    const MatrixAnalysis *matrix; /* its CSR rows may be gone after `setup` */
    NearNullSpace near_null;      /* its vectors may be gone after `setup` */
    Spmv *spmv;                   /* the solver's A on the devices, for `apply` alone */
    int width;                    /* of the widest bundle */
    void *state;                  /* for `setup` to fill in */
} PreconditionerContext;

/* The residuals of several right-hand sides. Each r and z is a separate array on the device, in the
 * matrix's row layout. */
typedef struct {
    int width;
    struct {
        const double *r;
        double *z;
        const int64_t *halt; /* on the device; once it is not zero, z is ignored */
    } each[BUNDLE_LIMIT];
} ResidualBundle;

/* It has either `setup` and `apply`, or `diagonal`. Any other member may be NULL. */
typedef struct {
    /* Refuses a matrix that it cannot be used for. */
    Status (*check)(const MatrixAnalysis *matrix);

    /* Collective. If it has set context->state, `destroy` follows once the streams are idle, even
     * after a failure. */
    Status (*setup)(PreconditionerContext *context);
    void (*destroy)(void *state);

    /* Collective. Queues each z = M^-1 r on the compute stream. The solver takes care of any row
     * weights. */
    Status (*apply)(const PreconditionerContext *context, const ResidualBundle *bundle);

    LevelSizes (*level_sizes)(const void *state);

    /* Adds what `setup` would take to a counter, for plans and the memory check. */
    void (*count_memory)(Memory *counter, SlabSize size, int width);

    /* The fast path: a diagonal M^-1 is fused into the vector updates, and costs no launch.
     *
     * Collective. Allocates the diagonal on the host, for the matrix W A with these row weights, or
     * for A if they are NULL; it is called again when they change. If it leaves `*inverse` NULL,
     * every row gets the power of two that brings the matrix's largest entry near 1. */
    Status (*diagonal)(const MatrixAnalysis *matrix, const double *weights, double **inverse);
} Preconditioner;

/* The table of preconditioners: X_PRECONDITIONER, and its name in --preconditioner. */
#define EACH_PRECONDITIONER(EACH)                                                                  \
    EACH(JACOBI, "jacobi")                                                                         \
    EACH(NO, "none")                                                                               \
    EACH(AMG, "amg")                                                                               \
    EACH(SCHUR, "schur")

#define DECLARE_PRECONDITIONER(X, name) extern const Preconditioner X##_PRECONDITIONER;
EACH_PRECONDITIONER(DECLARE_PRECONDITIONER)

/* The table as two arrays with the same index. They begin with "auto" and NULL, and the names end
 * with NULL. */
extern const char *const PRECONDITIONER_NAMES[];
extern const Preconditioner *const PRECONDITIONERS[];

/* A `check` that refuses a zero on the diagonal. */
Status preconditioner_check_diagonal(const MatrixAnalysis *matrix, const char *name);

/* One that is not in the table is "a custom preconditioner". */
const char *preconditioner_name(const Preconditioner *preconditioner);
