/* A Comm's life: choosing its transport, waiting on it, and taking it down. */
#include "base/host.h"
#include "comm/bruck.h"
#include "comm/transport.h"
#include "comm/watchdog.h"
#include "device/timeline.h"
#include "kernels/peer/peer.h"

#include <math.h>
#include <sched.h>
#include <stdlib.h>

static const double START_SECONDS = 300; /* NCCL's set-up is slow on large jobs */
static const double PROBE_SECONDS = 30;
static const double CANCEL_SECONDS = 60;

/* Bytes a second. Where NCCL has no driver for the network it takes TCP, and stays under this. */
static const double SOCKET_RATE = 5e9;

const char *const TRANSPORT_NAMES[] = {"auto", "peer", "nccl", "mpi", "staged", NULL};

static const struct {
    const Transport *transport;
    const char *remedy;
} TRANSPORTS[] = {
    [TRANSPORT_PEER] =
        {&PEER_TRANSPORT,
         "an IOMMU or PCI access control can break direct links; try --transport nccl or staged"},
#ifdef SLABWISE_NCCL
    [TRANSPORT_NCCL] = {&NCCL_TRANSPORT, "NCCL_DEBUG=WARN says more; try NCCL_P2P_DISABLE=1, "
                                         "NCCL_SOCKET_IFNAME, or --transport staged"},
#endif
    [TRANSPORT_MPI] = {&MPI_TRANSPORT, "try --transport staged"},
    [TRANSPORT_STAGED] = {&STAGED_TRANSPORT, "check that MPI itself works between these nodes"},
};

int comm_nccl_version(void)
{
#ifdef SLABWISE_NCCL
    return nccl_version();
#else
    return 0;
#endif
}

/* NULL if there is none. */
static const char *obstacle_to_peers(const World *world, const Placement *placement)
{
    return world->nodes > 1           ? "the ranks are on several nodes"
           : world->size > PEER_RANKS ? "there are over 32 ranks"
           : placement->peer_path == PEERS_MIG_SLICES
               ? "MIG slices cannot reach each other's memory"
           : placement->peer_path == PEERS_UNLINKED ? "some of the GPUs have no direct link"
                                                    : NULL;
}

static Status check_own(const World *world, const Placement *placement, TransportKind kind)
{
    bool gpu = placement->kind == DEVICE_GPU;
    if (kind == TRANSPORT_PEER && obstacle_to_peers(world, placement)) {
        return failure("--transport peer: %s", obstacle_to_peers(world, placement));
    }
    if (kind == TRANSPORT_NCCL && !gpu) {
        return bad_input("--transport nccl needs GPUs; on the CPU use mpi, peer or staged");
    }
    if (kind == TRANSPORT_NCCL && !TRANSPORTS[kind].transport) {
        return failure("--transport nccl: this build of slabwise has no NCCL");
    }
    if (kind == TRANSPORT_MPI && gpu && !world_takes_gpu_memory()) {
        return failure("--transport mpi: this MPI is not CUDA-aware; use nccl or staged, or turn "
                       "its support on (conda-forge's Open MPI: OMPI_MCA_opal_cuda_support=true)");
    }
    return OK;
}

Status comm_check_transport(World *world, const Placement *placement, TransportKind kind)
{
    return world_agree(world, check_own(world, placement, kind));
}

/* The first that the job can use, from `*kind` on. */
static Status choose_from(World *world, const Placement *placement, TransportKind *kind)
{
    for (; *kind < TRANSPORT_STAGED; ++*kind) {
        Status lacking = comm_check_transport(world, placement, *kind);
        if (!lacking || !lacking->agreed) {
            return lacking;
        }
        status_free(lacking);
    }
    return OK;
}

Status comm_choose_without_peers(World *world, const Placement *placement, TransportKind *kind)
{
    /* The other two make ranks that share a GPU take more turns on it, and NCCL takes the MIG
     * slices of a card for one GPU. */
    *kind = placement->shared_card ? TRANSPORT_STAGED
            : world->size > 1      ? TRANSPORT_NCCL
                                   : TRANSPORT_MPI;
    return choose_from(world, placement, kind);
}

Status comm_choose_transport(World *world, const Placement *placement, TransportKind *kind)
{
    *kind = TRANSPORT_PEER;
    bool is_direct = placement->peer_path == PEERS_DIRECT && !obstacle_to_peers(world, placement);
    return is_direct && world->size > 1 ? OK : comm_choose_without_peers(world, placement, kind);
}

const char *comm_remedy(TransportKind kind)
{
    return TRANSPORTS[kind].remedy;
}

static Status create_parts(Comm *comm)
{
    TRY(ALLOCATE(comm->listed, comm->world->size));
    TRY(stream_create(comm->device, "exchange", PRIORITY_HIGH, &comm->stream));
    TRY(event_create_untimed(comm->device, &comm->reached));
    TRY(event_create_untimed(comm->device, &comm->forked));
    return exchange_create(comm, "collective", (Transfer[BRUCK_MOVES]){0}, BRUCK_MOVES,
                           &comm->collective);
}

