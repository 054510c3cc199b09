#include "sparse/reorder/reorder.h"

#include "runtime/items_by_rank.h"
#include "sparse/reorder/bisection.h"
#include "sparse/reorder/clusters.h"
#include "sparse/reorder/permute.h"

#include <stdlib.h>

/* `auto` leaves a smaller or a denser matrix alone. */
enum { LEAST_ROWS = 4096, MOST_MEAN_LENGTH = 1024 };

/* `auto` judges an order by the entries that join different parts, for at least LEAST_PARTS parts
 * of at most 2^PART_BITS rows: about the fewest that keep a GPU busy. */
enum { LEAST_PARTS = 8, PART_BITS = 17 };
static const double HARMLESS_CUT = 0.2;

/* Clusters of a mesh have far fewer edges each. A graph with more has no small separators. */
enum { MOST_EDGES = 24 };

/* Start it zeroed but for the first three members. */
typedef struct {
    World *world;
    Reordering reordering;
    const CsrMatrix *csr;
    HostHalo halo;
    Clusters clusters;
    CsrMatrix graph;
    Memory memory;

    /* For each cluster, with or without a seed. */
    int64_t *own_rows;
    int64_t *rows; /* on all ranks; likewise the next */
    int64_t *nonzeros;
    int64_t *places; /* of its first row; then of this rank's next one */

    double *new_rows; /* for each row, and each ghost */
} Ordering;

static bool has_separators(const Ordering *ordering)
{
    return ordering->graph.nonzeros <= MOST_EDGES * ordering->clusters.count;
}

/* The share of the entries that join different parts: in the new order, once there is one. */
static Status measure_cut(const Ordering *ordering, double *share)
{
    const CsrMatrix *csr = ordering->csr;
    const double *new_rows = ordering->new_rows;
    int bits = (int)size_min(PART_BITS, ilogb((double)csr->row_layout.elements / LEAST_PARTS));
    int64_t cut = 0;
#pragma omp parallel for num_threads(csr_threads(csr)) reduction(+ : cut)
    for (int64_t i = 0; i < csr->rows.count; i++) {
        int64_t row = new_rows ? (int64_t)new_rows[i] : csr->rows.first + i;
        for (int64_t e = csr->starts[i]; e < csr->starts[i + 1]; e++) {
            int64_t column = csr->columns[e];
            column =
                new_rows ? (int64_t)new_rows[host_halo_index(&ordering->halo, column)] : column;
            cut += row >> bits != column >> bits;
        }
    }
    TRY(world_reduce(ordering->world, &cut, 1, REDUCE_SUM));
    *share = (double)cut / (double)size_max(1, csr->nonzeros);
    return OK;
}

static Status weigh_clusters(Ordering *ordering)
{
    const CsrMatrix *csr = ordering->csr;
    int count = 2 * (int)ordering->clusters.count;
    Memory *memory = &ordering->memory;
    MEMORY_TAKE_IN(memory, IN_HOST, ordering->own_rows, count);
    MEMORY_TAKE_IN(memory, IN_HOST, ordering->rows, count);
    MEMORY_TAKE_IN(memory, IN_HOST, ordering->nonzeros, count);
    MEMORY_TAKE_IN(memory, IN_HOST, ordering->places, count);
    TRY(world_agree(ordering->world, memory_check(memory)));
    for (int64_t i = 0; i < csr->rows.count; i++) {
        int64_t cluster = clusters_of(&ordering->clusters, i);
        ordering->rows[cluster] = ++ordering->own_rows[cluster];
        ordering->nonzeros[cluster] += csr_row(csr, i).count;
    }
    TRY(world_reduce(ordering->world, ordering->rows, count, REDUCE_SUM));
    return world_reduce(ordering->world, ordering->nonzeros, count, REDUCE_SUM);
}

/* On rank 0, in the order of their rows. Without separators it leaves them out, as they could be as
 * many as the matrix has rows. */
static Status gather_edges(const Ordering *ordering, ItemsByRank *edges)
{
    World *world = ordering->world;
    const CsrMatrix *graph = &ordering->graph;
    int64_t count = has_separators(ordering) ? graph->entries.count : 0;
    TRY(world_agree(world, items_by_rank_create(world->size, count, sizeof(MatrixEntry), edges)));
    edges->counts[0] = count;
    MatrixEntry *items = edges->items;
    for (int64_t i = 0, e = 0; e < count; i++) {
        for (; e < graph->starts[i + 1]; e++) {
            items[e] = (MatrixEntry){graph->rows.first + i, graph->columns[e], graph->values[e]};
        }
    }
    return items_by_rank_swap(world, sizeof(MatrixEntry), edges);
}

