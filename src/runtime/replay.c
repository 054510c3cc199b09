#include "runtime/replay.h"

#include "base/host.h"
#include "comm/watchdog.h"

#include <stdlib.h>
#include <string.h>

/* Making a graph takes a millisecond, so the work must look as if it will last. */
enum { REHEARSALS = 8, REPEATS_IN_GRAPH = 4 };

void replay_destroy(Replay *replay)
{
    graph_destroy(replay->graph);
    free(replay->key);
    *replay = (Replay){0};
}

static bool are_equal(ReplayConditions a, ReplayConditions b)
{
    return a.comm == b.comm && a.timeout == b.timeout && a.slowdown.blocks == b.slowdown.blocks &&
           a.slowdown.link.latency == b.slowdown.link.latency &&
           a.slowdown.link.seconds_per_byte == b.slowdown.link.seconds_per_byte;
}

static Status start_afresh_if_changed(const Runtime *runtime, Replay *replay, ReplayWork work)
{
    ReplayConditions now = {runtime->comm, comm_slowdown(runtime->comm),
                            watchdog_limit(runtime->world)};
    bool is_dropped = replay->graph && graph_is_dropped(replay->graph);
    if (replay->key && !is_dropped && are_equal(replay->conditions, now) &&
        memcmp(replay->key, work.key, work.key_bytes) == 0) {
        return OK;
    }
    replay_destroy(replay);
    replay->conditions = now;
    TRY(host_allocate(1, work.key_bytes, &replay->key));
    memcpy(replay->key, work.key, work.key_bytes);
    return OK;
}

static Status rehearse(Runtime *runtime, Replay *replay, ReplayWork work)
{
    int64_t before = comm_handovers(runtime->comm);
    TRY(work.queue(work.context));
    replay->rehearsals = comm_handovers(runtime->comm) == before ? replay->rehearsals + 1 : 0;
    return OK;
}

static Status queue_repeats(void *context)
{
    const ReplayWork *work = context;
    for (int repeat = 0; repeat < REPEATS_IN_GRAPH; repeat++) {
        TRY(work->queue(work->context));
    }
    return OK;
}

static Status capture(Runtime *runtime, Replay *replay, ReplayWork work)
{
    /* This leaves a span of computing open, into which the work's own merge without an event. */
    TRY_COMPUTE(runtime->compute, "capture", OK);
    Traffic before = comm_swap_traffic(runtime->comm, (Traffic){0});
    Status status = graph_create(runtime->compute, queue_repeats, &work, &replay->graph);
    replay->traffic = comm_swap_traffic(runtime->comm, before);
    return status;
}

static Status launch(Runtime *runtime, Replay *replay, ReplayWork work)
{
    TRY(replay->graph ? OK : capture(runtime, replay, work));
    TRY_COMPUTE(runtime->compute, "graph", graph_launch(replay->graph, runtime->compute));
    comm_add_traffic(runtime->comm, replay->traffic);
    return OK;
}

/* Where a graph is the ranks' common work, none has one unless all are ready. */
static Status agree_on_graph(Runtime *runtime, Replay *replay, bool *may_launch)
{
    int64_t is_ready = *may_launch && replay->rehearsals >= REHEARSALS;
    TRY(world_reduce(runtime->world, &is_ready, 1, REDUCE_MIN));
    *may_launch = is_ready;
    if (!is_ready) {
        graph_destroy(replay->graph);
        replay->graph = NULL;
    }
    return OK;
}

Status replay_queue(Runtime *runtime, Replay *replay, ReplayWork work, int64_t times)
{
    const Device *device = runtime->device;
    bool may_launch = device_has_graphs(device) && !timeline_is_tracing(device->timeline);
    TRY(start_afresh_if_changed(runtime, replay, work));
    TRY(comm_shares_graphs(runtime->comm) ? agree_on_graph(runtime, replay, &may_launch) : OK);
    while (times > 0) {
        bool launches = may_launch && replay->rehearsals >= REHEARSALS && times >= REPEATS_IN_GRAPH;
        TRY(launches ? launch(runtime, replay, work) : rehearse(runtime, replay, work));
        times -= launches ? REPEATS_IN_GRAPH : 1;
    }
    return OK;
}
