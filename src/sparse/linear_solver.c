#include "sparse/linear_solver.h"

#include "sparse/contrast.h"
#include "sparse/krylov/failure_message.h"

#include <inttypes.h>
#include <stdlib.h>

SolveMethod linear_solver_method(const KrylovSettings *settings, bool is_symmetric)
{
    return settings->method != SOLVE_AUTO ? settings->method
           : is_symmetric                 ? SOLVE_CG
                                          : SOLVE_BICGSTAB;
}

static KrylovChoices choose(const KrylovSettings *settings, AutoStage stage, int64_t rows,
                            bool is_symmetric, bool has_zero_diagonal)
{
    return (KrylovChoices){KRYLOV_METHODS[linear_solver_method(settings, is_symmetric)],
                           size_min(settings->gmres_restart, rows),
                           choice_preconditioner(settings, stage, has_zero_diagonal),
                           settings->columns, settings->near_null};
}

KrylovPlan linear_solver_plan(const KrylovSettings *settings, AutoStage stage, Slabs row_layout,
                              double nonzeros, const RowGenerator *generator)
{
    bool is_poisson = generator && generator_is_poisson(generator);
    KrylovChoices choices = choose(settings, stage, row_layout.elements, is_poisson, false);
    return (KrylovPlan){generator ? generator_largest_slab(generator, row_layout, nonzeros)
                                  : csr_largest_slab(row_layout, nonzeros),
                        choices, choices.method->has_basis, !is_poisson};
}

void linear_solver_count_memory(Memory *counter, KrylovPlan plan)
{
    krylov_count_memory(counter, plan);
    residuals_count_memory(counter, plan.slab, plan.has_weights);
}

static void log_choices(const LinearSolver *solver, const Preconditioner *preconditioner)
{
    const KrylovSettings *settings = &solver->settings;
    const MatrixAnalysis *matrix = &solver->matrix;
    Log *log = &matrix->world->log;
    int64_t method = solver->solves.controls->method;
    if (matrix->properties.empty_row >= 0) {
        log_warning(log, "%s: row %" PRId64 " is all zeros, so the matrix is singular",
                    settings->matrix_name, matrix->properties.empty_row + 1);
    }
    if (!KRYLOV_METHODS[method]->scales_rows && !matrix->is_symmetric) {
        log_warning(log, "%s: is not symmetric; %s converges only if it nearly is",
                    settings->matrix_name, SOLVE_METHOD_NAMES[method]);
    }
    bool has_none = preconditioner == &NO_PRECONDITIONER;
    const char *lacking =
        settings->preconditioner ? "a preconditioner" : "jacobi, as the diagonal has a zero";
    log_note(log, "%" PRId64 " rows, %" PRId64 " nonzeros, %s%s; %s, %s %s",
             matrix->csr->row_layout.elements, matrix->csr->nonzeros,
             matrix->is_symmetric ? "symmetric" : "not symmetric",
             matrix->csr->input_rows ? ", reordered" : "", SOLVE_METHOD_NAMES[method],
             has_none ? "without" : "with",
             has_none ? lacking : preconditioner_name(preconditioner));
}

static void log_levels(const LinearSolver *solver)
{
    LevelSizes sizes = krylov_level_sizes(&solver->krylov);
    if (solver->krylov.choices.preconditioner->level_sizes) {
        log_note(&solver->matrix.world->log,
                 "Levels of multigrid: %d, down to %" PRId64
                 " rows; operator complexity %.2f; set up in %.2g s",
                 sizes.count, sizes.rows[sizes.count - 1], operator_complexity(&sizes),
                 solver->krylov.preconditioner_seconds);
    }
}

static KrylovChoices choices_of(const LinearSolver *solver)
{
    const MatrixAnalysis *matrix = &solver->matrix;
    return choose(&solver->settings, solver->stage, matrix->csr->row_layout.elements,
                  matrix->is_symmetric, matrix->properties.zero_diagonal >= 0);
}

