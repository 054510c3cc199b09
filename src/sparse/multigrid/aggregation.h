/* Groups the nodes of a graph into aggregates, which may cross ranks. Each belongs to the rank that
 * has its root. */
#pragma once

#include "sparse/multigrid/matrix.h"

/* Call aggregates_free afterwards, also after a failure. */
typedef struct {
    DeviceMatrix incidence; /* from nodes to aggregates; a node without strong links has none */
    uint8_t *links;         /* a LinkStrength for each entry of the graph */
    Memory memory;
} Aggregates;

/* `rule` gives the inverse, the threshold and the symmetry. The aggregates' partition takes its
 * offsets from `lasting`. */
Status aggregates_find(const Setup *setup, Memory *lasting, const DeviceMatrix *graph,
                       Independence rule, Aggregates *aggregates);
void aggregates_free(Aggregates *aggregates);
