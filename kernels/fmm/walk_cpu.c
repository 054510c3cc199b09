/* A thread takes one target at a time. Its vectors hold far sources, or a leaf's points. The
 * multiply-add units bound the speed, and the filling of those vectors. */
#include "kernels/common/cpu.h"
#include "kernels/common/vector.h"
#include "kernels/fmm/table.h"
#include "kernels/fmm/walk_math.h"

typedef Vector Lanes;
#define lanes_inverse_root vector_inverse_root
#include "kernels/fmm/interactions.h"

enum { LEAF_VECTORS = LEAF / LANES };

typedef struct {
    Vector at[3]; /* from the leaf's centre */
    Vector number;
    Vector closest; /* squared */
    Vector field[FIELD_TERMS];
} Points;

typedef struct {
    FarSource far;
    Vector local[LOCAL_TERMS];
    Points points[LEAF_VECTORS];
    const ForestWalk *job;
    double exact[LEAF][FIELD_TERMS]; /* what careful pairs give */
    Target target;
    bool is_careful;
    bool met_extreme;
    int waiting; /* in `far` */
    int64_t expansions;
    int64_t pairs; /* of each point */
    Chunk left;
    int left_count;
} Walk;

static void far_fill(FarSource *far, int lane, const Multipole *source, const double at[3],
                     float softening)
{
    for (int axis = 0; axis < 3; axis++) {
        far->apart[axis][lane] = (float)(at[axis] - source->branch.centre[axis]);
    }
    far->softening[lane] = softening + source->branch.softening;
    far->mass[lane] = source->branch.mass;
    far->radius[lane] = source->branch.radius;
    EXPANDED
    for (int k = 0; k < MOMENTS; k++) {
        far->moments[k][lane] = source->moments[k];
    }
}

/* Idle lanes have no mass, and lie apart. */
static void expand_waiting(Walk *walk)
{
    static const Multipole IDLE = {.branch.softening = FAR_SQUARED};
    for (int lane = walk->waiting; lane < LANES; lane++) {
        far_fill(&walk->far, lane, &IDLE, IDLE.branch.centre, 0);
    }
    meet_far(&walk->far, walk->target.branch.radius, DEGREE, walk->local);
    walk->expansions += walk->waiting;
    walk->waiting = 0;
}

/* A short leaf's last point fills the remaining lanes. */
static const PointMass *leaf_point(const Walk *walk, int number)
{
    const Branch *leaf = &walk->target.branch;
    return walk->job->forest.sources + leaf->below + size_min(number, leaf->count - 1);
}

static void expand_at_points(Walk *walk, const Multipole *source)
{
    for (int v = 0; v < LEAF_VECTORS; v++) {
        FarSource far;
        for (int lane = 0; lane < LANES; lane++) {
            far_fill(&far, lane, source, leaf_point(walk, v * LANES + lane)->at,
                     walk->target.branch.softening);
        }
        meet_far(&far, 0, 1, walk->points[v].field);
    }
    walk->pairs += EXPANSION_COST;
}

static inline __attribute__((always_inline)) void sum_pairs(Walk *walk, const Branch *leaf,
                                                            bool is_itself)
{
    const PointMass *sources = forest_sources(&walk->job->forest, leaf->below);
    float offsets[LEAF][3];
    for (int i = 0; i < leaf->count; i++) {
        offset_between(walk->target.branch.centre, sources[i].at, offsets[i]);
    }
    Vector softening = vector_of(walk->target.branch.softening + leaf->softening);
    for (Points *kept = walk->points; kept < walk->points + LEAF_VECTORS; kept++) {
        Vector field[FIELD_TERMS] = {{0}};
        Vector closest = kept->closest;
        for (int i = 0; i < leaf->count; i++) {
            Vector toward[3];
            Vector squared = softening;
            Vector mass = vector_of((float)sources[i].mass);
            EXPANDED
            for (int axis = 0; axis < 3; axis++) {
                toward[axis] = offsets[i][axis] - kept->at[axis];
                squared += toward[axis] * toward[axis];
            }
            if (is_itself) {
                VectorMask is_own = kept->number == (float)i;
                squared = vector_choose(is_own, vector_of(FAR_SQUARED), squared);
                mass = vector_choose(is_own, vector_of(0), mass);
            }
            closest = vector_choose(squared < closest, squared, closest);
            meet_near(toward, squared, mass, field);
        }
        kept->closest = closest;
        for (int k = 0; k < FIELD_TERMS; k++) {
            kept->field[k] += field[k];
        }
    }
}

