#include "sparse/multigrid/column_map.h"

Status column_map_add(ColumnMap *map, int64_t column)
{
    return range_holds(map->partition.own, column) ? OK : ghost_columns_add(&map->ghosts, column);
}

Status column_map_add_entries(ColumnMap *map, const GlobalEntry *entries, int64_t count)
{
    for (int64_t e = 0; e < count; e++) {
        TRY(column_map_add(map, entries[e].column));
    }
    return OK;
}

ColumnNumbers column_map_on_host(const ColumnMap *map)
{
    ColumnNumbers numbers = map->numbers;
    numbers.ghosts = map->ghosts.columns;
    return numbers;
}

/* Tells each owner which of its elements this rank needs. */
static Status send_requests(const Setup *setup, Memory *scratch, ColumnMap *map)
{
    World *world = setup->world;
    int64_t *counts = NULL;
    int32_t *wanted = NULL;
    int32_t *requested = NULL;
    MEMORY_TAKE_IN(scratch, IN_HOST, counts, world->size);
    MEMORY_TAKE_IN(scratch, IN_HOST, wanted, map->ghosts.count);
    TRY(setup_check(setup, scratch));
    for (int64_t ghost = 0; ghost < map->ghosts.count; ghost++) {
        int64_t column = map->ghosts.columns[ghost];
        int owner = partition_owner(world, map->partition, column);
        counts[owner]++;
        wanted[ghost] = (int32_t)(column - map->partition.offsets[owner]);
        map->numbers.below += owner < world->rank;
    }
    AllToAll to_owners = {0};
    Status status = all_to_all_plan(world, counts, &to_owners);
    map->from_owners = all_to_all_reversed(&to_owners);
    TRY(status);

    SparseGather *gather = &map->gather;
    gather->count = to_owners.receives.items;
    MEMORY_TAKE_IN(scratch, IN_HOST, requested, gather->count);
    MEMORY_TAKE(&map->memory, gather->indices, gather->count);
    MEMORY_TAKE(&map->memory, gather->packed, gather->count);
    MEMORY_TAKE(&map->memory, map->numbers.ghosts, map->ghosts.count);
    TRY(setup_check(setup, scratch));
    TRY(setup_check(setup, &map->memory));
    TRY(setup_swap(setup, scratch, (AllToAllArray){&to_owners, sizeof *wanted, wanted, requested}));
    return runtime_copy(setup->runtime, gather->indices, requested,
                        BYTES_OF(int32_t, gather->count));
}

Status column_map_plan(const Setup *setup, Status status, ColumnMap *map)
{
    Range own = map->partition.own;
    TRY(world_agree(setup->world, status ? status : ghost_columns_sort(&map->ghosts, own.count)));
    map->memory.runtime = setup->runtime;
    map->numbers = (ColumnNumbers){.own = own, .ghost_count = map->ghosts.count};
    map->gather.length = own.count;
    if (!map->partition.offsets) {
        return OK;
    }
    Memory scratch = setup_scratch(setup);
    TRY(setup_release(&scratch, send_requests(setup, &scratch, map)));
    const PeerList *owners = &map->from_owners.receives;
    for (Peer *owner = owners->peers; owner < owners->peers + owners->count; owner++) {
        owner->items.first = column_of_ghost(&map->numbers, owner->items.first);
    }
    return runtime_copy(setup->runtime, map->numbers.ghosts, map->ghosts.columns,
                        BYTES_OF(int64_t, map->ghosts.count));
}

void column_map_free(ColumnMap *map)
{
    ghost_columns_free(&map->ghosts);
    all_to_all_free(&map->from_owners);
    memory_release(&map->memory);
    *map = (ColumnMap){0};
}

void take_with_margins(Memory *memory, Range span, int64_t vectors, void *pointer)
{
    double *start = NULL;
    MEMORY_TAKE(memory, start, vectors * span.count);
    *(void **)pointer = start ? start - span.first : NULL;
}

Status column_map_halo(const ColumnMap *map, Memory *memory, const char *name, HaloTarget vectors,
                       Halo *halo)
{
    *halo = (Halo){.runtime = map->memory.runtime, .gather = map->gather};
    if (vectors.width > 1) {
        MEMORY_TAKE(memory, halo->gather.packed, vectors.width * map->gather.count);
        TRY(memory_check(memory));
    }
    return halo_plan(halo, name, &map->from_owners, vectors);
}

Status column_map_fill(const Setup *setup, const ColumnMap *map, void *vector)
{
    if (!map->partition.offsets) {
        return OK;
    }
    Halo halo;
    Status status = column_map_halo(map, NULL, "set-up's halo", (HaloTarget){1, vector, 0}, &halo);
    status = status ? status : halo_begin(&halo, &(const double *){vector}, 1);
    status = status ? status : halo_end(&halo, 1);
    status = status ? status : runtime_synchronize(setup->runtime);
    halo_destroy(&halo);
    return status;
}

Status column_map_spread(const Setup *setup, Memory *memory, const ColumnMap *map, VectorSet own,
                         VectorSet *copy)
{
    *copy = own;
    if (!map->partition.offsets) {
        return OK;
    }
    copy->stride = column_map_span(map).count;
    take_with_margins(memory, column_map_span(map), own.count, &copy->values);
    TRY(setup_check(setup, memory));
    for (int64_t v = 0; v < own.count; v++) {
        double *vector = copy->values + v * copy->stride;
        TRY(stream_copy(setup->runtime->compute, vector, own.values + v * own.stride,
                        BYTES_OF(double, map->partition.own.count)));
        TRY(column_map_fill(setup, map, vector));
    }
    return OK;
}
