#include "driver/solve/workload.h"

#include "driver/matrix_transfer.h"
#include "driver/solve/modes.h"
#include "driver/solve/saving.h"
#include "kernels/common/entry_math.h"
#include "sparse/krylov/failure_message.h"
#include "sparse/krylov/iteration_cost.h"
#include "sparse/reorder/input_order.h"

#include <inttypes.h>
#include <stdlib.h>

static MatrixOutput output_of(const Solve *solve, MatrixBlock block)
{
    MatrixOutput output = solve->output;
    output.is_vector = true;
    output.block = block;
    return output;
}

/* A resumed solve goes on with the method that it had reached. */
static KrylovPlan plan_of(const Solve *solve, Slabs layout, double nonzeros)
{
    KrylovSettings settings = solve_krylov_settings(solve);
    int64_t method = solve->solver.control.method;
    settings.method = method == SOLVE_AUTO ? settings.method : (SolveMethod)method;
    return linear_solver_plan(&settings, layout, nonzeros,
                              solve_saves_matrix(solve) ? NULL
                                                        : &solve->operands[OPERAND_A].generator);
}

static Needs needs(const void *self, int ranks)
{
    const Solve *solve = self;
    Needs needs = {.slabs = solve->csr.row_layout,
                   .elements = "rows",
                   .grid_columns = 1,
                   .memory = memory_counter(ranks)};
    needs.slabs.ranks = ranks;
    double nonzeros = solve->checkpoint || needs.slabs.work_before
                          ? (double)solve->csr.nonzeros
                          : operand_guess_nonzeros(&solve->operands[OPERAND_A]);
    KrylovPlan plan = plan_of(solve, needs.slabs, nonzeros);

    const Operand *matrix = &solve->operands[OPERAND_A];
    if (operand_may_be_reordered(matrix, needs.slabs.elements)) {
        snprintf(needs.remark, sizeof needs.remark, "%s",
                 !solve_saves_matrix(solve) || solve->checkpoint || solve->csr.input_rows
                     ? "the rows are reordered; these are their new numbers"
                 : solve->csr.starts ? ""
                                     : "the rows may be reordered; --traffic tells");
    }
    operand_count_memory(&needs.memory, matrix, needs.slabs, plan.slab);
    modes_count_memory(&needs.memory, plan.slab.rows, solve->modes);
    linear_solver_count_memory(&needs.memory, plan);
    WriteJob checkpoint = saving_plan(solve, plan, nonzeros, &needs.memory);
    writer_count_memory(&needs.memory, &checkpoint, 1, 1);
    needs.checkpoint_bytes = checkpoint.file_bytes;
    MatrixOutput output =
        output_of(solve, matrix_block_column(needs.slabs.elements, (Range){0}, NULL));
    needs.output_bytes = *output.path ? matrix_output_bytes(&output) : 0;
    return needs;
}

/* As a run would, once the rows are there. */
static Status choose_method(Solve *solve)
{
    LinearSolver *solver = &solve->solver;
    KrylovSettings settings = solve_krylov_settings(solve);
    TRY(analysis_create(solve->world, &solve->csr, &solver->matrix));
    if (solver->control.method == SOLVE_AUTO) {
        solver->control.method = linear_solver_method(&settings, solver->matrix.is_symmetric);
    }
    return OK;
}

static Status count(void *self, int ranks, StepCost *cost)
{
    Solve *solve = self;
    const CsrMatrix *csr = &solve->csr;
    bool from_file = solve_saves_matrix(solve);
    if (solve_krylov_settings(solve).preconditioner == &AMG_PRECONDITIONER) {
        return bad_input(
            "--traffic cannot count the exchanges of multigrid, as only a run builds its levels");
    }
    TRY(solve_check_ranks(solve));
    TRY(solve_make_csr(solve, from_file));
    TRY(from_file ? choose_method(solve) : OK);
    return iteration_cost(csr, from_file ? NULL : &solve->operands[OPERAND_A].generator,
                          plan_of(solve, csr->row_layout, (double)csr->nonzeros).method, ranks,
                          cost);
}

static Status weigh(void *self, int ranks, StepCost *cost)
{
    const Solve *solve = self;
    const CsrMatrix *csr = &solve->csr;
    *cost =
        iteration_work(csr, plan_of(solve, csr->row_layout, (double)csr->nonzeros).method, ranks);
    return OK;
}

static Status step(void *self, int64_t most)
{
    return convergence_advance(&((Solve *)self)->solver.control, most);
}

static Position position(const void *self)
{
    const Solve *solve = self;
    const ConvergenceControl *control = &solve->solver.control;
    const KrylovState *state = solve->solver.krylov.state;
    double residual =
        control->ending ? residuals_worst(control->residuals) : state->residual / control->b_norm;
    Position position = {
        .step = state->iteration,
        .steps = control->ending ? state->iteration : solve->settings->max_iterations,
        .saves_end = control->ending == OUT_OF_ITERATIONS || solve->has_checkpoint,
        .may_end_early = true,
        .share = fmax(0, fmin(1, log(residual) / log(solve->settings->tolerance))),
        .set_up_seconds = solve->set_up_seconds,
    };
    snprintf(position.remark, sizeof position.remark, "%s, residual %.2e",
             SOLVE_METHOD_NAMES[control->method], residual);
    return position;
}

static Status add_rows(Solve *solve, const OutputTarget *target)
{
    const ConvergenceControl *control = &solve->solver.control;
    int64_t first = solve->solver.krylov.state->iteration + 1 - control->history_count;
    if (!solve->series.file) {
        TRY(series_open(&solve->world->log, target, "iteration,residual", first - 1,
                        &solve->series));
    }
    return series_add(&solve->series, first, control->history_count, control->history, 1);
}