static Status analyse(World *world, const CsrMatrix *csr, const KrylovSettings *settings,
                      LinearSolver *solver)
{
    solver->settings = *settings;
    solver->solves.columns = settings->columns;
    if (csr->row_layout.elements != csr->column_layout.elements) {
        return world_agree(world, bad_input("%s: is not square", settings->matrix_name));
    }
    TRY(world_agree(world, ALLOCATE(solver->solves.controls, settings->columns)));
    TRY(analysis_create(world, csr, &solver->matrix));
    return csr->is_poisson ? OK : contrast_find(&solver->matrix);
}

/* Makes the system for the stage, and gives each solver the method of its control. */
static Status make_system(Runtime *runtime, LinearSolver *solver)
{
    ConvergenceControl *controls = solver->solves.controls;
    KrylovChoices choices = choices_of(solver);
    if (KRYLOV_METHODS[controls->method]->vectors > choices.method->vectors) {
        choices.method = KRYLOV_METHODS[controls->method]; /* a release that judged symmetry
                                                              otherwise began it */
    }
    TRY(krylov_create(runtime, &solver->matrix, choices, &solver->krylov));
    for (int64_t c = 0; c < solver->solves.columns; c++) {
        controls[c].settings = &solver->settings;
        controls[c].solver = &solver->krylov.solvers[c];
        controls[c].matrix = &solver->matrix;
        TRY(krylov_set_method(controls[c].solver, KRYLOV_METHODS[controls[c].method]));
    }
    log_levels(solver);
    return OK;
}

static void give_up_multigrid(LinearSolver *solver, const char *cause)
{
    solver->stage = AUTO_SETTLED;
    log_warning(&solver->matrix.world->log,
                "going on with --preconditioner %s in place of multigrid: %s",
                preconditioner_name(choices_of(solver).preconditioner), cause);
}

/* Only the set-up finds how much memory the levels take. */
static Status make_system_or_fall_back(Runtime *runtime, LinearSolver *solver)
{
    Status status = make_system(runtime, solver);
    if (!status || !status->agreed || solver->stage != AUTO_MULTIGRID) {
        return status;
    }
    give_up_multigrid(solver, status->message);
    status_free(status);
    TRY(runtime_synchronize(runtime));
    krylov_destroy(&solver->krylov);
    return make_system(runtime, solver);
}

static Status introduce(LinearSolver *solver)
{
    const Preconditioner *preconditioner = choices_of(solver).preconditioner;
    Status refusal = preconditioner->check ? preconditioner->check(&solver->matrix) : OK;
    TRY(world_agree(solver->matrix.world, status_at(refusal, "%s", solver->settings.matrix_name)));
    log_choices(solver, preconditioner);
    return OK;
}

Status linear_solver_create(Runtime *runtime, const CsrMatrix *csr, const KrylovSettings *settings,
                            LinearSolver *solver)
{
    const MatrixAnalysis *matrix = &solver->matrix;
    TRY(analyse(runtime->world, csr, settings, solver));
    for (int64_t c = 0; c < settings->columns; c++) {
        solver->solves.controls[c].method = linear_solver_method(settings, matrix->is_symmetric);
    }
    solver->stage = choice_first_stage(settings, csr->row_layout.elements);
    bool has_zero_diagonal = matrix->properties.zero_diagonal >= 0;
    if (solver->stage == AUTO_MULTIGRID && (has_zero_diagonal || settings->multigrid_shortage)) {
        give_up_multigrid(solver, has_zero_diagonal ? "the diagonal has a zero"
                                                    : settings->multigrid_shortage);
    }
    solver->stage = has_zero_diagonal ? AUTO_SETTLED : solver->stage;
    TRY(introduce(solver));
    return make_system_or_fall_back(runtime, solver);
}

Status linear_solver_recreate(Runtime *runtime, const CsrMatrix *csr,
                              const KrylovSettings *settings, AutoStage stage,
                              const ConvergenceControl *controls, LinearSolver *solver)
{
    TRY(analyse(runtime->world, csr, settings, solver));
    memcpy(solver->solves.controls, controls, (size_t)settings->columns * sizeof *controls);
    solver->stage = stage;
    TRY(introduce(solver));
    return make_system(runtime, solver);
}

