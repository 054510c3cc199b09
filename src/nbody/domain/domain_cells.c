#include "nbody/domain/domain_cells.h"

#include "kernels/particles/table.h"

#include <stdlib.h>

enum {
    MOST_ENTRIES =
        1 << 3 * SUBGRID_LEVELS, /* in a round, unless it has over an eighth as many subgrids */
    BATCH = 4,                   /* rounds between two waits, at most */
    PARTICLE_WORK = 300,         /* of sorting and building, in pairs */
    SIDE_BINS = 2048,
};

/* Every rank has the roots of all domain cells, so their number grows only as the square root of
 * the bodies'. But from 2^28 to 2^34 bodies the cells are smaller than that, so that a thousand
 * ranks have enough of them to share the work evenly. */
int64_t domain_cell_limit(int64_t bodies)
{
    int64_t limit = size_max(2 * LEAF, (int64_t)(4 * sqrt((double)bodies)));
    return size_min(limit, size_max(1 << 16, bodies >> 15));
}

static int64_t most_entries(int64_t bodies)
{
    return size_max(size_min(size_max(bodies / 16, 64), MOST_ENTRIES),
                    CHILDREN * (bodies / domain_cell_limit(bodies)));
}

/* Each round goes at least one level deeper, and only an overfull entry gets a subgrid. */
static int64_t most_subgrids(int64_t bodies)
{
    return 1 + SUBGRID_DEEPEST * (bodies / domain_cell_limit(bodies));
}

/* A full cell's cost fits, at up to 2^18 pairs for each body. */
static EntryWord entry_word(int64_t bodies)
{
    int count_bits = bits_to_hold((uint64_t)bodies);
    int cost_bits = bits_to_hold((uint64_t)domain_cell_limit(bodies)) + 18;
    return (EntryWord){count_bits, (int)size_max(0, count_bits + cost_bits - 64)};
}

static void take_arrays(Memory *memory, DomainBuilder *builder)
{
    SubgridsStart *start = &builder->start;
    int64_t most = start->most_entries = most_entries(builder->bodies);
    memory_take_zeroed(memory, 1, sizeof *start->highest, &start->highest);
    MEMORY_TAKE_IN(memory, IN_PINNED, start->reported, 1);
    MEMORY_TAKE(memory, start->round, SUBGRID_DEEPEST + 1);
    MEMORY_TAKE(memory, start->subgrid, most_subgrids(builder->bodies));
    memory_reserve(memory, (double)(BATCH * most), sizeof(int32_t), &builder->entries);
    MEMORY_TAKE(memory, builder->counts, most);
    MEMORY_TAKE(memory, builder->own_counts, most);
    MEMORY_TAKE(memory, builder->sums, segments_tier_start(most, SEGMENT_TIERS + 1));
    MEMORY_TAKE_IN(memory, IN_PINNED, builder->found, BATCH * most);
}

void domain_builder_count_memory(Memory *memory, int64_t bodies)
{
    take_arrays(memory, &(DomainBuilder){.bodies = bodies});
}

static Decomposition *decomposition_of(const DomainBuilder *builder)
{
    return &builder->sorted->partition.decomposition;
}

Status domain_builder_create(SortedParticles *sorted, int64_t bodies, int64_t stride,
                             DomainBuilder *builder)
{
    *builder = (DomainBuilder){.sorted = sorted,
                               .bodies = bodies,
                               .limit = size_divide_up(domain_cell_limit(bodies), stride)};
    take_arrays(sorted->memory, builder);
    builder->last = builder->of_depth;
    for (int depth = 0; depth < MOST_LEVELS; depth++) {
        builder->of_depth[depth].reduced[0] = builder->start.most_entries;
    }
    Decomposition *decomposition = decomposition_of(builder);
    decomposition->subgrids = (int)most_subgrids(bodies);
    decomposition->entries = (int32_t)(BATCH * builder->start.most_entries);
    decomposition->subgrid = builder->start.subgrid;
    decomposition->entry = builder->entries.data;
    return memory_check(sorted->memory);
}

void domain_builder_destroy(DomainBuilder *builder)
{
    void *arrays[] = {builder->held,  builder->before,   builder->work_before,
                      builder->notes, builder->segments, builder->runs};
    for (int a = 0; a < COUNT_OF(arrays); a++) {
        free(arrays[a]);
    }
}

/* There is no room for more domain cells than all bodies have. */
void domain_builder_follow(DomainBuilder *builder, int depth, int64_t active, int64_t all)
{
    int64_t least = active / (all / domain_cell_limit(all) + 1) + 1;
    builder->bodies = active;
    builder->limit = size_max(domain_cell_limit(active), least);
    builder->last = &builder->of_depth[depth];
}

