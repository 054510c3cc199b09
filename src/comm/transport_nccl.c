/* The nccl transport: transfers are kernels on a stream.
 *
 * The communicator is a blocking one, as a non-blocking one starts a thread for each operation. Its
 * calls wait for other ranks only while they connect to them, and an alarm bounds those. */
#include "base/host.h"
#include "comm/transport.h"
#include "comm/watchdog.h"
#include "device/timeline.h"
#include "kernels/common/stopwatch.h"

#include <math.h>
#include <nccl.h>
#include <stdlib.h>

/* From this version on, ranks may share a card. */
enum { SHARING_VERSION = 23000 };

/* Of a plan in line, both ways. The kernels that could hide so little are mostly short too. */
static const int64_t IN_LINE_BYTES = 256 << 10;

typedef struct {
    ncclComm_t handle;
    Stopwatch stopwatch;     /* of the operations in line */
    bool (*is_connected)[2]; /* for each peer and direction */
} Nccl;

static Status nccl_status(ncclResult_t result)
{
    if (result == ncclSuccess) {
        return OK;
    }
    return failure("NCCL: %s. %s", ncclGetErrorString(result), ncclGetLastError(NULL));
}

static Status check_health(Comm *comm)
{
    ncclResult_t state;
    TRY(nccl_status(ncclCommGetAsyncError(((const Nccl *)comm->state)->handle, &state)));
    return nccl_status(state);
}

static Status set_alarm(Comm *comm, const char *what, Alarm **alarm)
{
    Wait wait = {what, host_seconds(), fmin(comm->limit, watchdog_limit(comm->world))};
    return watchdog_set_alarm(comm->world, &wait, alarm);
}

/* Collectives connect at once, and not at their first use, so that the check of free memory sees
 * their buffers. Graphs use those too, and not a path through registered memory that the probe has
 * not tested. Shares of a card under MPS each have room for a few of NCCL's blocks. Otherwise NCCL
 * refuses two ranks on one card unless it takes them for different hosts. It then goes through
 * sockets, which is right but slow. */
static Status set_variables(const Comm *comm)
{
    const ProcessHooks *process = comm->world->process;
    if (!process) {
        return OK;
    }
    TRY(process->set_variable("NCCL_RUNTIME_CONNECT", "0"));
    TRY(process->set_variable("NCCL_GRAPH_REGISTER", "0"));
    if (!comm->placement->shared_card) {
        return OK;
    }
    if (comm->placement->peer_path == PEERS_DIRECT && nccl_version() >= SHARING_VERSION) {
        TRY(process->set_variable("NCCL_MULTI_RANK_GPU_ENABLE", "1"));
        return process->set_variable("NCCL_MAX_CTAS", "4");
    }
    char name[96];
    snprintf(name, sizeof name, "%s-%d", host_name().text, comm->world->rank);
    return process->set_variable("NCCL_HOSTID", name);
}

static Status create_stopwatch(Comm *comm, Stopwatch *stopwatch)
{
    TRY(device_allocate_pinned(comm->device, sizeof *stopwatch->face, &stopwatch->face));
    *stopwatch->face = (StopwatchFace){0};
    timeline_follow(comm->device->timeline, &stopwatch->face->nanoseconds);
    TRY(device_allocate(comm->device, sizeof *stopwatch->count, &stopwatch->count));
    TRY(stream_zero(comm->stream, stopwatch->count, sizeof *stopwatch->count));
    return stream_synchronize(comm->stream);
}

static Status prepare(Comm *comm, ncclUniqueId *id)
{
    TRY(host_allocate(1, sizeof(Nccl), &comm->state));
    TRY(ALLOCATE(((Nccl *)comm->state)->is_connected, comm->world->size));
    TRY(create_stopwatch(comm, &((Nccl *)comm->state)->stopwatch));
    TRY(set_variables(comm));
    return comm->world->rank == 0 ? nccl_status(ncclGetUniqueId(id)) : OK;
}

static Status open_nccl(Comm *comm)
{
    World *world = comm->world;
    ncclUniqueId id = {0};
    TRY(world_agree(world, prepare(comm, &id)));
    TRY(world_broadcast(world, &id, sizeof id, 0));
    Alarm *alarm;
    TRY(set_alarm(comm, "NCCL's set-up", &alarm));
    ncclResult_t result =
        ncclCommInitRank(&((Nccl *)comm->state)->handle, world->size, id, world->rank);
    watchdog_clear_alarm(world, alarm);
    return nccl_status(result);
}

/* Aborting also serves after a failure, though it may wait for the node's other ranks. After a
 * success nothing is under way: every run ends with collectives on the hosts. */
static void close_nccl(Comm *comm)
{
    const Nccl *nccl = comm->state;
    if (nccl && nccl->handle) {
        (void)ncclCommAbort(nccl->handle);
    }
}

static Status release_nccl(Comm *comm, bool together)
{
    (void)together;
    Nccl *nccl = comm->state;
    if (nccl) {
        timeline_follow(comm->device->timeline, NULL);
        device_release(comm->device, nccl->stopwatch.count);
        device_release_pinned(comm->device, nccl->stopwatch.face);
        free(nccl->is_connected);
        free(nccl);
        comm->state = NULL;
    }
    return OK;
}

