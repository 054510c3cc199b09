#include "nbody/domain/columns.h"

#include "kernels/particles/table.h"

#include <stdlib.h>

/* An imbalance that does not grow may have become curable all the same. */
enum { CHECK_EVERY = 64 };

static int ranks_of(const ColumnDomain *domain)
{
    return domain->sorted->runtime->world->size;
}

static void take_arrays(Memory *memory, CellGrid grid, int ranks, ColumnDomain *domain)
{
    int tiles = grid_tile_count(&grid);
    int columns = grid_tile_columns(&grid);
    MEMORY_TAKE(memory, domain->tables, (double)ranks + 1 + tiles + columns);
    if (ranks > 1) {
        MEMORY_TAKE(memory, domain->slots, tiles);
        counters_take(memory, size_max(tiles, size_min(tiles, ranks - 1) * columns),
                      &domain->weights);
    }
}

void columns_count_memory(Memory *memory, CellGrid grid)
{
    take_arrays(memory, grid, memory->ranks, &(ColumnDomain){0});
}

static Status publish_cuts(ColumnDomain *domain)
{
    SortedParticles *sorted = domain->sorted;
    ColumnCuts *columns = &domain->columns;
    columns->own = columns_of_rank(domain->cuts, columns->rank);
    sorted->partition.columns = *columns;
    return runtime_copy(sorted->runtime, domain->tables, domain->cuts,
                        BYTES_OF(int32_t, columns->ranks + 1));
}

/* The histogram also counts each rank's pairs. The last rank has all columns until the first cut.
 */
Status columns_create(SortedParticles *sorted, CellGrid grid, double tile_overhead,
                      ColumnDomain *domain)
{
    *domain = (ColumnDomain){.sorted = sorted, .tile_overhead = tile_overhead};
    Runtime *runtime = sorted->runtime;
    int ranks = ranks_of(domain);
    int tiles = grid_tile_count(&grid);
    TRY(column_order_make(grid, ranks, &domain->order));
    TRY(ALLOCATE(domain->cuts, ranks + 1));
    domain->cuts[ranks] = tiles * grid_tile_columns(&grid);
    take_arrays(sorted->memory, grid, ranks, domain);
    TRY(memory_check(sorted->memory));

    int32_t *tile_place = domain->tables + ranks + 1;
    int32_t *column_place = tile_place + tiles;
    TRY(runtime_copy(runtime, tile_place, domain->order.tile_place, BYTES_OF(int32_t, tiles)));
    TRY(runtime_copy(runtime, column_place, domain->order.column_place,
                     BYTES_OF(int32_t, grid_tile_columns(&grid))));
    domain->columns =
        (ColumnCuts){ranks, runtime->world->rank, {0}, domain->tables, tile_place, column_place};
    if (!partition_is_periodic(&sorted->partition)) {
        TRY(sorted_set_partition(
            sorted,
            (Partition){.kind = PARTITION_COLUMNS, .grid = grid, .columns = domain->columns},
            ranks));
    }
    for (int rank = 0; rank <= ranks; rank++) {
        sorted->cuts[rank] = rank;
    }
    return publish_cuts(domain);
}

void columns_destroy(ColumnDomain *domain)
{
    column_order_free(&domain->order);
    free(domain->cuts);
}

int64_t *columns_work(const ColumnDomain *domain)
{
    const SortedParticles *sorted = domain->sorted;
    return sorted->histogram.on_device + ranks_of(domain) + 1 + sorted->runtime->world->rank;
}

int32_t *columns_costs(const ColumnDomain *domain)
{
    return domain->sorted->order.data;
}

