/* All-to-all-v: each rank has a run of items for each other rank, of any length.
 *
 * One plan serves between hosts and between devices. It lists only the peers that have items, so
 * using it takes a time in proportion to their number. Making it takes a message for each of them,
 * and a barrier. */
#pragma once

#include "comm/exchange.h"

typedef struct {
    int rank;
    Range items;
} Peer;

/* In the order of their ranks, as are their items. This rank is one of them if it has items for
 * itself. */
typedef struct {
    Peer *peers;
    int count;
    int64_t items; /* of all of them */
} PeerList;

/* Start it zeroed, and call all_to_all_free afterwards. */
typedef struct {
    PeerList sends;
    PeerList receives;
} AllToAll;

/* Collective. Replaces the plan by one that sends counts[r] items to each rank r. */
Status all_to_all_plan(World *world, const int64_t *counts, AllToAll *plan);
void all_to_all_free(AllToAll *plan);

/* The way back, as for the answers to requests. It borrows the plan's lists. */
static inline AllToAll all_to_all_reversed(const AllToAll *plan)
{
    return (AllToAll){plan->receives, plan->sends};
}

/* No items, if the rank is not a peer. */
Range peer_list_items(const PeerList *list, int rank);

/* An array that travels by a plan. */
typedef struct {
    const AllToAll *plan;
    int64_t item_bytes;
    void *sent;
    void *received;
} AllToAllArray;

/* Collective, between hosts. After a failure MPI may still use both arrays, so neither may be
 * freed. */
Status all_to_all_on_hosts(World *world, AllToAllArray array);

/* Between devices: as exchange_replace, for an exchange of all these arrays. It leaves out a rank's
 * items for itself, which the caller can copy while the others travel. */
Status all_to_all_exchange(Comm *comm, const char *name, const AllToAllArray *arrays, int count,
                           Exchange **exchange);

/* The whole of that, in order on `stream`, where there is nothing to overlap it with. The host
 * first waits for the stream. */
Status all_to_all_on_devices(Comm *comm, Stream *stream, const char *name,
                             const AllToAllArray *arrays, int count, Exchange **exchange);
