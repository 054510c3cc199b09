/* Preconditioners with their own `apply`, in each Krylov method. It runs on any number of ranks. */
#include "kernels/common/random.h"
#include "ranks.h"
#include "sparse/generator.h"
#include "sparse/linear_solver.h"
#include "unit.h"

static Runtime *runtime;

enum { ROWS = 600, PAIR = 2 };

/* How a row is multiplied: alike, or by factors that span twelve decades. */
typedef enum { EVEN_ROWS, GRADED_ROWS } Grading;

static double row_factor(uint64_t grading, int64_t row)
{
    return grading == GRADED_ROWS ? pow(10, (double)(row % 13) - 6) : 1;
}

/* Tridiagonal, and dominated by an uneven diagonal. With even rows it is symmetric and definite. */
static int64_t tridiagonal_row(const RowGenerator *generator, int64_t row, int64_t *columns,
                               double *values)
{
    Range band = range_overlap((Range){row - 1, 3}, (Range){0, ROWS});
    for (int64_t e = 0; columns && e < band.count; e++) {
        columns[e] = band.first + e;
        values[e] = row_factor(generator->key, row) *
                    (columns[e] == row ? 2.01 + 0.1 * (double)(row % 5) : -1);
    }
    return band.count;
}

/* The blocks [2 -1; -1 2] along the diagonal, each times its own factor; or their inverses. */
static int64_t block_row(const RowGenerator *generator, int64_t row, int64_t *columns,
                         double *values)
{
    int64_t first = row - row % PAIR;
    double factor = 1 + (double)first / ROWS;
    for (int64_t e = 0; columns && e < PAIR; e++) {
        columns[e] = first + e;
        values[e] = generator->key ? (columns[e] == row ? 2 : 1) / (3 * factor)
                                   : (columns[e] == row ? 2 : -1) * factor;
    }
    return PAIR;
}

static int64_t jacobi_row(const RowGenerator *generator, int64_t row, int64_t *columns,
                          double *values)
{
    int64_t band[3];
    double entries[3] = {0};
    tridiagonal_row(generator, row, band, entries);
    if (columns) {
        columns[0] = row;
        values[0] = 1 / entries[row > 0];
    }
    return 1;
}

/* The preconditioner under test multiplies by this matrix. */
static RowGenerator inverse;

static Status setup(PreconditionerContext *context)
{
    const CsrMatrix *a = context->matrix->csr;
    int64_t starts[ROWS + 1] = {0};
    int64_t columns[PAIR * ROWS];
    double values[PAIR * ROWS];
    for (int64_t i = 0; i < a->rows.count; i++) {
        starts[i + 1] = starts[i] + inverse.make_row(&inverse, a->rows.first + i,
                                                     columns + starts[i], values + starts[i]);
    }
    CsrMatrix m = *a;
    m.entries = (Range){0, starts[a->rows.count]};
    m.starts = starts;
    m.columns = columns;
    m.values = values;
    TRY(host_allocate(1, sizeof(Spmv), &context->state));
    return spmv_create(context->runtime, &m, context->width, context->state);
}

static void destroy(void *state)
{
    spmv_destroy(state);
    free(state);
}

static Status apply(const PreconditionerContext *context, const ResidualBundle *bundle)
{
    SpmvProduct products[BUNDLE_LIMIT];
    for (int v = 0; v < bundle->width; v++) {
        products[v] =
            (SpmvProduct){bundle->each[v].r, bundle->each[v].halt, {.product = bundle->each[v].z}};
    }
    return spmv_multiply(context->state, products, bundle->width);
}

static const Preconditioner BY_PRODUCT = {.setup = setup, .destroy = destroy, .apply = apply};

typedef struct {
    Range rows;
    double x[ROWS];
    int64_t iterations;
    int64_t reweightings;
} Result;

static double solution_at(int64_t row)
{
    return 2 + sin((double)row);
}

/* Takes one iteration at a time, and measures after each, as a run that is stopped and resumed
 * does. */
static void solve_with_pauses(LinearSolver *solver, const double *b, double *x)
{
    KrylovSolver *krylov = solver->krylov.solvers;
    assert_ok(linear_solver_begin(solver, b, NULL));
    while (!linear_solver_is_over(solver)) {
        assert_ok(convergence_measure(solver->solves.controls));
        assert_ok(linear_solver_advance(solver, 1));
    }
    assert_ok(krylov_download(krylov, krylov_vector(&krylov->data, VECTOR_Z), x));
}

