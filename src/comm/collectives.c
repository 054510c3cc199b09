/* The hosts' collectives. They do not block, so that the watchdog can end them. One that it ends
 * cannot be withdrawn: each works on a copy of the data, which is then left to MPI. */
#include "base/host.h"
#include "base/quantity.h"
#include "comm/bruck.h"
#include "comm/watchdog.h"
#include "comm/world_mpi.h"

#include <limits.h>
#include <stdlib.h>
#include <string.h>

Status world_await(World *world, MPI_Request *request, const char *what)
{
    for (Wait wait = {what, host_seconds(), watchdog_limit(world)};;) {
        int done;
        TRY_MPI(MPI_Test(request, &done, MPI_STATUS_IGNORE));
        if (done) {
            return OK;
        }
        TRY(watchdog_pause(world, &wait));
    }
}

static Status copy_in(const void *data, int64_t bytes, void **copy)
{
    TRY(host_allocate(bytes, 1, copy));
    memcpy(*copy, data, (size_t)bytes);
    return OK;
}

static Status copy_out(void *data, int64_t bytes, void *copy)
{
    memcpy(data, copy, (size_t)bytes);
    free(copy);
    return OK;
}

Status world_share_failure(World *world, Status status)
{
    if (status && (status->agreed || world->links->watchdog.gave_up)) {
        return status;
    }
    int64_t lowest = status ? world->rank : world->size;
    Status broken = world_reduce(world, &lowest, 1, REDUCE_MIN);
    if (broken || lowest == world->size) {
        return status_first(status, broken);
    }
    if (!status) {
        status = failure("rank %d failed", (int)lowest);
    }
    broken = world_broadcast(world, status, sizeof *status, (int)lowest);
    status->agreed = !broken;
    return status_first(status, broken);
}

Status world_barrier(World *world)
{
    MPI_Request request;
    TRY_MPI(MPI_Ibarrier(world->links->all, &request));
    return world_await(world, &request, "the other ranks at a barrier");
}

/* In place, Open MPI would send even a long one whole, up a tree and down again. */
static Status reduce(World *world, void *values, int count, MPI_Datatype type, Reduction reduction)
{
    char *copy;
    int64_t bytes = BYTES_OF(int64_t, count);
    MPI_Request request;
    TRY(ALLOCATE(copy, 2 * bytes));
    memcpy(copy + bytes, values, (size_t)bytes);
    TRY_MPI(MPI_Iallreduce(copy + bytes, copy, count, type, mpi_operation(reduction),
                           world->links->all, &request));
    TRY(world_await(world, &request, "the other ranks in a reduction"));
    return copy_out(values, bytes, copy);
}

Status world_reduce(World *world, int64_t *values, int count, Reduction reduction)
{
    return reduce(world, values, count, reduction == REDUCE_SUM ? MPI_UINT64_T : MPI_INT64_T,
                  reduction);
}

Status world_max_real(World *world, double *values, int count)
{
    return reduce(world, values, count, MPI_DOUBLE, REDUCE_MAX);
}

Status world_broadcast(World *world, void *data, int64_t bytes, int root)
{
    void *copy;
    MPI_Request request;
    TRY(copy_in(data, bytes, &copy));
    TRY_MPI(MPI_Ibcast(copy, (int)bytes, MPI_BYTE, root, world->links->all, &request));
    TRY(world_await(world, &request, "the other ranks in a broadcast"));
    return copy_out(data, bytes, copy);
}

static Status gather_round(World *world, MPI_Comm among, const BruckMove *moves, int count,
                           char *data)
{
    MPI_Request requests[BRUCK_MOVES];
    for (int m = 0; m < count; m++) {
        char *at = data + moves[m].bytes.first;
        int bytes = (int)moves[m].bytes.count;
        if (moves[m].sends) {
            TRY_MPI(MPI_Isend(at, bytes, MPI_BYTE, moves[m].peer, TAG_GATHER, among, &requests[m]));
        } else {
            TRY_MPI(MPI_Irecv(at, bytes, MPI_BYTE, moves[m].peer, TAG_GATHER, among, &requests[m]));
        }
    }
    for (int m = 0; m < count; m++) {
        TRY(world_await(world, &requests[m], "the other ranks in a gather"));
    }
    return OK;
}

static Status gather_in_place(World *world, MPI_Comm among, int rank, GatherV gather, void *data)
{
    int64_t bytes = gather.offsets[gather.ranks] * gather.item_bytes;
    if (bytes > INT_MAX) {
        return failure("an all-gather-v of %s is over MPI's limit of 2 GiB",
                       format_bytes((double)bytes).text);
    }
    for (int distance = 1; distance < gather.ranks; distance *= 2) {
        BruckMove moves[BRUCK_MOVES];
        TRY(gather_round(world, among, moves, bruck_round(gather, rank, distance, moves), data));
    }
    return OK;
}

static Status gather_evenly(World *world, MPI_Comm among, int rank, int ranks, const void *own,
                            int bytes, void **all)
{
    char *copy;
    int64_t *offsets;
    TRY(host_allocate(ranks, (size_t)bytes, &copy));
    memcpy(copy + (int64_t)rank * bytes, own, (size_t)bytes);
    TRY(ALLOCATE(offsets, ranks + 1));
    for (int other = 0; other <= ranks; other++) {
        offsets[other] = other;
    }
    Status status = gather_in_place(world, among, rank, (GatherV){bytes, offsets, ranks}, copy);
    free(offsets);
    TRY(status);
    *all = copy;
    return OK;
}

Status world_all_gather(World *world, const void *own, int bytes, void *all)
{
    return gather_evenly(world, world->links->all, world->rank, world->size, own, bytes, all);
}

Status world_all_gather_node(World *world, const void *own, int bytes, void *all)
{
    return gather_evenly(world, world->links->node, world->node_rank, world->node_size, own, bytes,
                         all);
}

Status world_all_gather_v(World *world, void *data, int64_t item_bytes, const int64_t *offsets)
{
    void *copy;
    int64_t bytes = offsets[world->size] * item_bytes;
    TRY(copy_in(data, bytes, &copy));
    TRY(gather_in_place(world, world->links->all, world->rank,
                        (GatherV){item_bytes, offsets, world->size}, copy));
    return copy_out(data, bytes, copy);
}

Status world_offsets(World *world, int64_t own, int64_t *offsets)
{
    int64_t *counts;
    TRY(world_all_gather(world, &own, sizeof own, &counts));
    offsets[0] = 0;
    for (int rank = 0; rank < world->size; rank++) {
        offsets[rank + 1] = offsets[rank] + counts[rank];
    }
    free(counts);
    return OK;
}
