/* Chooses the moduli of an emulated product, and the power of two that scales each line, from a
 * bound on the error. docs/reference/ozaki.md derives it. */
#pragma once

#include "dense/survey.h"

/* No entry's |C - exact| / (|A| |B|) exceeds this before it is rounded. */
double scales_tolerance(Precision precision, int64_t depth);

/* Collective. `moduli` is 0, and the exponents are left alone, if the limit's are too few. */
Status scales_choose(const Surveyor surveyors[2], int *moduli, int32_t *const exponents[2]);
