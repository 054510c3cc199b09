/* The CUDA back end. */
#include "base/host.h"
#include "base/quantity.h"
#include "device/backend.h"
#include "device/cuda_status.h"
#include "device/gpu_list.h"

#include <hwloc/cudart.h>
#include <nvtx3/nvToolsExt.h>
#include <sched.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static Status count_gpus(int *count, const char **why_none)
{
    const char *visible = getenv("CUDA_VISIBLE_DEVICES");
    if (visible && !*visible) {
        *why_none = "CUDA_VISIBLE_DEVICES is empty";
        return OK;
    }
    int found = 0;
    int driver = 0;
    cudaError_t error = cudaGetDeviceCount(&found);
    if (error == cudaSuccess || error == cudaErrorNoDevice) {
        *count = error == cudaSuccess ? found : 0;
        *why_none = "the NVIDIA driver shows this process no GPU";
        return OK;
    }
    if (error == cudaErrorStubLibrary || (cudaDriverGetVersion(&driver) == cudaSuccess &&
                                          driver == 0 && error == cudaErrorInsufficientDriver)) {
        *why_none = "there is no NVIDIA driver";
        return OK;
    }
    return failure("the GPU cannot be used: %s (the driver is for CUDA %d.%d, this build for "
                   "%d.%d); --device cpu runs without it",
                   cudaGetErrorString(error), driver / 1000, driver % 1000 / 10,
                   CUDART_VERSION / 1000, CUDART_VERSION % 1000 / 10);
}

static Status find_near_cores(int gpu, CoreSet *near)
{
    hwloc_topology_t topology;
    TRY(topology_get(&topology));
    hwloc_cpuset_t cores = hwloc_bitmap_alloc();
    Status status = OK;
    if (cores && hwloc_cudart_get_device_cpuset(topology, gpu, cores) == 0) {
        *near = core_set_of_bitmap(cores);
    } else {
        status = failure("hwloc cannot place GPU %d", gpu);
    }
    hwloc_bitmap_free(cores);
    return status;
}

static Status find_sharing(int index, int count, Gpu *gpu)
{
#if CUDART_VERSION >= 12030
    int under_mps;
    TRY_CUDA(cudaDeviceGetAttribute(&under_mps, cudaDevAttrMpsEnabled, index));
    gpu->under_mps = under_mps;
#endif
    for (int other = 0; other < count; other++) {
        int reaches = 0;
        int has_atomics = 0;
        if (other != index) {
            TRY_CUDA(cudaDeviceCanAccessPeer(&reaches, index, other));
        }
        if (reaches) {
            TRY_CUDA(cudaDeviceGetP2PAttribute(&has_atomics, cudaDevP2PAttrNativeAtomicSupported,
                                               index, other));
        }
        gpu->nvlinks |= (uint32_t)(has_atomics != 0) << other;
        gpu->peers |= (uint32_t)(reaches != 0) << other;
    }
    return OK;
}

Status gpu_list(GpuList *list, const char **why_none)
{
    *list = (GpuList){0};
    TRY(count_gpus(&list->count, why_none));
    list->count = (int)size_min(list->count, GPU_LIMIT);
    for (int g = 0; g < list->count; g++) {
        struct cudaDeviceProp properties;
        Gpu *gpu = &list->gpus[g];
        TRY_CUDA(cudaGetDeviceProperties(&properties, g));
        TRY_CUDA(cudaDeviceGetPCIBusId(gpu->pci_address, sizeof gpu->pci_address, g));
        memcpy(gpu->uuid, properties.uuid.bytes, sizeof gpu->uuid);
        TRY(find_near_cores(g, &gpu->near));
        TRY(find_sharing(g, list->count, gpu));
    }
    return OK;
}

static Status attach(Device *device)
{
    TRY_CUDA(cudaSetDevice(device->gpu));
    return OK;
}

static Status open_gpu(Device *device)
{
    struct cudaDeviceProp properties;
    TRY(attach(device));
    TRY_CUDA(cudaGetDeviceProperties(&properties, device->gpu));
    snprintf(device->name, sizeof device->name, "%.*s", (int)sizeof device->name - 1,
             properties.name);
    int ratio;
    TRY_CUDA(
        cudaDeviceGetAttribute(&ratio, cudaDevAttrSingleToDoublePrecisionPerfRatio, device->gpu));
    device->multiprocessors = properties.multiProcessorCount;
    device->slow_double = ratio >= 8;
    return OK;
}

static Status memory_free(double *bytes)
{
    size_t free_bytes;
    size_t total_bytes;
    TRY_CUDA(cudaMemGetInfo(&free_bytes, &total_bytes));
    *bytes = (double)free_bytes;
    return OK;
}

static Status allocate(int64_t bytes, bool pinned, void **memory)
{
    cudaError_t error =
        pinned ? cudaMallocHost(memory, (size_t)bytes) : cudaMalloc(memory, (size_t)bytes);
    if (error != cudaSuccess) {
        return failure("cannot allocate %s of %s memory: %s", format_bytes((double)bytes).text,
                       pinned ? "pinned host" : "GPU", cudaGetErrorString(error));
    }
    return OK;
}

/* Here and in the other clean-up calls, an error can only repeat one already reported. */
static void release(void *memory, bool pinned)
{
    (void)(pinned ? cudaFreeHost(memory) : cudaFree(memory));
}