/* Leaves the weights of all ranks' particles on the host. */
static Status weigh(ColumnDomain *domain, const int32_t *slots, int64_t count)
{
    const SortedParticles *sorted = domain->sorted;
    Runtime *runtime = sorted->runtime;
    BoxWeigh job = {.count = sorted->count,
                    .partition = sorted->partition,
                    .particles = sorted->particles.data,
                    .costs = sorted->is_sorted ? columns_costs(domain) : NULL,
                    .unit = PARTICLE_WORK,
                    .slots = slots,
                    .weights = domain->weights.on_device,
                    .weight_count = count};
    TRY_COMPUTE(runtime->compute, "decomposition",
                particle_kernels(runtime->device).box_weigh(runtime->compute, &job));
    return counters_collect(&domain->weights, count);
}

typedef struct {
    ColumnDomain *domain;
    double unit;    /* the work that a weight of 1 stands for */
    double *work;   /* of each tile */
    double total;   /* of those */
    double *ends;   /* of each rank's run, in tiles */
    int32_t *slots; /* of the tiles that those fall within */
    int32_t *cuts;
    double *before; /* the work before each of those cuts */
} Recut;

static Status weigh_tiles(Recut *recut)
{
    ColumnDomain *domain = recut->domain;
    int tiles = grid_tile_count(&domain->order.grid);
    TRY(weigh(domain, NULL, tiles));
    for (int place = 0; place < tiles; place++) {
        recut->work[place] = recut->unit * (double)domain->weights.all[place];
        recut->total += recut->work[place];
        recut->slots[place] = -1;
    }
    return OK;
}

static Status weigh_cut_tiles(Recut *recut)
{
    ColumnDomain *domain = recut->domain;
    const CellGrid *grid = &domain->order.grid;
    int32_t count = 0;
    for (int rank = 0; rank + 1 < ranks_of(domain); rank++) {
        int place = (int)recut->ends[rank];
        if (recut->ends[rank] > place && recut->slots[place] < 0) {
            recut->slots[place] = count++;
        }
    }
    TRY(runtime_copy(domain->sorted->runtime, domain->slots, recut->slots,
                     BYTES_OF(int32_t, grid_tile_count(grid))));
    return count > 0 ? weigh(domain, domain->slots, (int64_t)count * grid_tile_columns(grid)) : OK;
}

/* Each cut falls as near to its share of its tile's work as whole columns allow. */
static void cut_at_columns(Recut *recut)
{
    const ColumnDomain *domain = recut->domain;
    int columns = grid_tile_columns(&domain->order.grid);
    int place = 0;
    double before_tile = 0;
    for (int rank = 0; rank < ranks_of(domain); rank++) {
        for (; place < (int)recut->ends[rank]; place++) {
            before_tile += recut->work[place];
        }
        TilePart part = {0};
        if (recut->ends[rank] > place) {
            const int64_t *weights = domain->weights.all + (int64_t)recut->slots[place] * columns;
            double wanted = (recut->ends[rank] - place) * recut->work[place];
            part = tile_part_nearest(&domain->order.grid, weights, recut->unit, wanted);
        }
        recut->cuts[rank + 1] = place * columns + part.columns;
        recut->before[rank + 1] = before_tile + part.work;
    }
}

static double overhead_of(const ColumnDomain *domain, const int32_t *cuts, int rank)
{
    Range tiles = tiles_of_columns(&domain->order.grid, columns_of_rank(cuts, rank));
    return domain->tile_overhead * (double)tiles.count;
}

/* The longest work, over the mean of what the particles alone take. */
static double imbalance_after(const Recut *recut)
{
    int ranks = ranks_of(recut->domain);
    double longest = 0;
    for (int rank = 0; rank < ranks; rank++) {
        longest = fmax(longest, recut->before[rank + 1] - recut->before[rank] +
                                    overhead_of(recut->domain, recut->cuts, rank));
    }
    return longest * ranks / recut->total;
}

