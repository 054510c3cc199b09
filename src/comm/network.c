/* Times a transport between nodes: each node's first rank sends to the next node's. */
#include "base/host.h"
#include "comm/transport.h"

#include <math.h>
#include <stdlib.h>

enum { TEST_BYTES = 4 << 20, TURNS = 3 }; /* the first also connects */

typedef struct {
    Comm *comm;
    Stream *stream;
    char *data;
    Exchange *ring;
} Timer;

static Status plan_ring(Timer *timer, const Place *places)
{
    Comm *comm = timer->comm;
    const World *world = comm->world;
    TRY(stream_create(comm->device, "network", PRIORITY_NORMAL, &timer->stream));
    TRY(device_allocate(comm->device, 2 * TEST_BYTES, &timer->data));
    TRY(stream_zero(timer->stream, timer->data, TEST_BYTES));
    Transfer transfers[2];
    int count = 0;
    for (int rank = 0; world->node_rank == 0 && rank < world->size; rank++) {
        Place place = places[rank];
        if (place.node_rank == 0 && place.node == (world->node + 1) % world->nodes) {
            transfers[count++] = (Transfer){SEND, rank, timer->data, TEST_BYTES};
        }
        if (place.node_rank == 0 && (place.node + 1) % world->nodes == world->node) {
            transfers[count++] = (Transfer){RECEIVE, rank, timer->data + TEST_BYTES, TEST_BYTES};
        }
    }
    return exchange_create(comm, "network test", transfers, count, &timer->ring);
}

static Status time_ring(const Timer *timer, double *rate)
{
    double quickest = INFINITY;
    for (int turn = 0; turn < TURNS; turn++) {
        double start = host_seconds();
        TRY(exchange_begin(timer->ring, timer->stream));
        TRY(exchange_end(timer->ring, timer->stream));
        TRY(comm_synchronize(timer->comm, timer->stream));
        double seconds = host_seconds() - start;
        TRY(world_max_real(timer->comm->world, &seconds, 1));
        quickest = fmin(quickest, seconds);
    }
    *rate = TEST_BYTES / quickest;
    return OK;
}

Status comm_time_network(Comm *comm, double *rate)
{
    World *world = comm->world;
    Place *places;
    TRY(world_all_gather(world, &(Place){world->node, world->node_rank}, sizeof(Place), &places));
    Timer timer = {.comm = comm};
    Status status = world_agree(world, plan_ring(&timer, places));
    status = status ? status : time_ring(&timer, rate);
    if (status) {
        comm_cancel(comm, status);
    }
    stream_destroy(timer.stream);
    exchange_destroy(timer.ring);
    device_release(comm->device, timer.data);
    free(places);
    return status;
}
