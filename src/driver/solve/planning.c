#include "driver/solve/planning.h"

#include "driver/capacity.h"
#include "driver/solve/modes.h"
#include "driver/solve/results.h"
#include "driver/solve/saving.h"
#include "sparse/krylov/iteration_cost.h"

static AutoStage stage_of(const Solve *solve)
{
    KrylovSettings settings = solve_krylov_settings(solve);
    const RowGenerator *generator = &solve->operands[OPERAND_A].generator;
    return solve->checkpoint
               ? (AutoStage)solve->stage
               : choice_first_stage(&settings, solve->csr.row_layout.elements,
                                    generator_is_poisson(generator) ? &generator->grid : NULL);
}

/* A resumed solve keeps the bases that it had reached. */
static KrylovPlan plan_of(const Solve *solve, AutoStage stage, Slabs layout, double nonzeros)
{
    KrylovSettings settings = solve_krylov_settings(solve);
    bool has_basis = false;
    for (int64_t c = 0; solve->checkpoint && c < solve->columns; c++) {
        SolveMethod method = solve->saved[c].control.method;
        has_basis |= method == SOLVE_GMRES;
        settings.method = method == SOLVE_GMRES ? settings.method : method;
    }
    KrylovPlan plan = linear_solver_plan(
        &settings, stage, layout, nonzeros,
        solve_saves_matrix(solve) ? NULL : &solve->operands[OPERAND_A].generator);
    plan.has_basis |= has_basis;
    return plan;
}

static Needs needs_in(const Solve *solve, AutoStage stage, int ranks)
{
    const Operand *matrix = &solve->operands[OPERAND_A];
    Needs needs = {.slabs = solve->csr.row_layout,
                   .elements = "rows",
                   .grid_columns = 1,
                   .memory = memory_counter(ranks)};
    needs.slabs.ranks = ranks;
    double nonzeros = solve->checkpoint || needs.slabs.work_before ? (double)solve->csr.nonzeros
                                                                   : operand_guess_nonzeros(matrix);
    KrylovPlan plan = plan_of(solve, stage, needs.slabs, nonzeros);
    if (operand_may_be_reordered(matrix, needs.slabs.elements)) {
        snprintf(needs.remark, sizeof needs.remark, "%s",
                 !solve_saves_matrix(solve) || solve->checkpoint || solve->csr.input_rows
                     ? "the rows are reordered; these are their new numbers"
                 : solve->csr.starts ? ""
                                     : "the rows may be reordered; --traffic tells");
    }
    operand_count_memory(&needs.memory, matrix, needs.slabs, plan.slab,
                         !generator_is_poisson(&matrix->generator));
    modes_count_memory(&needs.memory, plan.slab.rows, solve->modes);
    linear_solver_count_memory(&needs.memory, plan);
    WriteJob checkpoint = saving_plan(solve, plan, nonzeros, &needs.memory);
    writer_count_memory(&needs.memory, &checkpoint, 1, 1);
    needs.checkpoint_bytes = checkpoint.file_bytes;
    MatrixOutput output = results_output(solve);
    needs.output_bytes = *output.path ? matrix_output_bytes(&output) : 0;
    return needs;
}

static Needs needs_with_multigrid(const void *self, int ranks)
{
    return needs_in(self, AUTO_MULTIGRID, ranks);
}

/* A solve that resumes with multigrid must have it, to keep its bits. */
static bool is_multigrid_optional(const Solve *solve)
{
    AutoStage stage = stage_of(solve);
    return stage == AUTO_PROBING || (stage == AUTO_MULTIGRID && !solve->checkpoint);
}

Needs planning_needs(const void *self, int ranks)
{
    const Solve *solve = self;
    if (!is_multigrid_optional(solve)) {
        return needs_in(solve, stage_of(solve), ranks);
    }
    Needs needs = needs_with_multigrid(solve, ranks);
    Needs least = needs_in(solve, AUTO_SETTLED, ranks);
    Footprint with = memory_peak(&needs.memory);
    Footprint without = memory_peak(&least.memory);
    needs.optional = (Footprint){with.device - without.device, with.host - without.host};
    return needs;
}

Status planning_check_multigrid(Runtime *runtime, const Solve *solve)
{
    return is_multigrid_optional(solve) ? capacity_check(runtime, needs_with_multigrid, solve) : OK;
}

static const KrylovMethod *planned_method(const Solve *solve)
{
    const CsrMatrix *csr = &solve->csr;
    KrylovSettings settings = solve_krylov_settings(solve);
    if (!solve->checkpoint && solve->solver.matrix.csr) {
        return KRYLOV_METHODS[linear_solver_method(&settings, solve->solver.matrix.is_symmetric)];
    }
    KrylovPlan plan = plan_of(solve, AUTO_SETTLED, csr->row_layout, (double)csr->nonzeros);
    return plan.has_basis ? &GMRES_METHOD : plan.choices.method;
}

/* The right-hand sides of a bundle share their exchanges, but not their messages. */
static void count_columns(const Solve *solve, StepCost *cost)
{
    double *const each[] = {&cost->work,        &cost->mean_work,       &cost->covering_work,
                            &cost->halo_work,   &cost->messages,        &cost->bytes,
                            &cost->collectives, &cost->collective_bytes};
    for (int k = 0; k < COUNT_OF(each); k++) {
        *each[k] *= (double)solve->columns;
    }
    cost->exchanges *= (double)size_divide_up(solve->columns, BUNDLE_LIMIT);
}

Status planning_count(void *self, int ranks, StepCost *cost)
{
    Solve *solve = self;
    bool from_file = solve_saves_matrix(solve);
    if (solve_krylov_settings(solve).preconditioner == &AMG_PRECONDITIONER) {
        return bad_input(
            "--traffic cannot count the exchanges of multigrid, as only a run builds its levels");
    }
    if (stage_of(solve) != AUTO_SETTLED) {
        log_note(&solve->world->log,
                 "A run may take multigrid; these counts are for --preconditioner jacobi");
    }
    TRY(solve_check_ranks(solve));
    TRY(solve_make_csr(solve, from_file));
    TRY(from_file ? analysis_create(solve->world, &solve->csr, &solve->solver.matrix) : OK);
    TRY(iteration_cost(&solve->csr, from_file ? NULL : &solve->operands[OPERAND_A].generator,
                       planned_method(solve), ranks, cost));
    count_columns(solve, cost);
    return OK;
}

Status planning_weigh(void *self, int ranks, StepCost *cost)
{
    const Solve *solve = self;
    *cost = iteration_work(&solve->csr, planned_method(solve), ranks);
    count_columns(solve, cost);
    return OK;
}
