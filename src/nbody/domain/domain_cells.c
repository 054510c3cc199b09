#include "nbody/domain/domain_cells.h"

#include "kernels/particles/table.h"

#include <stdlib.h>

enum {
    MOST_ENTRIES = 1 << 3 * MAP_LEVELS, /* in a round, unless it has over an eighth as many maps */
    DEEPEST = 100,                      /* bodies closer than 2^-100 of the whole share a tile */
    PARTICLE_WORK = 300,                /* of sorting and building, in pairs */
    SIDE_BINS = 2048,
};

/* Every rank looks at all pairs of tiles, so their number grows as the root of the bodies'. */
int64_t tiles_limit(int64_t bodies)
{
    return size_max(2 * LEAF, (int64_t)(4 * sqrt((double)bodies)));
}

static int64_t most_entries(int64_t bodies)
{
    return size_max(size_min(size_max(bodies / 16, 64), MOST_ENTRIES),
                    CHILDREN * (bodies / tiles_limit(bodies)));
}

Status tiles_create(Swarm *swarm, int64_t bodies, Tileset *tiles)
{
    *tiles = (Tileset){.swarm = swarm, .bodies = bodies};
    return tally_create(swarm->runtime, 2 * most_entries(bodies), &tiles->tally);
}

void tiles_destroy(Tileset *tiles)
{
    if (!tiles->swarm) {
        return;
    }
    tally_destroy(&tiles->tally);
    DEVICE_RELEASE(tiles->swarm->runtime->device, tiles->maps_on_device.data,
                   tiles->entries_on_device.data);
    void *arrays[] = {tiles->held,  tiles->before,  tiles->work_before, tiles->maps,
                      tiles->notes, tiles->entries, tiles->stretches};
    for (int a = 0; a < COUNT_OF(arrays); a++) {
        free(arrays[a]);
    }
}

static Atlas *atlas_of(const Tileset *tiles)
{
    return &tiles->swarm->partition.atlas;
}

/* It is one entry, until its round cuts it. */
static Status add_map(Tileset *tiles, double inverse_side, int depth)
{
    int map = atlas_of(tiles)->maps++;
    TRY(RESERVE(tiles->maps, tiles->room.maps, map + 1));
    TRY(RESERVE(tiles->notes, tiles->room.notes, map + 1));
    tiles->maps[map] = (Map){inverse_side, 0, 0};
    tiles->notes[map] = (MapNotes){.depth = depth};
    return OK;
}

static Status add_first_map(Tileset *tiles)
{
    const int64_t *census = tiles->swarm->census.all;
    int biased = census_bins(&tiles->swarm->partition.grid) - 1;
    while (biased > 2 * DEEPEST && census[biased] == 0) {
        biased--;
    }
    return add_map(tiles, ldexp(1, 1023 - biased - 2), 0);
}

static Status upload(Tileset *tiles, int32_t entries)
{
    Runtime *runtime = tiles->swarm->runtime;
    Atlas *atlas = atlas_of(tiles);
    int64_t map_bytes = BYTES_OF(Map, atlas->maps);

    /* The host's capacities grow in few steps, and so then do these. */
    TRY(runtime_reserve(runtime, BYTES_OF(Map, tiles->room.maps), &tiles->maps_on_device));
    TRY(runtime_reserve(runtime, BYTES_OF(int32_t, tiles->room.entries),
                        &tiles->entries_on_device));
    atlas->map = tiles->maps_on_device.data;
    atlas->entry = tiles->entries_on_device.data;
    TRY(stream_copy(runtime->compute, tiles->maps_on_device.data, tiles->maps, map_bytes));
    return stream_copy(runtime->compute, tiles->entries_on_device.data, tiles->entries,
                       BYTES_OF(int32_t, entries));
}

/* Cuts the newest maps as finely as a round allows, and counts what their entries hold. */
static Status count_entries(Tileset *tiles, int first_map, const int32_t *costs)
{
    Swarm *swarm = tiles->swarm;
    Runtime *runtime = swarm->runtime;
    Atlas *atlas = atlas_of(tiles);
    int64_t maps = atlas->maps - first_map;
    int levels = MAP_LEVELS;
    while (maps << 3 * levels > most_entries(tiles->bodies)) {
        levels--;
    }
    int32_t known = atlas->entries;
    for (int map = first_map; map < atlas->maps; map++) {
        tiles->maps[map] =
            (Map){ldexp(tiles->maps[map].entries_per_length, levels), levels, atlas->entries};
        tiles->notes[map].depth += levels;
        atlas->entries += 1 << 3 * levels;
    }
    TRY(RESERVE(tiles->entries, tiles->room.entries, atlas->entries));
    memset(tiles->entries + known, 0, (size_t)(atlas->entries - known) * sizeof(int32_t));
    TRY(upload(tiles, known));

    ParticlesSurvey survey = {swarm->count,
                              *atlas,
                              first_map,
                              atlas->entries - known,
                              swarm->particles.data,
                              costs,
                              tiles->tally.on_device};
    TRY_COMPUTE(runtime->compute, "survey",
                particle_kernels(runtime->device).particles_survey(runtime->compute, &survey));
    return tally_collect(&tiles->tally, 2 * survey.entries);
}

