/* The formulas of kernels/particles/particles.h, for one element each. */
#pragma once

#include "kernels/common/atomic.h"
#include "kernels/particles/particles.h"
#include "kernels/particles/partition_math.h"

/* `i` counts components: three for each body. */
FORMULA void kick_drift_at(const ArraysKickDrift *step, int64_t i)
{
    double velocity = step->velocity[i] + step->acceleration[i] * step->kick;
    step->velocity[i] = velocity;
    if (step->drift != 0) {
        step->position[i] += velocity * step->drift;
    }
}

FORMULA int census_bin(const CellGrid *grid, const double position[3])
{
    int largest = 0;
    for (int axis = 0; axis < 3; axis++) {
        int biased = exponent_of(position[axis]) + 1023;
        largest = biased > largest ? biased : largest;
    }
    if (largest == 2047) {
        return census_bins(grid);
    }
    return grid->box > 0 ? grid_cell(grid, position[0]) : largest;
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
        for (int axis = 0; axis < 3; axis++) {
            double moved = particle.position[axis] + step->drift * particle.velocity[axis];
            particle.position[axis] = step->grid.box > 0 ? box_wrap(moved, step->grid.box) : moved;
        }
        take_ticket(step->census, census_bin(&step->grid, particle.position));
    }
    step->particles[i] = particle;
}

FORMULA void particles_survey_at(const ParticlesSurvey *job, int64_t i)
{
    const double *x = job->particles[i].position;
    double position[3] = {x[0], x[1], x[2]};
    Spot spot = atlas_spot(&job->atlas, job->first_map, position);
    if (spot.map < job->first_map) {
        return;
    }
    int entry = spot.entry - job->atlas.map[job->first_map].first;
    take_ticket(job->tallies, 2 * entry);
    if (job->costs && i % COST_STRIDE == 0) {
        add_atomically(&job->tallies[2 * entry + 1], (int64_t)COST_STRIDE * job->costs[i]);
    }
}

FORMULA void particles_deal_at(const ParticlesDeal *deal, int64_t i)
{
    Particle particle = deal->particles[i];
    deal->dealt[take_ticket(deal->next, partition_part(&deal->partition, particle.position))] =
        particle;
}

FORMULA void particles_key_at(const ParticlesKey *job, int64_t i)
{
    Particle particle = job->particles[i];
    job->keys[i] = partition_is_periodic(&job->partition)
                       ? grid_key(&job->partition.grid, particle.position)
                       : atlas_key(&job->partition.atlas, particle.position, particle.index);
    job->order[i] = (int32_t)i;
}

FORMULA void particles_make_point(const ParticlesArrange *job, const Particle *particle,
                                  int64_t place)
{
    const Partition *partition = &job->partition;
    double mass = particle->mass * job->mass_scale;
    if (partition_is_periodic(partition)) {
        Point point = {{0, 0, 0}, (float)mass};
        for (int axis = 0; axis < 3; axis++) {
            point.at[axis] = (float)(grid_within(&partition->grid, particle->position[axis]) - 0.5);
        }
        ((Point *)job->points)[place] = point;
        return;
    }
    PointMass source = {{0, 0, 0}, mass};
    for (int axis = 0; axis < 3; axis++) {
        source.at[axis] = particle->position[axis] * partition->atlas.inverse_length;
    }
    ((PointMass *)job->points)[place] = source;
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
    job->arranged[place] = particle;
    particles_make_point(job, &particle, place);
}

FORMULA void cells_find_at(const CellsFind *job, int64_t i)
{
    uint64_t cell = (uint64_t)(job->first_cell + i);
    int64_t low = 0;
    for (int64_t high = job->count; low < high;) {
        int64_t middle = (low + high) / 2;
        if (job->keys[middle] >> job->curve_bits < cell) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    job->starts[i] = (int32_t)low;
}
