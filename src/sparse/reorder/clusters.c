/* A label is a whole number. One from SEEDED up names a seed's cluster, and is final. A lower one
 * is a row's number, which in the end names a component of the graph that has no seed.
 *
 * A breadth-first search from all seeds labels nearly all rows, and reads each once. The others,
 * which no seed leads to, then take the highest label among their columns until none changes. */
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

static bool is_hub(const Clusters *clusters, int64_t i, int64_t mean)
{
    return csr_row(clusters->csr, i).count > 16 * size_max(4, mean);
}

/* During the search a label also holds the round that gave it: each is MOST_CLUSTERS lower than
 * the one before. So a maximum leaves a row with the highest cluster among the nearest. */
static const double FIRST_ROUND = 0x1p52;

/* The rank's rows, in the order in which the search reaches them. */
typedef struct {
    int32_t *rows;
    bool *is_listed;
    int64_t end;
} Queue;

static void enqueue(Queue *queue, int64_t i)
{
    queue->rows[queue->end++] = (int32_t)i;
    queue->is_listed[i] = true;
}

/* A hub counts as reached, so that the search passes it by. */
static Status plant_seeds(const Clusters *clusters, Queue *queue)
{
    const CsrMatrix *csr = clusters->csr;
    int64_t spacing = clusters->spacing;
    int64_t mean = mean_length(csr);
    TRY(ALLOCATE(queue->rows, csr->rows.count));
    TRY(ALLOCATE(queue->is_listed, csr->rows.count));
    for (int64_t i = 0; i < csr->rows.count; i++) {
        queue->is_listed[i] = is_hub(clusters, i, mean);
    }
    for (int64_t c = csr->rows.first / spacing; c * spacing < range_end(csr->rows); c++) {
        int64_t row = c * spacing + (int64_t)(scramble(0, (uint64_t)c) % (uint64_t)spacing);
        if (range_holds(csr->rows, row) && !queue->is_listed[row - csr->rows.first]) {
            clusters->labels[row - csr->rows.first] = FIRST_ROUND + (double)c;
            enqueue(queue, row - csr->rows.first);
        }
    }
    return OK;
}

/* The rows lie scattered, so it prefetches their starts, then their columns, and then the labels of
 * those. */
static void prefetch_ahead(const Clusters *clusters, const Queue *queue, int64_t k)
{
    enum { AHEAD = 6 };
    const CsrMatrix *csr = clusters->csr;
    if (k + 3 * AHEAD >= queue->end) {
        return;
    }
    __builtin_prefetch(&csr->starts[queue->rows[k + 3 * AHEAD]]);
    __builtin_prefetch(&csr->columns[csr->starts[queue->rows[k + 2 * AHEAD]]]);
    Range entries = csr_row(csr, queue->rows[k + AHEAD]);
    for (int64_t e = entries.first; e < range_end(entries); e++) {
        if (range_holds(csr->rows, csr->columns[e])) {
            __builtin_prefetch(&clusters->labels[csr->columns[e] - csr->rows.first]);
        }
    }
}

/* The rows of one layer offer their labels, one round later, to their columns. */
static void offer_labels(const Clusters *clusters, Range layer, Queue *queue)
{
    const CsrMatrix *csr = clusters->csr;
    double *labels = clusters->labels;
    for (int64_t k = layer.first; k < range_end(layer); k++) {
        prefetch_ahead(clusters, queue, k);
        int32_t i = queue->rows[k];
        double offer = labels[i] - MOST_CLUSTERS;
        for (int64_t e = csr->starts[i]; e < csr->starts[i + 1]; e++) {
            int64_t j = host_halo_index(clusters->halo, csr->columns[e]);
            labels[j] = offer > labels[j] ? offer : labels[j];
            if (j < csr->rows.count && !queue->is_listed[j]) {
                enqueue(queue, j);
            }
        }
    }
}

