#include "sparse/reorder/bisection.h"

#include <stdlib.h>
#include <string.h>

enum { SWEEPS = 4 };

typedef struct {
    int32_t vertex;
    int32_t weight;
} Neighbour;

typedef struct {
    double key;
    int32_t vertex;
} Keyed;

/* A part is a range of `order`. */
typedef struct {
    WeightedGraph graph;
    int32_t *order;
    Memory memory;
    int64_t *starts;
    Neighbour *neighbours;
    int32_t *parts;     /* for each vertex, where its part begins */
    int32_t *distances; /* -1 between searches */
    int32_t *queue;
    double *keys;
    Keyed *sorted;
} Bisection;

#define EACH_NEIGHBOUR(it, bisection, v)                                                           \
    for (const Neighbour *(it) = (bisection)->neighbours + (bisection)->starts[v];                 \
         (it) < (bisection)->neighbours + (bisection)->starts[(v) + 1]; (it)++)

static void list_neighbours(const Bisection *bisection)
{
    const WeightedGraph *graph = &bisection->graph;
    int64_t *starts = bisection->starts;
    for (int64_t e = 0; e < graph->edge_count; e++) {
        starts[graph->edges[e].row]++;
        starts[graph->edges[e].column]++;
    }
    for (int32_t v = 0; v < graph->vertices; v++) {
        starts[v + 1] += starts[v];
    }
    for (int64_t e = 0; e < graph->edge_count; e++) {
        MatrixEntry edge = graph->edges[e];
        int32_t weight = (int32_t)fmin(edge.value, INT32_MAX);
        bisection->neighbours[--starts[edge.row]] = (Neighbour){(int32_t)edge.column, weight};
        bisection->neighbours[--starts[edge.column]] = (Neighbour){(int32_t)edge.row, weight};
    }
}

/* Breadth first, within the source's part. Lists the vertices in `queue`, and returns how many. */
static int32_t search(const Bisection *bisection, int32_t source, int32_t *queue)
{
    int32_t *distances = bisection->distances;
    int32_t end = 0;
    distances[queue[end++] = source] = 0;
    for (int32_t next = 0; next < end; next++) {
        int32_t v = queue[next];
        EACH_NEIGHBOUR (other, bisection, v) {
            if (distances[other->vertex] < 0 &&
                bisection->parts[other->vertex] == bisection->parts[v]) {
                distances[queue[end++] = other->vertex] = distances[v] + 1;
            }
        }
    }
    return end;
}

/* Makes a part of this range. */
static void begin_part(const Bisection *bisection, Range part)
{
    for (int64_t at = part.first; at < range_end(part); at++) {
        bisection->parts[bisection->order[at]] = (int32_t)part.first;
        bisection->distances[bisection->order[at]] = -1;
    }
}

/* Makes a part of each connected component, with its vertices in the order of a search. */
static void split_into_components(const Bisection *bisection, Range part)
{
    int32_t *order = bisection->order + part.first;
    int32_t found = 0;
    begin_part(bisection, part);
    for (int64_t k = 0; k < part.count; k++) {
        if (bisection->distances[order[k]] < 0) {
            found += search(bisection, order[k], bisection->queue + found);
        }
    }
    memcpy(order, bisection->queue, (size_t)BYTES_OF(*order, part.count));
    for (int64_t k = 0, first = 0; k < part.count; k++) {
        first = bisection->distances[order[k]] == 0 ? k : first;
        bisection->parts[order[k]] = (int32_t)(part.first + first);
    }
}

/* The last vertex of one search starts the next (George and Liu 1979). */
static void key_by_distances(const Bisection *bisection, Range part)
{
    int32_t source = bisection->order[range_end(part) - 1];
    for (int turn = 0; turn < 2; turn++) {
        begin_part(bisection, part);
        search(bisection, source, bisection->queue);
        source = bisection->queue[part.count - 1];
        for (int64_t k = 0; k < part.count; k++) {
            int32_t v = bisection->queue[k];
            int32_t distance = bisection->distances[v];
            bisection->keys[v] = turn == 0 ? distance : bisection->keys[v] - distance;
        }
    }
}

static void smooth_keys(const Bisection *bisection, Range part)
{
    for (int64_t at = part.first; at < range_end(part); at++) {
        int32_t v = bisection->order[at];
        double sum = 0;
        double weight = 0;
        EACH_NEIGHBOUR (other, bisection, v) {
            if (bisection->parts[other->vertex] == part.first) {
                sum += other->weight * bisection->keys[other->vertex];
                weight += other->weight;
            }
        }
        bisection->keys[v] = (bisection->keys[v] + 2 * sum / weight) / 3;
    }
}

