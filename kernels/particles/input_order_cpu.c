#include "kernels/common/cpu.h"
#include "kernels/particles/input_order_math.h"
#include "kernels/particles/table.h"

CPU_EACH(ParticlesBin, particles_bin_at, it->count)
CPU_EACH(RecordsPick, records_pick_at, it->picked.count)
CPU_EACH(RecordsOrder, records_order_at, it->count)
CPU_EACH(ArraysChecksum, arrays_checksum_at, it->bodies.count)

/* No bytes, if the array is NULL. */
#define TOUCHES(array, count, writes)                                                              \
    ((Access){array, (array) ? (int64_t)sizeof *(array) * (count) : 0, writes})

#define TOUCHES_RECORDS(records, writes_particles, writes_forces)                                  \
    TOUCHES((records).particles, (records).count, writes_particles),                               \
        TOUCHES((records).forces, (records).count, writes_forces),                                 \
        TOUCHES((records).remainders, (records).count, writes_forces)

static Status particles_bin(Stream *stream, const ParticlesBin *job)
{
    Access accesses[] = {TOUCHES(job->particles, job->count, false),
                         TOUCHES(job->next, job->cut.pieces * job->cut.ranks, true),
                         TOUCHES(job->places, job->count, true)};
    return CPU_LAUNCH(stream, "bin", run_particles_bin_at, job, accesses);
}

static Status records_pick(Stream *stream, const RecordsPick *job)
{
    Access accesses[] = {TOUCHES(job->places, job->picked.count, false),
                         TOUCHES_RECORDS(job->all, job->goes_back, false),
                         TOUCHES_RECORDS(job->picked, !job->goes_back, !job->goes_back)};
    return CPU_LAUNCH(stream, "pick", run_records_pick_at, job, accesses);
}

static Status records_order(Stream *stream, const RecordsOrder *job)
{
    const OrderedPiece *piece = &job->piece;
    Access accesses[] = {TOUCHES(job->places, job->count, false),
                         TOUCHES_RECORDS(job->records, (job->moves & STATE_TO_DEVICE) != 0, false),
                         TOUCHES(piece->position, 3 * piece->size, true),
                         TOUCHES(piece->velocity, 3 * piece->size, true),
                         TOUCHES(piece->acceleration, 3 * piece->size, true),
                         TOUCHES(piece->potential, piece->size, true),
                         TOUCHES(piece->id, piece->size, false),
                         TOUCHES(job->checksum, CHECKSUM_WORDS, true)};
    return CPU_LAUNCH(stream, "order", run_records_order_at, job, accesses);
}

static Status arrays_checksum(Stream *stream, const ArraysChecksum *job)
{
    int64_t count = job->bodies.count;
    Access accesses[] = {TOUCHES(job->position, 3 * count, false),
                         TOUCHES(job->velocity, 3 * count, false), TOUCHES(job->mass, count, false),
                         TOUCHES(job->id, count, false),
                         TOUCHES(job->checksum, CHECKSUM_WORDS, true)};
    return CPU_LAUNCH(stream, "checksum", run_arrays_checksum_at, job, accesses);
}

void cpu_add_input_order_kernels(ParticleKernels *kernels)
{
    kernels->particles_bin = particles_bin;
    kernels->records_pick = records_pick;
    kernels->records_order = records_order;
    kernels->arrays_checksum = arrays_checksum;
}
