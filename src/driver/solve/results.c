#include "driver/solve/results.h"

#include "driver/matrix_transfer.h"
#include "kernels/common/entry_math.h"
#include "sparse/reorder/input_order.h"

#include <inttypes.h>
#include <stdlib.h>

MatrixOutput results_output(const Solve *solve)
{
    MatrixOutput output = solve->output;
    output.is_vector = solve->columns == 1;
    output.block = (MatrixBlock){PRECISION_DOUBLE, solve->csr.row_layout.elements,
                                 solve->columns,   {solve->csr.rows, {0, solve->columns}},
                                 solve->columns,   NULL};
    return output;
}

/* The result, or during a run the last iterate that was measured, on the device. */
static double *result_of(const KrylovSolver *solver)
{
    return krylov_vector(&solver->data, VECTOR_Z);
}

static Status gather_table(Solve *solve)
{
    const CsrMatrix *csr = &solve->csr;
    double *x = NULL;
    Status status = host_allocate_large(csr->rows.count, sizeof *x, &x);
    status = status ? status
                    : host_allocate_large(solve->columns * csr->rows.count, sizeof *x, &solve->x);
    status = world_agree(solve->world, status);
    for (int64_t c = 0; !status && c < solve->columns; c++) {
        KrylovSolver *solver = &solve->solver.krylov.solvers[c];
        status = krylov_download(solver, result_of(solver), x);
        status =
            status ? status : vector_into_table(solve->world, csr, x, solve->columns, solve->x + c);
    }
    free(x);
    return status;
}

Status results_write(Solve *solve, const OutputTarget *target)
{
    MatrixOutput output = results_output(solve);
    if (!*output.path || (!solve->csr.input_rows && solve->columns == 1)) {
        output.block.data = result_of(solve->solver.krylov.solvers);
        return matrix_transfer_out(target, output);
    }
    TRY(gather_table(solve));
    output.block.data = solve->x;
    return matrix_transfer_out_of_host(target, output);
}

/* Of all right-hand sides together: the worst of each measure. */
typedef struct {
    Residuals residuals;
    double backward_error;
    double error; /* from the ones that the default b gives */
    int64_t restarts;
    uint64_t checksum;
} Totals;

static void keep_worst(double *worst, double value)
{
    *worst = isnan(*worst) || value <= *worst ? *worst : value;
}

static Status add_column(Solve *solve, int64_t column, Totals *totals)
{
    ConvergenceControl *control = &solve->solver.solves.controls[column];
    KrylovSolver *solver = control->solver;
    double backward_error;
    TRY(control->ending ? OK : convergence_measure(control));
    TRY(residuals_backward_error(control->matrix, solver, &backward_error));
    keep_worst(&totals->backward_error, backward_error);
    keep_worst(&totals->residuals.plain, control->residuals.plain);
    keep_worst(&totals->residuals.scaled, control->residuals.scaled);
    keep_worst(&totals->residuals.equilibrated, control->residuals.equilibrated);
    totals->restarts += control->restarts;

    MatrixBlock result = matrix_block_column(solver->size, solver->rows, result_of(solver));
    MatrixBlock x;
    TRY(matrix_block_download(solver->runtime, &result, &x));
    uint64_t checksum = 0;
    double error = totals->error;
#pragma omp parallel for num_threads(csr_threads(&solve->csr)) reduction(+ : checksum) reduction(max : error)
    for (int64_t i = 0; i < x.own.rows.count; i++) {
        double value = ((const double *)x.data)[i];
        double difference = fabs(value - 1);
        checksum += entry_hash(csr_input_row(&solve->csr, i), column, value);
        error = difference > error ? difference : error;
    }
    totals->checksum += checksum;
    totals->error = error;
    free(x.data);
    return OK;
}

static Status report_levels(const KrylovSystem *system, json_t *summary)
{
    LevelSizes sizes = krylov_level_sizes(system);
    json_t *each = json_array();
    for (int l = 0; l < sizes.count; l++) {
        json_array_append_new(each, json_pack("{sI sI}", "rows", (json_int_t)sizes.rows[l],
                                              "nonzeros", (json_int_t)sizes.nonzeros[l]));
    }
    return json_merge(summary, json_pack("{si sf so}", "levels", sizes.count, "operator_complexity",
                                         operator_complexity(&sizes), "per_level", each));
}

static Status report_columns(const Lockstep *all, json_t *summary)
{
    json_t *each = json_array();
    for (const ConvergenceControl *it = all->controls; it < all->controls + all->columns; it++) {
        json_array_append_new(
            each, json_pack("{ss sI so ss?}", "method", SOLVE_METHOD_NAMES[it->method],
                            "iterations", (json_int_t)it->solver->state->iteration, "residual",
                            json_measure(it->residuals.plain), "ending", ENDING_NAMES[it->ending]));
    }
    return json_merge(summary, json_pack("{sI so}", "right_hand_sides", (json_int_t)all->columns,
                                         "per_right_hand_side", each));
}

Status results_report(void *self, json_t *summary, uint64_t *checksum, char *line, size_t bytes)
{
    Solve *solve = self;
    const Lockstep *all = &solve->solver.solves;
    Totals totals = {0};
    for (int64_t c = 0; c < solve->columns; c++) {
        TRY(add_column(solve, c, &totals));
    }
    TRY(world_max_real(solve->world, &totals.error, 1));
    *checksum = totals.checksum;

    const ConvergenceControl *laggard = lockstep_laggard(all);
    const Residuals *residuals = &totals.residuals;
    bool knows_x = !*solve->settings->operands[OPERAND_B];
    char more[64] = "";
    if (knows_x) {
        snprintf(more, sizeof more, "; x is within %.3g of all ones", totals.error);
    } else if (solve->columns > 1) {
        snprintf(more, sizeof more, ", at worst among %" PRId64 " right-hand sides",
                 solve->columns);
    }
    json_int_t iterations = all->iteration;
    const char *method = SOLVE_METHOD_NAMES[laggard->method];
    snprintf(line, bytes,
             "%s %" PRId64 " iterations (%s); the true residual is %.3g, and %.3g with the rows "
             "equilibrated; the backward error is %.3g%s",
             laggard->ending == CONVERGED ? "Converged in" : "Took", all->iteration, method,
             residuals->plain, residuals->scaled, totals.backward_error, more);
    TRY(json_merge(summary,
                   json_pack("{sI sI sb sb ss ss sf sI sI sI}", "rows",
                             (json_int_t)solve->csr.row_layout.elements, "nonzeros",
                             (json_int_t)solve->csr.nonzeros, "symmetric",
                             solve->solver.matrix.is_symmetric, "reordered",
                             solve->csr.input_rows != NULL, "method", method, "preconditioner",
                             preconditioner_name(solve->solver.krylov.choices.preconditioner),
                             "tolerance", solve->settings->tolerance, "steps", iterations,
                             "iterations", iterations, "restarts", (json_int_t)totals.restarts)));
    TRY(report_levels(&solve->solver.krylov, summary));
    TRY(report_columns(all, summary));
    return json_merge(summary,
                      json_pack("{so so so so so ss?}", "residual", json_measure(residuals->plain),
                                "scaled_residual", json_measure(residuals->scaled),
                                "equilibrated_residual", json_measure(residuals->equilibrated),
                                "backward_error", json_measure(totals.backward_error),
                                "solution_error", json_measure(knows_x ? totals.error : NAN),
                                "ending", ENDING_NAMES[laggard->ending]));
}
