#include "nbody/gravity/fmm/step_count.h"

#include "base/statistics.h"
#include "kernels/particles/partition_math.h"
#include "nbody/gravity/fmm/let_census.h"
#include "nbody/gravity/fmm/solver.h"

#include <stdlib.h>

/* The least that a sample has in all, and in a full domain cell. */
enum { SAMPLE_BODIES = 1 << 18, SAMPLE_CELL_BODIES = 128 };

/* About the share of a step's kernels that the pass over the own cells takes. */
static const double COVERING_SHARE = 0.4;

typedef struct {
    Runtime runtime;
    Memory memory;
    ParticleStore store;
    Fmm fmm;
    int64_t stride;

    int ranks;
    int64_t *cuts;
    int *rank_of_cell;
    Traffic *sent; /* by each rank */
    Traffic *received;
} StepCount;

static int64_t stride_for(int64_t bodies)
{
    int64_t most = size_min(bodies / SAMPLE_BODIES, domain_cell_limit(bodies) / SAMPLE_CELL_BODIES);
    int64_t stride = 1;
    while (2 * stride <= most) {
        stride *= 2;
    }
    return stride;
}

static Status build_sample(StepCount *count, Gravity gravity, int64_t bodies)
{
    const BodySampler *sampler = gravity.sampler;
    RuntimeSettings settings = runtime_defaults();
    settings.device = DEVICE_CPU;
    TRY(runtime_open(sampler->world, &settings, &count->runtime));
    count->memory.runtime = &count->runtime;
    count->stride = stride_for(bodies);
    gravity.softenings = softenings_of_sample(gravity.softenings, count->stride);

    ParticleStore *store = &count->store;
    Slabs slabs = {size_divide_up(bodies, count->stride), 1, 1, NULL};
    TRY(store_create(&count->memory, FMM_SOLVER.layout, slabs, gravity.softenings, store));
    TRY(sampler->take(sampler->context, count->stride, &store->host));
    TRY(store_upload(store));
    TRY(fmm_open(store, gravity, bodies, count->stride, &count->fmm));
    bool is_finite;
    TRY(fmm_build(&count->fmm, store, gravity, &is_finite));
    TRY(runtime_synchronize(&count->runtime));
    return is_finite ? OK : bad_input("a position is not finite");
}

static Status share_out(StepCount *count, StepCost *cost)
{
    const DomainBuilder *domain = &count->fmm.domain;
    Slabs slabs = {count->fmm.local.fmm.domain_cells, 1, count->ranks, domain->work_before};
    MEMORY_TAKE_IN(&count->memory, IN_HOST, count->cuts, count->ranks + 1);
    MEMORY_TAKE_IN(&count->memory, IN_HOST, count->rank_of_cell, slabs.elements);
    MEMORY_TAKE_IN(&count->memory, IN_HOST, count->sent, count->ranks);
    MEMORY_TAKE_IN(&count->memory, IN_HOST, count->received, count->ranks);
    TRY(memory_check(&count->memory));

    int64_t fullest = 0;
    for (int rank = 0; rank < count->ranks; rank++) {
        Range cells = slabs_tiles(slabs, rank);
        count->cuts[rank + 1] = range_end(cells);
        for (int64_t cell = cells.first; cell < range_end(cells); cell++) {
            count->rank_of_cell[cell] = rank;
        }
        fullest = size_max(fullest, domain->before[range_end(cells)] - domain->before[cells.first]);
    }
    double bodies = (double)domain->bodies;
    *cost = (StepCost){.work = bodies * (double)fullest / (double)domain->before[slabs.elements],
                       .mean_work = bodies / count->ranks};
    return OK;
}

static void add_to_both(StepCount *count, int rank, Traffic traffic)
{
    traffic_add(&count->sent[rank], traffic);
    traffic_add(&count->received[rank], traffic);
}

static void add_to_all(StepCount *count, Traffic traffic)
{
    for (int rank = 0; rank < count->ranks; rank++) {
        add_to_both(count, rank, traffic);
    }
}

static void add_gather(StepCount *count, int64_t item_bytes, const int64_t *offsets)
{
    for (int rank = 0; rank < count->ranks; rank++) {
        add_to_both(count, rank, traffic_of_all_gather_v(rank, count->ranks, item_bytes, offsets));
    }
}

static void add_between(StepCount *count, int from, int to, Traffic traffic)
{
    traffic_add(&count->sent[from], traffic);
    traffic_add(&count->received[to], traffic);
}

