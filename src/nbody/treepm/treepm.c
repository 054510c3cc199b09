/* Bodies in a periodic box. An evaluation puts the short-range work beside the mesh's halos:
 *
 *     travels     migrants        ghosts, masses        transposes    potential
 *     computed               sort   assign, interior    transforms    boundary     gather
 */
#include "nbody/treepm/treepm.h"

#include "nbody/method.h"
#include "nbody/treepm/homing.h"
#include "nbody/treepm/mesh.h"
#include "nbody/treepm/neighbours.h"

#include <stdlib.h>

typedef struct {
    Domain domain;
    Neighbours neighbours;
    Mesh mesh;
    ForceUnits units;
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
    double bytes = domain_bytes(grid, own, widest_slab(grid, ranks)) +
                   neighbours_tree_bytes(own + ghosts * in_plane) +
                   ghosts * neighbours_plane_bytes(grid, in_plane) +
                   mesh_bytes(gravity.mesh, grid.side, ranks);
    Needs needs = {.slabs = {bodies, 1, ranks, NULL},
                   .device_bytes = bytes * runtime_headroom(ranks),
                   .host_bytes = own * sizeof(Particle) + homing_bytes(own)};
    snprintf(
        needs.remark, sizeof needs.remark,
        "ranks read and write those bodies, and compute slabs of the box: up to %.0f of its %d "
        "planes of cells at first, and more where it empties",
        widest_slab(grid, ranks), grid.side);
    return needs;
}

/* Work is bodies, spread evenly. Migrants are left out: few cross a cut in one step. */
static Status load(DeviceKind device, Gravity gravity, int64_t bodies, int ranks, Load *load)
{
    /* About the share of an early step's kernels that no transfer runs beside. */
    const double uncovering = 0.4;
    (void)device;
    CellGrid grid = split_grid(gravity);
    double in_plane = (double)bodies / grid.side;
    *load =
        (Load){.work = in_plane * widest_slab(grid, ranks), .mean_work = (double)bodies / ranks};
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
    state->units = (ForceUnits){potential * split.grid.cells_per_length, potential};
    TRY(domain_create(system->runtime, split.grid, system->total_mass, &state->domain));
    state->neighbours = (Neighbours){.domain = &state->domain, .law = split.law};
    TRY(mesh_create(&state->domain, &split, &state->mesh));
    return homing_upload(&state->domain, &system->host);
}

static void destroy(System *system)
{
    State *state = system->state;
    mesh_destroy(&state->mesh);
    neighbours_destroy(&state->neighbours);
    domain_destroy(&state->domain);
    free(state);
}

static Status move(System *system, Move move, bool drifts)
{
    State *state = system->state;
    return domain_move(&state->domain, move.keep, move.kick * state->units.acceleration, move.drift,
                       drifts);
}

static Status add_invariants(System *system)
{
    const State *state = system->state;
    const Domain *domain = &state->domain;
    ParticlesInvariants slab = {.count = domain->count,
                                .columns = domain_own_planes(domain).count * domain->grid.side,
                                .side = domain->grid.side,
                                .starts = domain->starts.data,
                                .particles = domain->particles.data,
                                .forces = domain->forces.data,
                                .potential_unit = state->units.potential,
                                .sums = system->sums};
    return system->runtime->kernels.particles_invariants(system->runtime->compute, &slab);
}

static Status download(System *system, bool with_potential)
{
    (void)with_potential;
    State *state = system->state;
    return homing_download(&state->domain, system->slabs.elements, state->units, &system->host);
}

/* Unsoftened bodies at one point have an infinite potential. */
static Status find_collision(System *system, ForceOutcome *outcome)
{
    const Bodies *host = &system->host;
    TRY(download(system, true));
    int64_t first = INT64_MAX;
    for (int64_t i = host->range.count - 1; i >= 0; i--) {
        first = isfinite(host->potential[i]) ? first : host->range.first + i;
    }
    TRY(world_reduce(system->runtime->world, &first, 1, REDUCE_MIN));
    *outcome = (ForceOutcome){first == INT64_MAX ? SCALE_FITS : SCALE_TOO_CLOSE, first};
    return OK;
}

static Status evaluate(System *system, bool with_potential, ForceOutcome *outcome)
{
    State *state = system->state;
    bool is_finite;
    TRY(domain_settle(&state->domain, &is_finite));
    *outcome = (ForceOutcome){is_finite ? SCALE_FITS : SCALE_TOO_CLOSE, -1};
    if (!is_finite) {
        return OK;
    }
    TRY(mesh_follow_cuts(&state->mesh));
    TRY(neighbours_begin(&state->neighbours));
    TRY(mesh_assign(&state->mesh));
    TRY(neighbours_interior(&state->neighbours, with_potential));
    TRY(mesh_solve(&state->mesh));
    TRY(neighbours_boundary(&state->neighbours, with_potential));
    TRY(mesh_gather(&state->mesh));
    TRY(runtime_synchronize(system->runtime));
    return with_potential && system->gravity.softening == 0 ? find_collision(system, outcome) : OK;
}

typedef struct {
    int64_t count;
    Particle particles[];
} Stash;

static Status stash(System *system, void **copy)
{
    const Domain *domain = &((State *)system->state)->domain;
    int64_t bytes = domain->count * (int64_t)sizeof(Particle);
    TRY(host_allocate_large(1, sizeof(Stash) + (size_t)bytes, copy));
    Stash *kept = *copy;
    kept->count = domain->count;
    TRY(stream_copy(system->runtime->compute, kept->particles, domain->particles.data, bytes));
    return runtime_synchronize(system->runtime);
}

/* The cuts may have moved, so the forces are found again. They come out the same. */
static Status restore(System *system, void *copy)
{
    Domain *domain = &((State *)system->state)->domain;
    const Stash *kept = copy;
    ForceOutcome outcome;
    TRY(domain_replace(domain, kept->count));
    TRY(stream_copy(system->runtime->compute, domain->particles.data, kept->particles,
                    kept->count * (int64_t)sizeof(Particle)));
    return evaluate(system, false, &outcome);
}

Status treepm_measure_power(System *system, Power *power)
{
    return mesh_measure_power(&((State *)system->state)->mesh, power);
}

Status treepm_report(const System *system, json_t *summary)
{
    const Domain *domain = &((const State *)system->state)->domain;
    json_t *cuts = json_array();
    for (int rank = 0; rank <= system->slabs.ranks; rank++) {
        json_array_append_new(cuts, json_real((double)domain->cuts[rank] / domain->grid.side));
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
    .move = move,
    .add_invariants = add_invariants,
    .evaluate = evaluate,
    .download = download,
    .stash = stash,
    .restore = restore,
};