static Result solve(RowGenerator matrix, SolveMethod method, const Preconditioner *preconditioner,
                    bool pauses)
{
    CsrMatrix csr = {0};
    csr_set_shape(&csr, ROWS, ROWS, runtime->world->size);
    assert_ok(csr_generate(runtime->world, &matrix, true, &csr));
    double b[ROWS] = {0};
    for (int64_t i = 0; i < csr.rows.count; i++) {
        for (int64_t e = csr.starts[i]; e < csr.starts[i + 1]; e++) {
            b[i] += csr.values[e] * solution_at(csr.columns[e]);
        }
    }
    KrylovSettings settings = krylov_defaults(ROWS);
    settings.method = method;
    settings.preconditioner = preconditioner;
    settings.gmres_restart = 10;
    settings.tolerance = 1e-11;

    LinearSolver solver = {0};
    Result result = {.rows = csr.rows};
    assert_ok(linear_solver_create(runtime, &csr, &settings, &solver));
    if (pauses) {
        solve_with_pauses(&solver, b, result.x);
    } else {
        assert_ok(linear_solver_solve(&solver, b, NULL, result.x));
    }
    result.iterations = solver.solves.iteration;
    result.reweightings = solver.solves.controls->reweightings;
    linear_solver_destroy(&solver);
    csr_free(&csr);
    return result;
}

/* The ranks agree on the error, so that they fail together. */
static void assert_solved(const Result *result)
{
    double error = 0;
    for (int64_t i = 0; i < result->rows.count; i++) {
        double difference = fabs(result->x[i] - solution_at(result->rows.first + i));
        error = fmax(error, isnan(difference) ? INFINITY : difference);
    }
    assert_ok(world_max_real(runtime->world, &error, 1));
    assert_true(error < 1e-8);
}

static void assert_same_bits(const Result *a, const Result *b)
{
    int64_t different = 0;
    for (int64_t i = 0; i < a->rows.count; i++) {
        different += bits_of_double(a->x[i]) != bits_of_double(b->x[i]);
    }
    assert_ok(world_reduce(runtime->world, &different, 1, REDUCE_SUM));
    assert_int_equal(different, 0);
    assert_int_equal(a->iterations, b->iterations);
}

TEST(jacobi_through_apply_gives_the_bits_of_fused_jacobi_with_or_without_pauses)
{
    RowGenerator matrix = {.key = EVEN_ROWS, .make_row = tridiagonal_row};
    inverse = (RowGenerator){.key = EVEN_ROWS, .make_row = jacobi_row};
    for (SolveMethod method = SOLVE_CG; method < SOLVE_METHODS; method++) {
        Result fused = solve(matrix, method, &JACOBI_PRECONDITIONER, false);
        Result applied = solve(matrix, method, &BY_PRODUCT, false);
        Result paused = solve(matrix, method, &BY_PRODUCT, true);
        assert_solved(&applied);
        assert_true(fused.iterations > 20);
        assert_same_bits(&applied, &fused);
        assert_same_bits(&paused, &fused);
    }
}

/* The two paths divide by the weights in another order, so they round differently. */
TEST(with_row_weights_jacobi_through_apply_converges_as_fast_as_fused_jacobi)
{
    RowGenerator matrix = {.key = GRADED_ROWS, .make_row = tridiagonal_row};
    inverse = (RowGenerator){.key = GRADED_ROWS, .make_row = jacobi_row};
    for (SolveMethod method = SOLVE_BICGSTAB; method <= SOLVE_GMRES; method++) {
        Result fused = solve(matrix, method, &JACOBI_PRECONDITIONER, false);
        Result applied = solve(matrix, method, &BY_PRODUCT, false);
        assert_solved(&applied);
        assert_true(applied.reweightings > 0);
        assert_true(applied.iterations <= fused.iterations + fused.iterations / 10);
    }
}

TEST(the_exact_inverse_as_a_preconditioner_solves_in_one_iteration)
{
    RowGenerator matrix = {.key = false, .make_row = block_row};
    inverse = (RowGenerator){.key = true, .make_row = block_row};
    for (SolveMethod method = SOLVE_CG; method < SOLVE_METHODS; method++) {
        Result result = solve(matrix, method, &BY_PRODUCT, false);
        assert_solved(&result);
        assert_int_equal(result.iterations, 1);
    }
}

static Status run_all(Runtime *opened)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(
            jacobi_through_apply_gives_the_bits_of_fused_jacobi_with_or_without_pauses),
        cmocka_unit_test(with_row_weights_jacobi_through_apply_converges_as_fast_as_fused_jacobi),
        cmocka_unit_test(the_exact_inverse_as_a_preconditioner_solves_in_one_iteration),
    };
    runtime = opened;
    return cmocka_run_group_tests(tests, NULL, NULL) == 0 ? OK : failure("a test failed");
}

int main(int argc, char **argv)
{
    return test_on_ranks(argc, argv, run_all);
}