static Status adopt_if_better(Recut *recut, double now)
{
    ColumnDomain *domain = recut->domain;
    int ranks = ranks_of(domain);
    TileWork tiles = {grid_tile_count(&domain->order.grid), domain->tile_overhead, recut->work, 0};
    TRY(weigh_tiles(recut));
    tiles_share_out(tiles, ranks, recut->ends);
    TRY(weigh_cut_tiles(recut));
    cut_at_columns(recut);

    size_t bytes = (size_t)BYTES_OF(int32_t, ranks + 1);
    bool is_better = now > WORTHWHILE_GAIN * imbalance_after(recut) &&
                     memcmp(domain->cuts, recut->cuts, bytes) != 0;
    domain->unchecked = 0;
    domain->imbalance = is_better ? imbalance_after(recut) : now;
    if (!is_better && domain->recuts > 0) {
        return OK;
    }
    memcpy(domain->cuts, recut->cuts, bytes);
    domain->recuts++;
    TRY(publish_cuts(domain));
    bool is_finite;
    return sorted_take_histogram(domain->sorted, &is_finite);
}

static Status seek_cuts(ColumnDomain *domain, double now)
{
    int ranks = ranks_of(domain);
    int tiles = grid_tile_count(&domain->order.grid);
    Memory memory = {0};
    Recut recut = {.domain = domain,
                   .unit = PARTICLE_WORK + (domain->sorted->is_sorted ? 0 : USUAL_PAIRS)};
    MEMORY_TAKE_IN(&memory, IN_HOST, recut.work, tiles);
    MEMORY_TAKE_IN(&memory, IN_HOST, recut.slots, tiles);
    MEMORY_TAKE_IN(&memory, IN_HOST, recut.ends, ranks);
    MEMORY_TAKE_IN(&memory, IN_HOST, recut.cuts, ranks + 1);
    MEMORY_TAKE_IN(&memory, IN_HOST, recut.before, ranks + 1);
    Status status = memory_check(&memory);
    status = status ? status : adopt_if_better(&recut, now);
    memory_release(&memory);
    return status;
}

/* As imbalance_after, with the particles where they are now and the pairs where they were. */
static double measure_imbalance(ColumnDomain *domain)
{
    int ranks = ranks_of(domain);
    const int64_t *particles = domain->sorted->histogram.all;
    const int64_t *pairs = particles + ranks + 1;
    double longest = 0;
    double total = 0;
    domain->pairs = 0;
    for (int rank = 0; rank < ranks; rank++) {
        double work = PARTICLE_WORK * (double)particles[rank] + (double)pairs[rank];
        longest = fmax(longest, work + overhead_of(domain, domain->cuts, rank));
        total += work;
        domain->pairs += pairs[rank];
    }
    return longest * ranks / total;
}

static Status balance(ColumnDomain *domain)
{
    if (domain->recuts > 0 && !domain->sorted->is_sorted) {
        return OK; /* no work has been counted for these particles */
    }
    double now = measure_imbalance(domain);
    if (ranks_of(domain) == 1) {
        domain->recuts = 1;
        return OK;
    }
    if (domain->recuts == 0) {
        return seek_cuts(domain, INFINITY);
    }
    domain->imbalance = fmin(domain->imbalance, now);
    bool is_due = now > WORTHWHILE_GAIN * domain->imbalance || ++domain->unchecked >= CHECK_EVERY;
    return is_due ? seek_cuts(domain, now) : OK;
}

Status columns_rebalance(ColumnDomain *domain)
{
    SortedParticles *sorted = domain->sorted;
    bool is_finite;
    TRY(ranks_of(domain) > 1 ? sorted_take_histogram(sorted, &is_finite)
                             : counters_collect(&sorted->histogram, sorted->histogram_count));
    return balance(domain);
}

Status columns_decompose(ColumnDomain *domain, bool *is_finite)
{
    domain->sorted->partition.columns = domain->columns;
    TRY(sorted_take_histogram(domain->sorted, is_finite));
    if (!*is_finite) {
        return OK;
    }
    TRY(balance(domain));
    return sorted_migrate_and_sort(domain->sorted, domain->sorted->histogram.own);
}
