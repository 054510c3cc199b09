#include "cli/bench/plain_cg.h"

#include "cli/bench/baselines/table.h"
#include "sparse/traits.h"

#include <stdlib.h>

enum { VECTORS = 7 };

double plain_cg_bytes(double rows, double nonzeros)
{
    return nonzeros * (sizeof(int32_t) + sizeof(double)) +
           rows * (sizeof(int32_t) + VECTORS * sizeof(double));
}

/* Joins all ranks' items on rank 0's device. */
static Status join(Runtime *runtime, const void *items, int64_t count, size_t item_bytes,
                   void *pointer)
{
    World *world = runtime->world;
    ItemsByRank parcels = {.total = count};
    Status status = ALLOCATE(parcels.counts, world->size);
    status = world_agree(world, status ? status : host_allocate(count, item_bytes, &parcels.items));
    if (!status) {
        parcels.counts[0] = count;
        memcpy(parcels.items, items, (size_t)count * item_bytes);
        status = all_to_all_items(world, item_bytes, &parcels);
    }
    if (!status) {
        status = world_agree(world, runtime_upload(runtime, parcels.items,
                                                   parcels.total * (int64_t)item_bytes, pointer));
    }
    items_by_rank_free(&parcels);
    return status;
}

/* `room` holds an index for each entry, and a number for each row and one more. */
static Status join_matrix(const SparseSlab *slab, void *room, PlainCg *cg)
{
    Runtime *runtime = cg->runtime;
    int32_t *indices = room;
    int64_t starts = runtime->world->rank == 0;
    for (int64_t i = 1; i <= slab->rows.count; i++) {
        indices[starts++] = (int32_t)(slab->entries.first + slab->starts[i]);
    }
    TRY(join(runtime, indices, starts, sizeof *indices, &cg->matrix.starts));
    for (int64_t e = 0; e < slab->entries.count; e++) {
        indices[e] = (int32_t)slab->columns[e];
    }
    TRY(join(runtime, indices, slab->entries.count, sizeof *indices, &cg->matrix.columns));
    TRY(join(runtime, slab->values, slab->entries.count, sizeof(double), &cg->matrix.values));
    for (int64_t i = 0; i < slab->rows.count; i++) {
        ((double *)room)[i] = 1 / traits_diagonal(slab, i);
    }
    return join(runtime, room, slab->rows.count, sizeof(double), &cg->inverse);
}

static int64_t vector_bytes(const PlainCg *cg)
{
    return BYTES_OF(double, cg->matrix.rows);
}

static Status open_matrix(PlainCg *cg)
{
    double **vectors[] = {&cg->x, &cg->r, &cg->z, &cg->matrix.vector, &cg->matrix.product};
    for (int v = 0; v < COUNT_OF(vectors); v++) {
        TRY(runtime_allocate_zeroed(cg->runtime, vector_bytes(cg), vectors[v]));
    }
    return baseline_kernels(cg->runtime->device).plain_algebra.open(&cg->matrix);
}

Status plain_cg_create(Runtime *runtime, const SparseSlab *slab, const double *b, PlainCg *cg)
{
    World *world = runtime->world;
    if (slab->nonzeros > INT32_MAX) {
        return bad_input("bench solve: its baseline takes fewer than 2^31 nonzeros");
    }
    *cg = (PlainCg){runtime, .matrix = {.stream = runtime->compute,
                                        .rows = (int)slab->slabs.elements,
                                        .nonzeros = (int)slab->nonzeros}};
    double *room;
    TRY(world_agree(world,
                    ALLOCATE(room, size_max(slab->rows.count, slab->entries.count / 2) + 1)));
    Status status = join_matrix(slab, room, cg);
    free(room);
    TRY(status);
    TRY(join(runtime, b, slab->rows.count, sizeof *b, &cg->b));
    return world_agree(world, world->rank == 0 ? open_matrix(cg) : OK);
}

void plain_cg_destroy(PlainCg *cg)
{
    if (!cg->runtime) {
        return;
    }
    PlainMatrix *matrix = &cg->matrix;
    baseline_kernels(cg->runtime->device).plain_algebra.close(matrix);
    void *memory[] = {
        matrix->starts, matrix->columns, matrix->values, matrix->vector, matrix->product,
        cg->b,          cg->inverse,     cg->x,          cg->r,          cg->z};
    for (int m = 0; m < COUNT_OF(memory); m++) {
        device_release(cg->runtime->device, memory[m]);
    }
}

/* From a new residual. Without a preconditioner, one dot product serves for both. */
static Status turn_direction(PlainCg *cg)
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
    TRY(turn_direction(cg));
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
        TRY(turn_direction(cg));
    }
    return stream_synchronize(matrix->stream);
}
