#include "sparse/multigrid/operator.h"

static Status list_tiles(const Setup *setup, Memory *scratch, Operator *op)
{
    const DeviceMatrix *matrix = op->matrix;
    BoundaryTiles job = {matrix->csr, matrix->columns.numbers, op->tile_rows, NULL};
    int64_t *marks = NULL;
    int32_t *tiles = NULL;
    memory_take_zeroed(scratch, (double)op->tile_count, sizeof(int64_t), &job.marks);
    MEMORY_TAKE_IN(scratch, IN_HOST, marks, op->tile_count);
    MEMORY_TAKE_IN(scratch, IN_HOST, tiles, op->tile_count);
    TRY(setup_check(setup, scratch));
    TRY(job.numbers.ghost_count > 0 ? SETUP_RUN(setup, boundary_tiles, &job, job.matrix.rows) : OK);
    TRY(runtime_copy(setup->runtime, marks, job.marks, BYTES_OF(int64_t, op->tile_count)));
    for (int64_t tile = 0; tile < op->tile_count; tile++) {
        op->interior += !marks[tile];
    }
    int64_t next[] = {0, op->interior};
    for (int32_t tile = 0; tile < op->tile_count; tile++) {
        tiles[next[marks[tile]]++] = tile;
    }
    return stream_copy(setup->runtime->compute, op->tiles, tiles,
                       BYTES_OF(int32_t, op->tile_count));
}

/* A tile has about as many entries as a block loads at once. */
Status operator_create(const Setup *setup, Memory *memory, const DeviceMatrix *matrix,
                       const char *name, Operator *op)
{
    const DeviceCsr *csr = &matrix->csr;
    int64_t fitting = CYCLE_CHUNK * csr->rows / size_max(1, csr->count);
    *op = (Operator){matrix, name, .tile_rows = size_max(1, size_min(fitting, CYCLE_THREADS))};
    op->tile_count = size_divide_up(csr->rows, op->tile_rows);
    MEMORY_TAKE(memory, op->tiles, op->tile_count);
    TRY(setup_check(setup, memory));
    Memory scratch = setup_scratch(setup);
    return setup_release(&scratch, list_tiles(setup, &scratch, op));
}

static Status multiply_tiles(const Operator *op, CycleRows job, Range tiles)
{
    Stream *compute = op->matrix->memory.runtime->compute;
    job.tile_count = tiles.count;
    job.tiles = op->tiles + tiles.first;
    if (tiles.count > 0) {
        TRY_COMPUTE(compute, op->name,
                    multigrid_kernels(compute->device).cycle_rows(compute, &job));
    }
    return OK;
}

Status operator_apply(const Operator *op, Halo *halo, const CycleBundle *bundle)
{
    const ColumnMap *columns = &op->matrix->columns;
    CycleRows job = {
        *bundle, op->matrix->csr, {0, columns->partition.own.count}, .tile_rows = op->tile_rows};
    TRY(halo_begin(halo, bundle->vectors, bundle->width));
    TRY(multiply_tiles(op, job, (Range){0, op->interior}));
    TRY(halo_end(halo, bundle->width));
    job.read = column_map_span(columns);
    return multiply_tiles(op, job, (Range){op->interior, op->tile_count - op->interior});
}
