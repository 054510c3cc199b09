#include "sparse/halo.h"

#include "kernels/sparse/table.h"

static void take_arrays(Memory *memory, SparseGather *gather, int width)
{
    MEMORY_TAKE(memory, gather->indices, gather->count);
    MEMORY_TAKE(memory, gather->packed, width * gather->count);
}

void halo_count_memory(Memory *counter, int64_t sent, int width)
{
    take_arrays(counter, &(SparseGather){.count = sent}, width);
}

Status halo_plan(Halo *halo, const char *name, const AllToAll *from_owners, HaloTarget ghosts)
{
    AllToAllArray arrays[BUNDLE_LIMIT];
    for (int v = 0; v < ghosts.width; v++) {
        arrays[v] = (AllToAllArray){from_owners, sizeof(double),
                                    halo->gather.packed + v * halo->gather.count,
                                    ghosts.first + v * ghosts.stride};
        TRY(all_to_all_exchange(halo->runtime->comm, name, arrays, v + 1, &halo->exchanges[v]));
    }
    return OK;
}

Status halo_create(Memory *memory, const HostHalo *plan, HaloTarget ghosts, Halo *halo)
{
    Runtime *runtime = memory->runtime;
    AllToAll from_owners = all_to_all_reversed(&plan->to_owners);
    SparseGather *gather = &halo->gather;
    *halo = (Halo){.runtime = runtime,
                   .gather = {.length = plan->own_columns.count, .count = from_owners.sends.items}};
    take_arrays(memory, gather, ghosts.width);
    TRY(memory_check(memory));
    TRY(runtime_copy(runtime, gather->indices, plan->requested, BYTES_OF(int32_t, gather->count)));
    return halo_plan(halo, "halo", &from_owners, ghosts);
}

void halo_destroy(Halo *halo)
{
    for (int v = 0; v < BUNDLE_LIMIT; v++) {
        exchange_destroy(halo->exchanges[v]);
    }
}

Status halo_begin(Halo *halo, const double *const *vectors, int width)
{
    Stream *compute = halo->runtime->compute;
    SparseGather gather = halo->gather;
    for (int v = 0; gather.count > 0 && v < width; v++) {
        gather.vector = vectors[v];
        TRY_COMPUTE(compute, "pack",
                    sparse_kernels(compute->device).sparse_gather(compute, &gather));
        gather.packed += gather.count;
    }
    return exchange_begin(halo->exchanges[width - 1], compute);
}

Status halo_end(Halo *halo, int width)
{
    return exchange_end(halo->exchanges[width - 1], halo->runtime->compute);
}
