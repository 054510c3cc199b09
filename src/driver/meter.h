/* What each rank spends on the steps alone, without set-up, warm-up and the last output. */
#pragma once

#include "io/json.h"
#include "runtime/runtime.h"

typedef struct {
    int64_t step;
    double time; /* on host_seconds() */
    double seconds[SPAN_KINDS];
    Traffic traffic;
} Reading;

typedef struct {
    Reading first;
    Reading last;
} Meter;

/* Waits for the compute stream. */
Status meter_read(Runtime *runtime, int64_t step, Reading *reading);

/* The summary's `steady`, for one rank. */
json_t *meter_describe(const Meter *meter);
