/* The vector updates and scalar recurrences of CG, MINRES, BiCGSTAB and GMRES.
 *
 * The scalars stay on the device, where one thread runs their recurrences. On convergence or
 * breakdown it sets `halt`, after which every kernel does nothing. So the host may queue any number
 * of iterations without waiting for their results.
 *
 * Between two restarts x stays as it is, and the iterations accumulate a correction d. Residuals
 * are multiplied by a power of two that keeps their squares in range.
 *
 * With row weights W, the residual that is held to the target is W r. BiCGSTAB and GMRES then solve
 * W A x = W b. CG and MINRES must keep their matrix symmetric, so they use W only in that norm. */
#pragma once

#include "kernels/sparse/spmv.h"

typedef enum {
    HALT_NONE,
    HALT_REACHED,    /* the recursively updated residual is at its target */
    HALT_CYCLE,      /* GMRES's basis is full */
    HALT_INDEFINITE, /* this and the rest are breakdowns */
    HALT_ORTHOGONAL,
    HALT_SINGULAR,
    HALT_DIVERGED,
    HALT_STALLED, /* only the host finds this */
} Halt;

enum { HISTORY_LIMIT = 64 };

/* The names are those of Paige and Saunders (1975). Checkpoints hold them in this order. */
typedef struct {
    double sign; /* of the preconditioner, which may be negative definite */
    double alpha;
    double beta;
    double earlier_beta;
    double cosine;
    double sine;
    double gamma;
    double delta;
    double delta_bar;
    double epsilon;
    double phi;
    double phi_bar;
} MinresScalars;

typedef struct {
    int64_t iteration;
    int64_t inner; /* iterations since the restart; of GMRES, the basis vectors in use */
    int64_t halt;

    double target;
    double first_residual; /* at the restart */
    double residual;
    double alpha; /* of GMRES: one over the norm of the newest vector */
    double beta;
    double omega;
    double rho;
    double reference; /* CG: the first p . A p; MINRES, GMRES: the largest column's norm */
    MinresScalars minres;

    double measured;               /* the norm of a true residual */
    double weighted;               /* the same with the weights */
    double history[HISTORY_LIMIT]; /* the residual after iteration i is at i % HISTORY_LIMIT */
} KrylovState;

/* GMRES has the first five, CG seven, and BiCGSTAB nine. Z and Q are scratch, which checkpoints
 * leave out. */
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
    VECTOR_W,
    VECTOR_NAMES
} VectorName;

/* What the kernels share. */
typedef struct {
    Tiles tiles;
    double *vectors;
    int64_t vector_count;
    int64_t stride; /* from one vector to the next */

    double *inverse; /* the fused diagonal M^-1; NULL if every row has `uniform` */
    double uniform;
    double *weights; /* of the rows; NULL if all are 1 */
    double scale;    /* of residuals */

    KrylovState *state;
    ExactSum *sums; /* zero, except between a dot product and its recurrence */
} KrylovData;

FORMULA double *krylov_vector(const KrylovData *krylov, VectorName name)
{
    return krylov->vectors + name * krylov->stride;
}

/* The vector updates. Each is one pass over the vectors, with this number of fused dot products.
 * kernels/sparse/vector_updates_math.h has the formulas. */
#define EACH_UPDATE(EACH)                                                                          \
    EACH(UPDATE_TRUE_RESIDUAL, 2)                                                                  \
    EACH(UPDATE_APPLY_WEIGHTS, 0)                                                                  \
    EACH(UPDATE_ITERATE, 0)                                                                        \
    EACH(UPDATE_CG_START, 1)                                                                       \
    EACH(UPDATE_CG_DIRECTION, 0)                                                                   \
    EACH(UPDATE_CG_RESIDUAL, 2)                                                                    \
    EACH(UPDATE_CG_ITERATE, 0)                                                                     \
    EACH(UPDATE_BICGSTAB_START, 1)                                                                 \
    EACH(UPDATE_BICGSTAB_DIRECTION, 0)                                                             \
    EACH(UPDATE_BICGSTAB_HALF, 0)                                                                  \
    EACH(UPDATE_BICGSTAB_RESIDUAL, 2)                                                              \
    EACH(UPDATE_UNFUSED_REMOVE_WEIGHTS, 0)                                                         \
    EACH(UPDATE_UNFUSED_ITERATE, 0)                                                                \
    EACH(UPDATE_UNFUSED_CG_START, 1)                                                               \
    EACH(UPDATE_UNFUSED_CG_DIRECTION, 0)                                                           \
    EACH(UPDATE_UNFUSED_CG_RESIDUAL, 0)                                                            \
    EACH(UPDATE_UNFUSED_CG_DOTS, 2)                                                                \
    EACH(UPDATE_MINRES_START, 0)                                                                   \
    EACH(UPDATE_MINRES_PRECONDITION, 0)                                                            \
    EACH(UPDATE_MINRES_LANCZOS, 0)                                                                 \
    EACH(UPDATE_MINRES_NORM, 1)                                                                    \
    EACH(UPDATE_MINRES_UNFUSED_NORM, 1)                                                            \
    EACH(UPDATE_MINRES_RESIDUAL, 1)                                                                \
    EACH(UPDATE_MINRES_ITERATE, 0)

#define UPDATE_NAME(name, dots) name,
typedef enum { EACH_UPDATE(UPDATE_NAME) } UpdateKind;

FORMULA int update_dots(UpdateKind kind)
{
#define UPDATE_DOTS(name, dots) dots,
    const int dots[] = {EACH_UPDATE(UPDATE_DOTS)};
    return dots[kind];
}

typedef struct {
    KrylovData krylov;
    UpdateKind kind;
} VectorUpdate;

/* A pass of classical Gram-Schmidt: subtracts the first `subtracted` basis vectors, times their
 * coefficients, from the target, and then takes its dot products with the first `projected`. */
typedef struct {
    KrylovData krylov;
    const double *basis;
    const double *coefficients;
    int64_t subtracted;
    int64_t projected;
    bool normalizes; /* by alpha; Z then gets the preconditioned target */
    double *target;
} GramSchmidt;

/* GMRES's least-squares problem, as the lists below in one array. */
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
    RECUR_NOTHING,
    RECUR_MEASURED,
    RECUR_START,
    RECUR_CG_ALPHA,
    RECUR_CG_BETA,
    RECUR_BICGSTAB_ALPHA,
    RECUR_BICGSTAB_OMEGA,
    RECUR_BICGSTAB_BETA,
    RECUR_GMRES_START,
    RECUR_GMRES_COLUMN,
    RECUR_GMRES_SOLUTION,
    RECUR_MINRES_START,
    RECUR_MINRES_ALPHA,
    RECUR_MINRES_BETA,
    RECUR_MINRES_RESIDUAL,
} RecurrenceKind;

/* A scalar recurrence. It rounds `count` exact sums into `totals` and clears them, and then updates
 * the state; see kernels/sparse/recurrences_math.h. */
typedef struct {
    RecurrenceKind kind;
    int64_t count;
    ExactSum *sums;
    double *totals;
    KrylovState *state;
    LeastSquares least_squares;
} Recurrence;
