#include "nbody/gravity/fmm/let_census.h"

#include "kernels/fmm/build_math.h"
#include "kernels/fmm/walk_math.h"

#include <stdlib.h>

static Range bodies_of_cell(const FmmTree *fmm, int64_t cell)
{
    int32_t first = runs_start(&fmm->trees.leaves, cell);
    return (Range){first, runs_start(&fmm->trees.leaves, cell + 1) - first};
}

static Range cells_of_rank(const LetCensus *census, int rank)
{
    int kinds = census->sample->fmm.kinds;
    return (Range){census->cuts[rank] * kinds,
                   (census->cuts[rank + 1] - census->cuts[rank]) * kinds};
}

typedef struct {
    double centre[3];
    double mass;
    BoundingBox bbox; /* of all the bodies that it stands for */
} Shape;

/* Of n random points on a line, the outer two span (n - 1) / (n + 1) of it. */
static Shape shape_of(const LetCensus *census, Range run)
{
    Shape shape = {.bbox = bbox_empty()};
    const PointMass *points = census->sample->fmm.sources + run.first;
    for (const PointMass *point = points; point < points + run.count; point++) {
        bbox_add(&shape.bbox, point->at, point->at);
        shape.mass += point->mass;
        for (int axis = 0; axis < 3; axis++) {
            shape.centre[axis] += point->at[axis] / (double)run.count;
        }
    }
    double unseen = run.count > 1 ? (1 - 1 / (double)census->stride) / (double)(run.count - 1) : 0;
    for (int axis = 0; axis < 3; axis++) {
        double margin = unseen * (shape.bbox.high[axis] - shape.bbox.low[axis]);
        shape.bbox.low[axis] -= margin;
        shape.bbox.high[axis] += margin;
    }
    return shape;
}

/* A parent's radius holds the spheres of its grandchildren, which reach about as far as the
 * corners of its box. */
static float parent_radius(const Shape *shape)
{
    double squared = 0;
    for (int axis = 0; axis < 3; axis++) {
        double reach = fmax(shape->centre[axis] - shape->bbox.low[axis],
                            shape->bbox.high[axis] - shape->centre[axis]);
        squared += reach * reach;
    }
    return (float)sqrt(squared);
}

static float leaf_radius(const LetCensus *census, const Shape *shape, Range run)
{
    float squared = 0;
    for (int64_t i = run.first; i < range_end(run); i++) {
        float apart[3];
        squared =
            fmaxf(squared, offset_between(shape->centre, census->sample->fmm.sources[i].at, apart));
    }
    return sqrtf(squared);
}

/* A node of a cell's whole tree, or several alike. */
typedef struct {
    int64_t cell;
    int level;
    Range run; /* of the sample */
} SampledNode;

static int64_t most_bodies(int level)
{
    return (int64_t)LEAF << CHILD_BITS * (level - 1);
}

static int64_t bodies_in(const LetCensus *census, SampledNode node)
{
    return size_min(most_bodies(node.level), node.run.count * census->stride);
}

/* The run from which a node takes its shape. */
static Range pattern_of(const LetCensus *census, SampledNode node)
{
    if (node.run.count >= LEAF) {
        return node.run;
    }
    Range cell = bodies_of_cell(&census->sample->fmm, node.cell);
    int64_t count = size_min(LEAF, cell.count);
    int64_t first = node.run.first - (node.run.first - cell.first) % LEAF;
    return (Range){size_min(first, range_end(cell) - count), count};
}

static NodeHeader header_of(const LetCensus *census, SampledNode node)
{
    const FmmTree *fmm = &census->sample->fmm;
    Range pattern = pattern_of(census, node);
    Shape own = shape_of(census, node.run);
    Shape like = node.run.count >= LEAF ? own : shape_of(census, pattern);
    float share = (float)bodies_in(census, node) / (float)census->stride;
    float radius = node.level == 1 ? leaf_radius(census, &like, pattern) : parent_radius(&like);
    return (NodeHeader){.centre = {own.centre[0], own.centre[1], own.centre[2]},
                        .mass = (float)own.mass * share / (float)node.run.count,
                        .radius = fmaxf(radius * cbrtf(share / (float)pattern.count), LEAST_RADIUS),
                        .softening = fmm->softening[node.cell % fmm->kinds],
                        .is_leaf = (int16_t)(node.level == 1)};
}

static SampledNode root_of(const LetCensus *census, int64_t cell)
{
    SampledNode root = {cell, 1, bodies_of_cell(&census->sample->fmm, cell)};
    while (most_bodies(root.level) < root.run.count * census->stride) {
        root.level++;
    }
    return root;
}

static bool opens(const LetCensus *census, const Opener *opener, const NodeHeader *source)
{
    return source->mass > 0 && targets_may_open(&census->sample->criterion, &opener->bbox,
                                                opener->tolerance, opener->softening, source);
}

