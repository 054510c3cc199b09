#include "sparse/csr.h"

#include "kernels/sparse/spmv.h"
#include "sparse/grid/poisson.h"

#include <inttypes.h>
#include <stdlib.h>

/* Every rank has a table of a layout's tiles, which this bounds. */
enum { MOST_TILES = 1 << 20 };

/* The rows in a tile, and so the order of every sum, depend on the size alone. Small problems get
 * small tiles, to reach every rank and every multiprocessor. Past one row for each thread, a larger
 * tile only saves atomic additions, so it is used only when there are plenty of tiles. */
static Slabs even_layout(int64_t size, int ranks)
{
    int64_t tile = 1;
    while (tile < TILE_ROW_LIMIT && size / (2 * tile) >= (tile < TILE_THREADS ? 128 : 8192)) {
        tile *= 2;
    }
    while (size > tile * MOST_TILES) {
        tile *= 2;
    }
    return (Slabs){size, tile, ranks, NULL};
}

int64_t csr_tile_rows(Slabs layout)
{
    return size_min(layout.tile, TILE_ROW_LIMIT);
}

int csr_owner_of(Slabs layout, int64_t element)
{
    int low = 0;
    for (int high = layout.ranks - 1; low < high;) {
        int middle = low + (high - low) / 2;
        if (range_end(slabs_elements(layout, middle)) <= element) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

Status csr_list_owners(Slabs layout, int **owners)
{
    TRY(ALLOCATE(*owners, slabs_tile_count(layout)));
    for (int rank = 0; rank < layout.ranks; rank++) {
        Range tiles = slabs_tiles(layout, rank);
        for (int64_t tile = tiles.first; tile < range_end(tiles); tile++) {
            (*owners)[tile] = rank;
        }
    }
    return OK;
}

Status csr_check_slab(int64_t count)
{
    return count <= SLAB_ROW_LIMIT ? OK
                                   : bad_input("a rank would have %" PRId64 " rows or ghosts, and "
                                               "the limit is 2^30; use more ranks",
                                               count);
}

void csr_set_shape(CsrMatrix *csr, int64_t rows, int64_t columns, int ranks)
{
    csr->row_layout = even_layout(rows, ranks);
    csr->column_layout = even_layout(columns, ranks);
}

void csr_drop_rows(CsrMatrix *csr)
{
    memory_release(&csr->memory);
    csr->starts = csr->columns = NULL;
    csr->values = NULL;
}

void csr_free(CsrMatrix *csr)
{
    csr_drop_rows(csr);
    free(csr->nonzeros_before);
    free(csr->input_rows);
    *csr = (CsrMatrix){0};
}

double csr_entry(const CsrMatrix *csr, int64_t i, int64_t column)
{
    int64_t low = csr->starts[i];
    for (int64_t end = csr->starts[i + 1]; low < end;) {
        int64_t middle = low + (end - low) / 2;
        if (csr->columns[middle] == column) {
            return csr->values[middle];
        }
        low = csr->columns[middle] < column ? middle + 1 : low;
        end = csr->columns[middle] < column ? end : middle;
    }
    return 0;
}

void csr_sum_rows(const CsrMatrix *csr, double *sums)
{
#pragma omp parallel for num_threads(csr_threads(csr))
    for (int64_t i = 0; i < csr->rows.count; i++) {
        if (csr_is_implicit(csr)) {
            sums[i] = poisson_row_sum(&csr->grid, csr_input_row(csr, i));
            continue;
        }
        sums[i] = 0;
        for (int64_t e = csr->starts[i]; e < csr->starts[i + 1]; e++) {
            sums[i] += csr->values[e];
        }
    }
}

SlabSize csr_largest_slab(Slabs row_layout, double nonzeros)
{
    Slabs even = {row_layout.elements, row_layout.tile, row_layout.ranks, NULL};
    SlabSize size = {.rows = slabs_elements(even, 0).count, .tile_rows = csr_tile_rows(even)};
    if (!row_layout.work_before) {
        size.nonzeros = nonzeros * (double)size.rows / (double)even.elements;
    }
    for (int rank = 0; row_layout.work_before && rank < row_layout.ranks; rank++) {
        size.rows = size_max(size.rows, slabs_elements(row_layout, rank).count);
        size.nonzeros = fmax(size.nonzeros, (double)slabs_work(row_layout, rank).count);
    }
    return size;
}

Status csr_begin_count(World *world, CsrMatrix *csr)
{
    return world_agree(world,
                       ALLOCATE(csr->nonzeros_before, slabs_tile_count(csr->row_layout) + 1));
}

void csr_select_slab(CsrMatrix *csr, int rank)
{
    csr->rows = slabs_elements(csr->row_layout, rank);
    csr->own_columns = slabs_elements(csr->column_layout, rank);
    csr->entries = slabs_work(csr->row_layout, rank);
}

/* From the counts of all tiles. */
static void partition(CsrMatrix *csr, int rank)
{
    int64_t *before = csr->nonzeros_before;
    int64_t tiles = slabs_tile_count(csr->row_layout);
    for (int64_t tile = 0; tile < tiles; tile++) {
        before[tile + 1] += before[tile];
    }
    csr->nonzeros = before[tiles];
    csr->row_layout.work_before = before;
    if (csr->column_layout.elements == csr->row_layout.elements) {
        csr->column_layout = csr->row_layout;
    }
    csr_select_slab(csr, rank);
}

Status csr_partition_by_sum(World *world, CsrMatrix *csr)
{
    int tiles = (int)slabs_tile_count(csr->row_layout);
    TRY(world_reduce(world, csr->nonzeros_before, tiles + 1, REDUCE_SUM));
    partition(csr, world->rank);
    return OK;
}

Status csr_partition_by_gather(World *world, CsrMatrix *csr)
{
    Slabs tiles = {slabs_tile_count(csr->row_layout), 1, world->size, NULL};
    int64_t *offsets = NULL;
    Status status = world_agree(world, slabs_offsets(tiles, &offsets));
    status = status ? status
                    : world_all_gather_v(world, csr->nonzeros_before + 1, sizeof(int64_t), offsets);
    free(offsets);
    TRY(status);
    partition(csr, world->rank);
    return OK;
}

static void take_rows(Memory *memory, int64_t rows, double nonzeros, CsrMatrix *csr)
{
    MEMORY_TAKE_IN(memory, IN_HUGE_PAGES, csr->starts, rows + 1);
    MEMORY_TAKE_IN(memory, IN_HUGE_PAGES, csr->columns, nonzeros);
    MEMORY_TAKE_IN(memory, IN_HUGE_PAGES, csr->values, nonzeros);
}

void csr_count_memory(Memory *counter, SlabSize size, bool has_rows, bool is_reordered)
{
    CsrMatrix csr = {0};
    if (has_rows) {
        take_rows(counter, size.rows, size.nonzeros, &csr);
    }
    MEMORY_TAKE_IN(counter, IN_HUGE_PAGES, csr.input_rows, is_reordered ? size.rows : 0);
}

Status csr_allocate(CsrMatrix *csr)
{
    TRY(csr_check_slab(csr->rows.count));
    take_rows(&csr->memory, csr->rows.count, (double)csr->entries.count, csr);
    return memory_check(&csr->memory);
}

Status csr_allocate_input_rows(CsrMatrix *csr)
{
    return host_allocate_large(csr->rows.count, sizeof *csr->input_rows, &csr->input_rows);
}
