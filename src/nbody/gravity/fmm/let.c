#include "nbody/gravity/fmm/let.h"

#include "kernels/fmm/table.h"

#include <stdlib.h>

static const int64_t ITEM_BYTES[GUEST_ARRAYS] = {sizeof(Multipole), sizeof(PointMass)};

static Runtime *runtime_of(const Guests *guests)
{
    return guests->grove->swarm->runtime;
}

Status guests_create(Grove *grove, Guests *guests)
{
    *guests = (Guests){.grove = grove};
    Runtime *runtime = runtime_of(guests);
    int ranks = runtime->world->size;
    TRY(ALLOCATE(guests->leaving, GUEST_ARRAYS * ranks));
    TRY(ALLOCATE(guests->arriving, GUEST_ARRAYS * ranks));
    TRY(ALLOCATE(guests->offsets, GUEST_ARRAYS * ranks));
    TRY(ALLOCATE(guests->transfers, 2 * GUEST_ARRAYS * ranks));
    TRY(tally_create(runtime, exports_count_size(ranks), &guests->counts));
    return device_allocate(runtime->device, BYTES_OF(int64_t, GUEST_ARRAYS * ranks),
                           &guests->table);
}

void guests_destroy(Guests *guests)
{
    if (!guests->grove) {
        return;
    }
    exchange_destroy(guests->exchange);
    tally_destroy(&guests->counts);
    DEVICE_RELEASE(runtime_of(guests)->device, guests->table, guests->exports.data,
                   guests->out[0].data, guests->out[1].data, guests->in[0].data,
                   guests->in[1].data);
    free(guests->leaving);
    free(guests->arriving);
    free(guests->offsets);
    free(guests->transfers);
}

/* Leaves the counts on the host. It starts again with more room until all exports fit. */
static Status find_exports(Guests *guests, int64_t *count)
{
    Runtime *runtime = runtime_of(guests);
    Stream *compute = runtime->compute;
    const Grove *grove = guests->grove;
    int ranks = runtime->world->size;
    ExportsFind find = {.forest = grove->forest,
                        .criterion = grove->criterion,
                        .rank = runtime->world->rank,
                        .ranks = ranks,
                        .cuts = guests->table,
                        .counts = guests->counts.on_device};
    TRY(stream_copy(compute, guests->table, grove->swarm->cuts, BYTES_OF(int64_t, ranks + 1)));
    int64_t roots = (int64_t)ranks * grove->forest.trees.cells;
    for (int64_t room = roots + trees_end(&grove->forest.trees);; room = 2 * *count) {
        TRY(runtime_reserve(runtime, BYTES_OF(Export, room), &guests->exports));
        find.exports = guests->exports.data;
        find.capacity = guests->exports.bytes / (int64_t)sizeof(Export);
        TRY(span_begin(compute, SPAN_COMPUTE, "exports"));
        for (find.generation = 0; find.generation < grove->forest.trees.levels; find.generation++) {
            TRY(fmm_kernels(runtime->device).exports_find(compute, &find));
        }
        TRY(span_end(compute));
        TRY(tally_fetch(&guests->counts, exports_count_size(ranks)));

        *count = roots;
        for (int generation = 0; generation < grove->forest.trees.levels; generation++) {
            *count += guests->counts.own[GUEST_ARRAYS * ranks + generation];
        }
        if (*count <= find.capacity) {
            return OK;
        }
    }
}

