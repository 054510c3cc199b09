#include "solve/shortfall.h"

#include <inttypes.h>

static const char *other_way(const Course *course)
{
    const Solver *solver = course->solver;
    if (course->method != SOLVE_GMRES) {
        return course->settings->method == SOLVE_AUTO && course->ending == BROKE_DOWN
                   ? "--method gmres, with a smaller --gmres-restart"
                   : "--method gmres";
    }
    if (solver->least_squares.restart < solver->size && course->ending != BROKE_DOWN) {
        return "a larger --gmres-restart, or --method bicgstab";
    }
    return solver->krylov.inverse ? "--preconditioner none" : "scaling the rows and columns";
}

static void explain(const Course *course, char *text, size_t bytes)
{
    static const char CHECK[] =
        "; and check that the system has a solution, within a double's range";
    const char *method = SOLVE_METHOD_NAMES[course->method];
    if (course->ending == OUT_OF_ITERATIONS) {
        snprintf(text, bytes,
                 "%s reached --max-iterations. Raise that, with --resume if the run keeps "
                 "checkpoints; or try %s%s",
                 method, other_way(course), course->method == SOLVE_GMRES ? CHECK : "");
    } else if (course->ending == BROKE_DOWN) {
        snprintf(text, bytes, "%s broke down: %s. Try %s%s", method, BREAKDOWNS[course->halt],
                 other_way(course), CHECK);
    } else if (course->recurred < course->residual / 2 && course->best < SUSPECT_RESIDUAL) {
        snprintf(text, bytes,
                 "stagnation: restarts of %s no longer lower the true residual, which rounding "
                 "keeps near %.2e. Try a --tolerance above that",
                 method, course->best);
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
    char explanation[320];
    explain(course, explanation, sizeof explanation);
    const char *output = course->settings->output;
    Status status =
        failure("not converged, with a residual of %.3g after %" PRId64
                " iterations and a tolerance of %g: %s.%s%s",
                course->residual, course->solver->state->iteration, course->settings->tolerance,
                explanation, *output ? " The last iterate is in " : "", output);
    status->code = EXIT_NOT_CONVERGED;
    status->agreed = true;
    return status;
}
