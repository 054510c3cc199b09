/* Integers that kernels add to, and that the hosts then add up over all ranks. */
#pragma once

#include "runtime/memory.h"

typedef struct {
    Runtime *runtime;
    int64_t *on_device;
    int64_t *own; /* as last collected */
    int64_t *all;
} Counters;

void counters_take(Memory *memory, int64_t capacity, Counters *counters);

/* Both wait for the first `count`, and leave zeros on the device. The first is not collective, and
 * leaves `all` alone. */
Status counters_fetch(Counters *counters, Stream *stream, int64_t count);
Status counters_collect(Counters *counters, int64_t count);
