/* A problem cut into tiles, and the tiles dealt to ranks in runs. A rank may own nothing. */
#pragma once

#include "base/sizes.h"

typedef struct {
    int64_t elements;
    int64_t tile; /* elements in each tile but the last */
    int ranks;
} Slabs;

static inline int64_t slabs_tile_count(Slabs slabs)
{
    return size_divide_up(slabs.elements, slabs.tile);
}

/* No rank has more tiles than rank 0. */
static inline Range slabs_tiles(Slabs slabs, int rank)
{
    return range_part((Range){0, slabs_tile_count(slabs)}, slabs.ranks, rank);
}

static inline Range slabs_elements(Slabs slabs, int rank)
{
    Range tiles = slabs_tiles(slabs, rank);
    int64_t first = size_min(tiles.first * slabs.tile, slabs.elements);
    return (Range){first, size_min(range_end(tiles) * slabs.tile, slabs.elements) - first};
}
