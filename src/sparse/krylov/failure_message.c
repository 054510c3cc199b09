#include "sparse/krylov/failure_message.h"

#include "base/quantity.h"

#include <inttypes.h>

static const char CHECK[] = "; and check that the system has a solution, within a double's range";

static const char *remedy(const ConvergenceControl *control)
{
    const KrylovSolver *solver = control->solver;
    const MatrixAnalysis *matrix = control->matrix;
    const Preconditioner *preconditioner = solver->system->choices.preconditioner;
    bool is_preconditioned = preconditioner != &NO_PRECONDITIONER;
    if (!is_preconditioned && matrix->properties.zero_diagonal < 0 && control->method == SOLVE_CG &&
        control->halt != HALT_INDEFINITE) {
        return "--preconditioner jacobi";
    }
    if (preconditioner == &AMG_PRECONDITIONER) {
        return control->halt == HALT_INDEFINITE ? "--method gmres, or --preconditioner jacobi"
                                                : "--preconditioner jacobi";
    }
    if (matrix->is_symmetric && control->halt == HALT_INDEFINITE) {
        return "--method minres, or --method gmres";
    }
    if (control->method != SOLVE_GMRES) {
        return control->settings->method == SOLVE_AUTO && control->ending == BROKE_DOWN
                   ? "--method gmres, with a smaller --gmres-restart"
                   : "--method gmres";
    }
    if (matrix->properties.zero_diagonal >= 0 && analysis_needs_equilibration(matrix)) {
        return "scaling the constraints' rows and columns to the size of the other entries, or a "
               "larger --gmres-restart";
    }
    if (solver->least_squares.restart < solver->size && control->ending != BROKE_DOWN) {
        return is_preconditioned
                   ? "a larger --gmres-restart, --preconditioner none, or --method bicgstab"
                   : "a larger --gmres-restart, or --method bicgstab";
    }
    return is_preconditioned ? "--preconditioner none" : "a direct solver";
}

static void explain_limit(const ConvergenceControl *control, char *text, size_t bytes)
{
    int64_t iterations = control->solver->state->iteration;
    int64_t idle = iterations - control->progress_iteration;
    const char *method = SOLVE_METHOD_NAMES[control->method];
    if (idle > iterations / 2 && idle > control->solver->size) {
        snprintf(
            text, bytes,
            "%s reached --max-iterations, and its residual has not halved since iteration %" PRId64
            ". Try %s%s",
            method, control->progress_iteration, remedy(control), CHECK);
    } else {
        snprintf(text, bytes,
                 "%s reached --max-iterations. Raise that, with --resume if the run keeps "
                 "checkpoints; or try %s%s",
                 method, remedy(control),
                 control->method == SOLVE_GMRES || control->method == SOLVE_MINRES ? CHECK : "");
    }
}

/* The least tolerance that x would meet. */
static double tolerance_met(const ConvergenceControl *control)
{
    Residuals met = control->residuals;
    bool misses_goal = control->goal < control->settings->tolerance && met.scaled > control->goal;
    met.scaled *= misses_goal ? residuals_amplification(control->matrix) : 1;
    return residuals_worst(met);
}

/* Whether only the plain residual fails, as when rows of the identity stand among stiffnesses in SI
 * units. */
static bool is_solved_but_for_scale(const ConvergenceControl *control)
{
    return control->residuals.scaled <= control->goal &&
           control->residuals.equilibrated <= control->settings->tolerance;
}

/* A looser tolerance is advised only if it is still small, so that x is about right. It may be 100
 * times larger if the scaled residual has met its goal. */
static void explain(const ConvergenceControl *control, char *text, size_t bytes)
{
    const char *method = SOLVE_METHOD_NAMES[control->method];
    double within_reach = round_to_digits(3 * tolerance_met(control), 1);
    bool is_close = tolerance_met(control) <
                    (control->residuals.scaled <= control->goal ? 100 : 1) * SUSPECT_RESIDUAL;
    if (control->ending == OUT_OF_ITERATIONS) {
        explain_limit(control, text, bytes);
    } else if (is_close && control->recursive < control->residual / 2) {
        snprintf(text, bytes,
                 "stagnation: rounding keeps the true residual of %s there. Try --tolerance %g",
                 method, within_reach);
    } else if (is_close) {
        snprintf(text, bytes,
                 "stagnation: %s no longer lowers the residual, as happens when A is singular and "
                 "b misses its range by that much. Try --tolerance %g, or if A is not singular %s",
                 method, within_reach, remedy(control));
    } else if (is_solved_but_for_scale(control)) {
        snprintf(text, bytes,
                 "x meets the tolerance with the system equilibrated, but b is too small beside "
                 "the largest rows for the plain residual to show it. Multiply the rows that fix "
                 "values, and their b, up to the size of the others");
    } else if (control->ending == BROKE_DOWN) {
        snprintf(text, bytes, "%s broke down: %s. Try %s%s", method, convergence_breakdown(control),
                 remedy(control), CHECK);
    } else {
        snprintf(text, bytes,
                 "stagnation: restarts of %s no longer lower the true residual. Try %s%s", method,
                 remedy(control), CHECK);
    }
}

Status convergence_failure(const ConvergenceControl *control)
{
    if (control->ending == CONVERGED) {
        return OK;
    }
    char explanation[400];
    explain(control, explanation, sizeof explanation);
    double worst = residuals_worst(control->residuals);
    char scaled[160] = "";
    if (control->goal < control->settings->tolerance) {
        snprintf(scaled, sizeof scaled,
                 " (%.3g with the rows equilibrated, which a contrast of %.1g needs at %.1g)",
                 control->residuals.scaled, control->matrix->contrast, control->goal);
    } else if (!(worst <= control->residuals.plain)) {
        snprintf(scaled, sizeof scaled, " (%.3g with the system equilibrated)", worst);
    }
    const char *output = control->settings->output_name;
    Status status = failure("not converged, with a residual of %.3g%s after %" PRId64
                            " iterations and a tolerance of %g: %s.%s%s",
                            control->residuals.plain, scaled, control->solver->state->iteration,
                            control->settings->tolerance, explanation,
                            *output ? " The last iterate is in " : "", output);
    status->code = EXIT_NOT_CONVERGED;
    status->agreed = true;
    return status;
}
