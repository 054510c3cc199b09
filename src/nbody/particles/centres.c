#include "nbody/particles/centres.h"

#include <stdlib.h>

static int64_t found_words(const Centres *centres)
{
    return 1 + (int64_t)centres->most * CENTRE_WORDS;
}

Status centres_create(Memory *memory, int most, Centres *centres)
{
    centres->most = most;
    counters_take(memory, found_words(centres), &centres->found);
    MEMORY_TAKE_IN(memory, IN_HOST, centres->offsets, memory->runtime->world->size + 1);
    MEMORY_TAKE(memory, centres->list, most);
    return memory_check(memory);
}

static int heaviest_first(const void *a, const void *b)
{
    double first = ((const Centre *)a)->mass;
    double second = ((const Centre *)b)->mass;
    return first != second ? (first < second) - (first > second) : memcmp(a, b, sizeof(Centre));
}

/* Of equal centres all are chiefs or none, so that their order does not change a step. */
RankedCentres centres_rank(Centre *list, int count)
{
    for (Centre *centre = list; centre < list + count; centre++) {
        centre->weight = centre_weight(centre->mass);
    }
    qsort(list, (size_t)count, sizeof *list, heaviest_first);
    int chiefs = (int)size_min(count, MOST_CHIEFS);
    while (chiefs > 0 && chiefs < count && list[chiefs - 1].mass == list[chiefs].mass) {
        chiefs--;
    }
    return (RankedCentres){count, chiefs, list};
}

Status centres_share(Centres *centres, RankedCentres *ranked)
{
    Counters *found = &centres->found;
    World *world = found->runtime->world;
    Stream *compute = found->runtime->compute;
    TRY(counters_fetch(found, compute, found_words(centres)));
    TRY(world_offsets(world, found->own[0], centres->offsets));

    Centre *all = (Centre *)found->all;
    memcpy(all + centres->offsets[world->rank], found->own + 1,
           (size_t)BYTES_OF(Centre, found->own[0]));
    TRY(world_all_gather_v(world, all, sizeof *all, centres->offsets));
    *ranked = centres_rank(all, (int)centres->offsets[world->size]);
    ranked->list = centres->list;
    return stream_copy(compute, centres->list, all, BYTES_OF(*all, ranked->count));
}
