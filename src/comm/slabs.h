/* A problem cut into tiles, and the tiles dealt to ranks in runs. A rank may own nothing. */
#pragma once

#include "comm/world.h"

typedef struct {
    int64_t elements;
    int64_t tile; /* elements in each tile but the last */
    int ranks;

    /* The work before each tile, and before the end; borrowed. NULL if tiles weigh alike. */
    const int64_t *work_before;
} Slabs;

static inline int64_t slabs_tile_count(Slabs slabs)
{
    return size_divide_up(slabs.elements, slabs.tile);
}

static inline Range slabs_tile_elements(Slabs slabs, int64_t tile)
{
    return (Range){tile * slabs.tile, size_min(slabs.tile, slabs.elements - tile * slabs.tile)};
}

/* Of tiles that weigh alike, no rank has more than rank 0. Otherwise each cut falls as near to an
 * even share of the work as whole tiles allow. */
Range slabs_tiles(Slabs slabs, int rank);

static inline Range slabs_elements(Slabs slabs, int rank)
{
    Range tiles = slabs_tiles(slabs, rank);
    int64_t first = size_min(tiles.first * slabs.tile, slabs.elements);
    return (Range){first, size_min(range_end(tiles) * slabs.tile, slabs.elements) - first};
}

/* Of tiles that are weighed: a rank's part of all the work. */
static inline Range slabs_work(Slabs slabs, int rank)
{
    Range tiles = slabs_tiles(slabs, rank);
    int64_t first = slabs.work_before[tiles.first];
    return (Range){first, slabs.work_before[range_end(tiles)] - first};
}

/* Each rank's first element, and the end, as an all-gather-v takes them. Free them afterwards. */
Status slabs_offsets(Slabs slabs, int64_t **offsets);

/* Collective. An all-gather-v of one item for each element, on the hosts. */
Status slabs_all_gather(World *world, Slabs slabs, void *items, size_t item_bytes);
