/* A run of short kernels that is queued over and over, as a graph. On a GPU that cuts the gap
 * between two kernels to a fraction, most of all under MPS. */
#pragma once

#include "runtime/runtime.h"

/* `queue` only puts work on the compute stream: it neither waits, nor changes anything on the host.
 * The key's bytes change whenever that work would. */
typedef struct {
    Status (*queue)(void *context);
    void *context;
    const void *key;
    size_t key_bytes;
} ReplayWork;

/* What else the work depends on. */
typedef struct {
    const Comm *comm;
    Slowdown slowdown;
    double timeout;
} ReplayConditions;

/* Start it zeroed. */
typedef struct {
    StreamGraph *graph;
    Traffic traffic; /* of one launch */
    void *key;
    ReplayConditions conditions;
    int64_t rehearsals; /* times in a row that the work has stayed on the compute stream */
} Replay;

/* Collective. Queues the work so many times. It becomes a graph once it has proved to need no other
 * stream. A trace has a span for each kernel, so there are no graphs while one is kept. */
Status replay_queue(Runtime *runtime, Replay *replay, ReplayWork work, int64_t times);

void replay_destroy(Replay *replay);
