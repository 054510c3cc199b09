/* Chooses the number of moduli of the Ozaki scheme, and the power of two that scales each row of A
 * and column of B, from a bound on the error. docs/reference/ozaki.md derives it. */
#pragma once

#include "dense/ozaki/statistics.h"

/* No entry's |C - exact| / (|A| |B|) exceeds this before it is rounded. */
double scales_tolerance(Precision precision, int64_t depth);

/* Collective. If MODULI_LIMIT moduli are too few, `moduli` is 0, and the exponents are left
 * alone. */
Status scales_choose(const FactorStatistics factors[2], int *moduli, int32_t *const exponents[2]);
