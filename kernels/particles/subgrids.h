/* Builds the subgrids of a domain decomposition, in rounds that need no host. In each, the
 * particles are counted in the entries of the newest subgrids, whose curves are then cut into
 * segments. A segment is the longest aligned power of two of entries that holds no more than a
 * limit, so it has the shape of a box. An entry that holds more by itself gets a subgrid in the
 * next round.
 *
 * Two tiers of sums over the entries let each entry find by itself whether a segment starts there,
 * and the number of its subgrid. */
#pragma once

#include "kernels/common/atomic.h"
#include "kernels/particles/partition.h"

enum {
    SUBGRID_DEEPEST = 100, /* bodies closer than 2^-100 of the whole share a domain cell */
    SEGMENT_TIER_BITS = 5,
    SEGMENT_TIERS = 2,
    ENTRY_LANES = 32
};

/* An entry's count and its cost share a word, which halves what the ranks add up. The cost has the
 * upper bits, so it wraps without harm in an entry that is about to be refined. */
typedef struct {
    int count_bits;
    int cost_shift; /* its unit is 2^cost_shift pairs */
} EntryWord;

FORMULA int64_t word_of_cost(EntryWord form, int64_t cost)
{
    uint64_t half = (uint64_t)1 << form.cost_shift >> 1;
    return (int64_t)(((uint64_t)cost + half) >> form.cost_shift << form.count_bits);
}

FORMULA int64_t word_cost(EntryWord form, int64_t word)
{
    return (int64_t)((uint64_t)word >> form.count_bits << form.cost_shift);
}

FORMULA int64_t word_count(EntryWord form, int64_t word)
{
    return word & (((int64_t)1 << form.count_bits) - 1);
}

/* The subgrids that one round counts. All have the same size. */
typedef struct {
    Subgrid first;
    int32_t first_number;
    int32_t count; /* 0 after the last round */
    int32_t depth; /* the levels above its entries */
} SubgridRound;

FORMULA int32_t round_entries(const SubgridRound *round)
{
    return round->count << 3 * round->first.levels;
}

/* Its k-th. */
FORMULA Subgrid round_subgrid(const SubgridRound *round, int32_t k)
{
    Subgrid subgrid = round->first;
    subgrid.first += k << 3 * subgrid.levels;
    return subgrid;
}

/* Cuts the overfull entries of a round as finely as the next one allows. */
FORMULA SubgridRound round_after(const SubgridRound *round, int64_t overfull, int64_t most_entries)
{
    int32_t count = round->depth < SUBGRID_DEEPEST ? (int32_t)overfull : 0;
    int32_t levels = count > 0 ? SUBGRID_LEVELS : 0;
    // NOLINTNEXTLINE(clang-analyzer-core.UndefinedBinaryOperatorResult): one level always fits
    while ((int64_t)count << 3 * levels > most_entries) {
        levels--;
    }
    SubgridRound next = {{ldexp(round->first.entries_per_length, levels), levels,
                          round->first.first + round_entries(round)},
                         round->first_number + round->count,
                         count,
                         round->depth + levels};
    return next;
}

/* From the highest bin of the histogram that holds a particle. It is empty if one is not finite.
 *
 * Its side is a little over a power of two. Systems often have a face at one of those, and the few
 * bodies past it would else form wide, flat cells that need the whole face. */
FORMULA SubgridRound round_first(int64_t bin, int64_t most_entries)
{
    int biased = bin > 2 * SUBGRID_DEEPEST ? (int)bin : 2 * SUBGRID_DEEPEST;
    SubgridRound whole = {{ldexp(255.0 / 256, 1023 - biased - 2), 0, 0}, 0, 0, 0};
    return round_after(&whole, bin < EXPONENT_BINS, most_entries);
}

/* Leaves zeros in the histogram. */
typedef struct {
    int64_t *histogram;
    int64_t *highest; /* raised to each bin that holds a particle */
} HistogramTop;

FORMULA void histogram_top_at(const HistogramTop *job, int64_t bin)
{
    if (job->histogram[bin] > 0) {
        raise_atomically(job->highest, bin);
        job->histogram[bin] = 0;
    }
}

/* For one thread. */
typedef struct {
    int64_t most_entries;
    int64_t *highest;  /* of all ranks; left zero */
    int64_t *reported; /* the same, in pinned memory */
    SubgridRound *round;
    Subgrid *subgrid;
} SubgridsStart;

FORMULA void subgrids_start_at(const SubgridsStart *job, int64_t thread)
{
    (void)thread;
    *job->reported = *job->highest;
    *job->round = round_first(*job->highest, job->most_entries);
    *job->subgrid = job->round->first;
    *job->highest = 0;
}

typedef struct {
    int64_t count;
    int64_t held; /* by this rank */
    int64_t cost;
    int64_t overfull; /* entries */
} EntryLoad;

typedef struct {
    EntryLoad load;
    int64_t span; /* the logarithm of its number of entries */
} FoundSegment;

