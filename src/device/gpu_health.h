/* What the doctor and a run ask of a GPU and its driver. */
#pragma once

#include "device/device.h"

/* Empty or 0 where there is none. CUDA's versions are such as 13000 for 13.0. */
typedef struct {
    char driver[80];
    int driver_cuda; /* the newest that the driver runs */
    int cuda;        /* of this build */
} GpuVersions;

GpuVersions gpu_versions(void);

/* Why a GPU's clocks are held down. A busy GPU often meets its power limit, and is none the worse.
 */
typedef enum {
    THROTTLE_NONE,
    THROTTLE_POWER_LIMIT,
    THROTTLE_HEAT,
    THROTTLE_HARDWARE, /* the power supply's brake, or a slowdown that the card does not explain */
} Throttle;

typedef struct {
    double total_bytes;
    double used_bytes; /* by all processes, this one included */
    bool drives_display;

    bool knows_throttle;
    Throttle throttle; /* the gravest at this moment */

    /* Since the driver was loaded. */
    bool counts_ecc_errors;
    int64_t corrected_errors;
    int64_t uncorrected_errors;
} GpuHealth;

Status gpu_health(const Device *device, GpuHealth *health);

/* The joules that the whole card has used since its driver was loaded; NaN if NVML does not say.
 * The counter moves about ten times a second. */
double gpu_energy(const Device *device);
