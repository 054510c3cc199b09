/* Leaves out each stream wait of a step in turn. The check device must notice every time. */
#pragma once

#include "device/backend.h"
#include "ranks.h"

static Status (*real_wait)(Stream *stream, Event *event);
static int waits_seen;
static int wait_to_drop = -1;
static bool is_implied[64]; /* waits that another one makes needless */

/* The CPU's streams still wait, so that the step itself stays sound; only the record misses it. */
static Status wait_or_drop(Stream *stream, Event *event)
{
    return waits_seen++ == wait_to_drop ? CPU_BACKEND.wait(stream, event)
                                        : real_wait(stream, event);
}

/* Prints how many waits there are. */
static Status waits_drop_each(Runtime *runtime, Status (*step)(void *context), void *context)
{
    real_wait = runtime->device->backend->wait;
    runtime->device->backend->wait = wait_or_drop;
    TRY(step(context));
    int waits = waits_seen;

    for (wait_to_drop = 0; wait_to_drop < waits; wait_to_drop++) {
        waits_seen = 0;
        Status status = step(context);
        bool noticed = status && strstr(status->message, "no event orders");
        status_free(status);
        if (noticed == (wait_to_drop < COUNT_OF(is_implied) && is_implied[wait_to_drop])) {
            return failure("dropping wait %d of %d went %s", wait_to_drop + 1, waits,
                           noticed ? "noticed" : "unnoticed");
        }
        TRY(stream_synchronize(runtime->compute));
    }
    if (runtime->world->rank == 0) {
        printf("%d\n", waits);
    }
    return OK;
}