/* The clusters without a seed come last. */
static Status place_by_bisection(const Ordering *ordering, const ItemsByRank *edges)
{
    int32_t count = (int32_t)ordering->clusters.count;
    int32_t *order;
    TRY(ALLOCATE(order, count));
    Status status = bisection_order(
        (WeightedGraph){count, ordering->nonzeros, edges->items, edges->total}, order);
    for (int64_t k = 0, place = 0; !status && k < 2 * (int64_t)count; k++) {
        int64_t cluster = k < count ? order[k] : k;
        ordering->places[cluster] = place;
        place += ordering->rows[cluster];
    }
    free(order);
    return status;
}

static Status place_clusters(const Ordering *ordering)
{
    World *world = ordering->world;
    ItemsByRank edges = {0};
    Status status = gather_edges(ordering, &edges);
    if (!status) {
        status = world_agree(world, world->rank == 0 ? place_by_bisection(ordering, &edges) : OK);
    }
    items_by_rank_free(&edges);
    TRY(status);
    return world_broadcast(world, ordering->places, BYTES_OF(int64_t, 2 * ordering->clusters.count),
                           0);
}

/* Within a cluster the rows keep their order, so this rank's come after those of all lower ranks.
 * A scan by recursive doubling counts those, with `rows` as its buffer. */
static Status skip_lower_ranks(Ordering *ordering)
{
    World *world = ordering->world;
    int64_t count = 2 * ordering->clusters.count;
    for (int distance = 1; distance < world->size; distance *= 2) {
        Peer higher = {world->rank + distance, {0, count}};
        Peer lower = {world->rank - distance, {0, count}};
        AllToAll shift = {{&higher, higher.rank < world->size, count},
                          {&lower, lower.rank >= 0, count}};
        Status status = all_to_all_on_hosts(
            world, (AllToAllArray){&shift, sizeof(int64_t), ordering->own_rows, ordering->rows});
        if (status) {
            memory_abandon(&ordering->memory);
            return status;
        }
        for (int64_t c = 0; lower.rank >= 0 && c < count; c++) {
            ordering->own_rows[c] += ordering->rows[c];
            ordering->places[c] += ordering->rows[c];
        }
    }
    return OK;
}

static Status number_rows(Ordering *ordering)
{
    TRY(weigh_clusters(ordering));
    TRY(place_clusters(ordering));
    TRY(skip_lower_ranks(ordering));
    TRY(host_halo_allocate(&ordering->halo, &ordering->new_rows));
    for (int64_t i = 0; i < ordering->csr->rows.count; i++) {
        ordering->new_rows[i] = (double)ordering->places[clusters_of(&ordering->clusters, i)]++;
    }
    return host_halo_fill_ghosts(&ordering->halo, ordering->new_rows);
}

/* Leaves `new_rows`, if `is_wanted`. */
static Status find_order(Ordering *ordering, bool *is_wanted)
{
    bool must_pay = ordering->reordering == REORDER_AUTO;
    double before = 0;
    double after = 0;
    TRY(must_pay ? measure_cut(ordering, &before) : OK);
    if (must_pay && before <= HARMLESS_CUT) {
        return OK;
    }
    TRY(host_halo_create(ordering->world, ordering->csr, &ordering->halo));
    ordering->clusters = (Clusters){ordering->csr, .halo = &ordering->halo};
    TRY(clusters_grow(&ordering->clusters));
    TRY(clusters_make_graph(&ordering->clusters, &ordering->graph));
    if (must_pay && !has_separators(ordering)) {
        return OK;
    }
    TRY(number_rows(ordering));
    TRY(must_pay ? measure_cut(ordering, &after) : OK);
    *is_wanted = after <= before / 2;
    return OK;
}

bool reorder_is_considered(Reordering reordering, int64_t rows)
{
    return reordering == REORDER_ON || (reordering == REORDER_AUTO && rows >= LEAST_ROWS);
}

Status csr_reorder(World *world, Reordering reordering, CsrMatrix *csr)
{
    int64_t rows = csr->row_layout.elements;
    if (!reorder_is_considered(reordering, rows) ||
        (reordering == REORDER_AUTO && csr->nonzeros > MOST_MEAN_LENGTH * rows)) {
        return OK;
    }
    Ordering ordering = {world, reordering, .csr = csr};
    bool is_wanted = false;
    Status status = find_order(&ordering, &is_wanted);
    clusters_free(&ordering.clusters);
    csr_free(&ordering.graph);
    memory_release(&ordering.memory);
    if (!status && is_wanted) {
        status = csr_permute(&ordering.halo, ordering.new_rows, csr);
    }
    host_halo_free(&ordering.halo);
    free(ordering.new_rows);
    return status;
}
