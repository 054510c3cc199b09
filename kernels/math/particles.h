/* The formulas of kernels/particles.h, for one element each. */
#pragma once

#include "kernels/math/atomic.h"
#include "kernels/particles.h"

/* Into [0, box). NaN stays. */
FORMULA double box_wrap(double x, double box)
{
    if (x >= 0 && x < box) {
        return x;
    }
    x = fmod(x, box);
    x = x < 0 ? x + box : x;
    return x >= box ? 0 : x;
}

FORMULA int grid_cell(const CellGrid *grid, double x)
{
    int cell = (int)(x * grid->cells_per_length);
    return cell < grid->side ? cell : grid->side - 1;
}

/* From 0 to 1. */
FORMULA double grid_within(const CellGrid *grid, double x)
{
    return x * grid->cells_per_length - grid_cell(grid, x);
}

FORMULA void particles_advance_at(const ParticlesAdvance *step, int64_t i)
{
    Particle particle = step->particles[i];
    if (step->forces) {
        Force force = step->forces[i];
        for (int axis = 0; axis < 3; axis++) {
            particle.velocity[axis] =
                step->keep * particle.velocity[axis] + step->kick * force.acceleration[axis];
        }
    }
    if (step->census) {
        bool is_finite = true;
        for (int axis = 0; axis < 3; axis++) {
            double moved = particle.position[axis] + step->drift * particle.velocity[axis];
            particle.position[axis] = box_wrap(moved, step->grid.box);
            is_finite &= particle.position[axis] >= 0;
        }
        take_ticket(step->census,
                    is_finite ? grid_cell(&step->grid, particle.position[0]) : step->grid.side);
    }
    step->particles[i] = particle;
}

FORMULA void particles_deal_at(const ParticlesDeal *deal, int64_t i)
{
    Particle particle = deal->particles[i];
    deal->dealt[take_ticket(deal->next, grid_cell(&deal->grid, particle.position[0]))] = particle;
}

/* The method of Skilling (2004): undo each level's turn in the bits below it, then decode the
 * interleaved bits as a Gray code. Spoils `at`. */
FORMULA uint64_t hilbert_place(uint32_t at[3], int levels)
{
    uint64_t place = 0;
    for (int level = levels - 1; level >= 0; level--) {
        uint32_t below = (1U << level) - 1;
        uint32_t octant = 0;
        UNROLLED
        for (int axis = 0; axis < 3; axis++) {
            uint32_t bit = at[axis] >> level & 1;
            uint32_t swapped = (at[0] ^ at[axis]) & below & (bit - 1);
            at[0] ^= swapped | (below & -bit);
            at[axis] ^= swapped;
            octant = octant << 1 | bit;
        }
        place = place << 3 | octant;
    }
    for (int shift = 1; shift < 64; shift *= 2) {
        place ^= place >> shift;
    }
    return place;
}

FORMULA void particles_key_at(const ParticlesKey *job, int64_t i)
{
    const CellGrid *grid = &job->grid;
    uint32_t last = (1U << grid->levels) - 1;
    uint64_t cell = 0;
    uint32_t at[3];
    for (int axis = 0; axis < 3; axis++) {
        double x = job->particles[i].position[axis];
        cell = cell * (uint64_t)grid->side + (uint64_t)grid_cell(grid, x);
        uint32_t fine = (uint32_t)(grid_within(grid, x) * (last + 1));
        at[axis] = fine < last ? fine : last;
    }
    job->keys[i] = cell << 3 * grid->levels | hilbert_place(at, grid->levels);
    job->order[i] = (int32_t)i;
}

FORMULA void particles_arrange_at(const ParticlesArrange *job, int64_t i)
{
    Particle particle = job->particles[job->order[i]];
    uint64_t key = job->keys[i];
    int64_t place = i;
    for (int64_t j = i - 1; j >= 0 && job->keys[j] == key; j--) {
        place -= job->particles[job->order[j]].index > particle.index;
    }
    for (int64_t j = i + 1; j < job->count && job->keys[j] == key; j++) {
        place += job->particles[job->order[j]].index < particle.index;
    }

    Point point;
    for (int axis = 0; axis < 3; axis++) {
        point.at[axis] = (float)(grid_within(&job->grid, particle.position[axis]) - 0.5);
    }
    point.mass = (float)(particle.mass * job->mass_scale);
    job->arranged[place] = particle;
    job->points[place] = point;
}

FORMULA void cells_find_at(const CellsFind *job, int64_t i)
{
    uint64_t cell = (uint64_t)(job->first_cell + i);
    int64_t low = 0;
    for (int64_t high = job->count; low < high;) {
        int64_t middle = (low + high) / 2;
        if (job->keys[middle] >> 3 * job->grid.levels < cell) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    job->starts[i] = (int32_t)low;
}
