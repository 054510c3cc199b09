#include "sparse/course.h"

#include "driver/capacity.h"
#include "sparse/fields.h"

#include <float.h>
#include <inttypes.h>

/* Near the limit of rounding a restart may succeed by chance, so it gets a few. BiCGStab can climb
 * through ten restarts and then converge, which is worth waiting for if gmres cannot take over. */
enum { IDLE_RESTART_LIMIT = 5, CLIMBING_RESTART_LIMIT = 12 };

/* Weights from x gain about as many digits on its small elements as the tolerance has. */
enum { REWEIGHTING_LIMIT = 24 };

/* A smaller gain is rounding. */
static const double LEAST_GAIN = 1e-9;

const char *const ENDING_NAMES[] = {NULL, "converged", "max-iterations", "stagnation", "breakdown"};

const char *const BREAKDOWNS[] = {
    [HALT_INDEFINITE] = "the matrix is not definite",
    [HALT_ORTHOGONAL] = "two of its vectors became orthogonal",
    [HALT_SINGULAR] = "the matrix, as preconditioned, is singular to within rounding",
    [HALT_DIVERGED] = "its residual grew without bound",
    [HALT_STALLED] = "its residual stopped falling",
};

static double relative(const Course *course, double norm)
{
    return course->b_norm > 0 ? norm / course->b_norm : norm;
}

static void note_norms(Course *course)
{
    course->residual = relative(course, course->solver->state->weighted);
    course->residuals = (Residuals){relative(course, course->solver->state->measured), NAN, NAN};
}

static Status measure(Course *course, bool corrected)
{
    TRY(solver_measure(course->solver, corrected));
    note_norms(course);
    return OK;
}

static Status measure_iterate(Course *course)
{
    TRY(measure(course, true));
    return isfinite(course->residual) ? OK : measure(course, false);
}

static bool is_definite(const Course *course)
{
    const Equilibration *matrix = course->matrix;
    return course->method == SOLVE_CG && matrix->is_symmetric && matrix->traits.zero_diagonal < 0;
}

/* Completes the residuals of what was just measured. The search for fields can be slow on scattered
 * rows, so it waits until it could excuse a residual. */
static Status measure_scaled(Course *course)
{
    Residuals *residuals = &course->residuals;
    if (!isnan(residuals->scaled)) {
        return OK;
    }
    course->columns =
        (ColumnScaling){.kind = is_definite(course) ? COLUMNS_BY_DIAGONAL : COLUMNS_BY_SOLUTION};
    TRY(residuals_measure(course->matrix, course->solver, course->columns, residuals));
    if (!(residuals->equilibrated >
          fmax(course->settings->tolerance, fmax(residuals->plain, residuals->scaled)))) {
        return OK;
    }
    TRY(course->knows_fields ? OK : fields_are_one(course->matrix, &course->is_one_field));
    course->knows_fields = true;
    course->columns.is_one_field = course->is_one_field;
    return course->is_one_field
               ? residuals_measure(course->matrix, course->solver, course->columns, residuals)
               : OK;
}

Status course_measure(Course *course)
{
    TRY(measure_iterate(course));
    return measure_scaled(course);
}

static Status test_convergence(Course *course)
{
    double goal = course->settings->tolerance;
    TRY(course->residuals.plain <= goal ? measure_scaled(course) : OK);
    if (residuals_worst(course->residuals) <= goal) {
        TRY(residuals_goal(course->matrix, course->solver, goal, &goal));
        course->ending = course->residuals.scaled <= goal ? CONVERGED : course->ending;
    }
    return OK;
}

static void note_progress(Course *course, double residual, int64_t iteration)
{
    course->progress = residual;
    course->progress_iteration = iteration;
}

/* Earlier residuals say nothing of another method, or under other weights. */
static void forget_residuals(Course *course)
{
    course->best = course->residual;
    course->idle_restarts = 0;
    note_progress(course, course->residual, course->solver->state->iteration);
}

