#include "kernels/common/launch.cuh"

extern "C" {
#include "kernels/particles/table.h"
}

#ifdef __CUDACC__
#include <cub/device/device_radix_sort.cuh>
#include <cub/device/device_scan.cuh>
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

static Status scan(Stream *stream, const Scan *job)
{
    auto bytes = static_cast<size_t>(scan_scratch_bytes(job->count));
    return cuda_status(cub::DeviceScan::ExclusiveSum(job->scratch, bytes, job->values, job->values,
                                                     static_cast<int>(job->count),
                                                     static_cast<cudaStream_t>(stream->handle)),
                       "scan");
}

void cuda_add_sort_kernels(ParticleKernels *kernels)
{
    kernels->sort_keys = sort_keys;
    kernels->scan = scan;
}
