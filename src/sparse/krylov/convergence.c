#include "sparse/krylov/convergence.h"

#include "sparse/connectivity.h"
#include "sparse/krylov/steps.h"

#include <float.h>
#include <inttypes.h>

/* Limits on consecutive restarts that do not lower the residual. Near the attainable accuracy a
 * restart may succeed by chance, so a few are allowed. BiCGSTAB's residual can rise through ten
 * restarts and then converge, so it gets more if it cannot fall back to GMRES. */
enum { IDLE_RESTART_LIMIT = 5, CLIMBING_RESTART_LIMIT = 12 };

/* Each reweighting resolves the small elements of x by about as many more digits as the tolerance
 * has. */
enum { REWEIGHTING_LIMIT = 24 };

/* A smaller relative fall of the residual is rounding error. */
static const double LEAST_GAIN = 1e-9;

const char *const ENDING_NAMES[] = {NULL, "converged", "max-iterations", "stagnation", "breakdown"};

static const char *const BREAKDOWNS[] = {
    [HALT_INDEFINITE] = "the matrix is not definite",
    [HALT_ORTHOGONAL] = "two of its vectors became orthogonal",
    [HALT_SINGULAR] = "the matrix, as preconditioned, is singular to within rounding",
    [HALT_DIVERGED] = "its residual grew without bound",
    [HALT_STALLED] = "its residual stopped falling",
};

/* Multigrid is not definite for a matrix that is not. MINRES needs only the former to be. */
const char *convergence_breakdown(const ConvergenceControl *control)
{
    return control->halt == HALT_INDEFINITE && control->method == SOLVE_MINRES
               ? "its preconditioner is not definite"
               : BREAKDOWNS[control->halt];
}

static double relative(const ConvergenceControl *control, double norm)
{
    return control->b_norm > 0 ? norm / control->b_norm : norm;
}

static void record_norms(ConvergenceControl *control)
{
    control->residual = relative(control, control->solver->state->weighted);
    control->residuals = (Residuals){relative(control, control->solver->state->measured), NAN, NAN};
}

static Status measure(ConvergenceControl *control, bool corrected)
{
    TRY(krylov_measure(control->solver, corrected));
    record_norms(control);
    return OK;
}

static Status measure_iterate(ConvergenceControl *control)
{
    TRY(measure(control, true));
    return isfinite(control->residual) ? OK : measure(control, false);
}

static bool is_definite(const ConvergenceControl *control)
{
    const MatrixAnalysis *matrix = control->matrix;
    return control->method == SOLVE_CG && matrix->is_symmetric &&
           matrix->properties.zero_diagonal < 0;
}

/* Completes the residuals of what was just measured. The search for connected components can be
 * slow on a randomly ordered matrix, so it runs only when its answer could matter: when the
 * equilibrated residual is the worst one, and fails. */
static Status measure_scaled(ConvergenceControl *control)
{
    Residuals *residuals = &control->residuals;
    if (!isnan(residuals->scaled)) {
        return OK;
    }
    control->columns =
        (ColumnScaling){.kind = is_definite(control) ? COLUMNS_BY_DIAGONAL : COLUMNS_BY_SOLUTION};
    TRY(residuals_measure(control->matrix, control->solver, control->columns, residuals));
    if (!(residuals->equilibrated >
          fmax(control->settings->tolerance, fmax(residuals->plain, residuals->scaled)))) {
        return OK;
    }
    TRY(control->knows_connectivity
            ? OK
            : connectivity_is_one_field(control->matrix, &control->is_one_field));
    control->knows_connectivity = true;
    control->columns.is_one_field = control->is_one_field;
    return control->is_one_field
               ? residuals_measure(control->matrix, control->solver, control->columns, residuals)
               : OK;
}

Status convergence_measure(ConvergenceControl *control)
{
    TRY(measure_iterate(control));
    return measure_scaled(control);
}

