#include "sparse/multigrid/setup.h"

Status setup_create(Memory *memory, Setup *setup)
{
    Runtime *runtime = memory->runtime;
    *setup = (Setup){runtime, runtime->world, .kernels = multigrid_kernels(runtime->device)};
    memory_take_zeroed(memory, 1, sizeof(int64_t), &setup->tally);
    memory_take_zeroed(memory, 1, sizeof(int64_t), &setup->counter);
    return setup_check(setup, memory);
}

Status setup_read(const Setup *setup, int64_t *counter, int64_t *value)
{
    TRY(runtime_copy(setup->runtime, value, counter, sizeof *value));
    return stream_zero(setup->runtime->compute, counter, sizeof *counter);
}

Status setup_release(Memory *scratch, Status status)
{
    Runtime *runtime = scratch->runtime;
    status = status && status->agreed ? status_first(status, runtime_synchronize(runtime))
                                      : runtime_drain(runtime, status);
    memory_release(scratch);
    return status;
}

Status setup_swap(const Setup *setup, Memory *scratch, AllToAllArray array)
{
    Status status = all_to_all_on_hosts(setup->world, array);
    if (status) {
        memory_abandon(scratch);
    }
    return status;
}

static Status scan(const Setup *setup, Memory *scratch, PrefixSum job, int64_t *total)
{
    Stream *compute = setup->runtime->compute;
    int64_t *last = job.values + job.count - 1;
    memory_take(scratch, (double)prefix_sum_scratch_bytes(job.count), 1, &job.scratch);
    TRY(setup_check(setup, scratch));
    TRY(stream_zero(compute, last, sizeof *last));
    TRY(setup->kernels.prefix_sum(compute, &job));
    return runtime_copy(setup->runtime, total, last, sizeof *last);
}

Status setup_scan(const Setup *setup, int64_t *values, int64_t count, int64_t *total)
{
    Memory scratch = setup_scratch(setup);
    return setup_release(&scratch,
                         scan(setup, &scratch, (PrefixSum){count + 1, values, NULL}, total));
}

Status partition_create(const Setup *setup, Memory *memory, bool is_shared, int64_t count,
                        Partition *partition)
{
    World *world = setup->world;
    *partition = partition_replicated(count);
    if (!is_shared) {
        return OK;
    }
    MEMORY_TAKE_IN(memory, IN_HOST, partition->offsets, world->size + 1);
    TRY(setup_check(setup, memory));
    TRY(world_offsets(world, count, partition->offsets));
    partition->own.first = partition->offsets[world->rank];
    partition->total = partition->offsets[world->size];
    return OK;
}

int partition_owner(const World *world, Partition partition, int64_t element)
{
    int low = 0;
    for (int high = world->size - 1; low < high;) {
        int middle = (low + high) / 2;
        if (partition.offsets[middle + 1] <= element) {
            low = middle + 1;
        } else {
            high = middle;
        }
    }
    return low;
}

Status partition_reduce(const Setup *setup, Partition partition, int64_t *value,
                        Reduction reduction)
{
    return partition.offsets ? world_reduce(setup->world, value, 1, reduction) : OK;
}

Status partition_tally(const Setup *setup, Partition partition, int64_t *total)
{
    TRY(setup_read(setup, setup->tally, total));
    return partition_reduce(setup, partition, total, REDUCE_SUM);
}
