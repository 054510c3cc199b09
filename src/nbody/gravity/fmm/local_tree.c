#include "nbody/gravity/fmm/local_tree.h"

#include "kernels/fmm/table.h"

/* Chunks for each node above the leaves, at first. */
enum { USUAL_CHUNKS = 12 };

/* A finer tolerance makes more expansions, whose errors add up, so the share falls faster than the
 * accuracy. The figures are fitted so that a lattice and a line, which err most, keep to it. */
static Criterion criterion_for(double accuracy)
{
    float share = (float)(1.5e-3 * pow(accuracy / 1e-3, 1.35));
    return (Criterion){.share = share,
                       .first_share = share,
                       .narrowest = (float)sqrt(0.1 * accuracy),
                       .widest = 0.9F};
}

double grove_bytes(double particles, double own_cells, double cells)
{
    double parents = particles / LEAF / (CHILDREN - 1) + 3 * own_cells;
    double nodes = particles / LEAF + own_cells + parents + 2 * cells;
    return nodes * (sizeof(Multipole) + sizeof(Hull)) +
           parents * (sizeof(Legacy) + USUAL_CHUNKS * sizeof(Chunk)) + particles * sizeof(int32_t);
}

Status grove_create(Swarm *swarm, double accuracy, Grove *grove)
{
    *grove = (Grove){.swarm = swarm, .accuracy = accuracy};
    return tally_create(swarm->runtime, WALK_COUNTS, &grove->counts);
}

void grove_destroy(Grove *grove)
{
    if (!grove->swarm) {
        return;
    }
    DEVICE_RELEASE(grove->swarm->runtime->device, grove->nodes.data, grove->hulls.data,
                   grove->tolerances.data, grove->legacies.data, grove->chunks.data,
                   grove->costs.data);
    tally_destroy(&grove->counts);
}

static Forest lay_out(const Swarm *swarm, int64_t fullest)
{
    const Atlas *atlas = &swarm->partition.atlas;
    Range own = swarm_own_parts(swarm);
    Forest forest = {.tiles = atlas->tiles,
                     .kinds = atlas->kinds,
                     .first_cell = (int32_t)own.first * atlas->kinds,
                     .trees = {.leaves = {swarm->starts.data, 1, 0, LEAF_BITS, true},
                               .cells = own.count * atlas->kinds,
                               .count = (int32_t)swarm->count},
                     .sources = swarm->points.data};
    for (int type = 0; type < SOFTENING_TYPES; type++) {
        double length = atlas->softenings.length[type] * atlas->inverse_length;
        if (atlas->kind_of_type[type] >= 0) {
            forest.softening[atlas->kind_of_type[type]] = (float)(length * length / 2);
        }
    }
    for (int32_t width = forest.tiles; width > 1; width = (width + CHILDREN - 1) / CHILDREN) {
        forest.tops += width * forest.kinds;
    }
    trees_lay_out(&forest.trees, forest.tops + forest.kinds, fullest);
    return forest;
}

/* The tiles change at every step, so sizes are rounded up: a new buffer costs a wait. */
static Status reserve_about(Grove *grove, int64_t count, size_t bytes, Buffer *buffer)
{
    int64_t needed = count * (int64_t)bytes;
    return runtime_reserve(grove->swarm->runtime,
                           needed > buffer->bytes ? needed + needed / 16 : needed, buffer);
}

static Status reserve(Grove *grove)
{
    Forest *forest = &grove->forest;
    int64_t nodes = trees_end(&forest->trees);
    int64_t parents = nodes - forest->trees.level_start[2];
    TRY(reserve_about(grove, nodes, sizeof(Multipole), &grove->nodes));
    TRY(reserve_about(grove, nodes, sizeof(Hull), &grove->hulls));
    TRY(reserve_about(grove, forest_roots(forest), sizeof(float), &grove->tolerances));
    TRY(reserve_about(grove, parents, sizeof(Legacy), &grove->legacies));
    TRY(reserve_about(grove, USUAL_CHUNKS * parents, sizeof(Chunk), &grove->chunks));
    TRY(reserve_about(grove, forest->trees.count, sizeof(int32_t), &grove->costs));
    forest->nodes = grove->nodes.data;
    forest->hulls = grove->hulls.data;
    forest->tolerances = grove->tolerances.data;
    return OK;
}

