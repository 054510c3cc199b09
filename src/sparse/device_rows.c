/* The host counts what each tile adds to each array, and a prefix sum of those counts tells the
 * kernels of kernels/sparse/layout.h where to write it. */
#include "sparse/device_rows.h"

#include "kernels/sparse/table.h"
#include "sparse/csr_pieces.h"
#include "sparse/grid/grid_neighbours.h"

_Static_assert(TILE_ROW_LIMIT *SHORT_ROW <= UINT16_MAX, "the ends of rows have 16 bits");

typedef struct {
    const CsrMatrix *csr;
    Tiles tiles;
    DeviceRows *by_kind;
    Memory scratch;
    TileLayout *layouts;    /* on the host */
    int64_t *boundary_rows; /* of each tile */
    Layout job;
} Builder;

static Tiles tiles_of(const CsrMatrix *csr)
{
    return (Tiles){csr->rows.count, csr_tile_rows(csr->row_layout)};
}

static Range rows_of_tile(Tiles tiles, int64_t tile)
{
    return (Range){tile * tiles.tile_rows, tiles_height(tiles, tile)};
}

/* Adds each row to the counts of its kind. Returns the number of boundary rows. */
static int64_t count_rows(const CsrMatrix *csr, Range rows, LayoutCounts counts[ROW_KINDS])
{
    bool has_others = csr->own_columns.count < csr->column_layout.elements;
    Bricks bricks = bricks_of(&csr->grid, csr->rows.first + rows.first);
    int64_t stencil[POISSON_STENCIL_POINTS];
    int64_t boundary = 0;
    for (int64_t i = rows.first; i < range_end(rows); i++) {
        const int64_t *columns = csr->starts ? csr->columns + csr->starts[i] : stencil;
        int64_t length = csr->starts ? csr_row(csr, i).count
                                     : poisson_columns(&bricks, csr->rows.first + i, stencil);
        RowKind kind = has_others ? row_kind_of(csr->own_columns, columns, length) : INTERIOR;
        layout_count_row(&counts[kind], length);
        boundary += kind == BOUNDARY;
    }
    return boundary;
}

SlabBoundary slab_boundary_find(const CsrMatrix *csr)
{
    SlabBoundary boundary = {.tiles = tiles_of(csr)};
    for (int64_t tile = 0; tile < tiles_count(boundary.tiles); tile++) {
        LayoutCounts counts[ROW_KINDS] = {0};
        slab_boundary_add_tile(&boundary, tile,
                               count_rows(csr, rows_of_tile(boundary.tiles, tile), counts));
    }
    return boundary;
}

/* Only these tiles of an implicit matrix need their rows counted one by one. */
static void mark_boundary_tiles(Builder *builder)
{
    const CsrMatrix *csr = builder->csr;
    GridNeighbours neighbours;
    grid_neighbours_of_rest(&csr->grid, csr->rows, &neighbours);
    for (int64_t row = csr->rows.first; row < range_end(csr->rows);) {
        row = grid_neighbours_first(&neighbours, (Range){row, range_end(csr->rows) - row});
        if (row < 0) {
            return;
        }
        int64_t tile = (row - csr->rows.first) / builder->tiles.tile_rows;
        builder->boundary_rows[tile] = 1;
        row = csr->rows.first + range_end(rows_of_tile(builder->tiles, tile));
    }
}

/* Leaves each tile's own counts in its layout. */
static void count_tiles(Builder *builder)
{
    const CsrMatrix *csr = builder->csr;
    if (csr_is_implicit(csr)) {
        mark_boundary_tiles(builder);
    }
#pragma omp parallel for num_threads(csr_threads(csr)) schedule(static, 16)
    for (int64_t tile = 0; tile < tiles_count(builder->tiles); tile++) {
        Range rows = rows_of_tile(builder->tiles, tile);
        LayoutCounts *counts = builder->layouts[tile].before;
        if (csr_is_implicit(csr) && !builder->boundary_rows[tile]) {
            counts[INTERIOR].entries =
                csr_entries_before(csr, range_end(rows)) - csr_entries_before(csr, rows.first);
        } else {
            builder->boundary_rows[tile] = count_rows(csr, rows, counts);
        }
    }
}

