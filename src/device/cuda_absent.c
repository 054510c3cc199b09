/* Takes the place of cuda.c in a build without CUDA. */
#include "device/backend.h"
#include "device/gpu_list.h"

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
