/* A label is a whole number, and a row takes the highest among its own and its columns'. A label
 * from SEEDED up names a seed's cluster, and is final. A lower one is the highest row that has been
 * met so far, which in the end names a component without a seed. */
#include "sparse/reorder/clusters.h"

#include "kernels/common/random.h"
#include "sparse/assembly.h"

#include <stdlib.h>

static const double SEEDED = (double)SPARSE_ROW_LIMIT;

/* The label of a row that is far longer than the mean. All its columns would be two steps apart, so
 * it passes nothing on. */
static const double HUB = -1;

/* The last bounds what one rank must order. */
enum { LEAST_SPACING = 8, USUAL_SPACING = 128, ENOUGH_CLUSTERS = 512, MOST_CLUSTERS = 1 << 18 };

static int64_t mean_length(const CsrMatrix *csr)
{
    return size_divide_up(csr->nonzeros, csr->row_layout.elements);
}

/* A cluster should be several layers thick, also where rows are long. */
static int64_t spacing_for(const CsrMatrix *csr)
{
    int64_t rows = csr->row_layout.elements;
    int64_t thick = size_max(USUAL_SPACING, 8 * mean_length(csr));
    return size_max(size_max(LEAST_SPACING, size_min(thick, rows / ENOUGH_CLUSTERS)),
                    size_divide_up(rows, MOST_CLUSTERS));
}

static double first_label(const Clusters *clusters, int64_t i, int64_t longest)
{
    int64_t row = clusters->csr->rows.first + i;
    int64_t cluster = row / clusters->spacing;
    int64_t seed = (int64_t)(scramble(0, (uint64_t)cluster) % (uint64_t)clusters->spacing);
    return csr_row(clusters->csr, i).count > longest ? HUB
           : row % clusters->spacing == seed         ? SEEDED + (double)cluster
                                                     : (double)row;
}

/* The rank's rows whose labels are not final, and their next labels. */
typedef struct {
    int32_t *rows;
    double *next;
    int64_t count;
} OpenRows;

static Status plant_seeds(Clusters *clusters, OpenRows *open)
{
    const CsrMatrix *csr = clusters->csr;
    int64_t longest = 16 * size_max(4, mean_length(csr));
    TRY(ALLOCATE(open->rows, csr->rows.count));
    TRY(ALLOCATE(open->next, csr->rows.count));
    for (int32_t i = 0; i < csr->rows.count; i++) {
        double label = clusters->labels[i] = first_label(clusters, i, longest);
        if (label != HUB && label < SEEDED) {
            open->rows[open->count++] = i;
        }
    }
    return OK;
}

static double label_at(const Clusters *clusters, int64_t e)
{
    return clusters->labels[host_halo_index(clusters->halo, clusters->csr->columns[e])];
}

/* Returns whether any label changed. */
static bool grow_one_layer(const Clusters *clusters, OpenRows *open)
{
    const CsrMatrix *csr = clusters->csr;
#pragma omp parallel for num_threads(host_threads_for(open->count, csr->threads))
    for (int64_t k = 0; k < open->count; k++) {
        int32_t i = open->rows[k];
        double highest = clusters->labels[i];
        for (int64_t e = csr->starts[i]; e < csr->starts[i + 1]; e++) {
            double label = label_at(clusters, e);
            highest = label > highest ? label : highest;
        }
        open->next[k] = highest;
    }
    bool has_changed = false;
    int64_t kept = 0;
    for (int64_t k = 0; k < open->count; k++) {
        int32_t i = open->rows[kept] = open->rows[k];
        has_changed |= clusters->labels[i] != open->next[k];
        clusters->labels[i] = open->next[k];
        kept += open->next[k] < SEEDED;
    }
    open->count = kept;
    return has_changed;
}

