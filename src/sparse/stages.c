#include "sparse/stages.h"

#include <inttypes.h>

KrylovChoices stages_choose(const KrylovSettings *settings, AutoStage stage, int64_t rows,
                            bool is_symmetric, bool has_zero_diagonal)
{
    return (KrylovChoices){KRYLOV_METHODS[linear_solver_method(settings, is_symmetric)],
                           size_min(settings->gmres_restart, rows),
                           choice_preconditioner(settings, stage, has_zero_diagonal),
                           settings->columns, settings->near_null};
}

KrylovChoices stages_choices(const LinearSolver *solver)
{
    const MatrixAnalysis *matrix = &solver->matrix;
    return stages_choose(&solver->settings, solver->stage, matrix->csr->row_layout.elements,
                         matrix->is_symmetric, matrix->properties.zero_diagonal >= 0);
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

Status stages_make_system(Runtime *runtime, LinearSolver *solver)
{
    ConvergenceControl *controls = solver->solves.controls;
    KrylovChoices choices = stages_choices(solver);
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

void stages_give_up_multigrid(LinearSolver *solver, const char *cause)
{
    solver->stage = AUTO_SETTLED;
    log_warning(&solver->matrix.world->log,
                "going on with --preconditioner %s in place of multigrid: %s",
                preconditioner_name(stages_choices(solver).preconditioner), cause);
}

Status stages_make_system_or_fall_back(Runtime *runtime, LinearSolver *solver)
{
    Status status = stages_make_system(runtime, solver);
    if (!status || !status->agreed || solver->stage != AUTO_MULTIGRID) {
        return status;
    }
    stages_give_up_multigrid(solver, status->message);
    status_free(status);
    TRY(runtime_synchronize(runtime));
    krylov_destroy(&solver->krylov);
    return stages_make_system(runtime, solver);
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
    TRY(stages_make_system_or_fall_back(runtime, solver));
    for (int64_t c = 0; c < all->columns; c++) {
        TRY(convergence_begin(&all->controls[c], handovers[c].b, handovers[c].x,
                              handovers[c].iteration));
    }
    return OK;
}

Status stages_judge(LinearSolver *solver)
{
    AutoStage before = solver->stage;
    AutoStage next;
    TRY(choice_judge(before, &solver->solves, &next));
    solver->stage = next;
    if (before == AUTO_PROBING && next == AUTO_MULTIGRID) {
        if (solver->settings.multigrid_shortage) {
            stages_give_up_multigrid(solver, solver->settings.multigrid_shortage);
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
        stages_give_up_multigrid(solver, cause);
    } else {
        return OK;
    }
    Memory scratch = {0};
    Status status = rebuild(solver, &scratch);
    memory_release(&scratch);
    host_dismiss_threads();
    return status;
}
