#include "kernels/common/launch.cuh"

extern "C" {
#include "kernels/particles/table.h"
}

#include "kernels/particles/box_sort_math.h"

static Status weigh(Stream *stream, const BoxWeigh *job)
{
    return launch_each<BoxWeigh, box_weigh_at>(stream, "weigh", job, job->count);
}

static Status key(Stream *stream, const BoxKey *job)
{
    return launch_each<BoxKey, box_key_at>(stream, "keys", job, job->run.count);
}

static Status rekey(Stream *stream, const BoxRekey *job)
{
    return launch_each<BoxRekey, box_rekey_at>(stream, "keys", job, job->count);
}

static Status break_ties(Stream *stream, const BoxBreakTies *job)
{
    return launch_each<BoxBreakTies, box_break_ties_at>(stream, "ties", job, job->count);
}

static Status permute(Stream *stream, const BoxPermute *job)
{
    TRY((launch_each<BoxPermute, first_halves_at>(stream, "arrange", job, 2 * job->count)));
    TRY((launch_each<BoxPermute, second_halves_at>(stream, "arrange", job, 2 * job->count)));
    return launch_each<BoxPermute, halves_join_at>(stream, "arrange", job, 2 * job->count);
}

void cuda_add_box_sort_kernels(ParticleKernels *kernels)
{
    kernels->box_weigh = weigh;
    kernels->box_key = key;
    kernels->box_rekey = rekey;
    kernels->box_break_ties = break_ties;
    kernels->box_permute = permute;
}