static Status test_convergence(ConvergenceControl *control)
{
    double goal = control->settings->tolerance;
    TRY(control->residuals.plain <= goal ? measure_scaled(control) : OK);
    if (residuals_worst(control->residuals) <= goal) {
        TRY(residuals_goal(control->matrix, control->solver, goal, &goal));
        control->ending = control->residuals.scaled <= goal ? CONVERGED : control->ending;
    }
    return OK;
}

static void record_progress(ConvergenceControl *control, double residual, int64_t iteration)
{
    control->progress = residual;
    control->progress_iteration = iteration;
}

/* After a change of the method or the weights, earlier residuals are no longer comparable. */
static void forget_residuals(ConvergenceControl *control)
{
    control->best = control->residual;
    control->idle_restarts = 0;
    control->low = control->earlier_low = INFINITY;
    record_progress(control, control->residual, control->solver->state->iteration);
}

static Status reweight(ConvergenceControl *control, ColumnScaling columns)
{
    TRY(residuals_set_weights(control->matrix, control->solver, columns));
    TRY(krylov_measure_again(control->solver));
    record_norms(control);
    forget_residuals(control);
    control->reweightings++;
    return OK;
}

/* Sets the goal from x, and gives the solver new weights if its residual understates the worst of
 * the three. */
static Status update_criteria(ConvergenceControl *control, bool *changed)
{
    TRY(residuals_goal(control->matrix, control->solver, control->settings->tolerance,
                       &control->goal));
    TRY(measure_scaled(control));
    double margin = control->solver->data.weights ? 2 : 1;
    *changed = residuals_worst(control->residuals) > margin * control->residual &&
               control->reweightings < REWEIGHTING_LIMIT;
    return *changed ? reweight(control, control->columns) : OK;
}

/* Before x is known, only the rows can be equilibrated. */
static Status weight_rows(ConvergenceControl *control)
{
    bool needs_weights =
        control->solver->method->scales_rows && analysis_needs_equilibration(control->matrix);
    return needs_weights || control->solver->data.weights
               ? reweight(control, (ColumnScaling){.kind = COLUMNS_AS_GIVEN})
               : OK;
}

/* If the recursive residual met its target and the true one did not, the new target is at most a
 * tenth of the true one. It is never below epsilon times that, which one cycle could not reach. */
static Status restart(ConvergenceControl *control)
{
    double target = control->goal;
    target = control->halt == HALT_REACHED ? fmin(target, control->residual / 10) : target;
    target = fmax(target, DBL_EPSILON * control->residual);
    return krylov_restart(control->solver, target * control->b_norm);
}

static Needs basis_needs(const void *self, int ranks)
{
    const KrylovSolver *solver = self;
    int64_t rows = size_divide_up(solver->rows.count * solver->runtime->world->size, ranks);
    Needs needs = {
        .slabs.elements = solver->size, .elements = "rows", .memory = memory_counter(ranks)};
    krylov_count_bases(&needs.memory, solver->system->choices, rows);
    return needs;
}

/* Falls back to GMRES, from the best of the iterate, the x of the last restart, and zero. `before`
 * is the residual at that restart. */
static Status fall_back(ConvergenceControl *control, double before)
{
    KrylovSolver *solver = control->solver;
    Log *log = &solver->runtime->world->log;
    const KrylovSettings *settings = control->settings;
    Status room = settings->check_capacity && !solver->system->stacks.bases
                      ? settings->check_capacity(solver->runtime, basis_needs, solver)
                      : OK;
    if (room) {
        log_warning(log, "cannot go on with gmres: %s", room->message);
        status_free(room);
        return OK;
    }
    log_warning(log, "%s broke down in iteration %" PRId64 ": %s; going on with gmres",
                SOLVE_METHOD_NAMES[control->method], solver->state->iteration,
                convergence_breakdown(control));
    TRY(control->residual > before ? measure(control, false) : OK);
    control->ending = RUNNING;
    control->method = SOLVE_GMRES;
    TRY(krylov_set_method(solver, &GMRES_METHOD));
    TRY(weight_rows(control));
    if (!(control->residual <= 1)) {
        TRY(krylov_clear(solver, VECTOR_X));
        TRY(measure(control, false));
    }
    forget_residuals(control);
    return OK;
}

