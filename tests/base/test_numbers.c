#include "base/decimal.h"
#include "base/quantity.h"
#include "base/sizes.h"
#include "base/statistics.h"
#include "device/topology.h"
#include "nbody/models/random.h"
#include "unit.h"

#include <math.h>
#include <stdio.h>

TEST(counts_take_every_documented_form)
{
    const struct {
        const char *text;
        int64_t value;
    } GOOD[] = {{"0", 0},
                {"1e6", 1000000},
                {"512^3", 134217728},
                {"64k", 65536},
                {"2M", 2097152},
                {"1.5k", 1536},
                {"9007199254740993", 9007199254740993}};
    const char *const BAD[] = {"", "-1", "1.5", "1e30", "nan", "0x10", "12 bodies", "2^", "1kk"};
    int64_t value;
    for (int i = 0; i < COUNT_OF(GOOD); i++) {
        assert_true(parse_count(GOOD[i].text, &value));
        assert_int_equal(value, GOOD[i].value);
    }
    for (int i = 0; i < COUNT_OF(BAD); i++) {
        assert_false(parse_count(BAD[i], &value));
    }
}

TEST(reals_take_fortran_exponents_and_nothing_after)
{
    double value;
    assert_true(parse_real("1.5D-02", &value) && value == 0.015);
    assert_true(parse_real("+.45", &value) && value == 0.45);
    assert_false(parse_real("1.5d", &value));
    assert_false(parse_real("1.5.2", &value));
}

static bool is_taken_as_by_strtod(const char *text)
{
    double value;
    char *end;
    double expected = strtod(text, &end);
    bool is_taken = decimal_parse(text, &value);
    assert_true(!is_taken || (!*end && value == expected && signbit(value) == signbit(expected)));
    return is_taken;
}

/* With 19 digits, a number that is printed from half way between two doubles often rounds back to
 * that point in long double, and must not be rounded a second time. */
TEST(quick_decimals_are_those_of_strtod)
{
    const char *const TAKEN[] = {"0", "-0.0", "+.5", "5.", "1E5", "1e-27", "9999999999999999999"};
    const char *const DECLINED[] = {"",
                                    "-",
                                    ".",
                                    "1e",
                                    "1e+",
                                    "e5",
                                    "1.5.2",
                                    "1 ",
                                    "nan",
                                    "0x10",
                                    "1e400",
                                    "1d5",
                                    "1,5",
                                    "9007199254740993",
                                    "18446744073709551617",
                                    "1e18446744073709551617"};
    for (int i = 0; i < COUNT_OF(TAKEN); i++) {
        assert_true(is_taken_as_by_strtod(TAKEN[i]));
    }
    for (int i = 0; i < COUNT_OF(DECLINED); i++) {
        assert_false(is_taken_as_by_strtod(DECLINED[i]));
    }

    enum { TRIALS = 200000 };
    Random random = {.seed = 1};
    int taken = 0;
    for (int i = 0; i < TRIALS; i++) {
        char text[64];
        double value = ldexp(1 + random_uniform(&random), i % 61 - 20);
        snprintf(text, sizeof text, "%.*e", i % 19, -value);
        taken += is_taken_as_by_strtod(text);
        snprintf(text, sizeof text, "%.18Le", ((long double)value + nextafter(value, 0)) / 2);
        is_taken_as_by_strtod(text);
    }
    assert_in_range(taken, TRIALS / 100 * 99, TRIALS);
}

TEST(formatted_reals_read_back_exactly)
{
    Random random = {.seed = 1};
    for (int i = 0; i < 10000; i++) {
        double value = ldexp(random_uniform(&random) - 0.5, i % 600 - 300);
        assert_true(strtod(format_real(value).text, NULL) == value);
    }
    assert_string_equal(format_real(0.1).text, "0.1");
}

TEST(parts_of_a_range_tile_it_evenly)
{
    for (int64_t count = 0; count < 40; count++) {
        for (int parts = 1; parts < 12; parts++) {
            int64_t next = 7;
            for (int part = 0; part < parts; part++) {
                Range range = range_part((Range){7, count}, parts, part);
                assert_int_equal(range.first, next);
                assert_in_range(range.count, count / parts, count / parts + 1);
                next += range.count;
            }
            assert_int_equal(next, 7 + count);
        }
    }
}

TEST(a_sample_finds_the_median_of_a_long_series)
{
    static Sample sample;
    for (int i = 0; i <= 100000; i++) {
        sample_add(&sample, i);
    }
    assert_true(fabs(sample_quantile(&sample, 0.5) - 50000) < 50);
}

