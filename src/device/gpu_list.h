/* The GPUs that this process is given, found without taking any of them. */
#pragma once

#include "base/host.h"
#include "base/status.h"

enum { GPU_LIMIT = 32 };

typedef struct {
    unsigned char uuid[16]; /* the same in every process, unlike the index */
    CoreSet near;           /* the cores on its socket; empty if unknown */
} Gpu;

typedef struct {
    int count;
    Gpu gpus[GPU_LIMIT];
} GpuList;

/* With no GPU, `why_none` says why. Having one that cannot be used is a failure. */
Status gpu_list(GpuList *list, const char **why_none);
