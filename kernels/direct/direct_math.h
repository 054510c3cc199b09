/* The formulas that move bodies into tiles and sums out of them; see kernels/direct/direct.h. */
#pragma once

#include "kernels/direct/frame_math.h"

/* `slot` counts the places in the run's tiles, filled or not. */
FORMULA void direct_pack_at(const DirectPack *pack, int64_t slot)
{
    int64_t tile = pack->layout.tile;
    int64_t lane = slot % tile;
    bool single = pack->layout.precision == PRECISION_SINGLE;

    double values[4] = {0};
    if (slot < pack->count) {
        for (int axis = 0; axis < 3; axis++) {
            values[axis] = (pack->position[3 * slot + axis] - pack->frame->origin[axis]) *
                           pack->frame->inverse_length;
        }
        values[3] = pack->mass[slot] < pack->mass_limit ? pack->mass[slot] * pack->mass_scale : 0;
    }

    for (int k = 0; k < 4; k++) {
        int64_t at = 4 * (slot - lane) + k * tile + lane;
        if (single) {
            ((float *)pack->run.bodies)[at] = (float)values[k];
        } else {
            ((double *)pack->run.bodies)[at] = values[k];
        }
    }
    int64_t sum_count = direct_sum_count(&pack->layout);
    for (int64_t at = lane; at < sum_count; at += tile) {
        pack->run.sums[slot / tile * sum_count + at] = 0;
    }
}

FORMULA void add_integers_at(const AddIntegers *add, int64_t i)
{
    int64_t sum = add->sums[i];
    for (int list = 0; list < add->lists; list++) {
        sum += add->terms[list * add->stride + i];
    }
    add->sums[i] = sum;
}

/* One component of a body's sums, in the frame. */
FORMULA double direct_sum_value(const DirectUnpack *unpack, int64_t body, int component)
{
    const DirectLayout *layout = &unpack->layout;
    int64_t tile = layout->tile;
    int limbs = direct_limbs(layout->precision);
    const int64_t *sums = unpack->sums + body / tile * direct_sum_count(layout) + body % tile;
    return fixed_point_value(&layout->fixed[component < 3 ? SUM_ACCELERATION : SUM_POTENTIAL],
                             sums + component * limbs * tile, limbs, tile);
}

/* `i` counts the slab's bodies, and then the FRAME_SAMPLE members of the sample. */
FORMULA void direct_unpack_at(const DirectUnpack *unpack, int64_t i)
{
    int64_t member = i - unpack->slab.count;
    if (member >= 0) {
        int64_t body = frame_sample_body(unpack->slab, unpack->bodies, member);
        double size = 0;
        for (int axis = 0; body >= 0 && axis < 3; axis++) {
            size = fmax(size, fabs(direct_sum_value(unpack, body, axis)));
        }
        unpack->report->sample_sizes[member] = bits_of_double(size);
        return;
    }

    double inverse_length = unpack->frame->inverse_length;
    double potential_unit = unpack->gravity * inverse_length;
    for (int axis = 0; axis < 3; axis++) {
        unpack->acceleration[3 * i + axis] =
            direct_sum_value(unpack, i, axis) * potential_unit * inverse_length;
    }
    if (unpack->layout.components == 4) {
        unpack->potential[i] = -direct_sum_value(unpack, i, 3) * potential_unit;
    }
}
