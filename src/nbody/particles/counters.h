/* Integers that kernels add to, and that the hosts then add up over all ranks. */
#pragma once

#include "runtime/runtime.h"

typedef struct {
    Runtime *runtime;
    int64_t *on_device;
    int64_t *own; /* as last collected */
    int64_t *all;
} Tally;

/* Call tally_destroy afterwards, also if this fails, once the streams are idle. */
Status tally_create(Runtime *runtime, int64_t capacity, Tally *tally);
void tally_destroy(Tally *tally);

/* Waits for the first `count`, and leaves zeros on the device. The first is not collective, and
 * leaves `all` alone. */
Status tally_fetch(Tally *tally, int64_t count);
Status tally_collect(Tally *tally, int64_t count);
