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
    double joules; /* this rank's share of its GPU's counter; NaN if there is none */
    double time;
} EnergyReading;

typedef struct {
    Reading first;
    Reading last;

    /* Asking for the energy takes milliseconds, so these lie outside all steps, warm-up included.
     */
    EnergyReading before;
    EnergyReading after;
} Meter;

EnergyReading meter_read_energy(const Runtime *runtime);

/* The summary's `gpu_joules` and `gpu_watts`, from the meters of all ranks. */
json_t *meter_describe_energy(const Meter *meters, int ranks);

/* Waits for the compute stream. */
Status meter_read(Runtime *runtime, int64_t step, Reading *reading);

/* The summary's `steady`, for one rank. */
json_t *meter_describe(const Meter *meter);
