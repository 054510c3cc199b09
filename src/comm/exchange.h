/* Communication between devices, ordered on streams.
 *
 * A Comm owns a high-priority exchange stream and one transport. Exchanges run on that stream, and
 * they and the collectives must begin in the same order on all ranks that take part.
 *
 *     exchange_begin(halo, compute);   what compute has queued so far may be sent
 *     ...                              queue kernels that need nothing remote
 *     exchange_end(halo, compute);     what compute queues from here on sees what arrived
 *
 * With peer or NCCL neither call waits for the device. MPI knows no streams, so with it the host
 * drives the transfers inside exchange_end, while the kernels queued before that run. The other
 * two run collectives and short plans on the caller's stream itself, so the caller must
 * order those that begin on different streams. */
#pragma once

#include "comm/link.h"
#include "comm/placement.h"
#include "comm/traffic.h"

typedef enum {
    TRANSPORT_AUTO,
    TRANSPORT_PEER,
    TRANSPORT_NCCL,
    TRANSPORT_MPI,
    TRANSPORT_STAGED
} TransportKind;

extern const char *const TRANSPORT_NAMES[];

typedef struct Comm Comm;
typedef struct Exchange Exchange;

/* Collective. Why the job cannot use this transport; OK if it can. */
Status comm_check_transport(World *world, const Placement *placement, TransportKind kind);

/* Collective. What `auto` tries first. If that is peer and its test fails, comm_create goes on. So
 * it does from an NCCL that is outrun. */
Status comm_choose_transport(World *world, const Placement *placement, TransportKind *kind);

/* Collective. What `auto` comes to then. */
Status comm_choose_without_peers(World *world, const Placement *placement, TransportKind *kind);

/* Whether `auto` gives up NCCL for MPI, at these bytes a second between nodes. */
bool comm_is_outrun(double rate, double rival_rate);

/* What to try if it does not work. */
const char *comm_remedy(TransportKind kind);

/* Collective. Sends checked data before it returns. Call comm_destroy afterwards, also if this
 * fails. */
Status comm_create(World *world, const Placement *placement, Device *device, TransportKind kind,
                   Comm **comm);

/* Streams must have finished its collectives. */
void comm_destroy(Comm *comm);

/* The same, collectively, which also frees what the other ranks have mapped. */
Status comm_destroy_together(Comm *comm);

/* After a failure, call this before waiting for any stream: it cancels what is under way. If that
 * hangs, the process ends with `cause`, or if that is OK, with an error of its own. */
void comm_cancel(Comm *comm, const Error *cause);

/* After comm_cancel: waits for what is left on the exchange stream. */
void comm_drain(Comm *comm);

/* Whether its collectives leave the host free. */
bool comm_runs_on_streams(const Comm *comm);

TransportKind comm_transport(const Comm *comm);

/* Ways to slow exchanges down, for comparison. A new Comm has none. */
typedef struct {
    bool blocks; /* exchange_begin holds its stream until the exchange is over */
    Link link;
} Slowdown;

/* On all ranks alike, with no exchange under way. */
void comm_set_slowdown(Comm *comm, Slowdown slowdown);
Slowdown comm_slowdown(const Comm *comm);

/* Whether kernels between exchange_begin and exchange_end run beside a long exchange. */
bool comm_overlaps(const Comm *comm);

/* What this rank has sent so far. */
Traffic comm_traffic(const Comm *comm);

/* For operations that go into a graph, or that the hosts make for an exchange. The first returns
 * the traffic that it replaces. */
Traffic comm_swap_traffic(Comm *comm, Traffic traffic);
void comm_add_traffic(Comm *comm, Traffic traffic);

/* Whether all ranks must capture an operation together, or none. Closing a Comm drops all graphs.
 */
bool comm_shares_graphs(const Comm *comm);

/* The operations so far that went to the exchange stream, and not in line on the caller's. */
int64_t comm_handovers(const Comm *comm);

/* Of NCCL, such as 22803 for 2.28.3; 0 in a build without it. */
int comm_nccl_version(void);

/* The host waits for `stream`, and meanwhile watches the transport for a lost peer. */
Status comm_synchronize(Comm *comm, Stream *stream);

typedef enum { SEND, RECEIVE } Direction;

/* Transfers between two ranks match in the order in which their plans list them. */
typedef struct {
    Direction direction;
    int peer;
    void *data; /* device memory */
    int64_t bytes;
} Transfer;

/* Start it zeroed, and free `each` afterwards. */
typedef struct {
    Transfer *each;
    int64_t count;
    int64_t capacity;
} Transfers;

Status transfers_add(Transfers *transfers, Transfer transfer);

/* A plan that can be run any number of times. Transfers of no bytes are dropped. `name` must
 * outlive the device. Not collective. */
Status exchange_create(Comm *comm, const char *name, const Transfer *transfers, int count,
                       Exchange **exchange);
void exchange_destroy(Exchange *exchange);

/* For a plan whose sizes change: the same in place of `*exchange`, which is NULL or has ended. The
 * host must have waited for the stream that it ended into. */
Status exchange_replace(Comm *comm, const char *name, const Transfer *transfers, int count,
                        Exchange **exchange);

/* A stream on which to prepare an exchange, and to begin or end it: after the work that `after` has
 * so far, and beside its later work. Where exchanges are to block, that is `after` itself. */
Status comm_fork(Comm *comm, Stream *after, Stream **beside);

/* Opens a span for kernels that prepare an exchange. On the forked stream they count as a part of
 * it, which other kernels hide. */
Status comm_begin_exports(const Comm *comm, Stream *stream);

Status exchange_begin(Exchange *exchange, Stream *after);
Status exchange_end(Exchange *exchange, Stream *into);

/* Collectives, in place on device memory, between what `stream` has queued and what it queues
 * next. Each moves at most 1 GiB in all. */
Status comm_reduce(Comm *comm, Stream *stream, int64_t *values, int64_t count, Reduction reduction);
Status comm_broadcast(Comm *comm, Stream *stream, void *data, int64_t bytes, int root);

/* A reduction so long that its bytes count among those of the messages; see traffic.h. */
Status comm_bulk_sum(Comm *comm, Stream *stream, int64_t *values, int64_t count);

/* `data` has `bytes` for each rank, in rank order; each rank has filled in its own. */
Status comm_all_gather(Comm *comm, Stream *stream, void *data, int64_t bytes);

/* The same, if only each rank's first `*most_items` items matter. That count is on the device, and
 * equal on all ranks. The later items may arrive or not. */
Status comm_all_gather_front(Comm *comm, Stream *stream, void *data, int64_t item_bytes,
                             int64_t items, const int64_t *most_items);

/* As world_all_gather_v. The offsets are on the host. Among more than FEW_RANKS it is a series of
 * exchanges, and ordered as those are. */
Status comm_all_gather_v(Comm *comm, Stream *stream, void *data, int64_t item_bytes,
                         const int64_t *offsets);
