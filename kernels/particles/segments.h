/* Cuts the subgrids of a domain decomposition into segments of their curve, from the counts of
 * their entries. A segment is the longest aligned power of two of entries that holds no more than
 * a limit, or else one entry. So it has the shape of a box.
 *
 * Two tiers of sums over the entries let each entry find by itself whether a segment starts there.
 */
#pragma once

#include "kernels/common/portable.h"

#include <stdint.h>

enum { SEGMENT_TIER_BITS = 5, SEGMENT_TIERS = 2 };

typedef struct {
    int64_t count;
    int64_t held; /* by this rank */
    int64_t cost;
} EntryLoad;

typedef struct {
    EntryLoad load;
    int64_t span; /* the logarithm of its number of entries */
} FoundSegment;

typedef struct {
    int64_t entries;
    int most_span; /* a subgrid's */
    int64_t limit;
    const int64_t *all; /* as ParticlesCount leaves them, summed over the ranks */
    const int64_t *own;
    int tier; /* that a launch adds up, from 1; or 0 to find the segments */
    EntryLoad *sums;
    FoundSegment *segments; /* in pinned memory; only at each one's first entry */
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

/* Of 2^span entries from `first` on, by the sums of a tier, or with 0 by the entries. */
FORMULA EntryLoad segments_load(const SegmentsFind *job, int tier, int64_t first, int span)
{
    const EntryLoad *sums = job->sums + segments_tier_start(job->entries, tier);
    int64_t start = first >> SEGMENT_TIER_BITS * tier;
    int64_t end = start + (1 << (span - SEGMENT_TIER_BITS * tier));
    int64_t size = segments_tier_size(job->entries, tier);
    EntryLoad load = {0, 0, 0};
    for (int64_t at = start; at < (end < size ? end : size); at++) {
        load.count += tier > 0 ? sums[at].count : job->all[2 * at];
        load.held += tier > 0 ? sums[at].held : job->own[2 * at];
        load.cost += tier > 0 ? sums[at].cost : job->all[2 * at + 1];
    }
    return load;
}

FORMULA EntryLoad segments_block(const SegmentsFind *job, int64_t entry, int span)
{
    int tier = span / SEGMENT_TIER_BITS;
    return segments_load(job, tier < SEGMENT_TIERS ? tier : SEGMENT_TIERS, entry >> span << span,
                         span);
}

FORMULA void segments_find_at(const SegmentsFind *job, int64_t i)
{
    if (job->tier > 0) {
        int span = SEGMENT_TIER_BITS * job->tier;
        job->sums[segments_tier_start(job->entries, job->tier) + i] =
            segments_load(job, job->tier - 1, i << span, span);
        return;
    }
    int span = 0;
    while (span < job->most_span && (i >> span & 1) == 0) {
        span++;
    }
    if (span < job->most_span && segments_block(job, i, span + 1).count <= job->limit) {
        return; /* it is within a segment that starts earlier */
    }
    FoundSegment segment = {segments_block(job, i, span), span};
    while (segment.span > 0 && segment.load.count > job->limit) {
        segment.load = segments_block(job, i, (int)--segment.span);
    }
    job->segments[i] = segment;
}
