#include "sparse/linear_solver.h"

#include "sparse/contrast.h"
#include "sparse/krylov/failure_message.h"
#include "sparse/stages.h"

#include <inttypes.h>
#include <stdlib.h>

SolveMethod linear_solver_method(const KrylovSettings *settings, bool is_symmetric)
{
    return settings->method != SOLVE_AUTO ? settings->method
           : is_symmetric                 ? SOLVE_CG
                                          : SOLVE_BICGSTAB;
}

KrylovPlan linear_solver_plan(const KrylovSettings *settings, AutoStage stage, Slabs row_layout,
                              double nonzeros, const RowGenerator *generator)
{
    bool is_poisson = generator && generator_is_poisson(generator);
    KrylovChoices choices = stages_choose(settings, stage, row_layout.elements, is_poisson, false);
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

static Status introduce(LinearSolver *solver)
{
    const Preconditioner *preconditioner = stages_choices(solver).preconditioner;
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
    solver->stage =
        choice_first_stage(settings, csr->row_layout.elements, csr->is_poisson ? &csr->grid : NULL);
    bool has_zero_diagonal = matrix->properties.zero_diagonal >= 0;
    if (solver->stage == AUTO_MULTIGRID && (has_zero_diagonal || settings->multigrid_shortage)) {
        stages_give_up_multigrid(solver, has_zero_diagonal ? "the diagonal has a zero"
                                                           : settings->multigrid_shortage);
    }
    solver->stage = has_zero_diagonal ? AUTO_SETTLED : solver->stage;
    TRY(introduce(solver));
    return stages_make_system_or_fall_back(runtime, solver);
}

Status linear_solver_recreate(Runtime *runtime, const CsrMatrix *csr,
                              const KrylovSettings *settings, AutoStage stage,
                              const ConvergenceControl *controls, LinearSolver *solver)
{
    TRY(analyse(runtime->world, csr, settings, solver));
    memcpy(solver->solves.controls, controls, (size_t)settings->columns * sizeof *controls);
    solver->stage = stage;
    TRY(introduce(solver));
    return stages_make_system(runtime, solver);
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

Status linear_solver_begin(LinearSolver *solver, const double *b, const double *guess)
{
    int64_t rows = solver->matrix.csr->rows.count;
    for (int64_t c = 0; c < solver->solves.columns; c++) {
        TRY(convergence_begin(&solver->solves.controls[c], b + c * rows,
                              guess ? guess + c * rows : NULL, 0));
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

/* The stage is judged as a solve leaves an interval's end, and not as it arrives there. So one that
 * stops at its limit of iterations goes on as an unbroken one does. */
Status linear_solver_advance(LinearSolver *solver, int64_t most)
{
    Lockstep *all = &solver->solves;
    int64_t into_interval = all->iteration % CHOICE_INTERVAL;
    TRY(solver->stage != AUTO_SETTLED && into_interval == 0 ? stages_judge(solver) : OK);
    int64_t left = solver->stage == AUTO_SETTLED ? most : CHOICE_INTERVAL - into_interval;
    TRY(lockstep_advance(all, size_min(most, left)));
    bool has_ended = linear_solver_is_over(solver) && lockstep_count(all, OUT_OF_ITERATIONS) == 0;
    return has_ended && solver->stage == AUTO_MULTIGRID ? stages_judge(solver) : OK;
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
