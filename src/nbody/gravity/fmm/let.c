#include "nbody/gravity/fmm/let.h"

#include "kernels/fmm/table.h"

static const int64_t ITEM_BYTES[LET_ARRAYS] = {sizeof(Multipole), sizeof(PointMass)};

static Runtime *runtime_of(const LetExchange *let)
{
    return let->local->sorted->runtime;
}

/* A skin around the rank's own bodies, fitted to Plummer spheres. */
static double expected_items(int array, int64_t bodies, int ranks)
{
    const double skin = 95 * (1 - 1.0 / ranks);
    double own = (double)bodies / ranks;
    double sources = fmin(skin * pow(own, 2.0 / 3), (double)bodies - own);
    return array == LET_SOURCES ? sources : 2 * sources / LEAF;
}

double let_expected_bytes(int64_t bodies, int ranks)
{
    return expected_items(LET_NODES, bodies, ranks) * sizeof(Multipole) +
           expected_items(LET_SOURCES, bodies, ranks) * sizeof(PointMass);
}

static void take_arrays(Memory *memory, int ranks, LetExchange *let)
{
    counters_take(memory, exports_count_size(ranks), &let->counts);
    MEMORY_TAKE(memory, let->table, LET_ARRAYS * (int64_t)ranks);
    MEMORY_TAKE(memory, let->parts_on_device, ranks);
    MEMORY_TAKE_IN(memory, IN_HOST, let->parts, ranks);
    MEMORY_TAKE_IN(memory, IN_HOST, let->leaving, ranks);
    MEMORY_TAKE_IN(memory, IN_HOST, let->offsets, LET_ARRAYS * (int64_t)ranks);
}

static void reserve_exports(Memory *memory, double count, LetExchange *let)
{
    memory_reserve(memory, count, sizeof(Export), &let->exports);
}

static void reserve_messages(Memory *memory, int array, double sent, double received,
                             LetExchange *let)
{
    memory_reserve(memory, sent, (size_t)ITEM_BYTES[array], &let->out[array]);
    memory_reserve(memory, received, (size_t)ITEM_BYTES[array], &let->in[array]);
}

void let_count_memory(Memory *memory, int64_t bodies, double own_cells, double own_nodes)
{
    LetExchange let = {0};
    take_arrays(memory, memory->ranks, &let);
    if (memory->ranks == 1) {
        return;
    }
    reserve_exports(memory, memory->ranks * own_cells + own_nodes, &let);
    for (int array = 0; array < LET_ARRAYS; array++) {
        double items = expected_items(array, bodies, memory->ranks);
        reserve_messages(memory, array, items, items, &let);
    }
}

Status let_create(LocalTree *local, LetExchange *let)
{
    *let = (LetExchange){.local = local};
    int ranks = runtime_of(let)->world->size;
    take_arrays(local->sorted->memory, ranks, let);
    return memory_check(local->sorted->memory);
}

void let_destroy(LetExchange *let)
{
    exchange_destroy(let->exchange);
    for (int array = 0; array < LET_ARRAYS; array++) {
        all_to_all_free(&let->plans[array]);
    }
}

/* Beside a walk they are a part of the exchange, which that hides. */
static Status begin_exports(const LetExchange *let)
{
    bool is_beside = let->beside != runtime_of(let)->compute;
    return span_begin(let->beside, is_beside ? SPAN_COMMUNICATION : SPAN_COMPUTE, "exports");
}

/* Exports past the room are only counted. */
static Status queue_selection(LetExchange *let, int64_t room)
{
    Runtime *runtime = runtime_of(let);
    const LocalTree *local = let->local;
    reserve_exports(local->sorted->memory, (double)room, let);
    TRY(memory_check(local->sorted->memory));
    ExportsFind find = {.fmm = local->fmm,
                        .criterion = local->criterion,
                        .rank = runtime->world->rank,
                        .ranks = runtime->world->size,
                        .cuts = let->table,
                        .capacity = let->exports.bytes / (int64_t)sizeof(Export),
                        .exports = let->exports.data,
                        .counts = let->counts.on_device};
    TRY(begin_exports(let));
    for (find.generation = 0; find.generation < local->fmm.trees.levels; find.generation++) {
        TRY(fmm_kernels(runtime->device).exports_find(let->beside, &find));
    }
    return span_end(let->beside);
}

static int64_t exported_roots(const LetExchange *let)
{
    return (int64_t)runtime_of(let)->world->size * let->local->fmm.trees.cells;
}

Status let_prepare(LetExchange *let)
{
    Runtime *runtime = runtime_of(let);
    int ranks = runtime->world->size;
    if (ranks == 1) {
        return OK;
    }
    TRY(comm_fork(runtime->comm, runtime->compute, &let->beside));
    TRY(stream_copy(let->beside, let->table, let->local->sorted->cuts,
                    BYTES_OF(int64_t, ranks + 1)));
    return queue_selection(let, exported_roots(let) + trees_end(&let->local->fmm.trees));
}

