/* The formulas of kernels/particles/particles.h, for one element each. */
#pragma once

#include "kernels/common/atomic.h"
#include "kernels/particles/particles.h"
#include "kernels/particles/partition_math.h"
#include "kernels/particles/step_watch.h"

/* Returns the whole acceleration in `total`. */
FORMULA void arrays_kick(const ArraysKickDrift *step, int64_t i, double total[3])
{
    FieldValue external = external_at(&step->field, step->position + 3 * i);
    for (int axis = 0; axis < 3; axis++) {
        total[axis] = step->acceleration[3 * i + axis] + external.acceleration[axis];
        step->velocity[3 * i + axis] += total[axis] * step->kick;
    }
}

FORMULA void arrays_drift(const ArraysKickDrift *step, int64_t i)
{
    for (int axis = 0; axis < 3; axis++) {
        step->position[3 * i + axis] += step->velocity[3 * i + axis] * step->drift;
    }
}

FORMULA void kick_drift_at(const ArraysKickDrift *step, int64_t i)
{
    double now[3];
    arrays_kick(step, i, now);
    if (step->drift != 0) {
        arrays_drift(step, i);
    }
    if (!step->worst) {
        return;
    }
    double *earlier = step->earlier + 3 * i;
    if (step->drift != 0) {
        for (int axis = 0; axis < 3; axis++) {
            earlier[axis] = now[axis];
        }
        return;
    }
    double least = step->least_acceleration;
    double change[3] = {now[0] - earlier[0], now[1] - earlier[1], now[2] - earlier[2]};
    double size = fmax(fmax(dot3(now, now), dot3(earlier, earlier)), least * least);
    watch_report(step->worst, dot3(change, change) / size, step->bodies.first + i);
}

FORMULA int histogram_bin(const Partition *partition, const double position[3])
{
    int largest = 0;
    for (int axis = 0; axis < 3; axis++) {
        int biased = exponent_of(position[axis]) + 1023;
        largest = biased > largest ? biased : largest;
    }
    if (largest == EXPONENT_BINS) {
        return histogram_bins(partition);
    }
    if (!partition_is_periodic(partition)) {
        return largest;
    }
    return partition->columns.ranks > 1
               ? column_owner(&partition->columns, column_cell(partition, position).column)
               : 0;
}

/* Particles do not carry their earlier forces from rank to rank. So an orbit's squared frequency is
 * taken as |a| / L. For self-gravity L is |phi| / |a|, but at most a few softening lengths, since
 * a deep potential hides close orbits. For the external field it is the distance from its centre.
 */
FORMULA void particles_watch(const ParticlesAdvance *step, const Particle *particle, Force force,
                             const double external[3])
{
    const double open_softenings = 16;
    const double box_softenings = 64;
    double softening = softening_of(&step->softenings, particle->index);
    double own[3] = {force.acceleration[0], force.acceleration[1], force.acceleration[2]};
    double size = norm3(own) * step->units.acceleration;
    bool is_periodic = partition_is_periodic(&step->partition);
    double squared =
        softening > 0 ? size / (softening * (is_periodic ? box_softenings : open_softenings)) : 0;
    if (!is_periodic && force.potential < 0) {
        squared = fmax(squared, size * size / (-force.potential * step->units.potential));
    }
    if (step->field.count > 0) {
        double reach = dot3(particle->position, particle->position) + softening * softening;
        squared = fmax(squared, sqrt(dot3(external, external) / reach));
    }
    watch_report(step->worst, squared * step->squared_step, particle->index);
}

/* Returns the external field there. */
FORMULA FieldValue particle_kick(const ParticlesAdvance *step, int64_t i, Particle *particle)
{
    Force force = step->forces[i];
    FieldValue external = external_at(&step->field, particle->position);
    double kick = step->kick * step->units.acceleration;
    for (int axis = 0; axis < 3; axis++) {
        double acceleration = force.acceleration[axis];
        if (step->remainders) {
            acceleration += step->remainders[i].acceleration[axis];
        }
        particle->velocity[axis] = step->keep * particle->velocity[axis] +
                                   (kick * acceleration + step->kick * external.acceleration[axis]);
    }
    return external;
}

FORMULA void particle_drift(const ParticlesAdvance *step, Particle *particle)
{
    for (int axis = 0; axis < 3; axis++) {
        double moved = particle->position[axis] + step->drift * particle->velocity[axis];
        particle->position[axis] = partition_is_periodic(&step->partition)
                                       ? box_wrap(moved, step->partition.grid.box)
                                       : moved;
    }
}

FORMULA void particles_advance_at(const ParticlesAdvance *step, int64_t i)
{
    Particle particle = step->particles[i];
    if (step->forces) {
        FieldValue external = particle_kick(step, i, &particle);
        if (!step->histogram && step->worst) {
            particles_watch(step, &particle, step->forces[i], external.acceleration);
        }
    }
    if (step->histogram) {
        particle_drift(step, &particle);
        take_ticket(step->histogram, histogram_bin(&step->partition, particle.position));
    }
    const double *was = step->particles[i].position;
    if (step->forces || was[0] != particle.position[0] || was[1] != particle.position[1] ||
        was[2] != particle.position[2]) {
        step->particles[i] = particle;
    }
}

FORMULA void particles_find_at(const ParticlesFind *job, int64_t i)
{
    const ParticlesAdvance *from = &job->from;
    int64_t index = from->particles[i].index;
    int low = 0;
    for (int high = job->count - 1; low < high;) {
        int middle = (low + high) / 2;
        if (job->indices[middle] < index) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    if (job->indices[low] == index) {
        Force none = {{0, 0, 0}, 0};
        job->found[low] = body_force(&from->particles[i], from->forces[i],
                                     from->remainders ? from->remainders[i] : none, from->units);
    }
}

FORMULA void particles_count_at(const ParticlesCount *job, int64_t i)
{
    SubgridRound round = *job->round;
    if (round.count == 0) {
        return;
    }
    const double *x = job->particles[i].position;
    double position[3] = {x[0], x[1], x[2]};
    SubgridPlace found = decomposition_locate(&job->decomposition, round.first_number, position);
    if (found.subgrid < round.first_number) {
        return;
    }
    int entry = found.entry - round.first.first;
    take_ticket(job->counts, entry);
    if (job->costs && i % COST_STRIDE == 0) {
        add_atomically(&job->counts[entry],
                       word_of_cost(job->form, (int64_t)COST_STRIDE * job->costs[i]));
    }
}

FORMULA void particles_key_at(const ParticlesKey *job, int64_t within)
{
    int64_t i = job->run.first + within;
    const Decomposition *decomposition = &job->decomposition;
    Particle particle = job->particles[i];
    uint64_t key =
        decomposition_key(decomposition, particle.position, particle.index, particle.mass);
    job->keys[i] = key;
    job->order[i] = (int32_t)i;
    if (job->buckets.copies) {
        buckets_offer(&job->buckets, (int)(key >> CELL_CURVE_BITS) / decomposition->kinds,
                      &particle);
    }
}

FORMULA void particles_permute_at(const ParticlesPermute *job, int64_t i)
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
    job->permuted[place] = particle;
    PointMass source = {{0, 0, 0}, particle.mass * job->mass_scale};
    for (int axis = 0; axis < 3; axis++) {
        source.at[axis] = particle.position[axis] * job->inverse_length;
    }
    job->points[place] = source;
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
