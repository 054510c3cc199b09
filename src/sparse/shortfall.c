#include "sparse/shortfall.h"

#include "base/quantity.h"

#include <inttypes.h>

static const char CHECK[] = "; and check that the system has a solution, within a double's range";

static const char *other_way(const Course *course)
{
    const Solver *solver = course->solver;
    const Equilibration *matrix = course->matrix;
    if (!matrix->has_jacobi && matrix->traits.zero_diagonal < 0 && course->method == SOLVE_CG &&
        course->halt != HALT_INDEFINITE) {
        return "--preconditioner jacobi";
    }
    if (course->method != SOLVE_GMRES) {
        return course->settings->method == SOLVE_AUTO && course->ending == BROKE_DOWN
                   ? "--method gmres, with a smaller --gmres-restart"
                   : "--method gmres";
    }
    if (matrix->traits.zero_diagonal >= 0 && equilibration_is_needed(matrix)) {
        return "scaling the constraints' rows and columns to the size of the other entries, or a "
               "larger --gmres-restart";
    }
    if (solver->least_squares.restart < solver->size && course->ending != BROKE_DOWN) {
        return matrix->has_jacobi
                   ? "a larger --gmres-restart, --preconditioner none, or --method bicgstab"
                   : "a larger --gmres-restart, or --method bicgstab";
    }
    return matrix->has_jacobi ? "--preconditioner none" : "a direct solver";
}

static void explain_limit(const Course *course, char *text, size_t bytes)
{
    int64_t iterations = course->solver->state->iteration;
    int64_t idle = iterations - course->progress_iteration;
    const char *method = SOLVE_METHOD_NAMES[course->method];
    if (idle > iterations / 2 && idle > course->solver->size) {
        snprintf(
            text, bytes,
            "%s reached --max-iterations, and its residual has not halved since iteration %" PRId64
            ". Try %s%s",
            method, course->progress_iteration, other_way(course), CHECK);
    } else {
        snprintf(text, bytes,
                 "%s reached --max-iterations. Raise that, with --resume if the run keeps "
                 "checkpoints; or try %s%s",
                 method, other_way(course), course->method == SOLVE_GMRES ? CHECK : "");
    }
}

/* The least tolerance that x would meet. */
static double tolerance_met(const Course *course)
{
    Residuals met = course->residuals;
    bool misses_goal = course->goal < course->settings->tolerance && met.scaled > course->goal;
    met.scaled *= misses_goal ? residuals_amplification(course->matrix) : 1;
    return residuals_worst(met);
}

/* As with rows of the identity among those of steel in SI units. */
static bool is_solved_but_for_scale(const Course *course)
{
    return course->residuals.scaled <= course->goal &&
           course->residuals.equilibrated <= course->settings->tolerance;
}

/* A looser tolerance is advised only where it is still small, so that x is about right. It may be
 * larger if the scaled residual vouches for x. */
static void explain(const Course *course, char *text, size_t bytes)
{
    const char *method = SOLVE_METHOD_NAMES[course->method];
    double within_reach = round_to_digits(3 * tolerance_met(course), 1);
    bool is_close = tolerance_met(course) <
                    (course->residuals.scaled <= course->goal ? 100 : 1) * SUSPECT_RESIDUAL;
    if (course->ending == OUT_OF_ITERATIONS) {
        explain_limit(course, text, bytes);
    } else if (is_close && course->recurred < course->residual / 2) {
        snprintf(text, bytes,
                 "stagnation: rounding keeps the true residual of %s there. Try --tolerance %g",
                 method, within_reach);
    } else if (is_close) {
        snprintf(text, bytes,
                 "stagnation: %s no longer lowers the residual, as happens when A is singular and "
                 "b misses its range by that much. Try --tolerance %g, or if A is not singular %s",
                 method, within_reach, other_way(course));
    } else if (is_solved_but_for_scale(course)) {
        snprintf(text, bytes,
                 "x meets the tolerance with the system equilibrated, but b is too small beside "
                 "the largest rows for the plain residual to show it. Multiply the rows that fix "
                 "values, and their b, up to the size of the others");
    } else if (course->ending == BROKE_DOWN) {
        snprintf(text, bytes, "%s broke down: %s. Try %s%s", method, BREAKDOWNS[course->halt],
                 other_way(course), CHECK);
    } else {
        snprintf(text, bytes,
                 "stagnation: restarts of %s no longer lower the true residual. Try %s%s", method,
                 other_way(course), CHECK);
    }
}

Status shortfall_of(const Course *course)
{
    if (course->ending == CONVERGED) {
        return OK;
    }
    char explanation[400];
    explain(course, explanation, sizeof explanation);
    double worst = residuals_worst(course->residuals);
    char scaled[160] = "";
    if (course->goal < course->settings->tolerance) {
        snprintf(scaled, sizeof scaled,
                 " (%.3g with the rows equilibrated, which a contrast of %.1g needs at %.1g)",
                 course->residuals.scaled, course->matrix->contrast, course->goal);
    } else if (!(worst <= course->residuals.plain)) {
        snprintf(scaled, sizeof scaled, " (%.3g with the system equilibrated)", worst);
    }
    const char *output = course->settings->output;
    Status status = failure("not converged, with a residual of %.3g%s after %" PRId64
                            " iterations and a tolerance of %g: %s.%s%s",
                            course->residuals.plain, scaled, course->solver->state->iteration,
                            course->settings->tolerance, explanation,
                            *output ? " The last iterate is in " : "", output);
    status->code = EXIT_NOT_CONVERGED;
    status->agreed = true;
    return status;
}