static Status search(const Clusters *clusters, Queue *queue)
{
    const HostHalo *halo = clusters->halo;
    TRY(world_agree(halo->world, plant_seeds(clusters, queue)));
    Range layer = {0, queue->end};
    for (int64_t has_grown = true; has_grown;) {
        offer_labels(clusters, layer, queue);
        TRY(host_halo_reduce_max(halo, clusters->labels));
        for (int64_t k = 0; k < halo->to_owners.receives.items; k++) {
            if (!queue->is_listed[halo->requested[k]] && clusters->labels[halo->requested[k]] > 0) {
                enqueue(queue, halo->requested[k]);
            }
        }
        layer = (Range){range_end(layer), queue->end - range_end(layer)};
        has_grown = layer.count > 0;
        TRY(world_reduce(halo->world, &has_grown, 1, REDUCE_MAX));
    }
    return OK;
}

/* The rank's rows whose labels are not final, and their next labels. */
typedef struct {
    int32_t *rows;
    double *next;
    int64_t count;
} OpenRows;

/* Takes the rounds out of the labels, and lists the rows that the search has missed. */
static Status list_open_rows(const Clusters *clusters, OpenRows *open)
{
    const CsrMatrix *csr = clusters->csr;
    int64_t mean = mean_length(csr);
    for (int32_t i = 0; i < csr->rows.count; i++) {
        double *label = &clusters->labels[i];
        if (is_hub(clusters, i, mean)) {
            *label = HUB;
        } else if (*label > 0) {
            *label = SEEDED + (double)((int64_t)*label % MOST_CLUSTERS);
        } else {
            *label = (double)(csr->rows.first + i);
            open->rows[open->count++] = i;
        }
    }
    return ALLOCATE(open->next, open->count);
}

static double label_at(const Clusters *clusters, int64_t e)
{
    return clusters->labels[host_halo_index(clusters->halo, clusters->csr->columns[e])];
}

/* Returns whether any label changed. */
static bool take_highest_labels(const Clusters *clusters, OpenRows *open)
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

/* It ends with the ghosts' labels up to date. */
static Status label_open_rows(const Clusters *clusters, OpenRows *open)
{
    World *world = clusters->halo->world;
    TRY(world_agree(world, list_open_rows(clusters, open)));
    for (int64_t has_changed = true; has_changed;) {
        TRY(host_halo_fill_ghosts(clusters->halo, clusters->labels));
        has_changed = take_highest_labels(clusters, open);
        TRY(world_reduce(world, &has_changed, 1, REDUCE_MAX));
    }
    return OK;
}

Status clusters_grow(Clusters *clusters)
{
    clusters->spacing = spacing_for(clusters->csr);
    clusters->count = size_divide_up(clusters->csr->row_layout.elements, clusters->spacing);
    TRY(host_halo_allocate(clusters->halo, &clusters->labels));
    Queue queue = {0};
    Status status = search(clusters, &queue);
    OpenRows open = {.rows = queue.rows};
    status = status ? status : label_open_rows(clusters, &open);
    free(queue.rows);
    free(queue.is_listed);
    free(open.next);
    return status;
}

void clusters_free(Clusters *clusters)
{
    free(clusters->labels);
}

/* A hub joins the cluster of one of its columns, from a hashed one on. So hubs lie near their
 * columns if those are close together, and else spread over all ranks. */
static double label_of_hub(const Clusters *clusters, int64_t i)
{
    Range entries = csr_row(clusters->csr, i);
    uint64_t hash = scramble(0, (uint64_t)(clusters->csr->rows.first + i));
    int64_t first = (int64_t)(hash % (uint64_t)entries.count);
    for (int64_t k = 0; k < entries.count; k++) {
        double label = label_at(clusters, entries.first + (first + k) % entries.count);
        if (label >= SEEDED) {
            return label;
        }
    }
    return HUB;
}

int64_t clusters_of(const Clusters *clusters, int64_t i)
{
    double label = clusters->labels[i] == HUB ? label_of_hub(clusters, i) : clusters->labels[i];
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
