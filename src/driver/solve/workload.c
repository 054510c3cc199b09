#include "driver/solve/workload.h"

#include "driver/matrix_transfer.h"
#include "driver/solve/saving.h"
#include "sparse/shortfall.h"
#include "sparse/traffic.h"

#include <inttypes.h>
#include <stdlib.h>

static MatrixOutput output_of(const Solve *solve, MatrixBlock block)
{
    MatrixOutput output = solve->output;
    output.is_vector = true;
    output.block = block;
    return output;
}

/* Of a matrix that is not yet read, that of `auto` which needs more. */
static const KrylovMethod *planned_method(const Solve *solve)
{
    int64_t method = solve->course.method;
    SolveMethod likely =
        operand_is_poisson(&solve->operands[OPERAND_A]) ? SOLVE_CG : SOLVE_BICGSTAB;
    return &KRYLOV_METHODS[method == SOLVE_AUTO ? likely : method];
}

/* The most of any rank, once the tiles are weighed; until then an even share. */
static void find_fullest(Slabs slabs, double all, double *rows, double *nonzeros)
{
    *rows = (double)slabs_elements((Slabs){slabs.elements, slabs.tile, slabs.ranks, NULL}, 0).count;
    *nonzeros = all * *rows / (double)slabs.elements;
    for (int rank = 0; slabs.work_before && rank < slabs.ranks; rank++) {
        *rows = fmax(*rows, (double)slabs_elements(slabs, rank).count);
        *nonzeros = fmax(rank > 0 ? *nonzeros : 0, (double)slabs_work(slabs, rank).count);
    }
}

static Needs needs(const void *self, int ranks)
{
    const Solve *solve = self;
    Needs needs = {.slabs = solve->slab.slabs, .elements = "rows", .grid_columns = 1};
    needs.slabs.ranks = ranks;
    double size = (double)needs.slabs.elements;
    double all = solve->checkpoint || needs.slabs.work_before
                     ? (double)solve->slab.nonzeros
                     : operand_guess_nonzeros(&solve->operands[OPERAND_A]);
    double rows;
    double nonzeros;
    find_fullest(needs.slabs, all, &rows, &nonzeros);

    bool from_file = solve_saves_matrix(solve);
    const KrylovMethod *method = planned_method(solve);
    double vector_bytes = solver_vector_count(method, solve_restart(solve)) * sizeof(double);
    double shared_bytes =
        method->has_basis ? (double)least_squares_size(solve_restart(solve)) * sizeof(double) : 0;
    bool has_weights = !operand_is_poisson(&solve->operands[OPERAND_A]);
    needs.device_bytes = shared_bytes + operator_bytes(rows, nonzeros) +
                         rows * (vector_bytes + (1.0 + has_weights) * sizeof(double));
    needs.host_bytes = shared_bytes + rows * (vector_bytes + has_weights * RESIDUALS_ROW_BYTES) +
                       operator_host_bytes(rows, nonzeros, from_file);
    needs.checkpoint_bytes =
        CHECKPOINT_OWN_BYTES + shared_bytes +
        size * (vector_bytes + (double)(has_weights - (int)VECTOR_B) * sizeof(double)) +
        (from_file ? sparse_slab_bytes(size, all) : 0);
    MatrixOutput output =
        output_of(solve, matrix_block_column(needs.slabs.elements, (Range){0}, NULL));
    needs.output_bytes = *output.path ? matrix_output_bytes(&output) : 0;
    return needs;
}

static Status count(void *self, int ranks, StepCost *load)
{
    Solve *solve = self;
    TRY(solve_make_slab(solve, solve_saves_matrix(solve)));
    return traffic_count(solve, planned_method(solve), ranks, load);
}

static Status step(void *self, int64_t most)
{
    return course_advance(&((Solve *)self)->course, most);
}

static Position position(const void *self)
{
    const Solve *solve = self;
    const Course *course = &solve->course;
    const KrylovState *state = solve->solver.state;
    double residual =
        course->ending ? residuals_worst(course->residuals) : state->residual / course->b_norm;
    Position position = {
        .step = state->iteration,
        .steps = course->ending ? state->iteration : solve->settings->max_iterations,
        .saves_end = course->ending == OUT_OF_ITERATIONS || solve->has_checkpoint,
        .may_end_early = true,
        .share = fmax(0, fmin(1, log(residual) / log(solve->settings->tolerance))),
    };
    snprintf(position.remark, sizeof position.remark, "%s, residual %.2e",
             SOLVE_METHOD_NAMES[course->method], residual);
    return position;
}

