/* Runs the schedule of ring.h on packed tiles.
 *
 * An evaluation is a row of stages, each with one exchange and the kernels that run beside it. A
 * batch is one or more visits:
 *
 *     stage        0             1         2           ...   last
 *     arrives      batches 0, 1            batch 2
 *     computed     own pairs     batch 0   batch 1           the other own pairs
 *     goes home                            sums of 0         sums of the last batch */
#pragma once

#include "kernels/direct/direct.h"
#include "nbody/gravity/gravity.h"

enum { PIPELINE_LAYOUTS = 2 }; /* one without the potential, and one with it */

typedef struct {
    Runtime *runtime;
    Slabs slabs;
    Softenings softenings;
    int visits;
    int batch; /* visits in a stage */
    Exchange **stages[PIPELINE_LAYOUTS];
    Buffer buffers[5]; /* of the rest */

    TileRun own;
    TileRun remote;    /* a place for each visit of two batches */
    int64_t *returned; /* sums that came home, with a place for each visit of a batch */
} RingPipeline;

DirectLayout pipeline_layout(Slabs slabs, Precision precision, bool with_potential);

void pipeline_count_memory(Memory *counter, Slabs slabs, Precision precision, DeviceKind device);

/* Of an evaluation without the potential. Work is pairs of bodies. */
StepCost pipeline_step_cost(Slabs slabs, Precision precision, DeviceKind device);

/* Start it zeroed, and call pipeline_destroy afterwards, also if this fails. It may be planned
 * again for other bodies, once the streams are idle. */
Status pipeline_plan(Memory *memory, Slabs slabs, Precision precision, Softenings softenings,
                     RingPipeline *ring);
void pipeline_destroy(RingPipeline *ring);

/* Collective. Adds all bodies' terms to the sums of `own`, which the caller has packed. */
Status pipeline_run(RingPipeline *ring, const DirectLayout *layout, const Frame *frame,
                    int64_t *overflow);
