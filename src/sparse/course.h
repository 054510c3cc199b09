/* What the host does when the device halts: it measures the true residual, and then ends the solve,
 * weights the rows, restarts from that residual, or changes the method. All calls are collective.
 */
#pragma once

#include "driver/solve/settings.h"
#include "sparse/methods.h"
#include "sparse/residuals.h"

/* Checkpoints hold these numbers, and those of Halt. */
typedef enum { GOING, CONVERGED, OUT_OF_ITERATIONS, STAGNATED, BROKE_DOWN } Ending;

/* As in summary.json. */
extern const char *const ENDING_NAMES[];

/* The cause of each halt that is a breakdown. */
extern const char *const BREAKDOWNS[];

/* Rounding keeps a true residual this large only if the matrix is singular, or nearly so. */
static const double SUSPECT_RESIDUAL = 1e-6;

/* Residuals here are relative to b. Where the solver has weights, they are weighted. */
typedef struct {
    const SolveSettings *settings;
    Solver *solver;
    const Equilibration *matrix;

    int64_t method; /* all of this block is saved */
    int64_t restarts;
    int64_t idle_restarts; /* in a row, that did not lower the best residual */
    int64_t reweightings;
    double goal; /* the tolerance, or less in a medium of high contrast */
    double best;
    double b_norm; /* scaled */
    int64_t ending;
    int64_t halt;    /* the last */
    double recurred; /* at that halt */
    double progress; /* the residual when it last fell by half */
    int64_t progress_iteration;

    double residual;     /* the last that was measured */
    Residuals residuals; /* without the weights; complete after an ending or course_measure */

    ColumnScaling columns; /* of those */
    bool knows_fields;
    bool is_one_field;

    int64_t row_count;
    double rows[HISTORY_LIMIT]; /* the residuals that the last call gave, up to the present one */
} Course;

/* No residual gets this low: such a tolerance asks for a fixed number of iterations. */
static const double UNREACHABLE_TOLERANCE = 1e-100;

/* The default of --max-iterations. Not collective. */
static inline int64_t course_usual_limit(int64_t rows)
{
    return size_max(1000, 10 * rows);
}

/* The first starts from X, with `largest` the largest size in B. The second goes on from a state
 * that was loaded. */
Status course_begin(Course *course, double largest);
Status course_resume(Course *course);

/* At most so many iterations. After an ending, the result is in Z. */
Status course_advance(Course *course, int64_t most);

/* The same result and residuals for a solve that is still going. */
Status course_measure(Course *course);
