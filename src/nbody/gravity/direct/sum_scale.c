#include "nbody/gravity/direct/sum_scale.h"

#include "base/statistics.h"
#include "kernels/direct/frame_math.h"

/* In the frame, the whole mass at the system's median radius gives an acceleration of about 1. */
static const struct {
    int usual; /* bits kept below the typical acceleration: enough for a body a million radii out */
    int enough;   /* with fewer, repeat if that can help */
    int least;    /* with fewer, give up */
    int most;     /* bits below 1 that the precision's range allows */
    int faintest; /* the exponent below which terms that matter may have underflowed */
} BITS[PRECISIONS] = {{64, 44, 30, 124, -64}, {100, 80, 58, 900, -700}};

/* Potentials grow only slowly as bodies come close, so they need few integer bits. They need
 * many fraction bits: a star among nearly massless bodies has a tiny potential, which still
 * makes up half of the energy. */
enum { POTENTIAL_WHOLE_BITS = 16 };

static int total_bits(const SumScale *scale)
{
    return direct_limbs(scale->precision) * scale->limb_bits;
}

SumScale sum_scale_start(Precision precision, int64_t bodies, int64_t tiles)
{
    SumScale scale = {
        .precision = precision,
        /* Each sum gets a term from every tile, and one more for each change of softening length.
         * It must stay below 2^63. */
        .limb_bits = (int)size_min(56, 61 - exponent_of((double)tiles)),
        .sample_size = frame_sample_size(bodies),
        .culprit = -1,
    };
    scale.fraction_bits[SUM_ACCELERATION] = BITS[precision].usual;
    scale.fraction_bits[SUM_POTENTIAL] = total_bits(&scale) - POTENTIAL_WHOLE_BITS;
    return scale;
}

void sum_scale_apply(const SumScale *scale, DirectLayout *layout)
{
    for (int kind = 0; kind < SUM_KINDS; kind++) {
        layout->fixed[kind] = fixed_point_make(direct_limbs(scale->precision), scale->limb_bits,
                                               scale->fraction_bits[kind]);
    }
}

/* Terms do not depend on the scale, so after this all of them fit. */
static ScaleVerdict coarsen(SumScale *scale, int kind, int64_t overflow)
{
    scale->fraction_bits[kind] = total_bits(scale) - overflow_exponent(overflow) - 1;
    bool hopeless = scale->fraction_bits[kind] < BITS[scale->precision].least;
    if (hopeless || kind == SUM_ACCELERATION) {
        scale->culprit = overflow_element(overflow);
    }
    return hopeless ? SCALE_TOO_CLOSE : SCALE_CHANGED;
}

static double typical_acceleration(const SumScale *scale, const DirectReport *report)
{
    double sizes[FRAME_SAMPLE];
    for (int member = 0; member < scale->sample_size; member++) {
        sizes[member] = double_of_bits(report->sample_sizes[member]);
    }
    statistics_sort(sizes, scale->sample_size);
    return sizes[scale->sample_size / 2];
}

/* Most of the mass may lie far outside the system, as the Sun does for a pile of rubble. */
static ScaleVerdict judge_digits(SumScale *scale, double typical)
{
    Precision precision = scale->precision;
    int *fraction_bits = scale->fraction_bits;
    int exponent = exponent_of(typical);
    int bits = fraction_bits[SUM_ACCELERATION] + exponent;

    bool can_refine = scale->culprit < 0 && fraction_bits[SUM_ACCELERATION] < BITS[precision].most;
    if (bits < BITS[precision].enough && can_refine) {
        int finer = BITS[precision].usual - bits;
        for (int kind = 0; kind < SUM_KINDS; kind++) {
            fraction_bits[kind] = (int)size_min(fraction_bits[kind] + finer, BITS[precision].most);
        }
        return SCALE_CHANGED;
    }
    if (typical == 0) { /* at the finest scale that fits, so there really is no force */
        return SCALE_FITS;
    }
    if (exponent < BITS[precision].faintest) {
        return SCALE_TOO_FAINT;
    }
    return bits < BITS[precision].least ? SCALE_TOO_CLOSE : SCALE_FITS;
}

/* The acceleration's scale is settled first, so asking for the potential never changes it. */
ScaleVerdict sum_scale_judge(SumScale *scale, const DirectReport *report)
{
    if (report->overflow[SUM_ACCELERATION]) {
        return coarsen(scale, SUM_ACCELERATION, report->overflow[SUM_ACCELERATION]);
    }
    ScaleVerdict verdict = judge_digits(scale, typical_acceleration(scale, report));
    if (verdict == SCALE_FITS && report->overflow[SUM_POTENTIAL]) {
        return coarsen(scale, SUM_POTENTIAL, report->overflow[SUM_POTENTIAL]);
    }
    return verdict;
}
