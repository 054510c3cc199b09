/* What the parts of multigrid's set-up share: kernels, scratch memory, and who owns which rows.
 * Every call in this folder that takes a Setup is collective. */
#pragma once

#include "comm/all_to_all.h"
#include "kernels/multigrid/table.h"
#include "runtime/memory.h"

/* The two counters are on the device, and zero between their uses. */
typedef struct {
    Runtime *runtime;
    World *world;
    MultigridKernels kernels;
    int64_t *tally;   /* the sum of what the formulas return */
    int64_t *counter; /* for a formula's own atomics */
} Setup;

Status setup_create(Memory *memory, Setup *setup);

/* Queues a kernel of kernels/multigrid/setup.h for `count` elements. */
#define SETUP_RUN(setup, kernel, arguments, count)                                                 \
    (setup)->kernels.kernel((setup)->runtime->compute, arguments, count, (setup)->tally)

/* Waits for this rank's value of one of the two counters, and clears it. */
Status setup_read(const Setup *setup, int64_t *counter, int64_t *value);

/* Fails on all ranks if an allocation has failed on one. */
static inline Status setup_check(const Setup *setup, Memory *memory)
{
    return world_agree(setup->world, memory_check(memory));
}

static inline Memory setup_scratch(const Setup *setup)
{
    return (Memory){.runtime = setup->runtime};
}

/* Waits for the device, and releases the memory. Passes `status` through. After a failure that
 * all ranks have agreed on, such as a lack of memory, the solve may go on without multigrid. */
Status setup_release(Memory *scratch, Status status);

/* all_to_all_on_hosts, for arrays in `scratch`. After a failure that memory is abandoned. */
Status setup_swap(const Setup *setup, Memory *scratch, AllToAllArray array);

/* Turns `count` lengths on the device into starts, which are followed by their total. */
Status setup_scan(const Setup *setup, int64_t *values, int64_t count, int64_t *total);

/* Which elements each rank has: a run of any length, or all of them. */
typedef struct {
    int64_t total;
    Range own;
    int64_t *offsets; /* each rank's first, and the end; NULL if every rank has all */
} Partition;

static inline Partition partition_replicated(int64_t total)
{
    return (Partition){.total = total, .own.count = total};
}

/* Gives this rank `count` elements. Unless they are shared, all ranks have the same ones. */
Status partition_create(const Setup *setup, Memory *memory, bool is_shared, int64_t count,
                        Partition *partition);

int partition_owner(const World *world, Partition partition, int64_t element);

/* Over the ranks that share the elements. */
Status partition_reduce(const Setup *setup, Partition partition, int64_t *value,
                        Reduction reduction);

/* The tally of a kernel that has run over these elements. */
Status partition_tally(const Setup *setup, Partition partition, int64_t *total);
