#include "nbody/gravity/fmm/let.h"

#include "kernels/fmm/table.h"

#include <string.h>

/* In the bulk of a system a rank has fewer peers than that, so few ranks make a common part. */
const CommonRule USUAL_COMMON_RULE = {.most_small = 64,
                                      .small_blocks = (32 << 10) / BLOCK_BYTES,
                                      .most_blocks = (4 << 20) / BLOCK_BYTES};

static Runtime *runtime_of(const LetExchange *let)
{
    return let->local->sorted->runtime;
}

/* For the memory plan: a skin around the rank's own bodies, fitted to Plummer spheres. */
static double expected_blocks(int64_t bodies, int ranks)
{
    const double skin = 95 * (1 - 1.0 / ranks);
    double own = (double)bodies / ranks;
    double sources = fmin(skin * pow(own, 2.0 / 3), (double)bodies - own);
    return sources / BLOCK_SOURCES + 2 * sources / LEAF / BLOCK_NODES;
}

static void take_arrays(Memory *memory, int ranks, LetExchange *let)
{
    exports_take(memory, ranks, &let->exports);
    MEMORY_TAKE(memory, let->cuts, ranks + 1);
    MEMORY_TAKE_IN(memory, IN_HOST, let->leaving, ranks);
    MEMORY_TAKE_IN(memory, IN_HOST, let->first_blocks, ranks);
    MEMORY_TAKE(memory, let->first_blocks_on_device, ranks);
    exports_take(memory, 1, &let->common);
    MEMORY_TAKE_IN(memory, IN_HOST, let->common_offsets, ranks + 1);
    MEMORY_TAKE(memory, let->common_offsets_on_device, ranks);
}

static void reserve_messages(Memory *memory, double sent, double received, LetExchange *let)
{
    memory_reserve(memory, sent, BLOCK_BYTES, &let->out);
    memory_reserve(memory, received, BLOCK_BYTES, &let->in);
}

static void reserve_marks(Memory *memory, double nodes, LetExchange *let)
{
    memory_reserve(memory, nodes, sizeof(int64_t), &let->marks);
}

void let_count_memory(Memory *memory, int64_t bodies, double own_cells, double own_nodes)
{
    LetExchange let = {0};
    take_arrays(memory, memory->ranks, &let);
    if (memory->ranks == 1) {
        return;
    }
    exports_reserve(memory, memory->ranks * own_cells + own_nodes, &let.exports);
    double blocks = expected_blocks(bodies, memory->ranks);
    reserve_messages(memory, blocks, blocks, &let);
    if (common_rule_applies(USUAL_COMMON_RULE, memory->ranks)) {
        reserve_marks(memory, own_nodes, &let);
        exports_reserve(memory, own_cells + own_nodes, &let.common);
    }
}

Status let_create(LocalTree *local, LetExchange *let)
{
    *let = (LetExchange){
        .local = local, .exports.local = local, .rule = USUAL_COMMON_RULE, .common.local = local};
    take_arrays(local->sorted->memory, runtime_of(let)->world->size, let);
    let->exports.cuts = let->cuts;
    return memory_check(local->sorted->memory);
}

void let_destroy(LetExchange *let)
{
    exchange_destroy(let->exchange);
    all_to_all_free(&let->plan);
}

Status let_prepare(LetExchange *let)
{
    Runtime *runtime = runtime_of(let);
    int ranks = runtime->world->size;
    if (ranks == 1) {
        return OK;
    }
    TRY(comm_fork(runtime->comm, runtime->compute, &let->beside));
    TRY(stream_copy(let->beside, let->cuts, let->local->sorted->cuts,
                    BYTES_OF(int64_t, ranks + 1)));
    return exports_select(&let->exports, let->beside);
}

/* Gives the size of this rank's common part, which is 0 unless the rule asks for one. */
static Status select_common_part(LetExchange *let, int64_t *blocks)
{
    int small = 0;
    for (int peer = 0; peer < let->exports.peers; peer++) {
        bool is_small = common_rule_covers(let->rule, exports_blocks(&let->exports, peer));
        let->exports.places[peer].first_block = is_small ? -1 : 0;
        small += is_small;
    }
    *blocks = 0;
    if (small <= let->rule.most_small) {
        return OK;
    }
    Memory *memory = let->local->sorted->memory;
    reserve_marks(memory, trees_end(&let->local->fmm.trees), let);
    TRY(memory_check(memory));
    let->common.marks = let->marks.data;
    TRY(exports_mark(&let->exports, let->beside, let->marks.data));
    TRY(exports_select(&let->common, let->beside));
    TRY(exports_count(&let->common, let->beside));
    *blocks = exports_blocks(&let->common, 0);
    return OK;
}

static Status plan_common_parts(LetExchange *let)
{
    Runtime *runtime = runtime_of(let);
    World *world = runtime->world;
    int64_t *offsets = let->common_offsets;
    size_t bytes = (size_t)BYTES_OF(int64_t, world->size + 1);
    memset(offsets, 0, bytes);
    if (!common_rule_applies(let->rule, world->size)) {
        return OK;
    }
    TRY(select_common_part(let, &offsets[world->rank + 1]));
    TRY(world_reduce(world, offsets + 1, world->size, REDUCE_SUM));
    comm_add_traffic(runtime->comm,
                     traffic_of_bulk_sum(world->size, BYTES_OF(int64_t, world->size)));
    for (int rank = 0; rank < world->size; rank++) {
        offsets[rank + 1] += offsets[rank];
    }
    if (offsets[world->size] > let->rule.most_blocks) {
        memset(offsets, 0, bytes);
    }
    return OK;
}