static Status queue_start(DomainBuilder *builder)
{
    Runtime *runtime = builder->sorted->runtime;
    Stream *compute = runtime->compute;
    ParticleKernels kernels = particle_kernels(runtime->device);
    HistogramTop top = {builder->sorted->histogram.on_device, builder->start.highest};
    TRY(sorted_queue_histogram(builder->sorted));
    TRY_COMPUTE(compute, "decomposition", kernels.histogram_top(compute, &top));
    TRY(comm_reduce(runtime->comm, compute, top.highest, 1, REDUCE_MAX));
    TRY_COMPUTE(compute, "decomposition", kernels.subgrids_start(compute, &builder->start));
    return OK;
}

/* Only its segments go to the host. */
static Status queue_round(DomainBuilder *builder, int number, const int32_t *costs,
                          FoundSegment *found)
{
    const SortedParticles *sorted = builder->sorted;
    Runtime *runtime = sorted->runtime;
    Stream *compute = runtime->compute;
    ParticleKernels kernels = particle_kernels(runtime->device);
    int64_t most = builder->start.most_entries;
    SegmentsFind find = {.most_entries = most,
                         .limit = builder->limit,
                         .form = entry_word(builder->bodies),
                         .all = builder->counts,
                         .own = runtime->world->size > 1 ? builder->own_counts : builder->counts,
                         .sums = builder->sums,
                         .segments = found,
                         .round = builder->start.round + number,
                         .decomposition = *decomposition_of(builder)};
    ParticlesCount survey = {.count = sorted->count,
                             .decomposition = find.decomposition,
                             .round = find.round,
                             .most_entries = most,
                             .particles = sorted->particles.data,
                             .costs = costs,
                             .form = find.form,
                             .counts = builder->counts};
    TRY(stream_zero(compute, builder->counts, BYTES_OF(int64_t, most)));
    TRY_COMPUTE(compute, "decomposition", kernels.particles_count(compute, &survey));
    if (runtime->world->size > 1) {
        TRY(stream_copy(compute, builder->own_counts, builder->counts, BYTES_OF(int64_t, most)));
        TRY(comm_bulk_sum(runtime->comm, compute, builder->counts, builder->last->reduced[number]));
    }
    TRY(span_begin(compute, SPAN_COMPUTE, "decomposition"));
    for (find.tier = 1; find.tier <= SEGMENT_TIERS; find.tier++) {
        TRY(kernels.segments_find(compute, &find));
    }
    find.tier = 0;
    TRY(kernels.segments_find(compute, &find));
    return span_end(compute);
}

/* Lists the segments that hold particles, and goes on to the next round as the device has. */
static Status read_round(DomainBuilder *builder, const FoundSegment *found, SubgridRound *round)
{
    int32_t next_number = round->first_number + round->count;
    int32_t overfull = 0;
    TRY(RESERVE(builder->notes, builder->room.notes, next_number));
    for (int32_t k = 0, at = 0; k < round->count; k++) {
        SubgridNotes *notes = &builder->notes[round->first_number + k];
        *notes = (SubgridNotes){builder->segment_count, 0, round->first.entries_per_length};
        for (; at < (k + 1) << 3 * round->first.levels; at += 1 << found[at].span) {
            CurveSegment segment = {
                {round->first.first + at, (int32_t)found[at].span}, 0, found[at].load};
            if (segment.load.overfull > 0 && round->depth < SUBGRID_DEEPEST) {
                segment.subgrid = next_number + overfull++;
            }
            if (segment.load.count > 0) {
                TRY(RESERVE(builder->segments, builder->room.segments, builder->segment_count + 1));
                builder->segments[builder->segment_count++] = segment;
                notes->segments++;
            }
        }
    }
    *round = round_after(round, overfull, builder->start.most_entries);
    return OK;
}

static void add_domain_cell(DomainBuilder *builder, const SubgridNotes *notes,
                            const CurveSegment *segment, int64_t *of_side)
{
    int32_t domain_cell = decomposition_of(builder)->domain_cells++;
    builder->runs[domain_cell] = segment->entries;
    builder->held[domain_cell] = segment->load.held;
    builder->before[domain_cell + 1] = builder->before[domain_cell] + segment->load.count;
    builder->work_before[domain_cell + 1] = builder->work_before[domain_cell] + segment->load.cost +
                                            PARTICLE_WORK * segment->load.count;
    builder->fullest = size_max(builder->fullest, segment->load.count);

    /* Only bodies at one point overfill a domain cell, and its side says nothing of the system. */
    if (segment->load.overfull == 0) {
        of_side[SIDE_BINS / 2 - exponent_of(notes->entries_per_length)] += segment->load.count;
    }
}

static double median_side(const int64_t *of_side)
{
    int64_t bodies = 0;
    for (int bin = 0; bin < SIDE_BINS; bin++) {
        bodies += of_side[bin];
    }
    int bin = 0;
    for (int64_t smaller = of_side[0]; 2 * smaller < bodies;) {
        smaller += of_side[++bin];
    }
    return bodies > 0 ? ldexp(1, bin - SIDE_BINS / 2) : 0;
}

