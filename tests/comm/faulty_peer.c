/* Linked into a copy of the program, whose CPU ranks pass for linked GPUs. Its mishaps:
 *
 *     $PEER_HANGS_AT    in this job of each probe, counted from 0, rank 1 sends its first pieces
 *                       and then waits for a message that never comes
 *     $PEER_GATE        rank 1 holds back the run's first all-reduce while this file exists. The
 *                       others say when they wait for it, and have a patience of two seconds
 *     $DAMAGED          the transport of this name fails its probe on rank 1 */
#include "base/host.h"
#include "comm/transport.h"
#include "kernels/peer/table.h"

#include <stdlib.h>
#include <unistd.h>

Status __wrap_placement_choose(World *world, PlacementRequest request, Placement *placement);
Status __real_placement_choose(World *world, PlacementRequest request, Placement *placement);
Status __wrap_comm_probe(Comm *comm);
Status __real_comm_probe(Comm *comm);
PeerKernels __wrap_peer_kernels(const Device *device);

enum { FAULTY_RANK = 1 };
static const double SHORT_PATIENCE = 2;

static bool is_probing;
static long probe_jobs;
static bool has_passed_gate;

Status __wrap_placement_choose(World *world, PlacementRequest request, Placement *placement)
{
    TRY(__real_placement_choose(world, request, placement));
    placement->peer_path = PEERS_DIRECT;
    return OK;
}

Status __wrap_comm_probe(Comm *comm)
{
    is_probing = true;
    probe_jobs = 0;
    Status status = __real_comm_probe(comm);
    is_probing = false;
    TRY(status);
    const char *damaged = getenv("DAMAGED");
    bool is_damaged = damaged && strcmp(damaged, TRANSPORT_NAMES[comm->kind]) == 0;
    return is_damaged
               ? world_agree(comm->world,
                             comm->world->rank == FAULTY_RANK ? failure("damaged on purpose") : OK)
               : OK;
}

static Status hang(Stream *stream, PeerJob job)
{
    static char never;
    job.send[job.rank] = (PeerMessage){0};
    memset(job.receive, 0, sizeof job.receive);
    job.receive[job.rank] = (PeerMessage){&never, sizeof never};
    return cpu_peer_kernels().run(stream, &job);
}

static Status pass_gate(Stream *stream, PeerJob job, const char *gate)
{
    if (job.rank == FAULTY_RANK) {
        while (access(gate, F_OK) == 0) {
            host_sleep(1e-3);
        }
        return cpu_peer_kernels().run(stream, &job);
    }
    job.patience = SHORT_PATIENCE;
    TRY(cpu_peer_kernels().run(stream, &job));
    while (__atomic_load_n(&job.control->stalled, __ATOMIC_RELAXED) != job.name) {
        host_sleep(1e-3);
    }
    fprintf(stderr, "rank %d waits at the gate\n", job.rank);
    return OK;
}

static Status run(Stream *stream, const PeerJob *job)
{
    const char *hangs_at = getenv("PEER_HANGS_AT");
    const char *gate = getenv("PEER_GATE");
    if (hangs_at && is_probing && job->rank == FAULTY_RANK &&
        probe_jobs++ == strtol(hangs_at, NULL, 10)) {
        return hang(stream, *job);
    }
    if (gate && !is_probing && !has_passed_gate && strcmp(job->name, "all-reduce") == 0) {
        has_passed_gate = true;
        return pass_gate(stream, *job, gate);
    }
    return cpu_peer_kernels().run(stream, job);
}

PeerKernels __wrap_peer_kernels(const Device *device)
{
    (void)device;
    PeerKernels kernels = cpu_peer_kernels();
    kernels.run = run;
    return kernels;
}