TEST(durations_need_a_unit_or_the_whole_clock)
{
    const struct {
        const char *text;
        double seconds;
    } GOOD[] = {{"90s", 90},       {"15m", 900},          {"2h", 7200},
                {"1.5 H", 5400},   {"1d12h", 129600},     {"1h 30min", 5400},
                {"250ms", 0.25},   {"1 us", 1e-6},        {"1e3s", 1000},
                {"00:10:00", 600}, {"100:00:01", 360001}, {"2-03:04:05", 183845}};
    const char *const BAD[] = {"",        "90",     "10:00", "1-12",  "-5s",
                               "1h30",    "s",      "infs",  "0x10s", "0:60:00",
                               "1:2:3:4", "1e999s", "5 ks",  "1h-5m", "1,5h"};
    double seconds;
    for (int i = 0; i < COUNT_OF(GOOD); i++) {
        assert_true(parse_duration(GOOD[i].text, &seconds));
        assert_true(seconds == GOOD[i].seconds);
    }
    for (int i = 0; i < COUNT_OF(BAD); i++) {
        assert_false(parse_duration(BAD[i], &seconds));
    }
}

TEST(rates_need_a_unit_that_tells_bits_from_bytes)
{
    static const char *const BAD[] = {"25",   "25G",    "25GB",   "25gb/s",
                                      "0B/s", "-1GB/s", "infB/s", "GB/s"};
    double rate;
    assert_true(parse_rate("25GB/s", &rate) && rate == 25e9);
    assert_true(parse_rate("400 Gb/s", &rate) && rate == 50e9);
    assert_true(parse_rate("1.5kB/s", &rate) && rate == 1500);
    assert_true(parse_rate("1e6B/s", &rate) && rate == 1e6);
    for (int i = 0; i < COUNT_OF(BAD); i++) {
        assert_false(parse_rate(BAD[i], &rate));
    }
}

TEST(sets_of_cores_are_written_as_linux_writes_them)
{
    static const int CORES[] = {0, 1, 2, 5, 63, 64, 1023};
    CoreSet set = {0};
    char text[32];
    for (int i = 0; i < COUNT_OF(CORES); i++) {
        CPU_SET(CORES[i], &set);
    }
    core_set_format(&set, text, sizeof text);
    assert_string_equal(text, "0-2,5,63-64,1023");
}

TEST(formatted_durations_read_back_exactly)
{
    Random random = {5, 0, 0};
    for (int i = 0; i < 3000; i++) {
        double seconds = pow(10, 12 * random_uniform(&random) - 6);
        seconds = i % 2 ? seconds : 60 * ceil(seconds);
        double back;
        assert_true(parse_duration(format_duration(seconds).text, &back));
        assert_true(back == seconds);
    }
}

TEST(a_windows_pieces_cover_each_entry_once_and_in_order)
{
    for (int64_t trial = 0; trial < 6 * 9 * 12; trial++) {
        Window whole = {{3, trial % 6}, {2, trial / 6 % 9}};
        int64_t limit = 1 + trial / 54;
        int64_t seen = 0;
        for (Window piece = {0}; window_next_piece(whole, limit, &piece);) {
            assert_int_equal((piece.rows.first - 3) * whole.columns.count + piece.columns.first - 2,
                             seen);
            assert_in_range(piece.rows.count * piece.columns.count, 1, limit);
            seen += piece.rows.count * piece.columns.count;
        }
        assert_int_equal(seen, whole.rows.count * whole.columns.count);
    }
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_windows_pieces_cover_each_entry_once_and_in_order),
        cmocka_unit_test(counts_take_every_documented_form),
        cmocka_unit_test(reals_take_fortran_exponents_and_nothing_after),
        cmocka_unit_test(quick_decimals_are_those_of_strtod),
        cmocka_unit_test(formatted_reals_read_back_exactly),
        cmocka_unit_test(durations_need_a_unit_or_the_whole_clock),
        cmocka_unit_test(rates_need_a_unit_that_tells_bits_from_bytes),
        cmocka_unit_test(sets_of_cores_are_written_as_linux_writes_them),
        cmocka_unit_test(formatted_durations_read_back_exactly),
        cmocka_unit_test(parts_of_a_range_tile_it_evenly),
        cmocka_unit_test(a_sample_finds_the_median_of_a_long_series),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