Status grove_build(Grove *grove, int64_t fullest)
{
    Runtime *runtime = grove->swarm->runtime;
    Stream *compute = runtime->compute;
    Forest *forest = &grove->forest;
    *forest = lay_out(grove->swarm, fullest);
    grove->criterion = criterion_for(grove->accuracy);
    TRY(reserve(grove));

    /* Each root is zero on all ranks but one, so adding their bits gathers them. */
    int64_t node_words = forest_roots(forest) * (int64_t)(sizeof(Multipole) / sizeof(int64_t));
    int64_t hull_words = forest_roots(forest) * (int64_t)(sizeof(Hull) / sizeof(int64_t));
    TRY(stream_zero(compute, forest->nodes, BYTES_OF(int64_t, node_words)));
    TRY(stream_zero(compute, forest->hulls, BYTES_OF(int64_t, hull_words)));
    TRY(span_begin(compute, SPAN_COMPUTE, "trees"));
    for (MultipoleLevel job = {*forest, 1}; job.level <= forest->trees.levels; job.level++) {
        TRY(fmm_kernels(runtime->device).multipole_level(compute, &job));
    }
    TRY(span_end(compute));
    TRY(comm_reduce(runtime->comm, compute, grove->nodes.data, node_words, REDUCE_SUM));
    TRY(comm_reduce(runtime->comm, compute, grove->hulls.data, hull_words, REDUCE_SUM));

    TRY(span_begin(compute, SPAN_COMPUTE, "crowns"));
    for (CrownLevel crown = {*forest, 0, forest->tiles}; crown.children > 1;) {
        TRY(fmm_kernels(runtime->device).crown_level(compute, &crown));
        crown.first_child += crown.children * forest->kinds;
        crown.children = crown_level_parents(&crown);
    }
    TRY(fmm_kernels(runtime->device)
            .forest_gauge(compute, &(ForestGauge){*forest, grove->criterion}));
    return span_end(compute);
}

Status grove_walk(Grove *grove, Pass pass)
{
    Runtime *runtime = grove->swarm->runtime;
    ForestWalk walk = {.forest = grove->forest,
                       .criterion = grove->criterion,
                       .pass = pass,
                       .legacies = grove->legacies.data,
                       .chunks = grove->chunks.data,
                       .chunk_capacity = grove->chunks.bytes / (int64_t)sizeof(Chunk),
                       .counts = grove->counts.on_device,
                       .forces = grove->swarm->forces.data,
                       .costs = grove->costs.data};
    TRY(span_begin(runtime->compute, SPAN_COMPUTE,
                   pass == PASS_OWN_TILE ? "own tiles" : "other tiles"));
    for (walk.level = grove->forest.trees.levels; walk.level >= 1; walk.level--) {
        TRY(fmm_kernels(runtime->device).forest_walk(runtime->compute, &walk));
    }
    return span_end(runtime->compute);
}

Status grove_finish(Grove *grove, WalkOutcome *outcome)
{
    int64_t *counts = grove->counts.own;
    TRY(tally_fetch(&grove->counts, WALK_COUNTS));
    while (counts[WALK_SHORT_OF_CHUNKS] > 0) {
        int64_t wanted =
            size_max(counts[WALK_CHUNKS + PASS_OWN_TILE], counts[WALK_CHUNKS + PASS_OTHER_TILES]);
        TRY(reserve_about(grove, wanted + wanted / 2, sizeof(Chunk), &grove->chunks));
        TRY(grove_walk(grove, PASS_OWN_TILE));
        TRY(grove_walk(grove, PASS_OTHER_TILES));
        TRY(tally_fetch(&grove->counts, WALK_COUNTS));
    }
    TRY(world_reduce(grove->swarm->runtime->world, counts, WALK_COUNTS, REDUCE_SUM));
    *outcome = (WalkOutcome){counts[WALK_NOT_FINITE] == 0, counts[WALK_DOUBT]};
    return outcome->is_finite && counts[WALK_UNSENT] > 0
               ? failure("a tree walk lacks nodes of another rank")
               : OK;
}

/* Where pulls cancel, even rounding counts, and an error that is small beside its own source. */
Status grove_tighten(Grove *grove)
{
    Runtime *runtime = grove->swarm->runtime;
    grove->criterion.share /= 8;
    grove->criterion.narrowest /= 10;
    grove->criterion.is_careful = true;
    ForestGauge gauge = {grove->forest, grove->criterion};
    TRY_COMPUTE(runtime->compute, "crowns",
                fmm_kernels(runtime->device).forest_gauge(runtime->compute, &gauge));
    return OK;
}
