#include "device/cuda_status.h"
#include "device/gpu_only.h"

Status gpu_memory_bandwidth(const Device *device, double *bandwidth)
{
    int kilohertz;
    int bits;
    TRY_CUDA(cudaDeviceGetAttribute(&kilohertz, cudaDevAttrMemoryClockRate, device->gpu));
    TRY_CUDA(cudaDeviceGetAttribute(&bits, cudaDevAttrGlobalMemoryBusWidth, device->gpu));
    *bandwidth = 2 * 1e3 * kilohertz * bits / 8; /* on both edges of the clock */
    return OK;
}

Status gpu_allocate_managed(int64_t bytes, void *pointer)
{
    TRY_CUDA(cudaMallocManaged(pointer, (size_t)bytes, cudaMemAttachGlobal));
    return OK;
}

/* Here and in graph_destroy, an error can only repeat one already reported. */
void gpu_release_managed(void *memory)
{
    if (memory) {
        (void)cudaFree(memory);
    }
}

Status gpu_prefetch(Stream *stream, const void *memory, int64_t bytes, bool to_host)
{
#if CUDART_VERSION >= 13000
    struct cudaMemLocation place = {to_host ? cudaMemLocationTypeHost : cudaMemLocationTypeDevice,
                                    stream->device->gpu};
    TRY_CUDA(cudaMemPrefetchAsync(memory, (size_t)bytes, place, 0, stream->handle));
#else
    int place = to_host ? cudaCpuDeviceId : stream->device->gpu;
    TRY_CUDA(cudaMemPrefetchAsync(memory, (size_t)bytes, place, stream->handle));
#endif
    return OK;
}
