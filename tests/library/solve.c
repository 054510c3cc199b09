/* -u'' = 2 on a line, with u = 0 just past both ends, by linear finite elements of unit length. The
 * solution at node i is (i + 1) (NODES - i). */
#include "checks.h"
#include "sparse/assembly.h"
#include "sparse/linear_solver.h"

/* The example of CONTRIBUTING.md, which the build extracts. */
extern const Preconditioner NEUMANN_PRECONDITIONER;

enum { NODES = 90 };

/* The ranks take the elements in turn, so most entries belong to another rank, and repeat. */
static Status add_elements(const World *world, Assembly *assembly)
{
    for (int left = world->rank - 1; left < NODES; left += world->size) {
        for (int corner = 0; corner < 4; corner++) {
            int i = left + corner / 2;
            int j = left + corner % 2;
            if (i >= 0 && j >= 0 && i < NODES && j < NODES) {
                TRY(assembly_add(assembly, (MatrixEntry){i, j, i == j ? 1 : -1}));
            }
        }
    }
    return OK;
}

static Status assemble(World *world, CsrMatrix *csr)
{
    Assembly assembly;
    csr_set_shape(csr, NODES, NODES, world->size);
    Status status = assembly_begin(world, csr, 4 * NODES, true, &assembly);
    status = status ? status : world_agree(world, add_elements(world, &assembly));
    status = status ? status : assembly_finish(world, &assembly, "the line");
    assembly_free(&assembly);
    return status;
}

static Status compare_with_parabola(Range rows, const double *x)
{
    for (int64_t i = rows.first; i < range_end(rows); i++) {
        double expected = (double)((i + 1) * (NODES - i));
        if (!(fabs(x[i - rows.first] - expected) < 1e-6 * expected)) {
            return failure("element %d of x is %.10g, not %g", (int)i, x[i - rows.first], expected);
        }
    }
    return OK;
}

static Status solve(Runtime *runtime, const CsrMatrix *csr, SolveMethod method,
                    const Preconditioner *preconditioner)
{
    double b[NODES];
    double x[NODES] = {0};
    for (int i = 0; i < NODES; i++) {
        b[i] = 2;
    }
    KrylovSettings settings = krylov_defaults(NODES);
    settings.method = method;
    settings.preconditioner = preconditioner;
    settings.tolerance = 1e-10;

    LinearSolver solver = {0};
    Status status = linear_solver_create(runtime, csr, &settings, &solver);
    status = runtime_drain(runtime, status ? status : linear_solver_solve(&solver, b, NULL, x));
    linear_solver_destroy(&solver);
    TRY(status);
    return world_agree(runtime->world, compare_with_parabola(csr->rows, x));
}

Status check_solve(Runtime *runtime)
{
    CsrMatrix csr = {0};
    Status status = assemble(runtime->world, &csr);
    for (SolveMethod method = SOLVE_AUTO; !status && method < SOLVE_METHODS; method++) {
        status = solve(runtime, &csr, method, NULL);
        status = status ? status : solve(runtime, &csr, method, &NEUMANN_PRECONDITIONER);
        status = status_at(status, "%s", SOLVE_METHOD_NAMES[method]);
    }
    csr_free(&csr);
    return status;
}