static Status restore_input_order(Solve *solve)
{
    const CsrMatrix *csr = &solve->csr;
    double *x = NULL;
    Status status = host_allocate_large(csr->rows.count, sizeof *x, &x);
    status = status ? status : host_allocate_large(csr->rows.count, sizeof *x, &solve->x);
    status = world_agree(solve->world, status);
    status = status ? status : krylov_download(&solve->solver.krylov, solve_result(solve).data, x);
    status = status ? status : vector_to_input_order(solve->world, csr, x, solve->x);
    free(x);
    return status;
}

static Status write_result(Solve *solve, const OutputTarget *target)
{
    MatrixOutput output = output_of(solve, solve_result(solve));
    if (!solve->csr.input_rows || !*output.path) {
        return matrix_transfer_out(target, output);
    }
    TRY(restore_input_order(solve));
    output.block.data = solve->x;
    return matrix_transfer_out_of_host(target, output);
}

static Status write_output(void *self, const OutputTarget *target)
{
    Solve *solve = self;
    solve->writer = target->writer;
    TRY(world_agree(solve->world, solve->world->rank == 0 ? add_rows(solve, target) : OK));
    return solve->solver.control.ending ? write_result(solve, target) : OK;
}

/* Finds the checksum of x, and its largest difference from the ones that the default b gives. */
static Status measure_result(const Solve *solve, uint64_t *checksum, double *error)
{
    MatrixBlock result = solve_result(solve);
    MatrixBlock x;
    TRY(matrix_block_download(solve->solver.krylov.runtime, &result, &x));
    *checksum = 0;
    *error = 0;
    for (int64_t i = 0; i < x.own.rows.count; i++) {
        double value = ((const double *)x.data)[i];
        double difference = fabs(value - 1);
        *checksum += entry_hash(csr_input_row(&solve->csr, i), 0, value);
        *error = difference > *error ? difference : *error;
    }
    free(x.data);
    return world_max_real(solve->world, error, 1);
}

static Status report_levels(const KrylovSolver *solver, json_t *summary)
{
    LevelSizes sizes = krylov_level_sizes(solver);
    json_t *each = json_array();
    for (int l = 0; l < sizes.count; l++) {
        json_array_append_new(each, json_pack("{sI sI}", "rows", (json_int_t)sizes.rows[l],
                                              "nonzeros", (json_int_t)sizes.nonzeros[l]));
    }
    return json_merge(summary, json_pack("{si sf so}", "levels", sizes.count, "operator_complexity",
                                         operator_complexity(&sizes), "per_level", each));
}

static Status report(void *self, json_t *summary, uint64_t *checksum, char *line, size_t bytes)
{
    Solve *solve = self;
    ConvergenceControl *control = &solve->solver.control;
    const Residuals *residuals = &control->residuals;
    double backward_error;
    double error;
    TRY(control->ending ? OK : convergence_measure(control));
    TRY(residuals_backward_error(&solve->solver.matrix, &solve->solver.krylov, &backward_error));
    TRY(measure_result(solve, checksum, &error));

    bool knows_x = !*solve->settings->operands[OPERAND_B];
    char against_ones[64] = "";
    if (knows_x) {
        snprintf(against_ones, sizeof against_ones, "; x is within %.3g of all ones", error);
    }
    json_int_t iterations = solve->solver.krylov.state->iteration;
    const char *method = SOLVE_METHOD_NAMES[control->method];
    snprintf(line, bytes,
             "%s %" PRId64 " iterations (%s); the true residual is %.3g, and %.3g with the rows "
             "equilibrated; the backward error is %.3g%s",
             control->ending == CONVERGED ? "Converged in" : "Took", (int64_t)iterations, method,
             residuals->plain, residuals->scaled, backward_error, against_ones);
    TRY(json_merge(summary,
                   json_pack("{sI sI sb sb ss ss sf sI sI sI}", "rows",
                             (json_int_t)solve->solver.krylov.size, "nonzeros",
                             (json_int_t)solve->csr.nonzeros, "symmetric",
                             solve->solver.matrix.is_symmetric, "reordered",
                             solve->csr.input_rows != NULL, "method", method, "preconditioner",
                             preconditioner_name(solve->solver.krylov.preconditioner), "tolerance",
                             solve->settings->tolerance, "steps", iterations, "iterations",
                             iterations, "restarts", (json_int_t)control->restarts)));
    TRY(report_levels(&solve->solver.krylov, summary));
    return json_merge(summary,
                      json_pack("{so so so so so ss?}", "residual", json_measure(residuals->plain),
                                "scaled_residual", json_measure(residuals->scaled),
                                "equilibrated_residual", json_measure(residuals->equilibrated),
                                "backward_error", json_measure(backward_error), "solution_error",
                                json_measure(knows_x ? error : NAN), "ending",
                                ENDING_NAMES[control->ending]));
}

static Status convergence_status(const void *self)
{
    return convergence_failure(&((const Solve *)self)->solver.control);
}

static Files files(const void *self)
{
    const Solve *solve = self;
    const Operand *operands = solve->operands;
    return (Files){{operands[OPERAND_A].file.path, operands[OPERAND_B].file.path,
                    operands[OPERAND_GUESS].file.path, operands[OPERAND_COORDINATES].file.path,
                    operands[OPERAND_NEAR_NULL].file.path},
                   solve->output.path};
}

const Workload SOLVE_WORKLOAD = {
    .command = "solve",
    .create = solve_create,
    .load = solve_load,
    .destroy = solve_destroy,
    .needs = needs,
    .verify = solve_verify,
    .count = count,
    .weigh = weigh,
    .start = solve_start,
    .step = step,
    .position = position,
    .write = write_output,
    .save = saving_list,
    .report = report,
    .convergence_status = convergence_status,
    .files = files,
};
