/* For the files that are compiled once for each precision, with REAL_BITS set to 32 or 64. */
#pragma once

#include "kernels/common/fixed_point.h"

#if REAL_BITS == 64
typedef double Real;
#define REAL_PRECISION PRECISION_DOUBLE
#define REAL_CALL(function) function
#define FOR_REAL(name) name##_double
enum { LIMBS = DOUBLE_LIMBS };
#else
typedef float Real;
#define REAL_PRECISION PRECISION_SINGLE
#define REAL_CALL(function) function##f
#define FOR_REAL(name) name##_single
enum { LIMBS = SINGLE_LIMBS };
#endif

/* A FixedPoint in this precision, ready for cutting terms into limbs. */
typedef struct {
    Real scale;
    Real limit;
    Real weight[LIMBS];
    Real weight_inverse[LIMBS];
} Cutter;

FORMULA Cutter cutter_make(const FixedPoint *format)
{
    Cutter cutter = {(Real)format->scale, (Real)format->limit, {1}, {1}};
    for (int k = 1; k < LIMBS; k++) {
        cutter.weight[k] = cutter.weight[k - 1] * (Real)format->limb;
        cutter.weight_inverse[k] = cutter.weight_inverse[k - 1] / (Real)format->limb;
    }
    return cutter;
}

/* Writes the term's limbs, each a whole number but the lowest, which the caller rounds. Every
 * operation here is exact. False if the term is too large or not finite. */
FORMULA bool cutter_cut(const Cutter *cutter, Real term, Real limbs[LIMBS])
{
    Real rest = term * cutter->scale;
    for (int k = LIMBS - 1; k > 0; k--) {
        limbs[k] = REAL_CALL(rint)(rest * cutter->weight_inverse[k]);
        rest -= limbs[k] * cutter->weight[k];
    }
    limbs[0] = rest;
    return REAL_CALL(fabs)(term) < cutter->limit;
}
