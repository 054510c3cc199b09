/* A warp has one particle, and its lanes share the sources. The launches bound the speed; with
 * thousands of particles, the FP64 units do. */
#include "kernels/common/launch.cuh"

extern "C" {
#include "kernels/fmm/table.h"
}

#include "kernels/fmm/few_math.h"

constexpr int BLOCK_WARPS = 4;

static __device__ int64_t particle_of_warp()
{
    return static_cast<int64_t>(blockIdx.x) * BLOCK_WARPS + threadIdx.x / WARP;
}

static __global__ void order_kernel(const __grid_constant__ FewSum job)
{
    int64_t k = particle_of_warp();
    int lane = static_cast<int>(threadIdx.x % WARP);
    if (k >= job.count) {
        return;
    }
    int place = sum_over_lanes(few_count_before(&job, k, lane, WARP));
    if (lane == 0) {
        job.ordered[place] = job.sources[k];
    }
}

static __global__ void sum_kernel(const __grid_constant__ FewSum job)
{
    int64_t i = particle_of_warp();
    int lane = static_cast<int>(threadIdx.x % WARP);
    if (i >= job.own.count) {
        return;
    }
    DoubleForce sum = few_pull_on(&job, i, lane, WARP);
    for (double &part : sum.acceleration) {
        part = sum_over_lanes(part);
    }
    sum.potential = sum_over_lanes(sum.potential);
    if (lane == 0) {
        few_store(&job, i, sum);
    }
}

static Status launch_warps(Stream *stream, const char *name, void (*kernel)(FewSum),
                           const FewSum *job, int64_t count)
{
    return launch(stream, name, kernel, static_cast<unsigned>(size_divide_up(count, BLOCK_WARPS)),
                  BLOCK_WARPS * WARP, *job);
}

static Status few_pack(Stream *stream, const FewPack *job)
{
    return launch_each<FewPack, few_pack_at>(stream, "pack few", job, job->count);
}

static Status few_sum(Stream *stream, const FewSum *job)
{
    Status status = launch_warps(stream, "order few", order_kernel, job, job->count);
    return status ? status : launch_warps(stream, "sum few", sum_kernel, job, job->own.count);
}

void cuda_add_few_kernels(FmmKernels *kernels)
{
    kernels->few_pack = few_pack;
    kernels->few_sum = few_sum;
}
