/* Solves A x = b for a square CSR matrix: the analysis, the choice of a method and a
 * preconditioner, the Krylov iterations and their convergence control together.
 *
 *     KrylovSettings settings = krylov_defaults(rows);
 *     linear_solver_create(runtime, &csr, &settings, &solver);
 *     linear_solver_solve(&solver, b, NULL, x);
 *
 * Vectors are on the host, and have the rank's rows, in the matrix's own order (see
 * reorder/input_order.h). With several right-hand sides, b and x have each vector in turn. Every
 * call that returns a Status is collective.
 */
#pragma once

#include "sparse/generator.h"
#include "sparse/precondition/choice.h"

/* Start it zeroed. It must not move. */
typedef struct {
    KrylovSettings settings;
    MatrixAnalysis matrix;
    KrylovSystem krylov;
    Lockstep solves;
    int64_t stage; /* an AutoStage */
} LinearSolver;

/* The matrix is borrowed, and must keep its rows unless it is implicit. Logs what it chose. Call
 * linear_solver_destroy afterwards, also if this fails. */
Status linear_solver_create(Runtime *runtime, const CsrMatrix *csr, const KrylovSettings *settings,
                            LinearSolver *solver);

/* The same for a solve that goes on from this stage, with the saved members of a control for each
 * right-hand side. Then restore the vectors and scalars of `krylov`, and call linear_solver_resume.
 */
Status linear_solver_recreate(Runtime *runtime, const CsrMatrix *csr,
                              const KrylovSettings *settings, AutoStage stage,
                              const ConvergenceControl *controls, LinearSolver *solver);
Status linear_solver_resume(LinearSolver *solver);
void linear_solver_destroy(LinearSolver *solver);

/* A whole solve. `guess` may be `x`, or on all ranks NULL for zero. If it does not converge, it
 * fails with EXIT_NOT_CONVERGED, and `x` has the last iterate. */
Status linear_solver_solve(LinearSolver *solver, const double *b, const double *guess, double *x);

/* The same in steps: the first two, the third until the solve is over, and the last for its
 * verdict. The first refuses a matrix with a floating region; see contrast.h. */
Status linear_solver_check(const LinearSolver *solver);
Status linear_solver_begin(LinearSolver *solver, const double *b, const double *guess);
Status linear_solver_advance(LinearSolver *solver, int64_t most);
Status linear_solver_failure(const LinearSolver *solver);

static inline bool linear_solver_is_over(const LinearSolver *solver)
{
    return lockstep_count(&solver->solves, RUNNING) == 0;
}

/* The method that a solve starts with. */
SolveMethod linear_solver_method(const KrylovSettings *settings, bool is_symmetric);

/* What a solver will take in a stage, before the matrix is analysed. Where `auto` could go either
 * way, it assumes the choice that needs more. Without a generator the halo is not known, and is
 * left out.
 */
KrylovPlan linear_solver_plan(const KrylovSettings *settings, AutoStage stage, Slabs row_layout,
                              double nonzeros, const RowGenerator *generator);
void linear_solver_count_memory(Memory *counter, KrylovPlan plan);
