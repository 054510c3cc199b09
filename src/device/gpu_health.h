/* What the doctor asks of a GPU and its driver. */
#pragma once

#include "device/device.h"

/* Empty or 0 where there is none. CUDA's versions are such as 13000 for 13.0. */
typedef struct {
    char driver[80];
    int driver_cuda; /* the newest that the driver runs */
    int cuda;        /* of this build */
} GpuVersions;

GpuVersions gpu_versions(void);

typedef struct {
    double total_bytes;
    double used_bytes; /* by all processes, this one included */
    bool drives_display;
    uint32_t peers; /* a bit for each GPU of gpu_list whose memory this one reaches directly */
} GpuHealth;

Status gpu_health(const Device *device, GpuHealth *health);
