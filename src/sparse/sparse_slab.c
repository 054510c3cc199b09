#include "sparse/sparse_slab.h"

#include <stdlib.h>

Status sparse_slab_begin_weighing(World *world, SparseSlab *slab)
{
    return world_agree(world, ALLOCATE(slab->work_before, slabs_tile_count(slab->slabs) + 1));
}

Status sparse_slab_cut(World *world, SparseSlab *slab)
{
    int64_t *before = slab->work_before;
    int64_t tiles = slabs_tile_count(slab->slabs);
    TRY(world_reduce(world, before, (int)tiles + 1, REDUCE_SUM));
    for (int64_t tile = 0; tile < tiles; tile++) {
        before[tile + 1] += before[tile];
    }
    slab->slabs.work_before = before;
    slab->nonzeros = before[tiles];
    slab->rows = slabs_elements(slab->slabs, world->rank);
    slab->entries = slabs_work(slab->slabs, world->rank);
    return OK;
}

Status sparse_slab_allocate(SparseSlab *slab)
{
    TRY(host_allocate_large(slab->rows.count + 1, sizeof(int64_t), &slab->starts));
    TRY(host_allocate_large(slab->entries.count, sizeof(int64_t), &slab->columns));
    return host_allocate_large(slab->entries.count, sizeof(double), &slab->values);
}

void sparse_slab_drop_rows(SparseSlab *slab)
{
    free(slab->starts);
    free(slab->columns);
    free(slab->values);
    free(slab->lengths);
    slab->starts = slab->columns = slab->lengths = NULL;
    slab->values = NULL;
}

void sparse_slab_free(SparseSlab *slab)
{
    sparse_slab_drop_rows(slab);
    free(slab->work_before);
    *slab = (SparseSlab){0};
}

static void weigh_recipe(int rank, const RowRecipe *recipe, SparseSlab *slab)
{
    Range tiles = slabs_tiles(slab->slabs, rank);
#pragma omp parallel for num_threads(                                                              \
    host_threads_for(tiles.count * slab->slabs.tile, slab->threads))
    for (int64_t tile = tiles.first; tile < range_end(tiles); tile++) {
        Range rows = slabs_tile_elements(slab->slabs, tile);
        if (recipe->count_before) {
            slab->work_before[tile + 1] = recipe->count_before(recipe, range_end(rows)) -
                                          recipe->count_before(recipe, rows.first);
            continue;
        }
        for (int64_t row = rows.first; row < range_end(rows); row++) {
            slab->work_before[tile + 1] += recipe->make_row(recipe, row, NULL, NULL);
        }
    }
}

Status sparse_slab_fill(const RowRecipe *recipe, int rank, SparseSlab *slab)
{
    slab->rows = slabs_elements(slab->slabs, rank);
    slab->entries = slabs_work(slab->slabs, rank);
    TRY(sparse_slab_allocate(slab));
    Range tiles = slabs_tiles(slab->slabs, rank);
#pragma omp parallel for num_threads(sparse_slab_threads(slab))
    for (int64_t tile = tiles.first; tile < range_end(tiles); tile++) {
        Range rows = slabs_tile_elements(slab->slabs, tile);
        int64_t e = slab->slabs.work_before[tile] - slab->entries.first;
        for (int64_t row = rows.first; row < range_end(rows); row++) {
            e += recipe->make_row(recipe, row, slab->columns + e, slab->values + e);
            slab->starts[row - slab->rows.first + 1] = e;
        }
    }
    return OK;
}

Status sparse_slab_generate(World *world, const RowRecipe *recipe, bool fills, SparseSlab *slab)
{
    TRY(sparse_slab_begin_weighing(world, slab));
    weigh_recipe(world->rank, recipe, slab);
    TRY(sparse_slab_cut(world, slab));
    return fills ? world_agree(world, sparse_slab_fill(recipe, world->rank, slab)) : OK;
}

typedef struct {
    Array each[3];
} Arrays;

static Arrays arrays_of(const SparseSlab *slab, int64_t *lengths)
{
    return (Arrays){{
        {"RowLengths", VALUE_INTEGER, 1, slab->slabs.elements, slab->rows, lengths, false},
        {"Columns", VALUE_INTEGER, 1, slab->nonzeros, slab->entries, slab->columns, false},
        {"Values", VALUE_REAL, 1, slab->nonzeros, slab->entries, slab->values, false},
    }};
}

Status sparse_slab_save(World *world, SparseSlab *slab, CheckpointContents *contents)
{
    if (!slab->lengths) {
        TRY(world_agree(world, ALLOCATE(slab->lengths, slab->rows.count)));
        for (int64_t i = 0; i < slab->rows.count; i++) {
            slab->lengths[i] = sparse_slab_row(slab, i).count;
        }
    }
    Arrays arrays = arrays_of(slab, slab->lengths);
    for (int a = 0; a < COUNT_OF(arrays.each); a++) {
        TRY(checkpoint_add_array(contents, arrays.each[a]));
    }
    return OK;
}

static Status weigh_saved(const World *world, Checkpoint *checkpoint, SparseSlab *slab)
{
    slab->rows = slabs_elements(slab->slabs, world->rank);
    TRY(ALLOCATE(slab->lengths, slab->rows.count));
    TRY(checkpoint_read_array(checkpoint, arrays_of(slab, slab->lengths).each[0]));
    for (int64_t i = 0; i < slab->rows.count; i++) {
        slab->work_before[(slab->rows.first + i) / slab->slabs.tile + 1] += slab->lengths[i];
    }
    sparse_slab_drop_rows(slab);
    return OK;
}

static Status fill_saved(Checkpoint *checkpoint, SparseSlab *slab)
{
    TRY(sparse_slab_allocate(slab));
    Arrays arrays = arrays_of(slab, slab->starts + 1);
    for (int a = 0; a < COUNT_OF(arrays.each); a++) {
        TRY(checkpoint_read_array(checkpoint, arrays.each[a]));
    }
    for (int64_t i = 0; i < slab->rows.count; i++) {
        slab->starts[i + 1] += slab->starts[i];
    }
    return OK;
}

Status sparse_slab_load(World *world, Checkpoint *checkpoint, bool fills, SparseSlab *slab)
{
    TRY(sparse_slab_begin_weighing(world, slab));
    TRY(world_agree(world, weigh_saved(world, checkpoint, slab)));
    TRY(sparse_slab_cut(world, slab));
    return fills ? world_agree(world, fill_saved(checkpoint, slab)) : OK;
}
