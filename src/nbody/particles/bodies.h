/* Bodies on the host, in the order of the input.
 *
 * A body's global index is its place in the input. */
#pragma once

#include "runtime/memory.h"

/* A run of bodies. Vectors are x, y, z for each body. */
typedef struct {
    Range range;
    double *position;
    double *velocity;
    double *acceleration;
    double *potential;
    double *mass;
    uint64_t *id;
    int threads;    /* that may share a loop over them; 0 for one */
    bool lacks_ids; /* some were missing or negative */
    bool
        needs_copy; /* for a writer: all but the masses and ids are on the device, or will change */
} Bodies;

/* Zeroed arrays: all of them; all but the accelerations and potentials; and then those. */
void bodies_take(Memory *memory, Range range, Bodies *bodies);
void bodies_take_state(Memory *memory, Range range, Bodies *bodies);
void bodies_take_forces(Memory *memory, Bodies *bodies);

/* Calls `task` for parts of the run, which count from its start, on the bodies' threads at once.
 * Tasks merge their results in an OpenMP critical section, and the order must not matter. */
typedef void BodiesTask(const Bodies *bodies, Range part, void *context);
void bodies_share_out(const Bodies *bodies, BodiesTask *task, void *context);

/* Refuses NaN, infinity and negative mass. `i` counts from the start of the run. */
Status bodies_check_one(const Bodies *bodies, int64_t i);

/* The same for all bodies of a run under way, where it is a failure and not bad input. */
Status bodies_check_state(const Bodies *bodies);

/* Numbers the bodies from 1, by their global index. */
void bodies_number(Bodies *bodies);
