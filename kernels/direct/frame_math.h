/* The formulas that fit a Frame to a system; see kernels/direct/direct.h.
 *
 * The fit has three phases. Within each, the elements are independent; all of one phase must be
 * over before the next starts. */
#pragma once

#include "kernels/direct/direct.h"

enum { FRAME_SAMPLE_WORDS = 3 * FRAME_SAMPLE };

FORMULA int frame_sample_size(int64_t bodies)
{
    return bodies < FRAME_SAMPLE ? (int)bodies : FRAME_SAMPLE;
}

/* Where in the slab this member of the sample is; -1 if it is elsewhere. */
FORMULA int64_t frame_sample_body(Range slab, int64_t bodies, int64_t member)
{
    int64_t size = frame_sample_size(bodies);
    int64_t body = (2 * member + 1) * bodies / (2 * size) - slab.first;
    return member < size && body >= 0 && body < slab.count ? body : -1;
}

/* `i` is below FRAME_SAMPLE_WORDS. The sample is all its x, then all its y, then all its z. */
FORMULA void frame_sample_at(const FrameSample *pick, int64_t i)
{
    int64_t body = frame_sample_body(pick->slab, pick->bodies, i % FRAME_SAMPLE);
    pick->sample[i] = body < 0 ? 0 : bits_of_double(pick->position[3 * body + i / FRAME_SAMPLE]);
}

/* Orders doubles by their bits, so that exactly one is the median even among NaNs. */
FORMULA bool frame_is_median(const int64_t *bits, int size, int member)
{
    int64_t own = bits[member] < 0 ? bits[member] ^ INT64_MAX : bits[member];
    int below = 0;
    for (int k = 0; k < size; k++) {
        int64_t other = bits[k] < 0 ? bits[k] ^ INT64_MAX : bits[k];
        below += other < own || (other == own && k < member);
    }
    return member < size && below == size / 2;
}

typedef struct {
    double centre[3];
    int64_t distance[FRAME_SAMPLE]; /* bits of doubles */
} FrameScratch;

/* `i` is below FRAME_SAMPLE_WORDS. */
FORMULA void frame_centre_at(const FrameFit *fit, FrameScratch *scratch, int i)
{
    int member = i % FRAME_SAMPLE;
    if (frame_is_median(fit->sample + (i - member), frame_sample_size(fit->bodies), member)) {
        scratch->centre[i / FRAME_SAMPLE] = double_of_bits(fit->sample[i]);
    }
}

FORMULA void frame_distance_at(const FrameFit *fit, FrameScratch *scratch, int member)
{
    double distance = 0;
    for (int axis = 0; axis < 3; axis++) {
        double x = double_of_bits(fit->sample[axis * FRAME_SAMPLE + member]);
        distance = fmax(distance, fabs(x - scratch->centre[axis]));
    }
    scratch->distance[member] = bits_of_double(distance);
}

FORMULA void frame_finish_at(const FrameFit *fit, const FrameScratch *scratch, int member)
{
    if (!frame_is_median(scratch->distance, frame_sample_size(fit->bodies), member)) {
        return;
    }
    int exponent = exponent_of(fmax(double_of_bits(scratch->distance[member]), fit->softening));
    double inverse_length = ldexp(1.0, exponent > -1000 && exponent < 1000 ? -exponent : 0);

    /* In double, differences of close coordinates are exact; moving the origin would round them. */
    for (int axis = 0; axis < 3; axis++) {
        fit->frame->origin[axis] = fit->precision == PRECISION_SINGLE ? scratch->centre[axis] : 0;
    }
    fit->frame->inverse_length = inverse_length;
}
