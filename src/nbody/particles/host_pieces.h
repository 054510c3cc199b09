/* Between a rank's sorted particles and its own host, through a bounded piece of pinned memory. */
#pragma once

#include "nbody/particles/bodies.h"
#include "nbody/particles/sorted.h"

/* As a stage. */
void host_pieces_count_memory(Memory *counter, double particles);

/* The particles then have yet to migrate and be sorted. */
Status host_pieces_upload(SortedParticles *sorted, const Bodies *host);

/* Visits this rank's particles, in any order. */
Status host_pieces_visit(SortedParticles *sorted, ForceVisitor *visit, void *context);
