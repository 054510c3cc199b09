/* The queue of exchanges. All ordering between streams happens here, alike for every transport. */
#include "base/host.h"
#include "comm/bruck.h"
#include "comm/transport.h"
#include "device/timeline.h"

#include <stdlib.h>

static const int64_t COLLECTIVE_LIMIT = (int64_t)1 << 30;

typedef enum { IDLE, QUEUED, DELAYED, STARTED, FINISHED, IN_LINE } Phase;

struct Exchange {
    Comm *comm;
    Operation operation;
    Event *ready; /* on the caller's stream: the buffers may be used; then, a delay is over */
    Event *done;  /* on the exchange stream */
    Phase phase;
    Stream *line; /* the caller's, if it runs there */
    Exchange *next;
};

static void list_transfers(Exchange *exchange, const Transfer *transfers, int count)
{
    Operation *plan = &exchange->operation;
    int(*listed)[2] = exchange->comm->listed;
    for (int t = 0; t < count; t++) {
        if (transfers[t].bytes > 0) {
            plan->tags[plan->count] = listed[transfers[t].peer][transfers[t].direction]++;
            plan->transfers[plan->count++] = transfers[t];
        }
    }
    for (int t = 0; t < plan->count; t++) {
        listed[plan->transfers[t].peer][plan->transfers[t].direction] = 0;
    }
}

static Status fill_plan(Exchange *exchange, const Transfer *transfers, int count)
{
    TRY(ALLOCATE(exchange->operation.transfers, count));
    TRY(ALLOCATE(exchange->operation.tags, count));
    list_transfers(exchange, transfers, count);
    TRY(event_create_untimed(exchange->comm->device, &exchange->ready));
    return event_create_untimed(exchange->comm->device, &exchange->done);
}

Status transfers_add(Transfers *transfers, Transfer transfer)
{
    TRY(RESERVE(transfers->each, transfers->capacity, transfers->count + 1));
    transfers->each[transfers->count++] = transfer;
    return OK;
}

Status exchange_create(Comm *comm, const char *name, const Transfer *transfers, int count,
                       Exchange **exchange)
{
    TRY(ALLOCATE(*exchange, 1));
    **exchange = (Exchange){.comm = comm, .operation.name = name};
    Status status = fill_plan(*exchange, transfers, count);
    if (status) {
        exchange_destroy(*exchange);
        *exchange = NULL;
    }
    return status;
}

void exchange_destroy(Exchange *exchange)
{
    if (!exchange) {
        return;
    }
    /* Only a failure leaves an exchange unfinished, and its buffers are about to go. */
    if (exchange->phase != IDLE) {
        comm_cancel(exchange->comm, OK);
    }
    event_destroy(exchange->ready);
    event_destroy(exchange->done);
    free(exchange->operation.transfers);
    free(exchange->operation.tags);
    free(exchange);
}

Status exchange_replace(Comm *comm, const char *name, const Transfer *transfers, int count,
                        Exchange **exchange)
{
    exchange_destroy(*exchange);
    return exchange_create(comm, name, transfers, count, exchange);
}

/* The check back end sees every transport as work on a stream, as NCCL's is. So it also finds the
 * races that MPI's waits on the host happen to hide. */
static Status declare(const Operation *operation, Halves halves, Stream *stream)
{
    for (int t = 0; t < operation->count; t++) {
        const Transfer *transfer = &operation->transfers[t];
        Access access = {transfer->data, transfer->bytes, transfer->direction == RECEIVE};
        bool is_left_out = halves == (access.writes ? HALF_OF_SENDS : HALF_OF_RECEIVES);
        TRY(is_left_out ? OK : stream_declare(stream, operation->name, &access, 1));
    }
    Access accesses[] = {WRITES(operation->data, operation->bytes),
                         READS(operation->most_items, operation->most_items ? sizeof(int64_t) : 0)};
    return stream_declare(stream, operation->name, accesses, COUNT_OF(accesses));
}