static void add_counts(LayoutCounts *total, LayoutCounts more)
{
    total->passes += more.passes;
    total->entries += more.entries;
    for (int level = 0; level < SEGMENT_LEVELS; level++) {
        total->segments[level] += more.segments[level];
        total->segment_entries[level] += more.segment_entries[level];
    }
}

/* Chooses each tile's passes, and replaces its counts by those of all earlier tiles. */
static void sum_tiles(Builder *builder, LayoutCounts totals[ROW_KINDS])
{
    SlabBoundary boundary = {.tiles = builder->tiles};
    for (int64_t tile = 0; tile < tiles_count(builder->tiles); tile++) {
        slab_boundary_add_tile(&boundary, tile, builder->boundary_rows[tile]);
    }
    for (int64_t tile = 0; tile < tiles_count(builder->tiles); tile++) {
        TileLayout *layout = &builder->layouts[tile];
        TileLayout own = *layout;
        int64_t rows = builder->boundary_rows[tile];
        layout->has_pass[BOUNDARY] = rows > 0;
        layout->has_pass[INTERIOR] = rows == 0 || (slab_boundary_splits_tiles(boundary) &&
                                                   rows < tiles_height(builder->tiles, tile));
        for (RowKind kind = INTERIOR; kind < ROW_KINDS; kind++) {
            layout->before[kind] = totals[kind];
            totals[kind].passes += layout->has_pass[kind];
        }
        add_counts(&totals[layout->has_pass[INTERIOR] ? INTERIOR : BOUNDARY], own.before[INTERIOR]);
        add_counts(&totals[BOUNDARY], own.before[BOUNDARY]);
    }
}

static void take_entries(Memory *memory, int64_t count, SparseEntries *entries)
{
    entries->count = count;
    MEMORY_TAKE(memory, entries->columns, count);
    MEMORY_TAKE(memory, entries->values, count);
}

static LayoutTarget take_matrix(Memory *memory, Tiles tiles, LayoutCounts total, int64_t ghosts,
                                int width, DeviceRows *matrix)
{
    SparseRows *rows = &matrix->rows;
    *matrix = (DeviceRows){.rows = {.tiles = tiles, .count = total.passes}, .extra_count = ghosts};
    MEMORY_TAKE(memory, rows->passes, total.passes);
    MEMORY_TAKE(memory, rows->ends, total.passes * tiles.tile_rows);
    take_entries(memory, total.entries, &rows->entries);
    LayoutTarget target = {rows->passes, rows->ends, .entries = rows->entries};
    for (int level = 0; level < SEGMENT_LEVELS && total.segments[level] > 0; level++) {
        SparseSegments *segments = &matrix->segments[level];
        segments->count = total.segments[level];
        segments->first_sum = matrix->extra_count;
        matrix->extra_count += segments->count;
        memory_take_zeroed(memory, (double)(segments->count + 1), sizeof(int64_t),
                           &segments->starts);
        take_entries(memory, total.segment_entries[level], &segments->entries);
        target.segment_starts[level] = segments->starts;
        target.first_sums[level] = segments->first_sum;
        target.segment_entries[level] = segments->entries;
    }
    MEMORY_TAKE(memory, matrix->extras, width * matrix->extra_count);
    return target;
}

static void take_counts(Builder *builder)
{
    MEMORY_TAKE_IN(&builder->scratch, IN_HOST, builder->layouts, tiles_count(builder->tiles));
    MEMORY_TAKE_IN(&builder->scratch, IN_HOST, builder->boundary_rows, tiles_count(builder->tiles));
}

static void take_piece(Builder *builder, int64_t rows, int64_t entries)
{
    Memory *scratch = &builder->scratch;
    Layout *job = &builder->job;
    MEMORY_TAKE(scratch, job->piece.starts, rows + 1);
    MEMORY_TAKE(scratch, job->piece.columns, entries);
    MEMORY_TAKE(scratch, job->piece.values, entries);
    MEMORY_TAKE(scratch, job->places, rows);
    MEMORY_TAKE(scratch, job->tiles, size_divide_up(rows, builder->tiles.tile_rows));
    MEMORY_TAKE(scratch, job->ghosts, job->ghost_count);
}

