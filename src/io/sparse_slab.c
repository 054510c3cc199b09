#include "io/sparse_slab.h"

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
    TRY(host_allocate_large(slab->rows.count, sizeof(int64_t), &slab->lengths));
    TRY(host_allocate_large(slab->entries.count, sizeof(int64_t), &slab->columns));
    return host_allocate_large(slab->entries.count, sizeof(double), &slab->values);
}

void sparse_slab_drop_rows(SparseSlab *slab)
{
    free(slab->lengths);
    free(slab->columns);
    free(slab->values);
    slab->lengths = slab->columns = NULL;
    slab->values = NULL;
}

void sparse_slab_free(SparseSlab *slab)
{
    sparse_slab_drop_rows(slab);
    free(slab->work_before);
    *slab = (SparseSlab){0};
}

Status sparse_slab_generate(World *world, const RowRecipe *recipe, bool fills, SparseSlab *slab)
{
    TRY(sparse_slab_begin_weighing(world, slab));
    Range tiles = slabs_tiles(slab->slabs, world->rank);
    Range share = slabs_elements(slab->slabs, world->rank);
    for (int64_t tile = tiles.first, row = share.first; tile < range_end(tiles); tile++) {
        for (int64_t end = size_min(row + slab->slabs.tile, range_end(share)); row < end; row++) {
            slab->work_before[tile + 1] += recipe->make_row(recipe, row, NULL, NULL);
        }
    }
    TRY(sparse_slab_cut(world, slab));
    if (!fills) {
        return OK;
    }
    TRY(world_agree(world, sparse_slab_allocate(slab)));
    for (int64_t i = 0, e = 0; i < slab->rows.count; e += slab->lengths[i++]) {
        slab->lengths[i] =
            recipe->make_row(recipe, slab->rows.first + i, slab->columns + e, slab->values + e);
    }
    return OK;
}

typedef struct {
    Array each[3];
} Arrays;

static Arrays arrays_of(const SparseSlab *slab)
{
    return (Arrays){{
        {"RowLengths", VALUE_INTEGER, 1, slab->slabs.elements, slab->rows, slab->lengths, false},
        {"Columns", VALUE_INTEGER, 1, slab->nonzeros, slab->entries, slab->columns, false},
        {"Values", VALUE_REAL, 1, slab->nonzeros, slab->entries, slab->values, false},
    }};
}

Status sparse_slab_save(const SparseSlab *slab, CheckpointContents *contents)
{
    Arrays arrays = arrays_of(slab);
    for (int a = 0; a < COUNT_OF(arrays.each); a++) {
        TRY(checkpoint_add_array(contents, arrays.each[a]));
    }
    return OK;
}

static Status weigh_saved(const World *world, Checkpoint *checkpoint, SparseSlab *slab)
{
    slab->rows = slabs_elements(slab->slabs, world->rank);
    TRY(ALLOCATE(slab->lengths, slab->rows.count));
    TRY(checkpoint_read_array(checkpoint, arrays_of(slab).each[0]));
    for (int64_t i = 0; i < slab->rows.count; i++) {
        slab->work_before[(slab->rows.first + i) / slab->slabs.tile + 1] += slab->lengths[i];
    }
    sparse_slab_drop_rows(slab);
    return OK;
}

static Status fill_saved(Checkpoint *checkpoint, SparseSlab *slab)
{
    TRY(sparse_slab_allocate(slab));
    Arrays arrays = arrays_of(slab);
    for (int a = 0; a < COUNT_OF(arrays.each); a++) {
        TRY(checkpoint_read_array(checkpoint, arrays.each[a]));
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