void linear_solver_destroy(LinearSolver *solver)
{
    krylov_destroy(&solver->krylov);
    analysis_free(&solver->matrix);
    free(solver->solves.controls);
    *solver = (LinearSolver){0};
}

Status linear_solver_check(const LinearSolver *solver)
{
    int64_t row = solver->matrix.floating_row;
    return world_agree(
        solver->matrix.world,
        row < 0 || solver->settings.tolerance < UNREACHABLE_TOLERANCE
            ? OK
            : bad_input("%s: is singular to within rounding: row %" PRId64
                        " lies in a region that is over %g times stiffer than all that ties it "
                        "to a fixed value, so x could be off there by any amount; lower that "
                        "contrast, or fix a value in the region",
                        solver->settings.matrix_name, row + 1, FLOATING_CONTRAST));
}

/* A b of zeros gives an x of zeros, whatever the guess. */
static Status begin_column(ConvergenceControl *control, const double *b, const double *guess,
                           int64_t iteration)
{
    KrylovSolver *krylov = control->solver;
    World *world = krylov->runtime->world;
    double largest = 0;
    for (int64_t i = 0; i < krylov->rows.count; i++) {
        largest = isfinite(b[i]) ? fmax(largest, fabs(b[i])) : INFINITY;
    }
    TRY(world_max_real(world, &largest, 1));
    if (isinf(largest)) {
        return world_agree(world, bad_input("the right-hand side is not finite"));
    }
    TRY(krylov_upload(krylov, krylov_vector(&krylov->data, VECTOR_B), b));
    if (guess && largest > 0) {
        TRY(krylov_upload(krylov, krylov_vector(&krylov->data, VECTOR_X), guess));
    }
    return convergence_begin(control, largest, iteration);
}

Status linear_solver_begin(LinearSolver *solver, const double *b, const double *guess)
{
    int64_t rows = solver->matrix.csr->rows.count;
    for (int64_t c = 0; c < solver->solves.columns; c++) {
        TRY(begin_column(&solver->solves.controls[c], b + c * rows, guess ? guess + c * rows : NULL,
                         0));
    }
    lockstep_start(&solver->solves);
    return OK;
}

Status linear_solver_resume(LinearSolver *solver)
{
    for (int64_t c = 0; c < solver->solves.columns; c++) {
        TRY(convergence_resume(&solver->solves.controls[c]));
    }
    lockstep_start(&solver->solves);
    return OK;
}

/* What a right-hand side takes along to another preconditioner. */
typedef struct {
    double *b;
    double *x; /* NULL for zero */
    int64_t iteration;
} Handover;

/* It keeps an iterate that is better than zero. A method that multigrid has failed starts afresh.
 */
static Status hand_over(LinearSolver *solver, ConvergenceControl *control, Handover *handover)
{
    KrylovSolver *krylov = control->solver;
    bool is_done = control->ending == CONVERGED;
    TRY(control->ending ? OK : convergence_measure(control));
    TRY(krylov_download(krylov, krylov_vector(&krylov->data, VECTOR_B), handover->b));
    TRY(krylov_download(krylov, krylov_vector(&krylov->data, VECTOR_Z), handover->x));
    handover->x =
        is_done || (control->ending != BROKE_DOWN && control->residual < 1) ? handover->x : NULL;
    handover->iteration = is_done ? krylov->state->iteration : solver->solves.iteration;
    bool keeps_method = is_done || solver->stage == AUTO_MULTIGRID;
    *control = (ConvergenceControl){
        .method = keeps_method
                      ? control->method
                      : linear_solver_method(&solver->settings, solver->matrix.is_symmetric),
        .restarts = control->restarts + !is_done};
    return OK;
}

/* All the devices' memory is freed first, so a change takes no more than a start in the new stage.
 */
