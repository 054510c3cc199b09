#include "sparse/spmv.h"

#include "kernels/sparse/table.h"

static Status upload(Runtime *runtime, const CsrMatrix *csr, const HostHalo *plan, Spmv *spmv)
{
    *spmv = (Spmv){.memory.runtime = runtime};
    bool splits_tiles = slab_boundary_splits_tiles(slab_boundary_find(csr));
    for (RowKind kind = INTERIOR; kind < ROW_KINDS; kind++) {
        TRY(device_rows_create(&spmv->memory, csr, &plan->ghosts, splits_tiles, kind,
                               &spmv->by_kind[kind]));
    }
    return halo_create(&spmv->memory, plan, spmv->by_kind[BOUNDARY].extras, &spmv->halo);
}

Status spmv_create_planned(Runtime *runtime, const CsrMatrix *csr, const HostHalo *plan, Spmv *spmv)
{
    return world_agree(runtime->world, upload(runtime, csr, plan, spmv));
}

Status spmv_create(Runtime *runtime, const CsrMatrix *csr, Spmv *spmv)
{
    HostHalo plan;
    Status status = host_halo_create(runtime->world, csr, &plan);
    status = status ? status : spmv_create_planned(runtime, csr, &plan, spmv);
    host_halo_free(&plan);
    return status;
}

void spmv_destroy(Spmv *spmv)
{
    halo_destroy(&spmv->halo);
    memory_release(&spmv->memory);
}

static Status multiply_rows(const Spmv *spmv, RowKind kind, SparseSource source,
                            SparseTarget target)
{
    static const char *const NAMES[] = {"interior rows", "boundary rows"};
    const DeviceRows *matrix = &spmv->by_kind[kind];
    Stream *compute = spmv->memory.runtime->compute;
    SparseKernels kernels = sparse_kernels(compute->device);
    if (matrix->rows.count == 0) {
        return OK;
    }
    source.extras = matrix->extras;
    source.extra_count = matrix->extra_count;

    TRY(span_begin(compute, SPAN_COMPUTE, NAMES[kind]));
    for (int level = 0; level < SEGMENT_LEVELS && matrix->segments[level].count > 0; level++) {
        SparseSegments segments = matrix->segments[level];
        segments.source = source;
        TRY(kernels.sparse_segments(compute, &segments));
    }
    SparseRows rows = matrix->rows;
    rows.source = source;
    rows.target = target;
    TRY(kernels.sparse_rows(compute, &rows));
    return span_end(compute);
}

Status spmv_multiply(Spmv *spmv, const double *x, const int64_t *halt, SparseTarget target)
{
    SparseSource source = {.vector = x, .length = spmv->halo.gather.length, .halt = halt};
    TRY(halo_begin(&spmv->halo, x));
    TRY(multiply_rows(spmv, INTERIOR, source, target));
    TRY(halo_end(&spmv->halo));
    return multiply_rows(spmv, BOUNDARY, source, target);
}

void spmv_count_memory(Memory *counter, SlabSize size)
{
    device_rows_count_memory(counter, size);
    halo_count_memory(counter, size.ghosts);
}
