/* Between the sorted particles and the runs of bodies that the hosts keep in the input's order.
 * Both ways go a bounded piece at a time. */
#pragma once

#include "nbody/particles/bodies.h"
#include "nbody/particles/sorted.h"

/* The pieces of a transfer, as a stage. An upload's are smaller. */
void input_order_count_memory(Memory *counter, double particles);

/* The particles then have yet to migrate and be sorted. */
Status input_order_upload(SortedParticles *sorted, const Bodies *host);

/* Positions and velocities may go both ways at once, which swaps them. */
typedef enum { STATE_TO_HOST = 1, FORCES_TO_HOST = 2, STATE_TO_DEVICE = 4 } Move;

/* Collective. `moves` has any of those; `host` is this rank's even part of `bodies`. Every particle
 * stays where it is. */
Status input_order_transfer(SortedParticles *sorted, int moves, int64_t bodies, Bodies *host);

/* Visits this rank's particles, in any order. */
Status input_order_visit(SortedParticles *sorted, ForceVisitor *visit, void *context);
