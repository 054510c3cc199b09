/* The formulas of kernels/particles/input_order.h, for one body each. */
#pragma once

#include "kernels/particles/checksum_math.h"

FORMULA void particles_bin_at(const ParticlesBin *job, int64_t i)
{
    InputPieces cut = job->cut;
    int64_t index = job->particles[i].index;

    /* As range_part, the first homes have one body more. */
    int64_t shorter = cut.bodies / cut.ranks;
    int64_t longer_homes = cut.bodies % cut.ranks;
    bool is_longer = index < longer_homes * (shorter + 1);
    int64_t counted = is_longer ? index : index - longer_homes;
    int64_t home = counted / (shorter + is_longer);
    int64_t piece = counted % (shorter + is_longer) / cut.run % cut.pieces;

    int64_t ticket = take_ticket(job->next, (int)(piece * cut.ranks + home));
    if (job->places) {
        job->places[ticket] = (int32_t)i;
    }
}

FORMULA void records_pick_at(const RecordsPick *job, int64_t k)
{
    int32_t place = job->places[k];
    if (job->goes_back) {
        job->all.particles[place] = job->picked.particles[k];
        return;
    }
    job->picked.particles[k] = job->all.particles[place];
    if (job->picked.forces) {
        job->picked.forces[k] = job->all.forces[place];
    }
    if (job->picked.remainders) {
        job->picked.remainders[k] = job->all.remainders[place];
    }
}

FORMULA void move_vector(int moves, double in_piece[3], double in_record[3])
{
    for (int axis = 0; axis < 3; axis++) {
        double was = moves & STATE_TO_DEVICE ? in_piece[axis] : in_record[axis];
        in_piece[axis] = in_record[axis];
        in_record[axis] = was;
    }
}

FORMULA void records_order_at(const RecordsOrder *job, int64_t k)
{
    const Records *records = &job->records;
    const OrderedPiece *piece = &job->piece;
    int64_t place = job->places ? job->places[k] : k;
    Particle particle = records->particles[place];
    int64_t offset = particle.index - job->first;
    int64_t run = job->cut.run;
    int64_t i = offset / (run * job->cut.pieces) * run + offset % run;

    if (job->moves & TAKE_CHECKSUM) {
        checksum_add(job->checksum, &particle, piece->id[i]);
    }
    if (job->moves & FORCES_TO_HOST) {
        Force none = {{0, 0, 0}, 0};
        BodyForce body =
            body_force(&particle, records->forces[place],
                       records->remainders ? records->remainders[place] : none, job->units);
        for (int axis = 0; axis < 3; axis++) {
            piece->acceleration[3 * i + axis] = body.acceleration[axis];
        }
        piece->potential[i] = body.potential;
    }
    if (job->moves & (STATE_TO_HOST | STATE_TO_DEVICE)) {
        move_vector(job->moves, &piece->position[3 * i], particle.position);
        move_vector(job->moves, &piece->velocity[3 * i], particle.velocity);
    }
    if (job->moves & STATE_TO_DEVICE) {
        records->particles[place] = particle;
    }
}
