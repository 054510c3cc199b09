/* Between the sorted particles and the runs of bodies that the hosts keep in the input's order.
 *
 * The devices restore that order, a bounded piece at a time, and the hosts only get copies of it.
 * Every particle stays where it is. The work takes the room of the particles' points. */
#pragma once

#include "nbody/particles/bodies.h"
#include "nbody/particles/sorted.h"

/* What does not fit there, as a stage. */
void input_order_count_memory(Memory *counter, PartitionKind kind, int64_t bodies,
                              double particles);

/* Collective. `moves` has any of those of kernels/particles/input_order.h, and `checksum` is on the
 * device. `host` is this rank's even part of `bodies`. */
Status input_order_transfer(SortedParticles *sorted, int moves, int64_t bodies, Bodies *host,
                            int64_t *checksum);
