/* What a rank sends, as runs record it and as dry runs count it.
 *
 * Messages are the sends of plans, and of all-gather-v's among more than FEW_RANKS. Their bytes
 * include those of bulk sums. Whatever other collectives move counts apart. */
#pragma once

#include <stdint.h>

typedef struct {
    int64_t messages;
    int64_t message_bytes;
    int64_t collectives;
    int64_t collective_bytes; /* that this rank gives to them */
} Traffic;

void traffic_add(Traffic *traffic, Traffic more);

/* It scatters the parts to be added, and gathers the results (Rabenseifner 2004). */
Traffic traffic_of_bulk_sum(int ranks, int64_t bytes);

/* Of comm_all_gather_v. */
Traffic traffic_of_all_gather_v(int rank, int ranks, int64_t item_bytes, const int64_t *offsets);

/* Of world_swap_counts, for a rank that has items for so many others. A Comm does not see it. */
Traffic traffic_of_counts(int ranks, int peers);
