#include "device/cuda_status.h"
#include "device/gpu_health.h"
#include "device/gpu_list.h"

#include <dlfcn.h>

/* NVML comes with the driver, and its header only with some toolkits. Calls return 0 on success.
 * What it does not answer stays unknown. */
typedef struct {
    int (*driver_version)(char *text, unsigned bytes);
    int (*find_gpu)(const char *pci_address, void **gpu);
    int (*display_active)(void *gpu, int *active);
} Nvml;

static bool nvml_open(Nvml *nvml)
{
    void *library = dlopen("libnvidia-ml.so.1", RTLD_NOW);
    if (!library) {
        return false;
    }
    int (*start)(void);
    *(void **)&start = dlsym(library, "nvmlInit_v2");
    *(void **)&nvml->driver_version = dlsym(library, "nvmlSystemGetDriverVersion");
    *(void **)&nvml->find_gpu = dlsym(library, "nvmlDeviceGetHandleByPciBusId_v2");
    *(void **)&nvml->display_active = dlsym(library, "nvmlDeviceGetDisplayActive");
    return start && nvml->driver_version && nvml->find_gpu && nvml->display_active && start() == 0;
}

GpuVersions gpu_versions(void)
{
    GpuVersions versions = {.cuda = CUDART_VERSION};
    Nvml nvml;
    if (cudaDriverGetVersion(&versions.driver_cuda) != cudaSuccess) {
        versions.driver_cuda = 0;
    }
    if (!nvml_open(&nvml) || nvml.driver_version(versions.driver, sizeof versions.driver) != 0) {
        versions.driver[0] = '\0';
    }
    return versions;
}

/* A limit on the time of kernels is the sign of a display where NVML is silent. */
static Status find_display(int index, bool *drives_display)
{
    char pci_address[32];
    int has_watchdog;
    TRY_CUDA(cudaDeviceGetPCIBusId(pci_address, sizeof pci_address, index));
    TRY_CUDA(cudaDeviceGetAttribute(&has_watchdog, cudaDevAttrKernelExecTimeout, index));
    Nvml nvml;
    void *gpu;
    int active;
    bool known = nvml_open(&nvml) && nvml.find_gpu(pci_address, &gpu) == 0 &&
                 nvml.display_active(gpu, &active) == 0;
    *drives_display = known ? active : has_watchdog;
    return OK;
}

Status gpu_health(const Device *device, GpuHealth *health)
{
    size_t free_bytes;
    size_t total_bytes;
    int count;
    TRY_CUDA(cudaMemGetInfo(&free_bytes, &total_bytes));
    TRY_CUDA(cudaGetDeviceCount(&count));
    *health = (GpuHealth){(double)total_bytes, (double)(total_bytes - free_bytes), false, 0};
    for (int other = 0; other < size_min(count, GPU_LIMIT); other++) {
        int reaches = 0;
        if (other != device->gpu) {
            TRY_CUDA(cudaDeviceCanAccessPeer(&reaches, device->gpu, other));
        }
        health->peers |= (uint32_t)(reaches != 0) << other;
    }
    return find_display(device->gpu, &health->drives_display);
}
