#include "kernels/common/launch.cuh"

extern "C" {
#include "kernels/particles/table.h"
}

#include "kernels/particles/active_math.h"

static Status particles_survey(Stream *stream, const ParticlesDemand *job)
{
    return launch_each<ParticlesDemand, particles_survey_at>(stream, "survey", job,
                                                             job->move.count);
}

static Status particles_split(Stream *stream, const ParticlesDemand *job)
{
    Status status =
        launch_each<ParticlesDemand, particles_split_at>(stream, "split", job, job->move.count);
    return status ? status
                  : launch_each<ParticlesDemand, particles_swap_at>(stream, "swap", job,
                                                                    misplaced_most(job));
}

static Status arrays_survey(Stream *stream, const ArraysDemand *job)
{
    return launch_each<ArraysDemand, arrays_survey_at>(stream, "survey", job,
                                                       job->move.bodies.count);
}

static Status arrays_split(Stream *stream, const ArraysDemand *job)
{
    return launch_each<ArraysDemand, arrays_split_at>(stream, "split", job,
                                                      job->move.bodies.count + 1);
}

static Status masses_mark(Stream *stream, const MassesMark *job)
{
    return launch_each<MassesMark, masses_mark_at>(stream, "mark", job, job->count + 1);
}

static Status marks_list(Stream *stream, const MarksList *job)
{
    return launch_each<MarksList, marks_list_at>(stream, "list", job, job->count);
}

static Status arrays_pick(Stream *stream, const ArraysPick *job)
{
    return launch_each<ArraysPick, arrays_pick_at>(stream, "pick", job, job->count);
}

void cuda_add_active_kernels(ParticleKernels *kernels)
{
    kernels->particles_survey = particles_survey;
    kernels->particles_split = particles_split;
    kernels->arrays_survey = arrays_survey;
    kernels->arrays_split = arrays_split;
    kernels->masses_mark = masses_mark;
    kernels->marks_list = marks_list;
    kernels->arrays_pick = arrays_pick;
}
