/* Strength of connection, and aggregates around a maximal independent set of distance two, MIS(2)
 * (Bell, Dalton and Olson 2012). Each formula is for one node. */
#pragma once

#include "kernels/common/random.h"
#include "kernels/multigrid/device_csr.h"

/* An entry is strong for its own row, and mutual if it is so for its column's row too. */
typedef enum { LINK_WEAK, LINK_STRONG, LINK_MUTUAL } LinkStrength;

/* A key between these two is the priority of a node that is still undecided. */
#define KEY_NO_ROOT ((int64_t)0)
#define KEY_ROOT INT64_MAX

typedef struct {
    DeviceCsr graph;
    int64_t first_node;    /* the global number of the rank's first */
    const double *inverse; /* of a matrix's diagonal; NULL for a graph with negated weights */
    double threshold;
    bool is_symmetric; /* if not, every strong link counts as mutual */
    double *strongest; /* this and the next two have ghosts */
    int64_t *keys;
    int64_t *nearby; /* the highest key of a node and its neighbours */
    uint8_t *links;  /* a LinkStrength for each entry */
} Independence;

/* Only entries whose sign is opposite to the diagonal's couple their nodes. */
FORMULA double link_weight(const Independence *job, int64_t node, int64_t e)
{
    double value = job->graph.values[e];
    return job->graph.columns[e] == node            ? 0
           : job->inverse && job->inverse[node] < 0 ? value
                                                    : -value;
}

/* The smoother alone solves a row whose diagonal is five times the rest. It gets no strong link. */
FORMULA int64_t strongest_at(const Independence *job, int64_t node)
{
    double strongest = 0;
    double excess = 0;
    FOR_ENTRIES (e, job->graph, node) {
        double weight = link_weight(job, node, e);
        strongest = weight > strongest ? weight : strongest;
        excess += fabs(job->graph.values[e]) * (job->graph.columns[e] == node ? 0.2 : -1);
    }
    bool is_left_out = job->inverse && (excess > 0 || job->inverse[node] == 0);
    job->strongest[node] = is_left_out ? (double)INFINITY : strongest;
    return 0;
}

/* A hash, above the node's number as a tie-break. */
FORMULA int64_t node_priority(int64_t global)
{
    return (int64_t)(scramble(0, (uint64_t)global) >> 43 << 41) + global + 1;
}

FORMULA int64_t links_at(const Independence *job, int64_t node)
{
    bool has_mutual = false;
    FOR_ENTRIES (e, job->graph, node) {
        double weight = link_weight(job, node, e);
        double theirs = job->strongest[job->graph.columns[e]];
        bool is_strong = weight > 0 && weight >= job->threshold * job->strongest[node];
        bool is_mutual =
            is_strong && (job->is_symmetric ? weight >= job->threshold * theirs : isfinite(theirs));
        job->links[e] = (uint8_t)(is_mutual ? LINK_MUTUAL : is_strong ? LINK_STRONG : LINK_WEAK);
        has_mutual = has_mutual || is_mutual;
    }
    job->keys[node] = has_mutual ? node_priority(job->first_node + node) : KEY_NO_ROOT;
    job->nearby[node] = has_mutual ? job->keys[node] : KEY_NO_ROOT;
    return 0;
}

FORMULA bool key_is_decided(int64_t key)
{
    return key == KEY_NO_ROOT || key == KEY_ROOT;
}

FORMULA int64_t highest_key(const Independence *job, const int64_t *keys, int64_t node)
{
    int64_t highest = keys[node];
    FOR_ENTRIES (e, job->graph, node) {
        int64_t key = job->links[e] == LINK_MUTUAL ? keys[job->graph.columns[e]] : KEY_NO_ROOT;
        highest = key > highest ? key : highest;
    }
    return highest;
}

FORMULA int64_t nearby_at(const Independence *job, int64_t node)
{
    if (!key_is_decided(job->nearby[node])) {
        job->nearby[node] = highest_key(job, job->keys, node);
    }
    return 0;
}

/* Returns 1 while the node is undecided. */
FORMULA int64_t decide_at(const Independence *job, int64_t node)
{
    int64_t key = job->keys[node];
    if (!key_is_decided(key)) {
        int64_t highest = highest_key(job, job->nearby, node);
        key = highest == key ? KEY_ROOT : highest == KEY_ROOT ? KEY_NO_ROOT : key;
        job->keys[node] = key;
    }
    return !key_is_decided(key);
}

/* Aggregates are numbered in the order of their roots. A node without one has -1. */
typedef struct {
    Independence set;
    int64_t *roots_before; /* on this rank */
    int64_t first_aggregate;
    LinkStrength least;
    int64_t *before; /* with ghosts */
    int64_t *after;
} Joining;

FORMULA int64_t mark_roots_at(const Joining *job, int64_t node)
{
    job->roots_before[node] = job->set.keys[node] == KEY_ROOT;
    return 0;
}

FORMULA int64_t number_roots_at(const Joining *job, int64_t node)
{
    bool is_root = job->roots_before[node + 1] > job->roots_before[node];
    job->after[node] = is_root ? job->first_aggregate + job->roots_before[node] : -1;
    return 0;
}

/* Returns 1 if the node joins an aggregate: that of the neighbour with the strongest link. */
FORMULA int64_t join_at(const Joining *job, int64_t node)
{
    int64_t aggregate = job->before[node];
    double strongest = 0;
    if (aggregate < 0) {
        FOR_ENTRIES (e, job->set.graph, node) {
            int64_t theirs = job->before[job->set.graph.columns[e]];
            double weight = link_weight(&job->set, node, e);
            if (job->set.links[e] >= job->least && theirs >= 0 && weight > strongest) {
                strongest = weight;
                aggregate = theirs;
            }
        }
    }
    job->after[node] = aggregate;
    return strongest > 0;
}

/* For each row: its entries in D^-1/2 A D^-1/2, squared and negated, for the graph of nodes. */
typedef struct {
    DeviceCsr matrix;
    const double *scales; /* D^-1/2, with ghosts */
    double *weights;
} NodeWeights;

FORMULA int64_t node_weights_at(const NodeWeights *job, int64_t row)
{
    FOR_ENTRIES (e, job->matrix, row) {
        double scaled =
            job->scales[row] * job->matrix.values[e] * job->scales[job->matrix.columns[e]];
        job->weights[e] = -scaled * scaled;
    }
    return 0;
}
