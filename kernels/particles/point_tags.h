/* Softening by type in a box. A Point has no room for a length, so the last bits of its mass are a
 * tag that stands for one. That changes the mass by under 10^-5.
 *
 * The distinct lengths are numbered upwards, and a body's tag is TAG_STEPS times its number. The
 * tags between two of those interpolate the squares, for nodes whose bodies differ. */
#pragma once

#include "kernels/particles/softening.h"

enum { TAG_STEPS = 16, TAG_MASK = 127 };

typedef struct {
    int kinds;                               /* with fewer than two, nothing is tagged */
    float half_squared[SOFTENING_TYPES + 1]; /* a pair adds its two; the last is repeated */
} TagTable;

typedef struct {
    TagTable table;
    Softenings softenings;
    int of_type[SOFTENING_TYPES];
} PointTags;

/* A massless body gets a mass that is too small to matter. */
FORMULA float mass_with_tag(float mass, int tag)
{
    int32_t bits;
    mass = mass > 0x1p-80F ? mass : 0x1p-80F;
    memcpy(&bits, &mass, sizeof bits);
    bits = ((bits - tag + TAG_MASK / 2) & ~TAG_MASK) + tag;
    memcpy(&mass, &bits, sizeof mass);
    return mass;
}

FORMULA float tagged_softening(const TagTable *table, float mass)
{
    int32_t bits;
    memcpy(&bits, &mass, sizeof bits);
    const float *below = table->half_squared + (bits & TAG_MASK) / TAG_STEPS;
    return below[0] + (float)(bits % TAG_STEPS) / TAG_STEPS * (below[1] - below[0]);
}

FORMULA int tag_nearest(const TagTable *table, float half_squared)
{
    int kind = 0;
    while (kind + 2 < table->kinds && half_squared > table->half_squared[kind + 1]) {
        kind++;
    }
    const float *below = table->half_squared + kind;
    float share = fminf(fmaxf((half_squared - below[0]) / (below[1] - below[0]), 0), 1);
    return kind * TAG_STEPS + (int)roundf(share * TAG_STEPS);
}
