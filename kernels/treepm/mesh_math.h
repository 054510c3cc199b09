/* The formulas of kernels/treepm/mesh.h, for one particle, point or mode each. */
#pragma once

#include "kernels/common/atomic.h"
#include "kernels/common/random.h"
#include "kernels/treepm/mesh.h"

enum { CLOUD = 2 * ASSIGN_REACH + 1, STENCIL = 2 * GATHER_REACH + 1 };

/* Where the mesh's points are, within their spacing. Runs start from lattices, whose harmonics
 * alias onto the longest waves; at 1 / sqrt(12) from the bodies, the leading term of that vanishes.
 */
#define MESH_OFFSET 0.28867513459481287

/* Returns the nearest point, which may be `side`. */
FORMULA int cloud_weights(const MeshPatch *patch, double x, float weights[CLOUD])
{
    double scaled = x * patch->points_per_length - MESH_OFFSET;
    int nearest = (int)floor(scaled + 0.5);
    float off = (float)(scaled - nearest);
    weights[0] = 0.5F * (0.5F - off) * (0.5F - off);
    weights[1] = 0.75F - off * off;
    weights[2] = 0.5F * (0.5F + off) * (0.5F + off);
    return nearest;
}

/* What a point's coordinate along one axis adds to its index. */
FORMULA int64_t patch_offset(const MeshPatch *patch, int axis, int point)
{
    int side = patch->side;
    point = point < 0 ? point + side : point >= side ? point - side : point;
    return axis == 0   ? (int64_t)patch->slots[point] * side * side
           : axis == 1 ? point * side
                       : point;
}

/* The weights are in double, and add up to 1: early in a run the contrast is what is left of nearly
 * equal masses. */
FORMULA void mesh_assign_at(const MeshAssign *job, int64_t i)
{
    const Particle *particle = &job->particles[i];
    double weights[3][CLOUD];
    int64_t offsets[3][CLOUD];
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        float rounded[CLOUD];
        int nearest = cloud_weights(&job->patch, particle->position[axis], rounded);
        UNROLLED
        for (int k = 0; k < CLOUD; k++) {
            weights[axis][k] = k == 1 ? 1 - (double)rounded[0] - rounded[2] : rounded[k];
            offsets[axis][k] = patch_offset(&job->patch, axis, nearest + k - ASSIGN_REACH);
        }
    }
    double mass = particle->mass * job->mass_scale;
    UNROLLED
    for (int k = 0; k < CLOUD * CLOUD * CLOUD; k++) {
        int x = k / (CLOUD * CLOUD);
        int y = k / CLOUD % CLOUD;
        int z = k % CLOUD;
        add_atomically(&job->mass[offsets[0][x] + offsets[1][y] + offsets[2][z]],
                       (int64_t)(mass * weights[0][x] * weights[1][y] * weights[2][z]));
    }
}

FORMULA void mesh_contrast_at(const MeshContrast *job, int64_t i)
{
    job->contrast[i] = (float)((double)job->mass[i] / job->mean - 1);
}

FORMULA void mesh_gather_at(const MeshGather *job, int64_t i)
{
    const Particle *particle = &job->particles[i];
    float weights[3][CLOUD];
    int64_t offsets[3][STENCIL];
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        int nearest = cloud_weights(&job->patch, particle->position[axis], weights[axis]);
        UNROLLED
        for (int k = 0; k < STENCIL; k++) {
            offsets[axis][k] = patch_offset(&job->patch, axis, nearest + k - GATHER_REACH);
        }
    }

    /* Sums are taken from the nearest point's potential, to keep the digits of the differences. */
    const int skip = GATHER_REACH - ASSIGN_REACH;
    float level = job->potential[offsets[0][GATHER_REACH] + offsets[1][GATHER_REACH] +
                                 offsets[2][GATHER_REACH]];
    float potential = 0;
    Force force = job->forces[i];
    UNROLLED
    for (int axis = 0; axis < 3; axis++) {
        int next = (axis + 1) % 3;
        int last = (axis + 2) % 3;
        float line[STENCIL] = {0};
        UNROLLED
        for (int across = 0; across < CLOUD * CLOUD; across++) {
            float weight = weights[next][across / CLOUD] * weights[last][across % CLOUD];
            const float *start = job->potential + offsets[next][skip + across / CLOUD] +
                                 offsets[last][skip + across % CLOUD];
            UNROLLED
            for (int k = 0; k < STENCIL; k++) {
                line[k] += weight * (start[offsets[axis][k]] - level);
            }
        }
        float slope = 0;
        potential = 0;
        UNROLLED
        for (int k = 0; k < CLOUD; k++) {
            slope += weights[axis][k] * (8 * (line[k + 3] - line[k + 1]) - (line[k + 4] - line[k]));
            potential += weights[axis][k] * line[k + skip];
        }
        force.acceleration[axis] -= slope * (job->points_per_cell / 12);
    }
    force.potential += potential + level + job->background + (float)(job->self * particle->mass);
    job->forces[i] = force;
}

