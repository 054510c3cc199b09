/* What a caller chooses about a solve. */
#pragma once

#include "runtime/needs.h"
#include "sparse/krylov/methods.h"

typedef struct {
    SolveMethod method; /* SOLVE_AUTO may also fall back to GMRES, after a breakdown */
    const Preconditioner *preconditioner; /* NULL for the rules of precondition/choice.h */
    int64_t columns;                      /* right-hand sides */
    NearNullSpace near_null;              /* for multigrid */
    int64_t gmres_restart;
    double tolerance;
    int64_t max_iterations;

    const char *multigrid_shortage; /* why there is no room for multigrid; else NULL */

    /* For messages. The last says where the caller keeps x, and may be empty. */
    const char *matrix_name;
    const char *guess_name;
    const char *output_name;

    /* Collective; may be NULL. Called before a fallback to GMRES allocates its basis. It fails if
     * there is no room for what `needs_of` gives, and the solve then ends with its breakdown. */
    Status (*check_capacity)(Runtime *runtime, Needs (*needs_of)(const void *problem, int ranks),
                             const void *problem);
} KrylovSettings;

/* No residual gets this low: such a tolerance asks for a fixed number of iterations. */
static const double UNREACHABLE_TOLERANCE = 1e-100;

static inline int64_t krylov_default_iterations(int64_t rows)
{
    return size_max(1000, 10 * rows);
}

/* What the command has without any options, for a matrix of so many rows. */
static inline KrylovSettings krylov_defaults(int64_t rows)
{
    return (KrylovSettings){.columns = 1,
                            .gmres_restart = 100,
                            .tolerance = 1e-8,
                            .max_iterations = krylov_default_iterations(rows),
                            .matrix_name = "the matrix",
                            .guess_name = "the initial guess",
                            .output_name = ""};
}
