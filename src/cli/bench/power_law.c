#include "cli/bench/power_law.h"

#include "kernels/common/random.h"

enum { SHORTEST = 4, LONG_ROWS = 10 };

/* Above 0, and up to 1. */
static double uniform(uint64_t bits)
{
    return (double)((bits >> 11) + 1) * 0x1p-53;
}

static int64_t length_of(int64_t size, int64_t row, uint64_t state)
{
    int64_t spacing = size_divide_up(size, LONG_ROWS);
    if (row % spacing == spacing / 2) {
        return spacing;
    }
    double share = uniform(state);
    int64_t length = (int64_t)(SHORTEST / cbrt(share * share));
    return size_min(length, size_min(size, size_max(SHORTEST, size / 100)));
}

static int64_t make_row(const RowGenerator *generator, int64_t row, int64_t *columns,
                        double *values)
{
    int64_t size = generator->sizes[0];
    uint64_t state = scramble(generator->key, (uint64_t)row);
    int64_t length = length_of(size, row, state);
    for (int64_t e = 0, end = 0; columns && e < length; e++) {
        Range part = {end, (e + 1) * size / length - end};
        uint64_t bits = scramble(state, (uint64_t)e);
        bool is_diagonal = range_holds(part, row);
        columns[e] = is_diagonal ? row : part.first + (int64_t)(bits % (uint64_t)part.count);
        values[e] = is_diagonal ? pow(100, uniform(bits)) : (uniform(bits) - 0.5) / (double)length;
        end = range_end(part);
    }
    return length;
}

RowGenerator power_law_generator(int64_t rows)
{
    return (RowGenerator){{rows}, 1, .make_row = make_row};
}
