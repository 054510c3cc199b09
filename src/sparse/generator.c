#include "sparse/generator.h"

#include "kernels/common/random.h"

RowGenerator generator_poisson(int64_t x, int64_t y, int64_t z, bool reorders)
{
    return (RowGenerator){.grid = {{x, y, z}, reorders ? GRID_BRICK_POINTS : x * y * z}};
}

static int64_t random_row(const RowGenerator *generator, int64_t row, int64_t *columns,
                          double *values)
{
    for (int64_t column = 0; columns && column < generator->sizes[0]; column++) {
        columns[column] = column;
        values[column] = entry_random(generator->key, row, column);
    }
    return generator->sizes[0];
}

RowGenerator generator_random(int64_t columns, uint64_t key)
{
    return (RowGenerator){{columns}, key, .make_row = random_row};
}

SlabSize generator_largest_slab(const RowGenerator *generator, Slabs row_layout, double nonzeros)
{
    SlabSize size = csr_largest_slab(row_layout, nonzeros);
    size.ghosts =
        size_min(row_layout.elements - size.rows,
                 generator_is_poisson(generator)
                     ? poisson_estimate_ghosts(&generator->grid, size.rows, row_layout.ranks)
                     : (int64_t)size.nonzeros);
    return size;
}

static int64_t count_nonzeros(const RowGenerator *generator, Range rows)
{
    if (generator_is_poisson(generator)) {
        return poisson_nonzeros_before(&generator->grid, range_end(rows)) -
               poisson_nonzeros_before(&generator->grid, rows.first);
    }
    int64_t count = 0;
    for (int64_t row = rows.first; row < range_end(rows); row++) {
        count += generator->make_row(generator, row, NULL, NULL);
    }
    return count;
}

static void count_even_slab(const RowGenerator *generator, int rank, CsrMatrix *csr)
{
    Slabs layout = csr->row_layout;
    Range tiles = slabs_tiles(layout, rank);
#pragma omp parallel for num_threads(host_threads_for(layout.tile *tiles.count, csr->threads))
    for (int64_t tile = tiles.first; tile < range_end(tiles); tile++) {
        csr->nonzeros_before[tile + 1] =
            count_nonzeros(generator, slabs_tile_elements(layout, tile));
    }
}

static void make_rows(const RowGenerator *generator, Range rows, int64_t e, CsrMatrix *csr)
{
    if (generator_is_poisson(generator)) {
        poisson_make_rows(rows, csr);
        return;
    }
    for (int64_t row = rows.first; row < range_end(rows); row++) {
        e += generator->make_row(generator, row, csr->columns + e, csr->values + e);
        csr->starts[row - csr->rows.first + 1] = e;
    }
}

static Status make_slab(const RowGenerator *generator, int rank, bool is_implicit, CsrMatrix *csr)
{
    TRY(is_implicit ? csr_check_slab(csr->rows.count) : csr_allocate(csr));
    TRY(grid_is_reordered(&generator->grid) ? csr_allocate_input_rows(csr) : OK);
    Range tiles = slabs_tiles(csr->row_layout, rank);
#pragma omp parallel for num_threads(csr_threads(csr))
    for (int64_t tile = tiles.first; tile < range_end(tiles); tile++) {
        Range rows = slabs_tile_elements(csr->row_layout, tile);
        if (!is_implicit) {
            make_rows(generator, rows, csr->row_layout.work_before[tile] - csr->entries.first, csr);
        }
        if (csr->input_rows) {
            poisson_list_input_rows(rows, csr);
        }
    }
    return OK;
}

Status csr_generate(World *world, const RowGenerator *generator, bool fills, CsrMatrix *csr)
{
    csr->is_poisson = generator_is_poisson(generator);
    csr->grid = generator->grid;
    TRY(csr_begin_count(world, csr));
    count_even_slab(generator, world->rank, csr);
    TRY(csr_partition_by_gather(world, csr));
    return fills ? world_agree(world, make_slab(generator, world->rank, false, csr)) : OK;
}

Status csr_generate_implicit(World *world, const RowGenerator *generator, CsrMatrix *csr)
{
    TRY(csr_generate(world, generator, false, csr));
    return world_agree(world, make_slab(generator, world->rank, true, csr));
}
