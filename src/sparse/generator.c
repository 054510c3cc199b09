#include "sparse/generator.h"

#include "kernels/common/random.h"

static int64_t poisson_row(const RowGenerator *generator, int64_t row, int64_t *columns,
                           double *values)
{
    const int64_t *sizes = generator->sizes;
    int64_t plane = sizes[0] * sizes[1];
    int64_t x = row % sizes[0];
    int64_t y = row / sizes[0] % sizes[1];
    int64_t z = row / plane;
    const struct {
        bool is_inside;
        int64_t offset;
    } points[POISSON_STENCIL_POINTS] = {
        {z > 0, -plane},
        {y > 0, -sizes[0]},
        {x > 0, -1},
        {true, 0},
        {x + 1 < sizes[0], 1},
        {y + 1 < sizes[1], sizes[0]},
        {z + 1 < sizes[2], plane},
    };
    int64_t length = 0;
    for (int p = 0; p < POISSON_STENCIL_POINTS; p++) {
        if (columns && points[p].is_inside) {
            columns[length] = row + points[p].offset;
            values[length] = points[p].offset == 0 ? 6 : -1;
        }
        length += points[p].is_inside;
    }
    return length;
}

/* Along each axis, the points of the first and of the last layer lack a neighbour. */
static int64_t poisson_count(const RowGenerator *generator, int64_t row)
{
    int64_t count = POISSON_STENCIL_POINTS * row;
    for (int64_t axis = 0, layer = 1; axis < 3; layer *= generator->sizes[axis++]) {
        int64_t period = layer * generator->sizes[axis];
        int64_t rest = row % period;
        count -=
            row / period * 2 * layer + size_min(rest, layer) + size_max(0, rest - period + layer);
    }
    return count;
}

/* Along each axis, a slab has up to two faces. A face is one layer, or the whole of a thinner slab.
 */
static int64_t poisson_ghosts(const RowGenerator *generator, int64_t rows, int ranks)
{
    int64_t ghosts = 0;
    for (int64_t axis = 0, layer = 1; axis < 3; layer *= generator->sizes[axis++]) {
        int64_t faces = size_min(2, size_min(ranks, generator->sizes[axis]) - 1);
        ghosts += faces * size_min(rows, layer);
    }
    return ghosts;
}

RowGenerator generator_poisson(int64_t x, int64_t y, int64_t z)
{
    return (RowGenerator){{x, y, z}, 0, poisson_row, poisson_count, poisson_ghosts};
}

bool generator_is_poisson(const RowGenerator *generator)
{
    return generator->make_row == poisson_row;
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
    return (RowGenerator){{columns}, key, random_row, NULL, NULL};
}

SlabSize generator_largest_slab(const RowGenerator *generator, Slabs row_layout, double nonzeros)
{
    SlabSize size = csr_largest_slab(row_layout, nonzeros);
    size.ghosts = size_min(row_layout.elements - size.rows,
                           generator->count_ghosts
                               ? generator->count_ghosts(generator, size.rows, row_layout.ranks)
                               : (int64_t)size.nonzeros);
    return size;
}

static int64_t count_nonzeros(const RowGenerator *generator, Range rows)
{
    if (generator->count_before) {
        return generator->count_before(generator, range_end(rows)) -
               generator->count_before(generator, rows.first);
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

Status csr_generate_slab(const RowGenerator *generator, int rank, CsrMatrix *csr)
{
    csr_select_slab(csr, rank);
    TRY(csr_allocate(csr));
    Range tiles = slabs_tiles(csr->row_layout, rank);
#pragma omp parallel for num_threads(csr_threads(csr))
    for (int64_t tile = tiles.first; tile < range_end(tiles); tile++) {
        Range rows = slabs_tile_elements(csr->row_layout, tile);
        int64_t e = csr->row_layout.work_before[tile] - csr->entries.first;
        for (int64_t row = rows.first; row < range_end(rows); row++) {
            e += generator->make_row(generator, row, csr->columns + e, csr->values + e);
            csr->starts[row - csr->rows.first + 1] = e;
        }
    }
    return OK;
}

Status csr_generate(World *world, const RowGenerator *generator, bool fills, CsrMatrix *csr)
{
    csr->is_poisson = generator_is_poisson(generator);
    TRY(csr_begin_count(world, csr));
    count_even_slab(generator, world->rank, csr);
    TRY(csr_partition_by_gather(world, csr));
    return fills ? world_agree(world, csr_generate_slab(generator, world->rank, csr)) : OK;
}
