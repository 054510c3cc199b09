#include "comm/all_to_all.h"

#include "comm/transport.h"
#include "comm/world_mpi.h"

#include <stdlib.h>

/* MPI counts in `int`. */
static const int64_t PIECE_BYTES = (int64_t)1 << 30;

static Status list_peers(const int64_t *counts, int ranks, PeerList *list)
{
    int peers = 0;
    for (int rank = 0; rank < ranks; rank++) {
        peers += counts[rank] > 0;
    }
    TRY(ALLOCATE(list->peers, peers));
    for (int rank = 0; rank < ranks; rank++) {
        if (counts[rank] > 0) {
            list->peers[list->count++] = (Peer){rank, {list->items, counts[rank]}};
            list->items += counts[rank];
        }
    }
    return OK;
}

Status all_to_all_plan(World *world, const int64_t *counts, AllToAll *plan)
{
    int64_t *received;
    all_to_all_free(plan);
    TRY(ALLOCATE(received, world->size));
    Status status = world_swap_counts(world, counts, received);
    status = status ? status : list_peers(counts, world->size, &plan->sends);
    status = status ? status : list_peers(received, world->size, &plan->receives);
    free(received);
    return status;
}

void all_to_all_free(AllToAll *plan)
{
    free(plan->sends.peers);
    free(plan->receives.peers);
    *plan = (AllToAll){0};
}

Range peer_list_items(const PeerList *list, int rank)
{
    int low = 0;
    for (int high = list->count; low < high;) {
        int middle = (low + high) / 2;
        if (list->peers[middle].rank < rank) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    if (low == list->count) {
        return (Range){list->items, 0};
    }
    const Peer *next = &list->peers[low];
    return (Range){next->items.first, next->rank == rank ? next->items.count : 0};
}

/* `skipped` is a rank to leave out, or -1. */
static Status add_transfers(AllToAllArray array, Direction direction, int skipped,
                            int64_t most_bytes, Transfers *transfers)
{
    const PeerList *list = direction == SEND ? &array.plan->sends : &array.plan->receives;
    char *data = direction == SEND ? array.sent : array.received;
    for (const Peer *peer = list->peers; peer < list->peers + list->count; peer++) {
        int64_t end = range_end(peer->items) * array.item_bytes;
        for (int64_t at = peer->items.first * array.item_bytes;
             peer->rank != skipped && at < end;) {
            int64_t bytes = size_min(end - at, most_bytes);
            TRY(transfers_add(transfers, (Transfer){direction, peer->rank, data + at, bytes}));
            at += bytes;
        }
    }
    return OK;
}

static Status run_on_hosts(World *world, const Transfers *transfers, MPI_Request *requests)
{
    MPI_Comm all = world->links->all;
    for (int64_t t = 0; t < transfers->count; t++) {
        Transfer one = transfers->each[t];
        if (one.direction == SEND) {
            TRY_MPI(MPI_Isend(one.data, (int)one.bytes, MPI_BYTE, one.peer, 0, all, &requests[t]));
        } else {
            TRY_MPI(MPI_Irecv(one.data, (int)one.bytes, MPI_BYTE, one.peer, 0, all, &requests[t]));
        }
    }
    for (int64_t t = 0; t < transfers->count; t++) {
        TRY(world_await(world, &requests[t], "the other ranks in an all-to-all"));
    }
    return OK;
}

Status all_to_all_on_hosts(World *world, AllToAllArray array)
{
    Transfers transfers = {0};
    MPI_Request *requests = NULL;
    Status status = add_transfers(array, RECEIVE, -1, PIECE_BYTES, &transfers);
    status = status ? status : add_transfers(array, SEND, -1, PIECE_BYTES, &transfers);
    status = status ? status : host_allocate(transfers.count, sizeof(MPI_Request), &requests);
    status = status ? status : run_on_hosts(world, &transfers, requests);
    free(requests);
    free(transfers.each);
    return status;
}

Status all_to_all_exchange(Comm *comm, const char *name, const AllToAllArray *arrays, int count,
                           Exchange **exchange)
{
    Transfers transfers = {0};
    Status status = OK;
    for (int a = 0; !status && a < count; a++) {
        status = add_transfers(arrays[a], SEND, comm->world->rank, INT64_MAX, &transfers);
        status = status
                     ? status
                     : add_transfers(arrays[a], RECEIVE, comm->world->rank, INT64_MAX, &transfers);
    }
    status = status ? status
                    : exchange_replace(comm, name, transfers.each, (int)transfers.count, exchange);
    free(transfers.each);
    return status;
}

Status all_to_all_on_devices(Comm *comm, Stream *stream, const char *name,
                             const AllToAllArray *arrays, int count, Exchange **exchange)
{
    TRY(comm_synchronize(comm, stream));
    TRY(all_to_all_exchange(comm, name, arrays, count, exchange));
    TRY(exchange_begin(*exchange, stream));
    for (const AllToAllArray *array = arrays; array < arrays + count; array++) {
        Range kept = peer_list_items(&array->plan->sends, comm->world->rank);
        int64_t place = peer_list_items(&array->plan->receives, comm->world->rank).first;
        int64_t bytes = array->item_bytes;
        TRY(stream_copy(stream, (char *)array->received + place * bytes,
                        (char *)array->sent + kept.first * bytes, kept.count * bytes));
    }
    return exchange_end(*exchange, stream);
}