/* Also writes the round's entries, the next round behind it, and that one's subgrids. */
typedef struct {
    int64_t most_entries; /* in a round */
    int64_t limit;
    EntryWord form;
    const int64_t *all; /* as ParticlesCount leaves them, summed over the ranks */
    const int64_t *own;
    int tier; /* that a launch adds up, from 1; or 0 to find the segments */
    EntryLoad *sums;
    FoundSegment *segments; /* in pinned memory; only at each one's first entry */
    SubgridRound *round;
    Decomposition decomposition;
} SegmentsFind;

FORMULA int64_t segments_tier_size(int64_t entries, int tier)
{
    return ((entries - 1) >> SEGMENT_TIER_BITS * tier) + 1;
}

/* The sums before a tier's. */
FORMULA int64_t segments_tier_start(int64_t entries, int tier)
{
    int64_t start = 0;
    for (int below = 1; below < tier; below++) {
        start += segments_tier_size(entries, below);
    }
    return start;
}

/* Of a run of a tier's sums, or with 0 of the entries. */
FORMULA EntryLoad segments_load(const SegmentsFind *job, int tier, int64_t start, int64_t count)
{
    const EntryLoad *sums = job->sums + segments_tier_start(job->most_entries, tier);
    int64_t size = segments_tier_size(job->most_entries, tier);
    EntryLoad load = {0, 0, 0, 0};
    for (int64_t at = start; at < (start + count < size ? start + count : size); at++) {
        load.count += tier > 0 ? sums[at].count : word_count(job->form, job->all[at]);
        load.held += tier > 0 ? sums[at].held : word_count(job->form, job->own[at]);
        load.cost += tier > 0 ? sums[at].cost : word_cost(job->form, job->all[at]);
        load.overfull +=
            tier > 0 ? sums[at].overfull : word_count(job->form, job->all[at]) > job->limit;
    }
    return load;
}

/* Of the aligned 2^span entries that one is among. */
FORMULA EntryLoad segments_block(const SegmentsFind *job, int64_t entry, int span)
{
    int tier = span / SEGMENT_TIER_BITS < SEGMENT_TIERS ? span / SEGMENT_TIER_BITS : SEGMENT_TIERS;
    int rest = span - SEGMENT_TIER_BITS * tier;
    return segments_load(job, tier, entry >> span << rest, (int64_t)1 << rest);
}

FORMULA int32_t segments_overfull_before(const SegmentsFind *job, int64_t entry)
{
    int64_t overfull = 0;
    for (int tier = 0; tier <= SEGMENT_TIERS; tier++, entry >>= SEGMENT_TIER_BITS) {
        int64_t count = tier < SEGMENT_TIERS ? entry % (1 << SEGMENT_TIER_BITS) : entry;
        overfull += segments_load(job, tier, entry - count, count).overfull;
    }
    return (int32_t)overfull;
}

FORMULA SubgridRound segments_next_round(const SegmentsFind *job)
{
    return round_after(job->round, segments_load(job, SEGMENT_TIERS, 0, job->most_entries).overfull,
                       job->most_entries);
}

/* Returns what the entry holds until the domain cells are numbered. */
FORMULA int32_t segments_refine(const SegmentsFind *job, int64_t entry)
{
    if (word_count(job->form, job->all[entry]) <= job->limit ||
        job->round->depth >= SUBGRID_DEEPEST) {
        return 0;
    }
    SubgridRound next = segments_next_round(job);
    int32_t k = segments_overfull_before(job, entry);
    job->decomposition.subgrid[next.first_number + k] = round_subgrid(&next, k);
    return -(next.first_number + k);
}

FORMULA void segments_find_at(const SegmentsFind *job, int64_t i)
{
    if (job->tier > 0) {
        job->sums[segments_tier_start(job->most_entries, job->tier) + i] =
            segments_load(job, job->tier - 1, i << SEGMENT_TIER_BITS, 1 << SEGMENT_TIER_BITS);
        return;
    }
    if (i == 0) {
        job->round[1] = segments_next_round(job);
    }
    if (i >= round_entries(job->round)) {
        return;
    }
    job->decomposition.entry[job->round->first.first + i] = segments_refine(job, i);

    int most_span = 3 * job->round->first.levels;
    int span = 0;
    while (span < most_span && (i >> span & 1) == 0) {
        span++;
    }
    if (span < most_span && segments_block(job, i, span + 1).count <= job->limit) {
        return; /* it is within a segment that starts earlier */
    }
    FoundSegment segment = {segments_block(job, i, span), span};
    while (segment.span > 0 && segment.load.count > job->limit) {
        segment.load = segments_block(job, i, (int)--segment.span);
    }
    job->segments[i] = segment;
}

/* The 2^span entries of a domain cell. */
typedef struct {
    int32_t first;
    int32_t span;
} EntryRun;

/* Writes each domain cell's number into its entries, with ENTRY_LANES threads. */
typedef struct {
    const EntryRun *runs;
    Decomposition decomposition;
} EntriesNumber;

FORMULA void entries_number_at(const EntriesNumber *job, int64_t i)
{
    int32_t domain_cell = (int32_t)(i / ENTRY_LANES);
    EntryRun run = job->runs[domain_cell];
    for (int64_t entry = i % ENTRY_LANES; entry < 1 << run.span; entry += ENTRY_LANES) {
        job->decomposition.entry[run.first + entry] = domain_cell << SPAN_BITS | run.span;
    }
}
