/* What a problem would take, known before any of it is allocated. */
#pragma once

#include "comm/slabs.h"
#include "runtime/memory.h"

enum { REMARK_BYTES = 160 };

/* What a problem takes on a given number of ranks. */
typedef struct {
    Slabs slabs;
    const char *elements; /* what the slabs are of, such as "bodies" */
    int grid_columns;     /* ranks that share each slab */
    Memory memory;        /* a counter, of the fullest rank */
    Footprint optional;   /* of its peak, what a run does without if there is no room */
    double thread_bytes; /* of address space that a library maps for each thread, and hardly uses */
    double output_bytes; /* in all; NaN if only the run can tell */
    double checkpoint_bytes;   /* of one */
    char remark[REMARK_BYTES]; /* on the slabs, for a dry run; may be empty */
} Needs;

/* What one step asks of the busiest rank. Work is in a unit of the workload's own. */
typedef struct {
    double work;
    double mean_work;     /* of all ranks */
    double covering_work; /* the part of `work` that runs beside the transfers */
    double exchanges;     /* one after another */
    double messages;      /* sent or received, whichever is more; so are the bytes */
    double bytes;
    double collectives; /* small ones, which nothing hides */

    /* These are 0 where a workload does not count them. */
    double covering_share;   /* of the rank's elements, those that run beside the transfers */
    double halo_work;        /* beyond `work`: what the cuts add to the kernels, such as packing */
    double collective_bytes; /* of all the collectives together, on one rank */
} StepCost;