Range operation_contribution(const Operation *operation, int rank, int ranks)
{
    if (operation->kind == OPERATION_ALL_GATHER_V) {
        const int64_t *own = &operation->offsets[rank];
        return (Range){own[0] * operation->item_bytes, (own[1] - own[0]) * operation->item_bytes};
    }
    if (operation->kind == OPERATION_ALL_GATHER) {
        return (Range){operation->bytes / ranks * rank, operation->bytes / ranks};
    }
    bool is_silent = operation->kind == OPERATION_BROADCAST && operation->root != rank;
    return (Range){0, is_silent ? 0 : operation->bytes};
}

/* Counts the operation, and returns how long the simulated link takes over it. */
static double account(Comm *comm, const Operation *operation)
{
    Traffic *traffic = &comm->traffic;
    int ranks = comm->world->size;
    if (operation->kind != OPERATION_PLAN) {
        int64_t given = operation_contribution(operation, comm->world->rank, ranks).count;
        traffic_add(traffic, operation->is_bulk
                                 ? traffic_of_bulk_sum(ranks, given)
                                 : (Traffic){.collectives = 1, .collective_bytes = given});
        return link_collective_seconds(comm->slowdown.link, ranks, operation->bytes);
    }
    int64_t bytes[] = {[SEND] = 0, [RECEIVE] = 0};
    for (int t = 0; t < operation->count; t++) {
        bytes[operation->transfers[t].direction] += operation->transfers[t].bytes;
        traffic->messages += operation->transfers[t].direction == SEND;
    }
    traffic->message_bytes += bytes[SEND];
    return link_plan_seconds(comm->slowdown.link, bytes[SEND], bytes[RECEIVE]);
}

static Status prepare(Exchange *exchange)
{
    Comm *comm = exchange->comm;
    TRY(stream_wait(comm->stream, exchange->ready));
    TRY(span_begin(comm->stream, SPAN_COMMUNICATION, exchange->operation.name));
    TRY(declare(&exchange->operation, HALVES_BOTH, comm->stream));
    exchange->phase = DELAYED;
    double delay = account(comm, &exchange->operation);
    if (delay == 0) {
        return OK;
    }
    TRY(stream_pause(comm->stream, delay));
    return event_record(exchange->ready, comm->stream);
}

/* Moves the oldest exchange on, waiting at most `patience` for its data, and for its delay. */
static Status advance_oldest(Comm *comm, double patience)
{
    Exchange *oldest = comm->queue;
    while (oldest->phase < STARTED) {
        bool ready = !comm->transport->advance;
        if (!ready) {
            TRY(event_poll(oldest->ready, patience, &ready));
        }
        if (!ready) {
            return OK;
        }
        if (oldest->phase == QUEUED) {
            TRY(prepare(oldest));
        } else {
            TRY(comm->transport->start(comm, &oldest->operation));
            oldest->phase = STARTED;
        }
    }

    bool done = true;
    TRY(comm->transport->advance ? comm->transport->advance(comm, &oldest->operation, &done) : OK);
    if (done) {
        TRY(span_end(comm->stream));
        TRY(event_record(oldest->done, comm->stream));
        oldest->phase = FINISHED;
        comm->queue = oldest->next;
    }
    return OK;
}

static bool has_in_line(const Comm *comm)
{
    const Link *link = &comm->slowdown.link;
    return comm->transport->queue_in_line && link->latency == 0 && link->seconds_per_byte == 0;
}

/* A short operation takes less time than the events that would pass it to the exchange stream and
 * back, or that would time it. So it runs on the caller's stream, if the transport can do that. */
static bool fits_in_line(const Comm *comm, const Operation *operation)
{
    return has_in_line(comm) && comm->transport->fits_in_line(comm, operation);
}

/* Between shares of a GPU there is no link whose time a kernel could hide, and under MPS those
 * events take tens of microseconds. */
bool comm_overlaps(const Comm *comm)
{
    const Placement *placement = comm->placement;
    bool is_on_shares = placement->shared_gpu && placement->peer_path == PEERS_DIRECT;
    return !comm->slowdown.blocks && !(is_on_shares && has_in_line(comm));
}

