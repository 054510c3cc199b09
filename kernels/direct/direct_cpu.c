/* Direct gravity's light kernels. The pairs are in pairs_cpu.c and one_sided_cpu.c. */
#include "kernels/common/cpu.h"
#include "kernels/direct/direct_math.h"
#include "kernels/direct/frame_math.h"
#include "kernels/direct/one_sided_math.h"
#include "kernels/direct/sample_math.h"
#include "kernels/direct/table.h"

static void run_frame_sample(const void *arguments, int threads)
{
    (void)threads;
    for (int i = 0; i < FRAME_SAMPLE_WORDS; i++) {
        frame_sample_at(arguments, i);
    }
}

static Status frame_sample(Stream *stream, const FrameSample *pick)
{
    Access accesses[] = {READS(pick->position, BYTES_OF(double, 3 * pick->slab.count)),
                         WRITES(pick->sample, BYTES_OF(int64_t, FRAME_SAMPLE_WORDS))};
    return CPU_LAUNCH(stream, "frame sample", run_frame_sample, pick, accesses);
}

static void run_frame_fit(const void *arguments, int threads)
{
    (void)threads;
    FrameScratch scratch = {0};
    for (int i = 0; i < FRAME_SAMPLE_WORDS; i++) {
        frame_centre_at(arguments, &scratch, i);
    }
    for (int member = 0; member < FRAME_SAMPLE; member++) {
        frame_distance_at(arguments, &scratch, member);
    }
    for (int member = 0; member < FRAME_SAMPLE; member++) {
        frame_finish_at(arguments, &scratch, member);
    }
}

static Status frame_fit(Stream *stream, const FrameFit *fit)
{
    Access accesses[] = {READS(fit->sample, BYTES_OF(int64_t, FRAME_SAMPLE_WORDS)),
                         WRITES(fit->frame, sizeof(Frame))};
    return CPU_LAUNCH(stream, "frame fit", run_frame_fit, fit, accesses);
}

CPU_EACH(DirectPack, direct_pack_at, it->run.tiles.count * it->layout.tile)

static Status pack_bodies(Stream *stream, const DirectPack *pack)
{
    Access accesses[] = {
        READS(pack->position, BYTES_OF(double, 3 * pack->count)),
        READS(pack->mass, BYTES_OF(double, pack->count)),
        READS(pack->frame, sizeof(Frame)),
        WRITES(pack->run.bodies, pack->run.tiles.count * direct_body_bytes(&pack->layout)),
        WRITES(pack->run.sums, pack->run.tiles.count * direct_sum_bytes(&pack->layout)),
    };
    return CPU_LAUNCH(stream, "pack", run_direct_pack_at, pack, accesses);
}

CPU_EACH(AddIntegers, add_integers_at, it->count)

static Status add_sums(Stream *stream, const AddIntegers *add)
{
    int64_t bytes = BYTES_OF(int64_t, add->count);
    Access accesses[] = {
        READS(add->terms, bytes + BYTES_OF(int64_t, (add->lists - 1) * add->stride)),
        WRITES(add->sums, bytes)};
    return CPU_LAUNCH(stream, "add sums", run_add_integers_at, add, accesses);
}

CPU_EACH(DirectUnpack, direct_unpack_at, it->slab.count + FRAME_SAMPLE)

static Status unpack_sums(Stream *stream, const DirectUnpack *unpack)
{
    const DirectLayout *layout = &unpack->layout;
    int64_t bytes = BYTES_OF(double, unpack->slab.count);
    Access accesses[] = {
        READS(unpack->frame, sizeof(Frame)),
        READS(unpack->sums,
              size_divide_up(unpack->slab.count, layout->tile) * direct_sum_bytes(layout)),
        WRITES(unpack->acceleration, 3 * bytes),
        WRITES(unpack->potential, layout->components == 4 ? bytes : 0),
        WRITES(unpack->report->sample_sizes, BYTES_OF(int64_t, FRAME_SAMPLE)),
    };
    return CPU_LAUNCH(stream, "unpack", run_direct_unpack_at, unpack, accesses);
}

CPU_EACH(SourcesPack, sources_pack_at, it->count)

static Status pack_sources(Stream *stream, const SourcesPack *pack)
{
    Access accesses[] = {
        READS(pack->position, BYTES_OF(double, 3 * pack->slab.count)),
        READS(pack->mass, BYTES_OF(double, pack->slab.count)),
        READS(pack->chosen, BYTES_OF(int64_t, pack->count)),
        WRITES(pack->sources, BYTES_OF(Source, pack->count)),
    };
    return CPU_LAUNCH(stream, "pack sources", run_sources_pack_at, pack, accesses);
}

static void run_sample_forces(const void *arguments, int threads)
{
    const SampleForces *pull = arguments;
    int64_t elements = sample_elements(pull);
#pragma omp parallel for num_threads(host_threads_for(elements *SAMPLE_SOURCES, threads))
    for (int64_t element = 0; element < elements; element++) {
        sample_forces_at(pull, element);
    }
}

static Status sample_forces(Stream *stream, const SampleForces *pull)
{
    Access accesses[] = {
        READS(pull->target, BYTES_OF(SampleTarget, pull->targets)),
        READS(pull->index, BYTES_OF(int64_t, pull->targets)),
        READS(pull->sources.position,
              BYTES_OF(double, pull->sources.count * pull->sources.position_stride)),
        WRITES(pull->sums, BYTES_OF(SampleSum, pull->targets)),
        WRITES(pull->largest, BYTES_OF(int64_t, pull->targets)),
    };
    return CPU_LAUNCH(stream, "sample pull", run_sample_forces, pull, accesses);
}

void cpu_add_direct_kernels(DirectKernels *kernels)
{
    kernels->frame_sample = frame_sample;
    kernels->frame_fit = frame_fit;
    kernels->direct_pack = pack_bodies;
    kernels->add_integers = add_sums;
    kernels->direct_unpack = unpack_sums;
    kernels->sources_pack = pack_sources;
    kernels->sample_forces = sample_forces;
}
