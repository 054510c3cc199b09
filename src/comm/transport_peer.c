/* The peer transport: the ranks of one node write into each other's device memory, by the protocol
 * of kernels/peer/peer.h. An operation is a kernel on a stream, and the host takes no part. */
#include "base/host.h"
#include "comm/transport.h"
#include "comm/watchdog.h"
#include "device/shared_memory.h"
#include "device/timeline.h"
#include "kernels/peer/table.h"

#include <pthread.h>
#include <stdlib.h>

/* A kernel's wait outlasts the watchdog's, which can say more of the cause. But in the probe it
 * ends first: the ranks can then still agree on another transport. */
static const double LATER_SECONDS = 10;
static const double PROBE_SHARE = 0.5;
static const double LONGEST_SECONDS = 86400;

static const int64_t IN_LINE_BYTES = 2 << 20;
static const int64_t SHORT_REDUCTION_BYTES = 1 << 15;

typedef struct {
    PeerKernels kernels;
    PeerJob job;      /* with no messages */
    int plan_stripes; /* the rest are for collectives, which may overlap a plan */
    SharedHandle handle;
    pthread_t heart;
    bool is_beating;
} Peers;

static double patience(const Comm *comm)
{
    double limit = watchdog_limit(comm->world);
    return isinf(comm->limit) ? fmin(limit + LATER_SECONDS, LONGEST_SECONDS)
                              : PROBE_SHARE * fmin(comm->limit, limit);
}

/* It has a thread of its own, as the main one may be blocked in a call to the device. */
static void *beat(void *argument)
{
    PeerControl *control = argument;
    while (!__atomic_load_n(&control->is_cancelled, __ATOMIC_RELAXED)) {
        host_sleep(PEER_BEAT_SECONDS);
        __atomic_fetch_add(&control->beats, 1, __ATOMIC_RELAXED);
    }
    return NULL;
}

static Status find_lost_peer(void *context)
{
    const Comm *comm = context;
    const Peers *peers = comm->state;
    int64_t lost = __atomic_load_n(&peers->job.control->lost_peer, __ATOMIC_RELAXED);
    return lost ? failure("the device has given up waiting for rank %d", (int)lost - 1) : OK;
}

static Status create_mailbox(Comm *comm, int stripes)
{
    Peers *peers = comm->state;
    PeerJob *job = &peers->job;
    peers->plan_stripes = stripes;
    job->layout = (PeerLayout){comm->world->size, stripes + (int)size_max(stripes / 2, 2),
                               peers->kernels.round_bytes / stripes};
    job->rank = comm->world->rank;
    TRY(device_allocate_pinned(comm->device, sizeof *job->control, &job->control));
    *job->control = (PeerControl){0};
    int error = pthread_create(&peers->heart, NULL, beat, job->control);
    if (error) {
        return failure("cannot start a thread: %s", strerror(error));
    }
    peers->is_beating = true;
    comm->device->doubt = (Doubt){find_lost_peer, comm};
    timeline_follow(comm->device->timeline, &job->control->nanoseconds);
    char **own = &job->mailbox[job->rank];
    TRY(shared_memory_create(comm->device, peer_mailbox_bytes(job->layout), &peers->handle, own));
    /* The slots too, as compute-sanitizer's initcheck cannot see another process fill them. */
    TRY(stream_zero(comm->stream, *own, peer_mailbox_bytes(job->layout)));
    return stream_synchronize(comm->stream);
}

static Status map_mailboxes(Comm *comm, const SharedHandle *handles)
{
    PeerJob *job = &((Peers *)comm->state)->job;
    for (int peer = 0; peer < job->layout.ranks; peer++) {
        if (peer != job->rank) {
            TRY(status_at(shared_memory_map(comm->device, peer_mailbox_bytes(job->layout),
                                            &handles[peer], &job->mailbox[peer]),
                          "rank %d cannot reach the memory of rank %d", job->rank, peer));
        }
    }
    return OK;
}

static Status open_peer(Comm *comm)
{
    World *world = comm->world;
    TRY(world_agree(world, host_allocate(1, sizeof(Peers), &comm->state)));
    Peers *peers = comm->state;
    peers->kernels = peer_kernels(comm->device);
    int64_t stripes = peers->kernels.stripes;
    TRY(world_reduce(world, &stripes, 1, REDUCE_MIN));
    TRY(world_agree(world, create_mailbox(comm, (int)stripes)));
    SharedHandle *handles;
    TRY(world_all_gather(world, &peers->handle, sizeof peers->handle, &handles));
    Status status = map_mailboxes(comm, handles);
    free(handles);
    return world_agree(world, status);
}

static void cancel_peer(Comm *comm)
{
    const Peers *peers = comm->state;
    if (peers && peers->job.control) {
        __atomic_store_n(&peers->job.control->is_cancelled, 1, __ATOMIC_RELAXED);
    }
}

/* CUDA forbids freeing memory that another process has mapped. So unless all ranks leave together,
 * the mailbox stays until the process ends. */
static Status release_peer(Comm *comm, bool together)
{
    Peers *peers = comm->state;
    if (!peers) {
        return OK;
    }
    const PeerJob *job = &peers->job;
    int64_t bytes = peer_mailbox_bytes(job->layout);
    for (int peer = 0; peer < job->layout.ranks; peer++) {
        if (peer != job->rank && job->mailbox[peer]) {
            shared_memory_unmap(comm->device, bytes, job->mailbox[peer]);
        }
    }
    Status status = together ? world_barrier(comm->world) : OK;
    if (together && !status && job->mailbox[job->rank]) {
        shared_memory_destroy(comm->device, bytes, &peers->handle, job->mailbox[job->rank]);
    }
    if (peers->is_beating) {
        pthread_join(peers->heart, NULL);
    }
    comm->device->doubt = (Doubt){0};
    timeline_follow(comm->device->timeline, NULL);
    device_release_pinned(comm->device, job->control);
    free(peers);
    comm->state = NULL;
    return status;
}