static Status queue_in_line(Comm *comm, const Operation *operation, Halves halves, Stream *stream)
{
    bool is_traced = timeline_is_tracing(comm->device->timeline);
    if (halves != HALF_OF_RECEIVES) {
        account(comm, operation);
    }
    TRY(span_begin(stream, is_traced ? SPAN_IN_LINE : SPAN_COMPUTE, operation->name));
    TRY(declare(operation, halves, stream));
    TRY(comm->transport->queue_in_line(comm, operation, halves, stream, !is_traced));
    return span_end(stream);
}

/* Plans share their channels, so this must come before the next one. */
static Status receive_in_line(Comm *comm)
{
    Exchange *exchange = comm->in_line;
    comm->in_line = NULL;
    return exchange ? queue_in_line(comm, &exchange->operation, HALF_OF_RECEIVES, exchange->line)
                    : OK;
}

static Status end_in_line(Exchange *exchange, Stream *into)
{
    Comm *comm = exchange->comm;
    TRY(comm->in_line == exchange ? receive_in_line(comm) : OK);
    exchange->phase = IDLE;
    if (into == exchange->line) {
        return OK;
    }
    TRY(event_record(exchange->done, exchange->line));
    return stream_wait(into, exchange->done);
}

Status comm_fork(Comm *comm, Stream *after, Stream **beside)
{
    *beside = comm->slowdown.blocks ? after : comm->stream;
    TRY(event_record(comm->forked, after));
    return stream_wait(*beside, comm->forked);
}

Status comm_begin_exports(const Comm *comm, Stream *stream)
{
    return span_begin(stream, stream == comm->stream ? SPAN_COMMUNICATION : SPAN_COMPUTE,
                      "exports");
}

/* Queues the sends now and the receives at the end, or with HALVES_BOTH all now. A message that
 * outgrows the mailbox needs its receiver to start as early. It does: a plan with such a message
 * never runs in halves. */
static Status begin_in_line(Exchange *exchange, Halves halves, Stream *after)
{
    Comm *comm = exchange->comm;
    exchange->phase = IN_LINE;
    exchange->line = after;
    comm->in_line = halves == HALF_OF_SENDS ? exchange : NULL;
    return queue_in_line(comm, &exchange->operation, halves, after);
}

Status exchange_begin(Exchange *exchange, Stream *after)
{
    Comm *comm = exchange->comm;
    if (exchange->operation.kind == OPERATION_PLAN && exchange->operation.count == 0) {
        return OK;
    }
    TRY(receive_in_line(comm));
    if (comm->handed_over == 0 && after != comm->stream && has_in_line(comm)) {
        if (!comm->slowdown.blocks && fits_in_line(comm, &exchange->operation)) {
            return begin_in_line(exchange,
                                 comm->transport->has_halves ? HALF_OF_SENDS : HALVES_BOTH, after);
        }
        if (!comm_overlaps(comm)) {
            return begin_in_line(exchange, HALVES_BOTH, after);
        }
    }
    comm->handed_over++;
    comm->handovers++;
    TRY(event_record(exchange->ready, after));
    Exchange **end = &comm->queue;
    while (*end) {
        end = &(*end)->next;
    }
    *end = exchange;
    exchange->next = NULL;
    exchange->phase = QUEUED;

    /* A transport that the host drives starts in exchange_end, once the kernels are queued. */
    if (!comm->transport->advance) {
        TRY(advance_oldest(comm, 0));
    }
    return comm->slowdown.blocks ? exchange_end(exchange, after) : OK;
}

Status exchange_end(Exchange *exchange, Stream *into)
{
    if (exchange->phase == IDLE) {
        return OK;
    }
    Comm *comm = exchange->comm;
    if (exchange->phase == IN_LINE) {
        return end_in_line(exchange, into);
    }
    comm->handed_over--;
    /* The span opens when `into` runs out of other work, and closes when it may go on. A forked
     * stream has the exchange's own. */
    bool is_exposed = into != comm->stream;
    TRY(is_exposed ? span_begin(into, SPAN_EXPOSED, "wait") : OK);
    for (double since = host_seconds(); exchange->phase != FINISHED;) {
        Exchange *oldest = comm->queue;
        Phase before = oldest->phase;
        TRY(advance_oldest(comm, 0.01));
        if (oldest->phase == before) {
            TRY(comm_pause(comm, since));
        } else {
            since = host_seconds();
        }
    }
    exchange->phase = IDLE;
    TRY(stream_wait(into, exchange->done));
    return is_exposed ? span_end(into) : OK;
}

