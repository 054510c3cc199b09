/* Bodies in a periodic box. An evaluation puts the short-range work beside the mesh's halos:
 *
 *     travels     migrants        ghosts, masses        transposes    potential
 *     computed               sort   assign, interior    transforms    boundary     gather
 */
#include "nbody/gravity/treepm/solver.h"

#include "nbody/gravity/treepm/mesh.h"
#include "nbody/gravity/treepm/short_range.h"
#include "nbody/particles/input_order.h"
#include "nbody/particles/sorted_store.h"

#include <stdlib.h>

typedef struct {
    Domain domain;
    Neighbours neighbours;
    Mesh mesh;
} State;

/* The most planes that a rank has, while the bodies are spread evenly. */
static double widest_slab(CellGrid grid, int ranks)
{
    return (double)size_divide_up(grid.side, ranks);
}

static Needs needs(DeviceKind device, Gravity gravity, int64_t bodies, int ranks)
{
    (void)device;
    CellGrid grid = split_grid(gravity);
    double in_plane = (double)bodies / grid.side;
    double own = in_plane * widest_slab(grid, ranks);
    double ghosts = ranks > 1 ? SIDES : 0;
    double bytes = swarm_bytes(grid, own, widest_slab(grid, ranks) * grid.side * grid.side) +
                   neighbours_tree_bytes(own + ghosts * in_plane) +
                   ghosts * neighbours_plane_bytes(grid, in_plane) +
                   mesh_bytes(gravity.mesh, grid.side, ranks);
    Needs needs = {.slabs = {bodies, 1, ranks, NULL},
                   .device_bytes = bytes * runtime_headroom(ranks),
                   .host_bytes = swarm_method_host_bytes(own)};
    snprintf(
        needs.remark, sizeof needs.remark,
        "ranks read and write those bodies, and compute slabs of the box: up to %.0f of its %d "
        "planes of cells at first, and more where it empties",
        widest_slab(grid, ranks), grid.side);
    return needs;
}

/* Work is bodies, spread evenly. Migrants are left out: few cross a cut in one step. */
static Status load(DeviceKind device, Gravity gravity, int64_t bodies, int ranks, StepCost *load)
{
    /* About the share of an early step's kernels that no transfer runs beside. */
    const double uncovering = 0.4;
    (void)device;
    CellGrid grid = split_grid(gravity);
    double in_plane = (double)bodies / grid.side;
    *load = (StepCost){.work = in_plane * widest_slab(grid, ranks),
                       .mean_work = (double)bodies / ranks};
    if (ranks == 1) {
        return OK;
    }
    load->covering_work = (1 - uncovering) * load->work;
    load->collectives = 2 + expansion_is_on(gravity.expansion);
    load->exchanges = 2;
    load->messages = 3 * SIDES; /* migrants, points and starts */
    load->bytes = SIDES * neighbours_plane_bytes(grid, in_plane);

    int64_t *cuts;
    TRY(ALLOCATE(cuts, ranks + 1));
    for (int rank = 1; rank <= ranks; rank++) {
        cuts[rank] = (2 * (int64_t)rank * grid.side + ranks - 1) / (2 * (int64_t)ranks);
    }
    Status status =
        mesh_add_load((HaloShape){fourier_slabs(gravity.mesh, ranks), cuts, grid.side, 0}, load);
    free(cuts);
    return status;
}

void treepm_check_ranks(Log *log, Gravity gravity, int ranks)
{
    int planes = split_grid(gravity).side;
    if (ranks > 1 && planes < SIDES * ranks) {
        log_warning(
            log,
            "on %d ranks, ghosts would outnumber a rank's own bodies: the box has %d planes "
            "of cells, and each slab needs %d more. Results are the same; %d rank%s or a "
            "finer --mesh would waste less",
            ranks, planes, SIDES, (int)size_max(1, planes / SIDES), planes / SIDES > 1 ? "s" : "");
    }
}

static Status create(System *system)
{
    TRY(host_allocate(1, sizeof(State), &system->state));
    State *state = system->state;
    ForceSplit split = split_make(system->gravity, system->slabs.elements);
    double potential = system->gravity.constant * system->total_mass * split.grid.cells_per_length;
    TRY(domain_create(system->runtime, split.grid, system->total_mass, &state->domain));
    state->domain.swarm.units = (ForceUnits){potential * split.grid.cells_per_length, potential};
    state->neighbours = (Neighbours){.domain = &state->domain, .law = split.law};
    TRY(mesh_create(&state->domain, &split, &state->mesh));
    return homing_upload(&state->domain.swarm, &system->host);
}

static void destroy(System *system)
{
    State *state = system->state;
    mesh_destroy(&state->mesh);
    neighbours_destroy(&state->neighbours);
    domain_destroy(&state->domain);
    free(state);
}

/* Unsoftened bodies at one point have an infinite potential. */
static Status evaluate(System *system, bool with_potential, ForceOutcome *outcome)
{
    State *state = system->state;
    TRY(swarm_method_take_census(system, outcome));
    if (outcome->verdict != SCALE_FITS) {
        return OK;
    }
    TRY(domain_settle(&state->domain));
    TRY(mesh_follow_cuts(&state->mesh));
    TRY(neighbours_begin(&state->neighbours));
    TRY(mesh_assign(&state->mesh));
    TRY(neighbours_interior(&state->neighbours, with_potential));
    TRY(mesh_solve(&state->mesh));
    TRY(neighbours_boundary(&state->neighbours, with_potential));
    TRY(mesh_gather(&state->mesh));
    TRY(runtime_synchronize(system->runtime));
    return with_potential && system->gravity.softening == 0
               ? swarm_method_find_collision(system, outcome)
               : OK;
}

Status treepm_measure_power(System *system, Power *power)
{
    return mesh_measure_power(&((State *)system->state)->mesh, power);
}

static Status report(const System *system, json_t *summary)
{
    const Domain *domain = &((const State *)system->state)->domain;
    json_t *cuts = json_array();
    for (int rank = 0; rank <= system->slabs.ranks; rank++) {
        json_array_append_new(
            cuts, json_real((double)domain->swarm.cuts[rank] / domain_grid(domain).side));
    }
    return json_merge(summary, json_pack("{so sI sf}", "cuts", cuts, "recuts",
                                         (json_int_t)domain->recuts - 1, "pairs_per_body",
                                         (double)domain->pairs / (double)system->slabs.elements));
}

const Method TREEPM_METHOD = {
    .needs = needs,
    .load = load,
    .create = create,
    .destroy = destroy,
    .move = swarm_method_move,
    .add_invariants = swarm_method_add_invariants,
    .evaluate = evaluate,
    .download = swarm_method_download,
    .stash = swarm_method_stash,
    .restore = swarm_method_restore,
    .report = report,
};