/* A test is not the run's traffic, nor its memory. */
static Status end_test(Comm *comm, int64_t peak_bytes)
{
    comm->limit = INFINITY;
    comm->device->peak_bytes = peak_bytes;
    comm->traffic = (Traffic){0};
    return timeline_reset(comm->device->timeline);
}

/* A rank that fails here does not wait to agree: the others may be stuck until their deadline, and
 * would then report that instead of the cause. */
static Status open_transport(Comm *comm)
{
    comm->transport = TRANSPORTS[comm->kind].transport;
    comm->limit = START_SECONDS;
    TRY(comm->transport->open(comm));

    /* NCCL connects two ranks when they first exchange, which across nodes is still set-up. */
    bool connects = comm->kind == TRANSPORT_NCCL && comm->world->nodes > 1;
    comm->limit = connects ? START_SECONDS : PROBE_SECONDS;
    int64_t peak_bytes = comm->device->peak_bytes;
    TRY(comm_probe(comm));
    return end_test(comm, peak_bytes);
}

static Status create_with(World *world, const Placement *placement, Device *device,
                          TransportKind kind, Comm **comm)
{
    TRY(ALLOCATE(*comm, 1));
    **comm = (Comm){.world = world, .placement = placement, .device = device, .kind = kind};
    TRY(world_agree(world, create_parts(*comm)));
    Status status = open_transport(*comm);
    if (kind == TRANSPORT_PEER) { /* its waits end by themselves, so all ranks get here */
        status = world_agree(world, status);
    }
    status = status_at(status, "the %s transport does not work here (%s)", TRANSPORT_NAMES[kind],
                       comm_remedy(kind));
    if (status) {
        comm_cancel(*comm, status);
    }
    return status;
}

static Status time_network(Comm *comm, double *rate)
{
    int64_t peak_bytes = comm->device->peak_bytes;
    comm->limit = START_SECONDS;
    TRY(comm_time_network(comm, rate));
    return end_test(comm, peak_bytes);
}

bool comm_is_outrun(double rate, double rival_rate)
{
    return rate < SOCKET_RATE && rival_rate > 2 * rate;
}

/* Leaves the one to keep in `*comm`, and the other in `*rival`. */
static Status race(Comm **comm, double rate, Comm **rival)
{
    Comm *first = *comm;
    TransportKind kind = first->kind + 1;
    double rival_rate;
    TRY(choose_from(first->world, first->placement, &kind));
    TRY(create_with(first->world, first->placement, first->device, kind, rival));
    TRY(time_network(*rival, &rival_rate));
    if (comm_is_outrun(rate, rival_rate)) {
        log_warning(&first->world->log,
                    "between nodes %s carries only %.2g GB/s, so this run takes %s, which carries "
                    "%.2g GB/s; 'slabwise doctor' says more",
                    TRANSPORT_NAMES[first->kind], 1e-9 * rate, TRANSPORT_NAMES[kind],
                    1e-9 * rival_rate);
        *comm = *rival;
        *rival = first;
    }
    return OK;
}

Status comm_replace_if_outrun(Comm **comm)
{
    double rate;
    Comm *rival = NULL;
    TRY(time_network(*comm, &rate));
    Status status = comm_is_outrun(rate, INFINITY) ? race(comm, rate, &rival) : OK;
    comm_destroy(rival);
    return status;
}

static Status create_best(World *world, const Placement *placement, Device *device, Comm **comm)
{
    TransportKind kind;
    TRY(comm_choose_transport(world, placement, &kind));
    if (kind != TRANSPORT_PEER && placement->kind == DEVICE_GPU && world->size > 1) {
        const char *obstacle = obstacle_to_peers(world, placement);
        log_note(&world->log, "No direct exchanges between the GPUs: %s",
                 obstacle ? obstacle
                 : placement->peer_path == PEERS_IN_TURNS
                     ? "ranks share one without MPS"
                     : "PCIe between sockets may be slow, though --transport peer can use it");
    }
    Status status = create_with(world, placement, device, kind, comm);
    if (!status && kind == TRANSPORT_NCCL && world->nodes > 1) {
        return comm_replace_if_outrun(comm);
    }
    if (kind != TRANSPORT_PEER || !status || !status->agreed) {
        return status;
    }
    log_note(&world->log, "No direct exchanges between the GPUs: %s", status->message);
    status_free(status);
    status = comm_destroy_together(*comm);
    *comm = NULL;
    TRY(status);
    TRY(comm_choose_without_peers(world, placement, &kind));
    return create_with(world, placement, device, kind, comm);
}

