#include "kernels/common/launch.cuh"

extern "C" {
#include "kernels/particles/table.h"
}

#ifdef __CUDACC__
#include <cub/device/device_radix_sort.cuh>
#endif

/* CUB refuses scratch memory that is too small. */
static Status sort_keys(Stream *stream, const SortKeys *job)
{
    auto bytes = static_cast<size_t>(SORT_OWN_BYTES + job->count * SORT_BYTES_EACH);
    return cuda_status(
        cub::DeviceRadixSort::SortPairs(job->scratch, bytes, job->keys, job->sorted_keys,
                                        job->order, job->sorted_order, static_cast<int>(job->count),
                                        0, job->bits, static_cast<cudaStream_t>(stream->handle)),
        "sort");
}

void cuda_add_sort_kernel(ParticleKernels *kernels)
{
    kernels->sort_keys = sort_keys;
}
