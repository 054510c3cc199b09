#include "nbody/gravity/treepm/held_cells.h"

#include "kernels/particles/table.h"
#include "kernels/treepm/table.h"
#include "runtime/items_by_rank.h"

#include <stdlib.h>

enum { NODE_BYTES = sizeof(Point) + sizeof(float) };
enum { OWN, GHOSTS };

static Runtime *runtime_of(const HeldCells *held)
{
    return held->domain->sorted->runtime;
}

static void reserve_lists(Memory *memory, double exports, double ghosts, double bounds,
                          HeldCells *held)
{
    memory_reserve(memory, exports + bounds, sizeof(int32_t), &held->exported);
    memory_reserve(memory, exports + ghosts + 1, sizeof(int32_t), &held->starts);
    memory_reserve(memory, (double)scan_scratch_bytes((int64_t)(exports + ghosts + 1)), 1,
                   &held->scratch);
}

static Point *borrow_points(Memory *memory, Arena *arena, int which, double count, HeldCells *held)
{
    return memory_borrow(memory, arena, count, sizeof(Point), &held->points[which]);
}

static Point *borrow_nodes(Memory *memory, Arena *arena, int which, double count, HeldCells *held)
{
    return memory_borrow(memory, arena, count, NODE_BYTES, &held->trees[which]);
}

void held_cells_count_memory(Memory *memory, Arena *arena, double particles, double ghosts,
                             double ghost_cells)
{
    HeldCells held = {0};
    reserve_lists(memory, ghost_cells, ghost_cells, 0, &held);
    borrow_nodes(memory, arena, OWN, particles / (CHILDREN - 1), &held);
    borrow_points(memory, arena, OWN, ghosts, &held);
    borrow_points(memory, arena, GHOSTS, ghosts, &held);
    borrow_nodes(memory, arena, GHOSTS, ghosts / (CHILDREN - 1), &held);
}

Status held_cells_create(ColumnDomain *domain, int margin, HeldCells *held)
{
    *held = (HeldCells){.domain = domain, .margin = margin};
    counters_take(domain->sorted->memory, 2 * (int64_t)runtime_of(held)->world->size + 1,
                  &held->bounds);
    return memory_check(domain->sorted->memory);
}

void held_cells_destroy(HeldCells *held)
{
    exchange_destroy(held->of_counts);
    exchange_destroy(held->of_points);
    all_to_all_free(&held->cells);
}

int64_t held_tile_place(const HeldCells *held, int tile)
{
    return tiles_of_columns(&held->domain->order.grid, columns_own(held->domain)).first + tile;
}

Range held_tile_columns(const HeldCells *held, int tile)
{
    Range own = columns_own(held->domain);
    Range here =
        range_overlap(own, columns_of_tile(&held->domain->order.grid, held_tile_place(held, tile)));
    return (Range){here.first - own.first, here.count};
}

static Status upload_map(HeldCells *held, const GhostList *list)
{
    const ColumnDomain *domain = held->domain;
    int64_t columns = grid_tile_columns(&domain->order.grid);
    Range own = columns_own(domain);
    CellMap *map = &held->map;
    *map = (CellMap){.width = domain->order.grid.width,
                     .first_place = (int)(own.first % columns),
                     .columns = (int32_t)own.count,
                     .tiles = (int32_t)list->tiles.count,
                     .held_tiles = list->held_count};
    const struct {
        const int32_t **on_device;
        const int32_t *on_host;
        int64_t count;
    } tables[] = {{&map->column_at, domain->order.column_at, columns},
                  {&map->corners, list->corners, 3 * list->tiles.count},
                  {&map->around, list->around, TILES_AROUND * list->tiles.count},
                  {&map->origins, list->origins, list->held_count * columns}};
    int64_t total = 0;
    for (int k = 0; k < COUNT_OF(tables); k++) {
        total += tables[k].count;
    }
    memory_reserve(domain->sorted->memory, (double)total, sizeof(int32_t), &held->tables);
    TRY(memory_check(domain->sorted->memory));
    int32_t *next = held->tables.data;
    for (int k = 0; k < COUNT_OF(tables); next += tables[k++].count) {
        *tables[k].on_device = next;
        TRY(runtime_copy(runtime_of(held), next, tables[k].on_host,
                         BYTES_OF(int32_t, tables[k].count)));
    }
    return OK;
}

static int64_t bound_count(const HeldCells *held)
{
    return held->cells.sends.count + held->cells.receives.count + 1;
}

