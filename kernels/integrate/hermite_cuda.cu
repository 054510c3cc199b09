/* The Hermite scheme's light kernels. The pairs are in hermite_pairs_cuda.cu. */
#include "kernels/common/launch.cuh"

extern "C" {
#include "kernels/integrate/table.h"
}

#include "kernels/integrate/hermite_math.h"

namespace
{

constexpr int ADVANCE_THREADS = 8 * WARP;

/* One block, whose threads share the binaries and the multiples. The latency of their own motion
 * bounds the speed.
 */
__global__ __launch_bounds__(ADVANCE_THREADS,
                             1) void advance_kernel(const __grid_constant__ HermiteJob job)
{
    hermite_regroup(&job, threadIdx.x, ADVANCE_THREADS);
    hermite_claim_multiples(&job, threadIdx.x, ADVANCE_THREADS);
    __syncthreads();
    hermite_form_multiples(&job, threadIdx.x, ADVANCE_THREADS);
    __syncthreads();
    if (threadIdx.x == 0) {
        hermite_advance_clock(&job);
    }
}

Status export_bodies(Stream *stream, const HermiteJob *job)
{
    return launch_each<HermiteJob, hermite_export_at>(stream, "export", job, job->own.count);
}

Status begin(Stream *stream, const HermiteJob *job)
{
    return launch_each<HermiteJob, hermite_begin_at>(stream, "levels", job, job->count);
}

Status advance(Stream *stream, const HermiteJob *job)
{
    return launch(stream, "advance", advance_kernel, 1, ADVANCE_THREADS, *job);
}

Status predict(Stream *stream, const HermiteJob *job)
{
    return launch_each<HermiteJob, hermite_predict_at>(stream, "predict", job, job->places);
}

/* A block of bodies is usually small and each has a long formula, so single warps spread them over
 * the multiprocessors. */
Status correct(Stream *stream, const HermiteJob *job)
{
    return launch_each<HermiteJob, hermite_correct_at>(stream, "correct", job,
                                                       job->ranks * job->capacity, WARP);
}

} // namespace

void cuda_add_hermite_kernels(IntegrateKernels *kernels)
{
    kernels->hermite_begin = begin;
    kernels->hermite_advance = advance;
    kernels->hermite_predict = predict;
    kernels->hermite_correct = correct;
    kernels->hermite_export = export_bodies;
}
