/* Proves a transport with known data before a run relies on it. */
#include "base/host.h"
#include "comm/transport.h"

#include <stdlib.h>

/* Each operation is tried at a size that libraries send eagerly, and at one that takes their route
 * for bulk data. */
enum { FEW_WORDS = 1, MANY_WORDS = 32768 };

/* Between each two ranks of a node: 2 MiB. */
enum { PAIR_WORDS = 1 << 18 };

/* The parts of the probe, each of so many words. All ranks share one more for the all-gather. */
enum { SENT, RECEIVED, SUMMED, BROADCAST, GATHERED };

typedef struct {
    Comm *comm;
    const Place *places; /* of all ranks */
    Stream *stream;
    int64_t words; /* in a part */
    Exchange *exchange;
    int64_t *device;
    int64_t *host;
} Probe;

static int64_t word(int rank, int64_t index)
{
    return ((int64_t)rank + 1) * 1000003 + index * 4294967311;
}

static int64_t gathered_words(const Probe *probe)
{
    return size_divide_up(probe->words, probe->comm->world->size);
}

static int64_t expected_word(const Probe *probe, int64_t index)
{
    int rank = probe->comm->world->rank;
    int size = probe->comm->world->size;
    switch (index / probe->words) {
    case SENT:
        return word(rank, index);
    case RECEIVED:
        return word((rank + 1) % size, index - probe->words);
    case SUMMED:
        return size * (word(0, index) + word(size - 1, index)) / 2;
    case BROADCAST:
        return word(size - 1, index);
    default:
        return word((int)((index - GATHERED * probe->words) / gathered_words(probe)), index);
    }
}

/* The host's words are this rank's, and go to the start of the device's. */
static Status allocate(Probe *probe, int64_t on_device, int64_t on_host)
{
    Comm *comm = probe->comm;
    TRY(stream_create(comm->device, "probe", PRIORITY_NORMAL, &probe->stream));
    TRY(device_allocate(comm->device, BYTES_OF(int64_t, on_device), &probe->device));
    TRY(device_allocate_pinned(comm->device, BYTES_OF(int64_t, on_host), &probe->host));
    for (int64_t i = 0; i < on_host; i++) {
        probe->host[i] = word(comm->world->rank, i);
    }
    return stream_copy(probe->stream, probe->device, probe->host, BYTES_OF(int64_t, on_host));
}

static Status run_plan(Probe *probe, const Transfer *transfers, int count)
{
    TRY(exchange_create(probe->comm, "probe", transfers, count, &probe->exchange));
    TRY(exchange_begin(probe->exchange, probe->stream));
    return exchange_end(probe->exchange, probe->stream);
}

static Status run_probe(Probe *probe)
{
    Comm *comm = probe->comm;
    int rank = comm->world->rank;
    int size = comm->world->size;
    int64_t part = probe->words;
    int64_t words = GATHERED * part + size * gathered_words(probe);
    int64_t bytes = BYTES_OF(int64_t, words);
    TRY(allocate(probe, words, words));

    int64_t *device = probe->device;
    Transfer transfers[] = {
        {SEND, (rank + size - 1) % size, device + SENT * part, BYTES_OF(int64_t, part)},
        {RECEIVE, (rank + 1) % size, device + RECEIVED * part, BYTES_OF(int64_t, part)},
    };
    TRY(run_plan(probe, transfers, COUNT_OF(transfers)));
    Stream *stream = probe->stream;
    TRY(comm_reduce(comm, stream, device + SUMMED * part, part, REDUCE_SUM));
    TRY(comm_broadcast(comm, stream, device + BROADCAST * part, BYTES_OF(int64_t, part), size - 1));
    TRY(comm_all_gather(comm, stream, device + GATHERED * part,
                        BYTES_OF(int64_t, gathered_words(probe))));
    TRY(stream_copy(stream, probe->host, device, bytes));
    TRY(comm_synchronize(comm, stream));

    for (int64_t i = 0; i < words; i++) {
        if (probe->host[i] != expected_word(probe, i)) {
            return failure("test data reached rank %d damaged", rank);
        }
    }
    return OK;
}

static Status probe_with(Comm *comm, const Place *places, Status (*run)(Probe *), int64_t words)
{
    Probe probe = {.comm = comm, .places = places, .words = words};
    Status status = run(&probe);
    if (status) {
        comm_cancel(comm, status);
    }
    stream_destroy(probe.stream);
    exchange_destroy(probe.exchange);
    device_release(comm->device, probe.device);
    device_release_pinned(comm->device, probe.host);
    return status;
}

/* The words from one rank to another lie at that other's place in the node, and arrive at the
 * sender's. */
static Status run_all_pairs(Probe *probe, Transfer *transfers)
{
    const Place *places = probe->places;
    World *world = probe->comm->world;
    int64_t part = probe->words;
    int64_t words = world->node_size * part;
    TRY(allocate(probe, 2 * words, words));
    int64_t *received = probe->device + words;
    int count = 0;
    for (int peer = 0; peer < world->size; peer++) {
        if (places[peer].node == world->node) {
            int64_t at = places[peer].node_rank * part;
            transfers[count++] =
                (Transfer){SEND, peer, probe->device + at, BYTES_OF(int64_t, part)};
            transfers[count++] = (Transfer){RECEIVE, peer, received + at, BYTES_OF(int64_t, part)};
        }
    }
    TRY(run_plan(probe, transfers, count));
    TRY(stream_copy(probe->stream, probe->host, received, BYTES_OF(int64_t, words)));
    TRY(comm_synchronize(probe->comm, probe->stream));
    for (int peer = 0; peer < world->size; peer++) {
        for (int64_t i = 0; places[peer].node == world->node && i < part; i++) {
            if (probe->host[places[peer].node_rank * part + i] !=
                word(peer, world->node_rank * part + i)) {
                return failure("test data from rank %d reached rank %d damaged", peer, world->rank);
            }
        }
    }
    return OK;
}

static Status probe_all_pairs(Probe *probe)
{
    Transfer *transfers;
    TRY(ALLOCATE(transfers, 2 * (int64_t)probe->comm->world->node_size));
    Status status = run_all_pairs(probe, transfers);
    free(transfers);
    return status;
}

static Status run_probes(Comm *comm, const Place *places)
{
    TRY(probe_with(comm, places, run_probe, FEW_WORDS));
    TRY(probe_with(comm, places, run_probe, MANY_WORDS));
    return comm->transport->probes_all_pairs ? probe_with(comm, places, probe_all_pairs, PAIR_WORDS)
                                             : OK;
}

/* The hosts' one collective comes first, as a rank leaves the probes when it fails. */
Status comm_probe(Comm *comm)
{
    World *world = comm->world;
    if (world->size == 1) {
        return OK;
    }
    Place *places = NULL;
    Status status =
        world_all_gather(world, &(Place){world->node, world->node_rank}, sizeof(Place), &places);
    status = status ? status : run_probes(comm, places);
    free(places);
    return status;
}
