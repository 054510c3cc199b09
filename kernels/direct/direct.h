/* Kernels of direct gravity: every pair once, summed in fixed point.
 *
 * Bodies are packed into tiles, in a frame that is centred on the system and scaled by powers of
 * two. A tile of bodies is four arrays of `tile` reals: x, y, z, mass. A tile of sums is
 * `components` times `limbs` arrays of `tile` integers. */
#pragma once

#include "device/device.h"
#include "kernels/common/fixed_point.h"
#include "kernels/common/precision.h"
#include "kernels/particles/softening.h"

enum { FRAME_SAMPLE = 31 };

typedef struct {
    double origin[3];
    double inverse_length; /* a power of two */
} Frame;

/* Writes the bits of the coordinates of those sample bodies that are in this slab, and zeros for
 * the others, so that an integer sum over the ranks gives the whole sample. At this size, in
 * every step, one all-reduce has less latency than the up to 31 broadcasts of an all-gather-v. */
typedef struct {
    Range slab;
    int64_t bodies; /* on all ranks */
    const double *position;
    int64_t *sample; /* 3 * FRAME_SAMPLE */
} FrameSample;

/* The sample's median distance from its median becomes the length. In single precision that median
 * also becomes the origin. */
typedef struct {
    int64_t bodies;
    double softening;
    Precision precision;
    const int64_t *sample;
    Frame *frame;
} FrameFit;

enum { SUM_ACCELERATION, SUM_POTENTIAL, SUM_KINDS };

typedef struct {
    Precision precision;
    int64_t tile;   /* from direct_tile */
    int components; /* 3 of acceleration; 4 with the potential */
    FixedPoint fixed[SUM_KINDS];
} DirectLayout;

typedef struct {
    Range tiles; /* by their global numbers */
    void *bodies;
    int64_t *sums;
} TileRun;

/* Fills the run's bodies, and zeroes its sums. */
typedef struct {
    DirectLayout layout;
    int64_t count;
    double mass_scale; /* a power of two */
    const double *position;
    const double *mass;
    const Frame *frame;
    TileRun run;
    double mass_limit; /* bodies of this mass or more are packed as massless */
} DirectPack;

/* One or more bodies of one softening length, and the tiles that they lie in. The other places in
 * those tiles take no part: kernels put a distant, massless body in each. */
typedef struct {
    TileRun run;
    Range members; /* by their global indices */
    double softening;
} SofteningGroup;

/* `low` has the lower indices, or is the same group, in which case each of its pairs is taken once.
 */
typedef struct {
    SofteningGroup low;
    SofteningGroup high;
} GroupPair;

enum { MOST_GROUP_PAIRS = 10 };

/* Adds what the members of each pair of groups do to one another. One kernel takes several pairs,
 * as its last blocks leave most of a GPU idle. */
typedef struct {
    DirectLayout layout;
    const Frame *frame;
    int64_t *overflow; /* SUM_KINDS reports, each raised to the worst; see overflow_make */
    int count;
    GroupPair groups[MOST_GROUP_PAIRS];
} DirectPairs;

typedef struct {
    int64_t count;
    const int64_t *terms;
    int64_t *sums;
    int lists;      /* of terms, */
    int64_t stride; /* each this far after the last */
} AddIntegers;

/* What shows whether the scales suited. Ranks combine theirs by the maximum of each integer. */
typedef struct {
    int64_t overflow[SUM_KINDS];
    int64_t
        sample_sizes[FRAME_SAMPLE]; /* bits of the sample's accelerations' sizes, in the frame */
} DirectReport;

/* Turns the sums into forces, and fills in the report's sizes: zero for bodies of other slabs. */
typedef struct {
    DirectLayout layout;
    Range slab;
    int64_t bodies; /* on all ranks */
    double gravity; /* G / mass_scale */
    const Frame *frame;
    const int64_t *sums;
    double *acceleration;
    double *potential; /* written if the layout has it */
    DirectReport *report;
} DirectUnpack;

enum { CPU_TILE_LEAST = 16, CPU_TILE_MOST = 512 };

/* The bodies in a tile. It depends on the problem and the kind of device, and on nothing else. */
int64_t direct_tile(DeviceKind kind, Precision precision, int64_t bodies);

FORMULA int direct_limbs(Precision precision)
{
    return precision == PRECISION_SINGLE ? SINGLE_LIMBS : DOUBLE_LIMBS;
}

/* Whether the body of this global index takes part. */
FORMULA bool group_has(const SofteningGroup *group, int64_t index)
{
    return index >= group->members.first && index - group->members.first < group->members.count;
}

FORMULA bool group_fills_tile(const SofteningGroup *group, int64_t number, int64_t tile)
{
    return group_has(group, number * tile) && group_has(group, number * tile + tile - 1);
}

/* Where on the x axis of the frame those lie that take no part. */
FORMULA double direct_far_away(Precision precision)
{
    return precision == PRECISION_SINGLE ? 0x1p55 : 0x1p200;
}

/* In the frame's unit of length. */
FORMULA double direct_softening_squared(const SofteningGroup *low, const SofteningGroup *high,
                                        const Frame *frame)
{
    return softening_pair_squared(low->softening * frame->inverse_length,
                                  high->softening * frame->inverse_length);
}

/* Bytes in one tile of bodies. */
FORMULA int64_t direct_body_bytes(const DirectLayout *layout)
{
    return 4 * layout->tile * (layout->precision == PRECISION_SINGLE ? 4 : 8);
}

/* Integers in one tile of sums. */
FORMULA int64_t direct_sum_count(const DirectLayout *layout)
{
    return layout->tile * layout->components * direct_limbs(layout->precision);
}

FORMULA int64_t direct_sum_bytes(const DirectLayout *layout)
{
    return BYTES_OF(int64_t, direct_sum_count(layout));
}
