#include "kernels/common/cpu.h"
#include "kernels/particles/active_math.h"
#include "kernels/particles/table.h"

CPU_EACH(ParticlesDemand, particles_survey_at, it->move.count)
CPU_EACH(ParticlesDemand, particles_split_at, it->move.count)
CPU_EACH(ParticlesDemand, particles_swap_at, misplaced_most(it))
CPU_EACH(ArraysDemand, arrays_survey_at, it->move.bodies.count)
CPU_EACH(ArraysDemand, arrays_split_at, it->move.bodies.count + 1)
CPU_EACH(MassesMark, masses_mark_at, it->count + 1)
CPU_EACH(MarksList, marks_list_at, it->count)
CPU_EACH(ArraysPick, arrays_pick_at, it->count)

#define READS_FORCES(job)                                                                          \
    READS((job)->move.forces, BYTES_OF(Force, (job)->move.count)),                                 \
        READS((job)->pulls, BYTES_OF(float, (job)->pulls ? (job)->move.count : 0))

#define SURVEY_ACCESSES(job)                                                                       \
    READS((job)->criterion.centres.list, BYTES_OF(Centre, (job)->criterion.centres.count)),        \
        WRITES((job)->counts,                                                                      \
               BYTES_OF(int64_t, (job)->lists_centres ? 1 + CENTRE_WORDS : SURVEY_COUNTS))

static Status particles_survey(Stream *stream, const ParticlesDemand *job)
{
    Access accesses[] = {READS_FORCES(job),
                         READS(job->move.particles, BYTES_OF(Particle, job->move.count)),
                         WRITES(job->bins, job->move.count), SURVEY_ACCESSES(job)};
    return CPU_LAUNCH(stream, "survey", run_particles_survey_at, job, accesses);
}

static Status particles_split(Stream *stream, const ParticlesDemand *job)
{
    const ParticlesAdvance *move = &job->move;
    Access accesses[] = {
        READS_FORCES(job),
        READS(move->remainders, BYTES_OF(Force, move->remainders ? move->count : 0)),
        WRITES(move->particles, BYTES_OF(Particle, move->count)),
        READS(job->bins, move->count),
        WRITES(job->misplaced, BYTES_OF(int32_t, 2 * misplaced_most(job))),
        WRITES(job->counts, BYTES_OF(int64_t, 2))};
    TRY(CPU_LAUNCH(stream, "split", run_particles_split_at, job, accesses));
    return CPU_LAUNCH(stream, "swap", run_particles_swap_at, job, accesses);
}

#define READS_PULLED(job, bytes)                                                                   \
    READS((job)->move.acceleration, 3 * (bytes)), READS((job)->potential, bytes),                  \
        READS((job)->mass, bytes)

static Status arrays_survey(Stream *stream, const ArraysDemand *job)
{
    int64_t bytes = BYTES_OF(double, job->move.bodies.count);
    Access accesses[] = {READS_PULLED(job, bytes), READS(job->move.position, 3 * bytes),
                         READS(job->move.velocity, 3 * bytes),
                         WRITES(job->bins, job->move.bodies.count), SURVEY_ACCESSES(job)};
    return CPU_LAUNCH(stream, "survey", run_arrays_survey_at, job, accesses);
}

static Status arrays_split(Stream *stream, const ArraysDemand *job)
{
    int64_t bytes = BYTES_OF(double, job->move.bodies.count);
    Access accesses[] = {READS_PULLED(job, bytes),
                         WRITES(job->move.position, 3 * bytes),
                         WRITES(job->move.velocity, 3 * bytes),
                         READS(job->bins, job->move.bodies.count),
                         WRITES(job->marks, BYTES_OF(uint32_t, job->move.bodies.count + 1)),
                         WRITES(job->counts, BYTES_OF(int64_t, SOFTENING_TYPES))};
    return CPU_LAUNCH(stream, "split", run_arrays_split_at, job, accesses);
}

static Status masses_mark(Stream *stream, const MassesMark *job)
{
    Access accesses[] = {READS(job->mass, BYTES_OF(double, job->count)),
                         WRITES(job->marks, BYTES_OF(uint32_t, job->count + 1)),
                         WRITES(job->marked, sizeof(int64_t))};
    return CPU_LAUNCH(stream, "mark", run_masses_mark_at, job, accesses);
}

static Status marks_list(Stream *stream, const MarksList *job)
{
    Access accesses[] = {READS(job->before, BYTES_OF(uint32_t, job->count + 1)),
                         WRITES(job->places, BYTES_OF(int64_t, job->marked))};
    return CPU_LAUNCH(stream, "list", run_marks_list_at, job, accesses);
}

static Status arrays_pick(Stream *stream, const ArraysPick *job)
{
    StateArrays from = job->goes_back ? job->picked : job->all;
    StateArrays to = job->goes_back ? job->all : job->picked;
    int64_t read = BYTES_OF(double, job->goes_back ? job->count : job->all_count);
    int64_t written = BYTES_OF(double, job->goes_back ? job->all_count : job->count);
    Access accesses[] = {READS(job->places, BYTES_OF(int64_t, job->count)),
                         READS(from.position, 3 * read),
                         READS(from.velocity, 3 * read),
                         READS(from.mass, job->goes_back ? 0 : read),
                         WRITES(to.position, 3 * written),
                         WRITES(to.velocity, 3 * written),
                         WRITES(to.mass, job->goes_back ? 0 : written)};
    return CPU_LAUNCH(stream, "pick", run_arrays_pick_at, job, accesses);
}

void cpu_add_active_kernels(ParticleKernels *kernels)
{
    kernels->particles_survey = particles_survey;
    kernels->particles_split = particles_split;
    kernels->arrays_survey = arrays_survey;
    kernels->arrays_split = arrays_split;
    kernels->masses_mark = masses_mark;
    kernels->marks_list = marks_list;
    kernels->arrays_pick = arrays_pick;
}