/* With the one that announces its size. */
static void add_message(StepCount *count, int from, int to, int64_t bytes)
{
    Traffic notice = traffic_of_counts(count->ranks, 1);
    add_between(count, from, to,
                (Traffic){1 + notice.messages, .message_bytes = bytes + notice.message_bytes});
}

/* The two swaps of counts, the walks' outcome and the stop control are small. */
static void count_collectives(StepCount *count)
{
    const Fmm *fmm = &count->fmm;
    add_to_all(count, (Traffic){.collectives = 4 + (fmm->dominant.count > 0 ? 2 : 0)});
    add_to_all(count, domain_traffic(&fmm->domain, count->ranks));
    for (int kind = 0; kind < fmm->local.fmm.kinds; kind++) {
        add_gather(count, sizeof(Multipole), count->cuts);
        add_gather(count, sizeof(BoundingBox), count->cuts);
    }
}

/* Under the step that a run chooses, bodies move about a quarter of a softening length. */
static double usual_step(const Bodies *bodies, double softening)
{
    double squared = 0;
    for (int64_t i = 0; i < 3 * bodies->range.count; i++) {
        squared += bodies->velocity[i] * bodies->velocity[i] / (double)bodies->range.count;
    }
    return squared > 0 ? softening / 4 / sqrt(squared) : 0;
}

/* Where a body is after a drift. -1 for a place in which the sample has no domain cell. */
static int rank_after(const StepCount *count, int64_t body, double dt)
{
    const Bodies *bodies = &count->store.host;
    const Decomposition *decomposition = &count->fmm.sorted->partition.decomposition;
    double x[3];
    for (int axis = 0; axis < 3; axis++) {
        x[axis] = bodies->position[3 * body + axis] + dt * bodies->velocity[3 * body + axis];
    }
    const Subgrid *whole = decomposition->subgrid;
    double reach = ldexp(0.5, whole->levels) / whole->entries_per_length;
    if (!(fabs(x[0]) < reach && fabs(x[1]) < reach && fabs(x[2]) < reach)) {
        return -1;
    }
    int32_t entry = decomposition_locate(decomposition, decomposition->subgrids, x).entry;
    int32_t cell = decomposition->entry[entry] >> SPAN_BITS;
    EntryRun run = count->fmm.domain.runs[cell];
    return range_holds((Range){run.first, 1 << run.span}, entry) ? count->rank_of_cell[cell] : -1;
}

/* Too few of the sample cross a narrow border to show it. So the pairs of ranks come from a drift
 * that is as long against the sample's spacing as the real one is against the real spacing. */
static Status count_migrants(StepCount *count, double dt)
{
    int64_t *pairs;
    int64_t pair_count = 0;
    TRY(ALLOCATE(pairs, count->store.host.range.count));
    Traffic migrants = {.message_bytes = BYTES_OF(Particle, count->stride)};
    for (int64_t body = 0; body < count->store.host.range.count; body++) {
        int from = rank_after(count, body, 0);
        int beyond = rank_after(count, body, dt * cbrt((double)count->stride));
        if (beyond == from) {
            continue;
        }
        int to = rank_after(count, body, dt);
        if (to >= 0 && to != from) {
            add_between(count, from, to, migrants);
        }
        if (beyond >= 0) {
            pairs[pair_count++] = (int64_t)from * count->ranks + beyond;
        }
    }
    statistics_sort_integers(pairs, pair_count);
    for (int64_t k = 0; k < pair_count; k++) {
        if (k == 0 || pairs[k] != pairs[k - 1]) {
            add_message(count, (int)(pairs[k] / count->ranks), (int)(pairs[k] % count->ranks), 0);
        }
    }
    free(pairs);
    return OK;
}

/* The census is quadratic in the ranks, so it is told only of those that hold cells. */
typedef struct {
    int count;
    int *ranks;
    int64_t *cuts;
    int64_t *blocks; /* that one of them has for each */
} Holders;

static Status list_holders(StepCount *count, Holders *holders)
{
    int64_t most = size_min(count->ranks, count->cuts[count->ranks]);
    *holders = (Holders){0};
    MEMORY_TAKE_IN(&count->memory, IN_HOST, holders->ranks, most);
    MEMORY_TAKE_IN(&count->memory, IN_HOST, holders->cuts, most + 1);
    MEMORY_TAKE_IN(&count->memory, IN_HOST, holders->blocks, most);
    TRY(memory_check(&count->memory));
    for (int rank = 0; rank < count->ranks; rank++) {
        if (count->cuts[rank + 1] > count->cuts[rank]) {
            holders->ranks[holders->count++] = rank;
            holders->cuts[holders->count] = count->cuts[rank + 1];
        }
    }
    return OK;
}

