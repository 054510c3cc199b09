#include "sparse/operator.h"

#include "kernels/sparse/table.h"

/* Small problems get small tiles, to reach every rank and every multiprocessor. Past one row for
 * each thread, a larger tile only saves atomic additions, so it waits until there are plenty. */
Slabs operator_slabs(int64_t rows, int ranks)
{
    int64_t tile = 1;
    while (tile < TILE_ROW_LIMIT && rows / (2 * tile) >= (tile < TILE_THREADS ? 128 : 8192)) {
        tile *= 2;
    }
    return (Slabs){rows, tile, ranks, NULL};
}

double operator_bytes(double rows, double nonzeros)
{
    return nonzeros * (sizeof(int32_t) + sizeof(double)) + rows * ROW_KINDS * sizeof(uint16_t);
}

double operator_host_bytes(double rows, double nonzeros, bool from_file)
{
    double moving = sparse_slab_bytes(rows, nonzeros) + operator_bytes(rows, nonzeros);
    double lengths = rows * sizeof(int64_t);
    return from_file ? fmax(SPARSE_READING_BYTES * nonzeros, moving) + lengths : moving;
}

int64_t operator_held_bytes(const Operator *matrix)
{
    return matrix->parts[INTERIOR].bytes + matrix->parts[BOUNDARY].bytes +
           matrix->halo.gather.count * (int64_t)(sizeof(int32_t) + sizeof(double));
}

Status operator_create(Runtime *runtime, const SparseSlab *slab, Operator *matrix)
{
    matrix->runtime = runtime;
    Ghosts ghosts;
    Status status = ghosts_find(slab, &ghosts);
    for (RowKind kind = INTERIOR; !status && kind < ROW_KINDS; kind++) {
        status = part_create(runtime, slab, &ghosts, kind, &matrix->parts[kind]);
    }
    status = world_agree(runtime->world, status);
    if (!status) {
        status = halo_create(runtime, slab, &ghosts, matrix->parts[BOUNDARY].extras, &matrix->halo);
    }
    ghosts_free(&ghosts);
    return status;
}

void operator_destroy(Operator *matrix)
{
    halo_destroy(&matrix->halo);
    for (RowKind kind = INTERIOR; matrix->runtime && kind < ROW_KINDS; kind++) {
        device_release(matrix->runtime->device, matrix->parts[kind].memory);
    }
}

static Status multiply_part(const Operator *matrix, RowKind kind, SparseSource source,
                            SparseTarget target)
{
    static const char *const NAMES[] = {"interior rows", "boundary rows"};
    const Part *part = &matrix->parts[kind];
    SparseKernels kernels = sparse_kernels(matrix->runtime->device);
    Stream *compute = matrix->runtime->compute;
    if (part->rows.count == 0) {
        return OK;
    }
    source.extras = part->extras;
    source.extra_count = part->extra_count;
    source.rows = part->rows.tiles.rows;

    TRY(span_begin(compute, SPAN_COMPUTE, NAMES[kind]));
    for (int level = 0; level < PIECE_LEVELS && part->pieces[level].count > 0; level++) {
        SparsePieces pieces = part->pieces[level];
        pieces.source = source;
        TRY(kernels.sparse_pieces(compute, &pieces));
    }
    SparseRows rows = part->rows;
    rows.source = source;
    rows.target = target;
    TRY(kernels.sparse_rows(compute, &rows));
    return span_end(compute);
}

Status operator_multiply(Operator *matrix, const double *vector, const int64_t *halt,
                         SparseTarget target)
{
    SparseSource source = {.vector = vector, .halt = halt};
    TRY(halo_begin(&matrix->halo, vector));
    TRY(multiply_part(matrix, INTERIOR, source, target));
    TRY(halo_end(&matrix->halo));
    return multiply_part(matrix, BOUNDARY, source, target);
}
