/* The fixed-point scales of one evaluation of direct gravity.
 *
 * It starts from scales that suit nearly all systems. Each attempt's report, which no order of
 * summation affects, either confirms them or gives better ones for another attempt: coarser if a
 * term did not fit, finer if the typical acceleration came out with too few digits. */
#pragma once

#include "kernels/direct/direct.h"

typedef enum {
    SCALE_FITS,
    SCALE_CHANGED,
    SCALE_TOO_CLOSE, /* the culprit's force is not finite, or leaves the others no digits */
    SCALE_TOO_FAINT, /* the typical force is below the precision's range */
} ScaleVerdict;

typedef struct {
    Precision precision;
    int limb_bits;
    int sample_size;
    int fraction_bits[SUM_KINDS];
    int64_t culprit; /* the body with the largest term that did not fit; -1 before there is one */
} SumScale;

SumScale sum_scale_start(Precision precision, int64_t bodies, int64_t tiles);
void sum_scale_apply(const SumScale *scale, DirectLayout *layout);

/* `report` is the maximum over all ranks. */
ScaleVerdict sum_scale_judge(SumScale *scale, const DirectReport *report);
