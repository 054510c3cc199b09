/* Solves A x = b for a square CSR matrix: the analysis, the choice of a method and a
 * preconditioner, the Krylov iterations and their convergence control together.
 *
 *     KrylovSettings settings = krylov_defaults(rows);
 *     linear_solver_create(runtime, &csr, &settings, &solver);
 *     linear_solver_solve(&solver, b, NULL, x);
 *
 * A solver is for one right-hand side. Vectors are on the host, and have the rank's rows, in the
 * matrix's own order (see reorder/input_order.h). Every call that returns a Status is collective.
 */
#pragma once

#include "sparse/generator.h"
#include "sparse/krylov/convergence.h"

/* Start it zeroed. It must not move. */
typedef struct {
    KrylovSettings settings;
    MatrixAnalysis matrix;
    KrylovSolver krylov;
    ConvergenceControl control;
} LinearSolver;

/* The matrix is borrowed, and must keep its rows; only the Poisson matrix may drop them after this.
 * Logs what it chose. Call linear_solver_destroy afterwards, also if this fails.
 *
 * To resume a solve, restore the saved members of `control` first. After this call, restore the
 * vectors and scalars of `krylov`, and call convergence_resume. */
Status linear_solver_create(Runtime *runtime, const CsrMatrix *csr, const KrylovSettings *settings,
                            LinearSolver *solver);
void linear_solver_destroy(LinearSolver *solver);

/* A whole solve. `guess` may be `x`, or on all ranks NULL for zero. If it does not converge, it
 * fails with EXIT_NOT_CONVERGED, and `x` has the last iterate. */
Status linear_solver_solve(LinearSolver *solver, const double *b, const double *guess, double *x);

/* The same in steps: these two, and then convergence_advance until control.ending is set. The first
 * refuses a matrix with a floating region; see contrast.h. */
Status linear_solver_check(const LinearSolver *solver);
Status linear_solver_begin(LinearSolver *solver, const double *b, const double *guess);

/* The method that a solve starts with. */
SolveMethod linear_solver_method(const KrylovSettings *settings, bool is_symmetric);

/* What a solver will take, before the matrix is analysed. Where `auto` could go either way, it
 * assumes the choice that needs more. Without a generator the halo is not known, and is left out.
 */
KrylovPlan linear_solver_plan(const KrylovSettings *settings, Slabs row_layout, double nonzeros,
                              const RowGenerator *generator);
void linear_solver_count_memory(Memory *counter, KrylovPlan plan);
