#include "comm/placement.h"

#include "base/quantity.h"

#include <stdlib.h>

DeviceKind placement_foresee(DeviceKind asked)
{
    if (asked != DEVICE_AUTO) {
        return asked;
    }
    GpuList list;
    const char *why_none;
    status_free(gpu_list(&list, &why_none));
    return list.count > 0 ? DEVICE_GPU : DEVICE_CPU;
}

static Status choose_kind(World *world, DeviceKind asked, RankResources *resources,
                          DeviceKind *kind)
{
    *kind = asked;
    if (asked == DEVICE_CPU || asked == DEVICE_CHECK) {
        return OK;
    }
    const char *why_none = "";
    TRY(world_agree(world, gpu_list(&resources->visible, &why_none)));
    int64_t with_gpu = resources->visible.count > 0;
    TRY(world_reduce(world, &with_gpu, 1, REDUCE_SUM));

    *kind = with_gpu == 0 && asked == DEVICE_AUTO ? DEVICE_CPU : DEVICE_GPU;
    if (*kind == DEVICE_CPU) {
        log_note(&world->log, "Running on the CPU: %s.", why_none);
        return OK;
    }
    Status status = OK;
    if (with_gpu == 0) {
        status = failure("--device gpu: %s; --device cpu runs without one", why_none);
    } else if (resources->visible.count == 0) {
        status =
            failure("rank %d on %s has no GPU (%s) while others have one; give each rank a GPU, or "
                    "use --device cpu",
                    world->rank, host_name().text, why_none);
    }
    return world_agree(world, status);
}

static Status want_gpu(const World *world, const RealList *gpu_ids, RankResources *resources)
{
    for (int i = 0; i < gpu_ids->count; i++) {
        double id = gpu_ids->values[i];
        if (id < 0 || id >= resources->visible.count || id != (int)id) {
            return bad_input("--gpu-ids: there is no GPU %g; rank %d sees %d, numbered from 0", id,
                             world->rank, resources->visible.count);
        }
        if (i == world->node_rank % gpu_ids->count) {
            resources->wanted = (int)id;
        }
    }
    return OK;
}

static Status take_gpu(World *world, RankResources *node, bool ids_given, Placement *placement)
{
    binding_choose_gpus(node, world->node_size);
    placement->gpu = node[world->node_rank].wanted;
    placement->under_mps = node[world->node_rank].visible.gpus[placement->gpu].under_mps;
    placement->gpu_sharers = binding_sharers(node, world->node_size, world->node_rank);
    placement->idle_gpus = binding_idle_gpus(node, world->node_size);

    int64_t worst[] = {placement->gpu_sharers, placement->idle_gpus,
                       binding_shares_card(node, world->node_size, world->node_rank),
                       binding_peer_path(node, world->node_size, world->node_rank),
                       placement->gpu_sharers > 1 && !placement->under_mps};
    TRY(world_reduce(world, worst, COUNT_OF(worst), REDUCE_MAX));
    placement->shared_gpu = worst[0] > 1;
    placement->shared_card = worst[2];
    placement->peer_path = (PeerPath)worst[3];
    if (worst[4]) {
        log_warning(&world->log,
                    "up to %d ranks share one GPU. Results are the same, but the ranks take turns "
                    "on it; one rank for each GPU is faster",
                    (int)worst[0]);
    } else if (placement->shared_gpu) {
        log_note(&world->log, "Up to %d ranks share one GPU, and work at the same time under MPS",
                 (int)worst[0]);
    }
    if (worst[1] > 0 && !ids_given) {
        log_warning(&world->log, "a node has %d idle GPU%s; start one rank for each GPU",
                    (int)worst[1], worst[1] > 1 ? "s" : "");
    }
    return OK;
}

static Status shares_any(World *world, const Placement *placement, CoreSet cores, bool *shares)
{
    CoreUser own = {host_identity(), cores, placement->kind == DEVICE_GPU ? 1 : placement->threads};
    CoreUser *core_users;
    TRY(world_all_gather(world, &own, sizeof own, &core_users));
    *shares = binding_shares_core(core_users, world->size, world->rank);
    free(core_users);
    return OK;
}

static Status find_crowding(World *world, const Affinity *affinity, Placement *placement)
{
    TRY(shares_any(world, placement, affinity->allowed, &placement->crowded));
    TRY(shares_any(world, placement, affinity->physical, &placement->shared_cores));
    int64_t anywhere = placement->shared_cores;
    TRY(world_reduce(world, &anywhere, 1, REDUCE_MAX));
    placement->shared_cores = anywhere;
    world->threads = placement->threads;
    world->has_own_core = placement->kind == DEVICE_GPU && !placement->crowded;
    return OK;
}

static Status take_cores(World *world, const RankResources *node, const Affinity *affinity,
                         int64_t threads, Placement *placement)
{
    const char *from_environment = getenv("OMP_NUM_THREADS");
    bool chosen = threads > 0 || (from_environment && parse_count(from_environment, &threads) &&
                                  threads > 0 && threads <= THREAD_LIMIT);
    placement->threads =
        chosen ? (int)threads : binding_threads(node, world->node_size, world->node_rank);

    bool squeezed =
        CPU_COUNT(&affinity->allowed) <= 2 && affinity->node_threads >= 4 * world->node_size;
    if (squeezed && placement->kind != DEVICE_GPU && !(chosen && threads == 1)) {
        log_warning(&world->log,
                    "each rank is bound to one or two of the node's %d cores; for more, start it "
                    "with mpirun --bind-to none or --map-by slot:PE=N, or srun --cpus-per-task=N",
                    affinity->node_threads);
    }

    return find_crowding(world, affinity, placement);
}

static Status choose_simd(World *world, Simd widest, Placement *placement)
{
    int64_t simd = size_min(simd_of_processor(), widest);
    TRY(world_reduce(world, &simd, 1, REDUCE_MIN));
    placement->simd = (Simd)simd;
    return OK;
}

Status placement_choose(World *world, PlacementRequest request, Placement *placement)
{
    const RealList *gpu_ids = request.gpu_ids;
    Affinity affinity;
    *placement = (Placement){.gpu = -1, .peer_path = PEERS_ON_CPU};
    TRY(world_agree(world, topology_affinity(&affinity)));
    TRY(choose_simd(world, request.widest_simd, placement));
    RankResources resources = {.cores = affinity.allowed, .wanted = -1};
    TRY(choose_kind(world, request.kind, &resources, &placement->kind));
    if (placement->kind == DEVICE_GPU) {
        TRY(world_agree(world, want_gpu(world, gpu_ids, &resources)));
    } else if (gpu_ids->count > 0) {
        log_warning(&world->log, "--gpu-ids is ignored on the CPU");
    }

    RankResources *node = NULL;
    Status status = world_all_gather_node(world, &resources, sizeof resources, &node);
    if (!status && placement->kind == DEVICE_GPU) {
        status = take_gpu(world, node, gpu_ids->count > 0, placement);
    }
    if (!status) {
        status = take_cores(world, node, &affinity, request.threads, placement);
    }
    free(node);
    return status;
}
