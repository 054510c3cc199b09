#include "runtime/runtime.h"

#include "base/host.h"
#include "comm/watchdog.h"

#include <math.h>
#include <stdlib.h>

/* Beyond this many ranks, only the summary lists them all. */
enum { RANKS_INTRODUCED = 16 };

static Status open_device(Runtime *runtime)
{
    const Placement *placement = &runtime->placement;
    TRY(device_create(placement->kind, placement->gpu, placement->threads, &runtime->device));
    runtime->device->simd = placement->simd;
    return stream_create(runtime->device, "compute", PRIORITY_NORMAL, &runtime->compute);
}

static Status choose_slowdown(World *world, const RuntimeSettings *settings, Slowdown *slowdown)
{
    if (isinf(settings->link_latency)) {
        return bad_input("--link-latency: nothing would ever arrive");
    }
    Link link = {fmax(0, settings->link_latency), fmax(0, 1 / settings->link_bandwidth)};
    *slowdown = (Slowdown){settings->overlap == OVERLAP_OFF, link};
    if (link.latency > 0 || link.seconds_per_byte > 0) {
        log_note(&world->log, "Exchanges are slowed by a simulated link");
    }
    return OK;
}

Status runtime_connect(Runtime *runtime, TransportKind transport)
{
    status_free(stream_synchronize(runtime->compute)); /* it fails again if the old Comm did */
    Status status = comm_destroy_together(runtime->comm);
    runtime->comm = NULL;
    TRY(status);
    TRY(comm_create(runtime->world, &runtime->placement, runtime->device, transport,
                    &runtime->comm));
    comm_set_slowdown(runtime->comm, runtime->slowdown);
    return OK;
}

Status runtime_open(World *world, RuntimeSettings *settings, Runtime *runtime)
{
    *runtime = (Runtime){.world = world};
    watchdog_set_timeout(world, settings->timeout);
    TRY(world_agree(world, choose_slowdown(world, settings, &runtime->slowdown)));
    PlacementRequest request = {settings->device, &settings->gpu_ids, settings->threads,
                                settings->widest_simd};
    TRY(placement_choose(world, request, &runtime->placement));
    TRY(world_agree(world, open_device(runtime)));
    TRY(runtime_connect(runtime, settings->transport));

    settings->device = (int)runtime->placement.kind;
    settings->transport = (int)comm_transport(runtime->comm);
    settings->threads = runtime->placement.threads;
    return OK;
}

void runtime_close(Runtime *runtime)
{
    comm_cancel(runtime->comm, OK);
    stream_destroy(runtime->compute);
    comm_destroy(runtime->comm);
    device_destroy(runtime->device);
    *runtime = (Runtime){0};
}

Status runtime_drain(Runtime *runtime, Status status)
{
    if (status) {
        comm_cancel(runtime->comm, status);
        comm_drain(runtime->comm);
    }
    return runtime->compute ? status_first(status, stream_synchronize(runtime->compute)) : status;
}

Status runtime_copy(Runtime *runtime, void *target, const void *data, int64_t bytes)
{
    return runtime_drain(runtime, stream_copy(runtime->compute, target, data, bytes));
}

Status runtime_synchronize(Runtime *runtime)
{
    return comm_synchronize(runtime->comm, runtime->compute);
}

Status runtime_report(Runtime *runtime, RankReport **reports)
{
    const Placement *placement = &runtime->placement;
    Traffic traffic = comm_traffic(runtime->comm);
    RankReport own = {
        .gpu = placement->gpu,
        .threads = placement->threads,
        .gpu_sharers = placement->gpu_sharers,
        .device_peak_bytes = runtime->device->peak_bytes,
        .host_peak_bytes = host_memory_peak(),
        .bytes_sent = traffic.message_bytes + traffic.collective_bytes,
    };
    snprintf(own.host, sizeof own.host, "%s", host_name().text);
    snprintf(own.device, sizeof own.device, "%s", runtime->device->name);
    return world_all_gather(runtime->world, &own, sizeof own, reports);
}

Status runtime_introduce(Runtime *runtime)
{
    World *world = runtime->world;
    RankReport *reports = NULL;
    Status status = runtime_report(runtime, &reports);
    for (int rank = 0; !status && rank < size_min(world->size, RANKS_INTRODUCED); rank++) {
        const RankReport *report = &reports[rank];
        if (report->gpu >= 0) {
            log_note(&world->log, "rank %d: %s, GPU %d (%s)", rank, report->host, report->gpu,
                     report->device);
        } else {
            log_note(&world->log, "rank %d: %s, %d thread%s (%s, %s)", rank, report->host,
                     report->threads, report->threads > 1 ? "s" : "", report->device,
                     simd_title(runtime->device->simd));
        }
    }
    if (world->size > 1) {
        log_note(&world->log, "%d ranks on %d node%s, transport %s", world->size, world->nodes,
                 world->nodes > 1 ? "s" : "", TRANSPORT_NAMES[comm_transport(runtime->comm)]);
    }
    free(reports);
    return status;
}
