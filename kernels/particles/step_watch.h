/* The watch on a fixed step. The kick that closes a step estimates the angle that each body's orbit
 * turned through in it, and reports the worst that is too large. */
#pragma once

#include "kernels/common/atomic.h"

/* In radians: 25 steps for each orbit. */
#define WATCHED_ANGLE 0.25

/* A report is one integer: the leading bits of the angle's square, then the body's index. */
enum { WATCH_INDEX_BITS = 43 };

FORMULA void watch_report(int64_t *worst, double squared_angle, int64_t index)
{
    if (squared_angle > WATCHED_ANGLE * WATCHED_ANGLE) {
        int64_t leading = bits_of_double(squared_angle) >> WATCH_INDEX_BITS;
        raise_atomically(worst, leading << WATCH_INDEX_BITS | index);
    }
}

FORMULA int64_t watch_index(int64_t worst)
{
    return worst & (((int64_t)1 << WATCH_INDEX_BITS) - 1);
}

FORMULA double watch_angle(int64_t worst)
{
    return sqrt(double_of_bits(worst - watch_index(worst)));
}