/* The roots are on the stack, in the order of their peers. */
// NOLINTNEXTLINE(misc-no-recursion): as deep as a tree
static void descend(LetCensus *census, SampledNode node, Range roots)
{
    NodeHeader header = header_of(census, node);
    int64_t bodies = bodies_in(census, node);
    double copies = (double)(node.run.count * census->stride) / (double)bodies;
    int64_t children = node.level > 1 ? size_divide_up(bodies, most_bodies(node.level - 1)) : 0;
    Range opening = {range_end(roots), 0};
    for (int64_t k = roots.first, last_peer = -1; k < range_end(roots); k++) {
        const Opener *root = &census->stack[k];
        if (!opens(census, root, &header)) {
            continue;
        }
        census->stack[opening.first + opening.count++] = *root;
        if (root->peer != last_peer) {
            last_peer = root->peer;
            census->parts[root->peer].nodes += copies * (double)children + (roots.first == 0);
            census->parts[root->peer].sources += node.level == 1 ? copies * (double)bodies : 0;
        }
    }
    if (opening.count == 0 || node.level == 1) {
        return;
    }
    int64_t step = size_max(most_bodies(node.level - 1) / census->stride, 1);
    for (int64_t first = node.run.first; first < range_end(node.run); first += step) {
        Range run = range_overlap(node.run, (Range){first, step});
        descend(census, (SampledNode){node.cell, node.level - 1, run}, opening);
    }
}

/* Each other rank's needs go to the part of that number, or nowhere if it is negative. */
static void count_cell(LetCensus *census, int64_t cell, const int *part_of_rank)
{
    SampledNode root = root_of(census, cell);
    if (root.run.count == 0) {
        return;
    }
    NodeHeader header = header_of(census, root);
    int64_t count = 0;
    for (int rank = 0; rank < census->ranks; rank++) {
        if (part_of_rank[rank] < 0 || !opens(census, &census->hulls[rank], &header)) {
            continue;
        }
        Range cells = cells_of_rank(census, rank);
        for (int64_t target = cells.first; target < range_end(cells); target++) {
            census->stack[count] = census->roots[target];
            census->stack[count++].peer = part_of_rank[rank];
        }
    }
    descend(census, root, (Range){0, count});
}

static void count_rank(LetCensus *census, int rank)
{
    for (int part = 0; part < census->ranks; part++) {
        census->parts[part] = (PartSize){0};
    }
    Range cells = cells_of_rank(census, rank);
    for (int64_t cell = cells.first; cell < range_end(cells); cell++) {
        count_cell(census, cell, census->part_of_rank);
    }
}

static int64_t blocks_of(PartSize size)
{
    return part_blocks(llround(size.nodes), llround(size.sources));
}

void let_census_parts(LetCensus *census, int rank, int64_t *blocks)
{
    for (int peer = 0; peer < census->ranks; peer++) {
        census->part_of_rank[peer] = peer == rank ? -1 : peer;
    }
    count_rank(census, rank);
    for (int peer = 0; peer < census->ranks; peer++) {
        blocks[peer] = blocks_of(census->parts[peer]);
    }
}

int64_t let_census_common_part(LetCensus *census, CommonRule rule, int rank, const int64_t *blocks)
{
    int small = 0;
    for (int peer = 0; peer < census->ranks; peer++) {
        census->part_of_rank[peer] = common_rule_covers(rule, blocks[peer]) ? 0 : -1;
        small += census->part_of_rank[peer] == 0;
    }
    if (small <= rule.most_small) {
        return 0;
    }
    count_rank(census, rank);
    return blocks_of(census->parts[0]);
}

/* Leaves shrink as the cube root of the stride. But there are more of them, so the widest shrinks
 * by less; that exponent is fitted. */
static Opener opener_of(const LetCensus *census, int64_t cell)
{
    const double shrinking = -0.25;
    const FmmTree *fmm = &census->sample->fmm;
    int32_t root = fmm_root(fmm, (int32_t)cell);
    Range run = bodies_of_cell(fmm, cell);
    Opener opener = {bbox_empty(), INFINITY, .softening = fmm->softening[cell % fmm->kinds]};
    if (run.count > 0) {
        Shape shape = shape_of(census, run);
        opener.bbox = shape.bbox;
        opener.bbox.widest = parent_radius(&shape);
        opener.bbox.widest_leaf =
            fmm->bboxes[root].widest_leaf * (float)pow((double)census->stride, shrinking);
        opener.tolerance = fmm->tolerances[root];
    }
    return opener;
}

static Opener hull_of(const LetCensus *census, int rank)
{
    Opener hull = {bbox_empty(), INFINITY, INFINITY, rank};
    Range cells = cells_of_rank(census, rank);
    for (int64_t cell = cells.first; cell < range_end(cells); cell++) {
        const Opener *root = &census->roots[cell];
        bbox_merge(&hull.bbox, &root->bbox);
        hull.tolerance = fminf(hull.tolerance, root->tolerance);
        hull.softening = fminf(hull.softening, root->softening);
    }
    return hull;
}

Status let_census_create(const LocalTree *sample, int64_t stride, int ranks, const int64_t *cuts,
                         LetCensus *census)
{
    *census = (LetCensus){.sample = sample, .stride = stride, .ranks = ranks, .cuts = cuts};
    int64_t cells = fmm_roots(&sample->fmm);
    TRY(ALLOCATE(census->roots, cells));
    TRY(ALLOCATE(census->hulls, ranks));
    TRY(ALLOCATE(census->stack, (TREE_LEVELS + 1) * cells));
    TRY(ALLOCATE(census->parts, ranks));
    TRY(ALLOCATE(census->part_of_rank, ranks));
    for (int64_t cell = 0; cell < cells; cell++) {
        census->roots[cell] = opener_of(census, cell);
    }
    for (int rank = 0; rank < ranks; rank++) {
        census->hulls[rank] = hull_of(census, rank);
    }
    return OK;
}

void let_census_free(LetCensus *census)
{
    free(census->roots);
    free(census->hulls);
    free(census->stack);
    free(census->parts);
    free(census->part_of_rank);
}