/* When GMRES's least-squares problem loses rank, x grows until rounding errors dominate it. This
 * tries leading parts of the basis, and keeps the shortest whose true residual is about as low as
 * any. */
static Status shorten_basis(ConvergenceControl *control)
{
    enum { TRIALS = 32 };
    KrylovState *state = control->solver->state;
    int64_t longest = state->inner;
    int64_t chosen = 0;
    double least = INFINITY;
    for (int64_t inner = 0; inner <= longest; inner += 1 + longest / TRIALS) {
        state->inner = inner;
        TRY(measure(control, true));
        chosen = control->residual < 0.99 * least ? inner : chosen;
        least = chosen == inner ? control->residual : least;
    }
    state->inner = chosen;
    control->halt = HALT_SINGULAR;
    return measure_iterate(control);
}

/* The fraction by which a restart must lower the best residual. At a slower rate, the default limit
 * of iterations would not lower it by a factor of e. */
static double least_gain(const ConvergenceControl *control)
{
    const double hopeless_iterations = 1e5;
    if (control->settings->tolerance < UNREACHABLE_TOLERANCE) {
        return LEAST_GAIN;
    }
    double iterations =
        fmin(hopeless_iterations, (double)krylov_default_iterations(control->solver->size));
    return fmin(0.5, fmax(LEAST_GAIN, (double)control->solver->state->inner / iterations));
}

/* Whether another restart is worth trying. A restart gives BiCGSTAB a new shadow residual, which
 * may cure a loss of biorthogonality. It may cure a singular or diverged cycle if that had halved
 * the residual, but never an indefinite matrix or a stall. */
static Ending judge_restart(ConvergenceControl *control, double before, bool can_fall_back)
{
    bool gains = control->residual < control->best * (1 - least_gain(control));
    control->best = gains ? control->residual : control->best;
    control->idle_restarts = gains ? 0 : control->idle_restarts + 1;
    if (control->halt == HALT_ORTHOGONAL) {
        int limit = can_fall_back ? IDLE_RESTART_LIMIT : CLIMBING_RESTART_LIMIT;
        return control->idle_restarts >= limit ? BROKE_DOWN : RUNNING;
    }
    if (control->halt == HALT_INDEFINITE || control->halt == HALT_STALLED ||
        (control->halt > HALT_INDEFINITE && control->residual > before / 2)) {
        return BROKE_DOWN;
    }
    return control->idle_restarts >= IDLE_RESTART_LIMIT ? STAGNATED : RUNNING;
}

/* Whether only Skeel's residual fails, and by far: one field is unsolved, and is small beside the
 * others. CG minimises the energy norm of the error, so a plain restart would first reduce the
 * other fields' errors to the size of that one. */
static bool leaves_field_behind(const ConvergenceControl *control)
{
    const double far = 1e4;
    const Residuals *residuals = &control->residuals;
    double tolerance = control->settings->tolerance;
    return is_definite(control) && !control->columns.is_one_field &&
           residuals->plain <= tolerance && residuals->scaled <= control->goal &&
           residuals->equilibrated > far * tolerance;
}

/* After a halt without convergence. `before` is the residual at the last restart. GMRES keeps its
 * weights at the end of a cycle for as long as the cycles lower the residual. */
