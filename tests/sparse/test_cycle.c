/* Multigrid's cycle as a linear operator. It runs on any number of ranks. */
#include "kernels/common/random.h"
#include "ranks.h"
#include "sparse/generator.h"
#include "sparse/multigrid/cycle.h"
#include "unit.h"

static Runtime *runtime;

enum { ROWS = 15000, FAR = 100 };

static double conductance(int64_t a, int64_t b)
{
    return exp(entry_random(1, size_min(a, b), size_max(a, b)));
}

/* Diffusion with random coefficients, along a helix of FAR points a turn. */
static int64_t helix_row(const RowGenerator *generator, int64_t row, int64_t *columns,
                         double *values)
{
    (void)generator;
    const int64_t steps[] = {-FAR, -1, 0, 1, FAR};
    double diagonal = 0;
    for (int s = 0; s < COUNT_OF(steps); s++) {
        diagonal += steps[s] ? conductance(row, row + steps[s]) : 0;
    }
    int64_t count = 0;
    for (int s = 0; s < COUNT_OF(steps); s++) {
        int64_t column = row + steps[s];
        if (column >= 0 && column < ROWS && columns) {
            columns[count] = column;
            values[count] = steps[s] ? -conductance(row, column) : diagonal;
        }
        count += column >= 0 && column < ROWS;
    }
    return count;
}

/* Two random vectors, and their images under one cycle. Other ranks' elements are zero. */
typedef struct {
    double r[2][ROWS];
    double z[2][ROWS];
    int shared_levels;
} Images;

static void apply_to_both(Memory *memory, Cycle *cycle, Range rows, Images *images)
{
    int64_t bytes = BYTES_OF(double, rows.count);
    ResidualBundle bundle = {.width = 2};
    for (int v = 0; v < 2; v++) {
        double *r = NULL;
        MEMORY_TAKE(memory, r, rows.count);
        MEMORY_TAKE(memory, bundle.each[v].z, rows.count);
        memory_take_zeroed(memory, 1, sizeof(int64_t), &bundle.each[v].halt);
        assert_ok(memory_check(memory));
        for (int64_t row = rows.first; row < range_end(rows); row++) {
            images->r[v][row] = entry_random(2, row, v);
        }
        assert_ok(runtime_copy(runtime, r, images->r[v] + rows.first, bytes));
        bundle.each[v].r = r;
    }
    assert_ok(cycle_apply(cycle, &bundle));
    for (int v = 0; v < 2; v++) {
        assert_ok(runtime_copy(runtime, images->z[v] + rows.first, bundle.each[v].z, bytes));
    }
}

static void find_images(int64_t block_size, int64_t replicated_entries, Images *images)
{
    CsrMatrix csr = {0};
    MatrixAnalysis analysis = {0};
    csr_set_shape(&csr, ROWS, ROWS, runtime->world->size);
    assert_ok(csr_generate(runtime->world, &(RowGenerator){.make_row = helix_row}, true, &csr));
    assert_ok(analysis_create(runtime->world, &csr, &analysis));

    static Hierarchy hierarchy;
    static Cycle cycle;
    Memory memory = {.runtime = runtime};
    Spmv spmv;
    Setup setup;
    assert_ok(setup_create(&memory, &setup));
    assert_ok(spmv_create(runtime, &csr, 2, &spmv));
    assert_ok(hierarchy_create(&setup, &analysis, (NearNullSpace){.block_size = block_size},
                               replicated_entries, &hierarchy));
    assert_ok(cycle_create(&setup, &hierarchy, &spmv, 2, &cycle));
    *images = (Images){0};
    apply_to_both(&memory, &cycle, csr.rows, images);
    for (int l = 0; l < hierarchy.sizes.count; l++) {
        images->shared_levels += hierarchy.levels[l].rows.offsets != NULL;
    }
    cycle_free(&cycle);
    hierarchy_free(&hierarchy);
    spmv_destroy(&spmv);
    memory_release(&memory);
    analysis_free(&analysis);
    csr_free(&csr);
}

static double dot(const double *x, const double *y)
{
    ExactSum sum = {0};
    for (int row = 0; row < ROWS; row++) {
        exact_sum_add(&sum, x[row] * y[row]);
    }
    assert_ok(world_reduce(runtime->world, sum.words, EXACT_WORDS, REDUCE_SUM));
    return exact_sum_value(&sum);
}

TEST(the_cycle_is_symmetric_and_positive)
{
    static Images images;
    for (int64_t block_size = 1; block_size <= 3; block_size += 2) {
        find_images(block_size, REPLICATED_ENTRIES, &images);
        double energy = dot(images.r[0], images.z[0]);
        assert_true(energy > 0 && dot(images.r[1], images.z[1]) > 0);
        assert_true(fabs(dot(images.r[0], images.z[1]) - dot(images.r[1], images.z[0])) <
                    1e-12 * energy);
    }
}

TEST(it_has_the_same_bits_whether_coarse_levels_are_shared_or_replicated)
{
    static Images shared;
    static Images replicated;
    for (int64_t block_size = 1; block_size <= 3; block_size += 2) {
        find_images(block_size, 0, &shared);
        find_images(block_size, INT64_MAX, &replicated);
        assert_int_equal(replicated.shared_levels, runtime->world->size > 1);
        assert_true(runtime->world->size == 1 || shared.shared_levels >= (block_size == 1 ? 3 : 2));
        int64_t differs = false;
        for (int row = 0; row < ROWS; row++) {
            differs |= bits_of_double(shared.z[0][row]) != bits_of_double(replicated.z[0][row]);
        }
        assert_ok(world_reduce(runtime->world, &differs, 1, REDUCE_MAX));
        assert_false(differs);
    }
}

static Status run_all(Runtime *opened)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(the_cycle_is_symmetric_and_positive),
        cmocka_unit_test(it_has_the_same_bits_whether_coarse_levels_are_shared_or_replicated),
    };
    runtime = opened;
    return cmocka_run_group_tests(tests, NULL, NULL) == 0 ? OK : failure("a test failed");
}

int main(int argc, char **argv)
{
    return test_on_ranks(argc, argv, run_all);
}
