/* Run it with --device check. */
#include "sparse/generator.h"
#include "sparse/linear_solver.h"
#include "waits.h"

static Status step(void *solver)
{
    return krylov_iterate(krylov_alone(solver), 1);
}

static Status drop_each(Runtime *runtime, CsrMatrix *csr, LinearSolver *solver)
{
    enum { ROWS = 6 * 7 * 30 };
    RowGenerator poisson = generator_poisson(6, 7, 30, true);
    KrylovSettings settings = krylov_defaults(ROWS);
    csr_set_shape(csr, ROWS, ROWS, runtime->world->size);
    TRY(csr_generate(runtime->world, &poisson, true, csr));
    TRY(linear_solver_create(runtime, csr, &settings, solver));
    TRY(linear_solver_begin(solver, csr->values, NULL)); /* any b that is not zero */
    return waits_drop_each(runtime, step, solver->krylov.solvers);
}

static Status test(Runtime *runtime)
{
    CsrMatrix csr = {0};
    LinearSolver solver = {0};
    Status status = runtime_drain(runtime, drop_each(runtime, &csr, &solver));
    linear_solver_destroy(&solver);
    csr_free(&csr);
    return status;
}

int main(int argc, char **argv)
{
    return test_on_ranks(argc, argv, test);
}
