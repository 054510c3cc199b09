/* Run it on one rank or several, on any device. */
#include "ranks.h"
#include "runtime/memory.h"
#include "runtime/replay.h"

typedef struct {
    Runtime *runtime;
    int64_t *values; /* on the device */
    int64_t first;   /* of the two that are moved and summed */
    int queued;
} Work;

/* The first value gets the second's, and is summed over the ranks. */
static Status queue(void *context)
{
    Work *work = context;
    Stream *compute = work->runtime->compute;
    int64_t *at = work->values + work->first;
    work->queued++;
    TRY(stream_copy(compute, at, at + 1, sizeof *at));
    return comm_reduce(work->runtime->comm, compute, at, 1, REDUCE_SUM);
}

static Status replay_and_check(Work *work, Replay *replay, int64_t first)
{
    enum { TIMES = 43, FIRST = 9 };
    Runtime *runtime = work->runtime;
    int ranks = runtime->world->size;
    int64_t values[] = {0, 3, 5};
    int64_t collectives = comm_traffic(runtime->comm).collectives;
    int64_t handovers = comm_handovers(runtime->comm);
    ReplayWork replayed = {queue, work, &work->first, sizeof work->first};
    work->first = first;
    work->queued = 0;
    TRY(replay_queue(runtime, replay, replayed, FIRST));
    TRY(replay_queue(runtime, replay, replayed, TIMES - FIRST));
    TRY(runtime_copy(runtime, work->values, values, sizeof values));
    TRY(replay_queue(runtime, replay, replayed, 4));
    int64_t expected = ranks * values[first + 1];
    TRY(runtime_copy(runtime, values, work->values, sizeof values));

    bool is_graph =
        device_has_graphs(runtime->device) && comm_handovers(runtime->comm) == handovers;
    collectives = comm_traffic(runtime->comm).collectives - collectives;
    if (values[first] != expected || is_graph != (work->queued < TIMES / 2) ||
        collectives != (ranks > 1 ? TIMES + 4 : 0)) {
        return failure("value %d is %d, after queueing %d times and %d collectives", (int)first,
                       (int)values[first], work->queued, (int)collectives);
    }
    return OK;
}

/* Only rank 0's work changes. Where graphs are shared, the others must capture theirs again. */
static Status change_one_rank(Work *work, Replay *replay)
{
    Runtime *runtime = work->runtime;
    ReplayWork replayed = {queue, work, &work->first, sizeof work->first};
    bool had_graph = replay->graph != NULL;
    work->first = runtime->world->rank == 0 ? 0 : work->first;
    work->queued = 0;
    TRY(replay_queue(runtime, replay, replayed, 8));
    TRY(replay_queue(runtime, replay, replayed, 8));
    bool starts_afresh = runtime->world->rank == 0 || comm_shares_graphs(runtime->comm);
    int expected = !had_graph ? 16 : starts_afresh ? 8 + 4 : 0;
    return work->queued == expected ? OK
                                    : failure("queued %d times, not %d", work->queued, expected);
}

static Status test(Runtime *runtime)
{
    Memory memory = {.runtime = runtime};
    Work work = {.runtime = runtime};
    Replay replay = {0};
    memory_take_zeroed(&memory, 3, sizeof(int64_t), &work.values);
    Status status = memory_check(&memory);
    status = status ? status : replay_and_check(&work, &replay, 0);
    status = runtime_drain(runtime, status ? status : replay_and_check(&work, &replay, 1));

    /* The old transport must close while the graph lives, which the new one must not launch. */
    status = status ? status : runtime_connect(runtime, comm_transport(runtime->comm));
    status = runtime_drain(runtime, status ? status : replay_and_check(&work, &replay, 1));
    status = runtime_drain(runtime, status ? status : change_one_rank(&work, &replay));
    if (!status && runtime->world->rank == 0) {
        puts(replay.graph ? "graph" : "none");
    }
    replay_destroy(&replay);
    memory_release(&memory);
    return status;
}

int main(int argc, char **argv)
{
    return test_on_ranks(argc, argv, test);
}