static Status queue_plan(ncclComm_t handle, cudaStream_t stream, const Operation *plan)
{
    TRY(nccl_status(ncclGroupStart()));
    Status status = OK;
    for (const Transfer *t = plan->transfers; !status && t < plan->transfers + plan->count; t++) {
        size_t bytes = (size_t)t->bytes;
        status = nccl_status(t->direction == SEND
                                 ? ncclSend(t->data, bytes, ncclChar, t->peer, handle, stream)
                                 : ncclRecv(t->data, bytes, ncclChar, t->peer, handle, stream));
    }
    return status_first(status, nccl_status(ncclGroupEnd()));
}

static Status connect_and_queue_plan(Comm *comm, cudaStream_t stream, const Operation *plan)
{
    const Nccl *nccl = comm->state;
    bool connects = false;
    for (const Transfer *t = plan->transfers; t < plan->transfers + plan->count; t++) {
        connects |= !nccl->is_connected[t->peer][t->direction];
        nccl->is_connected[t->peer][t->direction] = true;
    }
    Alarm *alarm = NULL;
    TRY(connects ? set_alarm(comm, "NCCL to connect to other ranks", &alarm) : OK);
    Status status = queue_plan(nccl->handle, stream, plan);
    watchdog_clear_alarm(comm->world, alarm);
    return status;
}

/* NCCL has no such call, but runs a group of broadcasts as one. */
static Status queue_all_gather_v(Comm *comm, cudaStream_t stream, const Operation *gather)
{
    TRY(nccl_status(ncclGroupStart()));
    Status status = OK;
    for (int rank = 0; !status && rank < comm->world->size; rank++) {
        char *part = (char *)gather->data + gather->offsets[rank] * gather->item_bytes;
        size_t bytes =
            (size_t)((gather->offsets[rank + 1] - gather->offsets[rank]) * gather->item_bytes);
        if (bytes > 0) {
            status = nccl_status(ncclBroadcast(part, part, bytes, ncclChar, rank,
                                               ((const Nccl *)comm->state)->handle, stream));
        }
    }
    return status_first(status, nccl_status(ncclGroupEnd()));
}

static Status queue(Comm *comm, cudaStream_t stream, const Operation *operation)
{
    static const ncclRedOp_t REDUCTIONS[] = {
        [REDUCE_SUM] = ncclSum, [REDUCE_MIN] = ncclMin, [REDUCE_MAX] = ncclMax};
    ncclComm_t handle = ((const Nccl *)comm->state)->handle;
    char *data = operation->data;
    size_t bytes = (size_t)operation->bytes;
    size_t share = bytes / (size_t)comm->world->size;

    switch (operation->kind) {
    case OPERATION_REDUCE:
        return nccl_status(ncclAllReduce(data, data, bytes / sizeof(int64_t), ncclInt64,
                                         REDUCTIONS[operation->reduction], handle, stream));
    case OPERATION_ALL_GATHER:
        return nccl_status(ncclAllGather(data + share * (size_t)comm->world->rank, data, share,
                                         ncclChar, handle, stream));
    case OPERATION_ALL_GATHER_V:
        return queue_all_gather_v(comm, stream, operation);
    case OPERATION_BROADCAST:
        return nccl_status(
            ncclBroadcast(data, data, bytes, ncclChar, operation->root, handle, stream));
    case OPERATION_PLAN:
        break;
    }
    return connect_and_queue_plan(comm, stream, operation);
}

static Status start(Comm *comm, const Operation *operation)
{
    return queue(comm, comm->stream->handle, operation);
}

static bool fits_in_line(const Comm *comm, const Operation *operation)
{
    (void)comm;
    int64_t bytes = 0;
    for (int t = 0; t < operation->count; t++) {
        bytes += operation->transfers[t].bytes;
    }
    return bytes <= IN_LINE_BYTES;
}

static Status queue_in_line(Comm *comm, const Operation *operation, Halves halves, Stream *stream,
                            bool is_timed)
{
    (void)halves;
    Stopwatch stopwatch = ((const Nccl *)comm->state)->stopwatch;
    TRY(is_timed ? stopwatch_start(stream, stopwatch, operation->name) : OK);
    TRY(queue(comm, stream->handle, operation));
    return is_timed ? stopwatch_stop(stream, stopwatch) : OK;
}

static const char *stalled(const Comm *comm)
{
    return __atomic_load_n(&((const Nccl *)comm->state)->stopwatch.face->running, __ATOMIC_RELAXED);
}

int nccl_version(void)
{
    int version = 0;
    return ncclGetVersion(&version) == ncclSuccess ? version : 0;
}

const Transport NCCL_TRANSPORT = {.probes_all_pairs = true,
                                  .shares_graphs = true,
                                  .open = open_nccl,
                                  .close = close_nccl,
                                  .release = release_nccl,
                                  .start = start,
                                  .fits_in_line = fits_in_line,
                                  .queue_in_line = queue_in_line,
                                  .stalled = stalled,
                                  .check_health = check_health};
