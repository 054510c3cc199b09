/* Takes the place of the *_cuda.c files in a build without CUDA. */
#include "device/backend.h"
#include "device/gpu_health.h"
#include "device/gpu_list.h"
#include "device/gpu_only.h"

#include <math.h>

static const char WHY[] = "this build of slabwise has no CUDA";

Status gpu_list(GpuList *list, const char **why_none)
{
    *list = (GpuList){0};
    *why_none = WHY;
    return OK;
}

Status cuda_backend(Backend *backend)
{
    (void)backend;
    return failure("%s", WHY);
}

GpuVersions gpu_versions(void)
{
    return (GpuVersions){0};
}

Status gpu_health(const Device *device, GpuHealth *health)
{
    (void)device, (void)health;
    return cuda_backend(NULL);
}

double gpu_energy(const Device *device)
{
    (void)device;
    return NAN;
}

Status gpu_memory_bandwidth(const Device *device, double *bandwidth)
{
    (void)device, (void)bandwidth;
    return cuda_backend(NULL);
}

Status gpu_allocate_managed(int64_t bytes, void *pointer)
{
    (void)bytes, (void)pointer;
    return cuda_backend(NULL);
}

void gpu_release_managed(void *memory)
{
    (void)memory;
}

Status gpu_prefetch(Stream *stream, const void *memory, int64_t bytes, bool to_host)
{
    (void)stream, (void)memory, (void)bytes, (void)to_host;
    return cuda_backend(NULL);
}