Status comm_create(World *world, const Placement *placement, Device *device, TransportKind kind,
                   Comm **comm)
{
    *comm = NULL;
    if (kind == TRANSPORT_AUTO) {
        return create_best(world, placement, device, comm);
    }
    TRY(comm_check_transport(world, placement, kind));
    return create_with(world, placement, device, kind, comm);
}

void comm_cancel(Comm *comm, const Error *cause)
{
    if (!comm || !comm->transport) {
        return;
    }
    World *world = comm->world;
    Alarm *alarm;
    Wait wait = {"the transport to close", host_seconds(), watchdog_limit(world)};
    if (cause) {
        Status last_words = failure("%s", cause->message);
        last_words->code = cause->code;
        status_free(
            watchdog_end_after(world, fmin(CANCEL_SECONDS, wait.limit), last_words, &alarm));
    } else {
        status_free(watchdog_set_alarm(world, &wait, &alarm));
    }
    device_drop_graphs(comm->device); /* NCCL would wait for that */
    comm->transport->close(comm);
    watchdog_clear_alarm(world, alarm);
    comm->transport = NULL;
    comm->queue = comm->in_line = NULL;
}

void comm_drain(Comm *comm)
{
    if (comm && comm->stream) {
        status_free(stream_synchronize(comm->stream));
    }
}

static Status destroy(Comm *comm, bool together)
{
    if (!comm) {
        return OK;
    }
    comm_cancel(comm, OK);
    stream_destroy(comm->stream);
    const Transport *transport = TRANSPORTS[comm->kind].transport;
    Status status = transport->release ? transport->release(comm, together) : OK;
    exchange_destroy(comm->collective);
    event_destroy(comm->reached);
    event_destroy(comm->forked);
    free(comm->listed);
    free(comm);
    return status;
}

void comm_destroy(Comm *comm)
{
    status_free(destroy(comm, false));
}

Status comm_destroy_together(Comm *comm)
{
    return destroy(comm, true);
}

bool comm_runs_on_streams(const Comm *comm)
{
    return !TRANSPORTS[comm->kind].transport->advance;
}

TransportKind comm_transport(const Comm *comm)
{
    return comm->kind;
}

void comm_set_slowdown(Comm *comm, Slowdown slowdown)
{
    comm->slowdown = slowdown;
}

Traffic comm_traffic(const Comm *comm)
{
    return comm->traffic;
}

Slowdown comm_slowdown(const Comm *comm)
{
    return comm->slowdown;
}

Traffic comm_swap_traffic(Comm *comm, Traffic traffic)
{
    Traffic before = comm->traffic;
    comm->traffic = traffic;
    return before;
}

void comm_add_traffic(Comm *comm, Traffic traffic)
{
    traffic_add(&comm->traffic, traffic);
}

bool comm_shares_graphs(const Comm *comm)
{
    return TRANSPORTS[comm->kind].transport->shares_graphs;
}

int64_t comm_handovers(const Comm *comm)
{
    return comm->handovers;
}

static Status keep_watch(Comm *comm, double since)
{
    Timeline *timeline = comm->device->timeline;
    TRY(timeline_collect(timeline));
    DeviceProgress progress = timeline_progress(timeline);
    if (comm->transport && comm->transport->stalled) {
        const char *stalled = comm->transport->stalled(comm);
        progress.exchange = stalled ? stalled : progress.exchange;
        comm->unstalled_at = stalled ? comm->unstalled_at : host_seconds();
        since = stalled ? fmax(since, comm->unstalled_at) : since;
    }
    if (progress.passed != comm->passed) {
        comm->passed = progress.passed;
        comm->passed_at = host_seconds();
    }

    char exchange[64];
    Wait wait = {"its own device", fmax(since, comm->passed_at), INFINITY};
    if (progress.exchange) {
        snprintf(exchange, sizeof exchange, "the exchange '%s'", progress.exchange);
        wait.what = exchange;
        wait.limit = fmin(comm->limit, watchdog_limit(comm->world));
    }
    return watchdog_check(comm->world, &wait);
}

Status comm_pause(Comm *comm, double since)
{
    double now = host_seconds();
    if (now - since >= WATCHDOG_BRIEF_SECONDS) {
        TRY(keep_watch(comm, since));
    }
    /* CPU kernels need the core that a spinning host would take. */
    if (device_occupies_host(comm->device) ||
        (comm->device->kind != DEVICE_GPU && now - since > 200e-6)) {
        host_sleep(30e-6);
    } else {
        sched_yield();
    }
    return comm->transport->check_health ? comm->transport->check_health(comm) : OK;
}

Status comm_synchronize(Comm *comm, Stream *stream)
{
    TRY(span_flush(stream));
    TRY(event_record(comm->reached, stream));
    TRY(timeline_collect(comm->device->timeline));
    for (double since = host_seconds();;) {
        bool done;
        TRY(event_poll(comm->reached, 0.01, &done));
        if (done) {
            return event_synchronize(comm->reached);
        }
        TRY(comm_pause(comm, since));
    }
}