/* 1 or -1, whichever gives low keys to the side that touches the earlier parts. Runs that cross the
 * ends of parts are then more often connected. */
static double orientation(const Bisection *bisection, Range part)
{
    double pull = 0;
    for (int64_t at = part.first; at < range_end(part); at++) {
        int32_t v = bisection->order[at];
        EACH_NEIGHBOUR (other, bisection, v) {
            int32_t first = bisection->parts[other->vertex];
            double gap =
                (double)(first < part.first ? first - part.first : first - range_end(part) + 1);
            pull += first == part.first ? 0 : other->weight * bisection->keys[v] / gap;
        }
    }
    return pull < 0 ? -1 : 1;
}

static int compare_keyed(const void *left, const void *right)
{
    const Keyed *a = left;
    const Keyed *b = right;
    return a->key != b->key ? (a->key > b->key) - (a->key < b->key) : a->vertex - b->vertex;
}

static void sort_by_key(const Bisection *bisection, Range part)
{
    int32_t *order = bisection->order + part.first;
    double sign = orientation(bisection, part);
    for (int64_t k = 0; k < part.count; k++) {
        bisection->sorted[k] = (Keyed){sign * bisection->keys[order[k]], order[k]};
    }
    qsort(bisection->sorted, (size_t)part.count, sizeof(Keyed), compare_keyed);
    for (int64_t k = 0; k < part.count; k++) {
        order[k] = bisection->sorted[k].vertex;
    }
}

/* The vertices of the first half. Each half has at least a quarter of them, which bounds the depth.
 */
static int64_t weighted_median(const Bisection *bisection, Range part)
{
    const int64_t *weights = bisection->graph.vertex_weights;
    const int32_t *order = bisection->order + part.first;
    int64_t rest = 0;
    for (int64_t k = 0; k < part.count; k++) {
        rest += weights[order[k]];
    }
    int64_t count = 0;
    for (; count < part.count && rest > weights[order[count]]; count++) {
        rest -= 2 * weights[order[count]];
    }
    int64_t quarter = size_divide_up(part.count, 4);
    return size_max(quarter, size_min(count, part.count - quarter));
}

static void order_part(const Bisection *bisection, Range part);

// NOLINTNEXTLINE(misc-no-recursion): see weighted_median
static void bisect(const Bisection *bisection, Range part)
{
    key_by_distances(bisection, part);
    for (int sweep = 0; sweep < SWEEPS; sweep++) {
        smooth_keys(bisection, part);
    }
    sort_by_key(bisection, part);
    Range lower = {part.first, weighted_median(bisection, part)};
    Range upper = {range_end(lower), part.count - lower.count};
    begin_part(bisection, upper);
    order_part(bisection, lower);
    order_part(bisection, upper);
}

// NOLINTNEXTLINE(misc-no-recursion): see weighted_median
static void order_part(const Bisection *bisection, Range part)
{
    split_into_components(bisection, part);
    for (Range component = {part.first, 0}; component.first < range_end(part);) {
        while (range_end(component) < range_end(part) &&
               bisection->parts[bisection->order[range_end(component)]] == component.first) {
            component.count++;
        }
        if (component.count > 2) {
            bisect(bisection, component);
        }
        component = (Range){range_end(component), 0};
    }
}

Status bisection_order(WeightedGraph graph, int32_t *order)
{
    Bisection bisection = {graph, .order = order};
    Memory *memory = &bisection.memory;
    MEMORY_TAKE_IN(memory, IN_HOST, bisection.starts, graph.vertices + 1);
    MEMORY_TAKE_IN(memory, IN_HOST, bisection.neighbours, 2 * graph.edge_count);
    MEMORY_TAKE_IN(memory, IN_HOST, bisection.parts, graph.vertices);
    MEMORY_TAKE_IN(memory, IN_HOST, bisection.distances, graph.vertices);
    MEMORY_TAKE_IN(memory, IN_HOST, bisection.queue, graph.vertices);
    MEMORY_TAKE_IN(memory, IN_HOST, bisection.keys, graph.vertices);
    MEMORY_TAKE_IN(memory, IN_HOST, bisection.sorted, graph.vertices);
    Status status = memory_check(memory);
    if (!status) {
        for (int32_t v = 0; v < graph.vertices; v++) {
            order[v] = v;
        }
        list_neighbours(&bisection);
        order_part(&bisection, (Range){0, graph.vertices});
    }
    memory_release(memory);
    return status;
}