static inline __attribute__((always_inline)) void sum_near(Walk *walk, const Branch *leaf,
                                                           bool is_itself)
{
    walk->met_extreme |= leaf_is_extreme(leaf);
    walk->pairs += LEAF;
    if (!walk->is_careful) {
        sum_pairs(walk, leaf, is_itself);
    }
    for (int i = 0; walk->is_careful && i < walk->target.branch.count; i++) {
        pairs_add_carefully(leaf_point(walk, i), forest_sources(&walk->job->forest, leaf->below),
                            leaf->count, walk->target.branch.softening + leaf->softening,
                            walk->exact[i]);
    }
}

static void write_left(Walk *walk)
{
    int32_t chunk = chunk_take(walk->job);
    for (; walk->left_count < CHUNK_NODES; walk->left_count++) {
        walk->left.nodes[walk->left_count] = -1;
    }
    if (chunk >= 0) {
        walk->job->chunks[chunk] = walk->left;
    }
    walk->left.previous = chunk;
    walk->left_count = 0;
}

static void visit(Walk *walk, int32_t first)
{
    const ForestWalk *job = walk->job;
    const Branch *target = &walk->target.branch;
    int32_t stack[CHILDREN * (TREE_LEVELS + CROWN_LEVELS)];
    stack[0] = first;
    for (int depth = first >= 0; depth > 0;) {
        int32_t index = stack[--depth];
        const Multipole *source = forest_node(&job->forest, index);
        switch (source_fate(job, &walk->target, job->level == 1, index, &source->branch)) {
        case FATE_FAR:
            far_fill(&walk->far, walk->waiting++, source, target->centre, target->softening);
            if (walk->waiting == LANES) {
                expand_waiting(walk);
            }
            break;
        case FATE_AT_POINTS:
            expand_at_points(walk, source);
            break;
        case FATE_NEAR:
            sum_near(walk, &source->branch, false);
            break;
        case FATE_OPENED:
            for (int c = 0; c < source->branch.count; c++) {
                stack[depth++] = source->branch.below + c;
            }
            break;
        case FATE_LEFT:
            walk->left.nodes[walk->left_count++] = index;
            if (walk->left_count == CHUNK_NODES) {
                write_left(walk);
            }
            break;
        case FATE_NONE:
            break;
        }
    }
}

/* Leaves the target's own field in `local`. */
static void visit_all(Walk *walk, float local[LOCAL_TERMS])
{
    const ForestWalk *job = walk->job;
    int32_t parent = walk->target.parent;
    for (int kind = 0; parent < 0 && kind < job->forest.kinds; kind++) {
        visit(walk, first_source(job, &walk->target, kind));
    }
    for (int32_t chunk = parent < 0 ? -1 : legacy_of(job, parent)->list; chunk >= 0;
         chunk = job->chunks[chunk].previous) {
        for (int k = 0; k < CHUNK_NODES; k++) {
            visit(walk, job->chunks[chunk].nodes[k]);
        }
    }
    if (walk->waiting > 0) {
        expand_waiting(walk);
    }
    for (int k = 0; k < LOCAL_TERMS; k++) {
        local[k] = vector_sum(walk->local[k]);
    }
}

static void walk_parent(Walk *walk)
{
    const ForestWalk *job = walk->job;
    const Target *target = &walk->target;
    Legacy *legacy = legacy_of(job, target->index);
    visit_all(walk, legacy->local);
    if (walk->left_count > 0) {
        write_left(walk);
    }
    legacy->list = walk->left.previous;
    if (target->parent >= 0) {
        local_add_shifted(&job->forest.nodes[target->parent].branch,
                          legacy_of(job, target->parent)->local, target->branch.centre,
                          target->branch.radius, DEGREE, legacy->local);
    }
}

