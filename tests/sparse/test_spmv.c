/* The sparse product alone, against a plain loop in long double. It runs on any number of ranks. */
#include "kernels/common/random.h"
#include "ranks.h"
#include "sparse/generator.h"
#include "sparse/spmv.h"
#include "unit.h"

#include <float.h>

static Runtime *runtime;

/* The generator's sizes: the columns, and the length of every seventh row. */
enum { COLUMNS, LONG_ROW };

enum { X_KEY = 100, WEIGHT_KEY, OTHER_KEY };

/* The other rows have from 0 to 8 entries. Each entry has a random column in its own part of the
 * row. */
static int64_t make_row(const RowGenerator *generator, int64_t row, int64_t *columns,
                        double *values)
{
    uint64_t state = scramble(generator->key, (uint64_t)row);
    int64_t length = row % 7 == 3 ? generator->sizes[LONG_ROW] : (int64_t)(state % 9);
    length = size_min(length, generator->sizes[COLUMNS]);
    for (int64_t e = 0; columns && e < length; e++) {
        Range part = range_part((Range){0, generator->sizes[COLUMNS]}, length, e);
        columns[e] = part.first + (int64_t)(scramble(state, (uint64_t)e) % (uint64_t)part.count);
        values[e] = entry_random(generator->key, row, e);
    }
    return length;
}

static double element(uint64_t key, int64_t index)
{
    return entry_random(key, index, 0);
}

typedef struct {
    CsrMatrix csr;
    Spmv spmv;
    Memory memory;
    double *x;
    double *weights;
    double *other;
    double *y;
    int64_t *halt;
    ExactSum *sums;
} Trial;

static void copy(void *target, const void *source, int64_t bytes)
{
    assert_ok(runtime_drain(runtime, stream_copy(runtime->compute, target, source, bytes)));
}

static void upload_random(Trial *trial, uint64_t key, Range range, double **vector)
{
    double *host;
    assert_ok(ALLOCATE(host, range.count));
    for (int64_t i = 0; i < range.count; i++) {
        host[i] = element(key, range.first + i);
    }
    MEMORY_TAKE(&trial->memory, *vector, range.count + 1);
    assert_ok(memory_check(&trial->memory));
    copy(*vector, host, BYTES_OF(double, range.count));
    free(host);
}

static void set_up(int64_t rows, RowGenerator generator, Trial *trial)
{
    CsrMatrix *csr = &trial->csr;
    *trial = (Trial){.csr.threads = runtime->device->threads, .memory.runtime = runtime};
    csr_set_shape(csr, rows, generator.sizes[COLUMNS], runtime->world->size);
    assert_ok(csr_generate(runtime->world, &generator, true, csr));
    assert_ok(spmv_create(runtime, csr, 1, &trial->spmv));
    memory_take_zeroed(&trial->memory, 1, sizeof(int64_t), &trial->halt);
    memory_take_zeroed(&trial->memory, 2, sizeof(ExactSum), &trial->sums);
    upload_random(trial, X_KEY, csr->own_columns, &trial->x);
    upload_random(trial, WEIGHT_KEY, csr->rows, &trial->weights);
    upload_random(trial, OTHER_KEY, csr->rows, &trial->other);
    upload_random(trial, OTHER_KEY, csr->rows, &trial->y);
}

static void tear_down(Trial *trial)
{
    spmv_destroy(&trial->spmv);
    memory_release(&trial->memory);
    csr_free(&trial->csr);
}

/* Free the result afterwards. */
static double *multiply(Trial *trial, SparseTarget target)
{
    double *y;
    target.product = trial->y;
    target.sums = trial->sums;
    assert_ok(ALLOCATE(y, trial->csr.rows.count));
    assert_ok(spmv_multiply(&trial->spmv, &(SpmvProduct){trial->x, trial->halt, target}, 1));
    copy(y, trial->y, BYTES_OF(double, trial->csr.rows.count));
    return y;
}

typedef struct {
    long double value;
    long double size; /* the sum of the terms' magnitudes */
} Sum;

static void add_term(Sum *sum, long double term)
{
    sum->value += term;
    sum->size += fabsl(term);
}

/* No sum here has more than about a hundred roundings in a row. */
static bool is_close(double found, Sum expected)
{
    return fabsl(found - expected.value) <= 64 * DBL_EPSILON * expected.size;
}

