#include "sparse/halo.h"

#include "kernels/sparse/table.h"

static void take_arrays(Memory *memory, SparseGather *gather)
{
    MEMORY_TAKE(memory, gather->indices, gather->count);
    MEMORY_TAKE(memory, gather->packed, gather->count);
}

void halo_count_memory(Memory *counter, int64_t sent)
{
    take_arrays(counter, &(SparseGather){.count = sent});
}

Status halo_create(Memory *memory, const HostHalo *plan, double *ghosts, Halo *halo)
{
    Runtime *runtime = memory->runtime;
    AllToAll from_owners = all_to_all_reversed(&plan->to_owners);
    SparseGather *gather = &halo->gather;
    *halo = (Halo){.runtime = runtime,
                   .gather = {.length = plan->own_columns.count, .count = from_owners.sends.items}};
    take_arrays(memory, gather);
    TRY(memory_check(memory));
    TRY(runtime_copy(runtime, gather->indices, plan->requested, BYTES_OF(int32_t, gather->count)));
    AllToAllArray array = {&from_owners, sizeof(double), gather->packed, ghosts};
    return all_to_all_exchange(runtime->comm, "halo", &array, 1, &halo->exchange);
}

void halo_destroy(Halo *halo)
{
    exchange_destroy(halo->exchange);
}

Status halo_begin(Halo *halo, const double *vector)
{
    Stream *compute = halo->runtime->compute;
    halo->gather.vector = vector;
    if (halo->gather.count > 0) {
        TRY_COMPUTE(compute, "pack",
                    sparse_kernels(compute->device).sparse_gather(compute, &halo->gather));
    }
    return exchange_begin(halo->exchange, compute);
}

Status halo_end(Halo *halo)
{
    return exchange_end(halo->exchange, halo->runtime->compute);
}