/* Leaves the counts on the host. It selects again with more room until all exports fit. */
static Status count_exports(LetExchange *let, int64_t *count)
{
    int ranks = runtime_of(let)->world->size;
    for (;;) {
        TRY(counters_fetch(&let->counts, let->beside, exports_count_size(ranks)));
        *count = exported_roots(let);
        for (int generation = 0; generation < let->local->fmm.trees.levels; generation++) {
            *count += let->counts.own[LET_ARRAYS * ranks + generation];
        }
        if (*count <= let->exports.bytes / (int64_t)sizeof(Export)) {
            return OK;
        }
        TRY(queue_selection(let, 2 * *count));
    }
}

/* Each peer that has particles gets all of this rank's roots, before the other nodes. */
static Status plan_array(LetExchange *let, int array, AllToAllArray *planned)
{
    const SortedParticles *sorted = let->local->sorted;
    World *world = sorted->runtime->world;
    AllToAll *plan = &let->plans[array];
    int64_t sent = 0;
    for (int rank = 0; rank < world->size; rank++) {
        bool gets_roots =
            array == LET_NODES && rank != world->rank && sorted_parts(sorted, rank).count > 0;
        let->leaving[rank] = let->counts.own[LET_ARRAYS * rank + array] +
                             (gets_roots ? let->local->fmm.trees.cells : 0);
        let->offsets[LET_ARRAYS * rank + array] = sent;
        sent += let->leaving[rank];
    }
    TRY(all_to_all_plan(world, let->leaving, plan));
    reserve_messages(sorted->memory, array, (double)sent, (double)plan->receives.items, let);
    *planned = (AllToAllArray){plan, ITEM_BYTES[array], let->out[array].data, let->in[array].data};
    return memory_check(sorted->memory);
}

static Status upload_parts(LetExchange *let)
{
    const PeerList *senders = &let->plans[LET_NODES].receives;
    for (int k = 0; k < senders->count; k++) {
        const Peer *peer = &senders->peers[k];
        int64_t cells = sorted_parts(let->local->sorted, peer->rank).count;
        let->parts[k] =
            (LetPart){(int32_t)peer->items.first,
                      (int32_t)peer_list_items(&let->plans[LET_SOURCES].receives, peer->rank).first,
                      (int32_t)cells * let->local->fmm.kinds};
    }
    return stream_copy(let->beside, let->parts_on_device, let->parts,
                       BYTES_OF(LetPart, senders->count));
}

Status let_begin(LetExchange *let)
{
    Runtime *runtime = runtime_of(let);
    FmmTree *fmm = &let->local->fmm;
    ExportsPack pack = {.fmm = *fmm, .ranks = runtime->world->size, .offsets = let->table};
    if (pack.ranks == 1) {
        return OK;
    }
    TRY(count_exports(let, &pack.count));
    AllToAllArray arrays[LET_ARRAYS];
    TRY(plan_array(let, LET_NODES, &arrays[LET_NODES]));
    TRY(plan_array(let, LET_SOURCES, &arrays[LET_SOURCES]));
    pack.node_count = let->plans[LET_NODES].sends.items;
    pack.source_count = let->plans[LET_SOURCES].sends.items;
    fmm->let_node_count = let->plans[LET_NODES].receives.items;
    fmm->let_source_count = let->plans[LET_SOURCES].receives.items;
    TRY(sorted_check_count(fmm->trees.count + fmm->let_source_count));
    if (trees_end(&fmm->trees) + fmm->let_node_count > MOST_NODES) {
        return failure("a rank would have over 2^28 tree nodes; it takes more ranks");
    }
    fmm->let_nodes = let->in[LET_NODES].data;
    fmm->let_sources = let->in[LET_SOURCES].data;

    pack.exports = let->exports.data;
    pack.nodes = let->out[LET_NODES].data;
    pack.sources = let->out[LET_SOURCES].data;
    TRY(stream_copy(let->beside, let->table, let->offsets,
                    BYTES_OF(int64_t, LET_ARRAYS * pack.ranks)));
    TRY(upload_parts(let));
    TRY(begin_exports(let));
    TRY(pack.node_count > 0 ? fmm_kernels(runtime->device).exports_pack(let->beside, &pack) : OK);
    TRY(span_end(let->beside));
    TRY(all_to_all_exchange(runtime->comm, "essential tree", arrays, LET_ARRAYS, &let->exchange));
    return exchange_begin(let->exchange, let->beside);
}

Status let_end(LetExchange *let)
{
    Runtime *runtime = runtime_of(let);
    if (runtime->world->size == 1) {
        return OK;
    }
    TRY(exchange_end(let->exchange, runtime->compute));
    LetGraft graft = {let->local->fmm, let->plans[LET_NODES].receives.count, let->parts_on_device,
                      let->in[LET_NODES].data};
    TRY_COMPUTE(runtime->compute, "graft",
                fmm_kernels(runtime->device).let_graft(runtime->compute, &graft));
    return OK;
}
