/* Linked into a copy of the program, so that binding can be tested under real launchers on a
 * machine without GPUs. Each node has $FAKE_GPUS of them (4), which CUDA_VISIBLE_DEVICES picks from
 * as CUDA's does. GPUs 0 and 1 reach each other, as do 2 and 3. With $FAKE_MIG they are
 * slices of one card. A process is a client of MPS if it finds the daemon of tests/mock_mps.py.
 * Their work is done by the CPU, and each draws 300 W. */
#include "base/host.h"
#include "device/gpu_health.h"
#include "device/gpu_list.h"

#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

Status __wrap_gpu_list(GpuList *list, const char **why_none);
Status __wrap_gpu_health(const Device *device, GpuHealth *health);
double __wrap_gpu_energy(const Device *device);
Status __wrap_device_memory_free(Device *device, double *bytes);
Status __wrap_device_create(DeviceKind kind, int gpu, int threads, Device **device);
Status __real_device_create(DeviceKind kind, int gpu, int threads, Device **device);

static bool finds_daemon(void)
{
    const char *folder = getenv("CUDA_MPS_PIPE_DIRECTORY");
    char pipe[256];
    snprintf(pipe, sizeof pipe, "%s/control", folder ? folder : "");
    return folder && access(pipe, F_OK) == 0;
}

/* A UUID is the GPU's number on its node, and the node's name. */
Status __wrap_gpu_list(GpuList *list, const char **why_none)
{
    char *present = getenv("FAKE_GPUS");
    char *visible = getenv("CUDA_VISIBLE_DEVICES");
    long count = present ? strtol(present, NULL, 10) : 4;
    *list = (GpuList){0};
    *why_none = "no fake GPU is visible";
    while (list->count < count && (!visible || *visible)) {
        long number = visible ? strtol(visible, &visible, 10) : list->count;
        Gpu *gpu = &list->gpus[list->count++];
        gpu->uuid[0] = (unsigned char)number;
        memcpy(gpu->uuid + 1, host_name().text, sizeof gpu->uuid - 1);
        snprintf(gpu->pci_address, sizeof gpu->pci_address, "0000:%02lx:00.0",
                 getenv("FAKE_MIG") ? 0 : number);
        gpu->under_mps = finds_daemon();
        visible = visible && *visible ? visible + 1 : visible;
    }
    for (int pair = 0; pair < list->count * list->count; pair++) {
        Gpu *gpu = &list->gpus[pair / list->count];
        bool is_twin = list->gpus[pair % list->count].uuid[0] == (gpu->uuid[0] ^ 1);
        gpu->peers |= (uint32_t)is_twin << pair % list->count;
    }
    return OK;
}

Status __wrap_gpu_health(const Device *device, GpuHealth *health)
{
    (void)device;
    *health = (GpuHealth){.total_bytes = 80e9, .used_bytes = 1e9};
    return OK;
}

double __wrap_gpu_energy(const Device *device)
{
    (void)device;
    return 300 * host_seconds();
}

Status __wrap_device_memory_free(Device *device, double *bytes)
{
    (void)device;
    *bytes = 79e9;
    return OK;
}

Status __wrap_device_create(DeviceKind kind, int gpu, int threads, Device **device)
{
    return __real_device_create(kind == DEVICE_GPU ? DEVICE_CPU : kind, gpu, threads, device);
}
