#include "nbody/domain/domain_cells.h"

#include "kernels/particles/table.h"

#include <stdlib.h>

enum {
    MOST_ENTRIES =
        1 << 3 * SUBGRID_LEVELS, /* in a round, unless it has over an eighth as many subgrids */
    DEEPEST = 100,               /* bodies closer than 2^-100 of the whole share a domain cell */
    PARTICLE_WORK = 300,         /* of sorting and building, in pairs */
    SIDE_BINS = 2048,
};

/* Every rank looks at all pairs of domain cells, so their number grows only as the square root
 * of the bodies'. */
int64_t domain_cell_limit(int64_t bodies)
{
    return size_max(2 * LEAF, (int64_t)(4 * sqrt((double)bodies)));
}

static int64_t most_entries(int64_t bodies)
{
    return size_max(size_min(size_max(bodies / 16, 64), MOST_ENTRIES),
                    CHILDREN * (bodies / domain_cell_limit(bodies)));
}

static void take_arrays(Memory *memory, DomainBuilder *builder)
{
    int64_t most = most_entries(builder->bodies);
    MEMORY_TAKE(memory, builder->counts, 2 * most);
    MEMORY_TAKE(memory, builder->own_counts, 2 * most);
    MEMORY_TAKE(memory, builder->sums, segments_tier_start(most, SEGMENT_TIERS + 1));
    MEMORY_TAKE_IN(memory, IN_PINNED, builder->found, most);
}

void domain_builder_count_memory(Memory *memory, int64_t bodies)
{
    take_arrays(memory, &(DomainBuilder){.bodies = bodies});
}

Status domain_builder_create(SortedParticles *sorted, int64_t bodies, DomainBuilder *builder)
{
    *builder = (DomainBuilder){.sorted = sorted, .bodies = bodies};
    take_arrays(sorted->memory, builder);
    return memory_check(sorted->memory);
}

void domain_builder_destroy(DomainBuilder *builder)
{
    void *arrays[] = {builder->held,  builder->before,  builder->work_before, builder->subgrids,
                      builder->notes, builder->entries, builder->segments};
    for (int a = 0; a < COUNT_OF(arrays); a++) {
        free(arrays[a]);
    }
}

static Decomposition *decomposition_of(const DomainBuilder *builder)
{
    return &builder->sorted->partition.decomposition;
}

/* It has one entry, until the next round of counting divides it. */
static Status add_subgrid(DomainBuilder *builder, double inverse_side, int depth)
{
    int subgrid = decomposition_of(builder)->subgrids++;
    TRY(RESERVE(builder->subgrids, builder->room.subgrids, subgrid + 1));
    TRY(RESERVE(builder->notes, builder->room.notes, subgrid + 1));
    builder->subgrids[subgrid] = (Subgrid){inverse_side, 0, 0};
    builder->notes[subgrid] = (SubgridNotes){.depth = depth};
    return OK;
}

static Status add_first_subgrid(DomainBuilder *builder)
{
    const int64_t *histogram = builder->sorted->histogram.all;
    int biased = histogram_bins(&builder->sorted->partition) - 1;
    while (biased > 2 * DEEPEST && histogram[biased] == 0) {
        biased--;
    }
    return add_subgrid(builder, ldexp(1, 1023 - biased - 2), 0);
}

static Status upload(DomainBuilder *builder, int32_t entries)
{
    Runtime *runtime = builder->sorted->runtime;
    Decomposition *decomposition = decomposition_of(builder);
    int64_t subgrid_bytes = BYTES_OF(Subgrid, decomposition->subgrids);

    /* The host's capacities grow in few steps, and so then do these. */
    Memory *memory = builder->sorted->memory;
    memory_reserve(memory, (double)builder->room.subgrids, sizeof(Subgrid),
                   &builder->subgrids_on_device);
    memory_reserve(memory, (double)builder->room.entries, sizeof(int32_t),
                   &builder->entries_on_device);
    TRY(memory_check(memory));
    decomposition->subgrid = builder->subgrids_on_device.data;
    decomposition->entry = builder->entries_on_device.data;
    TRY(stream_copy(runtime->compute, builder->subgrids_on_device.data, builder->subgrids,
                    subgrid_bytes));
    return stream_copy(runtime->compute, builder->entries_on_device.data, builder->entries,
                       BYTES_OF(int32_t, entries));
}

/* From this rank's counts. Only the segments go to the host. */
static Status find_segments(DomainBuilder *builder, int64_t entries, int levels)
{
    Runtime *runtime = builder->sorted->runtime;
    Stream *compute = runtime->compute;
    SegmentsFind find = {.entries = entries,
                         .most_span = 3 * levels,
                         .limit = domain_cell_limit(builder->bodies),
                         .all = builder->counts,
                         .own = runtime->world->size > 1 ? builder->own_counts : builder->counts,
                         .sums = builder->sums,
                         .segments = builder->found};
    if (runtime->world->size > 1) {
        TRY(stream_copy(compute, builder->own_counts, builder->counts,
                        BYTES_OF(int64_t, 2 * entries)));
        TRY(comm_reduce(runtime->comm, compute, builder->counts, 2 * entries, REDUCE_SUM));
    }
    TRY(span_begin(compute, SPAN_COMPUTE, "decomposition"));
    for (find.tier = 1; find.tier <= SEGMENT_TIERS; find.tier++) {
        TRY(particle_kernels(runtime->device).segments_find(compute, &find));
    }
    find.tier = 0;
    TRY(particle_kernels(runtime->device).segments_find(compute, &find));
    TRY(span_end(compute));
    return runtime_synchronize(runtime);
}

