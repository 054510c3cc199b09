/* Items that the hosts deal out to each other once, by an all-to-all-v. */
#pragma once

#include "runtime/memory.h"

/* In the order of the ranks that they go to, or came from. Start it zeroed. */
typedef struct {
    Memory memory;
    void *items;
    int64_t *counts; /* for each rank */
    int64_t total;
} ItemsByRank;

/* Zeroed room. Call items_by_rank_free afterwards, also if this fails. */
Status items_by_rank_create(int ranks, int64_t total, size_t item_bytes, ItemsByRank *items);
void items_by_rank_free(ItemsByRank *items);

/* For a counting sort, once the counts are set: the place of each rank's first item. Free it
 * afterwards. */
Status items_by_rank_starts(const ItemsByRank *items, int ranks, int64_t **starts);

/* Collective. Replaces the items by those that arrive. */
Status items_by_rank_swap(World *world, size_t item_bytes, ItemsByRank *items);

/* What a swap holds at once. */
void items_by_rank_count_memory(Memory *counter, double sent, double received, size_t item_bytes);
