/* Random numbers that are a function of a key and a place, alike on a CPU and a GPU. */
#pragma once

#include "kernels/common/portable.h"

/* The output function of SplitMix64 (Steele, Lea and Flood 2014), at a step of its sequence. */
FORMULA uint64_t scramble(uint64_t state, uint64_t step)
{
    uint64_t bits = state + (step + 1) * 0x9e3779b97f4a7c15U;
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9U;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111ebU;
    return bits ^ (bits >> 31);
}

/* Of a normal number, by the series of atanh. The CPU's and the GPU's own would round apart. */
FORMULA double portable_log(double value)
{
    int exponent = exponent_of(value * M_SQRT2);
    double near_one = value * power_of_two(-exponent);
    double ratio = (near_one - 1) / (near_one + 1);
    double series = 0;
    UNROLLED
    for (int odd = 21; odd > 0; odd -= 2) {
        series = series * (ratio * ratio) + 1.0 / odd;
    }
    return 2 * ratio * series + exponent * M_LN2;
}

/* A command's operands have different entries from one seed. */
FORMULA uint64_t entry_key(int64_t seed, int operand)
{
    return scramble((uint64_t)seed, (uint64_t)operand);
}

/* Marsaglia's polar method. */
FORMULA double entry_random(uint64_t key, int64_t row, int64_t column)
{
    uint64_t state = scramble(scramble(key, (uint64_t)row), (uint64_t)column);
    for (uint64_t draw = 0;; draw += 2) {
        double x = (double)(int64_t)scramble(state, draw) * 0x1p-63;
        double y = (double)(int64_t)scramble(state, draw + 1) * 0x1p-63;
        double squared = x * x + y * y;
        if (squared > 0 && squared < 1) {
            return x * sqrt(-2 * portable_log(squared) / squared);
        }
    }
}
