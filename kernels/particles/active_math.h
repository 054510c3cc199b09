/* The formulas of kernels/particles/active.h, for one element each. */
#pragma once

#include "kernels/particles/active.h"
#include "kernels/particles/particles_math.h"

/* Returns its joined bin. */
FORMULA uint8_t survey_add(int64_t *counts, Demand demand)
{
    if (demand.joined > 0) {
        take_ticket(counts, demand.joined);
    }
    if (demand.own != demand.joined) {
        take_ticket(counts + SURVEY_OWN, demand.own);
        take_ticket(counts + SURVEY_JOINED, demand.joined);
    }
    return (uint8_t)demand.joined;
}

FORMULA void survey_add_centre(int64_t *counts, Centre centre)
{
    memcpy(counts + 1 + add_atomically(counts, 1) * CENTRE_WORDS, &centre, sizeof centre);
}

FORMULA PulledBody particle_pulled(const ParticlesDemand *job, const Particle *particle, int64_t i)
{
    const ParticlesAdvance *move = &job->move;
    Force force = move->forces[i];
    PulledBody body = {{0, 0, 0},      {0, 0, 0},
                       {0, 0, 0},      force.potential * move->units.potential,
                       particle->mass, particle->index};
    for (int axis = 0; axis < 3; axis++) {
        float own = !job->pulls ? force.acceleration[axis] : axis == 0 ? job->pulls[i] : 0;
        body.position[axis] = particle->position[axis];
        body.velocity[axis] = particle->velocity[axis];
        body.acceleration[axis] = own * move->units.acceleration;
    }
    return body;
}

FORMULA void particles_survey_at(const ParticlesDemand *job, int64_t i)
{
    const ParticlesAdvance *move = &job->move;
    PulledBody body = particle_pulled(job, &move->particles[i], i);
    if (!job->lists_centres) {
        job->bins[i] = survey_add(
            job->counts, demand_of(&job->criterion, &move->softenings, &move->field, body));
    } else if (body.mass >= job->criterion.least_centre) {
        survey_add_centre(job->counts,
                          centre_of(&job->criterion, &move->softenings, &move->field, body));
    }
}

FORMULA void particles_split_at(const ParticlesDemand *job, int64_t i)
{
    Particle particle = job->move.particles[i];
    bool is_fast = job->bins[i] >= job->fast_bin;
    particle_kick(&job->move, i, &particle);
    if (!is_fast) {
        particle_drift(&job->move, &particle);
    }
    job->move.particles[i] = particle;
    if (is_fast == (i < job->slow)) {
        job->misplaced[is_fast * misplaced_most(job) + take_ticket(job->counts, is_fast)] =
            (int32_t)i;
    }
}

FORMULA void particles_swap_at(const ParticlesDemand *job, int64_t k)
{
    if (k < job->counts[0]) {
        Particle *slow = &job->move.particles[job->misplaced[k]];
        Particle *fast = &job->move.particles[job->misplaced[misplaced_most(job) + k]];
        Particle was = *slow;
        *slow = *fast;
        *fast = was;
    }
}

FORMULA PulledBody arrays_pulled(const ArraysDemand *job, int64_t i)
{
    const ArraysKickDrift *move = &job->move;
    PulledBody body = {{0, 0, 0},    {0, 0, 0},
                       {0, 0, 0},    job->criterion.reach_share > 0 ? job->potential[i] : 0,
                       job->mass[i], move->bodies.first + i};
    for (int axis = 0; axis < 3; axis++) {
        body.position[axis] = move->position[3 * i + axis];
        body.velocity[axis] = move->velocity[3 * i + axis];
        body.acceleration[axis] = move->acceleration[3 * i + axis];
    }
    return body;
}

FORMULA void arrays_survey_at(const ArraysDemand *job, int64_t i)
{
    if (!job->lists_centres) {
        job->bins[i] = survey_add(job->counts, demand_of(&job->criterion, &job->softenings,
                                                         &job->move.field, arrays_pulled(job, i)));
    } else if (job->mass[i] >= job->criterion.least_centre) {
        survey_add_centre(job->counts, centre_of(&job->criterion, &job->softenings,
                                                 &job->move.field, arrays_pulled(job, i)));
    }
}

/* For one element more than there are bodies. */
FORMULA void arrays_split_at(const ArraysDemand *job, int64_t i)
{
    const ArraysKickDrift *move = &job->move;
    bool is_fast = i < move->bodies.count && job->bins[i] >= job->fast_bin;
    job->marks[i] = is_fast;
    if (i == move->bodies.count) {
        return;
    }
    double total[3];
    arrays_kick(move, i, total);
    if (is_fast) {
        take_ticket(job->counts, softening_type(&job->softenings, move->bodies.first + i));
    } else {
        arrays_drift(move, i);
    }
}

/* Likewise. */
FORMULA void masses_mark_at(const MassesMark *job, int64_t i)
{
    job->marks[i] = i < job->count && job->mass[i] >= job->least_mass;
    if (job->marks[i]) {
        take_ticket(job->marked, 0);
    }
}

FORMULA void marks_list_at(const MarksList *job, int64_t i)
{
    if (job->before[i + 1] != job->before[i]) {
        job->places[job->before[i]] = i;
    }
}

FORMULA void arrays_pick_at(const ArraysPick *job, int64_t k)
{
    int64_t place = job->places[k];
    StateArrays from = job->goes_back ? job->picked : job->all;
    StateArrays to = job->goes_back ? job->all : job->picked;
    int64_t source = job->goes_back ? k : place;
    int64_t target = job->goes_back ? place : k;
    for (int axis = 0; axis < 3; axis++) {
        to.position[3 * target + axis] = from.position[3 * source + axis];
        to.velocity[3 * target + axis] = from.velocity[3 * source + axis];
    }
    if (!job->goes_back) {
        to.mass[target] = from.mass[source];
    }
}
