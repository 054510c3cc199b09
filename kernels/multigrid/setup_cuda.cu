#include "kernels/common/launch.cuh"

extern "C" {
#include "kernels/multigrid/table.h"
}

#ifdef __CUDACC__
#include <cub/device/device_scan.cuh>
#endif

constexpr int SETUP_THREADS = 128;

template <typename Arguments>
struct Tallied {
    Arguments arguments;
    int64_t count;
    int64_t *tally;
};

/* One thread for each element, and at most one atomic for each warp. A thread walks through its own
 * row, so the caches bound the speed. */
template <typename Arguments, int64_t (*formula)(const Arguments *, int64_t)>
static __global__ void __launch_bounds__(SETUP_THREADS)
    tally_kernel(const __grid_constant__ Tallied<Arguments> job)
{
    int64_t i = static_cast<int64_t>(blockIdx.x) * SETUP_THREADS + threadIdx.x;
    int64_t term = i < job.count ? formula(&job.arguments, i) : 0;
    auto sum = static_cast<int64_t>(sum_over_lanes(static_cast<unsigned long long>(term)));
    if (threadIdx.x % WARP == 0 && sum != 0) {
        add_atomically(job.tally, sum);
    }
}

template <typename Arguments, int64_t (*formula)(const Arguments *, int64_t)>
static Status queue_tallied(Stream *stream, const Arguments *arguments, int64_t count,
                            int64_t *tally)
{
    return launch(stream, "multigrid's set-up", tally_kernel<Arguments, formula>,
                  static_cast<unsigned>(size_divide_up(count, SETUP_THREADS)), SETUP_THREADS,
                  Tallied<Arguments>{*arguments, count, tally});
}

/* CUB refuses scratch memory that is too small. */
static Status prefix_sum(Stream *stream, const PrefixSum *job)
{
    auto bytes = static_cast<size_t>(prefix_sum_scratch_bytes(job->count));
    return cuda_status(cub::DeviceScan::ExclusiveSum(job->scratch, bytes, job->values, job->values,
                                                     static_cast<int>(job->count),
                                                     static_cast<cudaStream_t>(stream->handle)),
                       "prefix sum");
}

void cuda_add_setup_kernels(MultigridKernels *kernels)
{
#define ADD_KERNEL(name, Arguments, weight) kernels->name = queue_tallied<Arguments, name##_at>;
    EACH_SETUP_KERNEL(ADD_KERNEL)
    kernels->prefix_sum = prefix_sum;
}