static Range own_common_part(const LetExchange *let)
{
    const int64_t *offsets = let->common_offsets + runtime_of(let)->world->rank;
    return (Range){offsets[0], offsets[1] - offsets[0]};
}

static int64_t common_blocks(const LetExchange *let)
{
    return let->common_offsets[runtime_of(let)->world->size];
}

static Status plan_own_parts(LetExchange *let)
{
    Runtime *runtime = runtime_of(let);
    World *world = runtime->world;
    bool has_common = own_common_part(let).count > 0;
    for (int64_t rank = 0, sent = 0; rank < world->size; sent += let->leaving[rank++]) {
        int64_t blocks = exports_blocks(&let->exports, (int)rank);
        bool is_left_out = has_common && common_rule_covers(let->rule, blocks);
        let->leaving[rank] = is_left_out ? 0 : blocks;
        let->exports.places[rank].first_block = is_left_out ? -1 : sent;
    }
    TRY(all_to_all_plan(world, let->leaving, &let->plan));
    comm_add_traffic(runtime->comm, traffic_of_counts(world->size, let->plan.sends.count));
    return OK;
}

/* The walks see the same blocks as nodes and as sources. */
static Status make_room(LetExchange *let)
{
    Memory *memory = let->local->sorted->memory;
    FmmTree *fmm = &let->local->fmm;
    int64_t blocks = common_blocks(let) + let->plan.receives.items;
    fmm->let_node_count = BLOCK_NODES * blocks;
    fmm->let_source_count = BLOCK_SOURCES * blocks;
    TRY(sorted_check_count(fmm->trees.count + fmm->let_source_count));
    if (trees_end(&fmm->trees) + fmm->let_node_count > MOST_NODES) {
        return failure("a rank would have over 2^28 tree nodes; it takes more ranks");
    }
    reserve_messages(memory, (double)let->plan.sends.items, (double)blocks, let);
    fmm->let_nodes = let->in.data;
    fmm->let_sources = let->in.data;
    return memory_check(memory);
}

static Status upload_first_blocks(LetExchange *let)
{
    const PeerList *senders = &let->plan.receives;
    for (int k = 0; k < senders->count; k++) {
        let->first_blocks[k] = common_blocks(let) + senders->peers[k].items.first;
    }
    return stream_copy(let->beside, let->first_blocks_on_device, let->first_blocks,
                       BYTES_OF(int64_t, senders->count));
}

Status let_begin(LetExchange *let)
{
    Runtime *runtime = runtime_of(let);
    if (runtime->world->size == 1) {
        return OK;
    }
    TRY(exports_count(&let->exports, let->beside));
    TRY(plan_common_parts(let));
    TRY(plan_own_parts(let));
    TRY(make_room(let));
    TRY(upload_first_blocks(let));
    TRY(exports_pack(&let->exports, let->beside, (Range){0, let->plan.sends.items}, let->out.data));
    AllToAllArray array = {&let->plan, BLOCK_BYTES, let->out.data,
                           (char *)let->in.data + BLOCK_BYTES * common_blocks(let)};
    TRY(all_to_all_exchange(runtime->comm, "essential tree", &array, 1, &let->exchange));
    return exchange_begin(let->exchange, let->beside);
}

static Status graft(const LetExchange *let, int parts, const int64_t *first_blocks, Range blocks)
{
    Runtime *runtime = runtime_of(let);
    LetGraft job = {let->local->fmm, parts, first_blocks, blocks, let->in.data};
    TRY_COMPUTE(runtime->compute, "graft",
                fmm_kernels(runtime->device).let_graft(runtime->compute, &job));
    return OK;
}

static Status gather_common_parts(LetExchange *let)
{
    Runtime *runtime = runtime_of(let);
    Stream *compute = runtime->compute;
    int ranks = runtime->world->size;
    Range own = own_common_part(let);
    let->common.places[0].first_block = own.first;
    TRY(exports_pack(&let->common, compute, own, let->in.data));
    TRY(comm_all_gather_v(runtime->comm, compute, let->in.data, BLOCK_BYTES, let->common_offsets));
    TRY(stream_copy(compute, let->common_offsets_on_device, let->common_offsets,
                    BYTES_OF(int64_t, ranks)));
    return graft(let, ranks, let->common_offsets_on_device, (Range){0, common_blocks(let)});
}

/* A rank's own part from another has all that it needs of that one, so its links come last. */
Status let_end(LetExchange *let)
{
    Runtime *runtime = runtime_of(let);
    const PeerList *senders = &let->plan.receives;
    if (runtime->world->size == 1) {
        return OK;
    }
    TRY(exchange_end(let->exchange, runtime->compute));
    TRY(common_blocks(let) > 0 ? gather_common_parts(let) : OK);
    Range blocks = {common_blocks(let), senders->items};
    return blocks.count > 0 ? graft(let, senders->count, let->first_blocks_on_device, blocks) : OK;
}
