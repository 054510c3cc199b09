#include "device/cuda_status.h"
#include "device/gpu_health.h"

#include <dlfcn.h>
#include <math.h>

/* NVML comes with the driver, and its header only with some toolkits. Calls return 0 on success.
 * What it does not answer stays unknown. */
typedef struct {
    int (*driver_version)(char *text, unsigned bytes);
    int (*find_gpu)(const char *pci_address, void **gpu);
    int (*display_active)(void *gpu, int *active);

    /* These may be NULL. */
    int (*ecc_errors)(void *gpu, int kind, int counter, unsigned long long *count);
    int (*clock_reasons)(void *gpu, unsigned long long *reasons);
    int (*energy)(void *gpu, unsigned long long *millijoules);
} Nvml;

/* Of nvmlMemoryErrorType_t and nvmlEccCounterType_t, and the bits of nvmlClocksEventReason. */
enum { ERRORS_CORRECTED = 0, ERRORS_UNCORRECTED = 1, COUNTER_VOLATILE = 0 };
enum {
    REASON_POWER_CAP = 0x4,
    REASON_SLOWDOWN = 0x8,
    REASON_SOFTWARE_THERMAL = 0x20,
    REASON_HARDWARE_THERMAL = 0x40,
    REASON_POWER_BRAKE = 0x80,
};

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
    *(void **)&nvml->ecc_errors = dlsym(library, "nvmlDeviceGetTotalEccErrors");
    *(void **)&nvml->energy = dlsym(library, "nvmlDeviceGetTotalEnergyConsumption");
    *(void **)&nvml->clock_reasons = dlsym(library, "nvmlDeviceGetCurrentClocksEventReasons");
    if (!nvml->clock_reasons) { /* its name in older drivers */
        *(void **)&nvml->clock_reasons =
            dlsym(library, "nvmlDeviceGetCurrentClocksThrottleReasons");
    }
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

/* A card without ECC, or with it turned off, does not answer. */
static void count_ecc_errors(const Nvml *nvml, void *gpu, GpuHealth *health)
{
    unsigned long long corrected;
    unsigned long long uncorrected;
    if (nvml->ecc_errors &&
        nvml->ecc_errors(gpu, ERRORS_CORRECTED, COUNTER_VOLATILE, &corrected) == 0 &&
        nvml->ecc_errors(gpu, ERRORS_UNCORRECTED, COUNTER_VOLATILE, &uncorrected) == 0) {
        health->counts_ecc_errors = true;
        health->corrected_errors = (int64_t)corrected;
        health->uncorrected_errors = (int64_t)uncorrected;
    }
}

static void find_throttle(const Nvml *nvml, void *gpu, GpuHealth *health)
{
    unsigned long long reasons = 0;
    health->knows_throttle = nvml->clock_reasons && nvml->clock_reasons(gpu, &reasons) == 0;
    if (reasons & (REASON_SOFTWARE_THERMAL | REASON_HARDWARE_THERMAL)) {
        health->throttle = THROTTLE_HEAT;
    } else if (reasons & (REASON_SLOWDOWN | REASON_POWER_BRAKE)) {
        health->throttle = THROTTLE_HARDWARE;
    } else if (reasons & REASON_POWER_CAP) {
        health->throttle = THROTTLE_POWER_LIMIT;
    }
}

/* A limit on the time of kernels is the sign of a display where NVML is silent. */
static Status ask_driver(int index, GpuHealth *health)
{
    char pci_address[32];
    int has_watchdog;
    TRY_CUDA(cudaDeviceGetPCIBusId(pci_address, sizeof pci_address, index));
    TRY_CUDA(cudaDeviceGetAttribute(&has_watchdog, cudaDevAttrKernelExecTimeout, index));
    health->drives_display = has_watchdog;
    Nvml nvml;
    void *gpu;
    if (nvml_open(&nvml) && nvml.find_gpu(pci_address, &gpu) == 0) {
        int active;
        find_throttle(&nvml, gpu, health);
        count_ecc_errors(&nvml, gpu, health);
        health->drives_display = nvml.display_active(gpu, &active) == 0 ? active : has_watchdog;
    }
    return OK;
}

Status gpu_health(const Device *device, GpuHealth *health)
{
    size_t free_bytes;
    size_t total_bytes;
    TRY_CUDA(cudaMemGetInfo(&free_bytes, &total_bytes));
    *health = (GpuHealth){.total_bytes = (double)total_bytes,
                          .used_bytes = (double)(total_bytes - free_bytes)};
    return ask_driver(device->gpu, health);
}

double gpu_energy(const Device *device)
{
    char pci_address[32];
    Nvml nvml;
    void *gpu;
    unsigned long long millijoules;
    bool is_known =
        cudaDeviceGetPCIBusId(pci_address, sizeof pci_address, device->gpu) == cudaSuccess &&
        nvml_open(&nvml) && nvml.energy && nvml.find_gpu(pci_address, &gpu) == 0 &&
        nvml.energy(gpu, &millijoules) == 0;
    return is_known ? 1e-3 * (double)millijoules : NAN;
}
