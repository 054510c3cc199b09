#include "nbody/gravity/direct/ring.h"

int ring_visits(int ranks)
{
    return 2 * (ranks / 2);
}

Visit ring_visit(Slabs slabs, int rank, int number)
{
    int distance = number / 2 + 1;
    int half = number % 2;
    Range own = slabs_tiles(slabs, rank);

    Visit visit = {.from = (rank + distance) % slabs.ranks,
                   .to = (rank + slabs.ranks - distance) % slabs.ranks,
                   .local = own,
                   .away = range_part(own, 2, half)};
    visit.remote = range_part(slabs_tiles(slabs, visit.from), 2, half);

    /* Opposite ranks visit each other, and share their four pairs of halves: the lower rank
     * takes first with first and second with second, and the higher the other two. */
    if (visit.from == visit.to) {
        visit.local = range_part(own, 2, rank < visit.from ? half : 1 - half);
    }
    return visit;
}

int ring_batch(Slabs slabs, DeviceKind device)
{
    double enough = device == DEVICE_GPU ? 1 << 17 : 64; /* pairs of tiles */
    double each = (double)slabs_tiles(slabs, 0).count * (double)ring_most_remote_tiles(slabs);
    int batch = 1;
    while (batch < RING_MOST_BATCH && batch < ring_visits(slabs.ranks) && batch * each < enough) {
        batch *= 2;
    }
    return batch;
}

Range ring_early_tiles(Slabs slabs, int rank)
{
    return range_part(slabs_tiles(slabs, rank), 4, 0);
}

Range ring_late_tiles(Slabs slabs, int rank)
{
    Range early = ring_early_tiles(slabs, rank);
    return (Range){range_end(early), slabs_tiles(slabs, rank).count - early.count};
}

int64_t ring_most_remote_tiles(Slabs slabs)
{
    return slabs.ranks > 1 ? range_part(slabs_tiles(slabs, 0), 2, 0).count : 0;
}
