#include "kernels/common/launch.cuh"

extern "C" {
#include "kernels/particles/table.h"
}

#include "kernels/particles/input_order_math.h"

static Status particles_bin(Stream *stream, const ParticlesBin *job)
{
    return launch_each<ParticlesBin, particles_bin_at>(stream, "bin", job, job->count);
}

static Status records_pick(Stream *stream, const RecordsPick *job)
{
    return launch_each<RecordsPick, records_pick_at>(stream, "pick", job, job->picked.count);
}

static Status records_order(Stream *stream, const RecordsOrder *job)
{
    return launch_each<RecordsOrder, records_order_at>(stream, "order", job, job->count);
}

static Status arrays_checksum(Stream *stream, const ArraysChecksum *job)
{
    return launch_each<ArraysChecksum, arrays_checksum_at>(stream, "checksum", job,
                                                           job->bodies.count);
}

void cuda_add_input_order_kernels(ParticleKernels *kernels)
{
    kernels->particles_bin = particles_bin;
    kernels->records_pick = records_pick;
    kernels->records_order = records_order;
    kernels->arrays_checksum = arrays_checksum;
}