static Exchange *reuse_collective(Comm *comm, Operation operation)
{
    Exchange *collective = comm->collective;
    operation.transfers = collective->operation.transfers;
    operation.tags = collective->operation.tags;
    collective->operation = operation;
    return collective;
}

static Status gather_in_rounds(Comm *comm, Stream *stream, const Operation *operation)
{
    GatherV gather = {operation->item_bytes, operation->offsets, comm->world->size};
    comm->traffic.collectives++;
    for (int distance = 1; distance < gather.ranks; distance *= 2) {
        BruckMove moves[BRUCK_MOVES];
        Transfer transfers[BRUCK_MOVES];
        int count = bruck_round(gather, comm->world->rank, distance, moves);
        for (int m = 0; m < count; m++) {
            transfers[m] =
                (Transfer){moves[m].sends ? SEND : RECEIVE, moves[m].peer,
                           (char *)operation->data + moves[m].bytes.first, moves[m].bytes.count};
        }
        Exchange *round =
            reuse_collective(comm, (Operation){OPERATION_PLAN, .name = operation->name});
        list_transfers(round, transfers, count);
        TRY(exchange_begin(round, stream));
        TRY(exchange_end(round, stream));
    }
    return OK;
}

static Status run_collective(Comm *comm, Stream *stream, const char *name, Operation operation)
{
    if (operation.bytes > COLLECTIVE_LIMIT) {
        return failure("%s: more than 1 GiB in one collective", name);
    }
    if (comm->world->size == 1 || operation.bytes == 0) {
        return OK;
    }
    operation.name = name;
    if (operation.kind == OPERATION_ALL_GATHER_V && comm->world->size > FEW_RANKS) {
        return gather_in_rounds(comm, stream, &operation);
    }
    if (fits_in_line(comm, &operation)) {
        return queue_in_line(comm, &operation, HALVES_BOTH, stream);
    }
    Exchange *collective = reuse_collective(comm, operation);
    TRY(exchange_begin(collective, stream));
    return exchange_end(collective, stream);
}

Status comm_reduce(Comm *comm, Stream *stream, int64_t *values, int64_t count, Reduction reduction)
{
    return run_collective(comm, stream, "all-reduce",
                          (Operation){.kind = OPERATION_REDUCE,
                                      .data = values,
                                      .bytes = BYTES_OF(*values, count),
                                      .reduction = reduction});
}

Status comm_bulk_sum(Comm *comm, Stream *stream, int64_t *values, int64_t count)
{
    return run_collective(comm, stream, "all-reduce",
                          (Operation){.kind = OPERATION_REDUCE,
                                      .data = values,
                                      .bytes = BYTES_OF(*values, count),
                                      .reduction = REDUCE_SUM,
                                      .is_bulk = true});
}

Status comm_broadcast(Comm *comm, Stream *stream, void *data, int64_t bytes, int root)
{
    return run_collective(
        comm, stream, "broadcast",
        (Operation){.kind = OPERATION_BROADCAST, .data = data, .bytes = bytes, .root = root});
}

Status comm_all_gather(Comm *comm, Stream *stream, void *data, int64_t bytes)
{
    return comm_all_gather_front(comm, stream, data, 1, bytes, NULL);
}

Status comm_all_gather_front(Comm *comm, Stream *stream, void *data, int64_t item_bytes,
                             int64_t items, const int64_t *most_items)
{
    return run_collective(comm, stream, "all-gather",
                          (Operation){.kind = OPERATION_ALL_GATHER,
                                      .data = data,
                                      .bytes = item_bytes * items * comm->world->size,
                                      .item_bytes = item_bytes,
                                      .most_items = most_items});
}

Status comm_all_gather_v(Comm *comm, Stream *stream, void *data, int64_t item_bytes,
                         const int64_t *offsets)
{
    return run_collective(comm, stream, "all-gather",
                          (Operation){.kind = OPERATION_ALL_GATHER_V,
                                      .data = data,
                                      .bytes = offsets[comm->world->size] * item_bytes,
                                      .item_bytes = item_bytes,
                                      .offsets = offsets});
}
