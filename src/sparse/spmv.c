#include "sparse/spmv.h"

#include "kernels/sparse/table.h"

static Status upload(Runtime *runtime, const CsrMatrix *csr, const HostHalo *plan, int width,
                     Spmv *spmv)
{
    *spmv = (Spmv){.memory.runtime = runtime};
    TRY(device_rows_create(&spmv->memory, csr, &plan->ghosts, width, spmv->by_kind));
    const DeviceRows *boundary = &spmv->by_kind[BOUNDARY];
    return halo_create(&spmv->memory, plan,
                       (HaloTarget){width, boundary->extras, boundary->extra_count}, &spmv->halo);
}

Status spmv_create_planned(Runtime *runtime, const CsrMatrix *csr, const HostHalo *plan, int width,
                           Spmv *spmv)
{
    return world_agree(runtime->world, upload(runtime, csr, plan, width, spmv));
}

Status spmv_create(Runtime *runtime, const CsrMatrix *csr, int width, Spmv *spmv)
{
    HostHalo plan;
    Status status = host_halo_create(runtime->world, csr, &plan);
    status = status ? status : spmv_create_planned(runtime, csr, &plan, width, spmv);
    host_halo_free(&plan);
    return status;
}

void spmv_destroy(Spmv *spmv)
{
    halo_destroy(&spmv->halo);
    memory_release(&spmv->memory);
}

static Status multiply_rows(const Spmv *spmv, RowKind kind, const SpmvProduct *products, int width)
{
    static const char *const NAMES[] = {"interior rows", "boundary rows"};
    const DeviceRows *matrix = &spmv->by_kind[kind];
    Stream *compute = spmv->memory.runtime->compute;
    SparseKernels kernels = sparse_kernels(compute->device);
    if (matrix->rows.count == 0) {
        return OK;
    }
    SparseRows rows = matrix->rows;
    rows.sources.width = width;
    for (int v = 0; v < width; v++) {
        rows.sources.each[v] =
            (SparseSource){products[v].x, matrix->extras + v * matrix->extra_count,
                           spmv->halo.gather.length, matrix->extra_count, products[v].halt};
        rows.targets[v] = products[v].target;
    }

    TRY(span_begin(compute, SPAN_COMPUTE, NAMES[kind]));
    for (int level = 0; level < SEGMENT_LEVELS && matrix->segments[level].count > 0; level++) {
        SparseSegments segments = matrix->segments[level];
        segments.sources = rows.sources;
        TRY(kernels.sparse_segments(compute, &segments));
    }
    TRY(kernels.sparse_rows(compute, &rows));
    return span_end(compute);
}

Status spmv_multiply(Spmv *spmv, const SpmvProduct *products, int width)
{
    const double *vectors[BUNDLE_LIMIT];
    for (int v = 0; v < width; v++) {
        vectors[v] = products[v].x;
    }
    TRY(halo_begin(&spmv->halo, vectors, width));
    TRY(multiply_rows(spmv, INTERIOR, products, width));
    TRY(halo_end(&spmv->halo, width));
    return multiply_rows(spmv, BOUNDARY, products, width);
}

void spmv_count_memory(Memory *counter, SlabSize size, int width)
{
    device_rows_count_memory(counter, size, width);
    halo_count_memory(counter, size.ghosts, width);
}