static Status rebuild(LinearSolver *solver, Memory *scratch)
{
    Runtime *runtime = solver->krylov.runtime;
    Lockstep *all = &solver->solves;
    int64_t rows = solver->matrix.csr->rows.count;
    Handover *handovers = NULL;
    double *vectors = NULL;
    MEMORY_TAKE_IN(scratch, IN_HOST, handovers, all->columns);
    MEMORY_TAKE_IN(scratch, IN_HUGE_PAGES, vectors, 2 * all->columns * rows);
    TRY(world_agree(runtime->world, memory_check(scratch)));
    for (int64_t c = 0; c < all->columns; c++) {
        handovers[c] = (Handover){vectors + 2 * c * rows, vectors + (2 * c + 1) * rows, 0};
        TRY(hand_over(solver, &all->controls[c], &handovers[c]));
    }
    krylov_destroy(&solver->krylov);
    TRY(make_system_or_fall_back(runtime, solver));
    for (int64_t c = 0; c < all->columns; c++) {
        TRY(begin_column(&all->controls[c], handovers[c].b, handovers[c].x,
                         handovers[c].iteration));
    }
    return OK;
}

static Status judge_stage(LinearSolver *solver)
{
    AutoStage before = solver->stage;
    AutoStage next;
    TRY(choice_judge(before, &solver->solves, &next));
    solver->stage = next;
    if (before == AUTO_PROBING && next == AUTO_MULTIGRID) {
        if (solver->settings.multigrid_shortage) {
            give_up_multigrid(solver, solver->settings.multigrid_shortage);
            return OK;
        }
        log_note(&solver->matrix.world->log,
                 "Going on with multigrid after %" PRId64
                 " iterations, as Jacobi would take longer",
                 solver->solves.iteration);
    } else if (before == AUTO_MULTIGRID && next == AUTO_SETTLED) {
        char cause[80];
        snprintf(cause, sizeof cause, "it has stalled by iteration %" PRId64,
                 solver->solves.iteration);
        give_up_multigrid(solver, cause);
    } else {
        return OK;
    }
    Memory scratch = {0};
    Status status = rebuild(solver, &scratch);
    memory_release(&scratch);
    host_dismiss_threads();
    return status;
}

/* The stage is judged as a solve leaves an interval's end, and not as it arrives there. So one that
 * stops at its limit of iterations goes on as an unbroken one does. */
Status linear_solver_advance(LinearSolver *solver, int64_t most)
{
    Lockstep *all = &solver->solves;
    int64_t into_interval = all->iteration % CHOICE_INTERVAL;
    TRY(solver->stage != AUTO_SETTLED && into_interval == 0 ? judge_stage(solver) : OK);
    int64_t left = solver->stage == AUTO_SETTLED ? most : CHOICE_INTERVAL - into_interval;
    TRY(lockstep_advance(all, size_min(most, left)));
    bool has_ended = linear_solver_is_over(solver) && lockstep_count(all, OUT_OF_ITERATIONS) == 0;
    return has_ended && solver->stage == AUTO_MULTIGRID ? judge_stage(solver) : OK;
}

Status linear_solver_failure(const LinearSolver *solver)
{
    const Lockstep *all = &solver->solves;
    const ConvergenceControl *laggard = lockstep_laggard(all);
    Status status = convergence_failure(laggard);
    return all->columns == 1 ? status
                             : status_at(status,
                                         "%" PRId64 " of %" PRId64
                                         " right-hand sides failed, first column %" PRId64,
                                         all->columns - lockstep_count(all, CONVERGED),
                                         all->columns, (int64_t)(laggard - all->controls) + 1);
}

Status linear_solver_solve(LinearSolver *solver, const double *b, const double *guess, double *x)
{
    TRY(linear_solver_check(solver));
    TRY(linear_solver_begin(solver, b, guess));
    host_dismiss_threads();
    while (!linear_solver_is_over(solver)) {
        TRY(linear_solver_advance(solver, HISTORY_LIMIT));
    }
    for (int64_t c = 0; c < solver->solves.columns; c++) {
        KrylovSolver *krylov = &solver->krylov.solvers[c];
        TRY(krylov_download(krylov, krylov_vector(&krylov->data, VECTOR_Z),
                            x + c * krylov->rows.count));
    }
    return linear_solver_failure(solver);
}