/* Goes along the curve, down into each entry's subgrid and up again. */
static Status number_domain_cells(DomainBuilder *builder)
{
    TRY(RESERVE(builder->runs, builder->room.runs, builder->segment_count));
    TRY(RESERVE(builder->held, builder->room.held, builder->segment_count));
    TRY(RESERVE(builder->before, builder->room.before, builder->segment_count + 1));
    TRY(RESERVE(builder->work_before, builder->room.work_before, builder->segment_count + 1));
    int64_t of_side[SIDE_BINS] = {0};
    int path[SUBGRID_DEEPEST + 1] = {0};
    builder->fullest = 0;
    for (int depth = 0; depth >= 0;) {
        SubgridNotes *notes = &builder->notes[path[depth]];
        if (notes->segments-- == 0) {
            depth--;
            continue;
        }
        const CurveSegment *segment = &builder->segments[notes->first_segment++];
        if (segment->subgrid > 0) {
            path[++depth] = segment->subgrid;
        } else {
            add_domain_cell(builder, notes, segment, of_side);
        }
    }
    builder->usual_side = median_side(of_side);
    return OK;
}

static Status queue_numbers(DomainBuilder *builder)
{
    Runtime *runtime = builder->sorted->runtime;
    Stream *compute = runtime->compute;
    Memory *memory = builder->sorted->memory;

    /* The host's capacity grows in few steps, and so then does this. */
    memory_reserve(memory, (double)builder->room.runs, sizeof(EntryRun), &builder->runs_on_device);
    TRY(memory_check(memory));
    EntriesNumber job = {builder->runs_on_device.data, *decomposition_of(builder)};
    TRY(stream_copy(compute, builder->runs_on_device.data, builder->runs,
                    BYTES_OF(EntryRun, job.decomposition.domain_cells)));
    TRY_COMPUTE(compute, "decomposition",
                particle_kernels(runtime->device).entries_number(compute, &job));
    return OK;
}

/* Growing loses the entries, so the rounds then start again. */
static Status make_room(DomainBuilder *builder, int64_t entries)
{
    Decomposition *decomposition = decomposition_of(builder);
    if (entries <= decomposition->entries) {
        return OK;
    }
    memory_reserve(builder->sorted->memory, 2 * (double)entries, sizeof(int32_t),
                   &builder->entries);
    decomposition->entries = (int32_t)(2 * entries);
    decomposition->entry = builder->entries.data;
    builder->last->rounds = builder->segment_count = 0;
    return memory_check(builder->sorted->memory);
}

/* Reads the rounds that were queued, up to one whose counts the ranks did not all add up. */
static Status read_rounds(DomainBuilder *builder, int batch, SubgridRound *round)
{
    int64_t most = builder->start.most_entries;
    bool is_alone = builder->sorted->runtime->world->size == 1;
    for (int k = 0; round->count > 0; k++, builder->last->rounds++) {
        int64_t entries = round_entries(round);
        bool is_complete =
            k < batch && (is_alone || entries <= builder->last->reduced[builder->last->rounds]);
        int64_t subgrids = builder->last->rounds == 0 ? 1 : round->count + round->count / 8 + 2;
        builder->last->reduced[builder->last->rounds] =
            size_min(subgrids << 3 * round->first.levels, most);
        if (!is_complete) {
            break;
        }
        TRY(read_round(builder, builder->found + k * most, round));
    }
    return OK;
}

Status domain_decompose(DomainBuilder *builder, const int32_t *costs, bool *is_finite)
{
    int64_t most = builder->start.most_entries;
    int expected = builder->last->rounds;
    SubgridRound round = {0};
    decomposition_of(builder)->domain_cells = builder->segment_count = builder->last->rounds = 0;
    TRY(queue_start(builder));
    do {
        int batch = (int)size_max(1, size_min(expected - builder->last->rounds, BATCH));
        TRY(make_room(builder, (builder->last->rounds + batch) * most));
        for (int k = 0; k < batch; k++) {
            TRY(queue_round(builder, builder->last->rounds + k, costs, builder->found + k * most));
        }
        TRY(runtime_synchronize(builder->sorted->runtime));
        round = builder->last->rounds == 0 ? round_first(*builder->start.reported, most) : round;
        TRY(read_rounds(builder, batch, &round));
    } while (round.count > 0);

    *is_finite = builder->last->rounds > 0;
    TRY(*is_finite ? number_domain_cells(builder) : OK);
    return *is_finite ? queue_numbers(builder) : OK;
}

Traffic domain_traffic(const DomainBuilder *builder, int ranks)
{
    Traffic traffic = {.collectives = 1}; /* the extent */
    for (int round = 0; round < builder->last->rounds; round++) {
        traffic_add(&traffic,
                    traffic_of_bulk_sum(ranks, BYTES_OF(int64_t, builder->last->reduced[round])));
    }
    return traffic;
}

double domain_pairs_per_body(const DomainBuilder *builder)
{
    return (double)builder->work_before[decomposition_of(builder)->domain_cells] /
               (double)builder->bodies -
           PARTICLE_WORK;
}
