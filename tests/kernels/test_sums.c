#define REAL_BITS 64
#include "kernels/common/exact_sum.h"
#include "kernels/common/real.h"
#include "nbody/models/random.h"
#include "unit.h"

#include <float.h>

static double any_double(Random *random)
{
    return ldexp(random_uniform(random) - 0.5, (int)(2090 * random_uniform(random)) - 1070);
}

TEST(an_exact_sum_keeps_a_small_term_among_large_ones_that_cancel)
{
    for (uint64_t seed = 0; seed < 200; seed++) {
        Random adding = {.seed = seed};
        Random removing = adding;
        Random other = {.seed = seed, .stream = 1};
        double kept = any_double(&other);
        ExactSum sum = {0};
        for (int i = 0; i < 50; i++) {
            exact_sum_add(&sum, any_double(&adding));
        }
        exact_sum_add(&sum, kept);
        for (int i = 0; i < 50; i++) {
            exact_sum_add(&sum, -any_double(&removing));
        }
        assert_true(exact_sum_value(&sum) == kept);
    }
}

TEST(an_exact_sum_spans_all_doubles_and_remembers_a_nan)
{
    ExactSum sum = {0};
    assert_true(exact_sum_value(&sum) == 0);
    exact_sum_add(&sum, DBL_MAX);
    exact_sum_add(&sum, DBL_MAX);
    assert_true(isinf(exact_sum_value(&sum)));
    exact_sum_add(&sum, -DBL_TRUE_MIN);
    exact_sum_add(&sum, -DBL_MAX);
    exact_sum_add(&sum, -DBL_MAX);
    assert_true(exact_sum_value(&sum) == -DBL_TRUE_MIN);
    exact_sum_add(&sum, NAN);
    assert_true(isnan(exact_sum_value(&sum)));
}

TEST(limbs_stay_within_their_bits_and_add_up_to_the_term)
{
    FixedPoint format = fixed_point_make(LIMBS, 50, 100);
    Cutter cutter = cutter_make(&format);
    Random random = {.seed = 3};
    for (int i = 0; i < 10000; i++) {
        double term = ldexp(2 * random_uniform(&random) - 1, i % 95 - 44);
        double parts[LIMBS];
        int64_t limbs[LIMBS];
        assert_true(cutter_cut(&cutter, term, parts));
        for (int k = 0; k < LIMBS; k++) {
            assert_true(fabs(parts[k]) <= 0x1p50);
            limbs[k] = llrint(parts[k]);
        }
        assert_true(fixed_point_value(&format, limbs, LIMBS, 1) == term);
    }
    double parts[LIMBS];
    assert_false(cutter_cut(&cutter, -0x1p50, parts));
    assert_false(cutter_cut(&cutter, NAN, parts));
}

TEST(the_worst_overflow_is_the_largest_term_of_the_first_element)
{
    int64_t worst = overflow_make(-0x1.8p70, 5);
    assert_true(worst > overflow_make(0x1p69, 0) && worst > overflow_make(0x1p70, 6));
    assert_true(overflow_make(NAN, 9) > worst);
    assert_int_equal(overflow_exponent(worst), 70);
    assert_int_equal(overflow_element(worst), 5);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(an_exact_sum_keeps_a_small_term_among_large_ones_that_cancel),
        cmocka_unit_test(an_exact_sum_spans_all_doubles_and_remembers_a_nan),
        cmocka_unit_test(limbs_stay_within_their_bits_and_add_up_to_the_term),
        cmocka_unit_test(the_worst_overflow_is_the_largest_term_of_the_first_element),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