/* Cuts the newest subgrids as finely as a round allows, counts what their entries hold, and finds
 * their segments. */
static Status count_entries(DomainBuilder *builder, int first_subgrid, const int32_t *costs)
{
    SortedParticles *sorted = builder->sorted;
    Runtime *runtime = sorted->runtime;
    Decomposition *decomposition = decomposition_of(builder);
    int64_t subgrids = decomposition->subgrids - first_subgrid;
    int levels = SUBGRID_LEVELS;
    while (subgrids << 3 * levels > most_entries(builder->bodies)) {
        levels--;
    }
    int32_t known = decomposition->entries;
    for (int subgrid = first_subgrid; subgrid < decomposition->subgrids; subgrid++) {
        builder->subgrids[subgrid] =
            (Subgrid){ldexp(builder->subgrids[subgrid].entries_per_length, levels), levels,
                      decomposition->entries};
        builder->notes[subgrid].depth += levels;
        decomposition->entries += 1 << 3 * levels;
    }
    TRY(RESERVE(builder->entries, builder->room.entries, decomposition->entries));
    memset(builder->entries + known, 0, (size_t)(decomposition->entries - known) * sizeof(int32_t));
    TRY(upload(builder, known));

    ParticlesCount survey = {
        sorted->count,          *decomposition, first_subgrid,  decomposition->entries - known,
        sorted->particles.data, costs,          builder->counts};
    TRY(stream_zero(runtime->compute, survey.counts, BYTES_OF(int64_t, 2 * survey.entries)));
    TRY_COMPUTE(runtime->compute, "decomposition",
                particle_kernels(runtime->device).particles_count(runtime->compute, &survey));
    return find_segments(builder, survey.entries, levels);
}

static Status divide_subgrid(DomainBuilder *builder, int number, int32_t first_counted)
{
    Subgrid subgrid = builder->subgrids[number];
    int depth = builder->notes[number].depth;
    int64_t limit = domain_cell_limit(builder->bodies);
    const FoundSegment *found = builder->found + (subgrid.first - first_counted);
    builder->notes[number].first_segment = builder->segment_count;
    for (int32_t first = 0; first < 1 << 3 * subgrid.levels;) {
        CurveSegment segment = {first, (int)found[first].span, 0, found[first].load};
        if (segment.load.count > limit && depth < DEEPEST) {
            segment.subgrid = decomposition_of(builder)->subgrids;
            builder->entries[subgrid.first + first] = -segment.subgrid;
            TRY(add_subgrid(builder, subgrid.entries_per_length, depth));
        }
        if (segment.load.count > 0) {
            TRY(RESERVE(builder->segments, builder->room.segments, builder->segment_count + 1));
            builder->segments[builder->segment_count++] = segment;
            builder->notes[number].segments++;
        }
        first += 1 << segment.span;
    }
    return OK;
}

static void add_domain_cell(DomainBuilder *builder, const Subgrid *subgrid,
                            const CurveSegment *segment, int64_t *of_side)
{
    int32_t domain_cell = decomposition_of(builder)->domain_cells++;
    for (int32_t entry = 0; entry < 1 << segment->span; entry++) {
        builder->entries[subgrid->first + segment->first + entry] =
            domain_cell << SPAN_BITS | segment->span;
    }
    builder->held[domain_cell] = segment->load.held;
    builder->before[domain_cell + 1] = builder->before[domain_cell] + segment->load.count;
    builder->work_before[domain_cell + 1] = builder->work_before[domain_cell] + segment->load.cost +
                                            PARTICLE_WORK * segment->load.count;
    builder->fullest = size_max(builder->fullest, segment->load.count);

    /* Only bodies at one point overfill a domain cell, and its side says nothing of the system. */
    if (segment->load.count <= domain_cell_limit(builder->bodies)) {
        of_side[SIDE_BINS / 2 - exponent_of(subgrid->entries_per_length)] += segment->load.count;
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
    TRY(RESERVE(builder->held, builder->room.held, builder->segment_count));
    TRY(RESERVE(builder->before, builder->room.before, builder->segment_count + 1));
    TRY(RESERVE(builder->work_before, builder->room.work_before, builder->segment_count + 1));
    int64_t of_side[SIDE_BINS] = {0};
    int path[DEEPEST + 1] = {0};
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
            add_domain_cell(builder, &builder->subgrids[path[depth]], segment, of_side);
        }
    }
    builder->usual_side = median_side(of_side);
    return OK;
}

Status domain_decompose(DomainBuilder *builder, const int32_t *costs)
{
    Decomposition *decomposition = decomposition_of(builder);
    decomposition->subgrids = decomposition->entries = decomposition->domain_cells =
        builder->segment_count = 0;
    TRY(add_first_subgrid(builder));
    for (int subgrid = 0; subgrid < decomposition->subgrids;) {
        int32_t first_counted = decomposition->entries;
        TRY(count_entries(builder, subgrid, costs));
        for (int end = decomposition->subgrids; subgrid < end; subgrid++) {
            TRY(divide_subgrid(builder, subgrid, first_counted));
        }
    }
    TRY(number_domain_cells(builder));
    return upload(builder, decomposition->entries);
}

double domain_pairs_per_body(const DomainBuilder *builder)
{
    return (double)builder->work_before[decomposition_of(builder)->domain_cells] /
               (double)builder->bodies -
           PARTICLE_WORK;
}
