/* Bodies in open space, under cell-to-cell expansions. An evaluation goes:
 *
 *     travels     counts    migrants             roots             guests
 *     computed    survey              sort, trees        exports   own tiles   other tiles
 */
#include "nbody/domain/domain_cells.h"
#include "nbody/gravity/fmm/let.h"
#include "nbody/particles/input_order.h"
#include "nbody/particles/sorted_store.h"

#include <stdlib.h>

typedef struct {
    Swarm swarm;
    Tileset tiles;
    Grove grove;
    Guests guests;
    bool has_costs; /* of the particles as they now lie */
    int64_t repeats;
} State;

/* Tiles are about half full. */
static double tile_count(int64_t bodies)
{
    return ceil(2 * (double)bodies / (double)tiles_limit(bodies));
}

/* What a rank receives: a skin around its own bodies, fitted to Plummer spheres. */
static double guest_bytes(int64_t bodies, int ranks)
{
    const double skin = 95 * (1 - 1.0 / ranks);
    double own = (double)bodies / ranks;
    double guests = fmin(skin * pow(own, 2.0 / 3), (double)bodies - own);
    return guests * (sizeof(PointMass) + 2.0 * sizeof(Multipole) / LEAF);
}

static Needs needs(DeviceKind device, Gravity gravity, int64_t bodies, int ranks)
{
    (void)device;
    (void)gravity;
    double own = (double)size_divide_up(bodies, ranks);
    double tiles = tile_count(bodies);
    double bytes = swarm_bytes((CellGrid){0}, own, tiles / ranks) +
                   grove_bytes(own, tiles / ranks, tiles) + 2 * guest_bytes(bodies, ranks);
    Needs needs = {.slabs = {bodies, 1, ranks, NULL},
                   .device_bytes = bytes * runtime_headroom(ranks),
                   .host_bytes = swarm_method_host_bytes(own)};
    snprintf(needs.remark, sizeof needs.remark,
             "ranks read and write those bodies, and compute stretches of a curve through them: "
             "about %.0f tiles in all, shared by their work",
             tiles);
    return needs;
}

/* Work is bodies, spread evenly. Migrants are left out: few cross a cut in one step. */
static Status load(DeviceKind device, Gravity gravity, int64_t bodies, int ranks, StepCost *load)
{
    /* About the share of a step's kernels that the own tiles take. */
    const double covering = 0.4;
    (void)device;
    (void)gravity;
    double own = (double)bodies / ranks;
    *load = (StepCost){.work = own, .mean_work = own};
    if (ranks > 1) {
        load->covering_work = covering * own;
        load->collectives = 10; /* the census, about three surveys, counts, roots and faults */
        load->exchanges = 2;
        load->messages = (GUEST_ARRAYS + 1) * (ranks - 1.0);
        load->bytes = guest_bytes(bodies, ranks);
    }
    return OK;
}

/* A type without bodies has no kind. */
static void sort_into_kinds(const Softenings *softenings, Atlas *atlas)
{
    atlas->softenings = *softenings;
    for (int type = 0; type < SOFTENING_TYPES; type++) {
        int *kind = &atlas->kind_of_type[type];
        *kind = -1;
        if (softenings->end[type] == (type > 0 ? softenings->end[type - 1] : 0)) {
            continue;
        }
        for (int other = 0; other < type && *kind < 0; other++) {
            *kind = softenings->length[other] == softenings->length[type]
                        ? atlas->kind_of_type[other]
                        : -1;
        }
        *kind = *kind < 0 ? atlas->kinds++ : *kind;
    }
}

static Status create(System *system)
{
    TRY(host_allocate(1, sizeof(State), &system->state));
    State *state = system->state;
    Swarm *swarm = &state->swarm;
    TRY(swarm_create(system->runtime, (CellGrid){0}, system->total_mass, 0, swarm));
    sort_into_kinds(&system->gravity.softenings, &swarm->partition.atlas);
    TRY(tiles_create(swarm, system->slabs.elements, &state->tiles));
    TRY(grove_create(swarm, system->gravity.accuracy, &state->grove));
    TRY(guests_create(&state->grove, &state->guests));
    return homing_upload(swarm, &system->host);
}