/* The table of `exported`. */
static void list_exports(const HeldCells *held, const ItemsByRank *requests, int32_t *table)
{
    const AllToAll *cells = &held->cells;
    const CellRun *runs = requests->items;
    int64_t first_own = columns_own(held->domain).first;
    for (const CellRun *run = runs; run < runs + requests->total; run++) {
        for (int z = run->first; z < run->first + run->count; z++) {
            *table++ = (int32_t)((run->column - first_own) * held->map.width + z);
        }
    }
    for (int k = 0; k < cells->sends.count; k++) {
        *table++ = (int32_t)cells->sends.peers[k].items.first;
    }
    for (int k = 0; k < cells->receives.count; k++) {
        *table++ = (int32_t)(cells->sends.items + cells->receives.peers[k].items.first);
    }
    *table = (int32_t)(cells->sends.items + cells->receives.items);
}

static Status plan_counts(HeldCells *held, const ItemsByRank *requests)
{
    Runtime *runtime = runtime_of(held);
    Memory *memory = held->domain->sorted->memory;
    int64_t exports = held->cells.sends.items;
    TRY(sorted_check_count(exports + held->cells.receives.items));
    reserve_lists(memory, (double)exports, (double)held->cells.receives.items,
                  (double)bound_count(held), held);
    TRY(memory_check(memory));
    int32_t *table;
    TRY(ALLOCATE(table, exports + bound_count(held)));
    list_exports(held, requests, table);
    Status status = runtime_copy(runtime, held->exported.data, table,
                                 BYTES_OF(int32_t, exports + bound_count(held)));
    free(table);
    TRY(status);
    int32_t *counts = held->starts.data;
    AllToAllArray array = {&held->cells, sizeof *counts, counts, counts + exports};
    return all_to_all_exchange(runtime->comm, "ghost counts", &array, 1, &held->of_counts);
}

/* Each rank tells the owners which cells it needs. */
static Status request(HeldCells *held, const GhostList *list, int64_t *cells, ItemsByRank *runs)
{
    World *world = runtime_of(held)->world;
    TRY(items_by_rank_create(world->size, list->run_count, sizeof(CellRun), runs));
    ghost_list_count(list, held->domain->cuts, cells, runs->counts);
    for (int64_t k = 0; k < list->run_count; k++) {
        ((CellRun *)runs->items)[k] = list->runs[k];
    }
    TRY(all_to_all_plan(world, cells, &held->cells));
    held->cells = all_to_all_reversed(&held->cells);
    TRY(items_by_rank_swap(world, sizeof(CellRun), runs));
    return plan_counts(held, runs);
}

Status held_cells_follow_cuts(HeldCells *held)
{
    const ColumnDomain *domain = held->domain;
    World *world = runtime_of(held)->world;
    GhostList list;
    ItemsByRank runs = {0};
    int64_t *cells = NULL;
    Status status = ghost_list_make(&domain->order, columns_own(domain), held->margin, &list);
    status = status ? status : upload_map(held, &list);
    status = world_agree(world, status ? status : ALLOCATE(cells, world->size));
    status = status ? status : request(held, &list, cells, &runs);
    items_by_rank_free(&runs);
    free(cells);
    ghost_list_free(&list);
    return status;
}

/* Makes room for the trees over these points. */
static Status lay_out(HeldCells *held, int which, const int32_t *starts, int64_t cells,
                      Range points, const Point *data)
{
    SortedParticles *sorted = held->domain->sorted;
    Trees trees = {.leaves = {starts, 1, (int32_t)points.first, CHILD_BITS, false},
                   .cells = cells,
                   .count = (int32_t)points.count};
    trees_lay_out(&trees, 0, points.count);
    Point *nodes = borrow_nodes(sorted->memory, &sorted->arena, which, trees_end(&trees), held);
    TRY(memory_check(sorted->memory));
    *(which == OWN ? &held->map.own : &held->map.ghosts) =
        (CellBlock){trees, data, nodes, (float *)(nodes + trees_end(&trees))};
    return OK;
}

static Status build_trees(const HeldCells *held, const CellBlock *block)
{
    Runtime *runtime = runtime_of(held);
    TRY(span_begin(runtime->compute, SPAN_COMPUTE, "trees"));
    for (MonopoleLevel job = {*block, 1, held->domain->sorted->tags.table};
         job.level <= block->trees.levels; job.level++) {
        TRY(treepm_kernels(runtime->device).monopole_level(runtime->compute, &job));
    }
    return span_end(runtime->compute);
}

static bool has_peers(const HeldCells *held)
{
    return bound_count(held) > 1;
}

