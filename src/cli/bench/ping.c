#include "cli/bench/ping.h"

#include <stdlib.h>

enum { ALL_PAIRS_LIMIT = 8 };

static bool is_chosen(const Place *places, int ranks, int nodes, int from, int to)
{
    Place a = places[from];
    Place b = places[to];
    int nodes_apart = abs(a.node - b.node);
    return ranks <= ALL_PAIRS_LIMIT || (a.node == b.node && b.node_rank == a.node_rank + 1) ||
           (a.node_rank == b.node_rank && (nodes_apart == 1 || nodes_apart == nodes - 1));
}

static Status list_pairs(const World *world, const Place *places, RankPair **pairs, int *count)
{
    int64_t capacity = 0;
    for (int from = 0; from < world->size; from++) {
        for (int to = from + 1; to < world->size; to++) {
            if (is_chosen(places, world->size, world->nodes, from, to)) {
                TRY(RESERVE(*pairs, capacity, *count + 1));
                (*pairs)[(*count)++] = (RankPair){from, to, places[from].node != places[to].node};
            }
        }
    }
    return OK;
}

Status ping_choose_pairs(World *world, RankPair **pairs, int *count)
{
    Place *places;
    *pairs = NULL;
    *count = 0;
    TRY(world_all_gather(world, &(Place){world->node, world->node_rank}, sizeof *places, &places));
    Status status = world_agree(world, list_pairs(world, places, pairs, count));
    free(places);
    return status;
}

typedef struct {
    Runtime *runtime;
    RankPair pair;
    int64_t bytes; /* 0 on the ranks that stand by */
    int trips;     /* for each wait of the host */
    Memory memory;
    unsigned char *host;
    unsigned char *device; /* what leaves, and what comes back */
    Exchange *legs[2];
} Ping;

static unsigned char byte_at(const Ping *ping, int64_t index)
{
    return (unsigned char)(1 + (index + ping->pair.from + 7 * (int64_t)ping->pair.to) % 251);
}

static void take_arrays(Memory *memory, Ping *ping)
{
    MEMORY_TAKE_IN(memory, IN_HOST, ping->host, 2 * (double)ping->bytes);
    MEMORY_TAKE(memory, ping->device, 2 * (double)ping->bytes);
}

void ping_count_memory(Memory *counter, int64_t bytes)
{
    take_arrays(counter, &(Ping){.bytes = bytes});
}

static Status prepare(Ping *ping)
{
    Runtime *runtime = ping->runtime;
    int64_t bytes = ping->bytes;
    bool leads = runtime->world->rank == ping->pair.from;
    take_arrays(&ping->memory, ping);
    TRY(memory_check(&ping->memory));
    for (int64_t i = 0; leads && i < bytes; i++) {
        ping->host[i] = byte_at(ping, i);
    }
    TRY(runtime_copy(runtime, ping->device, ping->host, 2 * bytes));

    int peer = leads ? ping->pair.to : ping->pair.from;
    Transfer out = {leads ? SEND : RECEIVE, peer, ping->device, bytes};
    Transfer back = {leads ? RECEIVE : SEND, peer, ping->device + leads * bytes, bytes};
    TRY(exchange_create(runtime->comm, "ping", &out, 1, &ping->legs[0]));
    return exchange_create(runtime->comm, "pong", &back, 1, &ping->legs[1]);
}

static Status travel(void *context)
{
    const Ping *ping = context;
    for (int leg = 0; leg < 2 * ping->trips; leg++) {
        TRY(exchange_begin(ping->legs[leg % 2], ping->runtime->compute));
        TRY(exchange_end(ping->legs[leg % 2], ping->runtime->compute));
    }
    return runtime_synchronize(ping->runtime);
}

static Status check(const Ping *ping)
{
    Runtime *runtime = ping->runtime;
    if (runtime->world->rank != ping->pair.from) {
        return OK;
    }
    TRY(stream_copy(runtime->compute, ping->host, ping->device + ping->bytes, ping->bytes));
    TRY(runtime_synchronize(runtime));
    for (int64_t i = 0; i < ping->bytes; i++) {
        if (ping->host[i] != byte_at(ping, i)) {
            return failure("the %s transport damaged data between ranks %d and %d",
                           TRANSPORT_NAMES[comm_transport(runtime->comm)], ping->pair.from,
                           ping->pair.to);
        }
    }
    return OK;
}

static Status measure(Ping *ping, Measurement *one_way)
{
    World *world = ping->runtime->world;
    TRY(world_agree(world, prepare(ping)));
    TRY(travel(ping)); /* which sets the connection up */
    TRY(bench_time(world, travel, ping, 0.03, 5, one_way));
    one_way->median /= 2 * ping->trips;
    return world_agree(world, check(ping));
}

Status ping_time(Runtime *runtime, RankPair pair, int64_t bytes, Measurement *one_way)
{
    int rank = runtime->world->rank;
    Ping ping = {.runtime = runtime,
                 .memory.runtime = runtime,
                 .pair = pair,
                 .bytes = rank == pair.from || rank == pair.to ? bytes : 0,
                 .trips = bytes < 1 << 20 ? 4 : 1};
    Status status = runtime_drain(runtime, measure(&ping, one_way));
    exchange_destroy(ping.legs[0]);
    exchange_destroy(ping.legs[1]);
    memory_release(&ping.memory);
    return status;
}
