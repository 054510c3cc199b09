#include "comm/bruck.h"

static int list_parts(GatherV gather, bool sends, int peer, int first, int parts, BruckMove *moves)
{
    int64_t unwrapped = size_min(parts, gather.ranks - first);
    Range runs[] = {{first, unwrapped}, {0, parts - unwrapped}};
    int count = 0;
    for (const Range *run = runs; run < runs + COUNT_OF(runs); run++) {
        int64_t start = gather.offsets[run->first] * gather.item_bytes;
        int64_t bytes = gather.offsets[range_end(*run)] * gather.item_bytes - start;
        if (bytes > 0) {
            moves[count++] = (BruckMove){sends, peer, {start, bytes}};
        }
    }
    return count;
}

int bruck_round(GatherV gather, int rank, int distance, BruckMove moves[BRUCK_MOVES])
{
    int parts = (int)size_min(distance, gather.ranks - distance);
    int above = (rank + distance) % gather.ranks;
    int below = (rank + gather.ranks - distance) % gather.ranks;
    int count = list_parts(gather, false, above, above, parts, moves);
    return count + list_parts(gather, true, below, rank, parts, moves + count);
}