static Status reweight(Course *course, ColumnScaling columns)
{
    TRY(residuals_set_weights(course->matrix, course->solver, columns));
    TRY(solver_measure_again(course->solver));
    note_norms(course);
    forget_residuals(course);
    course->reweightings++;
    return OK;
}

/* Sets the goal from x, and gives the solver new weights if its residual understates the worst of
 * the three. */
static Status update_criteria(Course *course, bool *changed)
{
    TRY(residuals_goal(course->matrix, course->solver, course->settings->tolerance, &course->goal));
    TRY(measure_scaled(course));
    double margin = course->solver->krylov.weights ? 2 : 1;
    *changed = residuals_worst(course->residuals) > margin * course->residual &&
               course->reweightings < REWEIGHTING_LIMIT;
    return *changed ? reweight(course, course->columns) : OK;
}

/* Before x is known, only the rows can be equilibrated. */
static Status weight_rows(Course *course)
{
    bool needs_weights = course->method != SOLVE_CG && equilibration_is_needed(course->matrix);
    return needs_weights || course->solver->krylov.weights
               ? reweight(course, (ColumnScaling){.kind = COLUMNS_AS_GIVEN})
               : OK;
}

/* After a recurred residual that claimed too much, aim well below the true one. No run between two
 * restarts can gain more than the precision. */
static Status restart(Course *course)
{
    double target = course->goal;
    target = course->halt == HALT_REACHED ? fmin(target, course->residual / 10) : target;
    target = fmax(target, DBL_EPSILON * course->residual);
    return solver_restart(course->solver, target * course->b_norm);
}

static Needs basis_needs(const void *self, int ranks)
{
    const Solver *solver = self;
    double rows = (double)solver->rows.count * solver->runtime->world->size / ranks;
    double bytes = rows * (double)(solver->least_squares.restart + 1) * sizeof(double);
    return (Needs){.slabs.elements = solver->size,
                   .elements = "rows",
                   .device_bytes = bytes,
                   .host_bytes = bytes};
}

/* From the best of the iterate, the last restart's x, and zero. */
static Status fall_back(Course *course, double before)
{
    Solver *solver = course->solver;
    Log *log = &solver->runtime->world->log;
    Status room = capacity_check(solver->runtime, basis_needs, solver);
    if (room) {
        log_warning(log, "cannot go on with gmres: %s", room->message);
        status_free(room);
        return OK;
    }
    log_warning(log, "%s broke down in iteration %" PRId64 ": %s; going on with gmres",
                SOLVE_METHOD_NAMES[course->method], solver->state->iteration,
                BREAKDOWNS[course->halt]);
    TRY(course->residual > before ? measure(course, false) : OK);
    course->ending = GOING;
    course->method = SOLVE_GMRES;
    TRY(solver_adopt(solver, &KRYLOV_METHODS[SOLVE_GMRES]));
    TRY(weight_rows(course));
    if (!(course->residual <= 1)) {
        TRY(solver_clear(solver, VECTOR_X));
        TRY(measure(course, false));
    }
    forget_residuals(course);
    return OK;
}

/* As GMRES's basis loses its rank, x grows until rounding spoils it. This goes back to the shortest
 * basis that does about as well as any. */
static Status shorten_basis(Course *course)
{
    enum { TRIALS = 32 };
    KrylovState *state = course->solver->state;
    int64_t longest = state->age;
    int64_t chosen = 0;
    double least = INFINITY;
    for (int64_t age = 0; age <= longest; age += 1 + longest / TRIALS) {
        state->age = age;
        TRY(measure(course, true));
        chosen = course->residual < 0.99 * least ? age : chosen;
        least = chosen == age ? course->residual : least;
    }
    state->age = chosen;
    course->halt = HALT_SINGULAR;
    return measure_iterate(course);
}

/* The share by which a restart must lower the best residual. At a slower rate, the default limit of
 * iterations would not lower it by a factor of e. */
static double least_gain(const Course *course)
{
    const double hopeless_iterations = 1e5;
    if (course->settings->tolerance < UNREACHABLE_TOLERANCE) {
        return LEAST_GAIN;
    }
    double iterations = fmin(hopeless_iterations, (double)course_usual_limit(course->solver->size));
    return fmin(0.5, fmax(LEAST_GAIN, (double)course->solver->state->age / iterations));
}

