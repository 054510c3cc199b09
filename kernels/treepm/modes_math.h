/* The formulas of kernels/treepm/modes.h, for one mode each. */
#pragma once

#include "kernels/common/random.h"
#include "kernels/treepm/modes.h"

/* A line's place along the other two axes, from the pencil's first. The later axis is the faster.
 */
FORMULA void line_place(const LineBatch *batch, int line, int at[3])
{
    const Pencil *pencil = &batch->pencil;
    int across = pencil->axis == 2 ? pencil->brick.count[1] : pencil->brick.count[2];
    int slow = (int)(batch->first + line) / across;
    int fast = (int)(batch->first + line) % across;
    at[0] = pencil->axis == 0 ? 0 : slow;
    at[1] = pencil->axis == 0 ? slow : pencil->axis == 1 ? 0 : fast;
    at[2] = pencil->axis == 2 ? 0 : fast;
}

FORMULA Mode *line_start(const LineBatch *batch, int line)
{
    int at[3];
    line_place(batch, line, at);
    return batch->pencil.modes + at[0] * batch->pencil.pitch[0] + at[1] * batch->pencil.pitch[1] +
           at[2];
}

/* Along z, the modes past the middle are the conjugates of those before. */
FORMULA void line_move(const LinesMove *job, Mode *stored, Mode *in_batch, int along)
{
    const Pencil *pencil = &job->batch.pencil;
    int side = job->batch.fft.side;
    bool is_mirrored = pencil->axis == 2 && 2 * along > side;
    int64_t stride = pencil->axis == 0   ? pencil->pitch[0]
                     : pencil->axis == 1 ? pencil->pitch[1]
                                         : 1;
    Fold fold = pencil->fold;
    if (job->are_reals && job->to_batch) {
        bool is_repeated = fold.halves * along >= side;
        float value = ((const float *)stored)[is_repeated ? along - side / 2 : along];
        Mode mode = {is_repeated && fold.parity ? -value : value, 0};
        in_batch[along] = mode;
    } else if (job->are_reals) {
        ((float *)stored)[along] = in_batch[along].real;
    } else if (job->to_batch) {
        Mode mode = stored[(is_mirrored ? side - along : along) * stride];
        mode.imaginary = is_mirrored ? -mode.imaginary : mode.imaginary;
        in_batch[along] = mode;
    } else if (pencil->axis < 2 || fold.halves == 1) {
        if (!is_mirrored) {
            stored[along * stride] = in_batch[along];
        }
    } else if (along % 2 == fold.parity && along / 2 < row_modes(side / 2)) {
        stored[along / 2] = in_batch[along];
    }
}

/* Neighbouring elements are neighbours in the pencil. A batch has fewer than 2^31 modes. */
FORMULA void lines_move_at(const LinesMove *job, int64_t i)
{
    const LineBatch *batch = &job->batch;
    int side = batch->fft.side;
    int line = batch->pencil.axis == 2 ? (int)i / side : (int)i % batch->count;
    int along = batch->pencil.axis == 2 ? (int)i % side : (int)i / batch->count;
    line_move(job, line_start(batch, line), batch->fft.modes + (int64_t)line * side, along);
}

/* Of a mode in a batch of lines along x. */
typedef struct {
    int index[3];
    int n[3]; /* waves across the box, with their signs */
    int n_squared;
} ModePlace;

FORMULA ModePlace mode_place(const LineBatch *batch, int64_t i)
{
    int side = batch->fft.side;
    ModePlace place = {{0, 0, 0}, {0, 0, 0}, 0};
    line_place(batch, (int)i / side, place.index);
    place.index[0] = (int)i % side;
    for (int axis = 0; axis < 3; axis++) {
        int index = place.index[axis] + batch->pencil.brick.first[axis];
        index = axis == 2 ? index * batch->pencil.fold.halves + batch->pencil.fold.parity : index;
        place.index[axis] = index;
        place.n[axis] = 2 * index > side ? index - side : index;
        place.n_squared += place.n[axis] * place.n[axis];
    }
    return place;
}

typedef struct {
    float squared; /* the wave number */
    float gain;    /* the influence function, over the potential's transform */
} Influence;