static Status restart_or_end(ConvergenceControl *control, double before)
{
    bool can_fall_back = control->settings->method == SOLVE_AUTO && control->method != SOLVE_GMRES;
    const KrylovState *state = control->solver->state;
    bool recurrence_holds = !control->solver->method->scales_rows &&
                            control->halt == HALT_REACHED && control->residual <= control->goal &&
                            state->beta > 0;
    bool is_field_unsolved = control->halt == HALT_REACHED && leaves_field_behind(control);
    control->ending = judge_restart(control, before, can_fall_back);
    bool reweighted = false;
    if (control->ending == BROKE_DOWN && can_fall_back) {
        TRY(fall_back(control, before));
    } else if (control->halt != HALT_INDEFINITE &&
               (control->halt != HALT_CYCLE || control->idle_restarts > 0)) {
        TRY(update_criteria(control, &reweighted));
        control->ending = reweighted ? RUNNING : control->ending;
    }
    if (control->ending) {
        return measure_scaled(control);
    }
    if (is_field_unsolved) {
        TRY(residuals_drop_solved_rows(control->matrix, control->solver,
                                       control->settings->tolerance));
    } else if (recurrence_holds && control->residual > control->goal && !control->idle_restarts) {
        return krylov_continue(control->solver, control->goal * control->b_norm);
    }
    if (control->halt == HALT_REACHED) { /* the recursive residuals may have been too low */
        control->progress = control->residual;
    }
    control->restarts++;
    return restart(control);
}

static Status handle_halt(ConvergenceControl *control, Halt halt)
{
    const KrylovState *state = control->solver->state;
    double before = relative(control, state->first_residual);
    control->halt = halt;
    control->recursive = relative(control, state->residual);
    TRY(measure_iterate(control));
    TRY(test_convergence(control));

    bool is_inaccurate = control->residual > fmax(SUSPECT_RESIDUAL, 1.01 * control->recursive);
    if (!control->ending && control->method == SOLVE_GMRES &&
        (is_inaccurate || control->halt == HALT_SINGULAR)) {
        TRY(shorten_basis(control));
        TRY(test_convergence(control));
    }
    return control->ending ? OK : restart_or_end(control, before);
}

/* After a measurement, the last entry of the history is the true residual. After convergence it is
 * the plain one, which the solve reports. */
static void correct_history(ConvergenceControl *control)
{
    if (control->history_count > 0) {
        control->history[control->history_count - 1] =
            control->ending == CONVERGED ? control->residuals.plain : control->residual;
    }
}

/* This leaves the state alone, so that a run with a higher limit can go on from it. */
static Status check_iteration_limit(ConvergenceControl *control)
{
    if (control->ending || control->solver->state->iteration < control->settings->max_iterations) {
        return OK;
    }
    control->ending = OUT_OF_ITERATIONS;
    TRY(convergence_measure(control));
    TRY(test_convergence(control));
    control->was_cut_short = control->ending == CONVERGED;
    if (control->was_cut_short && control->settings->columns == 1) {
        correct_history(control);
    }
    return OK;
}

/* A symmetric matrix with a zero on the diagonal of a row that has entries is not definite. If that
 * row is tiny, CG would not detect this, so `auto` falls back at once. */
static bool is_hidden_from_cg(const ConvergenceControl *control)
{
    const MatrixProperties *properties = &control->matrix->properties;
    return control->settings->method == SOLVE_AUTO && control->method == SOLVE_CG &&
           properties->zero_diagonal >= 0 && properties->empty_row < 0 &&
           analysis_needs_equilibration(control->matrix);
}

/* Starts from an x that was just measured: a guess, or the result in a checkpoint. */
static Status start_from_x(ConvergenceControl *control)
{
    TRY(test_convergence(control));
    if (control->ending) {
        return OK;
    }
    control->halt = is_hidden_from_cg(control) ? HALT_INDEFINITE : HALT_NONE;
    forget_residuals(control);
    TRY(control->halt ? fall_back(control, INFINITY) : weight_rows(control));
    bool reweighted;
    TRY(control->residual <= control->settings->tolerance ? update_criteria(control, &reweighted)
                                                          : OK);
    return restart(control);
}

