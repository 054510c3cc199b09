/* Small clusters of a matrix's rows: the Voronoi cells of its graph, around seeds at hashed rows.
 * They grow by one layer in each round, and ties go to the highest cluster, so they depend neither
 * on the ranks nor on the threads. Every call that returns a Status is collective. */
#pragma once

#include "sparse/host_halo.h"

/* Start it zeroed but for the first two members. */
typedef struct {
    const CsrMatrix *csr;
    const HostHalo *halo;
    int64_t spacing; /* each run of so many rows has one seed */
    int64_t count;   /* of the seeds */
    double *labels;  /* with the ghosts; see clusters_of */
} Clusters;

/* Call clusters_free afterwards, also if this fails. */
Status clusters_grow(Clusters *clusters);
void clusters_free(Clusters *clusters);

/* The cluster of the rank's row i. Those from `count` up to twice that have no seed: they hold
 * small components of the graph, each of them whole, and long rows that touch only those. */
int64_t clusters_of(const Clusters *clusters, int64_t i);

/* The graph of the clusters that have seeds, as the lower triangle of a matrix. An entry is about
 * the number of rows at which two of them touch. Call csr_free afterwards, also if this fails. */
Status clusters_make_graph(const Clusters *clusters, CsrMatrix *graph);