/* False if it must start again, with care. */
static bool walk_leaf(Walk *walk)
{
    const ForestWalk *job = walk->job;
    const Target *target = &walk->target;
    for (int i = 0; i < LEAF; i++) {
        Points *points = &walk->points[i / LANES];
        float offset[3];
        offset_between(target->branch.centre, leaf_point(walk, i)->at, offset);
        points->closest[i % LANES] = FAR_SQUARED;
        points->number[i % LANES] = (float)i;
        for (int axis = 0; axis < 3; axis++) {
            points->at[axis][i % LANES] = offset[axis];
        }
    }
    if (job->pass == PASS_OWN_TILE) {
        sum_near(walk, &target->branch, true);
    }

    float local[LOCAL_TERMS];
    visit_all(walk, local);
    for (int i = 0; !walk->is_careful && i < target->branch.count; i++) {
        if (walk->met_extreme ||
            leaf_needs_care(&target->branch, walk->points[i / LANES].closest[i % LANES])) {
            return false;
        }
    }
    if (target->parent >= 0) {
        local_add_shifted(&job->forest.nodes[target->parent].branch,
                          legacy_of(job, target->parent)->local, target->branch.centre,
                          target->branch.radius, DEGREE, local);
    }
    for (int i = 0; i < target->branch.count; i++) {
        float field[FIELD_TERMS];
        for (int k = 0; k < FIELD_TERMS; k++) {
            field[k] = walk->points[i / LANES].field[k][i % LANES] + (float)walk->exact[i][k];
        }
        local_add_shifted(&target->branch, local, leaf_point(walk, i)->at, 0, 1, field);
        leaf_deliver(job, target, i, field, walk->pairs + walk->expansions * EXPANSION_COST / LEAF);
    }
    return true;
}

static void run_walk(const void *arguments, int threads)
{
    const ForestWalk *job = arguments;
    int64_t slots = trees_slots(&job->forest.trees, job->level);
#pragma omp parallel for schedule(dynamic, CHILDREN)                                               \
    num_threads(host_threads_for(slots *LEAF *LEAF, threads))
    for (int64_t slot = 0; slot < slots; slot++) {
        Target target = target_in_slot(job, slot);
        if (target.branch.count == 0) {
            continue;
        }
        if (job->level > 1) {
            walk_parent(&(Walk){.job = job, .target = target, .left.previous = -1});
        } else if (job->criterion.is_careful || !walk_leaf(&(Walk){.job = job, .target = target})) {
            walk_leaf(&(Walk){.job = job, .target = target, .is_careful = true});
        }
    }
}

static Status forest_walk(Stream *stream, const ForestWalk *job)
{
    const Forest *forest = &job->forest;
    bool has_guests = job->pass == PASS_OTHER_TILES;
    TRY(cpu_declare_forest(stream, forest, false));
    Access accesses[] = {
        READS(forest->guest_nodes, BYTES_OF(Multipole, has_guests * forest->guest_node_count)),
        READS(forest->guest_sources, BYTES_OF(PointMass, has_guests * forest->guest_source_count)),
        WRITES(job->legacies,
               BYTES_OF(Legacy, trees_end(&forest->trees) - forest->trees.level_start[2])),
        WRITES(job->chunks, BYTES_OF(Chunk, job->chunk_capacity)),
        WRITES(job->counts, BYTES_OF(int64_t, WALK_COUNTS)),
        WRITES(job->forces, BYTES_OF(Force, forest->trees.count)),
        WRITES(job->costs, BYTES_OF(int32_t, forest->trees.count))};
    return CPU_LAUNCH(stream, "walk", run_walk, job, accesses);
}

void FOR_VECTOR(cpu_add_walk)(FmmKernels *kernels)
{
    kernels->forest_walk = forest_walk;
}