/* Either the parts that a common part would replace, or the others. */
static void add_parts(StepCount *count, const Holders *holders, int from, bool are_small)
{
    for (int to = 0; to < holders->count; to++) {
        int64_t blocks = holders->blocks[to];
        if (blocks > 0 && common_rule_covers(count->fmm.let.rule, blocks) == are_small) {
            add_message(count, holders->ranks[from], holders->ranks[to], BLOCK_BYTES * blocks);
        }
    }
}

/* Leaves out what common parts replace, and gives their offsets. */
static void count_own_parts(StepCount *count, const Holders *holders, LetCensus *census,
                            int64_t *offsets)
{
    for (int from = 0; from < holders->count; from++) {
        let_census_parts(census, from, holders->blocks);
        int64_t common = let_census_common_part(census, count->fmm.let.rule, from, holders->blocks);
        offsets[holders->ranks[from] + 1] = common;
        add_parts(count, holders, from, false);
        if (common == 0) {
            add_parts(count, holders, from, true);
        }
    }
    for (int rank = 0; rank < count->ranks; rank++) {
        offsets[rank + 1] += offsets[rank];
    }
}

/* If they are too large to be sent, the small parts go after all. */
static void count_common_parts(StepCount *count, const Holders *holders, LetCensus *census,
                               const int64_t *offsets)
{
    add_to_all(count, traffic_of_bulk_sum(count->ranks, BYTES_OF(int64_t, count->ranks)));
    bool are_sent = offsets[count->ranks] <= count->fmm.let.rule.most_blocks;
    if (are_sent && offsets[count->ranks] > 0) {
        add_gather(count, BLOCK_BYTES, offsets);
    }
    for (int from = 0; !are_sent && from < holders->count; from++) {
        if (offsets[holders->ranks[from] + 1] > offsets[holders->ranks[from]]) {
            let_census_parts(census, from, holders->blocks);
            add_parts(count, holders, from, true);
        }
    }
}

static Status count_essential_trees(StepCount *count, LetCensus *census)
{
    Holders holders;
    int64_t *offsets = NULL;
    TRY(list_holders(count, &holders));
    MEMORY_TAKE_IN(&count->memory, IN_HOST, offsets, count->ranks + 1);
    TRY(memory_check(&count->memory));
    TRY(let_census_create(&count->fmm.local, count->stride, holders.count, holders.cuts, census));
    count_own_parts(count, &holders, census, offsets);
    if (common_rule_applies(count->fmm.let.rule, count->ranks)) {
        count_common_parts(count, &holders, census, offsets);
    }
    return OK;
}

static Status count_traffic(StepCount *count, double dt, StepCost *cost)
{
    count_collectives(count);
    TRY(count_migrants(count, dt));
    LetCensus census = {0};
    Status status = count_essential_trees(count, &census);
    let_census_free(&census);

    cost->covering_work = COVERING_SHARE * cost->work;
    cost->exchanges = 2;
    cost->collectives = (double)count->sent[0].collectives;
    for (int rank = 0; rank < count->ranks; rank++) {
        Traffic sent = count->sent[rank];
        Traffic received = count->received[rank];
        cost->messages = fmax(cost->messages, (double)size_max(sent.messages, received.messages));
        cost->bytes =
            fmax(cost->bytes, (double)size_max(sent.message_bytes, received.message_bytes));
    }
    return status;
}

static Status count_from_sample(StepCount *count, Gravity gravity, int64_t bodies, StepCost *cost)
{
    TRY(build_sample(count, gravity, bodies));
    TRY(share_out(count, cost));
    double dt = gravity.sampler->dt;
    return count_traffic(count, isnan(dt) ? usual_step(&count->store.host, gravity.softening) : dt,
                         cost);
}

Status fmm_count_step(Gravity gravity, StoreShape shape, StepCost *cost)
{
    int64_t bodies = shape.slabs.elements;
    StepCount count = {.ranks = shape.slabs.ranks};
    if (count.ranks == 1) {
        *cost = (StepCost){.work = (double)bodies, .mean_work = (double)bodies};
        return OK;
    }
    if (!gravity.sampler) {
        return bad_input("the tree counts its traffic from a sample of the bodies, and has none");
    }
    Status status = count_from_sample(&count, gravity, bodies, cost);
    status = runtime_drain(&count.runtime, status);
    fmm_close(&count.fmm);
    store_destroy(&count.store);
    memory_release(&count.memory);
    runtime_close(&count.runtime);
    return status;
}