static Status find_largest(const ConvergenceControl *control, const double *b, double *result)
{
    const CsrMatrix *csr = control->matrix->csr;
    World *world = control->matrix->world;
    double largest = 0;
#pragma omp parallel for num_threads(csr_threads(csr)) reduction(max : largest)
    for (int64_t i = 0; i < csr->rows.count; i++) {
        double size = isfinite(b[i]) ? fabs(b[i]) : INFINITY;
        largest = size > largest ? size : largest;
    }
    *result = largest;
    TRY(world_max_real(world, result, 1));
    return isinf(*result) ? world_agree(world, bad_input("the right-hand side is not finite")) : OK;
}

/* A b of zeros gives an x of zeros, whatever the guess. */
Status convergence_begin(ConvergenceControl *control, const double *b, const double *guess,
                         int64_t iteration)
{
    KrylovSolver *solver = control->solver;
    double largest;
    TRY(find_largest(control, b, &largest));
    TRY(krylov_upload(solver, krylov_vector(&solver->data, VECTOR_B), b));
    if (guess && largest > 0) {
        TRY(krylov_upload(solver, krylov_vector(&solver->data, VECTOR_X), guess));
    }
    control->goal = control->settings->tolerance;
    TRY(krylov_scale_b(control->solver, largest));
    control->b_norm = control->solver->state->measured;
    control->solver->state->iteration = iteration;
    TRY(measure(control, false));
    if (!isfinite(control->residual)) {
        return world_agree(control->solver->runtime->world,
                           bad_input("%s: is so far from a solution that its residual overflows",
                                     control->settings->guess_name));
    }
    control->history[control->history_count++] = control->residual;
    TRY(start_from_x(control));
    return check_iteration_limit(control);
}

/* Measuring also copies the restored scalars to the device. A checkpoint that claims convergence is
 * tested again, as one of format 2 may rest on the plain residual alone. */
Status convergence_resume(ConvergenceControl *control)
{
    bool had_converged = control->ending == CONVERGED;
    control->ending = control->ending <= OUT_OF_ITERATIONS ? RUNNING : control->ending;
    TRY(convergence_measure(control));
    TRY(had_converged ? start_from_x(control) : OK);
    return check_iteration_limit(control);
}

/* The iteration at which BiCGSTAB or MINRES counts as stalled, unless its residual halves first. In
 * exact arithmetic each would end within as many iterations as there are rows. The others need no
 * such test: CG's error falls even while its residual does not, and GMRES is judged at its
 * restarts. */
static int64_t stall_iteration(const ConvergenceControl *control)
{
    enum { LEAST_PATIENCE = 100 };
    bool can_stall = (control->method == SOLVE_BICGSTAB || control->method == SOLVE_MINRES) &&
                     control->settings->tolerance >= UNREACHABLE_TOLERANCE;
    return can_stall
               ? control->progress_iteration + size_max(LEAST_PATIENCE, 2 * control->solver->size)
               : INT64_MAX;
}

int64_t convergence_next_check(const ConvergenceControl *control)
{
    int64_t next = control->solver->state->iteration + 1;
    return size_min(control->settings->max_iterations, size_max(next, stall_iteration(control)));
}

Status convergence_check(ConvergenceControl *control, int64_t before)
{
    const KrylovState *state = control->solver->state;
    control->history_count = 0;
    for (int64_t iteration = before + 1; iteration <= state->iteration; iteration++) {
        double residual = relative(control, state->history[iteration % HISTORY_LIMIT]);
        control->history[control->history_count++] = residual;
        control->low = fmin(control->low, residual);
        if (residual <= control->progress / 2) {
            record_progress(control, residual, iteration);
        }
    }
    if (state->halt || state->iteration >= stall_iteration(control)) {
        TRY(handle_halt(control, state->halt ? state->halt : HALT_STALLED));
        correct_history(control);
    }
    return check_iteration_limit(control);
}