/* Plans one array's transfers, and gives the totals that leave and arrive. */
static Status plan_array(Guests *guests, int array, int64_t *sent, int64_t *received)
{
    Runtime *runtime = runtime_of(guests);
    World *world = runtime->world;
    int64_t *leaving = guests->leaving + array * world->size;
    int64_t *arriving = guests->arriving + array * world->size;
    *sent = *received = 0;
    for (int rank = 0; rank < world->size; rank++) {
        bool gets_roots = array == GUEST_NODES && rank != world->rank &&
                          swarm_parts(guests->grove->swarm, rank).count > 0;
        leaving[rank] = guests->counts.own[GUEST_ARRAYS * rank + array] +
                        (gets_roots ? guests->grove->forest.trees.cells : 0);
        guests->offsets[GUEST_ARRAYS * rank + array] = *sent;
        *sent += leaving[rank];
    }
    TRY(world_swap_counts(world, leaving, arriving));
    for (int rank = 0; rank < world->size; rank++) {
        *received += arriving[rank];
    }

    int64_t bytes = ITEM_BYTES[array];
    TRY(runtime_reserve(runtime, *sent * bytes, &guests->out[array]));
    TRY(runtime_reserve(runtime, *received * bytes, &guests->in[array]));
    char *out = guests->out[array].data;
    char *in = guests->in[array].data;
    Transfer *transfer = guests->transfers + 2 * array * world->size;
    for (int rank = 0; rank < world->size; rank++) {
        *transfer++ = (Transfer){SEND, rank, out, leaving[rank] * bytes};
        *transfer++ = (Transfer){RECEIVE, rank, in, arriving[rank] * bytes};
        out += leaving[rank] * bytes;
        in += arriving[rank] * bytes;
    }
    return OK;
}

Status guests_begin(Guests *guests)
{
    Runtime *runtime = runtime_of(guests);
    Stream *compute = runtime->compute;
    Forest *forest = &guests->grove->forest;
    ExportsPack pack = {.forest = *forest, .ranks = runtime->world->size, .offsets = guests->table};
    if (pack.ranks == 1) {
        return OK;
    }
    TRY(find_exports(guests, &pack.count));
    TRY(plan_array(guests, GUEST_NODES, &pack.node_count, &forest->guest_node_count));
    TRY(plan_array(guests, GUEST_SOURCES, &pack.source_count, &forest->guest_source_count));
    TRY(swarm_check_count(forest->trees.count + forest->guest_source_count));
    if (trees_end(&forest->trees) + forest->guest_node_count > MOST_NODES) {
        return failure("a rank would have over 2^28 tree nodes; it takes more ranks");
    }
    forest->guest_nodes = guests->in[GUEST_NODES].data;
    forest->guest_sources = guests->in[GUEST_SOURCES].data;

    pack.exports = guests->exports.data;
    pack.nodes = guests->out[GUEST_NODES].data;
    pack.sources = guests->out[GUEST_SOURCES].data;
    TRY(stream_copy(compute, guests->table, guests->offsets,
                    BYTES_OF(int64_t, GUEST_ARRAYS * pack.ranks)));
    TRY_COMPUTE(compute, "exports", fmm_kernels(runtime->device).exports_pack(compute, &pack));
    TRY(exchange_replace(runtime->comm, "guests", guests->transfers, 2 * GUEST_ARRAYS * pack.ranks,
                         &guests->exchange));
    return exchange_begin(guests->exchange, compute);
}

Status guests_end(Guests *guests)
{
    Runtime *runtime = runtime_of(guests);
    int ranks = runtime->world->size;
    if (ranks == 1) {
        return OK;
    }
    TRY(exchange_end(guests->exchange, runtime->compute));
    TRY(span_begin(runtime->compute, SPAN_COMPUTE, "graft"));
    GuestsGraft graft = {.forest = guests->grove->forest, .nodes = guests->in[GUEST_NODES].data};
    for (int rank = 0; rank < ranks; rank++) {
        graft.count = guests->arriving[rank];
        graft.roots = (int32_t)swarm_parts(guests->grove->swarm, rank).count * graft.forest.kinds;
        TRY(graft.count > 0 ? fmm_kernels(runtime->device).guests_graft(runtime->compute, &graft)
                            : OK);
        graft.nodes += graft.count;
        graft.first_node += (int32_t)graft.count;
        graft.first_source += (int32_t)guests->arriving[GUEST_SOURCES * ranks + rank];
    }
    return span_end(runtime->compute);
}
