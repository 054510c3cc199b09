#include "comm/slabs.h"

#include <stdlib.h>

/* A tile goes to the rank whose share holds the tile's middle. */
static int64_t first_tile(Slabs slabs, int rank)
{
    int64_t low = 0;
    int64_t high = slabs_tile_count(slabs);
    if (rank == slabs.ranks) {
        return high;
    }
    int64_t cut = range_part((Range){0, 2 * slabs.work_before[high]}, slabs.ranks, rank).first;
    while (low < high) {
        int64_t tile = low + (high - low) / 2;
        if (slabs.work_before[tile] + slabs.work_before[tile + 1] < cut) {
            low = tile + 1;
        } else {
            high = tile;
        }
    }
    return low;
}

Range slabs_tiles(Slabs slabs, int rank)
{
    if (!slabs.work_before) {
        return range_part((Range){0, slabs_tile_count(slabs)}, slabs.ranks, rank);
    }
    int64_t first = first_tile(slabs, rank);
    return (Range){first, first_tile(slabs, rank + 1) - first};
}

Status slabs_offsets(Slabs slabs, int64_t **offsets)
{
    TRY(ALLOCATE(*offsets, slabs.ranks + 1));
    for (int rank = 0; rank < slabs.ranks; rank++) {
        (*offsets)[rank + 1] = range_end(slabs_elements(slabs, rank));
    }
    return OK;
}

Status slabs_all_gather(World *world, Slabs slabs, void *items, size_t item_bytes)
{
    int64_t *offsets;
    TRY(slabs_offsets(slabs, &offsets));
    Status status = world_all_gather_v(world, items, (int64_t)item_bytes, offsets);
    free(offsets);
    return status;
}