static bool pin(void *memory, int64_t bytes)
{
    cudaError_t error = cudaHostRegister(memory, (size_t)bytes, cudaHostRegisterDefault);
    (void)cudaGetLastError(); /* or a library would take a refusal for its own error */
    return error == cudaSuccess;
}

static void unpin(void *memory)
{
    (void)cudaHostUnregister(memory);
}

static Status open_stream(Stream *stream, Priority priority)
{
    int lowest;
    int highest;
    cudaStream_t handle;
    TRY_CUDA(cudaDeviceGetStreamPriorityRange(&lowest, &highest));
    TRY_CUDA(cudaStreamCreateWithPriority(&handle, cudaStreamNonBlocking,
                                          priority == PRIORITY_HIGH ? highest : lowest));
    stream->handle = handle;
    return OK;
}

static void close_stream(Stream *stream)
{
    if (stream->handle) {
        (void)cudaStreamSynchronize(stream->handle);
        (void)cudaStreamDestroy(stream->handle);
    }
}

static Status copy(Stream *stream, void *target, const void *source, int64_t bytes)
{
    TRY_CUDA(cudaMemcpyAsync(target, source, (size_t)bytes, cudaMemcpyDefault, stream->handle));
    return OK;
}

static Status zero(Stream *stream, void *target, int64_t bytes)
{
    TRY_CUDA(cudaMemsetAsync(target, 0, (size_t)bytes, stream->handle));
    return OK;
}

static void CUDART_CB run_pause(void *seconds)
{
    host_sleep_exactly(*(double *)seconds);
    free(seconds);
}

static Status pause_for(Stream *stream, double seconds)
{
    double *copy;
    TRY(ALLOCATE(copy, 1));
    *copy = seconds;
    cudaError_t error = cudaLaunchHostFunc(stream->handle, run_pause, copy);
    if (error != cudaSuccess) {
        free(copy);
    }
    return cuda_status(error, "cudaLaunchHostFunc");
}

static Status wait_for(Stream *stream, Event *event)
{
    TRY_CUDA(cudaStreamWaitEvent(stream->handle, event->handle, 0));
    return OK;
}

static Status open_event(Event *event)
{
    cudaEvent_t handle;
    TRY_CUDA(cudaEventCreateWithFlags(&handle,
                                      event->is_timed ? cudaEventDefault : cudaEventDisableTiming));
    event->handle = handle;
    return OK;
}

static void close_event(Event *event)
{
    if (event->handle) {
        (void)cudaEventDestroy(event->handle);
    }
}

static Status record(Event *event, Stream *stream)
{
    TRY_CUDA(cudaEventRecord(event->handle, stream->handle));
    return OK;
}

static Status poll_event(Event *event, double patience, bool *done)
{
    double until = host_seconds() + patience;
    cudaError_t state = cudaEventQuery(event->handle);
    while (state == cudaErrorNotReady && host_seconds() < until) {
        sched_yield(); /* NCCL's proxy thread may have no other core */
        state = cudaEventQuery(event->handle);
    }
    *done = state == cudaSuccess;
    return state == cudaErrorNotReady ? OK : cuda_status(state, "work on a stream");
}

static Status synchronize(Event *event)
{
    TRY_CUDA(cudaEventSynchronize(event->handle));
    return OK;
}

static Status seconds_between(Event *earlier, Event *later, double *seconds)
{
    float milliseconds;
    TRY_CUDA(cudaEventElapsedTime(&milliseconds, earlier->handle, later->handle));
    *seconds = 1e-3 * milliseconds;
    return OK;
}

/* The writer's thread goes on using its own stream meanwhile. */
static Status begin_graph(Stream *stream)
{
    TRY_CUDA(cudaStreamBeginCapture(stream->handle, cudaStreamCaptureModeThreadLocal));
    return OK;
}

static Status end_graph(Stream *stream, void **graph)
{
    cudaGraph_t captured;
    cudaGraphExec_t made = NULL;
    TRY_CUDA(cudaStreamEndCapture(stream->handle, &captured));
    cudaError_t error = cudaGraphInstantiateWithFlags(&made, captured, 0);
    (void)cudaGraphDestroy(captured);
    *graph = made;
    return cuda_status(error, "making a graph");
}

static Status launch_graph(void *graph, Stream *stream)
{
    TRY_CUDA(cudaGraphLaunch(graph, stream->handle));
    return OK;
}

static void destroy_graph(void *graph)
{
    (void)cudaGraphExecDestroy(graph);
}

static const Graphs GRAPHS = {begin_graph, end_graph, launch_graph, destroy_graph};

static uint64_t range_begin(const char *name)
{
    return nvtxRangeStartA(name);
}

static void range_finish(uint64_t range)
{
    nvtxRangeEnd(range);
}

Status cuda_backend(Backend *backend)
{
    *backend = (Backend){
        .open = open_gpu,
        .attach = attach,
        .memory_free = memory_free,
        .allocate = allocate,
        .release = release,
        .pin = pin,
        .unpin = unpin,
        .sharing = &CUDA_SHARING,
        .graphs = &GRAPHS,
        .stream_open = open_stream,
        .stream_close = close_stream,
        .copy = copy,
        .zero = zero,
        .pause = pause_for,
        .wait = wait_for,
        .event_open = open_event,
        .event_close = close_event,
        .record = record,
        .poll = poll_event,
        .synchronize = synchronize,
        .seconds = seconds_between,
        .range_begin = range_begin,
        .range_end = range_finish,
    };
    return OK;
}
