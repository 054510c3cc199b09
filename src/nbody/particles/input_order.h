/* Between the sorted particles and the runs of bodies that the hosts keep in the input's order.
 * Both ways go a bounded piece at a time. */
#pragma once

#include "nbody/particles/bodies.h"
#include "nbody/particles/sorted.h"

/* The pieces of a download, as a stage. An upload's are smaller. */
void input_order_count_memory(Memory *counter, double particles);

/* The particles then have yet to migrate and be sorted. */
Status input_order_upload(SortedParticles *sorted, const Bodies *host);

/* Collective. Restores the input's order: `host` is this rank's even part of `bodies`. */
Status input_order_download(SortedParticles *sorted, int64_t bodies, Bodies *host);