/* The potential has next to nothing beyond the mesh's last wave, so its aliases are left out. */
FORMULA Influence influence_at(const Wave *waves, const int index[3])
{
    float squared = 0;
    float along = 0;
    float norm = 0;
    float window = 1;
    for (int axis = 0; axis < 3; axis++) {
        Wave wave = waves[index[axis]];
        squared += wave.wave * wave.wave;
        along += wave.along;
        norm += wave.norm;
        window *= wave.window;
    }
    Influence influence = {squared, along > 0 ? window * (along / norm) : 0};
    return influence;
}

FORMULA float radial_at(const float *table, float squared_wave)
{
    float at = sqrtf(squared_wave) * (float)(RADIAL_INTERVALS / LONGEST_WAVE);
    const float *entry = table + (int)at;
    return entry[0] + (at - floorf(at)) * (entry[1] - entry[0]);
}

FORMULA Mode mode_times(Mode mode, float factor)
{
    Mode product = {mode.real * factor, mode.imaginary * factor};
    return product;
}

FORMULA void modes_solve_at(const ModesSolve *job, int64_t i)
{
    ModePlace place = mode_place(&job->batch, i);
    Influence influence = influence_at(job->waves, place.index);
    float factor = place.n_squared > 0 ? radial_at(job->source, influence.squared) *
                                             (influence.gain / influence.squared)
                                       : 0;
    job->batch.fft.modes[i] = mode_times(job->batch.fft.modes[i], factor);
}

/* Where the octant has the row of this x and y. */
FORMULA const float *octant_row(const CubeMultiply *job, int x, int y)
{
    int side = job->fft.side;
    x = 2 * x > side ? side - x : x;
    y = 2 * y > side ? side - y : y;
    return job->octant + (int64_t)(x * row_modes(side) + y) * row_modes(side);
}

/* Of unit mean square. Modes n and -n are each other's conjugates. */
FORMULA Mode mode_random(int64_t seed, const int n[3])
{
    int leading = n[2] ? n[2] : n[1] ? n[1] : n[0];
    int64_t sign = leading < 0 ? -1 : 1;
    uint64_t key = scramble(entry_key(seed, 0), (uint64_t)(sign * n[0]));
    double real = entry_random(key, sign * n[1], 2 * sign * n[2]);
    double imaginary = entry_random(key, sign * n[1], 2 * sign * n[2] + 1);
    Mode mode = {(float)(M_SQRT1_2 * real), (float)(M_SQRT1_2 * imaginary * (double)sign)};
    return mode;
}

/* The mesh's last wave along an axis has no direction, and is left out. */
FORMULA void modes_derive_at(const ModesDerive *job, int64_t i)
{
    ModePlace place = mode_place(&job->batch, i);
    int side = job->batch.fft.side;
    Mode mode = {0, 0};
    if (place.n_squared > 0 && 2 * place.n[0] != side && 2 * place.n[1] != side &&
        2 * place.n[2] != side) {
        Mode field = job->amplitudes ? mode_random(job->seed, place.n) : job->batch.fft.modes[i];
        float factor = job->amplitudes ? job->amplitudes[place.n_squared] : 1;
        factor *= (float)place.n[job->axes[0]] / (float)place.n_squared;
        if (job->axes[1] == NO_AXIS) {
            mode.real = -field.imaginary * factor;
            mode.imaginary = field.real * factor;
        } else {
            factor *= (float)place.n[job->axes[1]];
            mode.real = field.real * factor;
            mode.imaginary = field.imaginary * factor;
        }
    }
    job->batch.fft.modes[i] = mode;
}

FORMULA void modes_bin_at(const ModesBin *job, int64_t i)
{
    ModePlace place = mode_place(&job->batch, i);
    double length = sqrt((double)place.n_squared);
    int nearest = (int)floor(length + 0.5);
    if (2 * nearest > job->batch.fft.side || place.n[2] < 0) { /* a fold may have one too many */
        return;
    }
    /* Most modes stand for their conjugates too, which are not stored. */
    int copies = place.n[2] == 0 || 2 * place.n[2] == job->batch.fft.side ? 1 : 2;
    Mode mode = job->batch.fft.modes[i];
    double power =
        copies * ((double)mode.real * mode.real + (double)mode.imaginary * mode.imaginary);
    for (int axis = 0; axis < 3; axis++) {
        power /= job->aliases[place.index[axis]];
    }
    Shell *shell = &job->shells[nearest];
    add_atomically(&shell->modes, copies);
    add_atomically(&shell->excess, copies * (int64_t)((length - nearest) * SHELL_RESOLUTION));
    exact_sum_add_atomically(&shell->power, power);
}