static int64_t count_wrong_rows(const CsrMatrix *csr, const double *y, bool is_weighted)
{
    int64_t wrong = 0;
    for (int64_t i = 0; i < csr->rows.count; i++) {
        long double weight = is_weighted ? element(WEIGHT_KEY, csr->rows.first + i) : 1;
        Sum expected = {0};
        for (int64_t e = csr->starts[i]; e < csr->starts[i + 1]; e++) {
            add_term(&expected, weight * csr->values[e] * element(X_KEY, csr->columns[e]));
        }
        wrong += !is_close(y[i], expected);
    }
    return wrong;
}

/* So that the ranks fail together. */
static void assert_none_on_any_rank(int64_t wrong)
{
    assert_ok(world_reduce(runtime->world, &wrong, 1, REDUCE_SUM));
    assert_int_equal(wrong, 0);
}

static RowGenerator random_matrix(int64_t columns, int64_t long_row, uint64_t seed)
{
    return (RowGenerator){{columns, long_row}, seed, .make_row = make_row};
}

static void assert_product(int64_t rows, int64_t columns, int64_t long_row)
{
    Trial trial;
    set_up(rows, random_matrix(columns, long_row, (uint64_t)(rows + columns + long_row)), &trial);
    double *y = multiply(&trial, (SparseTarget){0});
    int64_t wrong = count_wrong_rows(&trial.csr, y, false);
    free(y);
    tear_down(&trial);
    assert_none_on_any_rank(wrong);
}

TEST(square_matrices_with_empty_and_short_rows_match_the_loop)
{
    const int64_t sizes[] = {1, 2, 5, 257, 1000, 40001};
    for (int s = 0; s < COUNT_OF(sizes); s++) {
        assert_product(sizes[s], sizes[s], 0);
    }
}

TEST(tall_and_wide_matrices_match_the_loop)
{
    assert_product(3001, 1, 1);
    assert_product(3001, 40, 40);
    assert_product(1, 3001, 0);
    assert_product(40, 3001, 100);
    assert_product(2000, 1999, 100);
}

/* Each length is the last or the first to need another segment, or another level of them. */
TEST(long_rows_match_the_loop_at_each_limit_of_their_segments)
{
    const int64_t limits[] = {SHORT_ROW, SEGMENT_ENTRIES, SHORT_ROW * SEGMENT_ENTRIES};
    for (int l = 0; l < COUNT_OF(limits); l++) {
        assert_product(20, 100000, limits[l]);
        assert_product(20, 100000, limits[l] + 1);
    }
    assert_product(5, 1 << 21, SEGMENT_ENTRIES * SEGMENT_ENTRIES + 1);
}

TEST(the_fused_weights_and_dot_products_match_the_loop)
{
    Trial trial;
    set_up(5000, random_matrix(700, 90, 1), &trial);
    double *y = multiply(
        &trial, (SparseTarget){.dot_with = trial.other, .dots = 2, .weights = trial.weights});
    ExactSum sums[2];
    copy(sums, trial.sums, sizeof sums);

    Sum dots[2] = {0};
    for (int64_t i = 0; i < trial.csr.rows.count; i++) {
        add_term(&dots[0], (long double)y[i] * element(OTHER_KEY, trial.csr.rows.first + i));
        add_term(&dots[1], (long double)y[i] * y[i]);
    }
    int64_t wrong = count_wrong_rows(&trial.csr, y, true);
    for (int k = 0; k < 2; k++) {
        wrong += !is_close(exact_sum_value(&sums[k]), dots[k]);
    }
    free(y);
    tear_down(&trial);
    assert_none_on_any_rank(wrong);
}

TEST(a_halted_product_leaves_its_target_alone)
{
    Trial trial;
    set_up(300, random_matrix(300, 100, 2), &trial);
    copy(trial.halt, &(int64_t){1}, sizeof(int64_t));
    double *y = multiply(&trial, (SparseTarget){0});
    int64_t changed = 0;
    for (int64_t i = 0; i < trial.csr.rows.count; i++) {
        changed += y[i] != element(OTHER_KEY, trial.csr.rows.first + i);
    }
    free(y);
    tear_down(&trial);
    assert_none_on_any_rank(changed);
}

static Status run_all(Runtime *opened)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(square_matrices_with_empty_and_short_rows_match_the_loop),
        cmocka_unit_test(tall_and_wide_matrices_match_the_loop),
        cmocka_unit_test(long_rows_match_the_loop_at_each_limit_of_their_segments),
        cmocka_unit_test(the_fused_weights_and_dot_products_match_the_loop),
        cmocka_unit_test(a_halted_product_leaves_its_target_alone),
    };
    runtime = opened;
    return cmocka_run_group_tests(tests, NULL, NULL) == 0 ? OK : failure("a test failed");
}

int main(int argc, char **argv)
{
    return test_on_ranks(argc, argv, run_all);
}