FORMULA Mode *modes_stored_line(const ModesMove *job, int line)
{
    RowPlace place = job->places[line % job->rows];
    return job->store + place.first + (job->first_plane + line / job->rows) * place.stride;
}

/* A batch has fewer than 2^31 modes. */
FORMULA void modes_move_at(const ModesMove *job, int64_t i)
{
    Mode *stored = modes_stored_line(job, (int)i / job->fft.width) + (int)i % job->fft.width;
    if (job->to_batch) {
        job->fft.modes[i] = *stored;
    } else {
        *stored = job->fft.modes[i];
    }
}

/* Of a mode in a batch of rows. */
typedef struct {
    int index[3];
    int n[3]; /* waves across the box, with their signs */
    int n_squared;
    bool is_padding;
} ModePlace;

FORMULA ModePlace mode_place(const Fft *fft, int first_row, int64_t i)
{
    int line = (int)i / fft->width;
    ModePlace place = {{line / fft->batch, first_row + line % fft->batch, (int)i % fft->width},
                       {0, 0, 0},
                       0,
                       false};
    for (int axis = 0; axis < 3; axis++) {
        int index = place.index[axis];
        place.n[axis] = 2 * index > fft->side ? index - fft->side : index;
        place.n_squared += place.n[axis] * place.n[axis];
    }
    place.is_padding = 2 * place.index[2] > fft->side;
    return place;
}

/* The influence function that gives the least error in the force (Hockney and Eastwood 1988). The
 * source has next to nothing beyond the mesh's last wave, so its aliases are left out. */
FORMULA void modes_solve_at(const ModesSolve *job, int64_t i)
{
    ModePlace place = mode_place(&job->fft, job->first_row, i);
    if (place.is_padding) {
        return;
    }
    float squared = 0;
    float along = 0;
    float difference_squared = 0;
    float window = 1;
    for (int axis = 0; axis < 3; axis++) {
        Wave wave = job->waves[place.index[axis]];
        squared += wave.wave * wave.wave;
        along += wave.wave * wave.difference;
        difference_squared += wave.difference * wave.difference;
        window *= wave.window;
    }
    float at = sqrtf(squared) * job->entries_per_wave;
    const float *entry = job->source + (int)at;
    float source = entry[0] + (at - floorf(at)) * (entry[1] - entry[0]);
    float factor = along > 0 ? source * window * (along / (difference_squared * squared)) : 0;
    Mode mode = {job->fft.modes[i].real * factor, job->fft.modes[i].imaginary * factor};
    job->fft.modes[i] = mode;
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
    ModePlace place = mode_place(&job->fft, job->first_row, i);
    int side = job->fft.side;
    Mode mode = {0, 0};
    if (!place.is_padding && place.n_squared > 0 && 2 * place.n[0] != side &&
        2 * place.n[1] != side && 2 * place.n[2] != side) {
        Mode field = job->amplitudes ? mode_random(job->seed, place.n) : job->fft.modes[i];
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
    job->fft.modes[i] = mode;
}

FORMULA void modes_bin_at(const ModesBin *job, int64_t i)
{
    ModePlace place = mode_place(&job->fft, job->first_row, i);
    double length = sqrt((double)place.n_squared);
    int nearest = (int)floor(length + 0.5);
    if (place.is_padding || 2 * nearest > job->fft.side) {
        return;
    }
    /* Most modes stand for their conjugates too, which are not stored. */
    int copies = place.n[2] == 0 || 2 * place.n[2] == job->fft.side ? 1 : 2;
    Mode mode = job->fft.modes[i];
    double power =
        copies * ((double)mode.real * mode.real + (double)mode.imaginary * mode.imaginary);
    for (int axis = 0; axis < 3; axis++) {
        power /= job->waves[place.index[axis]].aliases;
    }
    Shell *shell = &job->shells[nearest];
    add_atomically(&shell->modes, copies);
    add_atomically(&shell->excess, copies * (int64_t)((length - nearest) * SHELL_RESOLUTION));
    exact_sum_add_atomically(&shell->power, power);
}