static void destroy(System *system)
{
    State *state = system->state;
    guests_destroy(&state->guests);
    grove_destroy(&state->grove);
    tiles_destroy(&state->tiles);
    swarm_destroy(&state->swarm);
    free(state);
}

/* The unit of length follows most of the bodies, so that no units and no outlier cost range. */
static void choose_units(System *system)
{
    State *state = system->state;
    Atlas *atlas = &state->swarm.partition.atlas;
    double length = state->tiles.usual_side;
    for (int type = 0; type < SOFTENING_TYPES; type++) {
        length =
            atlas->kind_of_type[type] < 0 ? length : fmax(length, atlas->softenings.length[type]);
    }
    /* A lone body at the origin gives no length. */
    double strength = system->gravity.constant * system->total_mass;
    atlas->inverse_length = strength / length / length < 1e250 ? ldexp(1, -exponent_of(length)) : 1;
    double potential = strength * atlas->inverse_length;
    state->swarm.units = (ForceUnits){potential * atlas->inverse_length, potential};
}

/* The roots cannot show how far pulls cancel, as they do along a line. If more than a few bodies
 * turn out to have been misjudged, the walks start again. */
static Status walk(State *state, WalkOutcome *outcome)
{
    enum { MOST_ATTEMPTS = 5, TOLERABLE = 4 };
    for (int attempt = 1;; attempt++) {
        TRY(guests_begin(&state->guests));
        TRY(grove_walk(&state->grove, PASS_OWN_TILE));
        TRY(guests_end(&state->guests));
        TRY(grove_walk(&state->grove, PASS_OTHER_TILES));
        TRY(grove_finish(&state->grove, outcome));
        if (!outcome->is_finite || outcome->doubt <= state->tiles.bodies / TOLERABLE ||
            attempt == MOST_ATTEMPTS) {
            return OK;
        }
        state->repeats++;
        TRY(grove_tighten(&state->grove));
    }
}

static Status evaluate(System *system, bool with_potential, ForceOutcome *outcome)
{
    (void)with_potential;
    State *state = system->state;
    Grove *grove = &state->grove;
    TRY(swarm_method_take_census(system, outcome));
    if (outcome->verdict != SCALE_FITS) {
        return OK;
    }
    TRY(tiles_survey(&state->tiles, state->has_costs ? grove->costs.data : NULL));
    state->has_costs = false;
    choose_units(system);
    swarm_cut(&state->swarm, state->tiles.work_before);
    TRY(swarm_settle(&state->swarm, state->tiles.held));
    TRY(grove_build(grove, state->tiles.fullest));

    WalkOutcome walked;
    TRY(walk(state, &walked));
    state->has_costs = true;
    return walked.is_finite ? OK : swarm_method_find_collision(system, outcome);
}

static Status restore(System *system, void *copy)
{
    ((State *)system->state)->has_costs = false;
    return swarm_method_restore(system, copy);
}

static Status report(const System *system, json_t *summary)
{
    const State *state = system->state;
    const Tileset *tiles = &state->tiles;
    int32_t count = state->swarm.partition.atlas.tiles;
    json_t *cuts = json_array();
    for (int rank = 0; rank <= system->slabs.ranks; rank++) {
        double before = (double)tiles->before[state->swarm.cuts[rank]];
        json_array_append_new(cuts, json_real(before / (double)tiles->bodies));
    }
    return json_merge(summary, json_pack("{so si sI sf}", "cuts", cuts, "tiles", (int)count,
                                         "repeated_walks", (json_int_t)state->repeats,
                                         "pairs_per_body", tiles_pairs_per_body(tiles)));
}

const Method TREE_METHOD = {
    .needs = needs,
    .load = load,
    .create = create,
    .destroy = destroy,
    .move = swarm_method_move,
    .add_invariants = swarm_method_add_invariants,
    .evaluate = evaluate,
    .download = swarm_method_download,
    .stash = swarm_method_stash,
    .restore = restore,
    .report = report,
};
