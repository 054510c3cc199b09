/* The vector and scalar work of CG, BiCGStab and GMRES, all preconditioned from the right.
 *
 * The scalars stay on the device, where one thread decides on them. Once it halts, every kernel
 * does nothing, so the host may queue any number of iterations without looking.
 *
 * Between two restarts x stays as it is, and the iterations collect a correction. Residuals are
 * multiplied by a power of two that keeps their squares in range.
 *
 * With weights W, the residual that is held to the target is W r. BiCGStab and GMRES then solve
 * W A x = W b. CG must keep its matrix symmetric, so its iterates stay as they are. */
#pragma once

#include "kernels/sparse/spmv.h"

typedef enum {
    HALT_NONE,
    HALT_REACHED,    /* the recurred residual is at its target */
    HALT_CYCLE,      /* GMRES's basis is full */
    HALT_INDEFINITE, /* this and the rest are breakdowns */
    HALT_ORTHOGONAL,
    HALT_SINGULAR,
    HALT_DIVERGED,
    HALT_STALLED, /* only the host finds this */
} Halt;

enum { HISTORY_LIMIT = 64 };

typedef struct {
    int64_t iteration;
    int64_t age; /* iterations since the restart; of GMRES, the basis vectors in use */
    int64_t halt;

    double target;
    double first_residual; /* at the restart */
    double residual;
    double alpha; /* of GMRES: one over the norm of the newest vector */
    double beta;
    double omega;
    double rho;
    double reference; /* CG: the first curvature; GMRES: the largest column's norm */

    double measured;               /* a true residual */
    double weighted;               /* the same with the weights */
    double history[HISTORY_LIMIT]; /* the residual after iteration i is at i % HISTORY_LIMIT */
} KrylovState;

/* GMRES has the first five, and CG the first seven. Z and Q hold nothing between iterations. */
typedef enum {
    VECTOR_Z,
    VECTOR_Q,
    VECTOR_B,
    VECTOR_X,
    VECTOR_CORRECTION,
    VECTOR_R,
    VECTOR_P,
    VECTOR_V,
    VECTOR_SHADOW,
    VECTOR_NAMES
} VectorName;

/* What the kernels share. */
typedef struct {
    Tiles tiles;
    double *vectors;
    int64_t vector_count;
    int64_t stride; /* from one vector to the next */

    double *inverse; /* of the diagonal preconditioner; NULL if every row has `uniform` */
    double uniform;
    double *weights; /* of the rows; NULL if all are 1 */
    double scale;    /* of residuals */

    KrylovState *state;
    ExactSum *sums; /* zero, but between a dot product and its decision */
} Krylov;

FORMULA double *krylov_vector(const Krylov *krylov, VectorName name)
{
    return krylov->vectors + name * krylov->stride;
}

/* One pass over the vectors, with the number of dot products that it takes on the way.
 * kernels/sparse/vector_updates_math.h has the formulas. */
#define EACH_SWEEP(EACH)                                                                           \
    EACH(SWEEP_RESIDUAL, 2)                                                                        \
    EACH(SWEEP_WEIGH, 0)                                                                           \
    EACH(SWEEP_ITERATE, 0)                                                                         \
    EACH(SWEEP_CG_START, 1)                                                                        \
    EACH(SWEEP_CG_DIRECTION, 0)                                                                    \
    EACH(SWEEP_CG_UPDATE, 2)                                                                       \
    EACH(SWEEP_CG_ITERATE, 0)                                                                      \
    EACH(SWEEP_BICGSTAB_START, 1)                                                                  \
    EACH(SWEEP_BICGSTAB_DIRECTION, 0)                                                              \
    EACH(SWEEP_BICGSTAB_HALF, 0)                                                                   \
    EACH(SWEEP_BICGSTAB_UPDATE, 2)

#define SWEEP_NAME(name, dots) name,
typedef enum { EACH_SWEEP(SWEEP_NAME) } SweepKind;

FORMULA int sweep_dots(SweepKind kind)
{
#define SWEEP_DOTS(name, dots) dots,
    const int dots[] = {EACH_SWEEP(SWEEP_DOTS)};
    return dots[kind];
}

typedef struct {
    Krylov krylov;
    SweepKind kind;
} Sweep;

/* Gram and Schmidt's step: takes the first `subtracted` basis vectors, times their coefficients,
 * from the target, and then its dot products with the first `projected`. */
typedef struct {
    Krylov krylov;
    const double *basis;
    const double *coefficients;
    int64_t subtracted;
    int64_t projected;
    bool normalizes; /* by alpha; Z then gets the preconditioned target */
    double *target;
} GramSchmidt;

/* GMRES's least-squares problem, in one run of doubles. */
typedef struct {
    int64_t restart;
    double *values;
} LeastSquares;

typedef enum {
    LIST_FIRST_PASS,
    LIST_SECOND_PASS,
    LIST_COSINES,
    LIST_SINES,
    LIST_RIGHT_SIDE,
    LIST_SOLUTION, /* negated */
    LIST_TRIANGLE, /* by columns */
} ListName;

FORMULA double *least_squares_list(LeastSquares problem, ListName name)
{
    return problem.values + name * (problem.restart + 1);
}

static inline int64_t least_squares_size(int64_t restart)
{
    return LIST_TRIANGLE * (restart + 1) + restart * (restart + 1) / 2;
}

typedef enum {
    DECIDE_NOTHING,
    DECIDE_MEASURED,
    DECIDE_START,
    DECIDE_CG_ALPHA,
    DECIDE_CG_BETA,
    DECIDE_BICGSTAB_ALPHA,
    DECIDE_BICGSTAB_OMEGA,
    DECIDE_BICGSTAB_BETA,
    DECIDE_GMRES_START,
    DECIDE_GMRES_COLUMN,
    DECIDE_GMRES_SOLUTION,
} DecisionKind;

/* Rounds `count` sums into `totals` and clears them, then decides; see
 * kernels/sparse/recurrences_math.h. */
typedef struct {
    DecisionKind kind;
    int64_t count;
    ExactSum *sums;
    double *totals;
    KrylovState *state;
    LeastSquares least_squares;
} Decision;