/* A restart gives BiCGStab a new shadow. Other breakdowns it may cure after real progress, but
 * never a matrix's indefiniteness. */
static Ending judge_restart(Course *course, double before, bool can_fall_back)
{
    bool gains = course->residual < course->best * (1 - least_gain(course));
    course->best = gains ? course->residual : course->best;
    course->idle_restarts = gains ? 0 : course->idle_restarts + 1;
    if (course->halt == HALT_ORTHOGONAL) {
        int limit = can_fall_back ? IDLE_RESTART_LIMIT : CLIMBING_RESTART_LIMIT;
        return course->idle_restarts >= limit ? BROKE_DOWN : GOING;
    }
    if (course->halt == HALT_INDEFINITE || course->halt == HALT_STALLED ||
        (course->halt > HALT_INDEFINITE && course->residual > before / 2)) {
        return BROKE_DOWN;
    }
    return course->idle_restarts >= IDLE_RESTART_LIMIT ? STAGNATED : GOING;
}

/* Only Skeel's residual fails, and by far. CG minimises the energy, so it would first take the
 * other fields down to the size of that one. */
static bool leaves_field_behind(const Course *course)
{
    const double far = 1e4;
    const Residuals *residuals = &course->residuals;
    double tolerance = course->settings->tolerance;
    return is_definite(course) && !course->columns.is_one_field && residuals->plain <= tolerance &&
           residuals->scaled <= course->goal && residuals->equilibrated > far * tolerance;
}

/* GMRES's own cycles go on under the same weights for as long as they gain. */
static Status stop_message(Course *course, double before)
{
    bool can_fall_back = course->settings->method == SOLVE_AUTO && course->method != SOLVE_GMRES;
    const KrylovState *state = course->solver->state;
    bool recurrence_holds = course->method == SOLVE_CG && course->halt == HALT_REACHED &&
                            course->residual <= course->goal && state->beta > 0;
    bool is_lopsided = course->halt == HALT_REACHED && leaves_field_behind(course);
    course->ending = judge_restart(course, before, can_fall_back);
    bool reweighted = false;
    if (course->ending == BROKE_DOWN && can_fall_back) {
        TRY(fall_back(course, before));
    } else if (course->halt != HALT_INDEFINITE &&
               (course->halt != HALT_CYCLE || course->idle_restarts > 0)) {
        TRY(update_criteria(course, &reweighted));
        course->ending = reweighted ? GOING : course->ending;
    }
    if (course->ending) {
        return measure_scaled(course);
    }
    if (is_lopsided) {
        TRY(residuals_drop_solved_rows(course->matrix, course->solver,
                                       course->settings->tolerance));
    } else if (recurrence_holds && course->residual > course->goal && !course->idle_restarts) {
        return solver_go_on(course->solver, course->goal * course->b_norm);
    }
    if (course->halt == HALT_REACHED) { /* the recurred residuals may have been too low */
        course->progress = course->residual;
    }
    course->restarts++;
    return restart(course);
}

static Status review(Course *course, Halt halt)
{
    const KrylovState *state = course->solver->state;
    double before = relative(course, state->first_residual);
    course->halt = halt;
    course->recurred = relative(course, state->residual);
    TRY(measure_iterate(course));
    TRY(test_convergence(course));

    bool is_spoilt = course->residual > fmax(SUSPECT_RESIDUAL, 1.01 * course->recurred);
    if (!course->ending && course->method == SOLVE_GMRES &&
        (is_spoilt || course->halt == HALT_SINGULAR)) {
        TRY(shorten_basis(course));
        TRY(test_convergence(course));
    }
    return course->ending ? OK : stop_message(course, before);
}

/* The last row of a solve that converged is the residual that it reports. */
static void correct_last_row(Course *course)
{
    if (course->row_count > 0) {
        course->rows[course->row_count - 1] =
            course->ending == CONVERGED ? course->residuals.plain : course->residual;
    }
}

