#include "driver/solve/workload.h"

#include "driver/solve/planning.h"
#include "driver/solve/results.h"
#include "driver/solve/saving.h"

static Status step(void *self, int64_t most)
{
    return linear_solver_advance(&((Solve *)self)->solver, most);
}

static double residual_of(const ConvergenceControl *control)
{
    return control->ending ? residuals_worst(control->residuals)
                           : control->solver->state->residual / control->b_norm;
}

static Position position(const void *self)
{
    const Solve *solve = self;
    const Lockstep *all = &solve->solver.solves;
    const ConvergenceControl *laggard = lockstep_laggard(all);
    double residual = residual_of(laggard);
    for (const ConvergenceControl *it = all->controls; it < all->controls + all->columns; it++) {
        residual = it->ending ? residual : fmax(residual, residual_of(it));
    }
    Position position = {
        .step = all->iteration,
        .steps = laggard->ending ? all->iteration : solve->settings->max_iterations,
        .saves_end = lockstep_count(all, OUT_OF_ITERATIONS) > 0 || solve->has_checkpoint,
        .may_end_early = true,
        .share = fmax(0, fmin(1, log(residual) / log(solve->settings->tolerance))),
        .set_up_seconds = solve->set_up_seconds,
    };
    snprintf(position.remark, sizeof position.remark, "%s, residual %.2e",
             SOLVE_METHOD_NAMES[laggard->method], residual);
    return position;
}

static Status add_rows(Solve *solve, const OutputTarget *target)
{
    const Lockstep *all = &solve->solver.solves;
    int64_t first = all->iteration + 1 - all->history_count;
    if (!solve->series.file) {
        TRY(series_open(&solve->world->log, target, "iteration,residual", first - 1,
                        &solve->series));
    }
    return series_add(&solve->series, first, all->history_count, all->history, 1);
}

static Status write_output(void *self, const OutputTarget *target)
{
    Solve *solve = self;
    solve->writer = target->writer;
    TRY(world_agree(solve->world, solve->world->rank == 0 ? add_rows(solve, target) : OK));
    return linear_solver_is_over(&solve->solver) ? results_write(solve, target) : OK;
}

static Status convergence_status(const void *self)
{
    return linear_solver_failure(&((const Solve *)self)->solver);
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
    .needs = planning_needs,
    .verify = solve_verify,
    .count = planning_count,
    .weigh = planning_weigh,
    .start = solve_start,
    .step = step,
    .position = position,
    .write = write_output,
    .save = saving_list,
    .report = results_report,
    .convergence_status = convergence_status,
    .files = files,
};