Status held_cells_begin(HeldCells *held)
{
    const SortedParticles *sorted = held->domain->sorted;
    Runtime *runtime = sorted->runtime;
    TRY(lay_out(held, OWN, sorted->starts.data, sorted_own_cells(sorted).count,
                (Range){0, sorted->count}, sorted->points.data));
    TRY(has_peers(held) ? comm_fork(runtime->comm, runtime->compute, &held->beside) : OK);
    return build_trees(held, &held->map.own);
}

/* Leaves the starts on the device, and each peer's first on the host. */
static Status swap_counts(HeldCells *held)
{
    Runtime *runtime = runtime_of(held);
    Stream *beside = held->beside;
    const int32_t *exported = held->exported.data;
    int64_t exports = held->cells.sends.items;
    int64_t all = exports + held->cells.receives.items;
    CellsCount count = {exports, held->map.own, exported, held->starts.data};
    TRY(comm_begin_exports(runtime->comm, held->beside));
    TRY(treepm_kernels(runtime->device).cells_count(beside, &count));
    TRY(stream_zero(beside, count.counts + all, sizeof(int32_t)));
    TRY(span_end(beside));
    TRY(exchange_begin(held->of_counts, beside));
    TRY(exchange_end(held->of_counts, beside));

    Scan scan = {all + 1, held->starts.data, held->scratch.data};
    IntegersPick pick = {bound_count(held), exported + exports, held->starts.data, all + 1,
                         held->bounds.on_device};
    TRY(comm_begin_exports(runtime->comm, held->beside));
    TRY(particle_kernels(runtime->device).scan(beside, &scan));
    TRY(treepm_kernels(runtime->device).integers_pick(beside, &pick));
    TRY(span_end(beside));
    return counters_fetch(&held->bounds, beside, bound_count(held));
}

/* The scan wraps round, but no one peer has 2^32 points. */
static Status check_totals(const HeldCells *held)
{
    const int64_t *bounds = held->bounds.own;
    int64_t total = 0;
    for (int64_t k = 1; k < bound_count(held); k++) {
        total += (uint32_t)(bounds[k] - bounds[k - 1]);
    }
    return sorted_check_count(total);
}

static Status add_transfers(const PeerList *list, Direction direction, const int64_t *bounds,
                            Point *points, Transfers *transfers)
{
    for (int k = 0; k < list->count; k++) {
        TRY(transfers_add(transfers,
                          (Transfer){direction, list->peers[k].rank, points + bounds[k] - bounds[0],
                                     BYTES_OF(Point, bounds[k + 1] - bounds[k])}));
    }
    return OK;
}

static Status plan_points(HeldCells *held, Point *exports, Point *ghosts)
{
    const AllToAll *cells = &held->cells;
    const int64_t *bounds = held->bounds.own;
    Transfers transfers = {0};
    Status status = add_transfers(&cells->sends, SEND, bounds, exports, &transfers);
    status = status ? status
                    : add_transfers(&cells->receives, RECEIVE, bounds + cells->sends.count, ghosts,
                                    &transfers);
    status = status ? status
                    : exchange_replace(runtime_of(held)->comm, "ghosts", transfers.each,
                                       (int)transfers.count, &held->of_points);
    free(transfers.each);
    return status;
}

Status held_cells_fetch(HeldCells *held)
{
    if (!has_peers(held)) {
        return OK;
    }
    Runtime *runtime = runtime_of(held);
    SortedParticles *sorted = held->domain->sorted;
    const AllToAll *cells = &held->cells;
    TRY(swap_counts(held));
    TRY(check_totals(held));
    int64_t exports = held->bounds.own[cells->sends.count];
    Range ghosts = {exports, held->bounds.own[bound_count(held) - 1] - exports};
    const int32_t *starts = held->starts.data;
    Point *sent = borrow_points(sorted->memory, &sorted->arena, OWN, (double)exports, held);
    Point *received =
        borrow_points(sorted->memory, &sorted->arena, GHOSTS, (double)ghosts.count, held);
    TRY(memory_check(sorted->memory));
    TRY(lay_out(held, GHOSTS, starts + cells->sends.items, cells->receives.items, ghosts,
                received));
    TRY(plan_points(held, sent, received));

    CellsPack pack = {exports, held->map.own, (int32_t)cells->sends.items, held->exported.data,
                      starts,  sent};
    TRY(comm_begin_exports(runtime->comm, held->beside));
    TRY(exports > 0 ? treepm_kernels(runtime->device).cells_pack(held->beside, &pack) : OK);
    TRY(span_end(held->beside));
    TRY(exchange_begin(held->of_points, held->beside));
    TRY(exchange_end(held->of_points, runtime->compute));
    return build_trees(held, &held->map.ghosts);
}
