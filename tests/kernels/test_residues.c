#define REAL_BITS 64
#include "kernels/dense/ozaki_math.h"
#include "unit.h"

/* By the formulas that the kernels use, with a sum of `terms` equal products. */
static double emulate(int count, double a, double b, int terms, uint16_t random_bits)
{
    Reconstruction reconstruction = {
        .moduli = moduli_make(count), .plane_rows = 1, .plane_columns = 1};
    int32_t sums[MODULI_LIMIT];
    Integer integers[4] = {integer_of(a, 0, random_bits), integer_of(b, 0, random_bits)};
    for (int t = 0; t < count; t++) {
        uint32_t bytes = residues_of(integers, &reconstruction.moduli.of[t]);
        sums[t] = terms * (int8_t)(bytes & 0xff) * (int8_t)(bytes >> 8 & 0xff);
    }
    double product;
    reconstruction.sums = sums;
    reconstruction.cyclic = EVERY_COLUMN;
    reconstruction.row_exponents = reconstruction.column_exponents = &(int32_t){0};
    reconstruction.target.data = &product;
    reconstruct_entry(&reconstruction, reconstruct_words(&reconstruction), 0, 0);
    return product;
}

static double signed_share(uint64_t key, uint64_t draw)
{
    return (double)(int64_t)scramble(key, draw) * 0x1p-63;
}

/* A multiplication of doubles rounds the exact product once, too. */
TEST(any_product_that_the_moduli_hold_comes_back_rounded_once)
{
    for (uint64_t trial = 0; trial < 20000; trial++) {
        int count = 1 + (int)(trial % MODULI_LIMIT);
        int terms = count > 3 && trial % 3 == 0 ? DEPTH_LIMIT : 1;
        double room = 0.484 * moduli_product(count) / terms;
        double size = fmin(pow(room, 0.5 + 0.1 * signed_share(trial, 0)), 0x1p94);
        double a = copysign(floor(size), signed_share(trial, 1));
        double share = trial % 7 == 0 ? 1 : pow(signed_share(trial, 2), 9);
        double b = trunc(fmin(room / size, 0x1p94) * share);
        assert_true(emulate(count, a, b, terms, (uint16_t)scramble(trial, 3)) == a * b * terms);
    }
}

TEST(entries_go_to_an_integer_next_to_them_without_bias)
{
    const double values[] = {0.49, 0.51, -0.51, 2.3, -2.7, 1e-300, 5e-324, -0.0, 0x1p50 - 0.75};
    for (int v = 0; v < COUNT_OF(values); v++) {
        double bias = 0;
        for (int random_bits = 128; random_bits < 1 << 16; random_bits += 256) {
            double change = emulate(8, values[v], 1, 1, (uint16_t)random_bits) - values[v];
            assert_true(fabs(change) < 1);
            bias += change / 256;
        }
        assert_true(fabs(bias) <= 1.0 / 256);
    }
}

TEST(the_portable_logarithm_agrees_with_the_librarys)
{
    for (uint64_t trial = 0; trial < 10000; trial++) {
        double value = pow(fabs(signed_share(trial, 0)), 1 + (double)(trial % 9));
        assert_true(fabs(portable_log(value) / log(value) - 1) < 1e-15);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(any_product_that_the_moduli_hold_comes_back_rounded_once),
        cmocka_unit_test(entries_go_to_an_integer_next_to_them_without_bias),
        cmocka_unit_test(the_portable_logarithm_agrees_with_the_librarys),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