void device_rows_count_memory(Memory *counter, SlabSize size, int width)
{
    enum { TILE_THICKNESS = 8 }; /* in a mesh, about the rows behind each one on a slab's face */
    Tiles tiles = {size.rows, size.tile_rows};
    SlabBoundary boundary = {tiles, .tile_rows = size_min(size.rows, TILE_THICKNESS * size.ghosts)};
    int64_t second_passes =
        slab_boundary_splits_tiles(boundary) ? boundary.tile_rows / size.tile_rows : 0;
    LayoutCounts total = {tiles_count(tiles) + second_passes, .entries = (int64_t)size.nonzeros};
    take_matrix(counter, tiles, total, size.ghosts, width, &(DeviceRows){0});

    Builder builder = {
        .tiles = tiles, .scratch = memory_counter(counter->ranks), .job.ghost_count = size.ghosts};
    double share = fmax((double)csr_piece_limit(size.nonzeros) / fmax(1, size.nonzeros),
                        1 / fmax(1, (double)tiles_count(tiles)));
    take_counts(&builder);
    take_piece(&builder, (int64_t)(fmin(1, share) * (double)size.rows),
               (int64_t)(fmin(1, share) * size.nonzeros));
    memory_count_stage(counter, &builder.scratch);
}

static Status lay_out_pieces(Stream *compute, Builder *builder)
{
    SparseKernels kernels = sparse_kernels(compute->device);
    Layout *job = &builder->job;
    for (CsrPiece next = csr_next_piece(builder->csr, (CsrPiece){0}); next.rows.count > 0;
         next = csr_next_piece(builder->csr, next)) {
        job->piece.rows = next.rows;
        job->piece.entries = next.entries;
        TRY(stream_copy(compute, job->tiles, builder->layouts + next.rows.first / job->tile_rows,
                        BYTES_OF(TileLayout, size_divide_up(next.rows.count, job->tile_rows))));
        TRY(csr_fill_piece(compute, builder->csr, job->piece));
        TRY(kernels.layout_tile(compute, job));
        TRY(next.entries.count > 0 ? kernels.layout_entries(compute, job) : OK);
    }
    return OK;
}

static Status build(Memory *memory, const GhostColumns *ghosts, int width, Builder *builder)
{
    Stream *compute = memory->runtime->compute;
    Layout *job = &builder->job;
    LayoutCounts totals[ROW_KINDS] = {0};
    take_counts(builder);
    TRY(memory_check(&builder->scratch));
    count_tiles(builder);
    sum_tiles(builder, totals);

    *job = (Layout){.tile_rows = builder->tiles.tile_rows,
                    .own_columns = builder->csr->own_columns,
                    .ghost_count = ghosts->count,
                    .run = compute->device->kind == DEVICE_GPU ? 4 : 4096};
    for (RowKind kind = INTERIOR; kind < ROW_KINDS; kind++) {
        job->targets[kind] =
            take_matrix(memory, builder->tiles, totals[kind], kind == BOUNDARY ? ghosts->count : 0,
                        width, &builder->by_kind[kind]);
    }
    CsrPiece largest = csr_largest_piece(builder->csr);
    take_piece(builder, largest.rows.count, largest.entries.count);
    TRY(memory_check(memory));
    TRY(memory_check(&builder->scratch));
    TRY(stream_copy(compute, job->ghosts, ghosts->columns, BYTES_OF(int64_t, ghosts->count)));
    return lay_out_pieces(compute, builder);
}

Status device_rows_create(Memory *memory, const CsrMatrix *csr, const GhostColumns *ghosts,
                          int width, DeviceRows by_kind[ROW_KINDS])
{
    Builder builder = {csr, tiles_of(csr), by_kind, .scratch.runtime = memory->runtime};
    Status status = build(memory, ghosts, width, &builder);
    status = status_first(status, stream_synchronize(memory->runtime->compute));
    memory_release(&builder.scratch);
    return status;
}
