#include "cli/bench/plain_cg.h"

#include "cli/bench/baselines/table.h"
#include "runtime/items_by_rank.h"

#include <stdlib.h>
#include <string.h>

static void take_arrays(Memory *memory, int64_t rows, double nonzeros, PlainCg *cg)
{
    PlainMatrix *matrix = &cg->matrix;
    MEMORY_TAKE(memory, matrix->starts, rows + 1);
    MEMORY_TAKE(memory, matrix->columns, nonzeros);
    MEMORY_TAKE(memory, matrix->values, nonzeros);
    double **vectors[] = {&cg->b, &cg->inverse,    &cg->x,          &cg->r,
                          &cg->z, &matrix->vector, &matrix->product};
    for (int v = 0; v < COUNT_OF(vectors); v++) {
        memory_take_zeroed(memory, (double)rows, sizeof(double), vectors[v]);
    }
}

void plain_cg_count_memory(Memory *counter, int64_t rows, double nonzeros)
{
    Memory stage = memory_counter(counter->ranks);
    take_arrays(counter, rows, nonzeros, &(PlainCg){0});
    items_by_rank_count_memory(&stage, nonzeros / stage.ranks, nonzeros, sizeof(double));
    memory_count_stage(counter, &stage);
}

/* Gathers all ranks' items into `target`, on rank 0's device. */
static Status gather(Runtime *runtime, const void *items, int64_t count, size_t item_bytes,
                     void *target)
{
    World *world = runtime->world;
    ItemsByRank all;
    Status status = world_agree(world, items_by_rank_create(world->size, count, item_bytes, &all));
    if (!status) {
        all.counts[0] = count;
        memcpy(all.items, items, (size_t)count * item_bytes);
        status = items_by_rank_swap(world, item_bytes, &all);
    }
    if (!status && world->rank == 0) {
        status = runtime_copy(runtime, target, all.items, all.total * (int64_t)item_bytes);
    }
    items_by_rank_free(&all);
    return world_agree(world, status);
}

/* `room` holds an index for each entry, and a number for each row and one more. */
static Status gather_matrix(const CsrMatrix *csr, void *room, PlainCg *cg)
{
    Runtime *runtime = cg->runtime;
    int32_t *indices = room;
    int64_t starts = runtime->world->rank == 0;
    for (int64_t i = 1; i <= csr->rows.count; i++) {
        indices[starts++] = (int32_t)(csr->entries.first + csr->starts[i]);
    }
    TRY(gather(runtime, indices, starts, sizeof *indices, cg->matrix.starts));
    for (int64_t e = 0; e < csr->entries.count; e++) {
        indices[e] = (int32_t)csr->columns[e];
    }
    TRY(gather(runtime, indices, csr->entries.count, sizeof *indices, cg->matrix.columns));
    TRY(gather(runtime, csr->values, csr->entries.count, sizeof(double), cg->matrix.values));
    for (int64_t i = 0; i < csr->rows.count; i++) {
        ((double *)room)[i] = 1 / csr_diagonal(csr, i);
    }
    return gather(runtime, room, csr->rows.count, sizeof(double), cg->inverse);
}

static int64_t vector_bytes(const PlainCg *cg)
{
    return BYTES_OF(double, cg->matrix.rows);
}

Status plain_cg_create(Runtime *runtime, const CsrMatrix *csr, const double *b, PlainCg *cg)
{
    World *world = runtime->world;
    if (csr->nonzeros > INT32_MAX) {
        return bad_input("bench solve: its baseline takes fewer than 2^31 nonzeros");
    }
    *cg = (PlainCg){runtime, .memory.runtime = runtime,
                    .matrix = {.stream = runtime->compute,
                               .rows = (int)csr->row_layout.elements,
                               .nonzeros = (int)csr->nonzeros}};
    if (world->rank == 0) {
        take_arrays(&cg->memory, cg->matrix.rows, cg->matrix.nonzeros, cg);
    }
    TRY(world_agree(world, memory_check(&cg->memory)));

    double *room;
    TRY(world_agree(world, ALLOCATE(room, size_max(csr->rows.count, csr->entries.count / 2) + 1)));
    Status status = gather_matrix(csr, room, cg);
    free(room);
    TRY(status);
    TRY(gather(runtime, b, csr->rows.count, sizeof *b, cg->b));
    PlainAlgebra algebra = baseline_kernels(runtime->device).plain_algebra;
    return world_agree(world, world->rank == 0 ? algebra.open(&cg->matrix) : OK);
}

void plain_cg_destroy(PlainCg *cg)
{
    if (cg->runtime) {
        baseline_kernels(cg->runtime->device).plain_algebra.close(&cg->matrix);
        memory_release(&cg->memory);
    }
}

/* From a new residual. Without a preconditioner, one dot product serves for both. */
static Status update_direction(PlainCg *cg)
{
    PlainAlgebra algebra = baseline_kernels(cg->runtime->device).plain_algebra;
    const PlainMatrix *matrix = &cg->matrix;
    double before = cg->rho;
    TRY(algebra.dot(matrix, cg->r, cg->r, &cg->rho));
    cg->residual = sqrt(cg->rho);
    if (cg->jacobi) {
        TRY(algebra.weigh(matrix, cg->inverse, cg->r, cg->z));
        TRY(algebra.dot(matrix, cg->r, cg->z, &cg->rho));
    }
    TRY(algebra.scale(matrix, cg->rho / before, matrix->vector));
    return algebra.add(matrix, 1, cg->jacobi ? cg->z : cg->r, matrix->vector);
}

Status plain_cg_start(PlainCg *cg, bool jacobi)
{
    Stream *stream = cg->matrix.stream;
    cg->jacobi = jacobi;
    cg->rho = 1;
    TRY(stream_zero(stream, cg->x, vector_bytes(cg)));
    TRY(stream_zero(stream, cg->matrix.vector, vector_bytes(cg)));
    TRY(stream_copy(stream, cg->r, cg->b, vector_bytes(cg)));
    TRY(stream_synchronize(stream));
    TRY(update_direction(cg));
    return stream_synchronize(stream);
}

Status plain_cg_iterate(PlainCg *cg, int iterations)
{
    PlainAlgebra algebra = baseline_kernels(cg->runtime->device).plain_algebra;
    const PlainMatrix *matrix = &cg->matrix;
    for (int iteration = 0; iteration < iterations; iteration++) {
        double curvature;
        TRY(algebra.multiply(matrix));
        TRY(algebra.dot(matrix, matrix->vector, matrix->product, &curvature));
        TRY(algebra.add(matrix, cg->rho / curvature, matrix->vector, cg->x));
        TRY(algebra.add(matrix, -cg->rho / curvature, matrix->product, cg->r));
        TRY(update_direction(cg));
    }
    return stream_synchronize(matrix->stream);
}