static void offer_labels(const Clusters *clusters, double *offers)
{
    const CsrMatrix *csr = clusters->csr;
    for (int64_t i = 0; i < csr->rows.count; i++) {
        double label = clusters->labels[i];
        for (int64_t e = csr->starts[i]; label >= SEEDED && e < csr->starts[i + 1]; e++) {
            double *offer = offers + host_halo_index(clusters->halo, csr->columns[e]);
            *offer = label > *offer ? label : *offer;
        }
    }
}

/* A row that leads to no seed, such as one that fixes a value, joins a cluster that refers to it.
 */
static Status adopt(const Clusters *clusters, const OpenRows *open)
{
    double *offers = NULL;
    TRY(host_halo_allocate(clusters->halo, &offers));
    offer_labels(clusters, offers);
    Status status = host_halo_reduce_max(clusters->halo, offers);
    for (int64_t k = 0; k < open->count; k++) {
        int32_t i = open->rows[k];
        clusters->labels[i] = fmax(clusters->labels[i], offers[i]);
    }
    free(offers);
    return status ? status : host_halo_fill_ghosts(clusters->halo, clusters->labels);
}

static Status grow(Clusters *clusters, OpenRows *open)
{
    enum { HAS_CHANGED, HAS_OPEN_ROWS, FLAGS };
    World *world = clusters->halo->world;
    TRY(host_halo_allocate(clusters->halo, &clusters->labels));
    TRY(world_agree(world, plant_seeds(clusters, open)));
    int64_t flags[FLAGS] = {true};
    while (flags[HAS_CHANGED]) {
        TRY(host_halo_fill_ghosts(clusters->halo, clusters->labels));
        flags[HAS_CHANGED] = grow_one_layer(clusters, open);
        flags[HAS_OPEN_ROWS] = open->count > 0;
        TRY(world_reduce(world, flags, FLAGS, REDUCE_MAX));
    }
    return flags[HAS_OPEN_ROWS] ? adopt(clusters, open) : OK;
}

Status clusters_grow(Clusters *clusters)
{
    clusters->spacing = spacing_for(clusters->csr);
    clusters->count = size_divide_up(clusters->csr->row_layout.elements, clusters->spacing);
    OpenRows open = {0};
    Status status = grow(clusters, &open);
    free(open.rows);
    free(open.next);
    return status;
}

void clusters_free(Clusters *clusters)
{
    free(clusters->labels);
}

int64_t clusters_of(const Clusters *clusters, int64_t i)
{
    double label = clusters->labels[i];
    if (label >= SEEDED) {
        return (int64_t)(label - SEEDED);
    }
    int64_t row = label == HUB ? clusters->csr->rows.first + i : (int64_t)label;
    return clusters->count + row / clusters->spacing;
}

/* A row counts once, for the first lower cluster among its columns. */
static Status add_contacts(const Clusters *clusters, Assembly *assembly)
{
    const CsrMatrix *csr = clusters->csr;
    for (int64_t i = 0; i < csr->rows.count; i++) {
        double own = clusters->labels[i];
        for (int64_t e = csr->starts[i]; own > SEEDED && e < csr->starts[i + 1]; e++) {
            double other = label_at(clusters, e);
            if (other >= SEEDED && other < own) {
                MatrixEntry contact = {(int64_t)(own - SEEDED), (int64_t)(other - SEEDED), 1};
                TRY(assembly_add(assembly, contact));
                break;
            }
        }
    }
    return OK;
}

Status clusters_make_graph(const Clusters *clusters, CsrMatrix *graph)
{
    World *world = clusters->halo->world;
    Assembly assembly;
    *graph = (CsrMatrix){0};
    csr_set_shape(graph, clusters->count, clusters->count, world->size);
    Status status =
        assembly_begin(world, graph, clusters->csr->row_layout.elements / 2, true, &assembly);
    status = status ? status : world_agree(world, add_contacts(clusters, &assembly));
    status = status ? status : assembly_finish(world, &assembly, "the graph of clusters");
    assembly_free(&assembly);
    return status;
}