/* The longest run from entry `first` of a map that is a tile; or else that entry. `all` and `own`
 * are the map's tallies. Runs are halves of halves, and so boxes. */
static Stretch longest_stretch(const int64_t *all, const int64_t *own, int32_t first, int most_span,
                               int64_t limit)
{
    Stretch stretch = {first, 0, 0, all[2 * first], own[2 * first], all[2 * first + 1]};
    while (stretch.span < most_span && first % (2 << stretch.span) == 0) {
        Stretch longer = stretch;
        longer.span++;
        for (int32_t entry = first + (1 << stretch.span);
             entry < first + (1 << longer.span) && longer.count <= limit; entry++) {
            longer.count += all[2 * entry];
            longer.held += own[2 * entry];
            longer.cost += all[2 * entry + 1];
        }
        if (longer.count > limit) {
            break;
        }
        stretch = longer;
    }
    return stretch;
}

static Status divide_map(Tileset *tiles, int number, int32_t first_counted)
{
    Map map = tiles->maps[number];
    int depth = tiles->notes[number].depth;
    int64_t limit = tiles_limit(tiles->bodies);
    int64_t skipped = 2 * (int64_t)(map.first - first_counted);
    tiles->notes[number].first_stretch = tiles->stretch_count;
    for (int32_t first = 0; first < 1 << 3 * map.levels;) {
        Stretch stretch = longest_stretch(tiles->tally.all + skipped, tiles->tally.own + skipped,
                                          first, 3 * map.levels, limit);
        if (stretch.count > limit && depth < DEEPEST) {
            stretch.map = atlas_of(tiles)->maps;
            tiles->entries[map.first + first] = -stretch.map;
            TRY(add_map(tiles, map.entries_per_length, depth));
        }
        if (stretch.count > 0) {
            TRY(RESERVE(tiles->stretches, tiles->room.stretches, tiles->stretch_count + 1));
            tiles->stretches[tiles->stretch_count++] = stretch;
            tiles->notes[number].stretches++;
        }
        first += 1 << stretch.span;
    }
    return OK;
}

static void add_tile(Tileset *tiles, const Map *map, const Stretch *stretch, int64_t *of_side)
{
    int32_t tile = atlas_of(tiles)->tiles++;
    for (int32_t entry = 0; entry < 1 << stretch->span; entry++) {
        tiles->entries[map->first + stretch->first + entry] = tile << SPAN_BITS | stretch->span;
    }
    tiles->held[tile] = stretch->held;
    tiles->before[tile + 1] = tiles->before[tile] + stretch->count;
    tiles->work_before[tile + 1] =
        tiles->work_before[tile] + stretch->cost + PARTICLE_WORK * stretch->count;
    tiles->fullest = size_max(tiles->fullest, stretch->count);
    of_side[SIDE_BINS / 2 - exponent_of(map->entries_per_length)] += stretch->count;
}

/* Goes along the curve, down into each entry's map and up again. */
static Status number_tiles(Tileset *tiles)
{
    TRY(RESERVE(tiles->held, tiles->room.held, tiles->stretch_count));
    TRY(RESERVE(tiles->before, tiles->room.before, tiles->stretch_count + 1));
    TRY(RESERVE(tiles->work_before, tiles->room.work_before, tiles->stretch_count + 1));
    int64_t of_side[SIDE_BINS] = {0};
    int path[DEEPEST + 1] = {0};
    tiles->fullest = 0;
    for (int depth = 0; depth >= 0;) {
        MapNotes *notes = &tiles->notes[path[depth]];
        if (notes->stretches-- == 0) {
            depth--;
            continue;
        }
        const Stretch *stretch = &tiles->stretches[notes->first_stretch++];
        if (stretch->map > 0) {
            path[++depth] = stretch->map;
        } else {
            add_tile(tiles, &tiles->maps[path[depth]], stretch, of_side);
        }
    }

    int bin = 0;
    for (int64_t smaller = of_side[0]; 2 * smaller < tiles->bodies;) {
        smaller += of_side[++bin];
    }
    tiles->usual_side = ldexp(1, bin - SIDE_BINS / 2);
    return OK;
}

Status tiles_survey(Tileset *tiles, const int32_t *costs)
{
    Atlas *atlas = atlas_of(tiles);
    atlas->maps = atlas->entries = atlas->tiles = tiles->stretch_count = 0;
    TRY(add_first_map(tiles));
    for (int map = 0; map < atlas->maps;) {
        int32_t first_counted = atlas->entries;
        TRY(count_entries(tiles, map, costs));
        for (int end = atlas->maps; map < end; map++) {
            TRY(divide_map(tiles, map, first_counted));
        }
    }
    TRY(number_tiles(tiles));
    return upload(tiles, atlas->entries);
}

double tiles_pairs_per_body(const Tileset *tiles)
{
    return (double)tiles->work_before[atlas_of(tiles)->tiles] / (double)tiles->bodies -
           PARTICLE_WORK;
}
