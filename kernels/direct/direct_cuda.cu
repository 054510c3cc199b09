/* Direct gravity's light kernels. The pairs are in pairs_cuda.cu. */
#include "kernels/common/launch.cuh"

extern "C" {
#include "kernels/direct/table.h"
}

#include "kernels/direct/direct_math.h"
#include "kernels/direct/frame_math.h"
#include "kernels/direct/sample_math.h"

static Status frame_sample(Stream *stream, const FrameSample *pick)
{
    return launch_each<FrameSample, frame_sample_at>(stream, "frame sample", pick,
                                                     FRAME_SAMPLE_WORDS);
}

/* One block, with a thread for each coordinate of the sample. Latency bounds the speed. */
static __global__ void frame_fit_kernel(const __grid_constant__ FrameFit fit)
{
    __shared__ FrameScratch scratch;
    int i = static_cast<int>(threadIdx.x);
    frame_centre_at(&fit, &scratch, i);
    __syncthreads();
    if (i < FRAME_SAMPLE) {
        frame_distance_at(&fit, &scratch, i);
    }
    __syncthreads();
    if (i < FRAME_SAMPLE) {
        frame_finish_at(&fit, &scratch, i);
    }
}

static Status frame_fit(Stream *stream, const FrameFit *fit)
{
    return launch(stream, "frame fit", frame_fit_kernel, 1, FRAME_SAMPLE_WORDS, *fit);
}

static Status pack_bodies(Stream *stream, const DirectPack *pack)
{
    return launch_each<DirectPack, direct_pack_at>(stream, "pack", pack,
                                                   pack->run.tiles.count * pack->layout.tile);
}

static Status add_sums(Stream *stream, const AddIntegers *add)
{
    return launch_each<AddIntegers, add_integers_at>(stream, "add sums", add, add->count);
}

static Status unpack_sums(Stream *stream, const DirectUnpack *unpack)
{
    return launch_each<DirectUnpack, direct_unpack_at>(stream, "unpack", unpack,
                                                       unpack->slab.count + FRAME_SAMPLE);
}

static Status sample_forces(Stream *stream, const SampleForces *pull)
{
    return launch_each<SampleForces, sample_forces_at>(stream, "sample pull", pull,
                                                       sample_elements(pull));
}

void cuda_add_direct_kernels(DirectKernels *kernels)
{
    kernels->frame_sample = frame_sample;
    kernels->frame_fit = frame_fit;
    kernels->direct_pack = pack_bodies;
    kernels->add_integers = add_sums;
    kernels->direct_unpack = unpack_sums;
    kernels->sample_forces = sample_forces;
}
