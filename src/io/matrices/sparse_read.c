/* From a file to slabs. Each rank keeps the entries that it reads until the cuts are known; then
 * they travel once, to their owners, who sort them into rows. */
#include "comm/all_to_all.h"
#include "sparse/sparse_slab.h"

#include <inttypes.h>
#include <stdlib.h>

typedef struct {
    SparseSlab *slab;
    bool keeps;
    ItemsByRank held;
    int64_t capacity;
} Collection;

static Status not_finite(int64_t row, int64_t column, double value)
{
    return bad_input("row %" PRId64 ", column %" PRId64 ": %g is not a finite number", row + 1,
                     column + 1, value);
}

static Status collect(void *context, MatrixRun run)
{
    Collection *collection = context;
    SparseSlab *slab = collection->slab;
    ItemsByRank *held = &collection->held;
    for (int64_t i = 0; i < run.count;
         i++, run.row += run.downwards, run.column += !run.downwards) {
        MatrixEntry entry = {(int32_t)run.row, (int32_t)run.column, run.values[i]};
        if (!isfinite(entry.value)) {
            return not_finite(run.row, run.column, entry.value);
        }
        slab->work_before[entry.row / (int32_t)slab->slabs.tile + 1] += entry.value != 0;
        if (entry.value != 0 && collection->keeps) {
            if (held->total == collection->capacity) {
                TRY(host_reserve(held->total + 1, sizeof entry, &collection->capacity,
                                 &held->items));
            }
            ((MatrixEntry *)held->items)[held->total++] = entry;
        }
    }
    return OK;
}

static void sort_by_owner(Slabs slabs, const int *owners, ItemsByRank *held, MatrixEntry *sorted,
                          int64_t *next)
{
    const MatrixEntry *entries = held->items;
    int32_t tile = (int32_t)slabs.tile;
    for (int64_t e = 0; e < held->total; e++) {
        held->counts[owners[entries[e].row / tile]]++;
    }
    for (int rank = 1; rank < slabs.ranks; rank++) {
        next[rank] = next[rank - 1] + held->counts[rank - 1];
    }
    for (int64_t e = 0; e < held->total; e++) {
        sorted[next[owners[entries[e].row / tile]]++] = entries[e];
    }
}

static Status address(Slabs slabs, ItemsByRank *held)
{
    int *owners = NULL;
    int64_t *next = NULL;
    MatrixEntry *sorted = NULL;
    Status status = ALLOCATE(held->counts, slabs.ranks);
    status = status ? status : ALLOCATE(owners, slabs_tile_count(slabs));
    status = status ? status : ALLOCATE(next, slabs.ranks);
    status = status ? status : host_allocate_large(held->total, sizeof *sorted, &sorted);
    for (int rank = 0; !status && rank < slabs.ranks; rank++) {
        Range tiles = slabs_tiles(slabs, rank);
        for (int64_t tile = tiles.first; tile < range_end(tiles); tile++) {
            owners[tile] = rank;
        }
    }
    if (!status) {
        sort_by_owner(slabs, owners, held, sorted, next);
        free(held->items);
        held->items = sorted;
    }
    free(owners);
    free(next);
    return status;
}

/* Most entries would miss the cache. */
static void sort_by_row(const ItemsByRank *held, SparseSlab *slab)
{
    enum { AHEAD = 16 };
    const MatrixEntry *entries = held->items;
    int64_t *next = slab->starts + 1; /* a row's next place, and at last its end */
    for (int64_t e = 0; e < held->total; e++) {
        next[entries[e].row - slab->rows.first]++;
    }
    for (int64_t i = 0, start = 0; i < slab->rows.count; i++) {
        start += next[i];
        next[i] = start - next[i];
    }
    for (int64_t e = 0; e < held->total; e++) {
        if (e + 2 * AHEAD < held->total) {
            int64_t soon = next[entries[e + AHEAD].row - slab->rows.first];
            __builtin_prefetch(&next[entries[e + 2 * AHEAD].row - slab->rows.first]);
            __builtin_prefetch(&slab->columns[soon]);
            __builtin_prefetch(&slab->values[soon]);
        }
        int64_t at = next[entries[e].row - slab->rows.first]++;
        slab->columns[at] = entries[e].column;
        slab->values[at] = entries[e].value;
    }
}