/* This leaves the state alone, so that a run with a higher limit can go on from it. */
static Status heed_limit(Course *course)
{
    if (course->ending || course->solver->state->iteration < course->settings->max_iterations) {
        return OK;
    }
    course->ending = OUT_OF_ITERATIONS;
    TRY(course_measure(course));
    TRY(test_convergence(course));
    if (course->ending == CONVERGED) {
        correct_last_row(course);
    }
    return OK;
}

/* A symmetric matrix with a zero on the diagonal of a row that has entries is not definite. CG
 * cannot find that out if the row is too small for it to see. */
static bool is_hidden_from_cg(const Course *course)
{
    const Traits *traits = &course->matrix->traits;
    return course->settings->method == SOLVE_AUTO && course->method == SOLVE_CG &&
           traits->zero_diagonal >= 0 && traits->empty_row < 0 &&
           equilibration_is_needed(course->matrix);
}

/* From an x that was just measured, and that no iteration of this launch has made. */
static Status start_from_x(Course *course)
{
    TRY(test_convergence(course));
    if (course->ending) {
        return OK;
    }
    course->halt = is_hidden_from_cg(course) ? HALT_INDEFINITE : HALT_NONE;
    forget_residuals(course);
    TRY(course->halt ? fall_back(course, INFINITY) : weight_rows(course));
    bool reweighted;
    TRY(course->residual <= course->settings->tolerance ? update_criteria(course, &reweighted)
                                                        : OK);
    return restart(course);
}

Status course_begin(Course *course, double largest)
{
    course->goal = course->settings->tolerance;
    TRY(solver_weigh_b(course->solver, largest));
    course->b_norm = course->solver->state->measured;
    TRY(measure(course, false));
    if (!isfinite(course->residual)) {
        return world_agree(course->solver->runtime->world,
                           bad_input("%s: is so far from a solution that its residual overflows",
                                     course->settings->operands[OPERAND_GUESS]));
    }
    course->rows[course->row_count++] = course->residual;
    TRY(start_from_x(course));
    return heed_limit(course);
}

/* Measuring also hands the loaded scalars to the device. A checkpoint's claim of convergence is
 * tested again, as one of format 2 may rest on the plain residual alone. */
Status course_resume(Course *course)
{
    bool had_converged = course->ending == CONVERGED;
    course->ending = course->ending <= OUT_OF_ITERATIONS ? GOING : course->ending;
    TRY(course_measure(course));
    TRY(had_converged ? start_from_x(course) : OK);
    return heed_limit(course);
}

/* Without rounding, BiCGStab would end within as many iterations as there are rows. CG's error
 * falls even while its residual does not, and GMRES is judged at its restarts. */
static int64_t stall_iteration(const Course *course)
{
    enum { LEAST_PATIENCE = 100 };
    bool can_stall =
        course->method == SOLVE_BICGSTAB && course->settings->tolerance >= UNREACHABLE_TOLERANCE;
    return can_stall
               ? course->progress_iteration + size_max(LEAST_PATIENCE, 2 * course->solver->size)
               : INT64_MAX;
}

Status course_advance(Course *course, int64_t most)
{
    const KrylovState *state = course->solver->state;
    int64_t first = state->iteration + 1;
    int64_t last =
        size_min(course->settings->max_iterations, size_max(first, stall_iteration(course)));
    TRY(solver_iterate(course->solver,
                       size_min(size_min(most, HISTORY_LIMIT), last - state->iteration)));
    course->row_count = 0;
    for (int64_t iteration = first; iteration <= state->iteration; iteration++) {
        double residual = relative(course, state->history[iteration % HISTORY_LIMIT]);
        course->rows[course->row_count++] = residual;
        if (residual <= course->progress / 2) {
            note_progress(course, residual, iteration);
        }
    }
    if (state->halt || state->iteration >= stall_iteration(course)) {
        TRY(review(course, state->halt ? state->halt : HALT_STALLED));
        correct_last_row(course);
    }
    return heed_limit(course);
}
