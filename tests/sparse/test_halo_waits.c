/* Run it with --device check. */
#include "driver/solve/operand.h"
#include "sparse/methods.h"
#include "waits.h"

static Status step(void *solver)
{
    return solver_iterate(solver, 1);
}

static Status drop_each(Runtime *runtime, SparseSlab *slab, Solver *solver)
{
    RowRecipe recipe = operand_poisson(6, 7, 30);
    slab->slabs = operator_slabs(6 * 7 * 30, runtime->world->size);
    TRY(sparse_slab_generate(runtime->world, &recipe, true, slab));
    TRY(solver_create(runtime, slab, &KRYLOV_METHODS[SOLVE_CG], 0, solver));
    solver->krylov.uniform = 1;
    TRY(stream_copy(runtime->compute, krylov_vector(&solver->krylov, VECTOR_B), slab->values,
                    slab->rows.count * (int64_t)sizeof(double))); /* any b that is not zero */
    TRY(solver_weigh_b(solver, 6));
    TRY(solver_measure(solver, false));
    TRY(solver_restart(solver, 0));
    return waits_drop_each(runtime, step, solver);
}

static Status test(Runtime *runtime)
{
    SparseSlab slab = {0};
    Solver solver = {0};
    Status status = runtime_drain(runtime, drop_each(runtime, &slab, &solver));
    solver_destroy(&solver);
    sparse_slab_free(&slab);
    return status;
}

int main(int argc, char **argv)
{
    return test_on_ranks(argc, argv, test);
}