static int compare_in_row(const void *left, const void *right)
{
    const MatrixEntry *a = left;
    const MatrixEntry *b = right;
    return a->column != b->column ? a->column - b->column
                                  : (a->value > b->value) - (a->value < b->value);
}

static void sort_row(MatrixEntry *entries, int64_t count)
{
    enum { FEW = 32 };
    for (int64_t e = 1; e < count; e++) {
        MatrixEntry entry = entries[e];
        int64_t at = e;
        for (; at > 0 && e - at < FEW && compare_in_row(&entries[at - 1], &entry) > 0; at--) {
            entries[at] = entries[at - 1];
        }
        entries[at] = entry;
        if (e - at == FEW) { /* it is far from sorted, and insertion would be slow */
            qsort(entries, (size_t)count, sizeof *entries, compare_in_row);
            return;
        }
    }
}

/* Appends a sorted row, which it has a copy of, to the slab's entries. */
static Status merge_row(const MatrixEntry *entries, int64_t count, int64_t i, SparseSlab *slab)
{
    for (int64_t e = 0; e < count;) {
        int32_t column = entries[e].column;
        double sum = 0;
        for (; e < count && entries[e].column == column; e++) {
            sum += entries[e].value;
        }
        if (!isfinite(sum)) {
            return not_finite(slab->rows.first + i, column, sum);
        }
        if (sum != 0) {
            slab->columns[slab->entries.count] = column;
            slab->values[slab->entries.count++] = sum;
        }
    }
    slab->starts[i + 1] = slab->entries.count;
    return OK;
}

static Status make_rows(const ItemsByRank *held, SparseSlab *slab)
{
    TRY(sparse_slab_allocate(slab));
    sort_by_row(held, slab);
    MatrixEntry *row = held->items; /* no longer needed, and long enough for any row */
    slab->entries.count = 0;
    for (int64_t i = 0, e = 0; i < slab->rows.count; i++) {
        int64_t count = 0;
        for (; e < slab->starts[i + 1]; e++) {
            row[count++] = (MatrixEntry){0, (int32_t)slab->columns[e], slab->values[e]};
        }
        sort_row(row, count);
        TRY(merge_row(row, count, i, slab));
    }
    return OK;
}

/* Repeats may have left fewer than were weighed. */
static Status recount(World *world, SparseSlab *slab)
{
    int64_t *counts = NULL;
    TRY(world_all_gather(world, &slab->entries.count, sizeof *counts, &counts));
    slab->nonzeros = 0;
    for (int rank = 0; rank < world->size; rank++) {
        slab->entries.first = rank == world->rank ? slab->nonzeros : slab->entries.first;
        slab->nonzeros += counts[rank];
    }
    free(counts);
    return OK;
}

static Status read_slab(World *world, const MatrixFile *file, Collection *collection)
{
    SparseSlab *slab = collection->slab;
    TRY(sparse_slab_begin_weighing(world, slab));
    /* A little over an even share seldom has to grow. */
    collection->capacity = collection->keeps ? file->listed / world->size / 8 * 9 : 0;
    TRY(world_agree(world, host_allocate_large(collection->capacity, sizeof(MatrixEntry),
                                               &collection->held.items)));
    TRY(matrix_file_deal(world, file, collect, collection));
    TRY(sparse_slab_cut(world, slab));
    if (!collection->keeps) {
        return OK;
    }
    if (world->size > 1) {
        TRY(world_agree(world, address(slab->slabs, &collection->held)));
        TRY(all_to_all_items(world, sizeof(MatrixEntry), &collection->held));
    }
    TRY(world_agree(world, status_at(make_rows(&collection->held, slab), "%s", file->path)));
    return recount(world, slab);
}

Status sparse_slab_read(World *world, const MatrixFile *file, bool fills, SparseSlab *slab)
{
    Collection collection = {.slab = slab, .keeps = fills};
    Status status = read_slab(world, file, &collection);
    items_by_rank_free(&collection.held);
    return status;
}