static Status add_rows(Solve *solve, const OutputTarget *target)
{
    const Course *course = &solve->course;
    int64_t first = solve->solver.state->iteration + 1 - course->row_count;
    if (!solve->series.file) {
        TRY(series_open(&solve->world->log, target, "iteration,residual", first - 1,
                        &solve->series));
    }
    return series_add(&solve->series, first, course->row_count, course->rows, 1);
}

static Status write_output(void *self, const OutputTarget *target)
{
    Solve *solve = self;
    solve->writer = target->writer;
    TRY(world_agree(solve->world, solve->world->rank == 0 ? add_rows(solve, target) : OK));
    if (!solve->course.ending) {
        return OK;
    }
    return matrix_transfer_out(target, output_of(solve, solver_vector(&solve->solver, VECTOR_Z)));
}

/* Finds the checksum of x, and its largest difference from the ones that the default b gives. */
static Status survey_result(Solver *solver, uint64_t *checksum, double *error)
{
    World *world = solver->runtime->world;
    MatrixBlock block = solver_vector(solver, VECTOR_Z);
    const void *result = block.data;
    TRY(world_agree(world, host_allocate(matrix_block_bytes(&block), 1, &block.data)));
    Status status = solver_download(solver, result, block.data);
    *checksum = matrix_block_checksum(&block);
    *error = 0;
    for (int64_t i = 0; i < solver->rows.count; i++) {
        double difference = fabs(((const double *)block.data)[i] - 1);
        *error = difference > *error ? difference : *error;
    }
    free(block.data);
    TRY(status);
    return world_max_real(world, error, 1);
}

static Status report(void *self, json_t *summary, uint64_t *checksum, char *line, size_t bytes)
{
    Solve *solve = self;
    Course *course = &solve->course;
    const Residuals *residuals = &course->residuals;
    double backward_error;
    double error;
    TRY(course->ending ? OK : course_measure(course));
    TRY(residuals_backward_error(&solve->matrix, &solve->solver, &backward_error));
    TRY(survey_result(&solve->solver, checksum, &error));

    bool knows_x = !*solve->settings->operands[OPERAND_B];
    char against_ones[64] = "";
    if (knows_x) {
        snprintf(against_ones, sizeof against_ones, "; x is within %.3g of all ones", error);
    }
    json_int_t iterations = solve->solver.state->iteration;
    const char *method = SOLVE_METHOD_NAMES[course->method];
    snprintf(line, bytes,
             "%s %" PRId64 " iterations (%s); the true residual is %.3g, and %.3g with the rows "
             "equilibrated; the backward error is %.3g%s",
             course->ending == CONVERGED ? "Converged in" : "Took", (int64_t)iterations, method,
             residuals->plain, residuals->scaled, backward_error, against_ones);
    TRY(json_merge(summary,
                   json_pack("{sI sI sb ss ss sf sI sI sI}", "rows", (json_int_t)solve->solver.size,
                             "nonzeros", (json_int_t)solve->slab.nonzeros, "symmetric",
                             solve->matrix.is_symmetric, "method", method, "preconditioner",
                             PRECONDITIONER_NAMES[solve->matrix.has_jacobi ? PRECONDITIONER_JACOBI
                                                                           : PRECONDITIONER_NONE],
                             "tolerance", solve->settings->tolerance, "steps", iterations,
                             "iterations", iterations, "restarts", (json_int_t)course->restarts)));
    return json_merge(summary,
                      json_pack("{so so so so so ss?}", "residual", json_measure(residuals->plain),
                                "scaled_residual", json_measure(residuals->scaled),
                                "equilibrated_residual", json_measure(residuals->equilibrated),
                                "backward_error", json_measure(backward_error), "solution_error",
                                json_measure(knows_x ? error : NAN), "ending",
                                ENDING_NAMES[course->ending]));
}

static Status shortfall(const void *self)
{
    return shortfall_of(&((const Solve *)self)->course);
}

static Files files(const void *self)
{
    const Solve *solve = self;
    const Operand *operands = solve->operands;
    return (Files){{operands[OPERAND_A].file.path, operands[OPERAND_B].file.path,
                    operands[OPERAND_GUESS].file.path},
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
    .start = solve_start,
    .step = step,
    .position = position,
    .write = write_output,
    .save = saving_list,
    .report = report,
    .shortfall = shortfall,
    .files = files,
};
