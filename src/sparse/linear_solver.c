#include "sparse/linear_solver.h"

#include "sparse/contrast.h"
#include "sparse/krylov/failure_message.h"

#include <inttypes.h>

static int64_t restart_for(const KrylovSettings *settings, Slabs row_layout)
{
    return size_min(settings->gmres_restart, row_layout.elements);
}

SolveMethod linear_solver_method(const KrylovSettings *settings, bool is_symmetric)
{
    return settings->method != SOLVE_AUTO ? settings->method
           : is_symmetric                 ? SOLVE_CG
                                          : SOLVE_BICGSTAB;
}

static const Preconditioner *preconditioner_for(const KrylovSettings *settings,
                                                bool has_zero_diagonal)
{
    return settings->preconditioner           ? settings->preconditioner
           : settings->method == SOLVE_MINRES ? &SCHUR_PRECONDITIONER
           : has_zero_diagonal                ? &NO_PRECONDITIONER
                                              : &JACOBI_PRECONDITIONER;
}

KrylovPlan linear_solver_plan(const KrylovSettings *settings, Slabs row_layout, double nonzeros,
                              const RowGenerator *generator)
{
    bool is_poisson = generator && generator_is_poisson(generator);
    return (KrylovPlan){.slab = generator ? generator_largest_slab(generator, row_layout, nonzeros)
                                          : csr_largest_slab(row_layout, nonzeros),
                        .method = KRYLOV_METHODS[linear_solver_method(settings, is_poisson)],
                        .restart = restart_for(settings, row_layout),
                        .preconditioner = preconditioner_for(settings, false),
                        .has_weights = !is_poisson};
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
    if (matrix->properties.empty_row >= 0) {
        log_warning(log, "%s: row %" PRId64 " is all zeros, so the matrix is singular",
                    settings->matrix_name, matrix->properties.empty_row + 1);
    }
    if (!KRYLOV_METHODS[solver->control.method]->scales_rows && !matrix->is_symmetric) {
        log_warning(log, "%s: is not symmetric; %s converges only if it nearly is",
                    settings->matrix_name, SOLVE_METHOD_NAMES[solver->control.method]);
    }
    bool has_none = preconditioner == &NO_PRECONDITIONER;
    const char *lacking =
        settings->preconditioner ? "a preconditioner" : "jacobi, as the diagonal has a zero";
    log_note(log, "%" PRId64 " rows, %" PRId64 " nonzeros, %s%s; %s, %s %s",
             matrix->csr->row_layout.elements, matrix->csr->nonzeros,
             matrix->is_symmetric ? "symmetric" : "not symmetric",
             matrix->csr->input_rows ? ", reordered" : "",
             SOLVE_METHOD_NAMES[solver->control.method], has_none ? "without" : "with",
             has_none ? lacking : preconditioner_name(preconditioner));
}

static void log_levels(const LinearSolver *solver)
{
    LevelSizes sizes = krylov_level_sizes(&solver->krylov);
    if (solver->krylov.preconditioner->level_sizes) {
        log_note(&solver->matrix.world->log,
                 "Levels of multigrid: %d, down to %" PRId64
                 " rows; operator complexity %.2f; set up in %.2g s",
                 sizes.count, sizes.rows[sizes.count - 1], operator_complexity(&sizes),
                 solver->krylov.preconditioner_seconds);
    }
}

static Status analyse(World *world, const CsrMatrix *csr, LinearSolver *solver)
{
    if (csr->row_layout.elements != csr->column_layout.elements) {
        return world_agree(world, bad_input("%s: is not square", solver->settings.matrix_name));
    }
    TRY(analysis_create(world, csr, &solver->matrix));
    return csr->is_poisson ? OK : contrast_find(&solver->matrix);
}

Status linear_solver_create(Runtime *runtime, const CsrMatrix *csr, const KrylovSettings *settings,
                            LinearSolver *solver)
{
    const MatrixAnalysis *matrix = &solver->matrix;
    ConvergenceControl *control = &solver->control;
    solver->settings = *settings;
    control->settings = &solver->settings;
    control->solver = &solver->krylov;
    control->matrix = matrix;
    TRY(analyse(runtime->world, csr, solver));

    if (control->method == SOLVE_AUTO) {
        control->method = linear_solver_method(settings, matrix->is_symmetric);
    }
    const Preconditioner *preconditioner =
        preconditioner_for(settings, matrix->properties.zero_diagonal >= 0);
    Status refusal = preconditioner->check ? preconditioner->check(matrix) : OK;
    TRY(world_agree(runtime->world, status_at(refusal, "%s", settings->matrix_name)));
    log_choices(solver, preconditioner);

    KrylovChoices choices = {KRYLOV_METHODS[control->method],
                             restart_for(settings, csr->row_layout), preconditioner,
                             settings->near_null};
    TRY(krylov_create(runtime, matrix, choices, &solver->krylov));
    log_levels(solver);
    return OK;
}

void linear_solver_destroy(LinearSolver *solver)
{
    krylov_destroy(&solver->krylov);
    analysis_free(&solver->matrix);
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
Status linear_solver_begin(LinearSolver *solver, const double *b, const double *guess)
{
    KrylovSolver *krylov = &solver->krylov;
    double largest = 0;
    for (int64_t i = 0; i < krylov->rows.count; i++) {
        largest = isfinite(b[i]) ? fmax(largest, fabs(b[i])) : INFINITY;
    }
    TRY(world_max_real(solver->matrix.world, &largest, 1));
    if (isinf(largest)) {
        return world_agree(solver->matrix.world, bad_input("the right-hand side is not finite"));
    }
    TRY(krylov_upload(krylov, krylov_vector(&krylov->data, VECTOR_B), b));
    if (guess && largest > 0) {
        TRY(krylov_upload(krylov, krylov_vector(&krylov->data, VECTOR_X), guess));
    }
    return convergence_begin(&solver->control, largest);
}

Status linear_solver_solve(LinearSolver *solver, const double *b, const double *guess, double *x)
{
    KrylovSolver *krylov = &solver->krylov;
    TRY(linear_solver_check(solver));
    TRY(linear_solver_begin(solver, b, guess));
    host_dismiss_threads();
    while (!solver->control.ending) {
        TRY(convergence_advance(&solver->control, HISTORY_LIMIT));
    }
    TRY(krylov_download(krylov, krylov_vector(&krylov->data, VECTOR_Z), x));
    return convergence_failure(&solver->control);
}