/* A job has one message each way for each peer, so the first with each go together, and so on. */
static Status queue_plan(const Peers *peers, PeerJob *job, const Operation *plan, Halves halves,
                         Stream *stream)
{
    job->stripes = peers->plan_stripes;
    for (int tag = 0, left = plan->count; left > 0; tag++) {
        PeerJob of_tag = *job;
        bool has_any = false;
        for (int t = 0; t < plan->count; t++) {
            const Transfer *transfer = &plan->transfers[t];
            bool sends = transfer->direction == SEND;
            left -= plan->tags[t] == tag;
            if (plan->tags[t] == tag && halves != (sends ? HALF_OF_RECEIVES : HALF_OF_SENDS)) {
                (sends ? of_tag.send : of_tag.receive)[transfer->peer] =
                    (PeerMessage){transfer->data, transfer->bytes};
                has_any = true;
            }
        }
        TRY(has_any ? peers->kernels.run(stream, &of_tag) : OK);
    }
    return OK;
}

static PeerMessage contribution_of(const Comm *comm, const Operation *operation, int rank)
{
    Range bytes = operation_contribution(operation, rank, comm->world->size);
    return (PeerMessage){(char *)operation->data + bytes.first, bytes.count};
}

/* Each rank reduces a part, and then hands it round. That moves each value twice, and not once for
 * each rank. */
static Status queue_long_reduction(const Peers *peers, PeerJob *job, const Operation *reduction,
                                   Stream *stream)
{
    Range words = {0, reduction->bytes / (int64_t)sizeof(int64_t)};
    PeerMessage parts[PEER_RANKS];
    for (int rank = 0; rank < job->layout.ranks; rank++) {
        Range part = range_part(words, job->layout.ranks, rank);
        parts[rank] = (PeerMessage){(char *)reduction->data + BYTES_OF(int64_t, part.first),
                                    BYTES_OF(int64_t, part.count)};
    }
    PeerJob gather = *job;
    gather.merge = PEER_COPY;
    for (int peer = 0; peer < job->layout.ranks; peer++) {
        if (peer != job->rank) {
            job->send[peer] = gather.receive[peer] = parts[peer];
            job->receive[peer] = gather.send[peer] = parts[job->rank];
        }
    }
    TRY(peers->kernels.run(stream, job));
    return peers->kernels.run(stream, &gather);
}

static Status queue(Comm *comm, const Operation *operation, Halves halves, Stream *stream,
                    bool is_timed)
{
    static const PeerMerge MERGES[] = {
        [REDUCE_SUM] = PEER_SUM, [REDUCE_MIN] = PEER_MIN, [REDUCE_MAX] = PEER_MAX};
    const Peers *peers = comm->state;
    PeerJob job = peers->job;
    job.is_in_line = stream != comm->stream;
    job.is_timed = is_timed;
    job.name = operation->name;
    job.patience = patience(comm);
    /* Under MPS a kernel outlives a process that is killed. */
    job.longest = comm->placement->under_mps ? job.patience : LONGEST_SECONDS;
    if (operation->kind == OPERATION_PLAN) {
        return queue_plan(peers, &job, operation, halves, stream);
    }
    job.first_stripe = peers->plan_stripes;
    job.stripes = job.layout.stripes - job.first_stripe;
    job.merge = operation->kind == OPERATION_REDUCE ? MERGES[operation->reduction] : PEER_COPY;
    job.most_items = operation->most_items;
    job.item_bytes = operation->item_bytes;
    if (operation->kind == OPERATION_REDUCE && operation->bytes > SHORT_REDUCTION_BYTES) {
        return queue_long_reduction(peers, &job, operation, stream);
    }
    for (int peer = 0; peer < job.layout.ranks; peer++) {
        if (peer != job.rank) {
            job.send[peer] = contribution_of(comm, operation, job.rank);
            job.receive[peer] = contribution_of(comm, operation, peer);
        }
    }
    return peers->kernels.run(stream, &job);
}

static Status start(Comm *comm, const Operation *operation)
{
    return queue(comm, operation, HALVES_BOTH, comm->stream, false);
}

/* A plan's sends must fit one round, so that they never wait for their own receives. Past the bound
 * on all bytes, the copies would take longer than the way over the exchange stream. */
static bool fits_in_line(const Comm *comm, const Operation *operation)
{
    const Peers *peers = comm->state;
    int64_t bytes = 0;
    for (int t = 0; t < operation->count; t++) {
        if (operation->tags[t] > 0 || operation->transfers[t].bytes > peers->kernels.round_bytes) {
            return false;
        }
        bytes += operation->transfers[t].bytes;
    }
    return bytes <= IN_LINE_BYTES;
}

static const char *stalled(const Comm *comm)
{
    const Peers *peers = comm->state;
    return __atomic_load_n(&peers->job.control->stalled, __ATOMIC_RELAXED);
}

const Transport PEER_TRANSPORT = {.probes_all_pairs = true,
                                  .has_halves = true,
                                  .open = open_peer,
                                  .close = cancel_peer,
                                  .release = release_peer,
                                  .start = start,
                                  .fits_in_line = fits_in_line,
                                  .queue_in_line = queue,
                                  .stalled = stalled};
