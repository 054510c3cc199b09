/* What every CUDA file starts from: the C interface, sums within a warp, and checked launches. */
#pragma once

#include <cuda_runtime.h>

extern "C" {
#include "device/cuda_status.h"
#include "device/device.h"
#include "kernels/common/atomic.h"
}

constexpr int WARP = 32;
constexpr unsigned ALL_LANES = 0xffffffffU;

/* Over the warp's lanes that are a multiple of `stride` apart, by a fixed tree. Each gets the sum.
 */
template <typename Number>
static __device__ __forceinline__ Number sum_over_lanes(Number term, int stride = 1)
{
#pragma unroll
    for (int distance = WARP / 2; distance >= stride; distance /= 2) {
        term += __shfl_xor_sync(ALL_LANES, term, distance);
    }
    return term;
}

static __device__ __forceinline__ uint64_t nanoseconds_now()
{
    uint64_t nanoseconds;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(nanoseconds));
    return nanoseconds;
}

/* A grid of no blocks does nothing. */
template <typename Arguments>
static Status launch(Stream *stream, const char *name, void (*kernel)(Arguments), dim3 blocks,
                     unsigned threads, const Arguments &arguments, size_t shared_bytes = 0)
{
    if (blocks.x == 0 || blocks.y == 0) {
        return OK;
    }
    void *pointers[] = {const_cast<Arguments *>(&arguments)};
    return cuda_status(cudaLaunchKernel(kernel, blocks, threads, pointers, shared_bytes,
                                        static_cast<cudaStream_t>(stream->handle)),
                       name);
}

template <typename Arguments>
struct Elements {
    Arguments arguments;
    int64_t count;
};

/* One thread for each element. Unless the formula loops, memory or the launch bounds the speed. */
template <typename Arguments, void (*formula)(const Arguments *, int64_t)>
static __global__ void each_kernel(const __grid_constant__ Elements<Arguments> elements)
{
    int64_t i = static_cast<int64_t>(blockIdx.x) * blockDim.x + threadIdx.x;
    if (i < elements.count) {
        formula(&elements.arguments, i);
    }
}

template <typename Arguments, void (*formula)(const Arguments *, int64_t)>
static Status launch_each(Stream *stream, const char *name, const Arguments *arguments,
                          int64_t count, unsigned threads = 256)
{
    return launch(stream, name, each_kernel<Arguments, formula>,
                  static_cast<unsigned>(size_divide_up(count, threads)), threads,
                  Elements<Arguments>{*arguments, count});
}
