/* Orders the vertices of a small graph by recursive graph bisection (Simon 1991), on one process.
 *
 * A connected part is sorted by the difference of each vertex's distances from two that lie far
 * apart. A few averaging sweeps bring that key nearer to the Fiedler vector, and straighten the cut
 * at its weighted median. Disconnected parts follow each other. */
#pragma once

#include "sparse/csr.h"

typedef struct {
    int32_t vertices;
    const int64_t *vertex_weights;
    const MatrixEntry *edges; /* each once, with its weight */
    int64_t edge_count;
} WeightedGraph;

/* Fills `order` with all vertices. */
Status bisection_order(WeightedGraph graph, int32_t *order);
